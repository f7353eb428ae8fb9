"""An agent's random numbers: its `rng`, and the global generators of `random` and `numpy.random`."""

import contextlib
import ctypes
import functools
import random
import sys
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

# The two words of a key and a side, which name a stream; the game's number in it; and a seed for the global
# generators, or None to leave them. It is a plain tuple because one is sent for every game.
Seed: TypeAlias = tuple[int, int, int, int, int | None]
TWISTER_WORDS = 624
Place: TypeAlias = list[int]  # how far a generator has come in its stream


def seed_from(share: float, seeds_globals: bool = True, offset: int = 0) -> Seed:
    """A seed for a position outside a numbered game, from a random number in [0, 1). `offset` is for the globals."""
    number = int(share * 2**53)
    return 0, 0, 0, number, offset + number if seeds_globals else None


class GameRandom:
    """One generator that is moved to each game's own place, which is far cheaper than making a new one."""

    def __init__(self) -> None:
        self._bits: Any = np.random.Philox(0)
        self.generator = np.random.Generator(self._bits)
        # Plain lists, which NumPy reads faster than the arrays that it hands out.
        self._key, self._counter = [0, 0], [0, 0, 0, 0]
        self._state = {**self._bits.state, "state": {"counter": self._counter, "key": self._key}, "buffer": [0] * 4}

    def seed(self, seed: Seed) -> None:
        self._key[0], self._key[1], self._counter[3], self._counter[2], globals_seed = seed
        self._bits.state = self._state
        if globals_seed is not None:
            seed_globals(globals_seed)

    @property
    def place(self) -> Place:
        state = self._bits.state
        words = [*state["state"]["key"].tolist(), *state["state"]["counter"].tolist(), *state["buffer"].tolist()]
        return [*words, state["buffer_pos"], state["has_uint32"], state["uinteger"]]

    @place.setter
    def place(self, place: Place) -> None:
        rest = dict(zip(("buffer_pos", "has_uint32", "uinteger"), place[10:], strict=True))
        self._bits.state = (
            self._state | rest | {"state": {"key": place[:2], "counter": place[2:6]}, "buffer": place[6:10]}
        )


def _seed_numpy(seed: int) -> None:
    np.random.seed([(seed >> shift) & 0xFFFFFFFF for shift in range(0, 128, 32)])


def _words_at(address: int, count: int) -> memoryview:
    return memoryview((ctypes.c_uint32 * count).from_address(address)).cast("B").cast("I")


@functools.lru_cache(maxsize=1)
def _twister_states(numpys: Any) -> tuple[memoryview, memoryview] | None:
    """The state words of `random`, and those of `numpy.random` with its place in them, where a trial finds them."""
    if sys.implementation.name != "cpython" or not isinstance(numpys, np.random.MT19937):
        return None
    header = object.__basicsize__ + ctypes.sizeof(ctypes.c_int)
    source = _words_at(id(random.seed.__self__) + header, TWISTER_WORDS)  # type: ignore[attr-defined]
    target = _words_at(numpys.ctypes.state_address, TWISTER_WORDS + 1)
    random.seed(1 << 100)
    _seed_numpy(1 << 100)
    return (source, target) if target.tolist() == [*source, TWISTER_WORDS] else None


def seed_globals(seed: int) -> None:
    """Seed the global generators with a number below 2 ** 128.

    Both are Mersenne Twisters, and a seed of four words gives them the same state. Seeding NumPy's takes as long as a
    game of tic-tac-toe, so it gets a copy of the other's, unless it has been used and may hold a spare normal value.
    """
    states = _twister_states(np.random.get_bit_generator())  # type: ignore[attr-defined]
    random.seed(seed)
    is_unused = states and states[1][0] == 1 << 31 and states[1][TWISTER_WORDS] == TWISTER_WORDS
    if states and is_unused and seed >> 96:
        states[1][:TWISTER_WORDS] = states[0]
    else:
        _seed_numpy(seed)


@contextlib.contextmanager
def callers_globals_kept() -> Iterator[None]:
    states = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
