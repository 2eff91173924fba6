"""The search from fresh starts, for one or more numbers of clusters.

====== =============================================================================================
Data   Method
====== =============================================================================================
small  Many starts are climbed, and the best is regrouped.
medium A small sample is searched. Its best results are extended to all points, each of which joins
       its nearest cluster, and are climbed and regrouped there.
large  A medium sample is searched. Its best result is extended, and climbed on estimated sums.
====== =============================================================================================

FOSil (Batool and Hennig, 2021) searches samples too, but ends with the extension.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._core.types import Floats
from .._core.validation import Weights, as_min_size
from .._scores.widths import mean_width
from .limits import half_of, least_weight
from .multistart import Multistart
from .partition import SETTLED, Effort, Found, Partition, best_count
from .regroup import regrouped
from .sample import Sample, Strata, draw_sample, farthest_first
from .sizes import SIZES
from .space import Space
from .ties import DECIMALS

#: On medium data, the best number of clusters is searched from up to this many samples.
_MOST_SAMPLES = 4
#: An estimated mean is kept this much above the neighbour's, which is known to be the least.
_BEYOND_NEIGHBOR = 1 + 1e-6
#: An automatic minimum is at least the mean size of a cluster over this.
_MOST_IMBALANCE = 10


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
            results = [ranked[0] for ranked in self._search_small(self.space, ks)]
            return {found.n_clusters: found for found in results}
        if self.space.n <= SIZES.medium or self._is_sample(self.space):
            return self._search_medium(ks)
        return self._search_large(ks)

    @cached_property
    def _strata(self) -> Strata:
        return farthest_first(self.space)

    def _sample(self, size: int, ks: list[int], seed: int, is_small: bool = True) -> Sample:
        return draw_sample(self.space, self._strata, size, max(ks), seed, is_small)

    def _is_sample(self, space: Space) -> bool:
        return space.distances.weights is not self.weights

    def _least_in(self, space: Space, min_size: float) -> float:
        """Return a cluster's least weight. A sample is coarser, so it may miss by one point."""
        slack = space.weights.max() if self._is_sample(space) else 0
        return max(least_weight(min_size) - slack, 0)

    # Small spaces

    def _search_small(self, space: Space, ks: list[int]) -> list[list[Found]]:
        """Return the best results for each number of clusters that has any. The best come first."""
        seconds = space.distances.maker.seconds_for(sum(ks[1:]) * space.n**2)
        workers = space.workers.here.for_job(seconds, 1)
        starts = Multistart(space, self.n_init, self.effort)

        def search(starts: Multistart, k: int) -> list[Found]:
            if k != min(ks) and self.effort.over:
                return []
            return self._search_count(starts, k)

        results = filter(None, workers.map(search, starts, ks))
        return sorted(results, key=lambda ranked: -round(ranked[0].asw, DECIMALS))

    def _search_count(self, starts: Multistart, k: int) -> list[Found]:
        # Each number has its own random numbers, so that threads cannot change the result.
        random = np.random.default_rng([self.seed, k])
        seeded = starts.means_like(k, random)
        min_size = self.min_size or self._automatic_minimum(starts.space.sizes(seeded[0], k))
        ranked = starts.climb(seeded, self._least_in(starts.space, min_size), random)
        if starts.space is self.space:
            return [Found.of(best, min_size) for best in ranked[:1]]
        return [Found(one.labels, one.asw, min_size, one.batches) for one in ranked]

    def _automatic_minimum(self, sizes: Floats) -> float:
        """Return half of the smallest of a start's clusters, unless that is too uneven."""
        # A row that outweighs the mean size fills a cluster alone, and leaves less for the others.
        k = len(sizes)
        lightest_rows = np.sort(self.weights.values).cumsum()
        mean_size = (lightest_rows[-k:] / np.arange(1, k + 1)).min()
        floor = float(mean_size) / _MOST_IMBALANCE
        return max(half_of(sizes.min(), self.weights), as_min_size(floor, self.weights.relative))

    # Medium spaces

    def _search_medium(self, ks: list[int]) -> dict[int, Found]:
        found = self._from_small_sample(ks, self._sample(SIZES.small, ks, self.seed))
        if not found or self.n_init is not None:
            return found

        # The more clusters there are, the more the result depends on the sample. More samples add
        # up to 0.03 on real data.
        k = best_count(found)
        for repeat in range(1, min(k - 1, _MOST_SAMPLES)):
            if self.effort.over:
                break
            again = replace(self, min_size=found[k].min_size, seed=self.seed + repeat)
            sample = self._sample(SIZES.small, [k], again.seed)
            for other in again._from_small_sample([k], sample).values():
                if other.beats(found[k]):
                    found[k] = other
        return found

    def _from_small_sample(self, ks: list[int], sample: Sample) -> dict[int, Found]:
        found: dict[int, Found] = {}
        for ranked in self._search_small(sample.space, ks):
            if found and self.effort.over:
                break
            best = self._climb_extended(sample, ranked)
            if best is not None:
                found[best.n_clusters] = Found.of(best, ranked[0].min_size)
        return found

    def _climb_extended(self, sample: Sample, ranked: list[Found]) -> Partition | None:
        """Extend a sample's best results, since close ones often change places on all points."""
        least = self._least_in(self.space, ranked[0].min_size)
        k = ranked[0].n_clusters
        best = None
        for candidate in ranked:
            if best is not None and self.effort.over:
                break
            labels = sample.extended(candidate.labels, sample.means(candidate.labels), least)
            if labels is None:
                continue
            trial = Partition(self.space, labels, k).climb(least, self.effort)
            if trial.beats(best):
                best = trial
        if best is None:
            return None
        return regrouped(best, least, self.effort, np.random.default_rng([self.seed, k, 1]))

    # Large spaces

    def _search_large(self, ks: list[int]) -> dict[int, Found]:
        # Half of the largest medium size costs a quarter, and its results are hardly worse.
        sample = self._sample(SIZES.medium // 2, ks, self.seed, is_small=False)
        on_sample = replace(self, space=sample.space).run(ks)
        found: dict[int, Found] = {}
        for start in sorted(on_sample.values(), key=lambda one: -round(one.asw, DECIMALS)):
            if found and self.effort.over:
                break
            result = self._finished(sample, start)
            if result is not None:
                found[result.n_clusters] = result
        return found

    def _finished(self, sample: Sample, start: Found) -> Found | None:
        """Extend a sample's result and climb. Return None if the minimum size cannot be met.

        A climb needs each point's sum of distances to every cluster, but only two of them decide
        its silhouette. One exact score gives those two, and can skip most pairs. The sample's
        estimates serve for the farther clusters, and a second score checks the result.
        """
        space = self.space
        sums = sample.means(start.labels)
        labels = sample.extended(start.labels, sums, start.least)
        if labels is None:
            return None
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
