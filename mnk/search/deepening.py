"""One round of `expert`'s alpha-beta search over line patterns, with a search of fours at its leaves.

Depth is spent by surprise: a move costs the more of it the less likely it is thought, so likely lines are searched
far and the rest hardly at all. A move that turns out well is searched again as if it had been expected.
All arithmetic is in integers, so that with a budget in nodes every machine picks the same move.
"""

from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import leading_zeros, prefetch, signed, unsigned
from mnk.kernels.jit import helper, inline, kernel
from mnk.search import history, network
from mnk.search.patterns import FORK, FOUR_AND_THREE, LIVELY, MAKES_FOUR, MAKES_THREE, TWO_THREES, WINS
from mnk.search.shapes import (
    code_of,
    first_with,
    hash_after,
    is_allowed,
    list_defences,
    list_free,
    list_threats,
    pass_turn,
    play,
    threat_of,
    undo,
    urgency,
)
from mnk.search.threats import closeness, count_fours, forks_decide, win_by_fours
from mnk.search.urgencies import DRAWN, FORCED, LOST, WON
from mnk.search.weights import BIT, FINE
from mnk.support.arrays import Record, Records

WIN, MAX_PLY, MAX_WORTH = 30_000, 120, 8_000  # a win is worth WIN less the plies to it
DECIDED = WIN - 1000
EXACT, AT_LEAST, AT_MOST = range(3)
ENTRY = np.dtype([("check", "u8"), ("value", "i2"), ("depth", "i2"), ("cell", "i2"), ("bound", "i2")])
CELL_BITS = 12
CELL_MASK = (1 << CELL_BITS) - 1
FEW_MOVES = 6  # with fewer lively cells than this, as in the first moves, every cell is a candidate
POWERS = np.array([round(2 ** (20 - step / BIT)) for step in range(BIT)])

MAX_FOURS = 10  # in a row, at a leaf
MOST_LATE, MOST_AHEAD, MOST_BEHIND = 16, 200, 500  # beyond these, a move's cost changes no more


class Style(NamedTuple):
    """How the search spends its nodes. Depth is in units of BIT, and worth in those of LOGIT.

    The defaults go with the pattern weights. They choose the balanced openings, so they must not change.
    """

    has_network: int = False
    move_cost: int = 2  # the depth that even a certain move takes
    surprise: int = 15  # sixteenths of its surprise that a move takes on top
    expected_cost: int = 31  # the most that the first move takes, and one that is searched again
    slack: int = 44  # a move that costs this much more than the depth left is not even tried
    deepening: int = 18  # from one round to the next
    defence_depth: int = 62  # how far past its depth the search goes on answering threes
    margin: int = 10  # a position this far above the window is left there
    margin_slope: int = 48  # and further by so many sixteenths for each unit of depth
    razor: int = 470  # the same below the window
    razor_slope: int = 96
    pass_margin: int = 80  # this far above the window, passing is tried
    pass_cost: int = 83
    threat_share: int = 8  # the search of threats at the root gets one node in so many
    has_history: int = False
    window: int = 2 * WIN  # a round first looks this far on either side of the last one's worth
    defence_cost: int = 0  # the depth that an answer to a three takes on top
    four_cost: int = 0  # and a four that threatens nothing else
    late_cost: int = 0  # and sixteenths for each move that was tried before it
    behind_cost: int = 0  # and 1024ths of how far the position is below the window
    tempo: int = 0  # the worth of having the move, beside what the network says
    threatened_worth: int = 0  # and of facing a three


LEARNED = Style(has_network=True)
# Stronger, but for play by the clock alone: with a budget in nodes, a seed must keep giving the same games.
TIMED = Style(
    has_network=True,
    move_cost=5,
    surprise=17,
    expected_cost=34,
    slack=38,
    deepening=24,
    defence_depth=93,
    margin=-21,
    margin_slope=55,
    razor=568,
    razor_slope=78,
    pass_margin=85,
    pass_cost=69,
    threat_share=16,
    has_history=True,
    window=59,
    defence_cost=5,
    four_cost=12,
    late_cost=23,
    behind_cost=24,
    tempo=49,
    threatened_worth=-130,
)
SEARCH = np.dtype([*((name, "i8") for name in Style._fields), ("history", history.HISTORY)])


@inline
def _pattern_worth(shapes: Record) -> int:
    side = shapes.side
    worth = signed(np.int32(shapes.sums[side])) + ((shapes.sums[side ^ 1] + (1 << 31)) >> 32)
    for threat in range(MAKES_THREE, WINS):
        worth += shapes.threat_worth[0, threat] * (shapes.counts[side, threat] > 0)
        worth += shapes.threat_worth[1, threat] * (shapes.counts[side ^ 1, threat] > 0)
    return worth // FINE


@inline
def _evaluate(shapes: Record, search: Record, net: Record) -> int:
    """For the side to move."""
    worth = network.worth_of(net, shapes) if search.has_network else _pattern_worth(shapes)
    return min(max(worth, -MAX_WORTH), MAX_WORTH)


