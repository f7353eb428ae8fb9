"""Iterative deepening over line patterns, with a search of threats at its root and of fours at its leaves.

Depth is spent by surprise: a move costs the more of it the less likely the weights think it, so likely lines are
searched far and the rest hardly at all. A move that turns out well is searched again as if it had been expected.
All arithmetic is in integers, and the budget is in nodes, so that every machine picks the same move.
"""

from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import leading_zeros, prefetch, signed, unsigned
from mnk.kernels.jit import helper, inline, kernel
from mnk.kernels.stream import GAMMA
from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.rules.symmetry import SYMMETRIES, symmetries
from mnk.search import threats
from mnk.search.patterns import FORK, FOUR_AND_THREE, LIVELY, MAKES_THREE, TWO_THREES, WINS
from mnk.search.shapes import (
    DRAWN,
    FORCED,
    LOST,
    WON,
    code_of,
    first_with,
    hash_after,
    is_allowed,
    list_defences,
    list_free,
    list_threats,
    load,
    new_shapes,
    pass_turn,
    play,
    undo,
    urgency,
)
from mnk.search.threats import closeness, count_fours, forks_decide, win_by_fours
from mnk.search.weights import BIT, FINE
from mnk.support.arrays import Record, Records

WIN, MAX_PLY, MAX_WORTH = 30_000, 120, 8_000  # a win is worth WIN less the plies to it
DECIDED = WIN - 1000
EXACT, AT_LEAST, AT_MOST = range(3)
ENTRY = np.dtype([("check", "u8"), ("value", "i2"), ("depth", "i2"), ("cell", "i2"), ("bound", "i2")])
CELL_BITS = 12
FEW_MOVES = 6  # with fewer lively cells than this, as in the first moves, every cell is a candidate
POWERS = np.array([round(2 ** (20 - step / BIT)) for step in range(BIT)])

# Depth is in units of BIT, and worth in those of LOGIT. These were tuned together on games against itself (SPSA).
MOVE_COST = 2  # the depth that even a certain move takes
SURPRISE = 15  # sixteenths of its surprise that a move takes on top
EXPECTED_COST = 31  # the most that the first move takes, and one that is searched again
SLACK = 44  # a move that costs this much more than the depth left is not even tried
DEEPENING = 18  # from one round to the next
DEFENCE_DEPTH = 62  # how far past its depth the search goes on answering threes
MARGIN, MARGIN_SLOPE = 10, 3  # a position this far above the window, and more for each unit of depth, is left there
RAZOR, RAZOR_SLOPE = 470, 6  # the same below it
PASS_MARGIN, PASS_COST = 80, 83  # this far above the window, passing is tried, at this cost
MAX_FOURS = 10  # in a row, at a leaf
THREAT_SHARE = 8  # the search of threats at the root gets one node in so many


