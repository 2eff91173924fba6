"""Distances from new rows to the rows of a fit."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import joblib
import numpy as np
from scipy import sparse

from ..types import Ints, Matrix
from ..validation import Data, count_points, judge_entries
from .blocks import Distances
from .makers import prepare
from .precomputed import read_matrix


def join(fitted: Data, X: Matrix) -> tuple[Distances, Ints]:
    """Return the distances from the rows of X to the fitted points in use, and each row's twin.

    That is the first of those points to which it is equal, or -1. Twins are matched by content,
    as not every metric puts equal rows at distance 0.
    """
    members = np.arange(fitted.n) if fitted.index is None else fitted.index
    if fitted.precomputed:
        rows = np.arange(count_points(X) if X.ndim == 1 else len(X))
        return read_matrix(X, rows).against(members), _given_twins(fitted.X, members, X)
    n, m = fitted.X.shape[0], X.shape[0]
    if sparse.issparse(fitted.X):
        both = sparse.vstack([fitted.X, sparse.csr_array(X)], "csr")
    elif X.shape[1:] != fitted.X.shape[1:]:  # Series of one length meet those of another.
        both = np.fromiter([*fitted.X, *X], object)
    else:
        both = np.concatenate([fitted.X, X.toarray() if sparse.issparse(X) else X])
    index = np.concatenate([members, np.arange(n, n + m)])
    weights = fitted.row_weights.with_new_rows(m)
    data = replace(fitted, X=both, row_weights=weights, index=index, n_fitted=n)
    first: dict[Any, int] = {}
    twins = np.array([first.setdefault(key, i) for i, key in enumerate(_contents(both[index]))])
    everything, new = prepare(data), slice(fitted.n, None)
    distances = Distances.of(everything.points[new], everything.maker, everything.scale)
    targets = everything.points[: fitted.n]
    return distances.against(targets), np.where(twins[new] < fitted.n, twins[new], -1)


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
    if X.dtype.kind == "O":
        return (joblib.hash(repr(row.tolist()) if X.ndim == 2 else row) for row in X)
    if not sparse.issparse(X):
        return (row.tobytes() for row in X + X.dtype.type(0))  # The sum turns -0.0 into 0.0.
    spans = map(slice, X.indptr[:-1], X.indptr[1:])
    return (X.indices[span].tobytes() + X.data[span].tobytes() for span in spans)


def _given_twins(D: Matrix, members: Ints, X: Matrix) -> Ints:
    """Match rows of distances. Only a fitted point at about distance 0 can be a row's twin."""
    twins = np.full(count_points(X) if X.ndim == 1 else len(X), -1)
    if X.ndim == 1:
        if np.array_equal(X, D):
            twins[members] = np.arange(len(members))
        return twins
    tolerance, columns = judge_entries(D)[1], slice(None) if len(members) == X.shape[1] else members
    for r, row in enumerate(X):
        for j in np.flatnonzero(row[columns] <= tolerance):
            if row[members[j]] == 0 if D.ndim == 1 else np.array_equal(row, D[members[j]]):
                twins[r] = j
                break
    return twins
