"""The points that a search moves, and where their distances come from.

A move changes every point's sums by its distance to the mover. So the search reads columns of the
distance matrix, which differ from its rows if the distances are not symmetric.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from .._core.distances import Distances, MatrixReader
from .._core.engine.shortcuts import full_matrix, stored
from .._core.engine.sweep import Block, Reducer, sweep_rows
from .._core.engine.workers import Workers
from .._core.types import Floats, Ints
from .._core.validation import Clustering, Weights, check_labels
from .._scores.widths import Widths, compute_widths, sum_by_group
from .starts import add_columns
from .state import Masses

#: A block of columns holds about this many distances (64 MB).
_BLOCK_ENTRIES = 2**23
#: Fewer columns make slow matrix products. With more, few of a block's points are worth a look.
_FEWEST_COLUMNS = 32
_MOST_COLUMNS = 256
#: The nanoseconds that summing adds to a pair.
_SUM_COST = 0.6


@dataclass
class Space:
    """Gives columns of distances, from the matrix if that fits. No result depends on which."""

    distances: Distances
    weights: Floats
    #: The part of each weight that is the point itself, and so no mate of it.
    selves: Floats
    workers: Workers
    #: For a small space: row p holds the distances to p.
    all_columns: Floats | None = None
    #: Each point's rare cluster from `find_rare_clusters`, or -1. None stands for none.
    rare: Ints | None = None
    #: The weight that no cluster may pass.
    most: float = math.inf

    @classmethod
    def unstored(
        cls,
        distances: Distances,
        workers: Workers,
        rare: Ints | None = None,
        most: float = math.inf,
    ) -> Space:
        """Return a large space that computes each distance when it is asked for."""
        weights = distances.weights
        return cls(distances, weights.values, weights.own, workers.quiet, rare=rare, most=most)

    def with_matrix(self, is_small: bool, reserved: int = 0) -> Space:
        """Return the space with its distances stored, if it is small or they fit.

        `reserved` is the memory in bytes that other things need.
        """
        distances = self.distances
        # A large matrix of the caller's is read where it is.
        if not is_small and (self.is_looked_up or 8 * self.n**2 + reserved > self.workers.memory):
            return self
        matrix = full_matrix(distances, self.workers)
        space = replace(self, distances=stored(distances, matrix))
        if is_small:
            space.all_columns = matrix if distances.symmetric else matrix.T.copy()
        return space

    @property
    def n(self) -> int:
        return len(self.weights)

    @property
    def is_small(self) -> bool:
        return self.all_columns is not None

    @property
    def is_looked_up(self) -> bool:
        """Whether the distances are read from a matrix, ours or the caller's."""
        return isinstance(self.distances.maker, MatrixReader)

    @property
    def matrix(self) -> Floats:
        """All columns of a small space."""
        assert self.all_columns is not None
        return self.all_columns

    @cached_property
    def masses(self) -> Masses:
        copy_sums = (self.weights - self.selves) * self.distances.to_copies
        return Masses(self.weights, self.selves, copy_sums)

    @cached_property
    def least_cluster(self) -> float:
        """A weight that every cluster reaches unless it is empty, whatever the rounding."""
        return float(self.weights.min()) / 2

    @cached_property
    def rare_clusters(self) -> list[Ints]:
        """The points of each small separated cluster."""
        if self.rare is None:
            return []
        names = np.unique(self.rare[self.rare >= 0])
        return [np.flatnonzero(self.rare == name) for name in names]

    def rare_under(self, least: float) -> list[Ints]:
        """Return those that are lighter than this."""
        return [points for points in self.rare_clusters if self.weights[points].sum() < least]

    @property
    def block_size(self) -> int:
        """The number of columns to hold at once."""
        if self.is_small:
            return self.n
        return min(max(_BLOCK_ENTRIES // self.n, _FEWEST_COLUMNS), _MOST_COLUMNS)

    def subspace(self, points: Ints, weights: Floats, selves: Floats, is_small: bool) -> Space:
        """Return the space of some points, with other weights."""
        distances = self.distances.take(points)
        distances = replace(distances, weights=Weights(len(points), weights, relative=True))
        rare = None if self.rare is None else self.rare[points]
        most = self.most + weights.max()  # A sample is coarser, so it may miss by one point.
        space = Space(distances, weights, selves, self.workers, rare=rare, most=most)
        return space.with_matrix(is_small)

    def of_groups(self, groups: Ints, n_groups: int) -> Space:
        """Return a small space in which each group of this small space's points is one point."""
        sizes = self.sizes(groups, n_groups)
        shares = self.weights / sizes[groups]
        # totals[g, h] is the mean over the points of h of their sums of distances to g.
        totals = np.array(
            [np.bincount(groups, shares * row) for row in self.sums(groups, n_groups)]
        )
        selves: np.ndarray = np.bincount(groups, shares * self.selves)
        mates = sizes - selves
        within = totals.diagonal() + np.bincount(groups, shares * self.masses.copy_sums)
        columns = totals / sizes[:, None]
        np.fill_diagonal(columns, 0)
        distances = replace(
            Distances.of(np.arange(n_groups), MatrixReader(columns.T, None)),
            weights=Weights(n_groups, sizes, relative=True),
            to_copies=np.divide(within, mates, out=np.zeros(n_groups), where=mates > 0),
        )
        return Space(distances, sizes, selves, self.workers, all_columns=columns, most=self.most)

    def few_of_each(self, labels: Ints, count: int, random: np.random.Generator) -> Ints:
        """Draw up to `count` points of each cluster, and none with a negative label."""
        shuffled = random.permutation(self.n)
        by_cluster = shuffled[np.argsort(labels[shuffled], kind="stable")]
        sorted_labels = labels[by_cluster]
        ranks = np.arange(self.n) - np.searchsorted(sorted_labels, sorted_labels)
        return by_cluster[(ranks < count) & (sorted_labels >= 0)]

    def columns(self, points: Ints) -> Floats:
        """Return the distances from all points to each of these, as its row."""
        if self.is_small:
            return self.matrix[points]
        if not self.distances.symmetric:
            return self.distances.between(np.arange(self.n), points).T.copy()
        columns = np.empty((len(points), self.n))
        self.distances.fill(points, 0, columns)
        return columns

    def sizes(self, labels: Ints, n_clusters: int) -> Floats:
        """Return the weight of each cluster."""
        return np.asarray(np.bincount(labels, self.weights, n_clusters), np.float64)

    def sums(self, labels: Ints, n_clusters: int) -> Floats:
        """Return the weighted sums of distances, as sums[cluster, point]."""
        if self.is_small:
            sums = np.zeros((n_clusters, self.n))
            add_columns(self.matrix, labels, self.weights, sums)
            return sums
        sum_rows = partial(_sum_rows, labels, n_clusters, self.distances.weights.given)
        by_point = sweep_rows(self.distances, Reducer(sum_rows, cost=_SUM_COST), self.workers)
        return by_point.T.copy()

    def sums_to(self, points: Ints, labels: Ints, n_clusters: int, weights: Floats) -> Floats:
        """Return all points' sums of distances to clusters of some labelled, weighted points."""
        sums = np.zeros((n_clusters, self.n))
        for start in range(0, len(points), self.block_size):
            part = slice(start, start + self.block_size)
            add_columns(self.columns(points[part]), labels[part], weights[part], sums)
        return sums

    def means(
        self, points: Ints, labels: Ints, n_clusters: int, weights: Floats | None = None
    ) -> Floats:
        """Do as `sums_to` does, for means. By default the points have their own weights."""
        if weights is None:
            weights = self.weights[points]
        means = self.sums_to(points, labels, n_clusters, weights)
        means /= np.bincount(labels, weights, n_clusters)[:, None]
        return means

    def score(self, labels: Ints) -> tuple[Clustering, Widths]:
        """Return the exact silhouettes, by the fastest way for its metric."""
        clustering = check_labels(labels, self.distances.weights)
        return clustering, compute_widths(self.distances, clustering, self.workers)


def _sum_rows(labels: Ints, n_clusters: int, weights: Floats | None, block: Block) -> Floats:
    return sum_by_group(block.values, labels, n_clusters, weights).T
