"""The minimum size of clusters, and the small separated clusters that are exempt from it.

Such a cluster moves only as a whole, since each of its parts would otherwise draw a cluster of
padding around it.
"""

import numpy as np

from .._core.types import Floats, Ints
from .space import Space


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
        """Tell whether all exempt clusters are whole, and all others heavy enough."""
        if len(self._whole(labels)) < len(self.exempt):
            return False
        return bool((sizes >= self.by_cluster(labels, len(sizes))).all())

    def _whole(self, labels: Ints) -> list[Ints]:
        """Return the exempt clusters that are whole. Only a caller's own start can part one."""
        return [points for points in self.exempt if (labels[points] == labels[points[0]]).all()]
