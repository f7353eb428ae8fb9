"""The two sets of positions that are the same for every agent: for the mistake rate, and for the accuracy.

The named boards' sets for the accuracy are shipped, so they stay the same when the solver changes. Any other set that
needs the solver is labelled once and kept in the cache folder.
"""

import contextlib
import functools
import gzip
import hashlib
import itertools
import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from mnk.agents.heuristic import Heuristic
from mnk.agents.levels import Ai2
from mnk.analysis.judge import Judge
from mnk.analysis.verdicts import surviving_moves
from mnk.players.local import chooser_of
from mnk.rules.board import Board, State
from mnk.rules.games import states_after
from mnk.rules.grid import Move
from mnk.rules.memo import every_position
from mnk.solver.small import PLAIN_CELLS, knows_all
from mnk.support.files import write_whole
from mnk.support.folders import cache_folder
from mnk.support.sources import digest_of_layers
from mnk.support.threads import in_threads

TABLE_POSITIONS, SOLVER_POSITIONS = 2000, 100  # for the mistake rate
LAST_PLIES, LATE_NODES = 10, 400_000  # the end of a game, where the solver has a chance, and its budget there
START_NODES, START_SECONDS = 5_000_000, 6.0  # a board whose start takes more than either is not walked; 8x4x4 just is
ACCURACY_POSITIONS, STAGES = 2000, 16
SOURCE_MOVES = 60_000  # in the games that they are drawn from
# In seconds of a usual machine: for one question with gravity and without, and for a stage in all.
GRAVITY_SECONDS, FREE_SECONDS, STAGE_SECONDS = 0.1, 0.004, 4.0
FEW_MOVES, MOST_TRIED_MOVES = 12, 6  # with few moves all are labelled, and else a few are tried for one that is wrong
SHIPPED = Path(__file__).with_name("accuracy_sets")
VERSION = 1  # of the shipped sets
LETTERS = {1: "W", 0: "D", -1: "L", None: "?"}  # for the values in those
Line = tuple[int, ...]  # the cells played so far


@dataclass(frozen=True)
class Position:
    line: Line
    state: State
    value: int | None = None
    move_values: dict[Move, int] = field(default_factory=dict)  # those that the solver has proved


@dataclass(frozen=True)
class AccuracySet:
    name: str  # accuracies can be compared only if this is the same
    positions: list[Position]
    is_shipped: bool  # then answers are judged by its labels alone


def _game(board: Board, rng: np.random.Generator, careful_share: float = 0) -> list[Position]:
    """The unfinished positions of a game of ai2, with a share of its moves made by heuristic."""
    positions, state, line = [], board.start(), Line()
    while not state.is_over:
        positions.append(Position(line, state))
        agent = Heuristic("") if careful_share and rng.random() < careful_share else Ai2("")
        state = state.play(chooser_of(agent, board)(state, rng))
        line += (state.last_cell,)
    return positions


def late_positions(board: Board, count: int, rng: np.random.Generator) -> list[Position]:
    """A late position from each of so many games, without repeats."""
    plies, found = board.size if knows_all(board) else LAST_PLIES, dict[State, Position]()
    for game in (_game(board, rng) for _ in range(count)):
        position = game[-1 - int(rng.random() * min(plies, len(game)))]
        found.setdefault(position.state, position)
    return list(found.values())


def _with_value(position: Position, judge: Judge, nodes: int) -> Position:
    value, moves = judge.value(position.state, nodes), judge.best_moves(position.state)
    return Position(position.line, position.state, value, {} if value is None else dict.fromkeys(moves, value))


def _label_mistake_set(board: Board, seed: int) -> list[Position]:
    """The labelled positions in random order, so that an audit that is broken off has still seen a fair sample."""
    rng, judge = np.random.default_rng(seed), Judge(board)
    if board.size <= PLAIN_CELLS:
        positions = [Position(line, state) for state, line in every_position(board).items() if not state.is_over]
    else:
        positions = late_positions(board, TABLE_POSITIONS if judge.knows_all else SOLVER_POSITIONS, rng)
    labelled = (_with_value(positions[index], judge, LATE_NODES) for index in rng.permutation(len(positions)))
    return [position for position in labelled if position.value is not None]


def question_nodes(judge: Judge) -> int:
    """The budget for one value in the set for the accuracy."""
    return judge.nodes_in(GRAVITY_SECONDS if judge.board.variant.has_gravity else FREE_SECONDS)


def with_a_wrong_move(position: Position, judge: Judge, rng: np.random.Generator) -> Position | None:
    """The position with its labels, if some move in it is proved to be wrong."""
    state, nodes = position.state, question_nodes(judge)
    position = _with_value(position, judge, nodes)
    if position.value is None:  # on a large board, a forced block is often all that can be known
        is_forced = len(surviving_moves(state)) == 1 < len(state.legal_moves)
        return position if is_forced and not state.board.variant.has_gravity else None
    labels_all = len(state.legal_moves) <= FEW_MOVES or judge.knows_all
    for index in rng.permutation(len(state.legal_moves))[: None if labels_all else MOST_TRIED_MOVES]:
        move = state.legal_moves[index]
        if (value := judge.move_value(state, move, nodes)) is not None:
            position.move_values[move] = value
        elif labels_all:
            return None
        if not labels_all and value is not None and value < position.value:
            break
    return position if min(position.move_values.values()) < position.value else None


