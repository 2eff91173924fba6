"""Features made ready for arithmetic: private float64 copies."""

from typing import Any

import numpy as np
from scipy import sparse

from ..types import Floats, Matrix
from ..validation import Data

#: The median of about this many rows is central enough, and costs next to nothing.
_CENTRE_ROWS = 32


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
