"""Metrics between rows of yes and no. Each follows from the features that two rows share."""

from collections.abc import Callable

import numpy as np

from ..types import Floats

#: In place of a divisor of 0, where SciPy gives the distance 0.
_TINY = 1e-300

#: From the weight of the features in both rows, in only the first or the second, and of all.
_FORMULAS: dict[str, Callable[[Floats, Floats, Floats, float], Floats]] = {
    "dice": lambda both, a, b, total: (a + b) / (2 * both + a + b),
    "jaccard": lambda both, a, b, total: (a + b) / np.maximum(both + a + b, _TINY),
    "rogerstanimoto": lambda both, a, b, total: 2 * (a + b) / (total + a + b),
    "russellrao": lambda both, a, b, total: (total - both) / total,
    "sokalsneath": lambda both, a, b, total: 2 * (a + b) / (both + 2 * (a + b)),
    "yule": lambda both, a, b, total: (
        2 * a * b / np.maximum(both * (total - both - a - b) + a * b, _TINY)
    ),
}


def finish_boolean(
    metric: str, out: Floats, row_sizes: Floats, column_sizes: Floats, total: float
) -> None:
    """Turn the weight that two rows share, in `out`, into their distance.

    A row's size is the weight of its features, and `total` is that of all features.
    """
    only_first = row_sizes[:, None] - out
    only_second = column_sizes - out
    with np.errstate(invalid="ignore"):
        out[:] = _FORMULAS[metric](out, only_first, only_second, total)
