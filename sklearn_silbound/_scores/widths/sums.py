"""Each point's sums of distances to the clusters, and the silhouettes that follow from them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._core.distances import Distances
from ..._core.engine.sweep import Block, Reducer, sweep_rows
from ..._core.engine.workers import Workers
from ..._core.jit import kernel
from ..._core.sampling import Sample
from ..._core.types import Floats, Ints
from ..._core.validation import Clustering

#: A cluster replaces the neighbour only if its mean is under this share of the neighbour's. Closer
#: means are equal but for the order of their sums, which depends on the method and the workers.
_NEARER = 1 - 1e-13


class Widths(NamedTuple):
    """Rousseeuw's quantities for each point. `a` and `b` are on the scale of the blocks."""

    a: Floats
    b: Floats
    neighbor: Ints
    width: Floats

    def take(self, rows: Ints) -> Widths:
        """Select or reorder the points."""
        return Widths(self.a[rows], self.b[rows], self.neighbor[rows], self.width[rows])


@kernel
def _fold(
    table: Floats, first: int, sizes: Floats, codes: Ints, own: Floats, b: Floats, neighbor: Ints
) -> None:
    """Take what a silhouette needs from a table of sums.

    table : table[c, i] is the weighted sum of distances from point i to cluster first + c
    first : the cluster of the table's first row
    sizes : the weight of every cluster
    codes : the cluster of each point
    own, b, neighbor : as in `ClusterSums`, updated in place
    """
    for row in range(len(table)):
        cluster = first + row
        size = sizes[cluster]
        # Choices in place of branches let this loop vectorise.
        for i in range(table.shape[1]):
            total = table[row, i]
            is_own = codes[i] == cluster
            own[i] += total if is_own else 0.0
            mean = np.inf if is_own else total / size
            neighbor[i] = cluster if mean < b[i] * _NEARER else neighbor[i]
            b[i] = mean if mean < b[i] else b[i]


@kernel
def _fold_cluster(
    totals: Floats,
    points: Ints,
    cluster: int,
    size: float,
    codes: Ints,
    own: Floats,
    b: Floats,
    neighbor: Ints,
) -> None:
    """Take what a silhouette needs from some points' sums to one cluster.

    totals, points : the weighted sums of distances, and the point that each is from
    cluster, size : the cluster, and its weight
    codes, own, b, neighbor : as in `_fold`
    """
    for j in range(len(points)):
        i = points[j]
        if codes[i] == cluster:
            own[i] += totals[j]
            continue
        mean = totals[j] / size
        if mean < b[i] * _NEARER:
            neighbor[i] = cluster
        b[i] = min(b[i], mean)


class ClusterSums:
    """Gathers the sums of some points, a few clusters at a time, in memory linear in the points.

    Of all the sums it keeps what a silhouette needs. Among equally near clusters, the neighbour is
    the one that came first.
    """

    def __init__(self, codes: Ints, sizes: Floats) -> None:
        #: The cluster of each of these points.
        self.codes = codes
        #: The weight of every cluster.
        self.sizes = np.asarray(sizes, np.float64)
        #: Each point's weighted sum of distances to its own cluster.
        self.own = np.zeros(len(codes))
        #: Its least mean distance to another cluster so far, and that cluster.
        self.b = np.full(len(codes), np.inf)
        self.neighbor = np.zeros(len(codes), np.intp)

    def add(self, table: Floats, first: int = 0) -> None:
        """Fold in table[c, i], the weighted sum from point i to cluster first + c."""
        _fold(table, first, self.sizes, self.codes, self.own, self.b, self.neighbor)

    def add_cluster(self, cluster: int, points: Ints, totals: Floats) -> None:
        """Fold in these points' weighted sums to one cluster. Its members' may come in parts."""
        size = self.sizes[cluster]
        _fold_cluster(totals, points, cluster, size, self.codes, self.own, self.b, self.neighbor)

    def widths(self, mates: Floats, copy_sums: Floats, rows: Ints | None = None) -> Widths:
        """Return the widths of all these points, or of `rows`. See `widths_from`."""
        found: Any = self.own, self.b, self.neighbor, mates, copy_sums
        return widths_from(*(values if rows is None else values[rows] for values in found))


