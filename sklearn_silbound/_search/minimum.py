"""The limits on the sizes of clusters, and the small separated ones that may be under the minimum.

Such a cluster moves only as a whole, since each of its parts would otherwise draw a cluster of
padding around it.

Throughout, means[c, i] is point i's mean distance to cluster c.
"""

import numpy as np

from .._core.types import Floats, Ints
from .space import Space
from .starts import DECIMALS, lowest_rows


class Minimum:
    """What it takes for the clusters of a `space` to reach the weight `least`."""

    def __init__(self, space: Space, least: float) -> None:
        self.space = space
        self.least = max(least, space.least_cluster)
        #: The points of each exempt cluster.
        self.exempt = [
            points for points in space.rare_clusters if space.weights[points].sum() < least
        ]

    def by_cluster(self, labels: Ints, n_clusters: int) -> Floats:
        """Return the weight that each cluster must keep."""
        minima = np.full(n_clusters, self.least)
        for points in self._whole(labels):
            minima[labels[points[0]]] = self.space.least_cluster
        return minima

    def free_points(self, labels: Ints) -> Ints:
        """Return the points that may move by themselves."""
        is_free = np.ones(len(labels), bool)
        for points in self._whole(labels):
            is_free[points] = False
        return np.flatnonzero(is_free)

    def united(self, labels: Ints) -> Ints:
        """Return new labels, in which each exempt cluster is where most of it was."""
        labels = labels.copy()
        for points in self.exempt:
            labels[points] = np.bincount(labels[points], self.space.weights[points]).argmax()
        return labels

    def is_met(self, labels: Ints, sizes: Floats) -> bool:
        """Tell whether all exempt clusters are whole, and all others within the limits."""
        if len(self._whole(labels)) < len(self.exempt) or sizes.max() > self.space.most:
            return False
        return bool((sizes >= self.by_cluster(labels, len(sizes))).all())

    def _whole(self, labels: Ints) -> list[Ints]:
        """Return the exempt clusters that are whole. Only a caller's own start can part one."""
        return [points for points in self.exempt if (labels[points] == labels[points[0]]).all()]


def repaired(space: Space, labels: Ints, means: Floats, least: float) -> Ints | None:
    """Drain the clusters that are too heavy, and fill those under `least`, at the least loss.

    Return None if no way is found, which only uneven weights can cause.
    """
    weights = space.weights
    n_clusters = len(means)
    minimum = Minimum(space, least)
    labels = minimum.united(labels)
    minima = minimum.by_cluster(labels, n_clusters)
    free = minimum.free_points(labels)
    sizes = space.sizes(labels, n_clusters)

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
        return _dealt(space, n_clusters, minimum.least)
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
