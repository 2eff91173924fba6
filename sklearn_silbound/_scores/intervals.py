"""Finite-sample confidence limits for a mean, from a sample without replacement.

This is the betting interval of Waudby-Smith and Ramdas, "Estimating means of bounded random
variables by betting" (2024). A gambler bets that each next value is above the mean that a
hypothesis leaves for the values not yet drawn. If the hypothesis is true the game is fair, and by
Ville's inequality the capital reaches 1 / risk with probability at most risk. Stakes follow the
variance seen so far, so the width does too, as an empirical Bernstein interval's does.
"""

import math

import numpy as np

from .._core.types import Floats


def mean_limits(values: Floats, n: int, least: float, risk: float) -> tuple[float, float]:
    """Bound the mean of n numbers in [least, 1], of which `values` were drawn in random order."""
    span = 1 - least
    unit = np.clip((values - least) / span, 0, 1)
    low, high = _lower_limit(unit, n, risk / 2), 1 - _lower_limit(1 - unit, n, risk / 2)
    mean = float(values.mean())
    return min(least + span * low, mean), max(least + span * high, mean)


def _lower_limit(values: Floats, n: int, risk: float) -> float:
    drawn = np.arange(len(values))
    before = np.cumsum(values) - values
    squares = (values - (0.5 + before + values) / (drawn + 2)) ** 2
    variances = (0.25 + np.cumsum(squares) - squares) / (drawn + 1)
    stakes = np.sqrt(-2 * math.log(risk) / (len(values) * variances))
    low, high = float(values.sum()) / n, 1.0
    for _ in range(32):  # The capital falls as the hypothesis rises, so bisect.
        mean = (low + high) / 2
        left = np.maximum((n * mean - before) / (n - drawn), 1e-300)
        capital = np.cumsum(np.log1p(np.minimum(stakes, 0.9 / left) * (values - left)))
        low, high = (mean, high) if capital.max() >= -math.log(risk) else (low, mean)
    return low
