"""How games begin: who moves first, and from which opening."""

import functools
import hashlib
import re
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from mnk.arena.scenario import Balanced, Book, Distinct, Scenario
from mnk.rules.board import Board, State, played, read_moves
from mnk.rules.games import ALTERNATE, COIN, FIRST, FIRST_MOVERS, LENGTH, MOVES, new_log
from mnk.rules.grid import Move
from mnk.rules.memo import start_of
from mnk.rules.notation import read_offsets
from mnk.support.arrays import Log, Words
from mnk.support.errors import InputError
from mnk.support.text import read_text

# If a few openings each turn up within the first number of attempts, the second is as good as never used up.
TRIAL_ATTEMPTS, ATTEMPTS = 100, 100_000
MAX_BOOK_BYTES = 1 << 20
ENOUGH_OPENINGS, MOST_OPENINGS = 2000, 20_000  # of the distinct ones


def _checked_line(board: Board, moves: list[Move]) -> tuple[int, ...]:
    """An opening's moves, if they are legal.

    Without gravity, different cells on the board are legal while they are too few for a line or a foul.
    """
    cells = tuple(board.numbers.get(move, -1) for move in moves)
    is_short = len(cells) < min(2 * board.k - 2, board.size) and not board.variant.has_gravity
    is_plainly_legal = is_short and len({*cells, -1}) > len(cells)
    if not is_plainly_legal and played(start_of(board), moves)[-1].is_over:
        raise InputError("the game is over after these moves")
    return cells


def _read_line(board: Board, text: str) -> tuple[int, ...]:
    """Read one line of a book, in which numbers that are legal as offsets are offsets."""
    try:
        return _checked_line(board, read_offsets(board, text))
    except InputError:
        if not board.variant.has_gravity and re.fullmatch(r"[-+\d\s,]+", text):
            raise
    end = (states := read_moves(board.start(), text))[-1]
    if end.is_over:
        raise InputError("the game is over after these moves")
    return tuple(state.last_cell for state in states[1:])


def read_book(path: Path, board: Board) -> Book:
    """A line an opening. One that reaches the position of an earlier line is left out, since it adds nothing."""
    lines: dict[tuple[int, int], tuple[int, ...]] = {}
    where = ""
    try:
        for number, text in enumerate(read_text(path, MAX_BOOK_BYTES).splitlines(), 1):
            where, text = f", line {number}", text.partition("#")[0].partition("//")[0].strip()
            if text.strip(",; \t\x1a"):
                cells = _read_line(board, text)
                lines.setdefault((sum(1 << c for c in cells[::2]), sum(1 << c for c in cells[1::2])), cells)
    except InputError as error:
        mend = f"; mend or remove that line for {board}" if where else ""
        raise InputError(f'the book "{path}"{where}: {error}{mend}') from None
    if not lines:
        raise InputError(f'the book "{path}" has no openings; write one a line, as in "h8i9j7" or "0,0, 1,-1"')
    return Book(hashlib.sha256(repr(list(lines.values())).encode()).hexdigest()[:16], tuple(lines.values()))


@functools.lru_cache(maxsize=16)
def _drawer(board: Board, thread: int) -> Callable[..., bool]:
    """Kept for each thread, because it carries working space."""
    from mnk.kernels import ruled, scalar

    return (scalar if board.is_free else ruled).opening_drawer(board)


def _random_openings(scenario: Scenario, first_pair: int, pairs: int, attempts: int) -> Log:
    board, moves = scenario.board, scenario.opening_moves
    openings = np.zeros((pairs, moves), np.int16)
    draw = _drawer(board, threading.get_ident())
    if moves >= board.size or board.k == 1 or not draw(scenario.keys[1], first_pair, attempts, openings):
        raise InputError(f"opening_moves={moves} leaves no game to play on {board}; use fewer opening moves")
    return openings


