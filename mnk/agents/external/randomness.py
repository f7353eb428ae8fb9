"""The random numbers of a game in the Python referee: the agent's `rng`, and the two global generators."""

import contextlib
import random
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mnk.support.arrays import Words

TRIAL_GAMES = 32
QUICK_SECONDS = 0.002  # beside a game that takes longer, seeding costs nothing worth saving, so the trial begins anew


class GameRandom:
    """A generator for one side that is wound to each game's own place, which is far cheaper than a new one."""

    def __init__(self, key: Words, side: int) -> None:
        self._bits: Any = np.random.Philox(key=key)
        self.generator = np.random.Generator(self._bits)
        self._counter = [0, 0, 0, side]
        # Plain lists, which NumPy reads faster than the arrays that it hands out.
        self._state = {**self._bits.state, "state": {"counter": self._counter, "key": key.tolist()}, "buffer": [0] * 4}

    def wind_to(self, number: int) -> None:
        self._counter[2] = number
        self._bits.state = self._state


def _seed_numpy(seed: int) -> None:
    np.random.seed([(seed >> shift) & 0xFFFFFFFF for shift in range(0, 128, 32)])


def _numpy_state() -> object:
    _, words, *rest = np.random.get_state()
    return np.asarray(words).tobytes(), rest


class _Global:
    def __init__(self, seed: Callable[[int], None], state: Callable[[], object]) -> None:
        self.seed, self.state = seed, state
        self.is_used = False
        self.left_at: object = None

    def notice_use(self) -> bool:
        is_new = not self.is_used and self.left_at is not None and self.state() != self.left_at
        self.is_used |= is_new
        return is_new


class GlobalRandom:
    """Seeds `random` and `numpy.random` for each game. That takes as long as a game of a trivial agent, so it stops
    for a generator that a trial of quick games left untouched. Games that then do touch it are played again."""

    def __init__(self) -> None:
        self._generators = [_Global(random.seed, random.getstate), _Global(_seed_numpy, _numpy_state)]
        self._trials_left, self._began = TRIAL_GAMES, 0.0
        self.is_needed = True

    def seed(self, seed: int) -> None:
        """Before a game, with a number below 2 ** 128."""
        for generator in self._generators:
            if self._trials_left:
                generator.notice_use()
            if self._trials_left or generator.is_used:
                generator.seed(seed)
            if self._trials_left:
                generator.left_at = generator.state()
        if self._trials_left:
            before, self._began = self._began, time.monotonic()
            self._trials_left = self._trials_left - 1 if self._began - before < QUICK_SECONDS else TRIAL_GAMES
            self.is_needed = bool(self._trials_left) or any(generator.is_used for generator in self._generators)

    def was_missed(self) -> bool:
        """After some games: whether they drew from a generator that was not seeded for them."""
        missed = [generator.notice_use() for generator in self._generators]
        self.is_needed |= any(missed)
        return any(missed) and not self._trials_left


def seed_globals(seed: int) -> None:
    random.seed(seed)
    _seed_numpy(seed)


@contextlib.contextmanager
def callers_globals_kept() -> Iterator[None]:
    states = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
