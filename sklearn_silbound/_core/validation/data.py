"""Checked points with their metric and weights."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from ..types import Floats, Ints, Matrix, Metric
from .containers import Encoding, as_matrix
from .matrix import check_square, count_points, looks_like_distances, refuse_non_finite
from .metrics import MetricSpec, check_metric, spec_of
from .parameters import are_whole, check_weights
from .table import settle_table


@dataclass(frozen=True)
class Data:
    """Checked points with their metric. `X` may be the caller's array: never write to it."""

    X: Matrix
    metric: Metric
    params: dict[str, Any]
    #: The number of points in use.
    n: int
    #: The weight of every row of X. None stands for 1 each.
    row_weights: Floats | None = None
    encoding: Encoding = field(default_factory=dict)
    #: The rows of X that are in use, in order. None stands for all of them.
    index: Ints | None = None
    #: If X holds fitted rows followed by new ones: the number of the former.
    n_fitted: int | None = None

    @property
    def precomputed(self) -> bool:
        return self.metric == "precomputed"

    @property
    def spec(self) -> MetricSpec:
        return spec_of(self.metric)

    @property
    def weights(self) -> Floats | None:
        """The weights of the points in use."""
        if self.row_weights is None or self.index is None:
            return self.row_weights
        return self.row_weights[self.index]

    @property
    def total(self) -> float:
        """The weight of the points in use, which is an int if all weights are whole."""
        if (weights := self.weights) is None:
            return self.n
        return int(weights.sum()) if are_whole(weights) else float(weights.sum())

    def take(self, rows: Ints | None) -> "Data":
        """Select or reorder points without touching X. None selects all."""
        if rows is None:
            return self
        return replace(self, n=len(rows), index=rows if self.index is None else self.index[rows])

    def reference(self) -> tuple[Matrix, Floats | None]:
        """Return the rows, in use or not, to which a metric fits its scales, with their weights."""
        X = self.X[: self.n_fitted]
        kept = ~(np.isinf(X) if self.spec.takes_nan else ~np.isfinite(X)).any(axis=1)
        if self.row_weights is None:
            return X[kept], None
        kept &= self.row_weights[: len(X)] > 0
        return X[kept], self.row_weights[: len(X)][kept]


def read_data(X: Any, metric: Metric, params: dict[str, Any] | None, sample_weight: Any) -> Data:
    """Check all but the values of the features, in time linear in n."""
    metric, params = check_metric(metric, params)
    X, encoding = as_matrix(X, metric)
    if spec_of(metric).takes_tables:
        encoding, params = settle_table(encoding, params)
    if metric == "precomputed" and X.ndim == 2:
        refuse_non_finite(X.diagonal())  # scikit-learn's checks expect this before the shape.
    n = count_points(X) if metric == "precomputed" else X.shape[0]
    data = Data(X, metric, params, n, check_weights(sample_weight, n), encoding)
    if (count := n if data.weights is None else np.ceil(data.weights).sum()) < 3:
        raise ValueError(f"A silhouette needs at least 3 points, got n_samples={count:.0f}.")
    if metric == "precomputed":
        if X.ndim == 2:
            check_square(X)
    elif not sparse.issparse(X) and looks_like_distances(X):
        warnings.warn(
            "X looks like a distance matrix, but is being read as features. If it holds "
            "distances, pass metric='precomputed'.",
            stacklevel=4,
        )
    return data
