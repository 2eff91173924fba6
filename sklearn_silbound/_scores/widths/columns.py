"""Silhouettes under cityblock distance from sorted columns, without any pair.

A cityblock distance is a sum over the features, so each column of X can be handled alone. Walking
up a sorted column, the total distance to a cluster's members below grows by their weight times each
spacing. Walking down gives the members above. No term is negative, so nothing cancels. The idea of
sorted sweeps is that of An Hoang's manhattan-silhouette.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._core.distances import Distances
from ..._core.distances.blocks import NANOSECOND
from ..._core.engine.workers import Workers
from ..._core.jit import summing_kernel
from ..._core.types import Floats, Ints
from ..._core.validation import Clustering
from .sums import ClusterSums, Widths

#: Rough nanoseconds to sort one value, and to walk past one value for one cluster.
_SORT_COST = 40.0
_WALK_COST = 1.0
#: Beside its table, a task holds this many numbers for each point.
_OTHER_NUMBERS = 3
#: A walk jumps between the rows of its table, so wider rows would not stay in the cache.
_MOST_CLUSTERS = 64


@dataclass(frozen=True)
class _SortedColumns:
    """For each feature, its rising values and the point that each belongs to."""

    values: Floats
    orders: NDArray[np.int32]
    clustering: Clustering


def column_widths(distances: Distances, clustering: Clustering, workers: Workers) -> Widths:
    """Return the widths of all points."""
    columns = _sort_columns(distances.points, clustering, workers)

    # Each task takes as many clusters as its table of sums, and the transpose, have room for.
    n_clusters = clustering.n_clusters
    column_bytes = 8 * distances.n
    seconds = columns.values.size * n_clusters * _WALK_COST * NANOSECOND
    workers = workers.for_job(seconds, (_OTHER_NUMBERS + 2) * column_bytes)
    fair_share = math.ceil(n_clusters / workers.n_jobs)
    room = (workers.share // column_bytes - _OTHER_NUMBERS) // 2
    step = max(1, min(fair_share, room, _MOST_CLUSTERS))
    chunks = [range(first, min(first + step, n_clusters)) for first in range(0, n_clusters, step)]

    total = ClusterSums(clustering.codes, clustering.sizes)
    workers.run(_sum_clusters, columns, chunks, lambda part, table: total.add(table, part.start))
    return total.widths(clustering.mates(), distances.copy_sums)


def _sort_columns(points: Floats, clustering: Clustering, workers: Workers) -> _SortedColumns:
    values = points.T.copy()
    orders = np.empty(values.shape, np.int32)

    def store(feature: int, order: Ints) -> None:
        values[feature] = values[feature][order]
        orders[feature] = order

    seconds = values.size * _SORT_COST * NANOSECOND
    workers = workers.for_job(seconds, 8 * _OTHER_NUMBERS * len(points))
    workers.quiet.run(_order_column, values, range(len(values)), store)
    return _SortedColumns(values, orders, clustering)


def _order_column(values: Floats, feature: int) -> Ints:
    return np.argsort(values[feature])


def _sum_clusters(columns: _SortedColumns, clusters: range) -> Floats:
    """Return the sums from all points to these clusters, as sums[cluster, point]."""
    clustering = columns.clustering
    codes = clustering.codes
    table = np.zeros((len(codes), len(clusters)))
    for values, order in zip(columns.values, columns.orders, strict=True):
        _add_column(values, order, codes, clustering.weights.given, clusters.start, table)
    return table.T.copy()


@summing_kernel
def _add_column(
    values: Floats,
    order: NDArray[np.int32],
    codes: Ints,
    weights: Floats | None,
    first: int,
    table: Floats,
) -> None:
    """Add each point's distances within one feature to its sums.

    values : the feature's values, in rising order
    order : the point that each value belongs to
    codes : the cluster of each point
    weights : the weight of each point, or None for 1
    first : the cluster of the table's first column
    table : table[i, c] is the sum from point i to cluster first + c
    """
    n, n_clusters = table.shape
    for upward in (True, False):
        # For each cluster: the weight of the members behind us, and our total distance to them.
        passed = np.zeros(n_clusters)
        sums = np.zeros(n_clusters)
        previous = values[0] if upward else values[-1]
        for step in range(n):
            position = step if upward else n - 1 - step
            spacing = abs(values[position] - previous)
            previous = values[position]
            point = order[position]
            row = table[point]
            own = codes[point] - first
            weight = 1.0 if weights is None else weights[point]
            for c in range(n_clusters):
                sums[c] += passed[c] * spacing
                row[c] += sums[c]
                # A single store to passed[own] would stall the next step's vector load.
                passed[c] += weight if c == own else 0.0
