"""The one checked problem that every entry point makes at its door."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..types import Ints, Metric
from .constraints import Constraints, check_constraints
from .data import Data, check_points, read_data
from .features import check_features
from .frames import column_names, row_names
from .labels import Clustering, check_labels, respelled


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

    def labelled(self, labels: Any, noise: bool = True) -> "Problem":
        """Return the problem with this clustering of its rows."""
        clustering = check_labels(respelled(labels), self.data.weights, noise=noise)
        return replace(self, labelling=clustering)

    def admitted(self) -> "Problem":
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
) -> Problem:
    """Check an entry point's arguments. With `noise`, negative labels stand for no cluster."""
    data = read_data(X, metric, params, sample_weight)
    check_points(data)
    constraints = check_constraints(
        data.weights.total, min_cluster_size, max_clusters, cluster_sizes
    )
    problem = Problem(
        data, constraints, metric_name=name_of_metric(metric, params), row_names=row_names(X)
    )
    if labels is not None:
        problem = problem.labelled(labels, noise)
    if data.precomputed:
        return problem
    # The features come last, because the labels say which rows are noise and may hold anything.
    features = check_features(data.X, data.metric, data.params, problem.members, column_names(X))
    if features is data.X:
        return problem
    return replace(problem, data=replace(data, X=features))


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
