"""Features made ready for arithmetic: private float64 copies at a safe scale."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._base.types import Floats, Matrix
from .._validation import Data

_TOP_EXPONENT = 350


def selected(data: Data) -> Matrix:
    """Return the points in use. The result may be the caller's array."""
    return data.X if data.index is None else data.X[data.index]


def as_floats(X: Matrix) -> Matrix:
    """Return a float64 copy."""
    return X.astype(np.float64) if sparse.issparse(X) else np.array(X, np.float64, order="C")


def centre_of(points: Floats) -> Floats:
    """Return a point amid the data that outliers do not move: a median of a few rows."""
    few = np.sort(points[:: max(1, len(points) // 32)], axis=0)
    return few[len(few) // 2]


def scaled_points(data: Data) -> tuple[Matrix, int]:
    """Return points whose differences are those of the data times 2 ** -exponent, and exponent.

    Scaling by a power of two is exact. The largest value is placed high, where sums of its
    square still fit, which leaves the most room for small differences beside an outlier.
    """
    points = _shifted_floats(selected(data))
    values = points.data if sparse.issparse(points) else points
    exponent = _top_exponent(values) - _TOP_EXPONENT
    if exponent > 0 and values.ndim == 2:
        values[:, (values == values[0]).all(axis=0)] = 0  # Or a constant would set the scale.
        exponent = _top_exponent(values) - _TOP_EXPONENT
    _scale(values, -exponent)
    return points, exponent


def _top_exponent(values: Floats) -> int:
    top = max(np.fmax.reduce(values, None, initial=0), -np.fmin.reduce(values, None, initial=0))
    return math.frexp(top)[1]


def _scale(values: Floats, exponent: int) -> None:
    while exponent:  # In steps, since 2 ** exponent itself may not be a float.
        step = min(exponent, 1000)
        values *= 2.0**step
        exponent -= step


def _shifted_floats(X: Matrix) -> Matrix:
    """Move large integers (nanosecond timestamps) to zero before a float rounds them."""
    if X.dtype.kind in "iu" and X.dtype.itemsize == 8 and not sparse.issparse(X):
        X = (X - X.min(axis=0)).astype(np.uint64)
    return as_floats(X)


def unit_points(data: Data) -> tuple[Matrix, NDArray[np.bool_]]:
    """Return the points at unit length, centred first under correlation, and flag zero rows.

    Cosine distance is half the squared distance between these. Dividing by the largest entry
    first keeps the norm in range, and makes multiples of one row exactly equal.
    """
    points = as_floats(selected(data))
    if sparse.issparse(points):
        counts = np.diff(points.indptr)
        starts, filled = points.indptr[:-1][counts > 0], counts[counts > 0]
        values = points.data
        values /= np.repeat(np.maximum.reduceat(np.abs(values), starts), filled)
        values /= np.repeat(np.sqrt(np.add.reduceat(values * values, starts)), filled)
        return points, counts == 0
    if data.metric == "correlation":
        points -= points[:, :1].copy()  # Exact for a large offset, where the mean is not.
        points -= points.mean(axis=1, keepdims=True)
    top = np.abs(points).max(axis=1)
    empty = top == 0
    points /= (top + empty)[:, None]
    points /= (np.sqrt(np.einsum("ij,ij->i", points, points)) + empty)[:, None]
    return points, empty


def weighted_points(data: Data, n_fitted: int | None) -> tuple[Floats, Floats, int]:
    """Return points, weights and exponent for seuclidean or mahalanobis.

    Weights that are not given come from the first `n_fitted` rows of X, or from all of them,
    whichever points are in use.
    """
    d, diagonal = data.X.shape[1], data.metric == "seuclidean"
    name, shape = ("V", (d,)) if diagonal else ("VI", (d, d))
    if name in data.params:
        given = np.array(data.params[name], np.float64, ndmin=len(shape))
        if given.shape != shape or not np.isfinite(given).all() or (diagonal and given.min() <= 0):
            kind = "positive" if diagonal else "finite"
            raise ValueError(f"{name} must have shape {shape} and {kind} entries, got {given}.")
        weights = 1 / given if diagonal else (given + given.T) / 2
        half = math.frexp(np.abs(weights).max())[1] // 2
        points, exponent = scaled_points(data)
        return points, np.ldexp(weights, -2 * half), exponent + half
    points = _shifted_floats(data.X)
    fitted = np.flatnonzero(np.isfinite(points[:n_fitted]).all(axis=1))  # Noise may hold NaN.
    np.ldexp(points, -np.frexp(np.abs(points[fitted]).max(axis=0))[1], out=points)
    centred = points[fitted]
    centred -= centre_of(centred)
    variances = centred.var(axis=0, ddof=1)
    if not variances.all():
        raise ValueError(
            f"X is constant in column {variances.argmin()}, and {data.metric} divides by its "
            f"variance. Drop the column or pass {name}."
        )
    weights = 1 / variances if diagonal else _inverse_covariance(centred, np.sqrt(variances))
    return points if data.index is None else points[data.index], weights, 0


def _inverse_covariance(centred: Floats, deviations: Floats) -> Floats:
    correlation = np.atleast_2d(np.cov((centred / deviations).T))
    if np.linalg.matrix_rank(correlation, hermitian=True, rtol=1e-13) < len(correlation):
        raise ValueError(
            "The covariance matrix of X is singular, so mahalanobis is undefined. Drop the "
            "columns that depend on others, or pass VI."
        )
    inverse = np.linalg.inv(correlation) / np.outer(deviations, deviations)
    return (inverse + inverse.T) / 2
