"""The checks of a precomputed matrix that take O(n) time. The sweep checks each entry."""

import math

import numpy as np

from .._base.types import Matrix

#: A negative or diagonal entry within this share of the largest entry counts as zero.
ROUNDING = 1e-5


class DiagonalError(ValueError):
    """The matrix does not hold the distances of one set of points to itself."""


def count_points(D: Matrix) -> int:
    """Return the number of points of a square matrix or a condensed vector."""
    if D.ndim == 2:
        if D.shape[0] != D.shape[1]:
            raise DiagonalError(
                f"A precomputed distance matrix must be square, but X has shape {D.shape}. "
                "If X holds features, name a metric other than 'precomputed'."
            )
        return len(D)
    n = (1 + math.isqrt(1 + 8 * len(D))) // 2
    if n * (n - 1) // 2 != len(D):
        raise ValueError(
            f"X has shape {D.shape}, but a condensed distance vector has length n (n - 1) / 2 "
            "for some n. Pass the result of scipy.spatial.distance.pdist, or a square matrix."
        )
    return n


def refuse_non_finite(entries: Matrix) -> None:
    """Refuse NaN and inf in a matrix, or in a diagonal."""
    if not np.isfinite(entries.max()):
        place = next(zip(*np.nonzero(~np.isfinite(entries)), strict=True))
        raise ValueError(
            f"The distance in row {place[0]}, column {place[-1]} is {describe(entries[place])}, "
            "but every distance must be finite, and zero on the diagonal."
        )


def is_rounding(error: float, entries: Matrix) -> bool:
    """Tell whether an error is negligible beside the largest of these entries."""
    return abs(error) <= ROUNDING * float(np.fmax.reduce(entries, axis=None))


def check_square(D: Matrix) -> None:
    """Refuse a similarity matrix, and a matrix of which only one triangle is filled."""
    diagonal = D.diagonal().astype(np.float64)
    i = int(np.abs(diagonal).argmax())
    error = diagonal[i]
    # The row nearly always settles it, which spares a pass over the matrix.
    if not (
        math.isfinite(error) and (error == 0 or is_rounding(error, D[i]) or is_rounding(error, D))
    ):
        cause = "Negative values in data: the" if error < 0 else "The"
        raise DiagonalError(
            f"{cause} diagonal of a distance matrix must be zero, but row {i}, column {i} holds "
            f"{describe(error)}. If X holds similarities, turn them into distances (such as "
            "1 - X); otherwise use np.fill_diagonal(X, 0)."
        )
    lower, upper = _has_lower_triangle(D), _has_lower_triangle(D.T)
    if lower != upper:
        raise ValueError(
            f"The {'upper' if lower else 'lower'} triangle of the distance matrix is empty (all "
            "zero). Fill it with X + X.T."
        )


def _has_lower_triangle(D: Matrix) -> bool:
    return any(D[i, :i].any() for i in range(len(D) - 1, 0, -1))


def looks_like_distances(X: Matrix) -> bool:
    """Tell from the diagonal and the first row and column whether X is a distance matrix."""
    if X.shape[0] != X.shape[1] or X.dtype.kind == "b":
        return False
    row, column = X[0].astype(np.float64), X[:, 0].astype(np.float64)
    errors = np.abs(X.diagonal() * 1.0).max(), np.abs(row - column).max(), min(row.min(), 0)
    return row.max() > 0 and all(is_rounding(error, row) for error in errors)


def describe(value: float) -> str:
    """Spell a bad value for a message."""
    return "NaN" if math.isnan(value) else f"{value:g}"
