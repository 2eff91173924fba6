"""The checks of a precomputed matrix that take O(n) time. The sweep checks each entry.

Where a message opens as one of scikit-learn's does, callers and its estimator checks match on it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..types import Matrix

#: An error within this share of the typical distance is rounding.
_ROUNDING = 1e-5
#: So is one of this many roundings of a number near 1, which 1 - cosine has however small it is.
_ROUNDINGS_NEAR_ONE = 64
#: The typical distance comes from a grid of about this many rows and columns.
_SAMPLE_SIDE = 16
#: A sparse matrix that stores under this share of its entries is a graph, and is not made dense.
_LEAST_STORED = 1 / 64


class DiagonalError(ValueError):
    """The matrix does not hold the distances of one set of points to itself."""


class Entries(NamedTuple):
    """What a sample of the entries says of a matrix."""

    typical: float
    #: The size up to which an error is rounding.
    tolerance: float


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
    if np.isfinite(entries.max()):
        return
    position = tuple(np.argwhere(~np.isfinite(entries))[0])
    value = describe(entries[position])
    raise ValueError(
        f"Input contains {value}: the distance in row {position[0]}, column {position[-1]} is "
        f"{value}, but every distance must be finite, and zero on the diagonal."
    )


def judge_entries(D: Matrix) -> Entries:
    """Judge a matrix or a vector of distances from a sample, in which no outlier has a say."""
    if D.ndim == 1:
        sample = D[:: max(1, len(D) // _SAMPLE_SIDE**2)]
    else:
        step = max(1, len(D) // _SAMPLE_SIDE)
        sample = D[::step, step // 2 :: step]  # The offset avoids the diagonal.
    sample = sample[(sample > 0) & (sample < np.inf)]
    if not len(sample):
        # Nearly all points coincide. If any does not, the first or the last row shows it.
        ends = D if D.ndim == 1 else D[[0, -1]]
        sample = np.array([np.nan_to_num(np.fmax.reduce(ends, axis=None), posinf=0)])
    sample.sort()
    typical = float(sample[(len(sample) - 1) // 2])
    largest = float(sample[-1])
    epsilon = 2.0**-23 if D.dtype.itemsize < 8 else 2.0**-52  # Single or double precision.
    near_one = _ROUNDINGS_NEAR_ONE * epsilon * min(largest, 1)
    return Entries(typical, tolerance=max(_ROUNDING * typical, near_one))


def complete_sparse(D: Any) -> Matrix:
    """Return a COO matrix of all distances as a dense one, and refuse a graph.

    Making a matrix sparse drops the zeros between equal points, whose rows are equal too. In a
    graph of neighbours, the entries that are absent lie between points whose rows differ.
    """
    n = count_points(D)
    if D.nnz >= _LEAST_STORED * n * n:
        dense = D.toarray()
        absent = np.ones(D.shape, bool)
        absent[D.coords] = False
        rows, columns = np.nonzero(absent)
        # Rows are compared by a sum in which each column has a weight of its own.
        finite = np.nan_to_num(dense, nan=0, posinf=0, neginf=0)
        digests = finite @ (np.linspace(1, 2, n) / (2 * n))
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
    worst = int(np.abs(diagonal).argmax())
    error = diagonal[worst]
    if error and not abs(error) <= judge_entries(D).tolerance:
        opening = "Negative values in data: the" if error < 0 else "The"
        raise DiagonalError(
            f"{opening} distance matrix contains non-zero elements on the diagonal: row {worst}, "
            f"column {worst} holds {describe(error)}. If X holds similarities, turn them into "
            "distances (such as 1 - X); otherwise use np.fill_diagonal(X, 0)."
        )
    has_lower = _has_lower_triangle(D)
    has_upper = _has_lower_triangle(D.T)
    if has_lower != has_upper:
        empty = "upper" if has_lower else "lower"
        raise ValueError(
            f"The {empty} triangle of the distance matrix is empty (all zero). Fill it with "
            "X + X.T."
        )


def _has_lower_triangle(D: Matrix) -> bool:
    """The longest row comes first, and nearly always settles it."""
    return any(D[i, :i].any() for i in range(len(D) - 1, 0, -1))


def looks_like_distances(X: Matrix) -> bool:
    """Tell from the diagonal and the first row and column whether X is a distance matrix."""
    if X.ndim != 2 or X.shape[0] != X.shape[1] or X.dtype.kind not in "iuf":
        return False
    row = X[0].astype(np.float64)
    column = X[:, 0].astype(np.float64)
    on_diagonal = np.abs(X.diagonal().astype(np.float64)).max()
    asymmetry = np.abs(row / 2 - column / 2).max()
    below_zero = -row.min()
    error = max(on_diagonal, asymmetry, below_zero)
    return bool(row.max() > 0 and error <= judge_entries(row).tolerance)


def describe(value: float) -> str:
    """Spell a bad value for a message."""
    return f"{value:g}".replace("nan", "NaN").replace("inf", "infinity")
