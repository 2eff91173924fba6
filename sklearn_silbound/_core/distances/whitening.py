"""seuclidean and mahalanobis: the Euclidean length of a difference times a fixed factor."""

import math

import numpy as np

from ..threads import blas_guard
from ..types import Floats
from ..validation import Data, Weights
from .blocks import Distances
from .points import as_floats, centre_of, selected
from .products import DenseProducts
from .scaling import to_safe_scale

#: Fitted columns are scaled to this exponent, so that small values beside a huge one survive.
_HIGH = 900


@blas_guard()
def prepare(data: Data) -> Distances:
    """Prepare either metric. What is not given comes from X's reference rows, in use or not."""
    points, diagonal = as_floats(selected(data)), data.metric == "seuclidean"
    if data.params:
        factor, exponent = _given_factor(data.params, points.shape[1], diagonal), 0
    else:
        X, weights = data.reference()
        X = as_floats(X)
        exponents = np.frexp(np.abs(X).max(axis=0))[1]
        factor = _fitted_factor(np.ldexp(X, -exponents, out=X), weights, str(data.metric))
        np.ldexp(points, _HIGH - exponents, out=points)
        exponent = -_HIGH
    shift = math.frexp(np.abs(factor).max())[1]
    scale = to_safe_scale(points, 1).times(exponent + shift)
    return Distances.of(
        points, DenseProducts(centre_of(points), True, np.ldexp(factor, -shift)), scale
    )


def _given_factor(params: dict, d: int, diagonal: bool) -> Floats:
    name, shape = "VI" if "VI" in params else "V", (d,) if diagonal else (d, d)
    given = np.array(params[name], np.float64, ndmin=len(shape))
    if given.shape != shape or not np.isfinite(given).all() or (diagonal and given.min() <= 0):
        kind = "positive" if diagonal else "finite"
        raise ValueError(f"{name} must have shape {shape} and {kind} entries, got {given}.")
    return 1 / np.sqrt(given) if diagonal else _root(given / 2 + given.T / 2, name)


def _fitted_factor(X: Floats, weights: Weights, metric: str) -> Floats:
    """Return the factor from the weighted covariance, with one point's weight as lost freedom."""
    X -= centre_of(X)
    X -= np.average(X, axis=0, weights=weights.given)
    X *= np.sqrt(weights.values)[:, None]
    freedom = weights.total - weights.mean(weights.own)
    variances = np.einsum("ij,ij->j", X, X) / freedom
    if not variances.all():
        raise ValueError(
            f"X is constant in column {variances.argmin()}, and {metric} divides by its "
            f"variance. Drop the column or pass {'V' if metric == 'seuclidean' else 'VI'}."
        )
    if metric == "seuclidean":
        return 1 / np.sqrt(variances)
    return _root(X.T @ X / freedom, "The covariance matrix of X")


def _root(matrix: Floats, name: str) -> Floats:
    """Return F with F F' equal to the matrix if it is VI, or else to its inverse."""
    sizes = np.sqrt(np.abs(matrix.diagonal()))
    sizes += sizes == 0
    values, vectors = np.linalg.eigh(matrix / sizes / sizes[:, None])
    rounding = 1e-13 * np.abs(values).max()
    if values[0] < -1e6 * rounding:
        raise ValueError(f"{name} is not positive semi-definite, so it gives no distance.")
    if name == "VI":
        return sizes[:, None] * vectors * np.sqrt(np.where(values > rounding / 100, values, 0))
    if values[0] <= rounding:
        raise ValueError(
            f"{name} is singular, so mahalanobis is undefined. Drop the columns that depend on "
            "others, or pass VI."
        )
    return vectors / np.sqrt(values) / sizes[:, None]
