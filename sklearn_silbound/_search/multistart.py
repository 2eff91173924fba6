"""Climbing from many starts in a small space."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

import numpy as np

from .._core.types import Floats, Ints
from .partition import Effort, Partition
from .regroup import regrouped
from .repair import with_min_size
from .sizes import SIZES
from .space import Space
from .starts import LINKAGES, cut_tree, grow_trees, means_like
from .ties import DECIMALS

#: The default starts are the trees, and as many k-means-like ones as k-means is usually given.
_MEANS_LIKE_STARTS = 10
#: A tiny space has few k-means-like partitions, and can afford random ones up to this number.
_TINY_STARTS = 60
#: Groups are natural if Ward's next merge costs this many times as much as its last.
_NATURAL_JUMP = 1.5
#: Their search gets a start for so many points, and then takes less time than that of the points.
_POINTS_PER_START = 32


class Multistart:
    """The starts in a small space. All numbers of clusters share its trees."""

    def __init__(self, space: Space, n_init: int | None, effort: Effort) -> None:
        self.space = space
        self.effort = effort
        is_tiny = space.n <= SIZES.tiny
        default = _TINY_STARTS if is_tiny else _MEANS_LIKE_STARTS + len(LINKAGES)
        self.n_starts = n_init or default
        self.n_means_like = max(self.n_starts - len(LINKAGES), 1)
        if is_tiny:
            self.n_means_like = min(self.n_means_like, _MEANS_LIKE_STARTS)

    @cached_property
    def trees(self) -> list[Floats]:
        return grow_trees(self.space.matrix)

    def means_like(self, n_clusters: int, random: np.random.Generator) -> list[Ints]:
        """Return the k-means-like starts, the tightest first."""
        starts: list[tuple[float, Ints]] = []
        for draws in random.random((self.n_means_like, n_clusters)):
            labels, scatter = means_like(self.space.matrix, self.space.weights, draws)
            starts.append((float(f"{scatter:.{DECIMALS}e}"), labels))
        starts.sort(key=lambda start: start[0])
        return [labels for _, labels in starts]

    def climb(
        self, seeded: list[Ints], least: float, random: np.random.Generator
    ) -> Partition | None:
        """Climb from each start, and regroup the best result. Return None if there is none.

        `seeded` holds the k-means-like starts, and `least` is a cluster's least weight.
        """
        n_clusters = int(seeded[0].max()) + 1
        tried = set()
        best = None
        starts = islice(self._starts(seeded, n_clusters, random), self.n_starts)
        for labels in chain(starts, self._from_natural_groups(n_clusters, least, random)):
            if _signature(labels) in tried:
                continue
            tried.add(_signature(labels))
            partition = with_min_size(Partition(self.space, labels, n_clusters), least)
            if partition and partition.climb(least, self.effort).beats(best):
                best = partition
                self.effort.show(best.asw)
            if best and self.effort.over:
                break
        return best and regrouped(best, least, self.effort, random)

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

    def _from_natural_groups(
        self, n_clusters: int, least: float, random: np.random.Generator
    ) -> Iterator[Ints]:
        """If the data has more natural groups than clusters, yield the best way to combine them.

        No single point gains by leaving its group, so the groups are searched as points.
        """
        most_groups = min(SIZES.tiny, self.space.n // 2)
        # With one group too many, the merges of `regrouped` are enough.
        counts = np.arange(n_clusters + 2, most_groups + 1)
        if self.space.n <= SIZES.tiny or self.n_starts <= len(LINKAGES) or not len(counts):
            return
        tree = self.trees[LINKAGES.index("ward")]
        last_merge = tree[-counts, 2]
        next_merge = tree[1 - counts, 2]
        natural = counts[next_merge > _NATURAL_JUMP * last_merge]
        if not len(natural):
            return
        groups = cut_tree(tree, natural[-1])
        n_starts = max(self.space.n // _POINTS_PER_START, 1)
        of_groups = Multistart(self.space.of_groups(groups, natural[-1]), n_starts, self.effort)
        best = of_groups.climb(of_groups.means_like(n_clusters, random), least, random)
        if best is not None:
            yield best.labels[groups]


def _signature(labels: Ints) -> bytes:
    """Return what all numberings of a partition share: each point's cluster, named by a member."""
    members = np.empty(labels.max() + 1, np.intp)
    members[labels] = np.arange(len(labels))
    return members[labels].tobytes()
