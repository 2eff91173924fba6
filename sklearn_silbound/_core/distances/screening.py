"""Distances that come from outside are screened as each block is made."""

import math
from typing import NamedTuple

import numpy as np

from ..jit import kernel
from ..types import Floats, Ints
from ..validation import describe
from .scaling import Scale

# Floats that are finite and not negative have the order of their bits. All others come later.
_LARGEST = 2.0**950
_LARGEST_BITS = np.float64(_LARGEST).view(np.uint64)


@kernel
def _scale_and_find_odd_rows(block: Floats, factor: float) -> Ints:
    odd, count = np.empty(len(block), np.intp), 0
    for r in range(len(block)):
        row, top = block[r], np.uint64(0)
        for j in range(len(row)):
            row[j] *= factor
            top = max(top, np.float64(row[j]).view(np.uint64))
        odd[count] = r
        count += 1 if top > _LARGEST_BITS else 0
    return odd[:count]


class Fault(NamedTuple):
    """An entry of a block that is no distance."""

    row: int
    column: int
    value: float

    def refusal(self, i: int, j: int) -> ValueError:
        if self.value < 0 and math.isfinite(self.value):
            cause = "Negative values in data"
        elif math.isfinite(self.value):
            cause = "The distances span more orders of magnitude than float64 can sum"
        else:
            cause = f"Input contains {describe(self.value)}"
        return ValueError(
            f"{cause}: the distance in row {i}, column {j} is {describe(self.value)}, but every "
            f"distance must be finite and not negative. Mend or drop points {i} and {j}, or use "
            "another metric."
        )


class Screen(NamedTuple):
    """Brings blocks to a scale at which they can be summed, and finds bad entries."""

    #: A negative entry of at most this size is rounding, and becomes 0.
    tolerance: float = 1e-12
    exponent: int = 0

    @classmethod
    def for_typical(cls, typical: float, tolerance: float) -> "Screen":
        """Leave room for sums of the largest float, unless that would cost tiny entries digits."""
        return cls(tolerance, -400 if 0 < typical < 2.0**-700 else 100)

    @property
    def scale(self) -> Scale:
        return Scale((self.exponent,))

    def apply(self, block: Floats) -> Fault | None:
        factor = 2.0**-self.exponent
        for r in _scale_and_find_odd_rows(block, factor):
            row = block[r]
            good = (row >= -self.tolerance * factor) & (row <= _LARGEST)
            if not good.all():
                return Fault(r, int(good.argmin()), float(row[good.argmin()]) / factor)
            row[row <= 0] = 0.0
        return None
