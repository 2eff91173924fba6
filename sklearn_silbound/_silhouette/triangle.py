"""Silhouettes from each pair once, for symmetric distances, in memory linear in n.

Points are ordered by cluster. A task takes a band of rows and the columns from there on. Along a
row, the sum over each later cluster is complete. Down a column, the sum is complete when the
rows' cluster ends. Either is then folded into the point's nearest mean, so no n x k table is kept.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .._base.jit import summing_kernel
from .._base.types import Floats, Ints
from .._distances import Source, make_source
from .._engine.sweep import count_tasks
from .._engine.workers import Checkpoint, Workers
from .._validation import Clustering, Data
from .widths import widths


@summing_kernel
def _fold_tile(
    tile: Floats, top: int, left: int, band: int, codes: Ints, bounds: Ints, state: Floats
) -> None:
    """Fold in the pairs above the diagonal. `state` starts at the band's first point.

    Its rows hold each point's sum down its column, its sum over the later part of its own cluster,
    its sum along its row over a cluster that the tile cuts off, and its nearest mean.
    """
    down, own, along, nearest = state[0], state[1], state[2], state[3]
    right = left + tile.shape[1]
    for i in range(top, top + len(tile)):
        cluster, j = codes[i], max(left, i + 1)
        while j < right:
            other = codes[j]
            end = bounds[other + 1]
            values = tile[i - top, j - left : min(end, right) - left]
            sums, total = down[j - band :], along[i - band]
            for c in range(len(values)):
                total += values[c]
                sums[c] += values[c]
            along[i - band] = total if end > right else 0.0
            if end <= right and other == cluster:
                own[i - band] = total
            elif end <= right:
                nearest[i - band] = min(nearest[i - band], total / (end - bounds[other]))
            j = end
        if i + 1 == bounds[cluster + 1] and bounds[cluster] >= band:
            share, j = 1.0 / (i + 1 - bounds[cluster]), max(left, i + 1)
            sums, least = down[j - band : right - band], nearest[j - band :]
            for c in range(len(sums)):
                least[c] = min(least[c], sums[c] * share)
                sums[c] = 0.0


@dataclass(frozen=True)
class _Job:
    source: Source
    codes: Ints
    #: Where each cluster starts, and n.
    bounds: Ints
    tile: tuple[int, int]


def _fold_band(job: _Job, band: tuple[int, int], checkpoint: Checkpoint) -> tuple[Floats, Floats]:
    n, (first, last), (height, width) = len(job.codes), band, job.tile
    state = np.zeros((4, n - first))
    state[3] = np.inf
    buffer = np.empty(height * width)
    for top in range(first, last, height):
        rows = np.arange(top, min(top + height, last))
        for left in range(top, n, width):
            checkpoint()
            tile = buffer[: len(rows) * min(width, n - left)].reshape(len(rows), -1)
            job.source.fill(rows, left, tile)
            _fold_tile(tile, top, left, first, job.codes, job.bounds, state)
    return state[0] + state[1], state[3].copy()


def _bands(bounds: Ints, count: int) -> list[tuple[int, int]]:
    """Cut the rows into bands of like area, each of whole clusters or else inside one cluster."""
    n = int(bounds[-1])
    cuts = (n * (1 - np.sqrt(1 - np.arange(1, count) / count))).astype(np.intp)
    cluster = np.searchsorted(bounds, cuts, side="right") - 1
    starts, ends = bounds[cluster], bounds[cluster + 1]
    small = (ends - starts) * (n - starts) <= n * n / (2 * count)
    edges = {0, n, *starts.tolist(), *cuts[~small].tolist(), *ends[~small].tolist()}
    return list(pairwise(sorted(edges)))


def triangle_silhouettes(data: Data, clustering: Clustering, workers: Workers) -> Floats:
    """Return every point's silhouette."""
    n, sizes = data.n, clustering.sizes
    order = np.argsort(clustering.codes, kind="stable")
    codes, bounds = clustering.codes[order], np.concatenate([[0], np.cumsum(sizes)])
    source = make_source(data.take(order))
    seconds = (source.cost + 0.5) * n * n / 2 * 1e-9
    workers = workers.fit(seconds, 64 * n)
    width = min(source.tile[1], n, max(16, workers.share // 32))
    height = min(source.tile[0], max(1, workers.share // (32 * width)))
    sums, nearest = np.zeros(n), np.full(n, np.inf)

    def collect(band: tuple[int, int], result: tuple[Floats, Floats]) -> None:
        first, last = band
        sums[first:] += result[0]
        np.minimum(nearest[first:], result[1], out=nearest[first:])
        cluster = codes[first]
        if bounds[cluster] < first and last == bounds[cluster + 1]:  # The last band of a cluster.
            np.minimum(nearest[last:], sums[last:] / sizes[cluster], out=nearest[last:])
            sums[last:] = 0.0

    job = _Job(source, codes, bounds, (height, width))
    bands = _bands(bounds, count_tasks(seconds, workers))
    workers.run(_fold_band, job, bands, collect, source.uses_blas)
    samples = np.empty(n)
    samples[order] = widths(sums, nearest, sizes[codes])
    return samples
