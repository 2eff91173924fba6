"""The search from fresh starts. They are made and compared on a sample if the data is large."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from .._core.sampling import sample_rows
from .._core.types import Floats, Ints
from .._core.validation import Weights
from .partition import TINY, Effort, Partition
from .regroup import regrouped, with_min_size
from .repair import repaired
from .space import SMALL, Space
from .starts import cut, means_like, trees

_LINKAGES = "average", "ward", "complete"


class Starts:
    """What the fresh starts for all numbers of clusters share."""

    def __init__(self, space: Space, most_clusters: int, random: np.random.Generator) -> None:
        self.space = self.sample = space
        size = max(SMALL, 3 * most_clusters)
        self.points = np.arange(space.n)
        if space.all_columns is None:
            sample = sample_rows(space.distances.weights, size, random.integers(2**31))
            if len(sample.rows) < most_clusters:  # A few rows have nearly all the weight.
                sample = sample_rows(Weights(space.n), size, random.integers(2**31))
            self.points = sample.rows
            self.sample = space.subspace(sample.rows, sample.weights)
        assert self.sample.all_columns is not None
        self.columns = self.sample.all_columns

    @cached_property
    def trees(self) -> list[Floats]:
        return trees(self.columns, _LINKAGES)

    def means_like(self, n_clusters: int, count: int, random: np.random.Generator) -> list[Ints]:
        """Return k-means-like partitions of the sample, the tightest first."""
        draws = random.random((count, n_clusters))
        found = [means_like(self.columns, self.sample.weights, row) for row in draws]
        return [labels for labels, _ in sorted(found, key=lambda item: float(f"{item[1]:.9e}"))]

    def scaled(self, size: float) -> float:
        """Turn a size in the whole into one in the sample."""
        return (
            size
            if self.sample is self.space
            else size * self.sample.weights.sum() / self.space.weights.sum()
        )

    def extended(self, labels: Ints, n_clusters: int, least: float) -> Ints | None:
        """Give every point the nearest cluster of a labelled sample, within the minimum size."""
        means = self.space.means(self.points, labels, n_clusters)
        whole = (means / means.max(initial=1e-300, axis=0)).round(9).argmin(axis=0)
        whole[self.points] = labels
        return repaired(whole, means, self.space.weights, least)

    def candidates(
        self,
        seeded: list[Ints],
        count: int,
        least: float,
        effort: Effort,
        random: np.random.Generator,
    ) -> list[Partition]:
        """Climb from `count` starts on the sample, and return the distinct results, best first."""
        n_clusters, least, seen = int(seeded[0].max()) + 1, self.scaled(least), set()
        found: dict[bytes, Partition] = {}
        for labels, _ in zip(self._starts(seeded, n_clusters, random), range(count), strict=False):
            if found and effort.over:
                break
            if (key := _signature(labels)) not in seen:
                seen.add(key)
                if start := with_min_size(Partition(self.sample, labels, n_clusters), least):
                    found[_signature(start.climb(least, effort).labels)] = start
                    effort.show(start.asw)
        ranked = sorted(found.values(), key=lambda partition: -round(partition.asw, 9))
        if ranked and (better := regrouped(ranked[0], least, effort, random)) is not ranked[0]:
            ranked.insert(0, better)
        return ranked

    def _starts(
        self, seeded: list[Ints], n_clusters: int, random: np.random.Generator
    ) -> Iterator[Ints]:
        yield seeded[0]
        yield from (cut(tree, n_clusters) for tree in self.trees)
        yield from seeded[1:]
        while True:  # Any partition at all, which only a few points can afford.
            labels = random.integers(n_clusters, size=self.sample.n)
            labels[random.permutation(self.sample.n)[:n_clusters]] = np.arange(n_clusters)
            yield labels.astype(np.intp)


def count_starts(n_init: int | None, n: int) -> tuple[int, int]:
    """Return the number of starts, and how many of them are k-means-like."""
    count = n_init or (60 if n <= TINY else 13)
    return count, max(1, min(count - len(_LINKAGES), 10 if n <= TINY else count))


def _signature(labels: Ints) -> bytes:
    """Return what all numberings of a partition share."""
    first = np.empty(labels.max() + 1, np.intp)
    first[labels[::-1]] = np.arange(len(labels))
    return first[labels].tobytes()
