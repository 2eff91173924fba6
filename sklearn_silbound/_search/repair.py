"""Making a partition meet a minimum size, by filling its light clusters or by dissolving them.

Throughout, means[c, i] is point i's mean distance to cluster c.
"""

import numpy as np

from .._core.types import Floats, Ints
from .minimum import Minimum
from .partition import Partition
from .space import Space
from .ties import DECIMALS, lowest_rows


def with_min_size(partition: Partition, least: float) -> Partition | None:
    """Return the partition, repaired if it does not meet the minimum, or None if that fails."""
    if Minimum(partition.space, least).is_met(partition.labels, partition.sizes):
        return partition
    labels = repaired(partition.space, partition.labels, partition.means, least)
    if labels is None:
        return None
    return partition.relabelled(labels)


def repaired(space: Space, labels: Ints, means: Floats, least: float) -> Ints | None:
    """Fill each cluster that weighs under `least` with the points that lose least by joining it.

    Return None if no way is found, which only uneven weights can cause.
    """
    weights = space.weights
    n_clusters = len(means)
    minimum = Minimum(space, least)
    labels = minimum.united(labels)
    minima = minimum.by_cluster(labels, n_clusters)
    free = minimum.free_points(labels)
    sizes = space.sizes(labels, n_clusters)
    for cluster in np.flatnonzero(sizes < minima):
        # This is the silhouette that a point gives up, if the cluster is its neighbour.
        to_cluster = means[cluster, free]
        to_own = means[labels[free], free]
        larger = np.maximum(to_cluster, to_own)
        losses = np.divide(to_cluster - to_own, larger, out=np.zeros(len(free)), where=larger > 0)
        for point in free[np.argsort(losses.round(DECIMALS), kind="stable")]:
            source = labels[point]
            if source == cluster or sizes[source] - weights[point] < minima[source]:
                continue
            labels[point] = cluster
            sizes[source] -= weights[point]
            sizes[cluster] += weights[point]
            if sizes[cluster] >= minima[cluster]:
                break
        if sizes[cluster] < minima[cluster]:
            return _dealt(weights, n_clusters, minima[cluster])
    return labels


def _dealt(weights: Floats, n_clusters: int, least: float) -> Ints | None:
    """Give each point, from the heaviest down, to the lightest cluster, whatever its distances."""
    labels = np.empty(len(weights), np.intp)
    sizes = np.zeros(n_clusters)
    for point in np.argsort(-weights, kind="stable"):
        labels[point] = sizes.argmin()
        sizes[labels[point]] += weights[point]
    return labels if sizes.min() >= least else None


def dissolved(labels: Ints, means: Floats, weights: Floats, least: float, fewest: int) -> Ints:
    """Give the points of clusters under `least` their nearest other cluster, until `fewest` remain.

    The lightest goes first, since its points may bring another up to the minimum. The remaining
    clusters keep their numbers.
    """
    labels = labels.copy()
    sizes = np.bincount(labels, weights, len(means))
    remaining = np.flatnonzero(sizes)
    while len(remaining) > fewest and sizes[remaining].min() < least:
        lightest = remaining[sizes[remaining].argmin()]
        remaining = remaining[remaining != lightest]
        members = np.flatnonzero(labels == lightest)
        labels[members] = remaining[lowest_rows(means.take(members, axis=1)[remaining])]
        np.add.at(sizes, labels[members], weights[members])
    return labels
