"""X in any container becomes `Data`."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._base.types import Ints, Matrix, Metric
from .features import check_features
from .labels import Clustering
from .matrix import check_square, count_points, looks_like_distances, refuse_non_finite
from .metrics import MetricSpec, check_metric, spec_of


@dataclass(frozen=True)
class Data:
    """Checked points with their metric. `X` may be the caller's array: never write to it."""

    X: Matrix
    metric: Metric
    params: dict[str, Any]
    #: The number of points in use.
    n: int
    #: The rows of X that are in use, in order. None stands for all of them.
    index: Ints | None = None

    @property
    def precomputed(self) -> bool:
        return self.metric == "precomputed"

    @property
    def spec(self) -> MetricSpec:
        return spec_of(self.metric)

    def take(self, rows: Ints | None) -> "Data":
        """Select or reorder points without touching X. None selects all."""
        if rows is None:
            return self
        return replace(self, n=len(rows), index=rows if self.index is None else self.index[rows])


def check_data(
    X: Any, metric: Metric, params: dict[str, Any] | None, clustering: Clustering | None = None
) -> Data:
    """Check a data set, and that the clustering is one of it, in time linear in n."""
    metric, params = check_metric(metric, params)
    X = as_matrix(X, metric)
    if metric == "precomputed" and X.ndim == 2:
        refuse_non_finite(X.diagonal())  # scikit-learn's checks expect this before the shape.
    n = count_points(X) if metric == "precomputed" else X.shape[0]
    if n < 3:
        raise ValueError(f"A silhouette needs at least 3 points, got n_samples={n}.")
    if clustering is not None:
        clustering.check_length(n)
    if metric != "precomputed":
        X = check_features(X, metric, params, clustering.members if clustering else None)
        if not sparse.issparse(X) and looks_like_distances(X):
            warnings.warn(
                "X looks like a distance matrix, but is being read as features. If it holds "
                "distances, pass metric='precomputed'.",
                stacklevel=3,
            )
    elif X.ndim == 2:
        check_square(X)
    return Data(X, metric, params, n)


def as_matrix(X: Any, metric: Metric) -> Matrix:
    """Return a numeric array, which is a view of X if possible, or a canonical CSR copy."""
    if np.ma.is_masked(X):
        place = tuple(np.argwhere(X.mask)[0].tolist())
        raise ValueError(f"X has a masked entry at {place}. Fill it in with X.filled(...).")
    if isinstance(X, np.ndarray):
        X = np.asarray(X)
    if not (isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and X.ndim <= 2 and X.size):
        X = check_array(X, "csr", ensure_all_finite=False, ensure_2d=False, input_name="X")
    if sparse.issparse(X):
        return _as_csr(X, metric)
    if X.dtype.kind in "mM":
        X = np.where(np.isnat(X), np.nan, 0) if np.isnat(X).any() else X.astype(np.int64)
    elif X.dtype.kind == "O":
        X = X.astype(np.float64)
    if X.ndim == 0 or (X.ndim == 1 and metric != "precomputed"):
        raise ValueError(
            f"Expected a 2D array, but X has shape {X.shape}. Reshape your data with "
            "X.reshape(-1, 1) if it holds one feature, or pass metric='precomputed' if it is a "
            "condensed distance vector."
        )
    if X.itemsize > 8:
        _check_range(X)
    return X


def _check_range(X: Matrix) -> None:
    top, limits = max(X.max(), -X.min()), np.finfo(np.float64)
    if 0 < top < limits.tiny or limits.max < top < np.inf:
        raise ValueError(f"X reaches {top!s}, which is outside the range of float64. Rescale it.")


def _as_csr(X: Any, metric: Metric) -> Matrix:
    if metric == "precomputed":
        raise TypeError(
            "A sparse matrix cannot serve as precomputed distances: its absent entries are not "
            "zero distances, and a silhouette needs every pair. Pass the features, or a dense "
            "matrix of all distances."
        )
    if not spec_of(metric).takes_sparse:
        raise TypeError(f"metric={metric!r} does not take sparse features. Pass X.toarray().")
    X = sparse.csr_array(check_array(X, "csr", ensure_all_finite=False, copy=True))
    X.sum_duplicates()
    X.eliminate_zeros()
    return X
