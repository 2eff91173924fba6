"""Silhouettes from whole rows of distances. Serves any metric, and many clusterings at once."""

from collections.abc import Sequence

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

    Four rows share each look-up. Odd and even columns have tallies of their own, so that a run of
    one group does not wait for itself.
    """
    sums, tallies = np.empty((n_groups, len(block))), np.empty((2 * n_groups, 4))
    last = len(block) - 1
    for r in range(0, len(block), 4):
        first, second = block[r], block[min(r + 1, last)]
        third, fourth = block[min(r + 2, last)], block[min(r + 3, last)]
        tallies.fill(0.0)
        for j in range(len(groups)):
            t, w = np.uint64(2 * groups[j] + (j & 1)), 1.0 if weights is None else weights[j]
            a, b = tallies[t, 0] + w * first[j], tallies[t, 1] + w * second[j]
            c, d = tallies[t, 2] + w * third[j], tallies[t, 3] + w * fourth[j]
            tallies[t, 0], tallies[t, 1], tallies[t, 2], tallies[t, 3] = a, b, c, d
        for g in range(n_groups):
            for lane in range(min(4, len(block) - r)):
                sums[g, r + lane] = tallies[2 * g, lane] + tallies[2 * g + 1, lane]
    return sums


class RowWidths(MergingReducer):
    """Gives the `Widths` of the swept rows in each clustering of the same points.

    Points that share a cluster in every clustering form a cell. A row is summed once, by cell,
    and each clustering then adds up cells.
    """

    cost = 0.6

    def __init__(self, distances: Distances, clusterings: Sequence[Clustering]) -> None:
        self.copy_sums = distances.copy_sums
        self.clusterings, self.cells = clusterings, joint_codes(clusterings)
        self.groups = self.cells
        self.n_cells = int(self.cells.max()) + 1
        self.copies = 1.5 + 3 * self.n_cells / len(self.cells)
        self.clusters = np.empty((len(clusterings), self.n_cells), np.intp)
        for clusters, clustering in zip(self.clusters, clusterings, strict=True):
            clusters[self.cells] = clustering.codes

    def for_distinct(self, merged: Distinct) -> "RowWidths":
        return RowWidths(
            merged.distances,
            [c.merged(merged.rows, merged.distances.weights) for c in self.clusterings],
        )

    def for_all(self, result: list[Widths], merged: Distinct) -> list[Widths]:
        return [widths.take(merged.inverse) for widths in result]

    def start(self, rows: Ints) -> "_Progress":
        return _Progress(rows, [ClusterSums(c.codes[rows], c.sizes) for c in self.clusterings])

    def reduce(self, state: "_Progress", block: Block) -> None:
        table = sum_by_group(
            block.values, self.cells, self.n_cells, self.clusterings[0].weights.given
        )
        if len(self.clusterings) == 1:
            state.sums[0].add(table, start=state.done)
        else:
            by_cell = table.T.copy()
            for sums, clusters in zip(state.sums, self.clusters, strict=True):
                sums.add(sum_by_group(by_cell, clusters, len(sums.sizes), None), start=state.done)
        state.done += len(block.rows)

    def merge(self, total: "_Progress", state: "_Progress") -> None:
        for whole, part in zip(total.sums, state.sums, strict=True):
            whole.merge(part, total.done)
        total.done += state.done

    def finish(self, total: "_Progress") -> list[Widths]:
        pairs = zip(total.sums, self.clusterings, strict=True)
        return [
            sums.widths(clustering.mates()[total.rows], self.copy_sums[total.rows])
            for sums, clustering in pairs
        ]


class _Progress:
    def __init__(self, rows: Ints, sums: list[ClusterSums]) -> None:
        self.rows, self.sums, self.done = rows, sums, 0


def joint_codes(clusterings: Sequence[Clustering]) -> Ints:
    """Number the sets of points that share a cluster in every clustering."""
    cells = clusterings[0].codes
    for clustering in clusterings[1:]:
        cells = np.unique(cells * clustering.n_clusters + clustering.codes, return_inverse=True)[1]
    return cells
