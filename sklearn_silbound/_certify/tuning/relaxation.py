"""What the tunings of all sizes share: the cells, the distances and the matrix M.

The rows of a few random landmarks serve twice. Points whose distances from them are alike share a
cell. And they start a subspace iteration for the matrix of low rank (Halko, Martinsson and Tropp,
SIAM Review 53, 2011).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._core.engine.workers import Workers
from ..._core.types import Floats, Ints, Singles
from ..proof.ceiling import Subject
from ..proof.family import Family
from ..proof.matrix import Matrix, Rows, low_rank_matrix, whole_matrix
from ..proof.summary import random_for_proof, summarise
from .mates import CellMoments, Prices, Smoothing, workspace
from .settings import SETTINGS, Plan, cooling_so_far
from .spectrum import improve_eigenpairs, orthonormal
from .variables import Variables

#: The rounds that the eigenvectors get when they are new, or when the proof needs them.
THOROUGH = 5
#: The most sizes of a good clustering that get an option of their own.
_MOST_NATURAL = 8

#: The cells come from so many rounds of k-means.
_LLOYD_ROUNDS = 12


class Start(NamedTuple):
    """Variables to go on from, with their top eigenvectors if those are known."""

    variables: Variables
    vectors: Singles | None = None


class Job(NamedTuple):
    """One round's work on one size of the largest cluster."""

    #: That size, or `ANY_SIZE`.
    largest: float
    start: Start
    temperature: float
    steps: int


@dataclass
class Relaxation:
    """The subject of the proof, in the forms that a step needs."""

    subject: Subject
    plan: Plan
    #: The sizes of the clusters of a good clustering.
    good_sizes: Floats

    @property
    def natural_sizes(self) -> Floats:
        return self.good_sizes[:_MOST_NATURAL]

    @cached_property
    def cells(self) -> CellMoments:
        summary = self.subject.summary
        return CellMoments(
            masses=summary.masses(slice(None)).astype(np.float32),
            means=summary.means.astype(np.float32),
            variances=(summary.spreads**2).astype(np.float32),
            own_cells=summary.cells,
            own_shares=summary.rows.own_shares,
        )

    @cached_property
    def matrix(self) -> Matrix:
        left, right, _ = self.subject.matrix
        return Matrix(left.astype(np.float32), None if right is None else right.astype(np.float32))

    @cached_property
    def roots(self) -> Singles:
        """The constant vector of length 1, as a column."""
        return self.subject.summary.roots.astype(np.float32)[:, None]

    @cached_property
    def cell_sums(self) -> Any:
        """The sparse matrix that takes a vector to its weighted sum in each cell."""
        return self.subject.summary.indicators.T.astype(np.float32).tocsr()

    def grid_refinement(self, temperature: float) -> float:
        """Return how much finer than at first the proof is at this temperature."""
        wanted = cooling_so_far(temperature) ** SETTINGS.grid_refinement
        return min(wanted, self.plan.refinement)

    def prices(self, variables: Variables) -> Prices:
        """Return the variables as the kernels take them."""
        parts = variables._replace(root_U=variables.root_U**2)
        return Prices(*(np.require(part, requirements=["C", "W"]) for part in parts))

    def times_M(self, prices: Prices) -> Callable[[Singles], Singles]:
        """Return the product with M = -(B + B.T) / 2, which is never formed."""
        family, summary, _ = self.subject
        scales = prices.gamma + prices.U @ summary.cell_shares.astype(np.float32)

        def product(vectors: Singles) -> Singles:
            by_cell = self.cell_sums @ vectors
            images = self.matrix.times(vectors)
            # B.T takes `scaled` through the distances, and B spreads `to_cells` over the rows.
            scaled = scales[:, None] * vectors
            to_cells = prices.P.T @ (self.roots * vectors)
            if family.most > 2:
                scaled -= self.roots * (prices.U @ by_cell)
                to_cells -= prices.U.T @ (self.roots * images)
            both = self.roots * (prices.P @ by_cell + to_cells[summary.cells])
            both += scales[:, None] * images
            both += self.matrix.transposed_times(scaled)
            return both / -2 - prices.sigma[:, None] * vectors

        return product

    def widened(self, vectors: Singles) -> Singles:
        """Add random vectors to the tracked ones, so that twice as many are spare."""
        n, width = vectors.shape
        most = self.subject.family.most
        spare = min(max(2 * (width - most), SETTINGS.spare_vectors), self.plan.spare_vectors)
        drawn = np.random.default_rng(width).normal(size=(n, min(most + spare, n - 1) - width))
        return np.linalg.qr(np.hstack([self.roots, vectors, drawn]))[0][:, 1:].astype(np.float32)

    def eigenpairs(
        self, prices: Prices, guess: Singles | None, rounds: int = THOROUGH
    ) -> tuple[Singles, Singles]:
        """Return M's largest eigenvalues beside the constant vector, rising, and their vectors."""
        if guess is None:
            guess = self.widened(self.roots[:, :0])
        elif rounds > 1:  # Rounding errors add up from step to step.
            guess = orthonormal(guess, self.roots)
        product = self.times_M(prices)
        for _ in range(rounds):
            values, guess = improve_eigenpairs(product, self.roots, guess)
        return values, guess


def smoothing_at(temperature: float) -> Smoothing:
    """Return the smoothing of the points' terms. Options and mates share the temperature."""
    return Smoothing(
        temperature=temperature / 2,
        width=SETTINGS.mate_smoothing * temperature,
        margin=SETTINGS.margin * temperature,
        precision=SETTINGS.precision,
    )


def by_rows(
    workers: Workers, kernel: Callable[..., None], cells: CellMoments, *arguments: Any
) -> None:
    """Run a kernel on spans of rows. Each row's result is its own, so none depends on the spans."""
    n, n_cells = cells.masses.shape

    def run(_: None, span: tuple[int, int]) -> None:
        kernel(*span, workspace(n_cells), cells, *arguments)

    edges = [n * part // workers.n_jobs for part in range(workers.n_jobs + 1)]
    workers.map(run, None, list(pairwise(edges)))


def prepare_subject(rows: Rows, family: Family, plan: Plan, seed: int) -> Subject:
    """Make all passes over the distances. No step and no proof needs another."""
    for_tuning = np.random.default_rng(seed)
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
    return Subject(
        family, summary, low_rank_matrix(rows, left, right, random_for_proof(summary, seed))
    )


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
    roots = np.sqrt(rows.shares).astype(np.float32)
    basis = np.linalg.qr(roots[:, None] * sketch)[0]
    right = np.linalg.qr(rows.times(basis, transposed=True))[0]
    return rows.times(right), right
