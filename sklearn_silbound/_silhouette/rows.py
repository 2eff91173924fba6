"""Silhouettes from whole rows of distances. Serves any source, and many clusterings at once."""

from collections.abc import Sequence

import numpy as np

from .._base.jit import kernel
from .._base.types import Floats, Ints
from .._validation import Clustering
from .widths import widths


@kernel
def _sum_by_group(block: Floats, groups: Ints, n_groups: int) -> Floats:
    """Add up each row by group.

    Four rows share each look-up. Odd and even columns have tallies of their own, so that a run of
    one group does not wait for itself.
    """
    sums, tallies = np.empty((len(block), n_groups)), np.empty((2 * n_groups, 4))
    last = len(block) - 1
    for r in range(0, len(block), 4):
        first, second = block[r], block[min(r + 1, last)]
        third, fourth = block[min(r + 2, last)], block[min(r + 3, last)]
        tallies.fill(0.0)
        for j in range(len(groups)):
            t = np.uint64(2 * groups[j] + (j & 1))
            a, b = tallies[t, 0] + first[j], tallies[t, 1] + second[j]
            c, d = tallies[t, 2] + third[j], tallies[t, 3] + fourth[j]
            tallies[t, 0], tallies[t, 1], tallies[t, 2], tallies[t, 3] = a, b, c, d
        for lane in range(min(4, len(block) - r)):
            for g in range(n_groups):
                sums[r + lane, g] = tallies[2 * g, lane] + tallies[2 * g + 1, lane]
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

    #: The time for a pair in nanoseconds.
    cost = 0.6

    def __init__(self, clusterings: Sequence[Clustering]) -> None:
        self.cells = clusterings[0].codes
        for clustering in clusterings[1:]:
            pairs = self.cells * len(clustering.sizes) + clustering.codes
            self.cells = np.unique(pairs, return_inverse=True)[1]
        self.n_cells = int(self.cells.max()) + 1
        #: The memory that it takes, in blocks.
        self.copies = 1.5 + 3 * self.n_cells / len(self.cells)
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