def _label_stage(board: Board, positions: list[Position]) -> Iterator[Position]:
    """Label one stage's positions with a new judge, so that it does not matter which thread takes which stage."""
    judge, rng = Judge(board), np.random.default_rng(len(positions))
    for index in rng.permutation(len(positions)):
        if judge.analyser.nodes > judge.nodes_in(STAGE_SECONDS):
            return
        if labelled := with_a_wrong_move(positions[index], judge, rng):
            yield labelled


def _stages(board: Board, count: int, rng: np.random.Generator) -> list[list[Position]]:
    """Different positions of random games, enough for a set of `count`, grouped by how far the game has come."""
    drawn: list[Position] = []
    while len(drawn) < SOURCE_MOVES * count / ACCURACY_POSITIONS:
        drawn += _game(board, rng, careful_share=0 if knows_all(board) else rng.random())
    plies = 1 + max(len(position.line) for position in drawn)
    stages: list[list[Position]] = [[] for _ in range(STAGES)]
    for position in {position.state: position for position in drawn}.values():
        stages[len(position.line) * STAGES // plies].append(position)
    return stages


def _label_accuracy_set(board: Board, count: int) -> list[Position]:
    """Label equally many positions from each stage of the game, as far as a stage has them and they can be proved."""
    rng = np.random.default_rng(0)
    if board.size <= PLAIN_CELLS:
        judge = Judge(board)
        return [position for position in _label_mistake_set(board, 0) if with_a_wrong_move(position, judge, rng)]
    labellers, found = [_label_stage(board, stage) for stage in _stages(board, count, rng)], list[Position]()
    while labellers and len(found) < count:
        share = math.ceil((count - len(found)) / len(labellers))
        parts = in_threads(list, [itertools.islice(labeller, share) for labeller in labellers])
        labellers = [labeller for labeller, part in zip(labellers, parts, strict=True) if len(part) == share]
        found += itertools.chain(*parts)
    return [found[index] for index in rng.permutation(len(found))]


def _label_start(board: Board) -> list[Position]:
    judge = Judge(board)
    return [_with_value(Position((), board.start()), judge, min(START_NODES, judge.nodes_in(START_SECONDS)))]


def code_digest() -> str:
    """A digest of all the code that decides the sets, so that a cached set equals a new one."""
    return digest_of_layers("rules", "search", "solver", "analysis")


def cached(name: str, make: Callable[[], list[Any]]) -> list[Any]:
    """Rows that are made once, and kept in the cache folder as JSON."""
    path = cache_folder() / f"positions-{code_digest()}" / f"{name}.json"
    with contextlib.ExitStack() as lock:
        with contextlib.suppress(OSError):  # where nothing can be written, they are made every time
            path.parent.mkdir(parents=True, exist_ok=True)
            lock.enter_context(filelock.FileLock(path.with_suffix(".lock")))
        with contextlib.suppress(OSError, ValueError):
            return list(json.loads(path.read_bytes()))
        rows = make()
        with contextlib.suppress(OSError):
            write_whole(path, json.dumps(rows))
    return rows


@functools.lru_cache(maxsize=12)
def _kept(label: Callable[..., list[Position]], board: Board, *arguments: int) -> list[Position]:
    def make() -> list[Any]:
        return [[found.line, found.value, list(found.move_values.items())] for found in label(board, *arguments)]

    if knows_all(board):
        return label(board, *arguments)
    name = "-".join(map(str, [board, label.__name__.removeprefix("_label_"), *arguments]))
    return [_from_row(board, *row) for row in cached(name, make)]


def _from_row(board: Board, line: list[int], value: int | None, moves: list[tuple[Move, int]]) -> Position:
    return Position(
        tuple(line), states_after(board, line)[-1], value, {(row, col): move_value for (row, col), move_value in moves}
    )


def mistake_set(board: Board, seed: int) -> list[Position]:
    return _kept(_label_mistake_set, board, seed)


def _shipped_position(board: Board, line: list[int], value: str, letters: str) -> Position:
    """There is a letter for each legal move."""
    state, values = states_after(board, line)[-1], {letter: value for value, letter in LETTERS.items()}
    labels = zip(state.legal_moves, map(values.get, letters), strict=True)
    return Position(tuple(line), state, values[value], {move: label for move, label in labels if label is not None})


@functools.lru_cache(maxsize=4)
def accuracy_set(board: Board, most_for_a_ply: int | None) -> AccuracySet:
    count, name = min(ACCURACY_POSITIONS, (most_for_a_ply or ACCURACY_POSITIONS) * board.size), f"{board}-v{VERSION}"
    if (path := SHIPPED / f"{name}.json.gz").is_file():
        rows = json.loads(gzip.decompress(path.read_bytes()))
        if count < ACCURACY_POSITIONS:  # they are in random order
            name, rows = f"{name}/{count}", rows[:count]
        return AccuracySet(name, [_shipped_position(board, *row) for row in rows], is_shipped=True)
    positions = _kept(_label_accuracy_set, board, count)
    if board.size > PLAIN_CELLS:  # or else it is every position with a wrong move
        facts = [position.line for position in positions], "" if knows_all(board) else code_digest()
        name = f"{board}-{hashlib.sha256(repr(facts).encode()).hexdigest()[:8]}"
    return AccuracySet(name, positions, is_shipped=False)


def can_be_walked(board: Board) -> bool:
    """Whether the solver can judge a game from its first move."""
    return _kept(_label_start, board)[0].value is not None
