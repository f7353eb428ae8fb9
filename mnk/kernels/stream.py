"""Counter-based random numbers: SplitMix64, started afresh for each game from the scenario's key and its number."""

import numpy as np

from mnk.kernels.bits import signed
from mnk.kernels.jit import inline
from mnk.support.arrays import Word, Words

GAMMA = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@inline
def mix(word: Word) -> Word:
    """A bijection in which every output bit depends on every input bit. Works on `Lanes` too."""
    word = (word ^ (word >> 30)) * _FIRST
    word = (word ^ (word >> 27)) * _SECOND
    return word ^ (word >> 31)


@inline
def game_counter(number: Word, key: Words) -> Word:
    """Where a game's stream begins. The key enters twice, so that no seed is a shifted copy of another."""
    return mix(mix(number + key[0]) ^ key[1])


@inline
def below(counter: Word, bound: int) -> tuple[Word, int]:
    """The next counter, and a number under `bound` whose chance is off by less than 2**-32."""
    counter += GAMMA
    return counter, signed(((mix(counter) >> 32) * np.uint64(bound)) >> 32)
