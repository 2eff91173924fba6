"""The sample on which fresh starts are made and compared. Small data is its own sample."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from .._core.sampling import sample_rows
from .._core.types import Floats, Ints
from .._core.validation import Weights
from .effort import Effort
from .partition import DECIMALS, Partition
from .regroup import regrouped
from .repair import repaired, with_min_size
from .sizes import SIZES
from .space import Space
from .starts import LINKAGES, cut_tree, grow_trees, means_like

#: A sample has at least this many points for each cluster.
_POINTS_PER_CLUSTER = 3
#: The default number of starts: ten k-means-like ones, as many as k-means is given, and the trees.
_MEANS_LIKE_STARTS = 10
#: A tiny space has few k-means-like partitions, and can afford random ones up to this number.
_TINY_STARTS = 60
#: Keeps a point that is at distance 0 from all clusters from dividing by 0.
_SMALLEST_MEAN = 1e-300


class SampleSpace:
    """A small space that stands for the `whole`, and that all numbers of clusters share."""

    def __init__(self, whole: Space, most_clusters: int, random: np.random.Generator) -> None:
        self.whole = whole
        self.space = whole
        #: Where the sample's points are in the whole.
        self.points = np.arange(whole.n)
        if whole.is_small:
            return
        size = max(SIZES.small, _POINTS_PER_CLUSTER * most_clusters)
        sample = sample_rows(whole.distances.weights, size, random.integers(2**31))
        if len(sample.rows) < most_clusters:  # A few rows have nearly all the weight.
            sample = sample_rows(Weights(whole.n), size, random.integers(2**31))
        self.points = sample.rows
        self.space = whole.subspace(sample.rows, sample.weights)

    @property
    def is_whole(self) -> bool:
        return self.space is self.whole

    @cached_property
    def share(self) -> float:
        """The sample's weight over that of the whole."""
        return self.space.weights.sum() / self.whole.weights.sum()

    @cached_property
    def trees(self) -> list[Floats]:
        return grow_trees(self.space.matrix)

    def count_starts(self, n_init: int | None) -> tuple[int, int]:
        """Return the number of starts, and how many of them are k-means-like."""
        is_tiny = self.space.n <= SIZES.tiny
        if n_init is None:
            n_init = _TINY_STARTS if is_tiny else _MEANS_LIKE_STARTS + len(LINKAGES)
        n_means_like = max(n_init - len(LINKAGES), 1)
        if is_tiny:
            n_means_like = min(n_means_like, _MEANS_LIKE_STARTS)
        return n_init, n_means_like

    def means_like(self, n_clusters: int, count: int, random: np.random.Generator) -> list[Ints]:
        """Return `count` k-means-like partitions of the sample, the tightest first."""
        partitions = []
        for draws in random.random((count, n_clusters)):
            labels, scatter = means_like(self.space.matrix, self.space.weights, draws)
            partitions.append((float(f"{scatter:.{DECIMALS}e}"), labels))
        partitions.sort(key=lambda partition: partition[0])
        return [labels for _, labels in partitions]

    def search(
        self,
        seeded: list[Ints],
        n_starts: int,
        least: float,
        effort: Effort,
        random: np.random.Generator,
    ) -> list[Partition]:
        """Climb from each start, and return the distinct results, the best first.

        `seeded` holds the k-means-like starts. `least` is a cluster's least weight in the whole.
        """
        n_clusters = int(seeded[0].max()) + 1
        if not self.is_whole:
            # A sample cannot always be cut as evenly as the whole, so it may miss by one point.
            least = max(least * self.share - self.space.weights.max(), 0)

        tried = set()
        results: dict[bytes, Partition] = {}
        for labels in islice(self._starts(seeded, n_clusters, random), n_starts):
            signature = _signature(labels)
            if signature in tried:
                continue
            tried.add(signature)
            partition = with_min_size(Partition(self.space, labels, n_clusters), least)
            if partition is not None:
                partition.climb(least, effort)
                results[_signature(partition.labels)] = partition
                effort.show(partition.asw)
            if results and effort.over:
                break

        ranked = sorted(results.values(), key=lambda result: -round(result.asw, DECIMALS))
        if ranked:
            better = regrouped(ranked[0], least, effort, random)
            if better is not ranked[0]:
                ranked.insert(0, better)
        return ranked

    def _starts(
        self, seeded: list[Ints], n_clusters: int, random: np.random.Generator
    ) -> Iterator[Ints]:
        """Yield starts without end, those first that most often lead to the best result."""
        yield seeded[0]
        for tree in self.trees:
            yield cut_tree(tree, n_clusters)
        yield from seeded[1:]
        n = self.space.n
        while True:
            labels = random.integers(n_clusters, size=n).astype(np.intp)
            labels[random.permutation(n)[:n_clusters]] = np.arange(n_clusters)  # None is empty.
            yield labels

    def extended(self, partition: Partition, least: float) -> Ints | None:
        """Give every point of the whole its nearest cluster, within the least weight."""
        means = self.whole.means(self.points, partition.labels, partition.n_clusters)
        shares = means / means.max(axis=0, initial=_SMALLEST_MEAN)
        labels = shares.round(DECIMALS).argmin(axis=0)
        labels[self.points] = partition.labels
        return repaired(self.whole, labels, means, least)


def _signature(labels: Ints) -> bytes:
    """Return what all numberings of a partition share: each point's cluster, named by a member."""
    members = np.empty(labels.max() + 1, np.intp)
    members[labels] = np.arange(len(labels))
    return members[labels].tobytes()
