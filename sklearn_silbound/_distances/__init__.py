"""Checked data becomes a source of distance blocks."""

import numpy as np
from scipy import sparse

from .._base.types import Floats, Matrix
from .._validation import Data, count_points
from .angular import Angular
from .blocks import Source
from .direct import Direct, Haversine, NanEuclidean
from .external import Custom, Named
from .points import as_floats, centre_of, scaled_points, selected, unit_points, weighted_points
from .precomputed import Precomputed
from .products import DenseProducts, SparseProducts

__all__ = [
    "Precomputed",
    "Source",
    "centre_of",
    "is_angular",
    "make_source",
    "minkowski_source",
    "scaled_points",
    "unit_points",
]

#: Up to this many features, direct differences are faster than a matrix product.
_FEW_FEATURES = 8
#: The metrics that see only differences, each with the power of them that it returns.
_DEGREES = {"euclidean": 1, "sqeuclidean": 2, "cityblock": 1, "chebyshev": 1, "minkowski": 1}


def make_source(data: Data, n_fitted: int | None = None) -> Source:
    """Return the fastest exact source. With `n_fitted`, only that many points are targets."""
    metric, params, index = data.metric, data.params, data.index
    n_targets = n_fitted or data.n
    if data.precomputed:
        return Precomputed(data.X, count_points(data.X), index)
    if callable(metric):
        X = selected(data)
        points = as_floats(X) if X.dtype.kind == "f" else X.copy()
        return Custom(points, n_targets, metric, params, index)
    if is_angular(data):
        points, empty = unit_points(data)
        return Angular(minkowski_source(points, n_targets, "sqeuclidean"), empty)
    if metric == "haversine":
        return Haversine(as_floats(selected(data)), n_targets)
    source: Source
    if metric in ("seuclidean", "mahalanobis"):
        points, weights, exponent = weighted_points(data, n_fitted)
        if weights.ndim == 1 or _is_well_conditioned(weights):
            source = DenseProducts(points, n_targets, True, weights)
        else:
            source = Named(points, n_targets, metric, {"VI": weights}, index)
    elif metric == "nan_euclidean":
        root = not params.get("squared", False)
        points, exponent = scaled_points(data)
        source = NanEuclidean(points, n_targets, root, index)
        exponent *= 1 if root else 2
    elif metric in _DEGREES:
        points, exponent = scaled_points(data)
        if params or (metric == "chebyshev" and sparse.issparse(points)):
            source = Named(points, n_targets, metric, params, index)
        else:
            source = minkowski_source(points, n_targets, metric)
        exponent *= _DEGREES[metric]
    else:
        X = selected(data)
        return Named(X if X.dtype == bool else as_floats(X), n_targets, metric, params, index)
    source.exponent = exponent
    return source


def is_angular(data: Data) -> bool:
    """Tell whether the distance is half the squared distance between `unit_points`."""
    centred = data.metric == "correlation" and not sparse.issparse(data.X)
    return not data.params and (data.metric == "cosine" or centred)


def minkowski_source(points: Matrix, n_targets: int, metric: str) -> Source:
    """Return a source for a metric of plain differences, on points at a safe scale."""
    if sparse.issparse(points):
        return SparseProducts(points, n_targets, metric)
    if metric.endswith("euclidean") and points.shape[1] > _FEW_FEATURES:
        return DenseProducts(points, n_targets, metric == "euclidean")
    return Direct(points, n_targets, metric)


def _is_well_conditioned(weights: Floats) -> bool:
    """Tell whether x' W x is positive and keeps its digits, so that it can serve as a norm."""
    if weights.diagonal().min() <= 0:
        return False
    scale = np.sqrt(weights.diagonal())
    return np.linalg.eigvalsh(weights / np.outer(scale, scale))[0] > 1e-3
