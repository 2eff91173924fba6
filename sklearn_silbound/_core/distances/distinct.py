"""Repeated rows become one point with a weight."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..jit import kernel
from ..types import Floats, Ints
from ..validation import Weights
from .blocks import Distances
from .joining import have_equal_rows

_ODD = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _digests(values: Floats, pointers: Ints, columns: Any, groups: Ints) -> Any:
    """Hash each row with its group. The sum over entries does not wait for itself."""
    digests = np.empty(len(groups), np.uint64)
    for i in range(len(groups)):
        digest, row = np.uint64(groups[i]), values[pointers[i] : pointers[i + 1]]
        for j in range(len(row)):
            column = np.uint64(j if columns is None else columns[pointers[i] + j])
            bits = np.float64(row[j] + 0.0).view(np.uint64)
            bits = (bits ^ (bits >> np.uint64(32))) * (_ODD + column + column)
            digest += (bits ^ (bits >> np.uint64(29))) * _ODD
        digests[i] = digest
    return digests


class Distinct(NamedTuple):
    """The distinct points of a data set, in an order that depends only on their content."""

    distances: Distances
    #: A row that holds each of them, and the position among them of each row.
    rows: Ints
    inverse: Ints


def distinct(distances: Distances, groups: Ints | None = None, most: float = 1) -> Distinct | None:
    """Merge the equal points within each group, unless over the share `most` of them would remain.

    Given distances have no rows to compare, and relative weights do not add up as counts do.
    """
    points, n, weights = distances.points, distances.n, distances.weights
    if points.ndim != 2 or weights.relative:
        return None
    groups = np.zeros(n, np.intp) if groups is None else groups
    if sparse.issparse(points):
        entries = points.data, points.indptr.astype(np.intp), points.indices
    else:
        entries = points.reshape(-1), np.arange(n + 1) * points.shape[1], None
    digests = _digests(entries[0].astype(np.float64, copy=False), *entries[1:], groups)
    if most < 1 and np.count_nonzero(np.diff(np.sort(digests))) >= most * n:
        return None
    _, rows, inverse = np.unique(digests, return_index=True, return_inverse=True)
    twins = rows[inverse]
    if len(rows) < n and not (
        have_equal_rows(points, points[twins]) and (groups == groups[twins]).all()
    ):
        return None
    merged = distances.take(rows)
    if len(rows) < n:
        counts = weights.by_group(inverse).astype(np.float64)
        merged = merged.with_weights(Weights(len(rows), counts))
    return Distinct(merged, rows, inverse)
