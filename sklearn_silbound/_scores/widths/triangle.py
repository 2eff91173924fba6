"""Silhouettes from each pair once, for symmetric distances, in memory linear in n.

The points are ordered by cluster, and only the upper triangle of their matrix is made, in tiles.
Each distance then counts twice. *Along* its row, it adds to the sum from the row's point to the
column's cluster. *Down* its column, it adds to that from the column's point to the row's cluster.

A sum is folded into `ClusterSums` as soon as its cluster ends, so no table of all points and
clusters is kept. The sum of a cluster that a tile's edge cuts off stays *open* for the next tile.

The first tile of some rows begins with their own square, which holds both of its triangles. So the
square counts only along the rows.
"""

from dataclasses import dataclass

import numpy as np

from ..._core.distances import Distances
from ..._core.engine.sweep import Block, Reducer, sweep_triangle
from ..._core.engine.workers import Workers
from ..._core.jit import summing_kernel
from ..._core.types import Floats, Ints
from ..._core.validation import Clustering
from .sums import ClusterSums, Widths


def triangle_widths(distances: Distances, clustering: Clustering, workers: Workers) -> Widths:
    """Return the widths of all points."""
    order = np.argsort(clustering.codes, kind="stable")
    ordered = distances.take(order)
    reducer = TriangleSums(clustering.codes[order], clustering.sizes, ordered.weights.given)
    sums = sweep_triangle(ordered, reducer, workers, reducer.bounds)
    widths = sums.widths(clustering.mates()[order], ordered.copy_sums)
    positions = np.empty_like(order)
    positions[order] = np.arange(len(order))
    return widths.take(positions)


@dataclass
class _Band:
    """What the rows from `first` to before `stop` add to the sums of the points from `first` on."""

    first: int
    stop: int
    sums: ClusterSums
    #: The open sum of each row of the current tile.
    open_along: Floats
    #: The open sum of each point from `first` on.
    open_down: Floats


class TriangleSums(Reducer):
    """Gives the `ClusterSums` of points that are ordered by cluster."""

    cost = 0.1

    def __init__(self, codes: Ints, sizes: Floats, weights: Floats | None) -> None:
        self.sizes = sizes
        self.weights = weights
        #: With one more, so that the last cluster ends as the others do.
        self.codes = np.append(codes, len(sizes))
        #: Cluster c holds the points from bounds[c] to before bounds[c + 1].
        self.bounds = np.searchsorted(self.codes, np.arange(len(sizes) + 1))

    def start(self, rows: Ints) -> _Band:
        codes = self.codes[rows[0] : -1]
        return _Band(
            first=rows[0],
            stop=rows[-1] + 1,
            sums=ClusterSums(codes, self.sizes),
            open_along=np.empty(len(rows)),
            open_down=np.zeros(len(codes)),
        )

    def reduce(self, band: _Band, block: Block) -> None:
        top = block.rows[0]
        left = block.start
        open_down = band.open_down[left - band.first :]
        bottom = top + len(block.rows)
        right = left + block.values.shape[1]
        past_square = min(max(left, bottom), right)
        along = np.empty((self.codes[right] - self.codes[left], bottom - top))
        down = np.empty((self.codes[bottom] - self.codes[top], right - past_square))
        clusters = self.codes, self.bounds, self.weights
        _sum_tile(block.values, top, left, *clusters, band.open_along, open_down, along, down)
        if len(along):
            band.sums.add(along, self.codes[left], top - band.first)
        if not down.size:
            return
        past_square -= band.first
        cluster = self.codes[top]
        if self.bounds[cluster] < band.first:
            # Earlier bands hold a part of this cluster, so `merge` must complete its sums.
            band.open_down[past_square : past_square + down.shape[1]] = down[0]
        else:
            band.sums.add(down, cluster, past_square)

    def merge(self, total: _Band, band: _Band) -> None:
        total.sums.merge(band.sums, band.first)
        cluster = self.codes[band.first]
        cluster_start, cluster_stop = self.bounds[cluster : cluster + 2]
        if cluster_start == band.first and cluster_stop <= band.stop:
            return
        # The band holds a part of one cluster. Its sums to later points wait for the last part.
        total.open_down[band.stop :] += band.open_down[band.stop - band.first :]
        if band.stop == cluster_stop:
            total.sums.add(total.open_down[None, cluster_start:], cluster, cluster_start)
            total.open_down[:] = 0.0

    def finish(self, total: _Band) -> ClusterSums:
        return total.sums


@summing_kernel
def _sum_tile(
    tile: Floats,
    top: int,
    left: int,
    codes: Ints,
    bounds: Ints,
    weights: Floats | None,
    open_along: Floats,
    open_down: Floats,
    along: Floats,
    down: Floats,
) -> None:
    """Find the sums, along and down, of the clusters that end in this tile.

    tile : the distances from the points from `top` on to those from `left` on
    codes, bounds : as in `TriangleSums`
    weights : the weight of each point, or None for 1
    open_along : each row's open sum, updated in place
    open_down : the same for each point from `left` on
    along : along[c, r] gets the sum from row r to the c-th cluster among the columns
    down : down[c, j] gets that from the j-th column past the square to the rows' c-th cluster
    """
    right = left + tile.shape[1]
    past_square = right - down.shape[1]
    column_sums = open_down[: right - left]
    for r in range(len(tile)):
        point = top + r
        row_weight = 1.0 if weights is None else weights[point]
        # A point's row goes on with the sum that the rows above left open in its column.
        row_sum = column_sums[r] if left == top else open_along[r]

        # Take the row in runs of one cluster, each wholly inside or outside the square.
        start = left
        while start < right:
            if start < past_square:
                stop = min(bounds[codes[start] + 1], past_square)
                weight_down = 0.0
            else:
                stop = min(bounds[codes[start] + 1], right)
                weight_down = row_weight
            run = tile[r, start - left : stop - left]
            run_sums = column_sums[start - left :]
            for j in range(len(run)):
                column_weight = 1.0 if weights is None else weights[np.uint64(start + j)]
                row_sum += run[j] * column_weight
                run_sums[j] += run[j] * weight_down
            if codes[stop] != codes[start]:
                along[codes[start] - codes[left], r] = row_sum
                row_sum = 0.0
            start = stop
        open_along[r] = row_sum

        # The last row of a cluster completes the sums down the columns.
        if codes[point + 1] != codes[point]:
            completed = down[codes[point] - codes[top]]
            open_sums = column_sums[past_square - left :]
            for j in range(len(completed)):
                completed[j] = open_sums[j]
                open_sums[j] = 0.0
