"""Features made ready for arithmetic: private float64 copies."""

from typing import Any

import numpy as np
from scipy import sparse

from ..types import Floats, Matrix
from ..validation import Data


def selected(data: Data) -> Matrix:
    """Return the points in use. The result may be the caller's array."""
    return data.X if data.index is None else data.X[data.index]


def as_floats(X: Matrix) -> Matrix:
    """Return a float64 copy."""
    return X.astype(np.float64) if sparse.issparse(X) else np.array(X, np.float64, order="C")


def centre_of(points: Floats) -> Floats:
    """Return a point amid the data that outliers do not move: a median of a few rows."""
    few = np.sort(points[:: max(1, len(points) // 32)], axis=0)
    return few[len(few) // 2]


def compacted(points: Matrix) -> tuple[Matrix, Any]:
    """Drop the columns in which sparse points store nothing. Return them with those that stay."""
    if not sparse.issparse(points) or points.shape[1] <= points.nnz:
        return points, slice(None)
    columns, indices = np.unique(points.indices, return_inverse=True)
    entries = points.data, indices.astype(points.indptr.dtype), points.indptr
    return sparse.csr_array(entries, (points.shape[0], len(columns) or 1)), columns if len(
        columns
    ) else [0]
