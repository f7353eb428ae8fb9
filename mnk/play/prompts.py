"""Questions at the console, asked until the answer makes sense."""

import re
import sys
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from mnk.agents.base import Agent
from mnk.agents.ladder import LADDER, MIDDLE
from mnk.agents.registry import BUILT_IN, KINDS, RESERVED, parse_agent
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

    def read_k(line: str) -> Board:
        board = Board(rows, cols, values.whole("k", line, 1, 10**6))
        if not board.is_winnable:
            raise InputError(
                f"no line of {board.k} fits on this board, so nobody could win; give up to {max(rows, cols)}"
            )
        return board

    return ask("In a row to win, k: ", read_k)


class TwoReadings(InputError):
    def __init__(self, number: str) -> None:
        self.names = f"ai{number}", f"level{number}"
        super().__init__(
            f'"level {number}" may be AI level {number} or a rung of the ladder; write {" or ".join(self.names)}'
        )


def _name_of(text: str) -> str:
    """A number alone is an AI level. With "level" and a space before it, it may also be one of the ladder's."""
    match = re.fullmatch(r"(ai[\s_-]*)?(level[\s_-]*)?(\d+)", text.strip().lower())
    if not match or match[0] in BUILT_IN:
        return text.strip()
    is_ai, is_on_ladder = f"ai{match[3]}" in BUILT_IN, not match[1] and match[2] and f"level{match[3]}" in BUILT_IN
    if is_ai and is_on_ladder:
        raise TwoReadings(match[3])
    if not (is_ai or is_on_ladder):
        raise InputError(f"the AI levels are 0, 1 and 2; for the ladder, write {LADDER[0].kind} to {LADDER[-1].kind}")
    return f"{'ai' if is_ai else 'level'}{match[3]}"


def opponent_for(board: Board | None, text: str, limits: Limits) -> Agent | None:
    """The agent that an answer names, or None for another person."""
    if (word := _name_of(text)).lower() == HUMAN:
        return None
    agent = parse_agent(word)
    if board:
        check_playable(agent, board, limits)
    return agent


def ask_opponent(board: Board, limits: Limits) -> Agent | None:
    def read(line: str) -> Agent | None:
        try:
            return opponent_for(board, line or MIDDLE.kind, limits)
        except TwoReadings as readings:
            for name in readings.names:
                print(f"  {name} {KINDS[name].summary}")
            return ask(f"Do you mean {' or '.join(readings.names)}? ", lambda line: opponent_for(board, line, limits))

    print("AI levels:")
    for number in range(3):
        print(f"  {number}  {KINDS[f'ai{number}'].summary}")
    others = [name for name in RESERVED[3:] if name != "perfect" or board.fits_a_table]
    print(f"Others, by name: {HUMAN}, the ladder {LADDER[0].kind} to {LADDER[-1].kind}, {', '.join(others)}.")
    return ask(f"Opponent (Enter for {MIDDLE.kind}): ", read)


def read_yes(line: str) -> bool:
    if line.lower().rstrip(".!") not in ("y", "yes", "n", "no"):
        raise InputError("please answer y or n")
    return line.lower().startswith("y")
