"""Monte Carlo tree search with threat knowledge.

The tree tries only the best few moves by the line count, which also gives their priors (PUCT). Won and lost
positions are proved and backed up. A simulation ends in a random playout that wins and blocks when it can, blended
with the line count: alone, playouts say too little about a position on a large board.
Only exactly rounded arithmetic is used, so that every CPU picks the same move.
"""

from typing import Any, NamedTuple

import numpy as np

from mnk.agents.base import Player
from mnk.kernels.bits import signed
from mnk.kernels.jit import inline, kernel
from mnk.kernels.stream import below
from mnk.rules.board import Board, Move, State
from mnk.search.evaluation import BALANCED, best_cells, evaluate, keep_allowed, line_weights, score_cells
from mnk.search.position import Position, empty_position, place, position_of
from mnk.search.tactics import DRAWN, FORCED, LOST, NARROWED, WON, Notes, new_notes, survey

# Tuned on games against `heuristic` on 9x9x5, where a player that only answers threats is drawn with. Hence the
# searcher prizes its own lines, and dislikes a draw a little.
ROOT_WIDTH, WIDTH = 16, 9
EXPLORATION = 0.55
PLAYOUT_SHARE = 0.12
DRAW_COST = 0.13
CLEAR_LEAD = 35  # in lines two marks short of a win: a lead of this much is worth half a win
PRIOR_STANCES, LEAF_STANCES = ((9, 4), BALANCED), ((15, 4), (6, 10))  # when the searcher is to move, and when not
MAX_NODES = 1 << 24  # 400 MB; a full tree stops growing
UNPROVED = 2
# `proof` (1, 0, -1 or UNPROVED) and `total` are seen from the side that made `move`.
NODE = np.dtype(
    [
        ("total", "f8"),
        ("visits", "i4"),
        ("first", "i4"),
        ("prior", "f4"),
        ("move", "i2"),
        ("count", "i1"),
        ("proof", "i1"),
    ],
    align=True,
)


class Workspace(NamedTuple):
    root: Position
    position: Position
    notes: Notes
    weights: np.ndarray
    scores: np.ndarray
    best: np.ndarray
    path: np.ndarray
    nodes: np.ndarray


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
def _playout(position: Position, side: int, free: np.ndarray, counter: Any) -> Any:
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
def _estimate(space: Workspace, side: int, counter: Any) -> Any:
    """The counter, and a leaf's worth from -1 to 1 to the side that has just moved."""
    lead = evaluate(space.position, side, space.weights, LEAF_STANCES[side])
    counted = lead / (abs(lead) + CLEAR_LEAD * space.weights[space.position.k - 2])
    counter, played = _playout(space.position, side, space.scores, counter)
    return counter, -PLAYOUT_SHARE * played - (1 - PLAYOUT_SHARE) * counted


@inline
def _expand(space: Workspace, node: Any, side: int, used: int) -> int:
    """Prove `node`, or give it children from `used` on. Returns the verdict."""
    verdict, cell = survey(space.position, side, space.notes)
    if verdict == WON or verdict == LOST or verdict == DRAWN:
        node.proof = -1 if verdict == WON else 1 if verdict == LOST else 0
        space.best[0] = cell
        return verdict
    if verdict == FORCED:
        count, space.best[0], space.scores[cell] = 1, cell, 1
    else:
        score_cells(space.position, side, space.weights, PRIOR_STANCES[side], space.scores)
        if verdict == NARROWED:
            keep_allowed(space.scores, space.notes.allowed)
        count = best_cells(space.scores, space.best[: WIDTH if used > 1 else ROOT_WIDTH])
    total = 0.0
    for index in range(count):
        total += space.scores[space.best[index]]
    if used + count <= len(space.nodes):
        node.first, node.count = used, count
        for index in range(count):
            child = space.nodes[used + index]
            child.move, child.prior = space.best[index], space.scores[space.best[index]] / total
            child.total, child.visits, child.count, child.proof = 0.0, 0, 0, UNPROVED
    return verdict


@inline
def _select(nodes: np.ndarray, node: Any) -> int:
    """The child to visit. If the children prove `node`, it is marked so and the result is -1."""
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
    if proved == 1 or not is_open:
        node.proof = -proved
        return -1
    return best


@inline
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@kernel
def _search(space: Workspace, simulations: int, counter: Any) -> int:
    """Grow the tree from node 0. Returns the simulations made, which are fewer once the root is proved."""
    nodes, position, path = space.nodes, space.position, space.path
    used, root = 1, nodes[0]
    root.total, root.visits, root.count, root.proof = 0.0, 0, 0, UNPROVED
    for done in range(simulations):
        if root.proof != UNPROVED or root.count == 1:
            return done
        _copy(space.root.taken, position.taken)
        _copy(space.root.counts[0], position.counts[0])
        _copy(space.root.counts[1], position.counts[1])
        depth, path[0], result = 0, 0, 0.0
        while True:
            node = nodes[path[depth]]
            if node.proof == UNPROVED and not node.count:
                verdict = _expand(space, node, depth & 1, used)
                used += node.count
                if node.proof == UNPROVED and not (verdict == FORCED and node.count):
                    if verdict != FORCED:
                        counter, result = _estimate(space, depth & 1, counter)
                    break
            child = _select(nodes, node) if node.proof == UNPROVED else -1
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


def search(state: State, simulations: int, rng: np.random.Generator) -> tuple[Move, int]:
    """The move, and how many simulations it took."""
    board, root = state.board, position_of(state)
    space = Workspace(
        root,
        empty_position(board),
        new_notes(root),
        line_weights(root.k),
        np.empty(board.size, np.int64),
        np.empty(ROOT_WIDTH, np.int64),
        np.empty(board.size + 1, np.int64),
        np.empty(min(ROOT_WIDTH + simulations * (WIDTH + 1), MAX_NODES), NODE),
    )
    done = _search(space, simulations, np.uint64(rng.random() * 2**53))
    first, count = space.nodes[0]["first"], space.nodes[0]["count"]
    if not count:  # tactics decided
        return board.cells[space.best[0]] if space.best[0] >= 0 else state.legal_moves[0], done
    children = space.nodes[first : first + count]
    rank = np.where(children["proof"] == UNPROVED, 0, children["proof"])
    return board.cells[children["move"][np.lexsort((children["prior"], children["visits"], rank))[-1]]], done


def player(board: Board, simulations: int) -> Player:
    return lambda state, rng: search(state, simulations, rng)[0]
