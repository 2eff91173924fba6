"""Distances that come from outside are screened as each block is made."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.jit import kernel
from .._base.types import Floats, Ints
from .._validation import ROUNDING, describe

# Floats that are finite and not negative have the order of their bits. All others come later.
_SMALL, _LARGE = np.array([2.0**-800, 2.0**800]).view(np.uint64)


@kernel
def _find_odd_rows(bits: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Flag the rows that hold a bad entry or are of extreme scale."""
    odd = np.empty(len(bits), np.bool_)
    for r in range(len(bits)):
        top = np.uint64(0)
        for j in range(bits.shape[1]):
            top = max(top, bits[r, j])
        odd[r] = top > _LARGE or np.uint64(0) < top < _SMALL
    return odd


def screen(
    block: Floats,
    rows: Ints,
    start: int,
    index: Ints | None,
    *,
    rescale: bool,
    forgives: Callable[[float], Any] = lambda error: False,
) -> None:
    """Refuse bad distances, and set those that rounding left below zero to zero.

    `index` gives the caller's numbers of the points. `forgives` has the last word on a negative
    entry that is not rounding beside its own row. With `rescale`, a row whose sums would overflow
    or underflow is scaled.
    """
    for r in np.flatnonzero(_find_odd_rows(block.view(np.uint64))):
        row = block[r]
        low, high = row.min(), row.max()
        if not (math.isfinite(low) and math.isfinite(high)):
            raise _refusal(row, rows[r], start, int(np.isfinite(row).argmin()), index)
        if low < -ROUNDING * high and not forgives(low):
            raise _refusal(row, rows[r], start, int(row.argmin()), index)
        row[row <= 0] = 0.0
        if rescale and high > 0 and not 2.0**-800 <= high <= 2.0**800:
            np.ldexp(row, -math.frexp(high)[1], out=row)


def _refusal(row: Floats, i: int, start: int, offset: int, index: Ints | None) -> ValueError:
    value, j = row[offset], start + offset
    if index is not None:
        i, j = index[i], index[j]
    cause = "Negative values in data: the" if value < 0 else "The"
    return ValueError(
        f"{cause} distance in row {i}, column {j} is {describe(value)}, but every distance must "
        f"be finite and not negative. Mend or drop points {i} and {j}, or use another metric."
    )
