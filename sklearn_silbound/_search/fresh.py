"""The search from fresh starts, for one or more numbers of clusters.

====== =============================================================================================
Data   Method
====== =============================================================================================
small  Many starts are climbed, and the best is regrouped.
medium A small sample is searched. Its best result is extended to all points, each of which joins
       its nearest cluster, and is climbed and regrouped there.
large  A medium sample is searched. Its best result is extended, and climbed on estimated sums.
       With many clusters, the better of two starts is extended as it is.
====== =============================================================================================

FOSil (Batool and Hennig, 2021) searches samples too, but ends with the extension.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

import numpy as np

from .._core.types import Floats, Ints
from .._core.validation import Weights, as_min_size
from .._scores.widths import mean_width
from .limits import SIZES, half_of, least_weight
from .partition import SETTLED, Effort, Found, Partition, best_count, within_limits
from .regroup import regrouped
from .sample import draw_sample
from .space import Space
from .starts import DECIMALS, LINKAGES, cut_tree, grow_trees, means_like

#: The default starts are the trees, and as many k-means-like ones as k-means is usually given.
_MEANS_LIKE_STARTS = 10
#: A tiny space has few k-means-like partitions, and can afford random ones up to this number.
_TINY_STARTS = 60
#: Groups are natural if Ward's next merge costs this many times as much as its last.
_NATURAL_JUMP = 1.5
#: Their search gets a start for so many points, and then takes less time than that of the points.
_POINTS_PER_START = 32

#: On medium data, the best number of clusters is searched from up to this many samples.
_MOST_SAMPLES = 4
#: On large data, more clusters than this start from the better of a k-means-like partition and
#: average linkage. With a few points of each, a climb in the sample says little about the whole.
_MANY_CLUSTERS = 500
_STARTS_OF_MANY = 2
#: An estimated mean is kept this much above the neighbour's, which is known to be the least.
_BEYOND_NEIGHBOR = 1 + 1e-6
#: An automatic minimum is at least the mean size of a cluster over this.
_MOST_IMBALANCE = 10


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
        draws = random.random((self.n_means_like, n_clusters))
        return means_like(self.space.matrix, self.space.weights, draws)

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
            partition = within_limits(Partition(self.space, labels, n_clusters), least)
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


@dataclass(frozen=True)
class FreshSearch:
    """The search of one space. The last fields are those of `Search`."""

    space: Space
    #: The weights of the data, of which the space may be a sample.
    weights: Weights
    min_size: float | None
    seed: int
    effort: Effort
    n_init: int | None

    def run(self, ks: list[int]) -> dict[int, Found]:
        """Return a result for each number of clusters that the time and the minimum size allow."""
        if self.space.is_small:
            return self._search_small(self.space, ks)
        found = self._from_sample(ks)
        if not found or self.n_init is not None or self._is_large:
            return found

        # The more clusters there are, the more the result depends on the sample. More samples add
        # up to 0.03 on real data.
        k = best_count(found)
        for repeat in range(1, min(k - 1, _MOST_SAMPLES)):
            if self.effort.over:
                break
            again = replace(self, min_size=found[k].min_size, seed=self.seed + repeat)
            for other in again._from_sample([k]).values():
                if other.beats(found[k]):
                    found[k] = other
        return found

    @property
    def _is_large(self) -> bool:
        return self.space.n > SIZES.medium and not self._is_sample(self.space)

    def _is_sample(self, space: Space) -> bool:
        return space.distances.weights is not self.weights

    def _least_in(self, space: Space, min_size: float) -> float:
        """Return a cluster's least weight. A sample is coarser, so it may miss by one point."""
        slack = space.weights.max() if self._is_sample(space) else 0
        return max(least_weight(min_size) - slack, 0)

    def _search_small(self, space: Space, ks: list[int]) -> dict[int, Found]:
        """Climb from many starts, for each number of clusters."""
        starts = Multistart(space, self.n_init, self.effort)

        def search(_: None, k: int) -> Found | None:
            if k != min(ks) and self.effort.over:
                return None
            # Each number has its own random numbers, so that threads cannot change the result.
            random = np.random.default_rng([self.seed, k])
            seeded = starts.means_like(k, random)
            min_size = self.min_size or self._automatic_minimum(space.sizes(seeded[0], k))
            best = starts.climb(seeded, self._least_in(space, min_size), random)
            return None if best is None else Found.of(best, min_size)

        seconds = space.distances.maker.seconds_for(sum(ks[1:]) * space.n**2)
        results = space.workers.here.for_job(seconds, 1).map(search, None, ks)
        return {found.n_clusters: found for found in results if found}

    def _automatic_minimum(self, sizes: Floats) -> float:
        """Return half of the smallest of a start's clusters, unless that is too uneven."""
        # A row that outweighs the mean size fills a cluster alone, and leaves less for the others.
        k = len(sizes)
        lightest_rows = np.sort(self.weights.values).cumsum()
        mean_size = (lightest_rows[-k:] / np.arange(1, k + 1)).min()
        floor = float(mean_size) / _MOST_IMBALANCE
        return max(half_of(sizes.min(), self.weights), as_min_size(floor, self.weights.relative))

    def _from_sample(self, ks: list[int]) -> dict[int, Found]:
        """Search a sample, and finish its results on all points, the best first."""
        if self._is_large and min(ks) > _MANY_CLUSTERS:
            sample = draw_sample(self.space, SIZES.medium // 2, max(ks), self.seed, is_small=True)
            no_climb = self.effort._replace(most_batches=0)
            unclimbed = replace(self, n_init=self.n_init or _STARTS_OF_MANY, effort=no_climb)
            starts = unclimbed._search_small(sample.space, ks)
        elif self._is_large:
            # Half of the largest medium size costs a quarter, and its results are hardly worse.
            sample = draw_sample(self.space, SIZES.medium // 2, max(ks), self.seed, is_small=False)
            starts = replace(self, space=sample.space).run(ks)
        else:
            sample = draw_sample(self.space, SIZES.small, max(ks), self.seed, is_small=True)
            starts = self._search_small(sample.space, ks)
        found: dict[int, Found] = {}
        for start in sorted(starts.values(), key=lambda one: -round(one.asw, DECIMALS)):
            if found and self.effort.over:
                break
            means = sample.means(start.labels)
            least = self._least_in(self.space, start.min_size)
            labels = sample.extended(start.labels, means, least)
            if labels is None:
                continue
            if self._is_large:
                found[start.n_clusters] = self._finished(labels, means, start)
                continue
            best = Partition(self.space, labels, start.n_clusters).climb(least, self.effort)
            random = np.random.default_rng([self.seed, start.n_clusters, 1])
            best = regrouped(best, least, self.effort, random)
            found[start.n_clusters] = Found.of(best, start.min_size)
        return found

    def _finished(self, labels: Ints, sums: Floats, start: Found) -> Found:
        """Climb in a large space, from a sample's estimates of the mean distances in `sums`.

        A climb needs each point's sum of distances to every cluster, but only two of them decide
        its silhouette. One exact score gives those two, and can skip most pairs. The sample's
        estimates serve for the farther clusters, and a second score checks the result.
        """
        space = self.space
        clustering, widths = space.score(labels)
        extended = Found(labels, mean_width(widths.width, clustering), start.min_size, batches=0)
        self.effort.show(extended.asw)

        # The estimated means become sums, which are exact for each point's two clusters.
        points = np.arange(space.n)
        np.maximum(sums, widths.b * _BEYOND_NEIGHBOR, out=sums)
        sums[widths.neighbor, points] = widths.b
        sums *= clustering.sizes[:, None]
        own_sums = widths.a * clustering.mates() - space.masses.copy_sums
        sums[clustering.codes, points] = np.maximum(own_sums, 0)

        partition = Partition(space, labels, start.n_clusters, sums)
        partition.climb(start.least, self.effort, is_quick=True)
        if partition.asw < extended.asw + SETTLED:  # That is not worth a second score.
            return extended
        climbed = Found.of(partition, start.min_size)
        return climbed if climbed.beats(extended) else extended
