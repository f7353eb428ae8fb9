"""Quantiles of the beta distribution, up to parameters of 1e15. SciPy's own go wrong from about 1e9."""

import numpy as np
from scipy import special

from mnk.support.arrays import Floats, Numbers

# With these bounds each way is good to about a millionth of the distribution's spread, or better.
MANY, VERY_MANY = 500, 100_000


def _both_many(a: Floats, b: Floats, risk: float, is_upper: bool) -> Floats:
    """A Cornish–Fisher expansion of the log-odds, whose cumulants are polygamma functions."""
    second, third, fourth, fifth = (
        factorial * ((-1) ** order * special.zeta(order, a) + special.zeta(order, b))
        for order, factorial in ((2, 1), (3, 2), (4, 6), (5, 24))
    )
    spread, z = np.sqrt(second), special.ndtri(risk) * (-1 if is_upper else 1)
    skew, excess, beyond = third / spread**3, fourth / spread**4, fifth / spread**5
    steps = z + skew * (z**2 - 1) / 6 + excess * (z**3 - 3 * z) / 24 - skew**2 * (2 * z**3 - 5 * z) / 36
    steps += beyond * (z**4 - 6 * z**2 + 3) / 120 - skew * excess * (z**4 - 5 * z**2 + 2) / 24
    steps += skew**3 * (12 * z**4 - 53 * z**2 + 17) / 324
    return special.expit(np.log(a / b) - (1 / a - 1 / b) / 2 - (1 / a**2 - 1 / b**2) / 12 + spread * steps)


def _log_of_rest(few: Floats, many: Floats, risk: float, is_upper: bool) -> Floats:
    """log(1 - quantile), from the gamma distribution with Bol'shev's correction."""
    gamma, size = (special.gammainccinv if is_upper else special.gammaincinv)(few, risk), many + (few - 1) / 2
    return -gamma / size * (1 + (few - 1) * (few + 1 + gamma) / (24 * size**2))


def quantile(first: Numbers, second: Numbers, risk: float, is_upper: bool) -> Floats:
    """The value that has `risk` of the distribution under it, or if `is_upper` over it."""
    a, b = np.broadcast_arrays(np.asarray(first, float), np.asarray(second, float))
    found, is_large = np.empty(a.shape), np.minimum(a, b) >= MANY
    is_rare, is_usual = ~is_large & (b > VERY_MANY), ~is_large & (a > VERY_MANY)
    for where, way in (
        (is_large, lambda a, b: _both_many(a, b, risk, is_upper)),
        (is_rare, lambda a, b: -np.expm1(_log_of_rest(a, b, risk, is_upper))),
        (is_usual, lambda a, b: np.exp(_log_of_rest(b, a, risk, not is_upper))),
        (
            ~(is_large | is_rare | is_usual),
            lambda a, b: (special.betainccinv if is_upper else special.betaincinv)(a, b, risk),
        ),
    ):
        if where.any():
            found[where] = way(a[where], b[where])
    return found
