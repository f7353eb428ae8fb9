"""Questions at the console, asked until the answer makes sense."""

import re
import sys
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from mnk.agents.base import Agent
from mnk.agents.ladder import LADDER, MIDDLE
from mnk.agents.registry import RESERVED, parse_agent
from mnk.arena.loading import check_playable
from mnk.play.match import HUMAN
from mnk.players.base import Limits
from mnk.rules.board import MAX_SIDE, Board, as_board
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
            if re.search(r"(?i)\d\s*[x×*]|^[a-z]{3}", name)
            else values.whole("the number of rows", line, 1, MAX_SIDE)
        )

    print("Give a board's size, or a name: tictactoe, connect4, gomoku or renju.")
    rows = ask(f"Rows, m (1 to {MAX_SIDE}): ", read_rows)
    if isinstance(rows, Board):
        return rows
    cols = ask(f"Columns, n (1 to {MAX_SIDE}): ", lambda line: values.whole("the number of columns", line, 1, MAX_SIDE))
    return Board(rows, cols, ask("In a row to win, k: ", lambda line: values.whole("k", line, 1, 10**6)))


def opponent_for(board: Board | None, text: str, limits: Limits) -> Agent | None:
    """None for another person."""
    word = f"ai{text}" if text in ("0", "1", "2") else text.strip()
    if word.lower() == HUMAN:
        return None
    agent = parse_agent(word)
    if board:
        check_playable(agent, board, limits)
    return agent


def ask_opponent(board: Board, limits: Limits) -> Agent | None:
    names = [name for name in RESERVED if name != "perfect" or board.fits_a_table]
    print(f"Opponents: {LADDER[0].kind} to {LADDER[-1].kind}, {HUMAN}, or {', '.join(names)}.")
    return ask(f"Opponent (Enter for {MIDDLE.kind}): ", lambda line: opponent_for(board, line or MIDDLE.kind, limits))


def read_yes(line: str) -> bool:
    if line.lower().rstrip(".!") not in ("y", "yes", "n", "no"):
        raise InputError("please answer y or n")
    return line.lower().startswith("y")
