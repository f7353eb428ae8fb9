"""A proved win under the free rule with its tree and zones, and how wins are put together from later ones."""

import functools
import gzip
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mnk.rules.board import State
from mnk.rules.symmetry import SYMMETRIES, symmetries
from mnk.rules.win_trees import END, PASS, STANDS_IN, WORD
from mnk.support.arrays import Bytes, Indices

_symmetries = functools.lru_cache(maxsize=8)(symmetries)


def as_bytes(words: Iterable[int]) -> bytes:
    return np.array(words, WORD).tobytes()


def packed(content: bytes) -> bytes:
    """Such pieces can be joined, and are then still one file for gzip."""
    return gzip.compress(content, compresslevel=4, mtime=0) if content else b""


@dataclass(frozen=True, eq=False)
class Win:
    """A proved win. Its tree is `words`, and then what `packed_words` holds."""

    zones: Bytes  # [cell]: the least i for which it is in Zi
    words: bytes
    packed_words: bytes = b""

    @property
    def cell(self) -> int:
        """The winner's move, if it is to move."""
        return int(np.frombuffer(self.words, WORD, 1)[0])

    @property
    def tree(self) -> bytes:
        return packed(self.words) + self.packed_words

    def to_array(self) -> Bytes:
        return np.frombuffer(bytes(self.zones) + bytes([len(self.words)]) + self.words + self.packed_words, np.uint8)

    @classmethod
    def from_array(cls, array: Bytes, cells: int) -> "Win":
        end_of_words = cells + 1 + int(array[cells])
        return cls(array[:cells].copy(), bytes(array[cells + 1 : end_of_words]), bytes(array[end_of_words:]))

    def reached_by(self, cell: int) -> "Win":
        """The win of the position before, in which the winner moves to `cell`."""
        zones = self.zones.copy()
        zones[cell] = 1
        return Win(zones, as_bytes([cell]) + self.words, self.packed_words)


def twins(state: State) -> tuple[list[int], Indices]:
    """The symmetries that leave the position as it is, and for each of them where the cells go."""
    stones, images = state.to_numpy().ravel(), _symmetries(state.board)
    is_kept = (stones[images] == stones).all(axis=1)
    return np.flatnonzero(is_kept).tolist(), images[is_kept]


class Replies:
    """Gathers the wins after the loser's moves in one position, until every move is answered."""

    def __init__(self, state: State) -> None:
        self._symmetries, self._images = twins(state)
        self._unanswered = state.to_numpy().ravel() == 0
        self._zones = np.full(state.board.size, state.board.k, np.uint8)
        self._pieces: list[bytes] = []
        self._unpacked = bytearray()

    @property
    def are_answered(self) -> bool:
        return not self._unanswered.any()

    def distinct(self, cells: Iterable[int]) -> list[int]:
        """The `cells` that still need an answer, without mirror images of each other."""
        is_needed = self._unanswered[self._images].any(axis=0) & (self._images.min(axis=0) == self._images[0])
        return [cell for cell in cells if is_needed[cell]]

    def add(self, cell: int, win: Win) -> None:
        """`win` is that after the move to `cell`, or after a PASS. It also serves the move's mirror images."""
        self._write(cell, win.zones, win.words)
        if win.packed_words:
            self.pack()
            self._pieces.append(win.packed_words)
        if cell == PASS:
            return
        for symmetry, image in zip(self._symmetries[1:], self._images[1:], strict=True):
            if self._unanswered[twin := int((image == cell).argmax())]:
                is_last_move = len(win.words) == WORD.itemsize and not win.packed_words  # which cannot be referred to
                word = int((image == win.cell).argmax()) if is_last_move else -(SYMMETRIES + symmetry)
                self._write(twin, win.zones[image], as_bytes([word]))

    def _write(self, cell: int, zones: Bytes, words: bytes) -> None:
        if cell != PASS:
            self._unanswered[cell] = False
        if cell == PASS or (self._unanswered & (zones > 1)).any():
            self._unanswered &= zones == 1
            cell, zones = cell | STANDS_IN, np.maximum(zones - 1, 1)
        np.minimum(self._zones, zones, out=self._zones)
        self._unpacked += as_bytes([cell]) + words

    def pack(self) -> None:
        """Compress what has been gathered."""
        self._pieces.append(packed(bytes(self._unpacked)))
        self._unpacked.clear()

    def win(self) -> Win:
        self._unpacked += as_bytes([END])
        self.pack()
        return Win(self._zones, b"", b"".join(self._pieces))
