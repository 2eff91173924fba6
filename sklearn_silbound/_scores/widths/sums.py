"""Each point's sums of distances to the clusters, and the silhouettes that follow from them."""

from typing import NamedTuple

import numpy as np

from ..._core.jit import kernel
from ..._core.sampling import Sample
from ..._core.types import Floats, Ints
from ..._core.validation import Clustering


class Widths(NamedTuple):
    """Rousseeuw's quantities for each point. `a` and `b` are on the scale of the blocks."""

    a: Floats
    b: Floats
    neighbor: Ints
    width: Floats

    def take(self, rows: Ints) -> "Widths":
        return Widths(self.a[rows], self.b[rows], self.neighbor[rows], self.width[rows])


@kernel
def _fold(
    table: Floats, first: int, sizes: Floats, codes: Ints, own: Floats, b: Floats, neighbor: Ints
) -> None:
    for row in range(len(table)):
        cluster, size = first + row, sizes[first + row]
        for i in range(table.shape[1]):
            total, inside = table[row, i], codes[i] == cluster
            own[i] += total if inside else 0.0
            mean = np.inf if inside else total / size
            neighbor[i] = cluster if mean < b[i] else neighbor[i]
            b[i] = mean if mean < b[i] else b[i]


class ClusterSums:
    """Gathers the sums of some points, a few clusters at a time, in memory linear in the points.

    Of all the sums it keeps what a silhouette needs: the point's own, and the least other mean.
    """

    def __init__(self, codes: Ints, sizes: Floats) -> None:
        #: The cluster of each of these points, and the weight of every cluster.
        self.codes, self.sizes = codes, np.asarray(sizes, np.float64)
        self.own, self.b = np.zeros(len(codes)), np.full(len(codes), np.inf)
        self.neighbor = np.zeros(len(codes), np.intp)

    def add(self, table: Floats, first: int = 0, start: int = 0) -> None:
        """Fold in table[c, i], the weighted sum from point start + i to cluster first + c.

        Only the sum to a point's own cluster may come in parts.
        """
        own, b, neighbor = self.own[start:], self.b[start:], self.neighbor[start:]
        _fold(table, first, self.sizes, self.codes[start:], own, b, neighbor)

    def merge(self, other: "ClusterSums", start: int = 0) -> None:
        """Fold in what was gathered elsewhere for the points from `start` on."""
        part = slice(start, start + len(other.codes))
        self.own[part] += other.own
        np.copyto(self.neighbor[part], other.neighbor, where=other.b < self.b[part])
        np.minimum(self.b[part], other.b, out=self.b[part])

    def widths(self, mates: Floats, copy_sums: Floats) -> Widths:
        """Return the silhouettes, which are 0 for a point without `mates` and where a = b = 0."""
        a = np.divide(self.own + copy_sums, mates, out=np.zeros(len(mates)), where=mates > 0)
        top = np.maximum(a, self.b)
        width = np.divide(self.b - a, top, out=np.zeros(len(a)), where=(mates > 0) & (top > 0))
        return Widths(a, self.b, self.neighbor, width)


def mean_width(
    width: Floats, clustering: Clustering, macro: bool = False, sample: Sample | None = None
) -> float:
    """Average over the members, or over a sample of them."""
    weights = clustering.weights if sample is None else sample.weights
    if not macro:
        return weights.mean(width)
    codes = clustering.codes if sample is None else clustering.codes[sample.rows]
    return float(np.average(width, weights=weights.values / clustering.sizes[codes]))
