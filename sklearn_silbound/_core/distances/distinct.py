"""Repeated rows become one point with a weight.

Rows are grouped by a 64-bit digest of their content, and each group is then checked to be truly
equal. `np.unique(axis=0)` would sort whole rows, which is far slower, and takes no sparse ones.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..jit import kernel
from ..types import Floats, Ints, Matrix
from ..validation import Weights
from .blocks import Distances
from .preparing import have_equal_rows

#: 2^64 over the golden ratio. It is odd, so multiplying by it mixes the bits and loses none.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Distinct(NamedTuple):
    """The distinct points of a data set, in an order that depends only on their content."""

    distances: Distances
    #: A row that holds each of them.
    rows: Any
    #: The position among them of each row.
    inverse: Any

    @classmethod
    def unmerged(cls, distances: Distances) -> Distinct:
        """Return all points as they are."""
        return cls(distances, slice(None), slice(None))


def distinct(distances: Distances, groups: Ints | None = None, most: float = 1) -> Distinct:
    """Merge the equal points within each group, unless over the share `most` of them would remain.

    Given distances have no rows to compare, and relative weights do not add up as counts do.
    """
    points = distances.points
    n = distances.n
    if points.ndim != 2 or distances.weights.relative:
        return Distinct.unmerged(distances)
    if groups is None:
        groups = np.zeros(n, np.intp)

    digests = _digests_of(points, groups)
    # Counting the digests needs only a plain sort, which is all that most data pays for.
    if most < 1 and np.count_nonzero(np.diff(np.sort(digests))) >= most * n:
        return Distinct.unmerged(distances)
    _, rows, inverse = np.unique(digests, return_index=True, return_inverse=True)
    if len(rows) == n:
        return Distinct(distances.take(rows), rows, inverse)

    # Different rows may share a digest. That is so rare that merging is then given up.
    twins = rows[inverse]
    if not (have_equal_rows(points, points[twins]) and (groups == groups[twins]).all()):
        return Distinct.unmerged(distances)
    counts = distances.weights.by_group(inverse).astype(np.float64)
    merged = distances.take(rows).with_weights(Weights(len(rows), counts))
    return Distinct(merged, rows, inverse)


def _digests_of(points: Matrix, groups: Ints) -> NDArray[np.uint64]:
    if sparse.issparse(points):
        values = points.data
        pointers = points.indptr.astype(np.intp)
        columns = points.indices
    else:
        values = points.reshape(-1)
        pointers = np.arange(len(points) + 1) * points.shape[1]
        columns = None
    digests = groups.astype(np.uint64)
    _add_to_digests(values.astype(np.float64, copy=False), pointers, columns, digests)
    return digests


@kernel
def _add_to_digests(values: Floats, pointers: Ints, columns: Any, digests: Any) -> None:
    """Add a hash of each row to its entry in `digests`.

    Row i is values[pointers[i] : pointers[i + 1]]. `columns` holds each value's column, or is None
    for dense rows. Each entry is mixed on its own and then added, so none waits for the last.
    """
    for i in range(len(digests)):
        digest = digests[i]
        row = values[pointers[i] : pointers[i + 1]]
        for j in range(len(row)):
            column = np.uint64(j if columns is None else columns[pointers[i] + j])
            bits = np.float64(row[j] + 0.0).view(np.uint64)  # The sum turns -0.0 into 0.0.
            # Each shift brings high bits down, since a product only carries low bits up.
            bits = (bits ^ (bits >> np.uint64(32))) * (_MIXER + column + column)
            bits = (bits ^ (bits >> np.uint64(29))) * _MIXER
            # Without the last one, the terms of one-hot rows would be nearly linear in the column.
            digest += bits ^ (bits >> np.uint64(32))
        digests[i] = digest