@helper
def list_candidates(shapes: Record, top: int) -> int:
    if forks_decide(shapes) and shapes.counts[shapes.side ^ 1, FORK]:
        return list_defences(shapes, top)
    end = top if shapes.has_gravity or not top else list_threats(shapes, top, LIVELY, LIVELY)
    return end if end - top >= FEW_MOVES else list_free(shapes, top)


@inline
def _rate_moves(shapes: Record, search: Record, net: Record, top: int, end: int, is_threatened: bool) -> int:
    """Put each move's eagerness above its cell. Returns the eagerness that would stand for certainty."""
    side, most, weights = shapes.side, -(1 << 20), network.move_weights(net, shapes)
    mine, theirs = shapes.played[shapes.ply, 0], shapes.played[shapes.ply + 1, 0]
    for index in range(top, end):
        cell = signed(shapes.moves[unsigned(index)])
        from_mine = closeness(shapes, cell, mine) if mine >= 0 else 0
        from_theirs = closeness(shapes, cell, theirs) if theirs >= 0 else 0
        if search.has_network:
            eagerness = network.eagerness_of(net, shapes, weights, cell, from_mine, from_theirs)
        else:
            eagerness = shapes.near_worth[0, from_mine] + shapes.near_worth[1, from_theirs]
            eagerness += shapes.eagerness[code_of(shapes, side, cell), 0]
            eagerness += shapes.eagerness[code_of(shapes, side ^ 1, cell), 1]
        if search.has_history:
            eagerness += history.eagerness_of(search.history, shapes, is_threatened, cell)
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
        if move & CELL_MASK == favourite:
            chosen, most = other, move
            break
        if move > most:
            chosen, most = other, move
    shapes.moves[unsigned(chosen)] = shapes.moves[unsigned(index)]
    shapes.moves[unsigned(index)] = most
    return signed(most)


@inline
def _note_refutation(shapes: Record, search: Record, top: int, index: int, is_threatened: bool, depth: int) -> None:
    """The move at `index` was good enough, and those from `top` up to it were not."""
    for earlier in range(top, index):
        history.penalise(search.history, shapes, is_threatened, shapes.moves[earlier] & CELL_MASK, depth)
    history.reward(search.history, shapes, is_threatened, shapes.moves[index] & CELL_MASK, depth)


@inline
def quick_win(shapes: Record) -> int:
    """The plies to a win that the threats on the board all but assure, or 0."""
    counts = shapes.counts[shapes.side]
    if counts[FORK]:
        return 3
    is_double = counts[FOUR_AND_THREE] or counts[TWO_THREES]
    is_safe = not (count_fours(shapes, shapes.side ^ 1) or (shapes.has_forbidden_cells and not shapes.side))
    return 5 if is_double and is_safe and shapes.k > 3 else 0


