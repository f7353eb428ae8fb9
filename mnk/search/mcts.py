"""Monte Carlo tree search with threat knowledge.

A node starts with the best few moves by the line count, which also gives their priors (PUCT), and takes in more
once those are all settled: only a node that has all its moves is proved lost or drawn. A simulation ends in a random
playout, blended with the line count: alone, playouts say too little about a position on a large board.
Only exactly rounded arithmetic is used, so that every CPU picks the same move.
"""

from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import signed
from mnk.kernels.jit import inline, kernel
from mnk.kernels.stream import below
from mnk.kernels.tracks import wins
from mnk.rules.board import Board, Chooser, State
from mnk.rules.grid import Move
from mnk.search.evaluation import BALANCED, best_cells, evaluate, keep_allowed, line_weights, score_cells
from mnk.search.position import Position, empty_position, place, position_of
from mnk.search.tactics import Notes, is_legal, new_notes, survey_any_rule
from mnk.search.urgencies import DRAWN, FORCED, LOST, NARROWED, WON
from mnk.support.arrays import Counts, Indices, Record, Records, Word

# Tuned on games against `heuristic` on 9x9x5, where a player that only answers threats is drawn with. Hence the
# searcher prizes its own lines, and dislikes a draw a little.
ROOT_WIDTH, WIDTH = 16, 9
EXPLORATION = 0.55
PLAYOUT_SHARE = 0.12
GRAVITY_PLAYOUT_SHARE = 0.7  # the line count cannot see who gets to play a cell
DRAW_COST = 0.13
CLEAR_LEAD = 35  # in lines two marks short of a win: a lead of this much is worth half a win
PRIOR_STANCES, LEAF_STANCES = ((9, 4), BALANCED), ((15, 4), (6, 10))  # when the searcher is to move, and when not
MAX_NODES = 1 << 24  # 540 MB; a full tree stops growing
UNPROVED = 2
# `proof` (1, 0, -1 or UNPROVED) and `total` are seen from the side that made `move`.
NODE = np.dtype(
    [
        ("total", "f8"),
        ("visits", "i4"),
        ("first", "i4"),
        ("prior", "f4"),
        ("move", "i2"),
        ("count", "i2"),
        ("is_whole", "?"),
        ("proof", "i1"),
    ],
    align=True,
)


class Workspace(NamedTuple):
    root: Position
    position: Position
    notes: Notes
    weights: Counts
    scores: Counts
    best: Counts
    path: Counts
    nodes: Records


@inline
def _place_and_threaten(position: Position, side: int, cell: int) -> tuple[int, int]:
    """Play `cell`. Returns how many gaps that makes (two stands for more), and one of them."""
    mine, theirs = position.counts[side], position.counts[side ^ 1]
    position.taken[cell] = 1
    gaps, gap = 0, -1
    for index in range(position.bounds[cell], position.bounds[cell + 1]):
        line = position.through[index]
        mine[line] += 1
        if mine[line] + 1 == position.k and not theirs[line]:
            for other in position.cells[line]:
                if not position.taken[other] and other != gap:
                    gaps, gap = gaps + 1, signed(other)
    return gaps, gap


@inline
def _playout(position: Position, side: int, free: Counts, counter: Word) -> tuple[Word, float]:
    """Play on from a position without gaps. Returns the counter and the result for `side`, which is to move."""
    listed = 0
    for cell in range(len(position.taken)):
        free[listed] = cell
        listed += position.taken[cell] == 0
    sign, gaps, cell = 1, 0, 0
    while True:
        while not gaps:
            if not listed:
                return counter, 0
            counter, index = below(counter, listed)
            listed -= 1
            cell, free[index] = free[index], free[listed]
            gaps = position.taken[cell] == 0
        gaps, cell = _place_and_threaten(position, side, cell)
        if gaps > 1:
            return counter, sign
        side, sign = side ^ 1, -sign


@inline
def _playout_by_rule(position: Position, side: int, free: Counts, counter: Word) -> tuple[Word, float]:
    """Random legal moves to the end. A cell that is not legal when it is drawn stays on the list."""
    listed = 0
    for cell in range(len(position.taken)):
        free[listed] = cell
        listed += position.taken[cell] == 0
    sign, untried = 1, listed
    while untried:
        counter, index = below(counter, untried)
        cell, untried = free[index], untried - 1
        free[index], free[untried] = free[untried], cell
        if is_legal(position, side, cell):
            if wins(position.tracks, position.marks, side ^ position.starter, cell):
                return counter, sign
            place(position, side, cell)
            listed -= 1
            free[untried] = free[listed]
            side, sign, untried = side ^ 1, -sign, listed
    return counter, 0


@inline
def _estimate(space: Workspace, side: int, counter: Word) -> tuple[Word, float]:
    """The counter, and a leaf's worth from -1 to 1 to the side that has just moved."""
    lead = evaluate(space.position, side, space.weights, LEAF_STANCES[side])
    counted = lead / (abs(lead) + CLEAR_LEAD * space.weights[space.position.k - 2])
    if space.position.is_free:
        counter, played = _playout(space.position, side, space.scores, counter)
    else:
        counter, played = _playout_by_rule(space.position, side, space.scores, counter)
    share = GRAVITY_PLAYOUT_SHARE if space.position.tracks.has_gravity else PLAYOUT_SHARE
    return counter, -share * played - (1 - share) * counted