def own_b_and_neighbor(table: Floats, codes: Ints, sizes: Floats) -> Floats:
    """Fold table[cluster, point] into a row for each point, with what `ClusterSums` keeps."""
    sums = ClusterSums(codes, sizes)
    sums.add(table)
    return np.column_stack([sums.own, sums.b, sums.neighbor])


def widths_from(own: Floats, b: Floats, neighbor: Any, mates: Floats, copy_sums: Floats) -> Widths:
    """Return the silhouettes, which are 0 for a point without mates and where a = b = 0.

    The first three are as in `ClusterSums`. `mates` is the weight of each point's mates, and
    `copy_sums` its distance to its copies.
    """
    has_mates = mates > 0
    a = np.divide(own + copy_sums, mates, out=np.zeros(len(mates)), where=has_mates)
    larger = np.maximum(a, b)
    width = np.divide(b - a, larger, out=np.zeros(len(a)), where=has_mates & (larger > 0))
    return Widths(a, b, neighbor.astype(np.intp, copy=False), width)


def mean_width(
    width: Floats, clustering: Clustering, macro: bool = False, sample: Sample | None = None
) -> float:
    """Average over the members, or over a sample of them. With `macro`, clusters count equally."""
    weights = clustering.weights
    codes = clustering.codes
    if sample is not None:
        weights = sample.weights
        codes = codes[sample.rows]
    if macro:
        return float(np.average(width, weights=weights.values / clustering.sizes[codes]))
    return weights.mean(width)


def sum_by_group(block: Floats, groups: Ints, n_groups: int, weights: Floats | None) -> Floats:
    """Return the weighted sum of each row over each group of columns, as sums[group, row]."""
    sums = np.empty((n_groups, len(block)))
    if weights is None:
        weights = np.ones(len(groups))
    _sum_by_group(block, groups, weights, np.empty((2 * n_groups, 4)), sums)
    return sums


@kernel
def _sum_by_group(
    block: Floats, groups: Ints, weights: Floats, tallies: Floats, sums: Floats
) -> None:
    """Do the work of `sum_by_group`.

    block : the rows
    groups, weights : the group and the weight of each column
    tallies : room for four numbers for each group's even columns, and for its odd ones
    sums : gets the result
    """
    # Four rows share each look-up of a group. Even and odd columns have tallies of their own, so
    # that a run of one group waits less for its own last addition.
    last = len(block) - 1
    for top in range(0, len(block), 4):
        # At the end of the block, its last row stands in for those that are missing.
        row_0 = block[top]
        row_1 = block[min(top + 1, last)]
        row_2 = block[min(top + 2, last)]
        row_3 = block[min(top + 3, last)]
        for tally in range(len(tallies)):
            for lane in range(4):
                tallies[tally, lane] = 0.0
        for j in range(len(groups)):
            place = np.uint64(2 * groups[j] + (j & 1))
            weight = weights[j]
            # Reading all four before writing any lets the compiler handle them as one vector.
            sum_0 = tallies[place, 0] + weight * row_0[j]
            sum_1 = tallies[place, 1] + weight * row_1[j]
            sum_2 = tallies[place, 2] + weight * row_2[j]
            sum_3 = tallies[place, 3] + weight * row_3[j]
            tallies[place, 0] = sum_0
            tallies[place, 1] = sum_1
            tallies[place, 2] = sum_2
            tallies[place, 3] = sum_3
        for group in range(len(sums)):
            for lane in range(min(4, len(block) - top)):
                sums[group, top + lane] = tallies[2 * group, lane] + tallies[2 * group + 1, lane]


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
    def reducer(self) -> Reducer:
        # Beside a block lie its sums by cell, their transpose, and one clustering's sums.
        return Reducer(self._sum_block, cost=0.6, copies=1.5 + 3 * self.n_cells / len(self.cells))

    def _sum_block(self, block: Block) -> Floats:
        """Return the three numbers of `ClusterSums`, by row and clustering."""
        weights = self.clusterings[0].weights.given
        by_cell = sum_by_group(block.values, self.cells, self.n_cells, weights).T.copy()
        found = np.empty((len(block.rows), len(self.clusterings), 3))
        for position, clustering in enumerate(self.clusterings):
            table = sum_by_group(by_cell, self.cell_codes[position], clustering.n_clusters, None)
            codes = clustering.codes[block.rows]
            found[:, position] = own_b_and_neighbor(table, codes, clustering.sizes)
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
