"""Writes out what the solver has proved, as strategies that `mnk.rules.proofs` can check."""

import json
import math
from collections.abc import Callable, Iterator

import numpy as np

from mnk.kernels.jit import kernel
from mnk.rules.board import State
from mnk.rules.grid import Move
from mnk.rules.proofs import Images, Step, goals, obvious_move
from mnk.search.position import Position, position_of
from mnk.solver.drawtests import Pairing, find_pairing, new_pairing
from mnk.solver.solving import Solution, Solver
from mnk.support.arrays import Counts

QUICK_WIN_NODES = 2000  # a quicker win has fewer replies to answer


@kernel
def _pair_up(position: Position, open_lines: Counts, space: Pairing) -> bool:
    return find_pairing(position, 0, open_lines, space)[0]


def _pairs_against(state: State) -> list[tuple[Move, Move]] | None:
    """Pairs of cells that keep the side to move from filling a line, if some are found."""
    position, board = position_of(state), state.board
    open_lines = np.flatnonzero(position.counts[1] == 0)
    if board.variant.has_gravity or board.variant.has_forbidden_cells:
        return None if len(open_lines) else []
    if not _pair_up(position, open_lines, space := new_pairing(position)):
        return None
    return [(board.cells[low], board.cells[high]) for low, high in enumerate(space.partner.tolist()) if high]


def _strategy(solver: Solver, start: State, side: str, must_win: bool, on_step: Callable[..., None]) -> Iterator[Step]:
    images, waiting, seen = Images(start.board), [start], set[str]()
    while waiting:
        state = waiting.pop()
        if state.is_over:
            continue
        if state.to_move == side and (move := obvious_move(state)):
            waiting.append(state.play(move))
            continue
        if (key := images.key(state)) in seen:
            continue
        seen.add(key)
        on_step(len(seen), [])
        if state.to_move == side:
            move = solver.move_for(state, must_win, lambda: on_step(len(seen), []))
            if must_win:
                move = solver.with_distance(state, Solution(1, move), math.inf, QUICK_WIN_NODES).move or move
            yield {"side": side, "position": str(state), "move": move}
            waiting.append(state.play(move))
        elif not must_win and (pairs := _pairs_against(state)) is not None:
            yield {"side": side, "position": str(state), "pairs": pairs}
        else:
            waiting += map(state.play, state.legal_moves)


def proof_text(solver: Solver, state: State, value: int, on_step: Callable[..., None]) -> str:
    """`on_step` is called many times a second, as a solver's `progress` is. It may raise an error to give up."""
    steps: list[Step] = [{"board": str(state.board), "position": str(state), "value": value}]
    for side, must_win in goals(state, value).items():
        steps += _strategy(solver, state, side, must_win, on_step)
    return "".join(json.dumps(step, separators=(",", ":")) + "\n" for step in steps)
