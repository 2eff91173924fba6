"""Making a partition meet a minimum size."""

import numpy as np

from .._core.types import Floats, Ints
from .partition import Partition
from .space import Space
from .ties import rounded


def with_min_size(partition: Partition, least: float) -> Partition | None:
    """Return the partition, repaired if a cluster weighs under `least`, or None if that fails."""
    if partition.sizes.min() >= least:
        return partition
    labels = repaired(partition.space, partition.labels, partition.means, least)
    if labels is None:
        return None
    return partition.relabelled(labels)


def repaired(space: Space, labels: Ints, means: Floats, least: float) -> Ints | None:
    """Fill each cluster that weighs under `least` with the points that lose least by joining it.

    means[c, i] is point i's mean distance to cluster c. Return None if no way is found, which
    only uneven weights can cause.
    """
    labels = labels.copy()
    weights = space.weights
    n_clusters = len(means)
    least = max(least, space.least_cluster)
    sizes = space.sizes(labels, n_clusters)
    for cluster in np.flatnonzero(sizes < least):
        losses = means[cluster] - means[labels, np.arange(space.n)]
        for point in np.argsort(rounded(losses), kind="stable").tolist():
            source = labels[point]
            if source == cluster or sizes[source] - weights[point] < least:
                continue
            labels[point] = cluster
            sizes[source] -= weights[point]
            sizes[cluster] += weights[point]
            if sizes[cluster] >= least:
                break
        if sizes[cluster] < least:
            return _dealt(weights, n_clusters, least)
    return labels


def _dealt(weights: Floats, n_clusters: int, least: float) -> Ints | None:
    """Give each point, from the heaviest down, to the lightest cluster, whatever its distances."""
    labels = np.empty(len(weights), np.intp)
    sizes = np.zeros(n_clusters)
    for point in np.argsort(-weights, kind="stable"):
        labels[point] = sizes.argmin()
        sizes[labels[point]] += weights[point]
    return labels if sizes.min() >= least else None