def balanced_length(board: Board, opening_moves: int) -> int:
    """Enough moves for thousands of different openings, where the board has room for them."""
    return opening_moves or min(
        max(board.size // 6, 1), 2 * board.k - 3, 6 if board.variant.has_gravity else 5, board.size - 1
    )


def _one_move_on(lines: dict[State, tuple[int, ...]], rng: np.random.Generator) -> dict[State, tuple[int, ...]]:
    """The different positions that follow, in random order, each with a way to it."""
    steps = [(state, move) for state in lines for move in state.legal_moves]
    following: dict[State, tuple[int, ...]] = {}
    for index in np.argsort(rng.random(len(steps))).tolist():
        state, move = steps[index]
        if not (after := state.play(move)).is_over:
            following.setdefault(after, (*lines[state], after.last_cell))
        if len(following) == MOST_OPENINGS:
            break
    return following


@functools.lru_cache(maxsize=16)
def distinct_openings(board: Board, seed: int) -> tuple[tuple[int, ...], ...]:
    """Different random openings.

    They are as short as they can be for there to be thousands, and too short for either side to have had a win.
    """
    rng = np.random.default_rng(seed)
    lines: dict[State, tuple[int, ...]] = {board.start(): ()}
    for _ in range(2 * board.k - 3):
        if len(lines) < ENOUGH_OPENINGS:
            lines = _one_move_on(lines, rng) or lines
    return tuple(lines.values())


def would_repeat(first: str, games: int | None) -> bool:
    """Whether so many games from the empty board can hold one game twice."""
    return games is None or games > (2 if first == "alternate" else 1)


def with_distinct_openings(scenario: Scenario) -> Scenario:
    """Itself, if the board has no room for any."""
    moves = len(distinct_openings(scenario.board, scenario.seed)[0])
    return replace(scenario, opening_moves=moves, openings=Distinct()) if moves else scenario


def check_openings(scenario: Scenario) -> None:
    if scenario.openings == Balanced() and balanced_length(scenario.board, scenario.opening_moves) < 1:
        raise InputError(f"openings=balanced leaves no game to play on {scenario.board}; leave it out")
    if scenario.opening_moves and scenario.openings != Distinct():
        _random_openings(scenario, 0, 8, TRIAL_ATTEMPTS)


def _coins(key: Words, start: int, stop: int) -> Words:
    words_a_step = 4
    words = np.random.Philox(key=key, counter=start // words_a_step).random_raw(stop - start + words_a_step)
    return words[start % words_a_step :][: stop - start] >> np.uint64(63)


def _opening(scenario: Scenario, pair: int) -> tuple[int, ...]:
    if isinstance(scenario.openings, Book):
        return scenario.openings.lines[pair % len(scenario.openings.lines)]
    if scenario.openings == Distinct():
        lines = distinct_openings(scenario.board, scenario.seed)
        return lines[pair % len(lines)]
    from mnk.search.balance import balanced_opening

    return balanced_opening(
        scenario.board, balanced_length(scenario.board, scenario.opening_moves), scenario.seed, pair
    )


def opened_log(scenario: Scenario, start: int, stop: int) -> Log:
    """A log of games `start` to `stop` with the first movers and the opening moves filled in."""
    log, first = new_log(scenario.board, stop - start), first_of(scenario)
    log[:, FIRST] = _coins(scenario.keys[2], start, stop) if first == COIN else first
    if first == ALTERNATE:
        log[:, FIRST] = np.arange(start, stop) & 1
    if scenario.openings:
        for row in range(0, len(log), 2):
            cells = _opening(scenario, (start + row) // 2)
            log[row : row + 2, MOVES : MOVES + len(cells)], log[row : row + 2, LENGTH] = cells, len(cells)
    elif scenario.is_paired:
        openings = _random_openings(scenario, start // 2, len(log) // 2, ATTEMPTS)
        log[:, MOVES : MOVES + scenario.opening_moves] = openings.repeat(2, axis=0)
        log[:, LENGTH] = scenario.opening_moves
    return log


def first_of(scenario: Scenario) -> int:
    return ALTERNATE if scenario.is_paired else FIRST_MOVERS[scenario.first]
