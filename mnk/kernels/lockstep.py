"""Levels 0 to 2 on boards of up to 64 cells: one word a side, `LANES` games at a time, no branch per game."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mnk.board import Board
from mnk.games import COIN, DRAW, FIRST, LENGTH, MOVES, OUTCOME, B
from mnk.kernels.bits import ONE, lowest_bit, near_wins_anywhere, popcount, signed, word_directions
from mnk.kernels.jit import inline, kernel
from mnk.kernels.lanes import (
    LANES,
    as_bits,
    lane_numbers,
    lane_popcount,
    lanes1,
    lanes32,
    lanes64,
    like,
    store,
    where,
)
from mnk.kernels.stream import GAMMA, game_counter, mix

MAX_CELLS = 64
_LOW_HALF = np.uint64(0xFFFFFFFF)


@inline
def _pick(pool: Any, random: Any, top_stride: int) -> Any:
    """One uniformly chosen bit of each lane's `pool`, found by halving; `random` holds 32 random bits."""
    rank = like(pool, random * lanes64(lane_popcount(pool)) >> 32)
    bit, stride = like(pool, 1), top_stride
    while stride:
        further = bit << stride
        bit = where(lane_popcount(pool & further - 1) <= rank, further, bit)
        stride >>= 1
    return bit


@inline
def _write_moves(log: np.ndarray, ply: int, chosen: np.ndarray, playing: Any, won: Any, b_first: Any) -> None:
    while playing:
        lane = lowest_bit(playing)
        playing &= playing - ONE
        first = signed(b_first >> lane & ONE)
        log[lane, FIRST], log[lane, LENGTH], log[lane, MOVES + ply] = first, ply + 1, lowest_bit(chosen[lane])
        log[lane, OUTCOME] = first ^ ply & 1 if won >> lane & ONE else DRAW


@inline
def _play(empty: Any, board: Any, players: Any, start: int, stop: int, ends: np.ndarray, log: np.ndarray) -> None:
    size, k, top_stride, directions, scratch = board
    key, first, level_a, level_b = players
    for base in range(start, stop, LANES):
        counter = game_counter(lane_numbers() + base, key)
        b_starts = counter >> 63 != 0 if first == COIN else lanes1(signed(first == B))
        b_first, playing = as_bits(b_starts), as_bits(lane_numbers() <= stop - base - 1)
        level = where(b_starts, like(empty, level_b), like(empty, level_a))
        free, mine, theirs = empty, like(empty, 0), like(empty, 0)
        my_wins = their_wins = empty if k == 1 else mine
        random = counter
        for ply in range(size):
            if ply & 1:
                random >>= 32
            else:
                counter += GAMMA
                random = mix(counter)
            pool, blocks, wins = free, their_wins & free, my_wins & free
            pool = where((blocks != 0) & (level >> 1 != 0), blocks, pool)
            pool = where((wins != 0) & (level != 0), wins, pool)
            bit = _pick(pool, random & _LOW_HALF, top_stride)
            won = as_bits(bit & wins != 0) & playing
            if len(log):
                store(scratch, bit)
                _write_moves(log[base - start :], ply, scratch, playing, won, b_first)
            ends[ply + 1, 0, ply & 1] += popcount(won & ~b_first)
            ends[ply + 1, 1, ~ply & 1] += popcount(won & b_first)
            playing ^= won
            if not playing:
                break
            free ^= bit
            mine |= bit
            if ply // 2 + 2 >= k and ply + 1 < size:
                my_wins = near_wins_anywhere(mine, directions, k)
            mine, theirs, my_wins, their_wins = theirs, mine, their_wins, my_wins
            level ^= level_a ^ level_b
        ends[size, 0, DRAW] += popcount(playing & ~b_first)
        ends[size, 1, DRAW] += popcount(playing & b_first)


@kernel
def _play_narrow(board: Any, players: Any, start: int, stop: int, ends: np.ndarray, log: np.ndarray) -> None:
    _play(lanes32(_LOW_HALF >> 32 - board[0]), board, players, start, stop, ends, log)


@kernel
def _play_wide(board: Any, players: Any, start: int, stop: int, ends: np.ndarray, log: np.ndarray) -> None:
    _play(lanes64(-1) >> 64 - board[0], board, players, start, stop, ends, log)


def player(board: Board) -> Callable[..., None]:
    """The kernel for `board`, to be called with (players, start, stop, ends, log)."""
    top_stride = 1 << (board.size - 1).bit_length() >> 1
    tables = (board.size, board.k, top_stride, word_directions(board), np.zeros(LANES, np.uint64))
    return partial(_play_narrow if board.size <= 32 else _play_wide, tables)
