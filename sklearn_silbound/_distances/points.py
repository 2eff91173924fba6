"""Features made ready for arithmetic: private float64 copies."""

import numpy as np
from scipy import sparse

from .._base.types import Floats, Matrix
from .._validation import Data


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