@helper
def _search(
    shapes: Record, search: Record, net: Record, table: Records, top: int, ply: int, depth: int, alpha: int, beta: int
) -> tuple[int, int]:
    """The position's worth to the side to move, and its best cell. Neither counts once the nodes have run out."""
    verdict, cell = urgency(shapes)
    if verdict == WON or verdict == LOST or verdict == DRAWN:
        return WIN - ply - 1 if verdict == WON else ply + 2 - WIN if verdict == LOST else 0, cell
    has_forks, is_narrow = forks_decide(shapes), beta - alpha == 1
    plies = quick_win(shapes) if has_forks and ply and verdict != FORCED and ply < MAX_PLY else 0
    if plies:
        return WIN - ply - plies, cell
    if search.has_network and ply:
        network.update_features(net, shapes)
    if ply >= MAX_PLY:
        return _evaluate(shapes, search, net), cell
    if verdict == FORCED:
        play(shapes, cell)
        value = -_search(shapes, search, net, table, top + 1, ply + 1, depth, -beta, -alpha)[0]
        undo(shapes)
        return value, cell
    is_threatened, judged = has_forks and shapes.counts[shapes.side ^ 1, FORK] > 0, _evaluate(shapes, search, net)
    worth = judged + search.tempo + search.threatened_worth * is_threatened + history.correction(search.history, shapes)
    margin = search.margin + search.margin_slope * max(depth, 0) // 16
    if ply and is_narrow and not is_threatened and worth - margin >= beta > -DECIDED:
        return worth, cell

    key = shapes.hash ^ shapes.salt
    entry, favourite = table[shapes.hash & unsigned(len(table) - 1)], -1
    if entry.check == key:
        favourite, known = signed(entry.cell), signed(entry.value)
        known -= ply * ((known > DECIDED) - (known < -DECIDED))
        is_enough = entry.bound != AT_MOST if known >= beta else entry.bound != AT_LEAST
        is_decided = abs(known) > DECIDED and (known > 0) == (known >= beta)
        if is_narrow and is_enough and (entry.depth >= depth or is_decided):
            return known, favourite
    elif has_forks and ply and count_fours(shapes, shapes.side) and (depth > 0 or worth < beta or is_threatened):
        plies = win_by_fours(shapes, top, signed(-1), signed(MAX_FOURS))
        if plies:
            return WIN - ply - plies, cell
    if depth <= (-search.defence_depth if is_threatened else 0):
        return worth, cell
    if is_narrow and worth + search.razor + search.razor_slope * max(depth, 0) // 16 <= alpha < DECIDED:
        return worth, cell

    may_pass = has_forks and is_narrow and not is_threatened and shapes.side == shapes.ply & 1
    if may_pass and worth >= beta + search.pass_margin:
        pass_turn(shapes)
        shallow = depth - search.pass_cost - depth // 4
        value = -_search(shapes, search, net, table, top, ply + 1, shallow, -beta, -alpha)[0]
        pass_turn(shapes)
        if value >= beta:
            return min(value, max(beta, MAX_WORTH)), cell

    end = list_candidates(shapes, top)
    certainty = _rate_moves(shapes, search, net, top, end, is_threatened)
    base_cost = search.move_cost + search.defence_cost * is_threatened
    if is_narrow:
        base_cost += min(max(alpha - worth, -MOST_AHEAD), MOST_BEHIND) * search.behind_cost // 1024
    best, best_cell, floor, tried = ply + 4 - WIN, -1, alpha, 0
    for index in range(top, end):
        move = _take_best(shapes, index, end, favourite if index == top else -1)
        cell, surprise = move & CELL_MASK, certainty - (move >> CELL_BITS)
        cost = base_cost + surprise * search.surprise // 16 + min(tried, MOST_LATE) * search.late_cost // 16
        cost = max(cost + search.four_cost * (threat_of(shapes, shapes.side, cell) == MAKES_FOUR), 1)
        least = min(cost, search.expected_cost)
        if tried and best > -DECIDED and cost > depth + (search.slack if ply else 3 * search.slack):
            break
        if shapes.has_forbidden_cells and not is_allowed(shapes, cell):
            continue
        prefetch(table, hash_after(shapes, cell) & unsigned(len(table) - 1))
        play(shapes, cell)
        value = alpha + 1
        if tried and cost > least:
            value = -_search(shapes, search, net, table, end + 1, ply + 1, depth - cost, -alpha - 1, -alpha)[0]
        if tried and value > alpha and (cost == least or depth > least):
            value = -_search(shapes, search, net, table, end + 1, ply + 1, depth - least, -alpha - 1, -alpha)[0]
        if not tried or alpha < value < beta:
            value = -_search(shapes, search, net, table, end + 1, ply + 1, depth - least, -beta, -alpha)[0]
        undo(shapes)
        if shapes.nodes >= shapes.limit:
            return best, best_cell
        tried += 1
        if value > best or best_cell < 0:
            best, best_cell, alpha = value, cell, max(alpha, value)
            if value >= beta:
                if search.has_history:
                    _note_refutation(shapes, search, top, index, is_threatened, depth)
                break
    shows_error = best > floor if best > judged else best < beta  # a bound on the far side shows none
    if search.has_history and shows_error and not is_threatened:
        history.note_error(search.history, shapes, best - judged, depth)
    entry.check, entry.depth, entry.cell = key, depth, best_cell if best > floor or favourite < 0 else favourite
    entry.value = best + ply * ((best > DECIDED) - (best < -DECIDED))
    entry.bound = AT_LEAST if best >= beta else EXACT if best > floor else AT_MOST
    return best, best_cell


@kernel
def search_round(
    record: Records, search: Records, net: Records, table: Records, depth: int, alpha: int, beta: int
) -> tuple[int, int]:
    """The worth and the best cell. There is no cell if the nodes ran out before one could be trusted."""
    shapes, zero = record[0], signed(0)
    network.count_features(net[0], shapes)
    worth, cell = _search(shapes, search[0], net[0], table, zero, zero, depth, alpha, beta)
    is_cut_short = shapes.nodes >= shapes.limit
    return worth, -1 if is_cut_short and (worth < -DECIDED or urgency(shapes)[0] == FORCED) else cell


@kernel
def last_resistance(record: Records) -> int:
    """In a lost position, the cell of a fork that the other side could make; -1 if there is none."""
    shapes = record[0]
    if shapes.has_gravity or not shapes.counts[shapes.side ^ 1, FORK]:
        return -1
    fork = first_with(shapes, shapes.side ^ 1, FORK)
    return fork if is_allowed(shapes, fork) else -1


@kernel
def rate_candidates(record: Records, search: Records, net: Records) -> int:
    """List the moves that do not lose at once, each with its eagerness above its cell. Returns their number."""
    shapes, zero = record[0], signed(0)
    verdict, shapes.moves[0] = urgency(shapes)
    end = 1 if verdict == FORCED else list_candidates(shapes, zero)
    _rate_moves(shapes, search[0], net[0], zero, end, False)
    return end
