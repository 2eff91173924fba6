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

#: The most of the capital that one bet may put at risk.
_MOST_AT_RISK = 0.9
#: Halving the unit interval so often settles a limit to 2e-10.
_BISECTIONS = 32


def mean_limits(values: Floats, n: int, least: float, risk: float) -> tuple[float, float]:
    """Bound the mean of n numbers in [least, 1], of which `values` were drawn in random order."""
    span = 1 - least
    in_unit = np.clip((values - least) / span, 0, 1)
    low = least + span * _lower_limit(in_unit, n, risk / 2)
    # An upper limit on the mean is a lower one on that of the complements.
    high = 1 - span * _lower_limit(1 - in_unit, n, risk / 2)
    mean = float(values.mean())
    return min(low, mean), max(high, mean)


def _lower_limit(values: Floats, n: int, risk: float) -> float:
    """Return the highest mean of numbers in [0, 1] that the gambler refutes."""
    # A stake may depend only on earlier draws. The running mean and variance start from one
    # made-up draw of 1/2 with the greatest possible variance.
    n_before = np.arange(len(values))
    sum_before = np.cumsum(values) - values
    running_means = (0.5 + sum_before + values) / (n_before + 2)
    squares = (values - running_means) ** 2
    variances = (0.25 + np.cumsum(squares) - squares) / (n_before + 1)
    stakes = np.sqrt(-2 * math.log(risk) / (len(values) * variances))

    # The capital falls as the hypothesis rises, so bisect. The numbers not drawn are at least 0.
    refuted = float(values.sum()) / n
    possible = 1.0
    for _ in range(_BISECTIONS):
        hypothesis = (refuted + possible) / 2
        mean_left = np.maximum((n * hypothesis - sum_before) / (n - n_before), 1e-300)
        safe_stakes = np.minimum(stakes, _MOST_AT_RISK / mean_left)
        log_capital = np.cumsum(np.log1p(safe_stakes * (values - mean_left)))
        if log_capital.max() >= -math.log(risk):
            refuted = hypothesis
        else:
            possible = hypothesis
    return refuted
