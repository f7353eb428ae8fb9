"""Questions at the console, asked until the answer makes sense."""

import re
import sys
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from mnk.agents.base import Agent
from mnk.agents.registry import BUILT_IN, parse_agent
from mnk.arena.loading import check_playable
from mnk.play.match import HUMAN
from mnk.players.base import Limits
from mnk.rules.board import MAX_SIDE, Board, State, as_board
from mnk.rules.grid import Move
from mnk.rules.notation import LETTERED, lettered_move
from mnk.support import values
from mnk.support.errors import InputError, printable

Answer = TypeVar("Answer")
QUIT_WORDS = ("quit", "exit", "q")


class Quit(Exception):
    """The person has left, or their input has ended."""


def ask(prompt: str, read: Callable[[str], Answer]) -> Answer:
    while True:
        try:
            line = printable(unicodedata.normalize("NFKC", input(prompt))).strip()
        except EOFError:
            print()
            raise Quit from None
        if not sys.stdin.isatty():
            print()  # nobody's Enter key ends the prompt's line
        if line.lower() in QUIT_WORDS:
            raise Quit
        try:
            return read(line)
        except InputError as error:
            print(printable(f"{str(error)[:1].upper()}{str(error)[1:]}."))


def ask_board() -> Board:
    def read_rows(line: str) -> Board | int:
        name = re.sub(r"(?<=\d)[\s,]+(?=\d)", "x", line)
        return (
            as_board(name)
            if re.search(r"(?i)\d\s*[x×*]|^connect", name)
            else values.whole("the number of rows", line, 1, MAX_SIDE)
        )

    rows = ask(f"Rows, m (1 to {MAX_SIDE}): ", read_rows)
    if isinstance(rows, Board):
        return rows
    cols = ask(f"Columns, n (1 to {MAX_SIDE}): ", lambda line: values.whole("the number of columns", line, 1, MAX_SIDE))
    return Board(rows, cols, ask("In a row to win, k: ", lambda line: values.whole("k", line, 1, 10**6)))


def opponent_for(board: Board, text: str, limits: Limits) -> tuple[str, Agent | None]:
    """The word that names it, and the agent; None for another person."""
    word = f"ai{text}" if text in ("0", "1", "2") else text.strip()
    if word.lower() == HUMAN:
        return HUMAN, None
    agent = parse_agent(word)
    check_playable(agent, board, limits)
    return word if agent.is_external else re.sub(r"\s", "", word).lower(), agent


def ask_opponent(board: Board, limits: Limits) -> tuple[str, Agent | None]:
    names = [name for name in BUILT_IN if name != "perfect" or board.fits_a_table]
    return ask(
        f"Opponent, weakest first ({', '.join(names)}), or {HUMAN}: ", lambda line: opponent_for(board, line, limits)
    )


def read_yes(line: str) -> bool:
    if line.lower().rstrip(".!") not in ("y", "yes", "n", "no"):
        raise InputError("please answer y or n")
    return line.lower().startswith("y")


def _numbers(board: Board, line: str) -> tuple[int | None, int]:
    """A row and a column from 1. With gravity the row may be left out."""
    if match := re.fullmatch(r"[(\[]?\s*([-+]?\d{1,9})\s*[\s,;]\s*([-+]?\d{1,9})[\s,.]*[)\]]?", line):
        return int(match[1]), int(match[2])
    if match := re.fullmatch(LETTERED, line.lower()):
        row, col = lettered_move(*match.groups())
        return row + 1, col + 1
    if board.variant.has_gravity and re.fullmatch(r"[-+]?\d{1,9}|[a-z]", line.lower()):
        return None, lettered_move(line.lower(), "1")[1] + 1 if line.isalpha() else int(line)
    found = "nothing was typed" if not line else f'"{line[:40]}" is not two whole numbers'
    if board.variant.has_gravity:
        raise InputError(
            f"{found.replace('two whole numbers', 'a move')}: give a column from 1 to {board.cols}, or help"
        )
    raise InputError(f"{found}: give a row from 1 to {board.rows} and a column from 1 to {board.cols}, or help")


def read_move(state: State, line: str) -> Move:
    board = state.board
    row, col = _numbers(board, line)
    for name, number, most in (("row", row, board.rows), ("column", col, board.cols)):
        if number is not None and not 1 <= number <= most:
            raise InputError(f"{name} {number} is off the board: {name}s run from 1 to {most}")
    if row is None:
        for move in (move for move in state.legal_moves if move[1] == col - 1):
            return move
        raise InputError(f"column {col} is full: choose another")
    if (row - 1, col - 1) not in state.legal_moves:
        raise InputError(f"{state.refusal(board.numbers[row - 1, col - 1], f'{row} {col}')}: choose another cell")
    return row - 1, col - 1
