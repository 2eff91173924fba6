"""The search from fresh starts, for one or more numbers of clusters.

====== =============================================================================================
Data   Method
====== =============================================================================================
small  Many starts are climbed, and the best is regrouped.
modest A small sample is searched. Its best results are extended to all points, each of which joins
       its nearest cluster, and are climbed and regrouped there.
large  A modest sample is searched. Its best result is extended, and `finish` climbs from there.
====== =============================================================================================

FOSil (Batool and Hennig, 2021) searches samples too, but ends with the extension.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._core.types import Floats, Ints
from .._core.validation import Weights, as_min_size
from .effort import Effort
from .finish import finished
from .found import Found, best_count
from .limits import half_of, least_weight
from .multistart import Multistart
from .partition import Partition
from .regroup import regrouped
from .sample import Sample, Strata, draw_sample, farthest_first
from .sizes import SIZES
from .space import Space
from .ties import DECIMALS

#: On modest data, the best number of clusters is searched from up to this many samples.
_MOST_SAMPLES = 4
#: A sample has this many strata. That is more than most data has dense regions, and costs little.
_STRATA = 32
#: A hurried sketch draws no fewer points than this.
_SMALLEST_SKETCH = 64
#: An automatic minimum is at least the mean size of a cluster over this.
_MOST_IMBALANCE = 10
#: A rough time of a small search for each cluster and pair, to tell whether threads pay.
_SECONDS_PER_PAIR = 3e-8
#: So many of the lowest numbers of clusters get one start each, even if the time is up.
_COUNTS_ALWAYS_TRIED = 10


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
        if self.space.n <= SIZES.modest or self._is_sample(self.space):
            return self._search_modest(ks)
        return self._search_large(ks)

    def sketch(self, ks: list[int]) -> list[Ints]:
        """Return the best labels of a small sample, extended to all points, if there are any."""
        seconds_per_column = self.space.distances.maker.seconds_for(self.space.n)
        affordable = max(self.effort.budget.left / seconds_per_column, _SMALLEST_SKETCH)
        sample = self._sample(int(min(SIZES.small, affordable)), ks, self.seed)
        for best, *_ in self._search_small(sample.space, ks):
            labels = sample.extended(best.labels, sample.means(best.labels), best.least)
            if labels is not None:
                return [labels]
        return []

    @cached_property
    def _strata(self) -> Strata:
        return farthest_first(self.space, min(_STRATA, SIZES.small))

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
        seconds = 0.0
        if len(ks) > 1:
            seconds = sum(ks) * space.n**2 * _SECONDS_PER_PAIR
        workers = space.workers.here.for_job(seconds, 1)
        starts = Multistart(space, self.n_init, self.effort)
        always_tried = sorted(ks)[:_COUNTS_ALWAYS_TRIED]

        def search(starts: Multistart, k: int) -> list[Found]:
            if k not in always_tried and self.effort.over:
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

    # Modest spaces

    def _search_modest(self, ks: list[int]) -> dict[int, Found]:
        found = self._from_small_sample(ks, self._sample(SIZES.small, ks, self.seed))
        if not found or self.n_init is not None:
            return found

        # The more clusters there are, the more the result depends on the sample.
        k = best_count(found)
        for repeat in range(1, min(k - 1, _MOST_SAMPLES)):
            if not self.effort.allows(self.space.seconds_per_pass):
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
            if found and not self.effort.allows(self.space.seconds_per_pass):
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
            if best is not None and not self.effort.allows(2 * self.space.seconds_per_pass):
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
        # Half of the largest modest size costs a quarter, and its results are hardly worse.
        sample = self._sample(SIZES.modest // 2, ks, self.seed, is_small=False)
        on_sample = replace(self, space=sample.space).run(ks)
        found: dict[int, Found] = {}
        for start in sorted(on_sample.values(), key=lambda one: -round(one.asw, DECIMALS)):
            if found and not self.effort.allows(self.space.seconds_per_pass):
                break
            result = finished(sample, start, self.effort)
            if result is not None:
                found[result.n_clusters] = result
        return found
