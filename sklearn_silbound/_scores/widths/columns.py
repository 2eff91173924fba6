"""Silhouettes under cityblock distance from sorted columns, without any pair.

Walking up a sorted column, the total distance to a cluster's members below grows by their number
times each gap. Walking down gives the members above. No term is negative, so nothing cancels. The
idea of sorted sweeps is that of An Hoang's manhattan-silhouette.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._core.distances import Distances
from ..._core.engine.workers import Workers
from ..._core.jit import summing_kernel
from ..._core.stopping import checkpoint
from ..._core.types import Floats, Ints
from ..._core.validation import Clustering
from .sums import ClusterSums, Widths


@summing_kernel
def _add_column(
    values: Floats,
    order: NDArray[np.int32],
    codes: Ints,
    weights: Floats | None,
    first: int,
    table: Floats,
) -> None:
    """Add each point's distances within one sorted column to the clusters from `first` on."""
    n, width = table.shape
    for upward in (True, False):
        passed, sums = np.zeros(width), np.zeros(width)
        previous = values[0] if upward else values[-1]
        for step in range(n):
            position = step if upward else n - 1 - step
            i, gap = order[position], abs(values[position] - previous)
            row, own, previous = table[i], codes[i] - first, values[position]
            weight = 1.0 if weights is None else weights[i]
            for c in range(width):
                sums[c] += passed[c] * gap
                row[c] += sums[c]
                passed[c] += weight if c == own else 0.0


@dataclass(frozen=True)
class _Job:
    values: Floats
    orders: NDArray[np.int32]
    clustering: Clustering


def _order_column(values: Floats, feature: int) -> Ints:
    return np.argsort(values[feature])


def _sum_clusters(job: _Job, clusters: range) -> ClusterSums:
    codes, weights = job.clustering.codes, job.clustering.weights.given
    table = np.zeros((len(codes), len(clusters)))
    for values, order in zip(job.values, job.orders, strict=True):
        checkpoint()
        _add_column(values, order, codes, weights, clusters.start, table)
    sums = ClusterSums(codes, job.clustering.sizes)
    for top in range(0, len(table), 1024):
        sums.add(table[top : top + 1024].T.copy(), clusters.start, top)
    return sums


def column_widths(distances: Distances, clustering: Clustering, workers: Workers) -> Widths:
    """Return the widths of all points."""
    n, n_clusters, values = distances.n, clustering.n_clusters, distances.points.T.copy()
    orders = np.empty(values.shape, np.int32)

    def store(feature: int, order: Ints) -> None:
        values[feature], orders[feature] = values[feature][order], order

    workers.for_job(values.size * 4e-8, 24 * n).quiet.run(
        _order_column, values, range(len(values)), store
    )
    workers = workers.for_job(values.size * n_clusters * 1e-9, 32 * n)
    width = max(1, min(-(-n_clusters // workers.n_jobs), workers.share // (8 * n) - 3, 64))
    groups = [range(n_clusters)[first : first + width] for first in range(0, n_clusters, width)]
    total = ClusterSums(clustering.codes, clustering.sizes)
    job = _Job(values, orders, clustering)
    workers.run(_sum_clusters, job, groups, lambda _, sums: total.merge(sums))
    return total.widths(clustering.mates(), distances.copy_sums)
