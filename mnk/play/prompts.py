"""Questions at the console, asked until the answer makes sense."""

import re
import sys
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from mnk.agents.base import Agent
from mnk.agents.registry import BUILT_IN, parse_agent
from mnk.rules.board import MAX_SIDE, Board, Move, State, as_board
from mnk.support import values
from mnk.support.errors import InputError, printable

Answer = TypeVar("Answer")
QUIT_WORDS = ("quit", "exit", "q")


class Quit(Exception):
    """The person has left, or their input has ended."""


def ask(prompt: str, read: Callable[[str], Answer]) -> Answer:
    while True:
        try:
            line = unicodedata.normalize("NFKC", input(prompt)).replace("\ufeff", "").strip()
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
            as_board(name) if re.search(r"\d\s*[xX×*]", name) else values.whole("the number of rows", line, 1, MAX_SIDE)
        )

    rows = ask(f"Rows, m (1 to {MAX_SIDE}): ", read_rows)
    if isinstance(rows, Board):
        return rows
    cols = ask(f"Columns, n (1 to {MAX_SIDE}): ", lambda line: values.whole("the number of columns", line, 1, MAX_SIDE))
    return Board(rows, cols, ask("In a row to win, k: ", lambda line: values.whole("k", line, 1, 10**6)))


def opponent_for(board: Board, text: str) -> Agent:
    agent = parse_agent(f"ai{text}" if text in ("0", "1", "2") else text)
    agent.check(board)
    if agent.is_external:
        from mnk.arena.supervisor import check_loads

        check_loads(agent)
    return agent


def ask_opponent(board: Board) -> Agent:
    return ask(f"Opponent ({', '.join(BUILT_IN)}): ", lambda line: opponent_for(board, line))


def read_yes(line: str) -> bool:
    if line.lower().rstrip(".!") not in ("y", "yes", "n", "no"):
        raise InputError("please answer y or n")
    return line.lower().startswith("y")


def read_move(state: State, line: str) -> Move:
    """A free cell from a 1-based row and column."""
    board = state.board
    match = re.fullmatch(r"[(\[]?\s*([-+]?\d{1,9})\s*[\s,;]\s*([-+]?\d{1,9})[\s,.]*[)\]]?", line)
    if not match:
        found = "nothing was typed" if not line else f'"{line[:40]}" is not two whole numbers'
        raise InputError(f"{found}: give a row from 1 to {board.rows} and a column from 1 to {board.cols}, or help")
    row, col = map(int, match.groups())
    for name, number, most in (("row", row, board.rows), ("column", col, board.cols)):
        if not 1 <= number <= most:
            raise InputError(f"{name} {number} is off the board: {name}s run from 1 to {most}")
    if state[row - 1, col - 1]:
        raise InputError(f"{row} {col} is taken: choose a free cell")
    return row - 1, col - 1
