"""Played games: one at a time as `Game`, or many as a log.

A log is an int16 table with a row a game: the columns named below, then the cell numbers of its moves.
"""

from dataclasses import dataclass

import numpy as np

from mnk.rules.board import Board, State

A, B, DRAW = 0, 1, 2  # outcomes; A and B also name the sides
COIN = 2  # in place of a first mover: drawn for each game
FIRST_MOVERS = {"a": A, "b": B, "random": COIN}
FIRST, OUTCOME, FORFEITED, LENGTH, MOVES = range(5)
LOG_BYTES = 1 << 21


@dataclass(frozen=True)
class Game:
    number: int
    first: int
    outcome: int
    moves: tuple[int, ...]
    forfeited: bool = False
    cause: str = ""  # of a forfeit
    trace: str = ""

    @classmethod
    def from_row(cls, number: int, row: np.ndarray, cause: str = "", trace: str = "") -> "Game":
        moves = tuple(row[MOVES : MOVES + row[LENGTH]].tolist())
        return cls(number, int(row[FIRST]), int(row[OUTCOME]), moves, bool(row[FORFEITED]), cause, trace)

    def states(self, board: Board) -> list[State]:
        """The position before the first move and after each."""
        states = [board.start()]
        for cell in self.moves:
            states.append(states[-1].play_cell(cell))
        return states


def new_log(board: Board, games: int) -> np.ndarray:
    return np.zeros((games, MOVES + board.size), np.int16)


def log_capacity(board: Board) -> int:
    """The even number of games that one log may hold."""
    return LOG_BYTES // (2 * (MOVES + board.size)) & ~1
