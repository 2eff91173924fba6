"""The limits on the sizes of clusters, and the small separated ones that may be under the minimum.

A rare cluster is exempt while it is whole, and its cluster is near the minimum. Its points then
stay where they are, since each of its parts would otherwise draw a cluster of padding around it.

Throughout, means[c, i] is point i's mean distance to cluster c.
"""

from typing import NamedTuple

import numpy as np

from .._core.types import Floats, Ints
from .space import Space
from .starts import DECIMALS, lowest_rows

#: In a cluster of over so many times the minimum, the points of a rare one are like any others.
_NEAR_MINIMUM = 2


class Minimum(NamedTuple):
    """What a minimum size asks of one partition."""

    #: The weight that each cluster must keep.
    by_cluster: Floats
    #: The points that may move.
    free: Ints


def minimum_of(space: Space, labels: Ints, sizes: Floats, least: float) -> Minimum:
    """Apply the least weight to the clusters of these labels and sizes."""
    by_cluster = np.full(len(sizes), max(least, space.least_cluster))
    is_free = np.ones(len(labels), bool)
    for points in space.rare_under(least):
        cluster = labels[points[0]]
        if (labels[points] == cluster).all() and sizes[cluster] < _NEAR_MINIMUM * least:
            by_cluster[cluster] = space.least_cluster
            is_free[points] = False
    return Minimum(by_cluster, np.flatnonzero(is_free))


def repaired(space: Space, labels: Ints, means: Floats, least: float) -> Ints | None:
    """Drain the clusters that are too heavy, and fill those under `least`, at the least loss.

    Return None if no way is found, which only uneven weights can cause.
    """
    weights = space.weights
    n_clusters = len(means)
    labels = labels.copy()
    for points in space.rare_under(least):  # It goes whole to where most of it is.
        labels[points] = np.bincount(labels[points], weights[points]).argmax()
    sizes = space.sizes(labels, n_clusters)
    minima, free = minimum_of(space, labels, sizes, least)

    def move(point: int, target: int) -> None:
        source = labels[point]
        weight = weights[point]
        if sizes[source] - weight >= minima[source] and sizes[target] + weight <= space.most:
            labels[point] = target
            sizes[source] -= weight
            sizes[target] += weight

    for cluster in np.flatnonzero(sizes > space.most).tolist():
        members = free[labels[free] == cluster]
        to_nearest = np.delete(means[:, members], cluster, axis=0).min(axis=0)
        for point in members[_by_loss(means[cluster, members], to_nearest)]:
            has_room = sizes + weights[point] <= space.most
            move(point, int(np.where(has_room, means[:, point], np.inf).argmin()))
            if sizes[cluster] <= space.most:
                break
    for cluster in np.flatnonzero(sizes < minima).tolist():
        others = free[labels[free] != cluster]
        for point in others[_by_loss(means[labels[others], others], means[cluster, others])]:
            move(point, cluster)
            if sizes[cluster] >= minima[cluster]:
                break
    if (sizes < minima).any() or sizes.max() > space.most:
        return _dealt(space, n_clusters, minima.max())
    return labels


def _by_loss(to_own: Floats, to_other: Floats) -> Ints:
    """Order points by the silhouette that each gives up, if it joins its neighbour."""
    larger = np.maximum(to_other, to_own)
    losses = np.divide(to_other - to_own, larger, out=np.zeros(len(larger)), where=larger > 0)
    return np.argsort(losses.round(DECIMALS), kind="stable")


def _dealt(space: Space, n_clusters: int, least: float) -> Ints | None:
    """Give each point, from the heaviest down, to the lightest cluster, whatever its distances."""
    weights = space.weights
    labels = np.empty(len(weights), np.intp)
    sizes = np.zeros(n_clusters)
    for point in np.argsort(-weights, kind="stable"):
        labels[point] = sizes.argmin()
        sizes[labels[point]] += weights[point]
    return labels if least <= sizes.min() and sizes.max() <= space.most else None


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
