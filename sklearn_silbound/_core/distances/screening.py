"""Distances that come from outside are screened as each block is made.

A given matrix, a user's function and some of SciPy's metrics can yield NaN, inf or negative values.
A block is in the cache just then, so checking it costs little, and no pass over all pairs is added.
"""

import math
from typing import NamedTuple

import numpy as np

from ..jit import kernel
from ..types import Floats, Ints
from ..validation import describe
from .scaling import Scale

#: Up to this size, entries can be weighted and summed without overflow.
_LARGEST = 2.0**950
#: Read as unsigned integers, the floats that are finite and not negative keep their order, and all
#: others come after them. So one comparison finds NaN, inf and negative entries.
_LARGEST_BITS = np.float64(_LARGEST).view(np.uint64)
#: Blocks are divided by 2 ** this, which brings even the largest float under `_LARGEST`.
_USUAL_EXPONENT = 100
#: That would cost distances under this size their digits. They get the next exponent instead.
_TINY = 2.0**-700
_EXPONENT_IF_TINY = -400


@kernel
def _scale_and_find_odd_rows(block: Floats, factor: float) -> Ints:
    """Multiply a block by a factor in place. Return the rows with entries that need a look."""
    odd_rows = np.empty(len(block), np.intp)
    n_odd = 0
    for r in range(len(block)):
        row = block[r]
        highest_bits = np.uint64(0)
        for j in range(len(row)):
            row[j] *= factor
            highest_bits = max(highest_bits, np.float64(row[j]).view(np.uint64))
        if highest_bits > _LARGEST_BITS:
            odd_rows[n_odd] = r
            n_odd += 1
    return odd_rows[:n_odd]


class Fault(NamedTuple):
    """An entry of a block that is no distance."""

    row: int
    column: int
    value: float

    def refusal(self, i: int, j: int) -> ValueError:
        """Return the error, in which the entry is that of the caller's points i and j."""
        # The first words are those that scikit-learn's estimator checks look for.
        if not math.isfinite(self.value):
            cause = f"Input contains {describe(self.value)}"
        elif self.value < 0:
            cause = "Negative values in data"
        else:
            cause = "The distances span more orders of magnitude than float64 can sum"
        return ValueError(
            f"{cause}: the distance in row {i}, column {j} is {describe(self.value)}, but every "
            f"distance must be finite and not negative. Mend or drop points {i} and {j}, or use "
            "another metric."
        )


class Screen(NamedTuple):
    """Brings blocks to a scale at which they can be summed, and finds bad entries."""

    #: A negative entry of at most this size is rounding, and becomes 0.
    tolerance: float = 1e-12
    #: Blocks are divided by 2 ** this.
    exponent: int = 0

    @classmethod
    def for_typical(cls, typical: float, tolerance: float) -> "Screen":
        """Return the screen for distances of this typical size."""
        if 0 < typical < _TINY:
            return cls(tolerance, _EXPONENT_IF_TINY)
        return cls(tolerance, _USUAL_EXPONENT)

    @property
    def scale(self) -> Scale:
        """The scale of the screened blocks."""
        return Scale((self.exponent,))

    def apply(self, block: Floats) -> Fault | None:
        """Screen a block in place, and return its first fault if it has one."""
        factor = 2.0**-self.exponent
        for r in _scale_and_find_odd_rows(block, factor):
            row = block[r]
            good = (row >= -self.tolerance * factor) & (row <= _LARGEST)
            if not good.all():
                column = int(good.argmin())
                return Fault(r, column, float(row[column]) / factor)
            row[row <= 0] = 0.0  # -0.0 too.
        return None
