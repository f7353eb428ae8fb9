"""The solver's table of settled positions, of a fixed size.

A position is known by its open lines and their free cells, so positions that differ only in dead cells share an
entry, and so do mirror images. It has two independent 64-bit hashes: one finds the entry and the other checks it.
"""

import functools
from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import ONE, ZERO, lowest_bit
from mnk.kernels.jit import inline
from mnk.kernels.stream import mix
from mnk.rules.board import Board
from mnk.rules.symmetry import SYMMETRIES, symmetries
from mnk.search.position import empty_position
from mnk.support.arrays import Indices, Records, Word, Words

ENTRY = np.dtype([("check", "u8"), ("zone", "u8"), ("work", "u4"), ("wins", "u4")])
WAYS = 4  # entries that share an address
FIRST_ADDRESSES, GROWTH = 2048, 8
HASHES = 2 * SYMMETRIES  # the checks of all images, then their addresses


class Table(NamedTuple):
    entries: Records  # [address, way]
    line_keys: Words  # [whose: attacker or defender, line, hash]
    cell_keys: Words  # [cell, hash]
    images: Indices  # [to the stored image or back, symmetry, cell]


@functools.lru_cache(maxsize=8)
def _keys(board: Board) -> tuple[Words, Words, Indices]:
    images, lines = symmetries(board), empty_position(board).cells
    random = np.random.Philox(0).random_raw(6 * board.size).reshape(3, 2, board.size)
    cell_keys, *end_keys = (np.ascontiguousarray(keys[:, images].reshape(HASHES, -1).T) for keys in random)
    line_keys = np.array([mix.py_func(keys[lines[:, 0]] + keys[lines[:, -1]]) for keys in end_keys])  # type: ignore[attr-defined]
    return line_keys, cell_keys, np.array([images, np.argsort(images, axis=1)])


def new_table(board: Board, megabytes: float) -> Table:
    """A table that reaches `megabytes` by being `grown`: fresh memory costs more time than a short search takes."""
    addresses = max(int(megabytes * 2**20 / (1 + 1 / GROWTH)) // (WAYS * ENTRY.itemsize), 1)
    while addresses > GROWTH * FIRST_ADDRESSES:
        addresses //= GROWTH
    return Table(np.zeros((addresses, WAYS), ENTRY), *_keys(board))


def grown(table: Table, megabytes: float) -> Table:
    """A larger table with the same results if the old and the new fit in `megabytes` together, else `table`."""
    if table.entries.nbytes * (GROWTH + 1) > megabytes * 2**20:
        return table
    # An entry's new address is one of GROWTH. It goes to all of them, as the first to be replaced.
    np.minimum(table.entries["work"], 1, out=table.entries["work"])
    return table._replace(entries=np.tile(table.entries.view(np.uint8), (GROWTH, 1)).view(ENTRY))


@inline
def add_keys(hashes: Words, keys: Words) -> None:
    for index in range(HASHES):
        hashes[index] ^= keys[index]


@inline
def locate(table: Table, hashes: Words, context: int) -> tuple[Word, Word, int]:
    """The check, the address and the symmetry under which a position is stored. `context` keeps questions apart."""
    symmetry = 0
    for other in range(1, SYMMETRIES):
        if hashes[other] < hashes[symmetry]:
            symmetry = other
    salt = mix(np.uint64(context + 1))
    return hashes[symmetry] ^ salt, (hashes[SYMMETRIES + symmetry] + salt) % np.uint64(len(table.entries)), symmetry


@inline
def _turned(table: Table, zone: Word, back: int, symmetry: int) -> Word:
    if len(table.cell_keys) > 64 or zone == ~ZERO:
        return ~ZERO
    turned = ZERO
    while zone:
        turned |= ONE << table.images[back, symmetry, lowest_bit(zone)]
        zone &= zone - ONE
    return turned


@inline
def _sealed(check: Word, zone: Word, wins: bool) -> Word:
    """The stored check covers the result too, so an entry that another thread has half written is not found."""
    return check ^ mix(zone) ^ np.uint64(wins)


@inline
def look_up(table: Table, check: Word, address: Word, symmetry: int) -> tuple[bool, bool, Word]:
    """Whether the position is there, whether the attacker wins, and the zone."""
    for way in range(WAYS):
        entry = table.entries[address, way]
        zone, wins = entry.zone, entry.wins
        if entry.check == _sealed(check, zone, wins) and entry.work:
            return True, wins != 0, _turned(table, zone, 1, symmetry)
    return False, False, ZERO


@inline
def remember(table: Table, check: Word, address: Word, symmetry: int, wins: bool, zone: Word, work: int) -> None:
    """Store a result in place of the one that took the least work."""
    entry = table.entries[address, 0]
    for way in range(1, WAYS):
        if table.entries[address, way].work < entry.work:
            entry = table.entries[address, way]
    zone = _turned(table, zone, 0, symmetry)
    entry.check, entry.zone = _sealed(check, zone, wins), zone
    entry.work, entry.wins = min(work + 1, 1 << 31), wins
