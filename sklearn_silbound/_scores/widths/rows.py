"""Silhouettes from whole rows of distances. Serves any metric, and many clusterings at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._core.distances import Distances
from ..._core.engine.reducers import Block, EachRow
from ..._core.engine.sweep import sweep_rows
from ..._core.engine.workers import Workers
from ..._core.jit import kernel
from ..._core.types import Floats, Ints
from ..._core.validation import Clustering
from .sums import ClusterSums, Widths, widths_from


@kernel
def sum_by_group(block: Floats, groups: Ints, n_groups: int, weights: Floats | None) -> Floats:
    """Return the weighted sum of each row over each group of columns, as sums[group, row].

    block : the rows
    groups : the group of each column, from 0 to n_groups - 1
    weights : the weight of each column, or None for 1
    """
    sums = np.empty((n_groups, len(block)))
    # Four rows share each look-up of a group. Even and odd columns have tallies of their own, so
    # that a run of one group waits less for its own last addition.
    tallies = np.empty((2 * n_groups, 4))
    last = len(block) - 1
    for top in range(0, len(block), 4):
        # At the end of the block, its last row stands in for those that are missing.
        row_0 = block[top]
        row_1 = block[min(top + 1, last)]
        row_2 = block[min(top + 2, last)]
        row_3 = block[min(top + 3, last)]
        tallies.fill(0.0)
        for j in range(len(groups)):
            tally = np.uint64(2 * groups[j] + (j & 1))
            weight = 1.0 if weights is None else weights[j]
            # Reading all four before writing any lets the compiler handle them as one vector.
            sum_0 = tallies[tally, 0] + weight * row_0[j]
            sum_1 = tallies[tally, 1] + weight * row_1[j]
            sum_2 = tallies[tally, 2] + weight * row_2[j]
            sum_3 = tallies[tally, 3] + weight * row_3[j]
            tallies[tally, 0] = sum_0
            tallies[tally, 1] = sum_1
            tallies[tally, 2] = sum_2
            tallies[tally, 3] = sum_3
        for group in range(n_groups):
            for lane in range(min(4, len(block) - top)):
                sums[group, top + lane] = tallies[2 * group, lane] + tallies[2 * group + 1, lane]
    return sums


class RowWidths:
    """Gives the `Widths` of swept rows in each clustering of the same points.

    Points that share a cluster in every clustering form a *cell*. A row is summed once, by cell,
    and each clustering then adds up cells.
    """

    def __init__(self, distances: Distances, clusterings: Sequence[Clustering]) -> None:
        self.clusterings = clusterings
        self.copy_sums = distances.copy_sums
        self.cells = find_cells(clusterings)
        self.n_cells = int(self.cells.max()) + 1
        #: For each clustering, the cluster of each cell.
        self.cell_codes = np.empty((len(clusterings), self.n_cells), np.intp)
        for codes, clustering in zip(self.cell_codes, clusterings, strict=True):
            codes[self.cells] = clustering.codes

    @property
    def reducer(self) -> EachRow:
        # Beside a block lie its sums by cell, their transpose, and one clustering's sums.
        return EachRow(self._sum_block, cost=0.6, copies=1.5 + 3 * self.n_cells / len(self.cells))

    def _sum_block(self, block: Block) -> Floats:
        """Return the three numbers of `ClusterSums`, by row and clustering."""
        weights = self.clusterings[0].weights.given
        by_cell = sum_by_group(block.values, self.cells, self.n_cells, weights).T.copy()
        found = np.empty((len(block.rows), len(self.clusterings), 3))
        for position, clustering in enumerate(self.clusterings):
            sums = ClusterSums(clustering.codes[block.rows], clustering.sizes)
            sums.add(sum_by_group(by_cell, self.cell_codes[position], len(sums.sizes), None))
            found[:, position] = sums.columns()
        return found

    def widths(self, found: Floats, rows: Any) -> list[Widths]:
        """Turn what the reducer found for these rows into widths."""
        all_widths = []
        for clustering, (own, b, neighbor) in zip(
            self.clusterings, found.transpose(1, 2, 0), strict=True
        ):
            mates = clustering.mates()[rows]
            all_widths.append(widths_from(own, b, neighbor, mates, self.copy_sums[rows]))
        return all_widths


def find_cells(clusterings: Sequence[Clustering]) -> Ints:
    """Number the sets of points that share a cluster in every clustering."""
    cells = clusterings[0].codes
    for clustering in clusterings[1:]:
        pairs = cells * clustering.n_clusters + clustering.codes
        _, cells = np.unique(pairs, return_inverse=True)
    return cells


def row_widths(
    distances: Distances, clusterings: Sequence[Clustering], workers: Workers, rows: Ints | None
) -> list[Widths]:
    """Return the widths of all points, or of `rows`, in each clustering."""
    of_rows = RowWidths(distances, clusterings)
    found = sweep_rows(distances, of_rows.reducer, workers, rows)
    return of_rows.widths(found, slice(None) if rows is None else rows)
