"""What is made once for a certificate: the cells, the summary and the matrix of distances.

The rows of a few random landmarks serve twice. Points whose distances from them are alike share a
cell. And they start a subspace iteration for the matrix of low rank (Halko, Martinsson and Tropp,
SIAM Review 53, 2011).
"""

import numpy as np
from scipy import sparse

from ..._core.types import Floats, Ints, Singles
from ..proof.ceiling import Subject
from ..proof.family import Family
from ..proof.matrix import low_rank_matrix, whole_matrix
from ..proof.rows import Rows
from ..proof.summary import summarise
from .plan import Plan
from .settings import SETTINGS

#: The cells come from so many rounds of k-means.
_LLOYD_ROUNDS = 12


def prepare_subject(rows: Rows, family: Family, plan: Plan, seed: int) -> Subject:
    """Make all passes over the distances. No step and no proof needs another."""
    # The proof's random numbers must not be those that the factors depend on.
    for_tuning, for_proof = np.random.default_rng(seed).spawn(2)
    cells = np.arange(rows.n)
    if plan.n_cells < rows.n or plan.rank is not None:
        landmarks = np.sort(for_tuning.permutation(rows.n)[: plan.rank or SETTINGS.rank])
        sketch = rows.block(landmarks).T.astype(np.float32)
    if plan.n_cells < rows.n:
        cells = _cells_of(sketch, rows.shares, plan.n_cells, for_tuning)

    count = max(plan.n_cells, SETTINGS.least_tangents)
    sizes = family.spaced(family.min_size, family.total - family.min_size, count)
    summary = summarise(rows, cells, sizes)
    if plan.rank is None:
        return Subject(family, summary, whole_matrix(rows))
    left, right = _factors_of(rows, sketch)
    return Subject(family, summary, low_rank_matrix(rows, left, right, for_proof))


def _cells_of(sketch: Singles, shares: Floats, n_cells: int, random: np.random.Generator) -> Ints:
    """Group the rows by k-means on their distances from the landmarks.

    scikit-learn's KMeans would start threads of its own, and warn about equal rows.
    """
    points = sketch - (shares @ sketch).astype(np.float32)
    n = len(points)
    centres = points[random.choice(n, n_cells, replace=False, p=shares)]
    for _ in range(_LLOYD_ROUNDS):
        nearest = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        members = sparse.csr_array((shares, (nearest, np.arange(n))), shape=(n_cells, n))
        weights = members.sum(axis=1)
        filled = weights > 0
        centres[filled] = (members @ points)[filled] / weights[filled, None]
    return np.unique(nearest, return_inverse=True)[1]


def _factors_of(rows: Rows, sketch: Singles) -> tuple[Singles, Singles]:
    """Return the left and the right factor of the matrix, from two passes."""

    def block(chunk: Ints) -> Singles:
        return rows.weighted_block(chunk).astype(np.float32)

    roots = np.sqrt(rows.shares).astype(np.float32)
    basis = np.linalg.qr(roots[:, None] * sketch)[0]
    images = rows.add_up(lambda chunk: block(chunk).T @ basis[chunk], np.zeros_like(basis))
    right = np.linalg.qr(images)[0]
    left = rows.stack(lambda chunk: block(chunk) @ right, np.empty_like(right))
    return left, right