@inline
def evaluate(shapes: Record) -> int:
    """For the side to move."""
    side = shapes.side
    worth = signed(np.int32(shapes.sums[side])) + ((shapes.sums[side ^ 1] + (1 << 31)) >> 32)
    for threat in range(MAKES_THREE, WINS):
        worth += shapes.threat_worth[0, threat] * (shapes.counts[side, threat] > 0)
        worth += shapes.threat_worth[1, threat] * (shapes.counts[side ^ 1, threat] > 0)
    return min(max(worth // FINE, -MAX_WORTH), MAX_WORTH)


@helper
def list_candidates(shapes: Record, top: int) -> int:
    if forks_decide(shapes) and shapes.counts[shapes.side ^ 1, FORK]:
        return list_defences(shapes, top)
    end = top if shapes.has_gravity or not top else list_threats(shapes, top, LIVELY, LIVELY)
    return end if end - top >= FEW_MOVES else list_free(shapes, top)


@inline
def _rate_moves(shapes: Record, top: int, end: int) -> int:
    """Put each move's eagerness above its cell. Returns the eagerness that would stand for certainty."""
    side, most = shapes.side, -(1 << 20)
    mine, theirs = shapes.played[shapes.ply, 0], shapes.played[shapes.ply + 1, 0]
    for index in range(top, end):
        cell = signed(shapes.moves[unsigned(index)])
        eagerness = (
            shapes.eagerness[code_of(shapes, side, cell), 0] + shapes.eagerness[code_of(shapes, side ^ 1, cell), 1]
        )
        eagerness += shapes.near_worth[0, closeness(shapes, cell, mine) if mine >= 0 else 0]
        eagerness += shapes.near_worth[1, closeness(shapes, cell, theirs) if theirs >= 0 else 0]
        shapes.moves[unsigned(index)] = (eagerness << CELL_BITS) | cell
        most = max(most, eagerness)
    total = 0
    for index in range(top, end):
        behind = unsigned(min(most - (shapes.moves[unsigned(index)] >> CELL_BITS), 20 * BIT))
        total += POWERS[behind % unsigned(BIT)] >> signed(behind // unsigned(BIT))
    bits = 63 - leading_zeros(unsigned(total))
    return most + BIT * (bits - 21) + ((total * BIT) >> bits)  # the logarithm, linear between powers of two


@inline
def _take_best(shapes: Record, index: int, end: int, favourite: int) -> int:
    """Swap the most eager of the moves from `index` on, or else the `favourite`, into that place."""
    chosen, most = index, shapes.moves[unsigned(index)]
    for other in range(index, end):
        move = shapes.moves[unsigned(other)]
        if move & ((1 << CELL_BITS) - 1) == favourite:
            chosen, most = other, move
            break
        if move > most:
            chosen, most = other, move
    shapes.moves[unsigned(chosen)] = shapes.moves[unsigned(index)]
    return signed(most)


@inline
def _quick_win(shapes: Record) -> int:
    """The plies to a win that the threats on the board all but assure, or 0."""
    counts = shapes.counts[shapes.side]
    if counts[FORK]:
        return 3
    is_double = counts[FOUR_AND_THREE] or counts[TWO_THREES]
    is_safe = not (count_fours(shapes, shapes.side ^ 1) or (shapes.has_forbidden_cells and not shapes.side))
    return 5 if is_double and is_safe and shapes.k > 3 else 0


@helper
def _search(shapes: Record, table: Records, top: int, ply: int, depth: int, alpha: int, beta: int) -> tuple[int, int]:
    """The position's worth to the side to move, and its best cell. Neither counts once the nodes have run out."""
    verdict, cell = urgency(shapes)
    if verdict == WON or verdict == LOST or verdict == DRAWN:
        return WIN - ply - 1 if verdict == WON else ply + 2 - WIN if verdict == LOST else 0, cell
    if ply >= MAX_PLY:
        return evaluate(shapes), cell
    if verdict == FORCED:
        play(shapes, cell)
        value = -_search(shapes, table, top + 1, ply + 1, depth, -beta, -alpha)[0]
        undo(shapes)
        return value, cell
    has_forks, is_narrow = forks_decide(shapes), beta - alpha == 1
    plies = _quick_win(shapes) if has_forks and ply else 0
    if plies:
        return WIN - ply - plies, cell
    is_threatened, worth = has_forks and shapes.counts[shapes.side ^ 1, FORK] > 0, evaluate(shapes)
    if ply and is_narrow and not is_threatened and worth - MARGIN - MARGIN_SLOPE * max(depth, 0) >= beta > -DECIDED:
        return worth, cell

    key = shapes.hash ^ shapes.salt
    entry, favourite = table[shapes.hash & unsigned(len(table) - 1)], -1
    if entry.check == key:
        favourite, known = signed(entry.cell), signed(entry.value)
        known -= ply * ((known > DECIDED) - (known < -DECIDED))
        is_enough = entry.bound != AT_MOST if known >= beta else entry.bound != AT_LEAST
        if (
            is_narrow
            and is_enough
            and (entry.depth >= depth or (abs(known) > DECIDED and (known > 0) == (known >= beta)))
        ):
            return known, favourite
    elif has_forks and ply and count_fours(shapes, shapes.side) and (depth > 0 or worth < beta or is_threatened):
        plies = win_by_fours(shapes, top, signed(-1), signed(MAX_FOURS))
        if plies:
            return WIN - ply - plies, cell
    if depth <= (-DEFENCE_DEPTH if is_threatened else 0):
        return worth, cell
    if is_narrow and worth + RAZOR + RAZOR_SLOPE * max(depth, 0) <= alpha < DECIDED:
        return worth, cell

    if has_forks and is_narrow and not is_threatened and worth >= beta + PASS_MARGIN and shapes.side == shapes.ply & 1:
        pass_turn(shapes)
        value = -_search(shapes, table, top, ply + 1, depth - PASS_COST - depth // 4, -beta, -alpha)[0]
        pass_turn(shapes)
        if value >= beta:
            return min(value, max(beta, MAX_WORTH)), cell

    end = list_candidates(shapes, top)
    certainty = _rate_moves(shapes, top, end)
    best, best_cell, floor, tried = ply + 4 - WIN, -1, alpha, 0
    for index in range(top, end):
        move = _take_best(shapes, index, end, favourite if index == top else -1)
        cell, surprise = move & ((1 << CELL_BITS) - 1), certainty - (move >> CELL_BITS)
        cost = MOVE_COST + surprise * SURPRISE // 16
        least = min(cost, EXPECTED_COST)
        if tried and best > -DECIDED and cost > depth + (SLACK if ply else 3 * SLACK):
            break
        if shapes.has_forbidden_cells and not is_allowed(shapes, cell):
            continue
        prefetch(table, hash_after(shapes, cell) & unsigned(len(table) - 1))
        play(shapes, cell)
        value = alpha + 1
        if tried and cost > least:
            value = -_search(shapes, table, end + 1, ply + 1, depth - cost, -alpha - 1, -alpha)[0]
        if tried and value > alpha and (cost == least or depth > least):
            value = -_search(shapes, table, end + 1, ply + 1, depth - least, -alpha - 1, -alpha)[0]
        if not tried or alpha < value < beta:
            value = -_search(shapes, table, end + 1, ply + 1, depth - least, -beta, -alpha)[0]
        undo(shapes)
        if shapes.nodes >= shapes.limit:
            return best, best_cell
        tried += 1
        if value > best or best_cell < 0:
            best, best_cell, alpha = value, cell, max(alpha, value)
            if value >= beta:
                break
    entry.check, entry.depth, entry.cell = key, depth, best_cell if best > floor or favourite < 0 else favourite
    entry.value = best + ply * ((best > DECIDED) - (best < -DECIDED))
    entry.bound = AT_LEAST if best >= beta else EXACT if best > floor else AT_MOST
    return best, best_cell


@kernel
def _deepen(record: Records, table: Records, nodes: int) -> tuple[int, int]:
    shapes = record[0]
    shapes.limit, value, cell, zero = nodes, 0, -1, signed(0)
    for depth in range(DEEPENING, MAX_PLY * BIT, DEEPENING):
        shapes.limit = nodes if cell >= 0 else 1 << 62  # the first round always ends
        found, found_cell = _search(shapes, table, zero, zero, depth, signed(-WIN), signed(WIN))
        is_cut_short = shapes.nodes >= shapes.limit
        value = found if cell < 0 else value
        if found_cell >= 0 and not (is_cut_short and (found < -DECIDED or urgency(shapes)[0] == FORCED)):
            value, cell = found, found_cell
        if shapes.nodes >= nodes or found_cell < 0 or abs(found) > DECIDED:
            break
    if cell < 0 and not shapes.has_gravity and shapes.counts[shapes.side ^ 1, FORK]:  # lost, but it can resist
        fork = first_with(shapes, shapes.side ^ 1, FORK)
        cell = fork if is_allowed(shapes, fork) else cell
    return value, cell


class Choice(NamedTuple):
    move: Move
    worth: int  # to the side to move, in the units of mnk.search.weights.LOGIT; beyond DECIDED if a win is seen


class Expert:
    """A player. Its tables are salted afresh for each move, so that what it did before cannot change one."""

    def __init__(self, board: Board, nodes: int) -> None:
        self._board, self._nodes, self.record = board, nodes, new_shapes(board)
        self._images = symmetries(board)
        entries = 1 << min(max(nodes.bit_length(), 10), 22)
        self._table, self._proofs = np.zeros(entries, ENTRY), np.zeros(entries // 4, threats.PROOF)

    def think(self, state: State, symmetry: int = 0) -> Choice:
        """`symmetry` is the one through which it sees the board, which decides between equal moves."""
        board, shapes, image = self._board, self.record[0], self._images[symmetry]
        load(self.record, state, image)
        shapes["salt"] = (int(shapes["salt"]) + int(GAMMA)) % 2**64
        result, cell = threats.prove(self.record, self._proofs, state.ply % 2, self._nodes // THREAT_SHARE + 1)
        worth, cell = (WIN - MAX_PLY, cell) if result > 0 else _deepen(self.record, self._table, self._nodes)
        return Choice(board.cells[image[cell]] if cell >= 0 else state.legal_moves[0], worth)

    def __call__(self, state: State, rng: np.random.Generator) -> Move:
        board, symmetry = self._board, int(rng.random() * SYMMETRIES)
        if urgent := state.winning_moves(state.to_move) or state.winning_moves(state.waiting):
            return urgent[0]
        if not (state.ply or board.variant.has_gravity):
            return board.cells[self._images[symmetry, board.numbers[board.rows // 2, board.cols // 2]]]
        return self.think(state, symmetry).move
