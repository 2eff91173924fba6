"""Metric names, and what each metric asks of the features."""

import math
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.exceptions import DataConversionWarning

from .._base.types import Ints, Matrix, Metric
from .matrix import describe

_ALIASES = {
    "l2": "euclidean",
    "l1": "cityblock",
    "manhattan": "cityblock",
    "matching": "hamming",
    "sokalmichener": "rogerstanimoto",
    "infinity": "chebyshev",
    "p": "minkowski",
}
_MINKOWSKI = {1: "cityblock", 2: "euclidean", math.inf: "chebyshev"}
_BOOLEAN = {"dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"}
_PARAMETERS = {
    "precomputed": set(),
    "haversine": set(),
    "nan_euclidean": {"squared", "missing_values", "copy"},
    "seuclidean": {"V"},
    "mahalanobis": {"VI"},
}
# SciPy's abbreviations are left out: it would fit "se" or "mahal" anew to each block.
_NAMES = {*_BOOLEAN, *_PARAMETERS, "euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine"}
_NAMES |= {"correlation", "minkowski", "braycurtis", "canberra", "hamming"}


def check_metric(metric: Metric, params: dict[str, Any] | None) -> tuple[Metric, dict[str, Any]]:
    """Return the metric under its one internal name, with the parameters that still matter."""
    if not (params is None or isinstance(params, dict)):
        raise TypeError(f"metric_params must be a dict or None, got {params!r}.")
    params = dict(params or {})
    if callable(metric):
        return metric, params
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a name or a callable, got {metric!r}.")
    params = {name: value for name, value in params.items() if value is not None}
    metric = _ALIASES.get(metric, metric)
    if metric not in _NAMES:
        raise ValueError(f"metric must be a callable or one of {sorted(_NAMES)}, got {metric!r}.")
    if metric == "minkowski" and not params.get("p", 2) > 0:
        raise ValueError(f"minkowski needs p above 0, got {params['p']!r}.")
    if metric == "minkowski" and params.get("p", 2) in _MINKOWSKI:
        metric = _MINKOWSKI[params.pop("p", 2)]
    if metric == "euclidean" and params.pop("squared", False):
        metric = "sqeuclidean"
    if metric in _PARAMETERS and (unknown := set(params) - _PARAMETERS[metric]):
        raise TypeError(f"metric={metric!r} takes no parameter {min(unknown)!r}.")
    return metric, params


def check_features(
    X: Matrix, metric: Metric, params: dict[str, Any], used: Ints | None = None
) -> Matrix:
    """Return the features as this metric reads them, or refuse them.

    Rows outside `used` may hold NaN and inf, as those that HDBSCAN labels -3 and -2 do.
    """
    if callable(metric):
        return X  # It may handle missing values. The sweep checks what it returns.
    if metric == "nan_euclidean" and not math.isnan(params.get("missing_values", math.nan)):
        X = np.where(params["missing_values"] == X, np.nan, X)
    _check_finite(X, used, allow_nan=metric == "nan_euclidean")
    if metric == "haversine":
        _check_radians(X)
    elif metric == "correlation":
        _check_varying(X)
    elif metric in _BOOLEAN and X.dtype != bool:
        message = f"Data was converted to boolean for metric {metric}"
        warnings.warn(message, DataConversionWarning, stacklevel=4)
        X = X.astype(bool)
    if params and metric not in _PARAMETERS:
        _try_scipy(metric, params, X.shape[1])
    return X


def _try_scipy(metric: str, params: dict[str, Any], n_features: int) -> None:
    point = np.ones((1, n_features))
    try:
        cdist(point, point, metric, **params)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"metric={metric!r} cannot be computed with the parameters {sorted(params)}: "
            f"{str(error).splitlines()[0]}"
        ) from None


def _check_finite(X: Matrix, used: Ints | None, allow_nan: bool) -> None:
    values = X.data if sparse.issparse(X) else X
    good = ~np.isinf(values) if allow_nan else np.isfinite(values)
    if good.all():
        return
    rows, columns = (
        (axis[~good] for axis in X.tocoo().coords) if values.ndim == 1 else np.where(~good)
    )
    wanted = np.ones(len(rows), bool) if used is None else np.isin(rows, used)
    if wanted.any():
        row, column = rows[wanted][0], columns[wanted][0]
        raise ValueError(
            f"X holds {describe(X[row, column])} in row {row}, column {column}. Drop or impute "
            "it; metric='nan_euclidean' accepts NaN."
        )


def _check_radians(X: Matrix) -> None:
    if X.shape[1] != 2:
        raise ValueError(f"haversine needs latitude and longitude, but X has shape {X.shape}.")
    outside = (np.abs(X) > np.array([np.pi / 2, 2 * np.pi]) + 1e-6).any(axis=1)
    if outside.any():
        row = outside.argmax()
        raise ValueError(
            f"haversine needs (latitude, longitude) in radians, but row {row} holds {X[row]}. "
            "Convert degrees with np.radians(X)."
        )


def _check_varying(X: Matrix) -> None:
    low, high = X.min(axis=1), X.max(axis=1)
    constant = low.toarray() == high.toarray() if sparse.issparse(X) else low == high
    if constant.any():
        raise ValueError(
            f"X is constant in row {constant.argmax()}, so that row has no correlation with any "
            "other. Drop it or use another metric."
        )
