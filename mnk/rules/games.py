"""Played games: one at a time as `Game`, or many as a log.

A log is an int16 table with a row a game: the columns named below, then the cell numbers of its moves.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from mnk.rules.board import Board, State
from mnk.support.arrays import Log

A, B, DRAW = 0, 1, 2  # outcomes; A and B also name the sides
COIN, ALTERNATE = 2, 3  # in place of a first mover: drawn for each game, or A in the even games
FIRST_MOVERS = {"a": A, "b": B, "random": COIN, "alternate": ALTERNATE}
PERFECT_LEVEL = 3  # in compiled code, after those of ai0, ai1 and ai2
FIRST, OUTCOME, FAULT, LENGTH, MOVES = range(5)  # FAULT is the loser's FaultKind, or 0
LOG_BYTES = 1 << 21  # small enough to copy between processes after every task


class FaultKind(IntEnum):
    """Why a game was forfeited. The numbers are stored."""

    ILLEGAL_MOVE = 1
    EXCEPTION = 2
    TIMEOUT = 3  # past move_timeout
    CRASH = 4
    MEMORY = 5
    DOES_NOT_LOAD = 6
    LOST_ON_TIME = 7  # past a program's own clock
    WITHDRAWN = 8  # the game was not played


@dataclass(frozen=True)
class Game:
    number: int
    first: int
    outcome: int
    moves: tuple[int, ...]
    forfeited: bool = False
    cause: str = ""  # of a forfeit
    trace: str = ""
    fault: int = 0  # its FaultKind
    refused: int = -1  # the cell of an illegal move, if that was on the board

    def mover(self, ply: int) -> int:
        """The side, A or B, that makes move number `ply`, counted from 0."""
        return self.first ^ (ply & 1)

    @classmethod
    def from_row(cls, number: int, row: Log, cause: str = "", trace: str = "", refused: int = -1) -> "Game":
        moves = tuple(row[MOVES : MOVES + row[LENGTH]].tolist())
        return cls(
            number, int(row[FIRST]), int(row[OUTCOME]), moves, bool(row[FAULT]), cause, trace, int(row[FAULT]), refused
        )

    def states(self, board: Board) -> list[State]:
        return states_after(board, self.moves)


def states_after(board: Board, cells: Iterable[int]) -> list[State]:
    """The position before the first move and after each."""
    states = [board.start()]
    for cell in cells:
        states.append(states[-1].play_cell(cell))
    return states


def new_log(board: Board, games: int) -> Log:
    return np.zeros((games, MOVES + board.size), np.int16)


def log_capacity(board: Board) -> int:
    """The even number of games that one log may hold."""
    return LOG_BYTES // (2 * (MOVES + board.size)) & ~1
