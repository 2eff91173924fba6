"""Silhouettes under cityblock distance from sorted columns, without any pair.

Walking up a sorted column, the total distance to a cluster's members below grows by their number
times each gap. Walking down gives the members above. No term is negative, so nothing cancels. The
idea of sorted sweeps is that of An Hoang's manhattan-silhouette.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .._base.jit import summing_kernel
from .._base.types import Floats, Ints
from .._distances import scaled_points
from .._engine.workers import Checkpoint, Workers
from .._validation import Clustering, Data
from .widths import widths


@summing_kernel
def _add_column(
    values: Floats, order: NDArray[np.int32], codes: Ints, first: int, table: Floats
) -> None:
    """Add each point's distances within one sorted column to the clusters from `first` on."""
    n, width = table.shape
    for upward in (True, False):
        passed, sums = np.zeros(width), np.zeros(width)
        previous = values[0] if upward else values[-1]
        for step in range(n):
            place = step if upward else n - 1 - step
            i, gap = order[place], abs(values[place] - previous)
            row, own, previous = table[i], codes[i] - first, values[place]
            for c in range(width):
                sums[c] += passed[c] * gap
                row[c] += sums[c]
                passed[c] += c == own


@dataclass(frozen=True)
class _Job:
    values: Floats
    orders: NDArray[np.int32]
    codes: Ints
    sizes: Ints


def _order_column(values: Floats, feature: int, checkpoint: Checkpoint) -> Ints:
    return np.argsort(values[feature])


def _sum_clusters(job: _Job, clusters: slice, checkpoint: Checkpoint) -> tuple[Floats, Floats]:
    sizes = job.sizes[clusters]
    table = np.zeros((len(job.codes), len(sizes)))
    for values, order in zip(job.values, job.orders, strict=True):
        checkpoint()
        _add_column(values, order, job.codes, clusters.start, table)
    members = np.flatnonzero((job.codes >= clusters.start) & (job.codes < clusters.stop))
    place = members, job.codes[members] - clusters.start
    own_sums = np.zeros(len(table))
    own_sums[members] = table[place]
    table[place] = np.inf
    table /= sizes
    return own_sums, table.min(axis=1)


def columns_are_faster(data: Data, k: int) -> bool:
    """Tell whether this method applies, and beats visiting the pairs."""
    dense = isinstance(data.X, np.ndarray)
    return data.metric == "cityblock" and dense and not data.params and data.n > 1000 + 30 * k


def column_silhouettes(data: Data, clustering: Clustering, workers: Workers) -> Floats:
    """Return every point's silhouette."""
    n, k = data.n, len(clustering.sizes)
    values = scaled_points(data)[0].T.copy()
    orders = np.empty(values.shape, np.int32)

    def store(feature: int, order: Ints) -> None:
        values[feature], orders[feature] = values[feature][order], order

    sorters = replace(workers.fit(values.size * 4e-8, 24 * n), verbose=False)
    sorters.run(_order_column, values, range(len(values)), store)
    workers = workers.fit(values.size * k * 1e-9, 32 * n)
    width = max(1, min(-(-k // workers.n_jobs), workers.share // (8 * n) - 3, 64))
    own_sums, nearest = np.zeros(n), np.full(n, np.inf)

    def collect(clusters: slice, result: tuple[Floats, Floats]) -> None:
        np.add(own_sums, result[0], out=own_sums)
        np.minimum(nearest, result[1], out=nearest)

    groups = [slice(first, first + width) for first in range(0, k, width)]
    job = _Job(values, orders, clustering.codes, clustering.sizes)
    workers.run(_sum_clusters, job, groups, collect)
    return widths(own_sums, nearest, clustering.sizes[clustering.codes])
