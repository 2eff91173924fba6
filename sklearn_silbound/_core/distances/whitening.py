"""seuclidean and mahalanobis: the Euclidean length of a difference times a fixed factor.

With F F' equal to the inverse covariance VI, the Mahalanobis distance is |(x - y) F|. For
seuclidean, F is diagonal. So both take one matrix product for a block, where SciPy multiplies by VI
for every pair. SciPy would also estimate the covariance anew from each block that it is given.
"""

import math
from typing import Any

import numpy as np

from ..threads import single_blas
from ..types import Floats
from ..validation import Data, Weights
from .blocks import Distances
from .points import as_floats, centre_of, selected
from .products import DenseProducts
from .scaling import to_safe_scale

#: Fitted columns are scaled to this exponent, so that small values beside a huge one survive.
_HIGH = 900
# Limits on eigenvalues, as shares of the largest.
#: A covariance with one under this is singular, as far as rounding lets us tell.
_SINGULAR = 1e-13
#: In a given VI, which may be singular, one under this is a rounded 0.
_ZERO = 1e-15
#: One this far below 0 cannot come from rounding, even in single precision.
_NEGATIVE = 1e-7


@single_blas()
def prepare(data: Data) -> Distances:
    """Prepare either metric. What is not given comes from X's reference rows, in use or not."""
    metric = str(data.metric)
    points = as_floats(selected(data))
    if data.params:
        factor = _given_factor(data.params, points.shape[1], metric)
        exponent = 0
    else:
        # A fitted factor undoes any scaling of a column, so each may get its own safe scale.
        reference, weights = data.reference()
        reference = as_floats(reference)
        _, column_exponents = np.frexp(np.abs(reference).max(axis=0))
        np.ldexp(reference, -column_exponents, out=reference)
        factor = _fitted_factor(reference, weights, metric)
        np.ldexp(points, _HIGH - column_exponents, out=points)
        exponent = -_HIGH

    # A factor under 1 keeps the points at their safe scale.
    _, factor_exponent = math.frexp(np.abs(factor).max())
    factor = np.ldexp(factor, -factor_exponent)
    scale = to_safe_scale(points, degree=1).times(exponent + factor_exponent)
    return Distances.of(points, DenseProducts(centre_of(points), root=True, factor=factor), scale)


def _given_factor(params: dict[str, Any], n_features: int, metric: str) -> Floats:
    """Return the factor from the caller's variances or covariance V, or from its inverse VI."""
    name = "VI" if "VI" in params else "V"
    if metric == "seuclidean":
        variances = np.array(params[name], np.float64, ndmin=1)
        is_positive = np.isfinite(variances) & (variances > 0)
        if variances.shape != (n_features,) or not is_positive.all():
            raise ValueError(
                f"{name} must have shape {(n_features,)} and positive entries, got {variances}."
            )
        return 1 / np.sqrt(variances)
    shape = (n_features, n_features)
    matrix = np.array(params[name], np.float64, ndmin=2)
    if matrix.shape != shape or not np.isfinite(matrix).all():
        raise ValueError(f"{name} must have shape {shape} and finite entries, got {matrix}.")
    # A quadratic form sees only the symmetric part of its matrix.
    return _root(matrix / 2 + matrix.T / 2, name, invert=name == "V")


def _fitted_factor(X: Floats, weights: Weights, metric: str) -> Floats:
    """Return the factor from the weighted covariance of X, which is overwritten."""
    X -= centre_of(X)  # Exact for a large offset, where the mean is not.
    X -= np.average(X, axis=0, weights=weights.given)
    X *= np.sqrt(weights.values)[:, None]
    # The mean costs one point's weight, which without weights gives the usual n - 1.
    freedom = weights.total - weights.mean(weights.own)
    variances = np.einsum("ij,ij->j", X, X) / freedom
    if not variances.all():
        parameter = "V" if metric == "seuclidean" else "VI"
        raise ValueError(
            f"X is constant in column {variances.argmin()}, and {metric} divides by its "
            f"variance. Drop the column or pass {parameter}."
        )
    if metric == "seuclidean":
        return 1 / np.sqrt(variances)
    return _root(X.T @ X / freedom, "The covariance matrix of X", invert=True)


def _root(matrix: Floats, name: str, invert: bool) -> Floats:
    """Return F with F F' equal to a symmetric matrix, or to its inverse."""
    # With a diagonal of ones, the eigenvalues do not depend on the columns' units.
    sizes = np.sqrt(np.abs(matrix.diagonal()))
    sizes[sizes == 0] = 1.0
    values, vectors = np.linalg.eigh(matrix / sizes / sizes[:, None])
    largest = np.abs(values).max()
    if values[0] < -_NEGATIVE * largest:
        raise ValueError(f"{name} is not positive semi-definite, so it gives no distance.")
    if not invert:
        values[values <= _ZERO * largest] = 0.0
        return sizes[:, None] * vectors * np.sqrt(values)
    if values[0] <= _SINGULAR * largest:
        raise ValueError(
            f"{name} is singular, so mahalanobis is undefined. Drop the columns that depend on "
            "others, or pass VI."
        )
    return vectors / np.sqrt(values) / sizes[:, None]
