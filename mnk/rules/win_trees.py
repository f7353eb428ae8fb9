"""Checks the tree of a win under the free rule, in plain Python. docs/proofs.md describes its words and zones."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from mnk.rules.board import State
from mnk.rules.symmetry import SYMMETRIES, symmetries

WORD = np.dtype("<i4")
PASS, STANDS_IN, END = 1 << 12, 1 << 13, 1 << 14  # words; a cell's number is below them all
WINDOW = 1 << 18  # how many finished positions a word can reach back
# Bit sets Z1 to ZK. The winner still wins if the loser gets extra stones, fewer than i of them in Zi for every i.
Zones = list[int]

TAKEN = "it moves on a cell that is not free"
LOSER_WINS = "the loser fills a line"
BOARD_FULL = "the board fills up without a winner"
UNANSWERED = "a move of the loser is not answered"
NOT_THE_SAME = "it refers to a position that is not the same"
UNFINISHED = "it ends before the tree does"
TOO_LONG = "it goes on after the tree has ended"


class Refuted(Exception):
    """The proof does not hold."""


class TreeChecker:
    """Stones are bit sets."""

    def __init__(self, start: State, words: Iterable[int]) -> None:
        self._board, self._words = start.board, iter(words)
        self._lines = [self._board.bits(line) for line in self._board.lines]
        self._images = symmetries(self._board).tolist()
        self._finished: deque[tuple[int, int, Zones]] = deque(maxlen=WINDOW)

    def next_word(self) -> int | None:
        return next(self._words, None)

    def _word(self) -> int:
        if (word := self.next_word()) is None:
            raise Refuted(UNFINISHED)
        return word

    def _stone(self, cell: int, taken: int) -> int:
        if not 0 <= cell < self._board.size or taken >> cell & 1:
            raise Refuted(TAKEN)
        return 1 << cell

    def _fills_line(self, stones: int, cell: int) -> bool:
        return any(stones & line == line for line in self._board.lines_through[cell])

    def winner_moves(self, winner: int, loser: int) -> Zones:
        if (word := self._word()) < 0:
            return self._as_before(winner, loser, *divmod(-word, SYMMETRIES))
        stone = self._stone(word, winner | loser)
        if self._fills_line(winner | stone, word):
            return [zone | stone for zone in self._zones_of_won_game(winner | stone, loser)]
        zones = [zone | stone for zone in self.loser_moves(winner | stone, loser)]
        self._finished.append((winner, loser, zones))
        return zones

    def loser_moves(self, winner: int, loser: int) -> Zones:
        board = self._board
        zones, unanswered = self._no_zones(), board.everywhere & ~(winner | loser)
        if not unanswered:
            raise Refuted(BOARD_FULL)
        while (word := self._word()) != END:
            cell = word & ~STANDS_IN
            stone = 0 if cell == PASS else self._stone(cell, winner | loser)
            if stone and self._fills_line(loser | stone, cell):
                raise Refuted(LOSER_WINS)
            after = self.winner_moves(winner, loser | stone)
            unanswered &= ~stone
            if word & STANDS_IN:  # for every move outside Z1, which then is one extra stone
                unanswered &= after[0]
                after = [*after[1:], board.everywhere]
            zones = [zone | other for zone, other in zip(zones, after, strict=True)]
        if unanswered:
            raise Refuted(UNANSWERED)
        return zones

    def _no_zones(self) -> Zones:
        return [0] * (self._board.k - 1) + [self._board.everywhere]

    def _zones_of_won_game(self, winner: int, loser: int) -> Zones:
        zones = self._no_zones()
        for line in self._lines:
            if not line & winner:
                lacking = line & ~loser
                for order in range(lacking.bit_count(), self._board.k):
                    zones[order - 1] |= lacking
        return zones

    def _as_before(self, winner: int, loser: int, back: int, symmetry: int) -> Zones:
        def turned(cells: int) -> int:
            return sum(1 << place for place, cell in enumerate(self._images[symmetry]) if cells >> cell & 1)

        if not 1 <= back <= len(self._finished):
            raise Refuted(NOT_THE_SAME)
        earlier_winner, earlier_loser, zones = self._finished[-back]
        if (turned(earlier_winner), turned(earlier_loser)) != (winner, loser):
            raise Refuted(NOT_THE_SAME)
        return [turned(zone) for zone in zones]


def check_tree(start: State, is_won: bool, chunks: Iterable[Iterable[int]]) -> Zones:
    """Raise Refuted unless the words prove that the side to move wins, or with `is_won` false that it loses."""
    checker, (mover, other) = TreeChecker(start, (int(word) for chunk in chunks for word in chunk)), start.sides
    zones = checker.winner_moves(mover, other) if is_won else checker.loser_moves(other, mover)
    if checker.next_word() is not None:
        raise Refuted(TOO_LONG)
    return zones