@inline
def _expand(space: Workspace, node: Record, side: int, used: int) -> tuple[int, int]:
    """Prove `node`, or give it children from `used` on, twice as many if it has some. Returns the verdict, and the
    number of nodes then used."""
    verdict, cell = survey_any_rule(space.position, side, space.notes)
    if verdict == WON or verdict == LOST or verdict == DRAWN:
        node.proof = -1 if verdict == WON else 1 if verdict == LOST else 0
        space.best[0] = cell
        return verdict, used
    width = max(2 * node.count, WIDTH if used > 1 else ROOT_WIDTH)
    if verdict == FORCED:
        count, space.best[0], space.scores[cell] = 1, cell, 1
    else:
        score_cells(space.position, side, space.weights, PRIOR_STANCES[side], space.scores)
        if verdict == NARROWED:
            keep_allowed(space.scores, space.notes.allowed)
        count = best_cells(space.scores, space.best[: width + 1])  # the one more shows whether any is left out
    is_whole, count = count <= width, min(count, width)
    if used + count > len(space.nodes):
        return verdict, used
    total = 0.0
    for index in range(count):
        total += space.scores[space.best[index]]
    for index in range(count):
        child = space.nodes[used + index]
        child.move, child.prior = space.best[index], space.scores[space.best[index]] / total
        child.total, child.visits, child.count, child.proof = 0.0, 0, 0, UNPROVED
        if index < node.count:  # the order is the same each time, so this one is settled already
            settled = space.nodes[node.first + index]
            child.total, child.visits, child.proof = settled.total, settled.visits, settled.proof
    node.first, node.count, node.is_whole = used, count, is_whole
    return verdict, used + count


@inline
def _select(nodes: Records, node: Record) -> int:
    """The child to visit, or -1 if none is open. If the children prove `node`, it is marked so."""
    reach = EXPLORATION * np.sqrt(node.visits)
    untried = -node.total / max(node.visits, 1)
    best, best_score, proved, is_open = -1, -1e9, -1, False
    for index in range(node.first, node.first + node.count):
        child = nodes[index]
        if child.proof == UNPROVED:
            is_open, mean = True, child.total / child.visits if child.visits else untried
        else:
            proved, mean = max(proved, child.proof), float(child.proof)
        score = mean + reach * child.prior / (1 + child.visits)
        if child.proof != -1 and score > best_score:
            best, best_score = index, score
    if proved == 1 or (node.is_whole and not is_open):
        node.proof = -proved
    return best if is_open and proved != 1 else -1


@inline
def _copy(source: Indices, target: Indices) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@kernel
def _search(space: Workspace, simulations: int, counter: Word) -> int:
    """Grow the tree from node 0. Returns the simulations made, which are fewer once the root is proved."""
    nodes, position, path = space.nodes, space.position, space.path
    used, root = 1, nodes[0]
    root.total, root.visits, root.count, root.proof = 0.0, 0, 0, UNPROVED
    for done in range(simulations):
        if root.proof != UNPROVED or (root.count == 1 and root.is_whole):
            return done
        _copy(space.root.taken, position.taken)
        _copy(space.root.counts[0], position.counts[0])
        _copy(space.root.counts[1], position.counts[1])
        for side in range(0 if position.is_free else 2):
            _copy(space.root.marks[side], position.marks[side])
        depth, path[0], result = 0, 0, 0.0
        while True:
            node = nodes[path[depth]]
            child = _select(nodes, node) if node.proof == UNPROVED and node.count else -1
            if child < 0 and node.proof == UNPROVED:
                had = node.count
                verdict, used = _expand(space, node, depth & 1, used)
                if node.proof != UNPROVED or (node.count > had and (had or verdict == FORCED)):
                    continue
                if verdict != FORCED:
                    counter, result = _estimate(space, depth & 1, counter)
                break
            if child < 0:
                result = node.proof if node.proof else -DRAW_COST if depth & 1 else DRAW_COST
                break
            place(position, depth & 1, nodes[child].move)
            depth += 1
            path[depth] = child
        for level in range(depth, -1, -1):
            nodes[path[level]].visits += 1
            nodes[path[level]].total += result
            result = -result
    return simulations


class Choice(NamedTuple):
    move: Move
    simulations: int
    proof: int | None  # the position's value for the side to move, if it was proved


def search(state: State, simulations: int, rng: np.random.Generator) -> Choice:
    board, root = state.board, position_of(state)
    space = Workspace(
        root,
        empty_position(board, root.starter),
        new_notes(root),
        line_weights(root.k),
        np.empty(board.size, np.int64),
        np.empty(max(board.size + 1, ROOT_WIDTH), np.int64),
        np.empty(board.size + 1, np.int64),
        np.empty(min(4 * board.size + simulations * 2 * WIDTH, MAX_NODES), NODE),
    )
    done = _search(space, simulations, np.uint64(rng.random() * 2**53))
    first, count = space.nodes[0]["first"], space.nodes[0]["count"]
    proof = None if space.nodes[0]["proof"] == UNPROVED else -int(space.nodes[0]["proof"])
    if not count:  # tactics decided
        return Choice(board.cells[space.best[0]] if space.best[0] >= 0 else state.legal_moves[0], done, proof)
    children = space.nodes[first : first + count]
    rank = np.where(children["proof"] == UNPROVED, 0, children["proof"])
    best = np.lexsort((children["prior"], children["visits"], rank))[-1]
    return Choice(board.cells[children["move"][best]], done, proof)


def chooser(board: Board, simulations: int) -> Chooser:
    return lambda state, rng: search(state, simulations, rng).move
