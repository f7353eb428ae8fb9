"""One ply of counting open lines. It starts from the empty board's scores, and corrects the lines that have marks."""

import numpy as np

from mnk.kernels.jit import kernel
from mnk.rules.board import Board, Chooser, State
from mnk.rules.grid import Move
from mnk.search.evaluation import BALANCED, line_weights, line_worth
from mnk.search.position import geometry
from mnk.support.arrays import Bytes, Counts, Indices

MINE, THEIRS, LEGAL = range(3)


@kernel
def _best(
    lines: tuple[int, Indices, Indices, Indices], planes: Bytes, weights: Counts, scores: Counts, random: float
) -> int:
    _, cells, bounds, through = lines
    for cell in range(len(scores)):
        if planes[MINE, cell] | planes[THEIRS, cell]:
            for line in through[bounds[cell] : bounds[cell + 1]]:
                mine = theirs = earlier = 0
                for other in cells[line]:
                    mine, theirs = mine + planes[MINE, other], theirs + planes[THEIRS, other]
                    earlier = mine + theirs if other < cell else earlier
                if not earlier:  # each line once, at its first mark
                    change = line_worth(mine, theirs, weights, BALANCED) - line_worth(0, 0, weights, BALANCED)
                    for other in cells[line]:
                        scores[other] += change
    top = ties = 0
    for cell in range(len(scores)):
        scores[cell] = (scores[cell] + 1) * planes[LEGAL, cell]
        top = max(top, scores[cell])
    for cell in range(len(scores)):
        ties += scores[cell] == top
    skip = int(random * ties)
    for cell in range(len(scores)):
        skip -= scores[cell] == top
        if skip < 0:
            break
    return cell


def chooser(board: Board) -> Chooser:
    lines, length = geometry(board), (board.size + 7) // 8
    weights = line_weights(lines[0])
    empty_scores = np.diff(lines[2].astype(np.int64)) * sum(BALANCED) * weights[0]

    def choose(state: State, rng: np.random.Generator) -> Move:
        urgent = state.winning_moves(state.to_move) or state.winning_moves(state.waiting)
        if urgent:
            return urgent[int(rng.random() * len(urgent))]
        packed = b"".join(bits.to_bytes(length, "little") for bits in (*state.sides, state.allowed))
        planes = np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little").reshape(3, -1)
        return board.cells[_best(lines, planes, weights, empty_scores.copy(), rng.random())]

    return choose
