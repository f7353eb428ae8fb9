"""The tactics for a board, a depth and a seed. They are chosen for coverage, from the positions of random games."""

import functools
import heapq
import random
from collections import Counter
from collections.abc import Iterator
from typing import Any

from mnk.analysis.fixed_sets import Line, cached
from mnk.analysis.tactics.labels import Labeller, Run, Tactic
from mnk.analysis.tactics.traits import features
from mnk.rules.board import Board, State
from mnk.rules.grid import DIRECTIONS, Move
from mnk.support.errors import InputError

LEAST, MOST = 24, 100  # tactics of each depth
LEAVES = 150_000  # that a plain search with pruning visits in the whole set, which takes Python up to a minute
POOL = 12  # times as many are looked at
WORK_A_DEPTH, MOST_GAMES = 300_000, 3000  # limits on the looking, in moves made and in games
BRANCHES, MOST_STALE = 2, 4  # other moves that are tried in a position; moves for which a game may go on though won


def _pick(dice: random.Random, moves: tuple[Move, ...]) -> Move:
    """Python promises the same numbers for a seed only from `random`."""
    return moves[int(dice.random() * len(moves))]


def _random_move(dice: random.Random, state: State) -> Move:
    """A random move.

    On a large board it mostly lies in line with a stone of the mover's, or no lines would ever form.
    """
    board = state.board
    if board.variant.has_gravity or board.size <= 25:
        return _pick(dice, state.legal_moves)
    for _ in range(8 if state.ply else 0):
        (row, col), (down, right) = _pick(dice, board.moves(state.sides[state.ply < 2])), _pick(dice, DIRECTIONS)
        step = (-2, -1, -1, 1, 1, 2)[int(dice.random() * 6)]
        if (move := (row + step * down, col + step * right)) in state.legal_moves:
            return move
    return _pick(dice, state.legal_moves)


def positions_of_a_game(labeller: Labeller, dice: random.Random) -> Iterator[tuple[Line, State]]:
    """A game in which nobody takes a win, and a few moves aside from it. Careful games fill the board."""
    state, line, stale = labeller.board.start(), Line(), 0
    care = (0, 1, 1, 3, 3)[int(dice.random() * 5)]  # the depth of the wins that its moves try not to allow
    while not state.is_over and stale < MOST_STALE:
        tried = [*state.winning_moves(state.waiting)[: care > 0], *(_random_move(dice, state) for _ in range(6))]
        following = [after for move in tried if not (after := labeller.forcing.play(state, move)).is_over]
        if not following:
            return
        for after in following[-BRANCHES:]:
            yield (*line, after.last_cell), after
        state = next((after for after in following if not labeller.forcing.wins_within(after, care)), following[0])
        line, stale = (*line, state.last_cell), stale + bool(state.winning_moves(state.to_move))
        yield line, state


def _size(board: Board, depth: int) -> int:
    """The number of tactics for each depth."""
    moves = board.cols if board.variant.has_gravity else board.size // 2
    return min(max(int(LEAVES / depth / moves ** (0.75 * depth)), LEAST), MOST)


def _pools(labeller: Labeller, dice: random.Random, size: int) -> dict[int, list[Tactic]]:
    pools: dict[int, list[Tactic]] = {depth: [] for depth in range(1, labeller.depth + 1)}
    seen = set()
    for _ in range(MOST_GAMES):
        if labeller.forcing.work > WORK_A_DEPTH * labeller.depth or min(map(len, pools.values())) >= POOL * size:
            break
        for line, state in positions_of_a_game(labeller, dice):
            if state.marks not in seen and (labeller.is_solved(state) or not labeller.is_mostly_solved):
                seen.add(state.marks)
                if sketch := labeller.sketch(line, state):
                    pools[sketch.depth].append(sketch)
    return pools


def _chosen(labeller: Labeller, pool: list[Tactic], size: int) -> list[Tactic]:
    """Next comes the one that adds most of what is still rare, and in which a guess is least likely to be right."""
    covered, chosen = Counter[object](), list[Tactic]()
    traits = list(map(features, pool))

    def worth(index: int) -> int:
        tactic = pool[index]
        rarity = sum(3600 // (1 + covered[feature]) ** 2 for feature in traits[index]) // (1 + len(tactic.runs))
        return rarity * len(tactic.wrong) // len(tactic.state.legal_moves) if tactic.wrong else rarity

    queue = sorted((-worth(index), index) for index in range(len(pool)))
    confirmed, most_work = set(), labeller.forcing.work + WORK_A_DEPTH * 3
    while queue and len(chosen) < size and labeller.forcing.work < most_work:
        _, index = heapq.heappop(queue)
        if queue and (entry := (-worth(index), index)) > queue[0]:
            heapq.heappush(queue, entry)
        elif index in confirmed:
            chosen.append(pool[index])
            covered.update(traits[index])
        elif tactic := labeller.confirm(pool[index]):
            pool[index] = tactic
            confirmed.add(index)
            heapq.heappush(queue, (-worth(index), index))
    return chosen


def _make(board: Board, depth: int, seed: int) -> list[Any]:
    labeller, size = Labeller(board, depth), _size(board, depth)
    pools = _pools(labeller, random.Random(seed), size)
    found = [tactic for pool in pools.values() for tactic in _chosen(labeller, pool, size)]
    return [[tactic.line, tactic.depth, sorted(tactic.wrong), tactic.runs] for tactic in found]


def _tuples(plain: Any) -> Any:
    return tuple(map(_tuples, plain)) if isinstance(plain, list | tuple) else plain


@functools.lru_cache(maxsize=4)
def tactics_for(board: Board, depth: int, seed: int) -> list[Tactic]:
    """The shallowest first."""
    rows = _tuples(cached(f"{board}-tactics-{depth}-{seed}", lambda: _make(board, depth, seed)))
    if not rows:
        raise InputError(f"{board} has no position in which a search of depth {depth} could go wrong; leave out depth")
    return [
        Tactic(board, line, tactics_depth, frozenset(wrong), tuple(Run(*run) for run in runs))
        for line, tactics_depth, wrong, runs in rows
    ]


def missing_depths(board: Board, depth: int, seed: int) -> str | None:
    """A note, if the board cannot supply every depth."""
    found = {tactic.depth for tactic in tactics_for(board, depth, seed)}
    missing = [str(number) for number in range(1, depth + 1) if number not in found]
    return (
        f"{board} gives no tactics of depth {' or '.join(missing)}, so no agent can go wrong there" if missing else None
    )
