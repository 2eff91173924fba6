"""Silhouettes from whole rows of distances. Serves any metric, and many clusterings at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._core.distances import Distances, Distinct
from ..._core.engine.reducers import Block, MergingReducer
from ..._core.jit import kernel
from ..._core.types import Floats, Ints
from ..._core.validation import Clustering
from .sums import ClusterSums, Widths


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


@dataclass
class _Progress:
    """The sums of some rows in each clustering, and how many of those rows are done."""

    rows: Ints
    sums: list[ClusterSums]
    n_done: int = 0


class RowWidths(MergingReducer):
    """Gives the `Widths` of the swept rows in each clustering of the same points.

    Points that share a cluster in every clustering form a *cell*. A row is summed once, by cell,
    and each clustering then adds up cells.
    """

    cost = 0.6

    def __init__(self, distances: Distances, clusterings: Sequence[Clustering]) -> None:
        self.clusterings = clusterings
        self.copy_sums = distances.copy_sums
        self.cells = _find_cells(clusterings)
        self.n_cells = int(self.cells.max()) + 1
        self.groups = self.cells
        # Beside a block lie its sums by cell, their transpose, and one clustering's sums.
        self.copies += 3 * self.n_cells / len(self.cells)
        #: For each clustering, the cluster of each cell.
        self.cell_codes = np.empty((len(clusterings), self.n_cells), np.intp)
        for codes, clustering in zip(self.cell_codes, clusterings, strict=True):
            codes[self.cells] = clustering.codes

    def for_distinct(self, merged: Distinct) -> "RowWidths":
        weights = merged.distances.weights
        clusterings = [clustering.merged(merged.rows, weights) for clustering in self.clusterings]
        return RowWidths(merged.distances, clusterings)

    def for_all(self, result: list[Widths], merged: Distinct) -> list[Widths]:
        return [widths.take(merged.inverse) for widths in result]

    def start(self, rows: Ints) -> _Progress:
        sums = [ClusterSums(each.codes[rows], each.sizes) for each in self.clusterings]
        return _Progress(rows, sums)

    def reduce(self, state: _Progress, block: Block) -> None:
        weights = self.clusterings[0].weights.given
        by_cell = sum_by_group(block.values, self.cells, self.n_cells, weights)
        if len(self.clusterings) == 1:  # Its cells are its clusters.
            state.sums[0].add(by_cell, start=state.n_done)
        else:
            rows_of_cells = by_cell.T.copy()
            for sums, codes in zip(state.sums, self.cell_codes, strict=True):
                by_cluster = sum_by_group(rows_of_cells, codes, len(sums.sizes), None)
                sums.add(by_cluster, start=state.n_done)
        state.n_done += len(block.rows)

    def merge(self, total: _Progress, state: _Progress) -> None:
        for whole, part in zip(total.sums, state.sums, strict=True):
            whole.merge(part, total.n_done)
        total.n_done += state.n_done

    def finish(self, total: _Progress) -> list[Widths]:
        copy_sums = self.copy_sums[total.rows]
        return [
            sums.widths(clustering.mates()[total.rows], copy_sums)
            for sums, clustering in zip(total.sums, self.clusterings, strict=True)
        ]


def _find_cells(clusterings: Sequence[Clustering]) -> Ints:
    """Number the sets of points that share a cluster in every clustering."""
    cells = clusterings[0].codes
    for clustering in clusterings[1:]:
        pairs = cells * clustering.n_clusters + clustering.codes
        _, cells = np.unique(pairs, return_inverse=True)
    return cells
