"""Series, strings and other objects, which only a callable metric can measure.

The function gets each object in the form in which the caller holds it, except that the rows of a
numeric table are arrays. Objects are copied, since the function may change its arguments.
"""

from copy import deepcopy
from typing import Any

import numpy as np
from scipy import sparse

from ..types import Matrix
from .columns import read_columns
from .frames import is_frame, refuse_container, without_dictionaries


def read_objects(X: Any) -> Matrix | None:
    """Return an array of the objects, or None if X is a table of numbers."""
    X = without_dictionaries(X)
    try:
        values = np.asarray(X)
    except ValueError:  # The objects differ in length.
        return _one_by_one(X)
    if values.ndim == 0 or not values.size:
        return None
    if values.ndim != 2:
        return values if values.dtype.kind in "biuf" else _one_by_one(X)
    if values.dtype.kind in "biufmM":
        return None
    table = np.array(X, object)
    if all(column.values.dtype.kind in "biuf" for column in read_columns(table)):
        return None
    return deepcopy(table)


def read_later_objects(X: Any, fitted: Matrix) -> Matrix | None:
    """Return new objects in the form of the fitted ones, or None if reading them as usual does so.

    Lists of one length look like a table, and a single list always does.
    """
    refuse_container(X)
    if is_frame(X) or sparse.issparse(X) or sparse.issparse(fitted):
        return None
    if isinstance(X, str) or not hasattr(X, "__len__") or not len(X):
        return None
    if fitted.ndim == 1:
        return _one_by_one(X) if fitted.dtype == object else None
    objects = read_objects(X)
    if objects is None or objects.ndim != 1 or objects.dtype != object:
        return None
    # The fit saw series of one length, which the function got as arrays.
    dtype = object if fitted.dtype == object else None
    return np.fromiter((np.asarray(series, dtype) for series in objects), object)


def _one_by_one(X: Any) -> Matrix:
    """Return a vector with a copy of each object."""
    objects = X.to_pylist() if hasattr(X, "to_pylist") else list(X)
    return np.fromiter(deepcopy(objects), object)
