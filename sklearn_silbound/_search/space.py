"""The points that a search moves, and where their distances come from."""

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
from .starts import sum_columns

#: Up to this many points, all of them are worked on at once.
SMALL = 640


@dataclass
class Space:
    """Gives columns of distances, from the matrix if that fits. No result depends on which."""

    distances: Distances
    weights: Floats
    workers: Workers
    #: For a small space: row p holds the distances to p.
    all_columns: Floats | None = None

    @classmethod
    def of(cls, distances: Distances, workers: Workers, most_small: int = SMALL) -> "Space":
        n, space = distances.n, cls.unstored(distances, workers)
        weights, workers = space.weights, space.workers
        # A large matrix of the caller's is read where it is.
        given = distances.points.ndim == 1 and not distances.maker.worth_keeping
        if n > most_small and (given or 8 * n * n > workers.memory):
            return space
        matrix = full_matrix(distances, workers)
        if n > most_small:
            return cls(stored(distances, matrix), weights, workers)
        columns = matrix if distances.symmetric else matrix.T.copy()
        return cls(stored(distances, matrix), weights, workers, columns)

    @classmethod
    def unstored(cls, distances: Distances, workers: Workers) -> "Space":
        return cls(distances, distances.weights.values, workers.quiet)

    @property
    def n(self) -> int:
        return len(self.weights)

    @cached_property
    def masses(self) -> Masses:
        return Masses(self.weights, self.distances.weights.own, self.distances.copy_sums)

    def subspace(self, points: Ints, weights: Weights) -> "Space":
        """Return a small space of some points, with these weights."""
        part = replace(self.distances.take(points), weights=weights)
        return Space.of(part, self.workers, len(points))

    def columns(self, points: Ints) -> Floats:
        """Return the distances from all points to each of these, as its row."""
        if self.all_columns is not None:
            return self.all_columns[points]
        out, distances = np.empty((len(points), self.n)), self.distances
        if distances.symmetric:
            for top in range(0, len(points), 64):
                checkpoint()
                distances.fill(points[top : top + 64], 0, out[top : top + 64])
            return out
        for left in range(0, self.n, 512):
            checkpoint()
            rows = np.arange(left, min(left + 512, self.n))
            out[:, rows] = distances.between(rows, points).T
        return out

    def sums(self, labels: Ints, n_clusters: int) -> Floats:
        """Return the weighted sums of distances, as sums[cluster, point]."""
        if self.all_columns is not None:
            return sum_columns(self.all_columns, labels, self.weights, n_clusters)
        reducer = EachRow(
            partial(_sum_rows, labels, n_clusters, self.distances.weights.given), cost=0.6
        )
        return sweep_rows(self.distances, reducer, self.workers).T.copy()

    def means(self, points: Ints, labels: Ints, n_clusters: int) -> Floats:
        """Return each point's mean distance to each cluster of some labelled points."""
        sums, weights = np.zeros((n_clusters, self.n)), self.weights[points]
        for top in range(0, len(points), self.block_size):
            part = slice(top, top + self.block_size)
            sums += sum_columns(self.columns(points[part]), labels[part], weights[part], n_clusters)
        return sums / np.bincount(labels, weights, n_clusters)[:, None]

    @property
    def block_size(self) -> int:
        """The number of columns to hold at once."""
        return self.n if self.all_columns is not None else min(max(2**23 // self.n, 32), 256)


def _sum_rows(labels: Ints, n_clusters: int, weights: Floats | None, block: Block) -> Floats:
    return sum_by_group(block.values, labels, n_clusters, weights).T
