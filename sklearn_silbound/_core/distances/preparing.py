"""From checked data to its distances: among its own points, or from new rows to those of a fit.

Preparing points shifts and scales them. So new rows are stacked under the fitted ones and both are
prepared together, while all that a metric learns, such as ranges, comes from the fitted rows.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import joblib
import numpy as np
from scipy import sparse

from ..types import Ints, Matrix
from ..validation import Data, count_points, judge_entries
from . import angular, custom, direct, gower, named, precomputed, products
from .blocks import Distances
from .precomputed import read_matrix

#: For each family in the table of metrics, the function that prepares its points.
_PREPARERS = {
    "angular": angular.prepare,
    "custom": custom.prepare,
    "gower": gower.prepare,
    "minkowski": named.prepare_minkowski,
    "nan_euclidean": direct.prepare_nan_euclidean,
    "precomputed": precomputed.prepare,
    "scipy": named.prepare_named,
    "whitening": products.prepare_whitened,
}


def prepare(data: Data) -> Distances:
    """Prepare the distances between the points in use. A call does this once."""
    distances = _PREPARERS[data.spec.family](data)
    distances = replace(distances, symmetric=data.spec.symmetric, index=data.index)
    return distances.with_weights(data.weights)


def join(fitted: Data, X: Matrix) -> tuple[Distances, Ints]:
    """Return the distances from the rows of X to the fitted points in use, and each row's twin.

    That is the first of those points to which it is equal, or -1. Twins are matched by content,
    as not every metric puts equal rows at distance 0.
    """
    if fitted.precomputed:
        return _join_given(fitted, X)
    data = stacked(fitted, X)
    first_with: dict[Any, int] = {}
    contents = _contents(data.X[data.index])
    first = np.array([first_with.setdefault(content, i) for i, content in enumerate(contents)])
    twins = first[fitted.n :]
    twins[twins >= fitted.n] = -1

    both = prepare(data)
    new = Distances.of(both.points[fitted.n :], both.maker, both.scale)
    return new.against(both.points[: fitted.n]), twins


def stacked(fitted: Data, X: Matrix) -> Data:
    """Return the data of the fitted points in use, followed by the rows of X."""
    if sparse.issparse(fitted.X):
        both = sparse.vstack([fitted.X, sparse.csr_array(X)], "csr")
    elif X.shape[1:] != fitted.X.shape[1:]:  # Series of one length meet those of another.
        both = np.fromiter([*fitted.X, *X], object)
    elif sparse.issparse(X):
        both = np.concatenate([fitted.X, X.toarray()])
    else:
        both = np.concatenate([fitted.X, X])
    n_fitted = fitted.X.shape[0]
    n_new = X.shape[0]
    return replace(
        fitted,
        X=both,
        row_weights=fitted.row_weights.with_new_rows(n_new),
        index=np.concatenate([_rows_in_use(fitted), n_fitted + np.arange(n_new)]),
        n_fitted=n_fitted,
    )


def _rows_in_use(data: Data) -> Ints:
    return np.arange(data.n) if data.index is None else data.index


def have_equal_rows(A: Matrix, B: Matrix) -> bool:
    """Tell whether two checked arrays hold the same rows, whatever their dtype and format."""
    if A.shape != B.shape:
        return False
    if sparse.issparse(A) or sparse.issparse(B):
        return (sparse.csr_array(A) != sparse.csr_array(B)).nnz == 0
    if "O" in (A.dtype.kind, B.dtype.kind):
        return list(_contents(A)) == list(_contents(B))
    return np.array_equal(A, B, equal_nan=True)


def _contents(X: Matrix) -> Iterable[Any]:
    """Yield a key for each row, which equal rows share."""
    if sparse.issparse(X):
        spans = map(slice, X.indptr[:-1], X.indptr[1:], strict=True)
        return (X.indices[span].tobytes() + X.data[span].tobytes() for span in spans)
    if X.dtype.kind != "O":
        return (row.tobytes() for row in X + X.dtype.type(0))  # The sum turns -0.0 into 0.0.
    if X.ndim == 2:  # A hash of the cells themselves would also see which are the same object.
        return (joblib.hash(repr(row.tolist())) for row in X)
    return map(joblib.hash, X)


def _join_given(fitted: Data, X: Matrix) -> tuple[Distances, Ints]:
    """Join rows of distances to the fitted points, or a condensed vector like that of the fit."""
    members = _rows_in_use(fitted)
    if X.ndim == 1:
        twins = np.full(count_points(X), -1)
        if np.array_equal(X, fitted.X):
            twins[members] = np.arange(len(members))
    else:
        twins = _twins_of_given_rows(fitted.X, members, X)
    return read_matrix(X, np.arange(len(twins))).against(members), twins


def _twins_of_given_rows(D: Matrix, members: Ints, X: Matrix) -> Ints:
    """Match the rows of X to those of the members in the fitted matrix D."""
    twins = np.full(len(X), -1)
    tolerance = judge_entries(D).tolerance
    columns = slice(None) if len(members) == X.shape[1] else members  # A slice makes no copy.
    for r, row in enumerate(X):
        # Only a fitted point at about distance 0 can be a row's twin.
        for candidate in np.flatnonzero(row[columns] <= tolerance):
            point = members[candidate]
            # A condensed vector has no rows to compare, but is exactly 0 from a point to itself.
            is_twin = row[point] == 0 if D.ndim == 1 else np.array_equal(row, D[point])
            if is_twin:
                twins[r] = candidate
                break
    return twins
