"""Silhouettes from each pair once, for symmetric distances, in memory linear in n.

Points are ordered by cluster. A tile adds to the sums along its rows, for the clusters of its
columns, and to the sums down its columns, for the clusters of its rows. A sum is folded away as
soon as its cluster ends, so no table of all points and clusters is kept.
"""

from dataclasses import dataclass

import numpy as np

from ..._core.distances import Distances
from ..._core.engine.reducers import Block, Reducer
from ..._core.engine.sweep import sweep_triangle
from ..._core.engine.workers import Workers
from ..._core.jit import summing_kernel
from ..._core.types import Floats, Ints
from ..._core.validation import Clustering
from .sums import ClusterSums, Widths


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
) -> tuple[Floats, Floats]:
    """Return the sums, along and down, of the clusters that end in this tile.

    The open sums are those of the clusters that the tile cuts off. The tile's own square, with
    both of its triangles, counts only along the rows.
    """
    bottom, right = top + len(tile), left + tile.shape[1]
    beyond, first = min(max(left, bottom), right), codes[left]
    along = np.empty((codes[right] - first, len(tile)))
    down = np.empty((codes[bottom] - codes[top], right - beyond))
    columns = open_down[: right - left]
    for r in range(len(tile)):
        total, j = columns[r] if left == top else open_along[r], left
        weight = 1.0 if weights is None else weights[top + r]
        while j < right:
            end = min(bounds[codes[j] + 1], right if j >= beyond else beyond)
            values, sums = tile[r, j - left : end - left], columns[j - left :]
            share = weight if j >= beyond else 0.0
            for c in range(len(values)):
                total += values[c] * (1.0 if weights is None else weights[np.uint64(j + c)])
                sums[c] += values[c] * share
            if codes[end] != codes[j]:
                along[codes[j] - first, r], total = total, 0.0
            j = end
        open_along[r] = total
        if codes[top + r + 1] != codes[top + r]:
            ended, sums = down[codes[top + r] - codes[top]], columns[beyond - left :]
            for c in range(len(ended)):
                ended[c], sums[c] = sums[c], 0.0
    return along, down


@dataclass
class _Band:
    """What the rows from `first` to `last` add to the points from `first` on."""

    first: int
    last: int
    sums: ClusterSums
    open_along: Floats
    open_down: Floats


class _TriangleWidths(Reducer):
    cost = 0.5

    def __init__(self, codes: Ints, sizes: Floats, weights: Floats | None) -> None:
        self.sizes, self.weights = sizes, weights
        #: With one more, so that the last cluster ends as the others do.
        self.codes = np.append(codes, len(sizes))
        self.bounds = np.searchsorted(self.codes, np.arange(len(sizes) + 1))

    def start(self, rows: Ints) -> _Band:
        sums = ClusterSums(self.codes[rows[0] : -1], self.sizes)
        return _Band(rows[0], rows[-1] + 1, sums, np.empty(len(rows)), np.zeros(len(sums.own)))

    def reduce(self, band: _Band, block: Block) -> None:
        top, left, codes = block.rows[0], block.start, self.codes
        open_sums = band.open_along, band.open_down[left - band.first :]
        along, down = _sum_tile(
            block.values, top, left, codes, self.bounds, self.weights, *open_sums
        )
        beyond = max(left, block.rows[-1] + 1) - band.first
        if len(along):
            band.sums.add(along, codes[left], top - band.first)
        if down.size and self.bounds[codes[top]] < band.first:  # Earlier bands have a part too.
            band.open_down[beyond : beyond + down.shape[1]] = down[0]
        elif down.size:
            band.sums.add(down, codes[top], beyond)

    def merge(self, total: _Band, band: _Band) -> None:
        total.sums.merge(band.sums, band.first)
        cluster, last = self.codes[band.first], band.last
        if self.bounds[cluster] < band.first or last < self.bounds[cluster + 1]:
            total.open_down[last:] += band.open_down[last - band.first :]
            if last == self.bounds[cluster + 1]:
                total.sums.add(
                    total.open_down[None, self.bounds[cluster] :], cluster, self.bounds[cluster]
                )
                total.open_down[:] = 0.0

    def finish(self, total: _Band) -> ClusterSums:
        return total.sums


def triangle_widths(distances: Distances, clustering: Clustering, workers: Workers) -> Widths:
    """Return the widths of all points."""
    order = np.argsort(clustering.codes, kind="stable")
    distances = distances.take(order)
    reducer = _TriangleWidths(clustering.codes[order], clustering.sizes, distances.weights.given)
    sums = sweep_triangle(distances, reducer, workers, reducer.bounds)
    positions = np.empty_like(order)
    positions[order] = np.arange(len(order))
    return sums.widths(clustering.mates()[order], distances.copy_sums).take(positions)
