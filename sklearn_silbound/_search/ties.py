"""Ranking that rounding cannot sway.

A distance may differ in its last bits with the memory, the workers or the order of the rows. Values
are rounded before they are ranked, so that the search takes the same path all the same.
"""

import numpy as np

from .._core.types import Floats, Ints

DECIMALS = 9


def rounded(values: Floats) -> Floats:
    """Return values of any scale as shares of the largest, rounded for ranking."""
    return (values / (np.abs(values).max() or 1)).round(DECIMALS)


def is_below(values: Floats, others: Floats) -> np.ndarray:
    """Flag the values that are lower than the others by more than rounding."""
    return values < others - 10**-DECIMALS * np.abs(others)


def lowest_rows(table: Floats) -> Ints:
    """Return the row with each column's lowest value, and the first such row in a tie."""
    rows = np.zeros(table.shape[1], np.intp)
    lowest = table[0].copy()
    for row in range(1, len(table)):
        is_lower = is_below(table[row], lowest)
        rows[is_lower] = row
        np.copyto(lowest, table[row], where=is_lower)
    return rows
