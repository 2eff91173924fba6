"""The points that a search moves, and where their distances come from.

A move changes every point's sums by its distance to the mover. So the search reads columns of the
distance matrix, which differ from its rows if the distances are not symmetric.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from .._core.distances import Distances
from .._core.engine.memory import full_matrix, stored
from .._core.engine.reducers import Block, EachRow
from .._core.engine.sweep import sweep_rows
from .._core.engine.workers import Workers
from .._core.stopping import checkpoint
from .._core.types import Floats, Ints
from .._core.validation import Weights
from .._scores.widths import sum_by_group
from .moves import Masses
from .sizes import SIZES
from .starts import sum_columns

#: A block of columns holds about this many distances (64 MB).
_BLOCK_ENTRIES = 2**23
#: Fewer columns make slow matrix products. With more, few of a block's points are worth a look.
_FEWEST_COLUMNS = 32
_MOST_COLUMNS = 256
#: Between two chances for Ctrl-C: so many whole columns, or so many rows of a block.
_COLUMNS_AT_ONCE = 64
_ROWS_AT_ONCE = 512


@dataclass
class Space:
    """Gives columns of distances, from the matrix if that fits. No result depends on which."""

    distances: Distances
    weights: Floats
    workers: Workers
    #: For a small space: row p holds the distances to p.
    all_columns: Floats | None = None

    @classmethod
    def of(cls, distances: Distances, workers: Workers, most_small: int | None = None) -> "Space":
        """Return the space of these points. It is small if they are at most `most_small`."""
        n = distances.n
        space = cls.unstored(distances, workers)
        if n <= (most_small or SIZES.small):
            matrix = full_matrix(distances, space.workers)
            columns = matrix if distances.symmetric else matrix.T.copy()
            return replace(space, distances=stored(distances, matrix), all_columns=columns)

        # A large matrix of the caller's is read where it is.
        is_given = distances.points.ndim == 1 and not distances.maker.worth_keeping
        if is_given or 8 * n * n > workers.memory:
            return space
        return replace(space, distances=stored(distances, full_matrix(distances, space.workers)))

    @classmethod
    def unstored(cls, distances: Distances, workers: Workers) -> "Space":
        """Return a large space that computes each distance when it is asked for."""
        return cls(distances, distances.weights.values, workers.quiet)

    @property
    def n(self) -> int:
        return len(self.weights)

    @property
    def is_small(self) -> bool:
        return self.all_columns is not None

    @property
    def matrix(self) -> Floats:
        """All columns of a small space."""
        assert self.all_columns is not None
        return self.all_columns

    @cached_property
    def masses(self) -> Masses:
        return Masses(self.weights, self.distances.weights.own, self.distances.copy_sums)

    @cached_property
    def least_cluster(self) -> float:
        """A weight that every cluster reaches unless it is empty, whatever the rounding."""
        return float(self.weights.min()) / 2

    @property
    def block_size(self) -> int:
        """The number of columns to hold at once."""
        if self.is_small:
            return self.n
        return min(max(_BLOCK_ENTRIES // self.n, _FEWEST_COLUMNS), _MOST_COLUMNS)

    def subspace(self, points: Ints, weights: Weights) -> "Space":
        """Return a small space of some points, with these weights."""
        part = replace(self.distances.take(points), weights=weights)
        return Space.of(part, self.workers, len(points))

    def columns(self, points: Ints) -> Floats:
        """Return the distances from all points to each of these, as its row."""
        if self.is_small:
            return self.matrix[points]
        columns = np.empty((len(points), self.n))
        if self.distances.symmetric:
            for start in range(0, len(points), _COLUMNS_AT_ONCE):
                checkpoint()
                part = slice(start, start + _COLUMNS_AT_ONCE)
                self.distances.fill(points[part], 0, columns[part])
            return columns
        for start in range(0, self.n, _ROWS_AT_ONCE):
            checkpoint()
            rows = np.arange(start, min(start + _ROWS_AT_ONCE, self.n))
            columns[:, rows] = self.distances.between(rows, points).T
        return columns

    def sizes(self, labels: Ints, n_clusters: int) -> Floats:
        """Return the weight of each cluster."""
        return np.asarray(np.bincount(labels, self.weights, n_clusters), np.float64)

    def sums(self, labels: Ints, n_clusters: int) -> Floats:
        """Return the weighted sums of distances, as sums[cluster, point]."""
        if self.is_small:
            return sum_columns(self.matrix, labels, self.weights, n_clusters)
        sum_rows = partial(_sum_rows, labels, n_clusters, self.distances.weights.given)
        return sweep_rows(self.distances, EachRow(sum_rows, cost=0.6), self.workers).T.copy()

    def means(self, points: Ints, labels: Ints, n_clusters: int) -> Floats:
        """Return each point's mean distance to each cluster of some labelled points."""
        weights = self.weights[points]
        sums = np.zeros((n_clusters, self.n))
        for start in range(0, len(points), self.block_size):
            part = slice(start, start + self.block_size)
            sums += sum_columns(self.columns(points[part]), labels[part], weights[part], n_clusters)
        return sums / np.bincount(labels, weights, n_clusters)[:, None]


def _sum_rows(labels: Ints, n_clusters: int, weights: Floats | None, block: Block) -> Floats:
    return sum_by_group(block.values, labels, n_clusters, weights).T
