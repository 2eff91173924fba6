"""The one checked problem that every entry point makes at its door.

X is never copied to leave rows out. Noise, rows of weight 0 and samples are an `index` into it, so
that a precomputed matrix is read in place and a metric's scales still come from all rows.
"""

import math
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from ..types import Ints, Matrix, Metric
from .containers import as_matrix, table_columns
from .frames import column_names, declared_order, row_names
from .labels import Clustering, check_labels, respelled
from .matrix import check_square, count_points, describe, looks_like_distances, refuse_non_finite
from .metrics import BadRows, MetricSpec, check_metric, spec_of
from .parameters import Constraints, check_constraints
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

    def take(self, rows: Ints | None) -> Data:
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


@dataclass(frozen=True)
class Problem:
    """All rows of a data set, the family of clusterings in question, and perhaps one clustering."""

    data: Data
    constraints: Constraints
    #: The clustering of the rows, if the call has one.
    labelling: Clustering | None = None
    #: For results: the metric as the caller named it.
    metric_name: str | None = None
    #: For results: the index of the caller's frame.
    row_names: Any = None
    #: For results: the steps of a pipeline that made the data, as in "PCA (2 columns)".
    space: str | None = None
    #: For results: the names of the columns, if they have any.
    columns: list[Any] | None = None
    #: For results: a sentence on the fit that made the clustering.
    note: str | None = None

    @property
    def clustering(self) -> Clustering:
        """The labelling, for a call that needs one."""
        if self.labelling is None:
            raise ValueError("labels must hold one label for each point, but is None.")
        return self.labelling

    @property
    def members(self) -> Ints | None:
        """The rows that count: those that are not noise and have weight. None stands for all."""
        if self.labelling is None:
            return self.data.weights.counted_rows
        return self.labelling.members

    @cached_property
    def used(self) -> Data:
        """The data of the members."""
        return self.data.take(self.members)

    def labelled(self, labels: Any, noise: bool = True) -> Problem:
        """Return the problem with this clustering of its rows."""
        order = declared_order(labels)
        clustering = check_labels(respelled(labels), self.data.weights, noise=noise, order=order)
        return replace(self, labelling=clustering)

    def admitted(self) -> Problem:
        """Return the problem, unless its clustering has no score or is outside the family."""
        self.constraints.admit(self.clustering)
        return self

    def spread(self, values: Any, fill: Any = 0) -> Any:
        """Return the members' values in a new array over all rows."""
        spread = np.full(self.data.n, fill, values.dtype)
        rows = slice(None) if self.members is None else self.members
        spread[rows] = values
        return spread


def check_problem(
    X: Any,
    metric: Metric,
    params: dict[str, Any] | None,
    *,
    labels: Any = None,
    noise: bool = True,
    sample_weight: Any = None,
    min_cluster_size: Any = 1,
    max_clusters: Any = None,
    cluster_sizes: Any = None,
    labels_follow: bool = False,
) -> Problem:
    """Check an entry point's arguments. With `noise`, negative labels stand for no cluster.

    If `labels_follow`, they may leave rows as noise that cannot be measured. Those are then no
    members, and `check_members` must see each later clustering.
    """
    data = read_data(X, metric, params, sample_weight)
    check_points(data)
    constraints = check_constraints(
        data.weights.total, min_cluster_size, max_clusters, cluster_sizes
    )
    problem = Problem(
        data,
        constraints,
        metric_name=name_of_metric(metric, params),
        row_names=row_names(X),
        columns=column_names(X),
    )
    if labels is not None:
        problem = problem.labelled(labels, noise)
    if data.precomputed:
        return problem
    if labels_follow and not callable(metric):
        labels = np.full(data.n, -1)
        labels[readable_rows(data, np.arange(data.n))] = 0
        problem = problem.labelled(labels)
    # The features come last, because the labels say which rows are noise and may hold anything.
    features = check_features(data.X, data.metric, data.params, problem.members, column_names(X))
    if features is data.X:
        return problem
    return replace(problem, data=replace(data, X=features))


