"""The search from fresh starts, for one or more numbers of clusters.

Starts are made, climbed and compared on a sample. The best are extended to all points and climbed
again there. FOSil (Batool and Hennig, 2021) samples in this way too, but ends with the extension.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._core.types import Ints
from .._core.validation import Constraints, as_min_size
from .effort import Effort
from .found import Found, best_count
from .limits import half_of
from .partition import DECIMALS, Partition
from .regroup import regrouped
from .sample import SampleSpace
from .sizes import SIZES
from .space import Space

#: On modest data, this many of a sample's results are climbed on the whole, since close results
#: often change places there.
_EXTENDED = 3
#: On modest data, the best number of clusters is searched from up to this many samples.
_MOST_SAMPLES = 4
#: An automatic minimum is at least the mean size of a cluster over this.
_MOST_IMBALANCE = 10
#: A rough time of a sample's search for each cluster and pair, to tell whether threads pay.
_SECONDS_PER_PAIR = 3e-8


class _Candidates(NamedTuple):
    """A sample's results for one number of clusters."""

    #: The best first.
    ranked: list[Partition]
    min_size: float

    @property
    def least(self) -> float:
        return Constraints(self.min_size).least_weight


@dataclass(frozen=True)
class FreshSearch:
    """The search of one space. The other fields are those of `Search`."""

    space: Space
    min_size: float | None
    seed: int
    effort: Effort
    n_init: int | None

    def run(self, ks: list[int]) -> dict[int, Found]:
        """Return a result for each number of clusters that the time and the minimum size allow."""
        found = self._from_one_sample(ks)
        if not found or self.space.is_small or self.space.n > SIZES.modest or self.n_init:
            return found

        # The more clusters there are, the more the result depends on the sample.
        k = best_count(found)
        for repeat in range(1, min(k - 1, _MOST_SAMPLES)):
            if self.effort.over:
                break
            again = replace(self, min_size=found[k].min_size, seed=self.seed + repeat)
            for other in again._from_one_sample([k]).values():
                if other.beats(found[k]):
                    found[k] = other
        return found

    def sketch(self, ks: list[int]) -> list[Ints]:
        """Return the best labels of a sample, extended to all points, if there are any."""
        sample = SampleSpace(self.space, max(ks), np.random.default_rng(self.seed))
        for candidates in self._search_sample(sample, ks):
            labels = sample.extended(candidates.ranked[0], candidates.least)
            if labels is not None:
                return [labels]
        return []

    def _from_one_sample(self, ks: list[int]) -> dict[int, Found]:
        sample = SampleSpace(self.space, max(ks), np.random.default_rng(self.seed))
        found: dict[int, Found] = {}
        for candidates in self._search_sample(sample, ks):
            best: Partition | None = candidates.ranked[0]
            if not sample.is_whole:
                if found and self.effort.over:
                    break
                best = self._climb_whole(sample, candidates)
            if best is not None:
                found[best.n_clusters] = Found.of(best, candidates.min_size)
        return found

    def _search_sample(self, sample: SampleSpace, ks: list[int]) -> list[_Candidates]:
        """Return the candidates for each number of clusters that has any, the best number first."""
        seconds = 0.0
        if len(ks) > 1:
            seconds = sum(ks) * sample.space.n**2 * _SECONDS_PER_PAIR
        workers = self.space.workers.here.for_job(seconds, 1)
        tried = [one for one in workers.map(self._search_one_count, sample, ks) if one.ranked]
        return sorted(tried, key=lambda one: -round(one.ranked[0].asw, DECIMALS))

    def _search_one_count(self, sample: SampleSpace, k: int) -> _Candidates:
        # Each number has its own random numbers, so that threads cannot change the result.
        random = np.random.default_rng([self.seed, k])
        n_starts, n_seeded = sample.count_starts(self.n_init)
        seeded = sample.means_like(k, 1 if self.effort.over else n_seeded, random)
        min_size = self.min_size or self._automatic_minimum(sample, seeded[0])
        least = Constraints(min_size).least_weight
        return _Candidates(sample.search(seeded, n_starts, least, self.effort, random), min_size)

    def _automatic_minimum(self, sample: SampleSpace, labels: Ints) -> float:
        """Return half of the smallest cluster of a sample's labels, unless that is too uneven."""
        weights = self.space.distances.weights
        sizes = np.bincount(labels, sample.space.weights) / sample.share
        floor = as_min_size(weights.total / len(sizes) / _MOST_IMBALANCE, weights.relative)
        return max(half_of(sizes.min(), weights), floor)

    def _climb_whole(self, sample: SampleSpace, candidates: _Candidates) -> Partition | None:
        """Extend the best of a sample's results to all points, and return the best climb."""
        least = candidates.least
        k = candidates.ranked[0].n_clusters
        n_extended = _EXTENDED if self.space.n <= SIZES.modest else 1
        best = None
        for candidate in candidates.ranked[:n_extended]:
            if best is not None and self.effort.over:
                break
            labels = sample.extended(candidate, least)
            if labels is None:
                continue
            trial = Partition(self.space, labels, k).climb(least, self.effort)
            if trial.beats(best):
                best = trial
        if best is None:
            return None
        return regrouped(best, least, self.effort, np.random.default_rng([self.seed, k, 1]))
