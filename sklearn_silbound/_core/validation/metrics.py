"""The table of metrics. A new metric takes a row here, and a block maker in `distances`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..types import Matrix, Metric


@dataclass(frozen=True)
class MetricSpec:
    """What the package knows of one metric."""

    #: The metrics of one family are prepared by one function, which `distances.makers` names.
    family: str
    aliases: tuple[str, ...] = ()
    #: None stands for any.
    parameters: tuple[str, ...] | None = ()
    #: If it sees only the differences between rows: the power of them that it returns.
    degree: int | None = None
    takes_sparse: bool = True
    takes_nan: bool = False
    #: Whether it reads text, categories and dates as they are.
    takes_tables: bool = False
    symmetric: bool = True
    boolean: bool = False
    #: Finds the rows that it cannot measure, and says why.
    refuses: Callable[[Matrix], tuple[Any, str]] | None = None

    @property
    def sees_differences(self) -> bool:
        """Whether a column can be shifted without changing any distance."""
        return self.degree is not None


def _outside_radians(X: Matrix) -> tuple[Any, str]:
    if X.shape[1] != 2:
        raise ValueError(f"haversine needs latitude and longitude, but X has shape {X.shape}.")
    return (np.abs(X) > np.array([np.pi / 2, 2 * np.pi]) + 1e-6).any(axis=1), (
        "haversine needs (latitude, longitude) in radians, but row {} is out of their range. "
        "Convert degrees with np.radians(X)."
    )


def _constant_rows(X: Matrix) -> tuple[Any, str]:
    low, high = X.min(axis=1), X.max(axis=1)
    return low.toarray().ravel() == high.toarray().ravel() if sparse.issparse(X) else low == high, (
        "X is constant in row {}, so that row has no correlation with any other. Drop it or use "
        "another metric."
    )


def _empty_rows(X: Matrix) -> tuple[Any, str]:
    return np.isnan(X).all(axis=1), (
        "Row {} of X has no value in any column, so it has no distance to the others. Drop such "
        "rows, as with X.dropna(how='all')."
    )


_W = ("w",)
# SciPy's abbreviations are left out: it would fit "se" or "mahal" anew to each block.
METRICS = {
    "euclidean": MetricSpec("minkowski", ("l2",), ("w", "squared"), degree=1),
    "sqeuclidean": MetricSpec("minkowski", (), _W, degree=2),
    "cityblock": MetricSpec("minkowski", ("l1", "manhattan"), _W, degree=1),
    "chebyshev": MetricSpec("minkowski", ("infinity",), _W, degree=1),
    "minkowski": MetricSpec("minkowski", ("p",), ("p", "w"), degree=1),
    "nan_euclidean": MetricSpec(
        "nan_euclidean",
        parameters=("squared", "missing_values", "copy"),
        degree=1,
        takes_sparse=False,
        takes_nan=True,
    ),
    "seuclidean": MetricSpec("whitening", (), ("V",), degree=1, takes_sparse=False),
    "mahalanobis": MetricSpec("whitening", (), ("VI", "V"), degree=1, takes_sparse=False),
    "cosine": MetricSpec("angular", (), _W),
    "correlation": MetricSpec("angular", (), _W, refuses=_constant_rows),
    "haversine": MetricSpec("haversine", takes_sparse=False, refuses=_outside_radians),
    "braycurtis": MetricSpec("scipy", (), _W),
    "canberra": MetricSpec("scipy", (), _W),
    "hamming": MetricSpec("scipy", ("matching",), _W, degree=0),
    "dice": MetricSpec("scipy", (), _W, boolean=True),
    "jaccard": MetricSpec("scipy", (), _W, boolean=True),
    "rogerstanimoto": MetricSpec("scipy", ("sokalmichener",), _W, boolean=True),
    "russellrao": MetricSpec("scipy", (), _W, boolean=True),
    "sokalsneath": MetricSpec("scipy", (), _W, boolean=True),
    "yule": MetricSpec("scipy", (), _W, boolean=True),
    "gower": MetricSpec(
        "gower",
        parameters=("weights", "categorical"),
        takes_sparse=False,
        takes_nan=True,
        takes_tables=True,
        refuses=_empty_rows,
    ),
    "precomputed": MetricSpec("precomputed", parameters=("p",), symmetric=False),
}
_CALLABLE = MetricSpec("custom", parameters=None, takes_nan=True, symmetric=False)
_NAMES = {alias: name for name, spec in METRICS.items() for alias in (name, *spec.aliases)}
_POWERS = {1: "cityblock", 2: "euclidean", math.inf: "chebyshev"}


def spec_of(metric: Metric) -> MetricSpec:
    """Return a metric's row. An unknown name, which `check_metric` refuses, has none of its own."""
    return METRICS[_NAMES[metric]] if isinstance(metric, str) and metric in _NAMES else _CALLABLE


def check_metric(metric: Metric, params: dict[str, Any] | None) -> tuple[Metric, dict[str, Any]]:
    """Return the metric under its one internal name, with the parameters that still matter."""
    if not (params is None or isinstance(params, dict)):
        raise TypeError(f"metric_params must be a dict or None, got {params!r}.")
    params = dict(params or {})
    if callable(metric):
        return metric, params
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a name or a callable, got {metric!r}.")
    if metric not in _NAMES:
        raise ValueError(f"metric must be a callable or one of {sorted(METRICS)}, got {metric!r}.")
    params = {name: value for name, value in params.items() if value is not None}
    metric = _NAMES[metric]
    if unknown := set(params).difference(METRICS[metric].parameters or ()):
        raise TypeError(
            f"Got an unexpected keyword {min(unknown)!r}, which is no parameter of "
            f"metric={metric!r} either."
        )
    if metric == "precomputed":  # Callers such as DBSCAN pass their `p` along with any metric.
        return metric, {}
    if metric == "minkowski" and not params.get("p", 2) > 0:
        raise ValueError(f"minkowski needs p above 0, got {params['p']!r}.")
    if metric == "minkowski" and params.get("p", 2) in _POWERS:
        metric = _POWERS[params.pop("p", 2)]
    if metric == "euclidean" and params.pop("squared", False):
        metric = "sqeuclidean"
    return metric, params
