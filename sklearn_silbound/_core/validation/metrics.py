"""The table of metrics. A new metric takes a row here, and a block maker in `distances`."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..types import Matrix, Metric


class BadRows(NamedTuple):
    """The rows that a metric cannot measure."""

    flags: NDArray[np.bool_]
    #: The refusal, with a place for the number of the first such row.
    message: str


@dataclass(frozen=True)
class MetricSpec:
    """What the package knows of one metric."""

    #: The metrics of one family are prepared by one function, which `distances.makers` names.
    family: str
    aliases: tuple[str, ...] = ()
    #: The names of its parameters. None stands for any.
    parameters: tuple[str, ...] | None = ()
    #: If it sees only the differences between rows: the power of them that it returns.
    degree: int | None = None
    takes_sparse: bool = True
    takes_nan: bool = False
    #: Whether it reads text, categories and dates as they are.
    takes_tables: bool = False
    symmetric: bool = True
    #: Whether it sees only which entries are not 0.
    boolean: bool = False
    #: Finds the rows that it cannot measure, if there can be any.
    refuses: Callable[[Matrix], BadRows] | None = None

    @property
    def sees_differences(self) -> bool:
        """Whether a column can be shifted without changing any distance."""
        return self.degree is not None


def _outside_radians(X: Matrix) -> BadRows:
    if X.shape[1] != 2:
        raise ValueError(f"haversine needs latitude and longitude, but X has shape {X.shape}.")
    limits = np.array([np.pi / 2, 2 * np.pi]) + 1e-6  # With room for single precision.
    return BadRows(
        (np.abs(X) > limits).any(axis=1),
        "haversine needs (latitude, longitude) in radians, but row {row} is out of their range. "
        "Convert degrees with np.radians(X).",
    )


def _constant_rows(X: Matrix) -> BadRows:
    lowest = X.min(axis=1)
    highest = X.max(axis=1)
    if sparse.issparse(X):
        lowest = lowest.toarray().ravel()
        highest = highest.toarray().ravel()
    return BadRows(
        lowest == highest,
        "X is constant in row {row}, so that row has no correlation with any other. Drop it or use "
        "another metric.",
    )


def _no_distributions(X: Matrix) -> BadRows:
    return BadRows(
        (X < 0).any(axis=1) | ~X.any(axis=1),
        "jensenshannon compares shares, but row {row} of X has a negative entry or only zeros. "
        "Drop it or use another metric.",
    )


def _empty_rows(X: Matrix) -> BadRows:
    return BadRows(
        np.isnan(X).all(axis=1),
        "Row {row} of X has no value in any column, so it has no distance to the others. Drop such "
        "rows, as with X.dropna(how='all').",
    )


#: SciPy's metrics that give each feature a weight `w`, and those of them that read booleans.
_SCIPY = MetricSpec("scipy", parameters=("w",))
_BOOLEAN = replace(_SCIPY, boolean=True)
_MINKOWSKI = MetricSpec("minkowski", parameters=("w",), degree=1)
_WHITENING = MetricSpec("whitening", degree=1, takes_sparse=False)

# SciPy's abbreviations are left out: it would fit "se" or "mahal" anew to each block.
METRICS = {
    "euclidean": replace(_MINKOWSKI, aliases=("l2",), parameters=("w", "squared")),
    "sqeuclidean": replace(_MINKOWSKI, degree=2),
    "cityblock": replace(_MINKOWSKI, aliases=("l1", "manhattan")),
    "chebyshev": replace(_MINKOWSKI, aliases=("infinity",)),
    "minkowski": replace(_MINKOWSKI, aliases=("p",), parameters=("p", "w")),
    "nan_euclidean": MetricSpec(
        "nan_euclidean",
        parameters=("squared", "missing_values", "copy"),
        degree=1,
        takes_sparse=False,
        takes_nan=True,
    ),
    "seuclidean": replace(_WHITENING, parameters=("V",)),
    "mahalanobis": replace(_WHITENING, parameters=("VI", "V")),
    "cosine": MetricSpec("angular", parameters=("w",)),
    "correlation": MetricSpec("angular", parameters=("w",), refuses=_constant_rows),
    "haversine": MetricSpec("scipy", takes_sparse=False, refuses=_outside_radians),
    "jensenshannon": MetricSpec("scipy", takes_sparse=False, refuses=_no_distributions),
    "braycurtis": _SCIPY,
    "canberra": _SCIPY,
    "hamming": replace(_SCIPY, aliases=("matching",), degree=0),
    "dice": _BOOLEAN,
    "jaccard": _BOOLEAN,
    "rogerstanimoto": replace(_BOOLEAN, aliases=("sokalmichener",)),
    "russellrao": _BOOLEAN,
    "sokalsneath": _BOOLEAN,
    "yule": _BOOLEAN,
    "gower": MetricSpec(
        "gower",
        parameters=("weights", "categorical", "asymmetric"),
        takes_sparse=False,
        takes_nan=True,
        takes_tables=True,
        refuses=_empty_rows,
    ),
    "precomputed": MetricSpec("precomputed", parameters=("p",), symmetric=False),
}
_CALLABLE = MetricSpec("custom", parameters=None, takes_nan=True, symmetric=False)
_NAMES = {alias: name for name, spec in METRICS.items() for alias in (name, *spec.aliases)}
_NAMED_POWERS = {1: "cityblock", 2: "euclidean", math.inf: "chebyshev"}


def spec_of(metric: Metric) -> MetricSpec:
    """Return a metric's row. An unknown name, which `check_metric` refuses, has none of its own."""
    if isinstance(metric, str) and metric in _NAMES:
        return METRICS[_NAMES[metric]]
    return _CALLABLE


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
    metric = _NAMES[metric]
    params = {name: value for name, value in params.items() if value is not None}
    unknown = set(params).difference(METRICS[metric].parameters or ())
    if unknown:
        raise TypeError(
            f"Got an unexpected keyword {min(unknown)!r}, which is no parameter of "
            f"metric={metric!r} either."
        )
    if metric == "precomputed":  # Callers such as DBSCAN pass their `p` along with any metric.
        return metric, {}

    # A metric that equals a plainer one takes that one's name, and so its faster paths.
    if metric == "minkowski":
        p = params.get("p", 2)
        if not p > 0:
            raise ValueError(f"minkowski needs p above 0, got {p!r}.")
        if p in _NAMED_POWERS:
            metric = _NAMED_POWERS[p]
            params.pop("p", None)
    if metric == "euclidean" and params.pop("squared", False):
        metric = "sqeuclidean"
    return metric, params
