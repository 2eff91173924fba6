"""Discrete columns: those of few values, and the one-hot blocks that stand for one variable."""

import numpy as np
from numpy.typing import NDArray

from .types import Floats, Ints

#: A column of up to this many values is discrete, however they are spaced.
FEW_VALUES = 12


def count_levels(X: Floats) -> Ints:
    """Return the number of distinct values in each column, apart from NaN."""
    ordered = np.sort(X, axis=0)
    return 1 + np.count_nonzero(ordered[1:] > ordered[:-1], axis=0)


def one_hot_blocks(X: Floats, is_binary: NDArray[np.bool_]) -> list[list[int]]:
    """Return the runs of two or more binary columns that are never high together."""
    is_high = X.min(axis=0) < X
    runs: list[list[int]] = []
    for column in np.flatnonzero(is_binary).tolist():
        if not runs or is_high[np.ix_(is_high[:, column], runs[-1])].any():
            runs.append([])
        runs[-1].append(column)
    return [run for run in runs if len(run) > 1]
