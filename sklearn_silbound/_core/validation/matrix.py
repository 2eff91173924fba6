"""The checks of a precomputed matrix that take O(n) time. The sweep checks each entry."""

import math
from typing import Any

import numpy as np

from ..types import Matrix

#: An error within this share of the typical distance is rounding.
_ROUNDING = 1e-5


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
        return D.shape[0]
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
        position = next(zip(*np.nonzero(~np.isfinite(entries)), strict=True))
        value = describe(entries[position])
        raise ValueError(
            f"Input contains {value}: the distance in row {position[0]}, column {position[-1]} is "
            f"{value}, but every distance must be finite, and zero on the diagonal."
        )


def judge_entries(D: Matrix) -> tuple[float, float]:
    """Return a typical distance, and the size up to which an error is rounding.

    Both come from a sample, and no outlier moves them. Distances such as 1 - cosine round as
    numbers near 1 do, however small most of them are.
    """
    step = max(1, len(D) // (256 if D.ndim == 1 else 16))
    sample = D[::step] if D.ndim == 1 else D[::step, step // 2 :: step]
    sample = sample[(sample > 0) & (sample < np.inf)]
    if not len(sample):
        ends = D if D.ndim == 1 else D[[0, -1]]
        sample = np.array([np.nan_to_num(np.fmax.reduce(ends, axis=None), posinf=0)])
    sample.sort()
    typical, largest = float(sample[(len(sample) - 1) // 2]), float(sample[-1])
    epsilon = 2.0**-23 if D.dtype.itemsize < 8 else 2.0**-52
    return typical, max(_ROUNDING * typical, 64 * epsilon * min(largest, 1))


def complete_sparse(D: Any) -> Matrix:
    """Return a sparse matrix of all distances as a dense one, and refuse a graph.

    Making a matrix sparse drops the zeros between equal points, whose rows are equal too.
    """
    n = count_points(D)
    if 64 * D.nnz >= n * n:
        dense, absent = D.toarray(), np.ones(D.shape, bool)
        absent[D.coords] = False
        digests = np.nan_to_num(dense, nan=0, posinf=0, neginf=0) @ (np.linspace(1, 2, n) / (2 * n))
        rows, columns = np.nonzero(absent)
        if np.allclose(digests[rows], digests[columns], rtol=1e-6, atol=0):
            return dense
    raise ValueError(
        "This sparse matrix cannot serve as precomputed distances: its absent entries are not "
        "zero distances, and a silhouette needs every pair. Pass the features, or a matrix of "
        "all distances."
    )


def check_square(D: Matrix) -> None:
    """Refuse a similarity matrix, and a matrix of which only one triangle is filled."""
    diagonal = D.diagonal().astype(np.float64)
    i = int(np.abs(diagonal).argmax())
    if (error := diagonal[i]) and not abs(error) <= judge_entries(D)[1]:
        cause = "Negative values in data: the" if error < 0 else "The"
        raise DiagonalError(
            f"{cause} distance matrix contains non-zero elements on the diagonal: row {i}, column "
            f"{i} holds {describe(error)}. If X holds similarities, turn them into distances "
            "(such as 1 - X); otherwise use np.fill_diagonal(X, 0)."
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
    if X.ndim != 2 or X.shape[0] != X.shape[1] or X.dtype.kind not in "iuf":
        return False
    row, column = X[0].astype(np.float64), X[:, 0].astype(np.float64)
    errors = np.abs(X.diagonal() * 1.0).max(), np.abs(row / 2 - column / 2).max(), -row.min()
    return bool(row.max() > 0 and max(errors) <= judge_entries(row)[1])


def describe(value: float) -> str:
    """Spell a bad value for a message."""
    return f"{value:g}".replace("nan", "NaN").replace("inf", "infinity")
