"""Silhouettes from whole rows of distances. Serves any source, and many clusterings at once."""

from collections.abc import Sequence

import numpy as np

from .._input import Clustering
from .._jit import kernel
from .._types import Floats, Ints
from .widths import widths


@kernel
def _sum_by_group(block: Floats, groups: Ints, n_groups: int) -> Floats:
    """Add up each row by group, in four tallies, so that a run of one group does not stall."""
    sums, tallies = np.empty((len(block), n_groups)), np.zeros((n_groups, 4))
    whole = len(groups) - len(groups) % 4
    for r in range(len(block)):
        row = block[r]
        for quad in range(whole // 4):
            for lane in range(4):
                j = np.uint64(4 * quad + lane)
                tallies[np.uint64(groups[j]), lane] += row[j]
        for rest in range(whole, len(groups)):
            tallies[groups[rest], 0] += row[rest]
        for g in range(n_groups):
            sums[r, g] = (tallies[g, 0] + tallies[g, 1]) + (tallies[g, 2] + tallies[g, 3])
            tallies[g, 0] = tallies[g, 1] = tallies[g, 2] = tallies[g, 3] = 0.0
    return sums


def own_and_nearest(means: Floats, own: Ints) -> tuple[Floats, Floats]:
    """Split each row's mean distances to the clusters into its own and the least other."""
    place = np.arange(len(own)), own
    within = means[place]
    means[place] = np.inf
    return within, means.min(axis=1)


class RowSilhouettes:
    """Reduces a block to a column of silhouettes for each clustering.

    Points that share a cluster in every clustering form a cell. A row is summed once, by cell,
    and each clustering then adds up cells.
    """

    #: Time for a pair in nanoseconds, and memory in blocks.
    cost, copies = 0.6, 4

    def __init__(self, clusterings: Sequence[Clustering]) -> None:
        self.cells = clusterings[0].codes
        for clustering in clusterings[1:]:
            pairs = self.cells * len(clustering.sizes) + clustering.codes
            self.cells = np.unique(pairs, return_inverse=True)[1]
        self.n_cells = int(self.cells.max()) + 1
        self.sizes = [clustering.sizes for clustering in clusterings]
        self.clusters = np.empty((len(clusterings), self.n_cells), np.intp)
        for clusters, clustering in zip(self.clusters, clusterings, strict=True):
            clusters[self.cells] = clustering.codes

    def __call__(self, rows: Ints, block: Floats) -> Floats:
        by_cell = _sum_by_group(block, self.cells, self.n_cells)
        columns = []
        for clusters, sizes in zip(self.clusters, self.sizes, strict=True):
            alone = len(self.sizes) == 1
            means = by_cell if alone else _sum_by_group(by_cell, clusters, len(sizes))
            means /= sizes
            own = clusters[self.cells[rows]]
            within, nearest = own_and_nearest(means, own)
            columns.append(widths(within * sizes[own], nearest, sizes[own]))
        return np.column_stack(columns)
