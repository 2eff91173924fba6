"""The most that the term in the clustering's projector Z can be.

It is a sum of the largest eigenvalues of M = -(B + B.T) / 2, among the vectors that sum to 0. With
the whole matrix of distances, LAPACK finds them. With one of low rank, M is a diagonal plus a
matrix of low rank, and its eigenvalues are bounded in time linear in n. An iterative solver could
only bound them from below, so its results serve as hints and no more.
"""

from typing import Any

import numpy as np
from scipy import linalg

from ..._core.types import Floats
from .family import Family, Hints, Multipliers
from .matrix import Matrix
from .summary import Summary

#: The diagonal is held this far under the level, which bounds what a division magnifies.
_LEAST_MARGIN = 1e-6
#: The rows that are factorised at once.
_BLOCK_ROWS = 2500


def spectral_terms(
    summary: Summary, matrix: Matrix, family: Family, multipliers: Multipliers, hints: Hints
) -> Floats:
    """Return a bound on the maximum of -<B, Z>, for 1 to `family.most` clusters."""
    count = family.most - 1
    roots = summary.roots[:, None]
    scales = multipliers.gamma + multipliers.U @ summary.cell_shares
    P = roots * multipliers.P
    U = roots * multipliers.U

    # B is diag(sigma) + by_distances @ matrix.right.T + P @ summary.indicators.T.
    by_distances = summary.indicators @ (-U.T @ matrix.left)
    by_distances += scales[:, None] * matrix.left
    if matrix.right is None:
        by_distances += (summary.indicators @ P.T).T
        constant, values = _from_whole(by_distances, multipliers.sigma, summary, count)
    else:
        # The last columns are for the constant vector.
        left = np.hstack([by_distances, P, roots])
        del by_distances
        right = np.hstack([matrix.right, summary.indicators.toarray(), 0 * roots])
        constant, values = _from_factors(left, right, multipliers.sigma, summary, hints, count)

    # The differences between the copies of a row are eigenvectors too.
    of_copies = scales * summary.to_copies * summary.rows.own_shares - multipliers.sigma
    repeats = np.minimum(summary.rows.distances.weights.copies, count).astype(np.intp)
    highest = np.argsort(np.where(repeats > 0, -of_copies, np.inf))[:count]
    values = np.append(values, of_copies[highest].repeat(repeats[highest]))
    sums = np.cumsum(np.append(constant, -np.sort(-values)[:count]))

    # Rounding moves each eigenvalue by a multiple of the norms of B's parts.
    size = np.abs(multipliers.gamma).max() + 2 * multipliers.U.max() + 1
    size *= np.linalg.norm(matrix.left) + summary.to_copies.max()
    size += np.linalg.norm(P) + np.abs(multipliers.sigma).max()
    if matrix.right is not None:
        size *= 1 + np.linalg.norm(matrix.right)
    allowance = summary.allowance * family.most * size
    return sums + allowance + matrix.error * _leverage(summary, family, scales, U)


def _leverage(summary: Summary, family: Family, scales: Floats, U: Floats) -> float:
    """Bound the change of <B, Z> by a change of norm 1 in the matrix of distances."""
    # The mean square of the scales within each cluster sums to no more than this.
    order = np.argsort(-np.abs(scales))
    heaviest = family.most * family.min_size / family.total
    shares = np.diff(np.minimum(summary.rows.shares[order].cumsum(), heaviest), prepend=0)
    squares = shares @ scales[order] ** 2 * family.total / family.min_size
    by_U = np.sqrt((U**2).sum(axis=0) @ summary.cell_shares)
    # One percent is far more than any of this can round.
    return float(1.01 * np.sqrt(family.most) * (np.sqrt(squares) + by_U))


def _from_whole(B: Floats, sigma: Floats, summary: Summary, count: int) -> tuple[float, Floats]:
    """Return the term of the constant vector, and the largest other eigenvalues."""
    M = B + B.T
    M *= -0.5
    M[np.diag_indices(len(M))] -= sigma
    roots = summary.roots
    constant = float(roots @ M @ roots)
    # Part the constant vector from the others, and move its eigenvalue under all of theirs.
    coupling = M @ roots - (constant - np.linalg.norm(M)) / 2 * roots
    M -= np.outer(roots, coupling)
    M -= np.outer(coupling, roots)
    return constant, np.linalg.eigvalsh(M)[-count:].astype(np.float64)


def _from_factors(
    left: Floats, right: Floats, sigma: Floats, summary: Summary, hints: Hints, count: int
) -> tuple[float, Floats]:
    """The same for B = diag(sigma) + left @ right.T, with values whose sums bound the true ones.

    The factors are overwritten.
    """
    left *= -1
    roots = summary.roots
    image = (left @ (roots @ right) + right @ (roots @ left)) / 2 - sigma * roots
    constant = float(roots @ image)
    # Part the constant vector from the others, and move its eigenvalue under the level.
    right[:, -1] = 2 * image - (constant + hints.level - 1) * roots
    excess = np.asarray(hints.excess, np.float64)
    values = largest_eigenvalues(-sigma, left, right, hints.level, excess, count, summary.allowance)
    return constant, values


def largest_eigenvalues(
    diagonal: Floats,
    left: Floats,
    right: Floats,
    level: float,
    excess: Floats,
    count: int,
    allowance: float,
) -> Floats:
    """Bound the eigenvalues of M = diag(diagonal) + the symmetric part of left @ right.T.

    Return `count` falling values. The sum of the first k is at least that of M's k largest
    eigenvalues, for each k. The bound is tight if M's part above `level` is excess @ excess.T.
    `allowance` is more than the relative error of LAPACK's results.
    """
    # Without the hint, M - level is S (R - I) S, for a positive diagonal S and an R of low rank.
    margins = np.maximum(level - diagonal, _LEAST_MARGIN)
    triangle = _triangle_of([left, -excess, right, excess], np.sqrt(margins))
    left_part, right_part = np.hsplit(triangle, 2)
    core = left_part @ right_part.T
    values, vectors = np.linalg.eigh((core + core.T) / 2)

    # The eigenvalues of R above 1 are what the hint missed. Add them to it.
    missed = values > 1
    vectors = vectors[:, missed] * (np.sqrt(values[missed] - 1) / (2 * values[missed]))
    of_left, of_excess = np.vsplit(right_part.T @ vectors, [left.shape[1]])
    more = left @ of_left - excess @ of_excess
    of_right, of_excess = np.vsplit(left_part.T @ vectors, [left.shape[1]])
    more += right @ of_right + excess @ of_excess
    lengths = linalg.svdvals(np.column_stack([excess, more, np.zeros(len(margins))]))
    above = np.pad(lengths**2, (0, count))[:count]

    # Where the diagonal itself is above the level, it was lowered.
    lowered = np.pad(-np.sort(level - diagonal - margins), (0, count))[:count]
    size = 1 + np.linalg.norm(left_part) * np.linalg.norm(right_part)
    return level + above + lowered + allowance * (size * margins.max() + abs(level))


def _triangle_of(parts: list[Floats], divisors: Floats) -> Floats:
    """Return R in the QR factorisation of the parts side by side, with each row divided."""
    triangle: Any = np.empty((0, sum(part.shape[1] for part in parts)))
    for top in range(0, len(divisors), _BLOCK_ROWS):
        rows = slice(top, top + _BLOCK_ROWS)
        block = np.hstack([part[rows] for part in parts]) / divisors[rows, None]
        triangle = np.linalg.qr(np.vstack([triangle, block]), mode="r")
    return triangle
