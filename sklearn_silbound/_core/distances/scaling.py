"""Scaling by powers of two, which is exact, so that no square overflows or vanishes."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..jit import kernel
from ..types import Floats, Matrix

#: The largest value is placed high, where sums of its square still fit. That leaves the most room
#: for small differences beside it.
_TOP = 350
#: Values this many binary digits under the largest are near the end of that room.
_ROOM = 700
_WIDEST_GAP = 200
_INFINITY = int(np.float64(np.inf).view(np.int64))


class Scale(NamedTuple):
    """A distance in a block, times 2 ** exponent, is in the data's units.

    There are several exponents only where `to_safe_scale` has closed gaps. `limits` then parts the
    distances that they apply to.
    """

    exponents: tuple[int, ...] = (0,)
    limits: tuple[float, ...] = ()

    def to_data_units(self, values: Floats, out: Floats | None = None) -> Floats:
        level = np.searchsorted(self.limits, values) if self.limits else 0
        with np.errstate(over="ignore"):
            return np.ldexp(values, np.array(self.exponents, np.intc)[level], out=out)

    def times(self, exponent: int) -> "Scale":
        return self._replace(exponents=tuple(own + exponent for own in self.exponents))


@kernel
def _exponent_range(bits: NDArray[np.int64]) -> tuple[int, int]:
    """Return the exponents of the smallest and the largest magnitude, apart from 0 and NaN."""
    least, most = _INFINITY, 0
    for j in range(len(bits)):
        size = bits[j] & (2**63 - 1)
        least = min(least, size if size > 0 else _INFINITY)
        most = max(most, size if size < _INFINITY else 0)
    return (least >> 52) - 1022, (most >> 52) - 1022


def to_safe_scale(points: Matrix, degree: int) -> Scale:
    """Scale a private array in place, for a metric that returns this power of its differences."""
    values = points.data if sparse.issparse(points) else points.reshape(-1)
    least, most = _exponent_range(values.view(np.int64))
    if most - least > _ROOM:
        return _close_gaps(points, values, degree)
    exponent = most - _TOP
    for part in [exponent] if exponent > -1000 else [-1000, exponent + 1000]:
        values *= math.ldexp(1.0, -part)
    return Scale((exponent * degree,))


def _close_gaps(points: Matrix, values: Floats, degree: int) -> Scale:
    """Scale values such as 1 and a fill value of 1e300, whose squares share no range of floats.

    The magnitudes then fall into levels with wide gaps between them. A distance is set by the
    highest level in which its two rows differ, and a ratio of distances of two levels is 0 or
    infinite to within 2 ** -140. Narrowing each gap to 2 ** 200 keeps both facts, and so every
    silhouette and ceiling.
    """
    exponents = np.frexp(values)[1]
    present = np.unique(exponents[np.abs(values) > 0])
    closed = np.maximum(np.diff(present, prepend=present[0]) - _WIDEST_GAP, 0)
    shifts = np.cumsum(closed) + (present[-1] - closed.sum() - _TOP)
    position = np.minimum(np.searchsorted(present, exponents), len(present) - 1)
    np.ldexp(values, -shifts[position].astype(np.intc), out=values)
    sizes = abs(points).max(axis=1).toarray() if sparse.issparse(points) else abs(points)
    sizes = np.fmax.reduce(sizes.reshape(points.shape[0], -1), axis=1)
    if np.median(sizes[sizes > 0]) < 2.0**-460:
        raise ValueError(
            f"X spans too many orders of magnitude, up to row {np.nanargmax(sizes)}, for its "
            "distances to fit in float64. Drop the extreme rows, or take logarithms."
        )
    starts = np.flatnonzero(closed)
    limits = np.ldexp(1.0, (degree * (present - shifts - 120)[starts]).astype(np.intc))
    return Scale(tuple((shifts[[0, *starts]] * degree).tolist()), tuple(limits.tolist()))
