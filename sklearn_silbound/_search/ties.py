"""Ranking that rounding cannot sway.

A distance may differ in its last bits with the memory, the workers or the order of the rows. Values
are rounded before they are ranked, so that the search takes the same path all the same.
"""

import numpy as np

from .._core.jit import kernel
from .._core.types import Floats, Ints

DECIMALS = 9
_TIE = 10.0**-DECIMALS


def rounded(values: Floats) -> Floats:
    """Return values of any scale as shares of the largest, rounded for ranking."""
    return (values / (np.abs(values).max() or 1)).round(DECIMALS)


def is_below(values: Floats, others: Floats) -> np.ndarray:
    """Flag the values that are lower than the others by more than rounding."""
    return values < others - _TIE * np.abs(others)


@kernel
def lowest_rows(table: Floats) -> Ints:
    """Return the row with each column's lowest value in `table`, the first one in a tie."""
    rows = np.zeros(table.shape[1], np.intp)
    lowest = table[0].copy()
    for row in range(1, len(table)):
        for i in range(len(rows)):
            if table[row, i] < lowest[i] - _TIE * abs(lowest[i]):
                rows[i] = row
                lowest[i] = table[row, i]
    return rows
