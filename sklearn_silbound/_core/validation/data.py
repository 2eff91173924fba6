"""Checked points with their metric and weights.

X is never copied to leave rows out. Noise, rows of weight 0 and samples are an `index` into it, so
that a precomputed matrix is read in place and a metric's scales still come from all rows.
"""

import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..types import Ints, Matrix, Metric
from .containers import as_matrix, table_columns
from .matrix import check_square, count_points, looks_like_distances, refuse_non_finite
from .metrics import MetricSpec, check_metric, spec_of
from .table import Encoding, encode_table
from .weights import Weights, check_weights


@dataclass(frozen=True)
class Data:
    """Checked points with their metric. `X` may be the caller's array: never write to it."""

    X: Matrix
    metric: Metric
    params: dict[str, Any]
    #: The weights of all rows of X, in use or not.
    row_weights: Weights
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
    def n(self) -> int:
        """The number of rows in use."""
        return self.row_weights.n if self.index is None else len(self.index)

    @cached_property
    def weights(self) -> Weights:
        """The weights of the rows in use."""
        return self.row_weights.take(self.index)

    def take(self, rows: Ints | None) -> "Data":
        """Select or reorder points without touching X. None selects all."""
        if rows is None:
            return self
        if self.index is not None:
            rows = self.index[rows]
        return replace(self, index=rows)

    def reference(self) -> tuple[Matrix, Weights]:
        """Return the rows, in use or not, to which a metric fits its scales, with their weights."""
        X = self.X[: self.n_fitted]
        unusable = np.isinf(X) if self.spec.takes_nan else ~np.isfinite(X)
        has_weight = self.row_weights.values[: len(X)] > 0
        rows = np.flatnonzero(has_weight & ~unusable.any(axis=1))
        return X[rows], self.row_weights.take(rows)


def read_data(X: Any, metric: Metric, params: dict[str, Any] | None, sample_weight: Any) -> Data:
    """Read X, its metric and its weights. The values of the features are checked later."""
    metric, params = check_metric(metric, params)
    if spec_of(metric).takes_tables:
        columns = table_columns(X, metric)
        weights = check_weights(sample_weight, len(columns[0].missing))
        X, encoding, params = encode_table(columns, params, weights.counted_rows)
    else:
        X, encoding = as_matrix(X, metric)
        if metric == "precomputed" and X.ndim == 2:
            refuse_non_finite(X.diagonal())  # scikit-learn's checks expect this before the shape.
        n = count_points(X) if metric == "precomputed" else X.shape[0]
        weights = check_weights(sample_weight, n)
    return Data(X, metric, params, weights, encoding)


def check_points(data: Data) -> None:
    """Refuse data that has no silhouette, and warn of distances that are taken for features."""
    X = data.X
    n_points = data.row_weights.n_points
    if n_points < 3:
        raise ValueError(f"A silhouette needs at least 3 points, got n_samples={n_points}.")
    if data.precomputed:
        if X.ndim == 2:
            check_square(X)
    elif not sparse.issparse(X) and looks_like_distances(X):
        warnings.warn(
            "X looks like a distance matrix, but is being read as features. If it holds "
            "distances, pass metric='precomputed'.",
            stacklevel=4,
        )
