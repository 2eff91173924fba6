"""Features made ready for arithmetic: private float64 copies, at a scale that is safe to square.

A float64 has exponents from about -1022 to 1023, so only values with exponents within half of that
can be squared. A silhouette is a ratio of distances, and so does not change when all points are
moved into that range by one factor.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..jit import kernel
from ..types import Floats, Matrix
from ..validation import Data

#: The median of about this many rows is central enough, and costs next to nothing.
_CENTRE_ROWS = 32

#: The exponent that the largest value gets. It is high, but sums of its square still fit. That
#: leaves the most room for small differences beside it.
_TOP = 350
#: Values this many binary digits under the largest are near the end of that room.
_ROOM = 700
#: In data that spans more, jumps between magnitudes are narrowed to this many binary digits.
_WIDEST_JUMP = 200
#: This many digits under the least value above such a jump, the distances below it have ended.
_INTO_JUMP = 120
#: If a typical row is still under this size after that, its squares have no digits left.
_LEAST_TYPICAL = 2.0**-460
#: A factor of 2 ** this still fits in a float. A larger one is applied in two steps.
_LARGEST_STEP = 1000

# The layout of a float64, read as an integer. Without their signs, floats have the order of those.
_WITHOUT_SIGN = 2**63 - 1
_INFINITY = int(np.float64(np.inf).view(np.int64))
_FRACTION_BITS = 52
_EXPONENT_BIAS = 1022  # As `frexp` counts.


def selected(data: Data) -> Matrix:
    """Return the points in use. The result may be the caller's array."""
    if data.index is None:
        return data.X
    return data.X[data.index]


def as_floats(X: Matrix) -> Matrix:
    """Return a float64 copy."""
    if sparse.issparse(X):
        return X.astype(np.float64)
    return np.array(X, np.float64, order="C")


def centre_of(points: Floats) -> Floats:
    """Return a point amid the data that outliers do not move: a median of a few rows."""
    step = max(1, len(points) // _CENTRE_ROWS)
    few = np.sort(points[::step], axis=0)
    return few[len(few) // 2]


def compacted(points: Matrix) -> tuple[Matrix, Any]:
    """Drop the empty columns of very wide sparse points, so that no array is as long as a row.

    Return the points, and an index of the columns that stay.
    """
    if not sparse.issparse(points) or points.shape[1] <= points.nnz:
        return points, slice(None)
    columns, indices = np.unique(points.indices, return_inverse=True)
    if not len(columns):  # A matrix needs one column.
        columns = np.zeros(1, np.intp)
    entries = (points.data, indices.astype(points.indptr.dtype), points.indptr)
    return sparse.csr_array(entries, (points.shape[0], len(columns))), columns


class Scale(NamedTuple):
    """A distance in a block, times 2 ** exponent, is in the data's units.

    There are several exponents only where `to_safe_scale` has closed jumps. `limits` then parts the
    distances that they apply to.
    """

    exponents: tuple[int, ...] = (0,)
    limits: tuple[float, ...] = ()

    def to_data_units(self, values: Floats, out: Floats | None = None) -> Floats:
        """Convert distances. One that is too large for a float becomes inf."""
        level = np.searchsorted(self.limits, values) if self.limits else 0
        with np.errstate(over="ignore"):
            return np.ldexp(values, np.array(self.exponents, np.intc)[level], out=out)

    def times(self, exponent: int) -> Scale:
        """Return the scale of blocks that were divided by another 2 ** exponent."""
        return self._replace(exponents=tuple(own + exponent for own in self.exponents))


@kernel
def _exponent_range(bits: NDArray[np.int64]) -> tuple[int, int]:
    """Return the exponents of the smallest and the largest magnitude, apart from 0 and NaN.

    `bits` are the floats read as integers, whose comparisons vectorise.
    """
    least = _INFINITY
    most = 0
    for j in range(len(bits)):
        magnitude = bits[j] & _WITHOUT_SIGN
        least = min(least, magnitude if magnitude > 0 else _INFINITY)
        most = max(most, magnitude if magnitude < _INFINITY else 0)
    return (least >> _FRACTION_BITS) - _EXPONENT_BIAS, (most >> _FRACTION_BITS) - _EXPONENT_BIAS


def to_safe_scale(points: Matrix, degree: int) -> Scale:
    """Scale a private array in place, for a metric that returns this power of its differences."""
    values = points.data if sparse.issparse(points) else points.reshape(-1)
    least, most = _exponent_range(values.view(np.int64))
    if most - least > _ROOM:
        scale = _close_jumps(values, degree)
        _refuse_vanished_rows(points)
        return scale
    growth = _TOP - most
    values *= math.ldexp(1.0, min(growth, _LARGEST_STEP))
    if growth > _LARGEST_STEP:
        values *= math.ldexp(1.0, growth - _LARGEST_STEP)
    return Scale((-growth * degree,))


def _close_jumps(values: Floats, degree: int) -> Scale:
    """Scale values such as 1 and a fill value of 1e300, whose squares share no range of floats.

    The magnitudes then fall into levels with wide jumps between them. A distance is set by the
    highest level in which its two rows differ, and a ratio of distances of two levels is 0 or
    infinite to within 2 ** -140. Narrowing each jump to 2 ** 200 keeps both facts, and so every
    silhouette and ceiling.
    """
    _, exponents = np.frexp(values)
    present = np.unique(exponents[np.abs(values) > 0])
    # Each exponent comes down by all that is cut out of the jumps under it, and by one common shift
    # that puts the largest at the top.
    cuts = np.maximum(np.diff(present, prepend=present[0]) - _WIDEST_JUMP, 0)
    shifts = np.cumsum(cuts) + (present[-1] - cuts.sum() - _TOP)
    # Zeros and NaN are not among those present, and any shift leaves them as they are.
    positions = np.minimum(np.searchsorted(present, exponents), len(present) - 1)
    np.ldexp(values, -shifts[positions].astype(np.intc), out=values)

    level_starts = np.flatnonzero(cuts)
    limit_exponents = degree * (present - shifts - _INTO_JUMP)[level_starts]
    limits = np.ldexp(1.0, limit_exponents.astype(np.intc))
    level_exponents = degree * shifts[[0, *level_starts]]
    return Scale(tuple(level_exponents.tolist()), tuple(limits.tolist()))


def _refuse_vanished_rows(points: Matrix) -> None:
    """Refuse data with so many levels that the typical row has sunk out of range."""
    if sparse.issparse(points):
        sizes = abs(points).max(axis=1).toarray().ravel()
    else:
        sizes = np.fmax.reduce(abs(points), axis=1)
    if np.median(sizes[sizes > 0]) < _LEAST_TYPICAL:
        raise ValueError(
            f"X spans too many orders of magnitude, up to row {np.nanargmax(sizes)}, for its "
            "distances to fit in float64. Drop the extreme rows, or take logarithms."
        )
