"""Each point's sums of distances to the clusters, and the silhouettes that follow from them."""

from typing import Any, NamedTuple

import numpy as np

from ..._core.jit import kernel
from ..._core.sampling import Sample
from ..._core.types import Floats, Ints
from ..._core.validation import Clustering

#: A cluster replaces the neighbour only if its mean is under this share of the neighbour's. Closer
#: means are equal but for the order of their sums, which depends on the method and the workers.
_NEARER = 1 - 1e-13


class Widths(NamedTuple):
    """Rousseeuw's quantities for each point. `a` and `b` are on the scale of the blocks."""

    a: Floats
    b: Floats
    neighbor: Ints
    width: Floats

    def take(self, rows: Ints) -> "Widths":
        """Select or reorder the points."""
        return Widths(self.a[rows], self.b[rows], self.neighbor[rows], self.width[rows])


@kernel
def _fold(
    table: Floats, first: int, sizes: Floats, codes: Ints, own: Floats, b: Floats, neighbor: Ints
) -> None:
    """Take what a silhouette needs from a table of sums.

    table : table[c, i] is the weighted sum of distances from point i to cluster first + c
    first : the cluster of the table's first row
    sizes : the weight of every cluster
    codes : the cluster of each point
    own, b, neighbor : as in `ClusterSums`, updated in place
    """
    for row in range(len(table)):
        cluster = first + row
        size = sizes[cluster]
        # Choices in place of branches let this loop vectorise.
        for i in range(table.shape[1]):
            total = table[row, i]
            is_own = codes[i] == cluster
            own[i] += total if is_own else 0.0
            mean = np.inf if is_own else total / size
            neighbor[i] = cluster if mean < b[i] * _NEARER else neighbor[i]
            b[i] = mean if mean < b[i] else b[i]


@kernel
def _fold_cluster(
    totals: Floats,
    points: Ints,
    cluster: int,
    size: float,
    codes: Ints,
    own: Floats,
    b: Floats,
    neighbor: Ints,
) -> None:
    """Take what a silhouette needs from some points' sums to one cluster.

    totals, points : the weighted sums of distances, and the point that each is from
    cluster, size : the cluster, and its weight
    codes, own, b, neighbor : as in `_fold`
    """
    for j in range(len(points)):
        i = points[j]
        if codes[i] == cluster:
            own[i] += totals[j]
            continue
        mean = totals[j] / size
        if mean < b[i] * _NEARER:
            neighbor[i] = cluster
        b[i] = min(b[i], mean)


class ClusterSums:
    """Gathers the sums of some points, a few clusters at a time, in memory linear in the points.

    Of all the sums it keeps what a silhouette needs. Among equally near clusters, the neighbour is
    the one that came first.
    """

    def __init__(self, codes: Ints, sizes: Floats) -> None:
        #: The cluster of each of these points.
        self.codes = codes
        #: The weight of every cluster.
        self.sizes = np.asarray(sizes, np.float64)
        #: Each point's weighted sum of distances to its own cluster.
        self.own = np.zeros(len(codes))
        #: Its least mean distance to another cluster so far, and that cluster.
        self.b = np.full(len(codes), np.inf)
        self.neighbor = np.zeros(len(codes), np.intp)

    def add(self, table: Floats, first: int = 0, start: int = 0) -> None:
        """Fold in table[c, i], the weighted sum from point start + i to cluster first + c.

        Only the sum to a point's own cluster may come in parts.
        """
        part = slice(start, None)
        codes = self.codes[part]
        _fold(table, first, self.sizes, codes, self.own[part], self.b[part], self.neighbor[part])

    def add_cluster(self, cluster: int, points: Ints, totals: Floats) -> None:
        """Fold in the weighted sums from these points to one cluster, under the rule of `add`."""
        size = self.sizes[cluster]
        _fold_cluster(totals, points, cluster, size, self.codes, self.own, self.b, self.neighbor)

    def merge(self, other: "ClusterSums", start: int = 0) -> None:
        """Fold in what was gathered elsewhere for the points from `start` on."""
        part = slice(start, start + len(other.codes))
        self.own[part] += other.own
        is_nearer = other.b < self.b[part] * _NEARER
        np.copyto(self.neighbor[part], other.neighbor, where=is_nearer)
        np.minimum(self.b[part], other.b, out=self.b[part])

    def columns(self) -> Floats:
        """Return a row for each point, with the first three arguments of `widths_from`."""
        return np.column_stack([self.own, self.b, self.neighbor])

    def widths(self, mates: Floats, copy_sums: Floats) -> Widths:
        return widths_from(self.own, self.b, self.neighbor, mates, copy_sums)


def widths_from(own: Floats, b: Floats, neighbor: Any, mates: Floats, copy_sums: Floats) -> Widths:
    """Return the silhouettes, which are 0 for a point without mates and where a = b = 0.

    The first three are as in `ClusterSums`. `mates` is the weight of each point's mates, and
    `copy_sums` its distance to its copies.
    """
    has_mates = mates > 0
    a = np.divide(own + copy_sums, mates, out=np.zeros(len(mates)), where=has_mates)
    larger = np.maximum(a, b)
    width = np.divide(b - a, larger, out=np.zeros(len(a)), where=has_mates & (larger > 0))
    return Widths(a, b, neighbor.astype(np.intp, copy=False), width)


def mean_width(
    width: Floats, clustering: Clustering, macro: bool = False, sample: Sample | None = None
) -> float:
    """Average over the members, or over a sample of them. With `macro`, clusters count equally."""
    weights = clustering.weights
    codes = clustering.codes
    if sample is not None:
        weights = sample.weights
        codes = codes[sample.rows]
    if macro:
        return float(np.average(width, weights=weights.values / clustering.sizes[codes]))
    return weights.mean(width)
