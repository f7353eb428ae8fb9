"""What people ask of the solver about one position, within a time limit."""

import math
from dataclasses import replace

from mnk.rules.board import Board, State, as_board
from mnk.rules.grid import Move
from mnk.solver.analyser import Analyser, Limit
from mnk.solver.solution import Solution
from mnk.solver.solving import DEFAULT_MEGABYTES, Progress, Solver
from mnk.support import values

DEFAULT_SECONDS, MAX_MEGABYTES = 60.0, 1 << 20
CHOICE_NODES = 50_000  # for choosing among the best moves, when the distance was not asked for
FIRST_SECONDS = 0.05  # for each move in the first round


def _every_move(analyser: Analyser, state: State, seconds: float, distance: bool) -> dict[Move, Solution]:
    following = {move: state.play(move) for move in state.legal_moves}
    first = Limit(min(FIRST_SECONDS, seconds / len(following)))
    for _ in analyser.deepen(lambda limit: following.values(), first, Limit(seconds), distance):
        pass
    return {move: analyser.known(after).reached_by(move) for move, after in following.items()}


def _best_of(moves: dict[Move, Solution], state: State) -> Solution:
    wins_at_once = state.winning_moves(state.to_move)

    def worth(move: Move) -> tuple[bool, int, float]:
        value = moves[move].value
        return move in wins_at_once, -2 if value is None else value, -(value or 0) * (moves[move].within or 0)

    best, nodes = moves[max(moves, key=worth)], sum(solution.nodes for solution in moves.values())
    if best.value != 1 and any(solution.value is None for solution in moves.values()):
        return Solution(state.to_move, nodes=nodes, moves=moves)
    rivals = [solution for solution in moves.values() if solution.value in (None, best.value)]
    if best.within != 1 and any(rival.distance is None for rival in rivals):
        best = replace(best, distance=None, line=())
    return replace(best, nodes=nodes, moves=moves)


def answer(
    solver: Solver, state: State, seconds: float, distance: bool, all_moves: bool, progress: Progress | None = None
) -> Solution:
    analyser = Analyser.of(solver, progress)
    if all_moves and not state.is_over:
        solution = _best_of(_every_move(analyser, state, seconds, distance), state)
    else:
        solution = analyser.analyse(state, Limit(seconds), distance)
    if distance:
        return solution
    quickest = solver.with_distance(state, solution, seconds, CHOICE_NODES).move
    moves = {move: _value_alone(found) for move, found in solution.moves.items()}
    return replace(_value_alone(solution), move=quickest, moves=moves)


def _value_alone(solution: Solution) -> Solution:
    return replace(solution, distance=None, within=None, line=())


def limits(time_limit: float | None, memory: int) -> tuple[float, int]:
    seconds = math.inf if time_limit is None else values.seconds("time_limit", time_limit)
    return seconds, values.whole("memory", memory, 1, MAX_MEGABYTES)


def solve(
    position: Board | State | str,
    time_limit: float | None = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEGABYTES,
    *,
    distance: bool = False,
    all_moves: bool = False,
) -> Solution:
    """Solve a board or a state within `time_limit` seconds (None: no limit) and a table of `memory` megabytes.

    With `distance`, also find how soon the game is won, and such a game. With `all_moves`, do both for every move.
    """
    state = position if isinstance(position, State) else as_board(position).start()
    seconds, megabytes = limits(time_limit, memory)
    return answer(Solver(state.board, megabytes), state, seconds, distance or all_moves, all_moves)
