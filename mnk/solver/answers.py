"""What people ask of the solver about one position, within a time limit."""

import math
import time
from dataclasses import replace

from mnk.rules.board import Board, State, as_board
from mnk.rules.grid import Move
from mnk.solver.solving import DEFAULT_MEGABYTES, Progress, Solution, Solver
from mnk.support import values

DEFAULT_SECONDS, MAX_MEGABYTES = 60.0, 1 << 20
CHOICE_NODES = 50_000  # for choosing among the best moves, when the distance was not asked for
FIRST_SHARE, GROWTH = 0.05, 4  # the seconds for each move in the first round, and their growth from round to round
UNKNOWN = Solution(None, None)


def _is_settled(solution: Solution, distance: bool) -> bool:
    return solution.value is not None and not (distance and solution.value and not solution.line)


def _solve(solver: Solver, state: State, seconds: float, distance: bool, progress: Progress | None) -> Solution:
    began, solution = time.monotonic(), solver.solve(state, seconds, progress=progress)
    if distance:
        left = seconds - (time.monotonic() - began - solver.compile_seconds)
        return solver.with_distance(state, solution, left, progress=progress)
    return solution


def solve_move(
    solver: Solver, state: State, move: Move, seconds: float, distance: bool, progress: Progress | None = None
) -> Solution:
    """For the side that makes the move."""
    after = _solve(solver, state.play(move), seconds, distance, progress)
    value = None if after.value is None else -after.value
    plies, within = (None if moves is None else moves + 1 for moves in (after.distance, after.within))
    line = (move, *after.line) if len(after.line) == after.distance else ()
    return Solution(value, move, after.nodes, plies, within, line)


def every_move(
    solver: Solver, state: State, seconds: float, distance: bool, progress: Progress | None = None
) -> dict[Move, Solution]:
    """Each round gives the unsettled moves more time, so that one hard move cannot starve the rest."""
    found = dict.fromkeys(state.legal_moves, UNKNOWN)
    deadline, share = time.monotonic() + seconds, min(FIRST_SHARE, seconds / len(found))
    while unsettled := [move for move in found if not _is_settled(found[move], distance)]:
        for move in unsettled:
            if (left := deadline - time.monotonic()) <= 0:
                return found
            solution = solve_move(solver, state, move, min(share, left), distance, progress)
            found[move] = found[move] if solution.value is None else solution
        share *= GROWTH
    return found


def _best_of(moves: dict[Move, Solution], state: State) -> Solution:
    wins_at_once = state.winning_moves(state.to_move)

    def worth(move: Move) -> tuple[bool, int, float]:
        value = moves[move].value
        return move in wins_at_once, -2 if value is None else value, -(value or 0) * (moves[move].within or 0)

    best, nodes = moves[max(moves, key=worth)], sum(own.nodes for own in moves.values())
    if best.value != 1 and any(own.value is None for own in moves.values()):
        return replace(UNKNOWN, nodes=nodes, moves=moves)
    rivals = [own for own in moves.values() if own.value in (None, best.value)]
    if best.within != 1 and any(own.distance is None for own in rivals):
        best = replace(best, distance=None, line=())
    return replace(best, nodes=nodes, moves=moves)


def answer(
    solver: Solver, state: State, seconds: float, distance: bool, all_moves: bool, progress: Progress | None = None
) -> Solution:
    if all_moves and not state.is_over:
        solution = _best_of(every_move(solver, state, seconds, distance, progress), state)
    else:
        solution = _solve(solver, state, seconds, distance, progress)
    if not distance:
        return replace(solution, move=solver.with_distance(state, solution, seconds, CHOICE_NODES).move)
    return solution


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
