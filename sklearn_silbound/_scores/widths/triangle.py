"""Silhouettes from each pair once, for symmetric distances.

The points are ordered by cluster, and only the upper triangle of their matrix is made, in tiles.
Each distance then counts twice. *Along* its row, it adds to the sum from the row's point to the
column's cluster. *Down* its column, it adds to that from the column's point to the row's cluster.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..._core.distances import Distances
from ..._core.engine.sweep import count_tasks, tile_shape
from ..._core.engine.workers import Workers
from ..._core.jit import summing_kernel
from ..._core.types import Floats, Ints
from ..._core.validation import Clustering
from .sums import ClusterSums, Widths


class _Triangle(NamedTuple):
    """What every task needs."""

    distances: Distances
    #: The rising cluster of each point. Cluster c holds those from bounds[c] up to bounds[c + 1].
    codes: Ints
    bounds: Ints
    #: The greatest shape of a tile.
    height: int
    width: int


def triangle_widths(distances: Distances, clustering: Clustering, workers: Workers) -> Widths:
    """Return the widths of all points."""
    order = np.argsort(clustering.codes, kind="stable")
    ordered = distances.take(order)
    sums = ClusterSums(clustering.codes[order], clustering.sizes)
    sums.add(_table_of_sums(ordered, sums.codes, workers))
    return sums.widths(clustering.mates()[order], ordered.copy_sums).take(np.argsort(order))


def _table_of_sums(distances: Distances, codes: Ints, workers: Workers) -> Floats:
    """Return the weighted sums of distances as sums[cluster, point], for rising `codes`."""
    n = distances.n
    maker = distances.maker
    seconds = maker.seconds_for(n * n / 2)
    workers = workers.for_job(seconds, 8 * n, maker.threaded)

    # Each task takes a band of rows, with about equally many pairs.
    n_bands = count_tasks(seconds, workers)
    edges = np.unique(np.rint(n * (1 - np.sqrt(np.linspace(0, 1, n_bands + 1)))).astype(int))
    bands = [range(top, bottom) for top, bottom in pairwise(edges.tolist())]
    bounds = np.searchsorted(codes, np.arange(codes[-1] + 2))
    table = np.zeros((codes[-1] + 1, n))

    def collect(band: range, found: tuple[Floats, Floats]) -> None:
        along, down = found
        from_band_on = table[codes[band.start] :, band.start :]
        from_band_on[:, : len(band)] += along
        from_band_on[: len(down)] += down

    triangle = _Triangle(distances, codes, bounds, *tile_shape(distances, workers))
    if workers.local:
        distances.arranged()  # Once, before the threads would each do so.
    workers.run(_sum_band, triangle, bands, collect, maker.uses_blas)
    return table


def _sum_band(triangle: _Triangle, band: range) -> tuple[Floats, Floats]:
    """Return a band's sums along and down. Both begin at its first cluster and its first point."""
    distances, codes, bounds, height, width = triangle
    first = band.start
    along = np.zeros((codes[-1] + 1 - codes[first], len(band)))
    down = np.zeros((codes[band[-1]] + 1 - codes[first], distances.n - first))
    weights = distances.weights.given
    buffer = np.empty(height * width)
    for top in band[::height]:
        rows = np.arange(top, min(top + height, band.stop))
        for left, tile in distances.tiles(rows, range(top, distances.n), width, buffer):
            _add_tile(tile, top, left, first, codes, bounds, weights, along, down)
    return along, down


@summing_kernel
def _add_tile(
    tile: Floats,
    top: int,
    left: int,
    first: int,
    codes: Ints,
    bounds: Ints,
    weights: Floats | None,
    along: Floats,
    down: Floats,
) -> None:
    """Add the distances right of the diagonal to the sums of both of their points.

    tile : the distances from the points from `top` on to those from `left` on
    first : the first point of the band
    codes, bounds : as in `_Triangle`
    weights : the weight of each point, or None for 1
    along, down : as `_sum_band` returns them, updated in place
    """
    right = left + tile.shape[1]
    for r in range(len(tile)):
        point = top + r
        row_weight = 1.0 if weights is None else weights[point]
        start = max(left, point + 1)
        # Take the row in runs of one cluster.
        while start < right:
            stop = min(bounds[codes[start] + 1], right)
            run = tile[r, start - left : stop - left]
            column_sums = down[codes[point] - codes[first], start - first :]
            total = 0.0
            for j in range(len(run)):
                column_weight = 1.0 if weights is None else weights[np.uint64(start + j)]
                total += run[j] * column_weight
                column_sums[j] += run[j] * row_weight
            along[codes[start] - codes[first], point - first] += total
            start = stop