def check_members(problem: Problem, members: Ints | None, names: list | None = None) -> None:
    """Refuse these members, if they hold a row that `labels_follow` has set aside."""
    if problem.labelling is not None and problem.labelling.coverage < 1:
        check_features(problem.data.X, problem.data.metric, problem.data.params, members, names)


def name_of_metric(metric: Metric, params: dict[str, Any] | None) -> str:
    """Name a metric for a printed result."""
    if callable(metric):
        function = getattr(metric, "func", metric)  # A partial has no name of its own.
        return getattr(function, "__name__", type(metric).__name__)
    params = params or {}
    if params.get("squared"):
        return f"squared {metric}"
    if metric == "minkowski" and params.get("p"):
        return f"minkowski (p={params['p']})"
    return metric


def check_features(
    X: Matrix, metric: Metric, params: dict[str, Any], used: Ints | None, names: list | None
) -> Matrix:
    """Return the features as this metric reads them, or refuse them.

    Rows outside `used` may hold anything, as those that HDBSCAN labels -3 and -2 hold NaN and inf.
    `names` are those of the columns, if they have any.
    """
    if callable(metric):
        return X  # It may handle missing values. The sweep checks what it returns.
    spec = spec_of(metric)
    missing_mark = params.get("missing_values", math.nan)
    if not math.isnan(missing_mark):
        X = np.where(missing_mark == X, np.nan, X)
    _check_finite(X, used, spec.takes_nan, names)
    if spec.refuses:
        measured = X[:, params["weights"] > 0] if spec.takes_tables else X
        _refuse_rows(spec.refuses(measured), used)
    if spec.boolean and X.dtype != bool:
        message = f"Data was converted to boolean for metric {metric}"
        warnings.warn(message, DataConversionWarning, stacklevel=5)
        X = X.astype(bool)
    if "w" in params:
        _check_feature_weights(params["w"], X.shape[1])
    return X


def _check_finite(X: Matrix, used: Ints | None, takes_nan: bool, names: list | None) -> None:
    values = X.data if sparse.issparse(X) else X
    good = ~np.isinf(values) if takes_nan else np.isfinite(values)
    if good.all():
        return
    if sparse.issparse(X):
        rows, columns = (axis[~good] for axis in X.tocoo().coords)
    else:
        rows, columns = np.nonzero(~good)
    if used is not None:
        in_use = np.isin(rows, used)
        rows = rows[in_use]
        columns = columns[in_use]
    if not len(rows):
        return
    row = rows[0]
    column = int(columns[0])
    name = column if names is None else names[column]
    raise ValueError(
        f"Input X contains {describe(X[row, column])} in row {row}, column {name!r}. Drop or "
        "impute it. The metrics 'gower' and 'nan_euclidean' accept missing values."
    )


def _refuse_rows(bad: BadRows, used: Ints | None) -> None:
    rows = np.flatnonzero(bad.flags) if used is None else used[bad.flags[used]]
    if len(rows):
        raise ValueError(bad.message.format(row=rows[0]))


def _check_feature_weights(given: Any, n_features: int) -> None:
    w = np.asarray(given, np.float64)
    if w.shape != (n_features,) or not (np.isfinite(w).all() and w.min() >= 0 and w.any()):
        raise ValueError(
            f"w must hold a finite weight of 0 or more for each of the {n_features} features, "
            f"and not all 0. Got {w}."
        )


def readable_rows(data: Data, rows: Ints) -> Ints:
    """Drop the rows that the metric cannot place. Only noise rows can be such."""
    X = data.X[rows]
    if sparse.issparse(X):
        good = np.ones(len(rows), bool)
        good[X.tocoo().row[~np.isfinite(X.data)]] = False
    elif data.spec.takes_nan:
        good = ~np.isinf(X).any(axis=1)
    else:
        good = np.isfinite(X).all(axis=1)
    if data.spec.refuses:
        good &= ~data.spec.refuses(X)[0]
    return rows[good]
