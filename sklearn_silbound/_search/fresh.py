"""The search from fresh starts, for one or more numbers of clusters.

====== =============================================================================================
Data   Method
====== =============================================================================================
small  Many starts are climbed, and the best is regrouped.
medium A small sample is searched. Its best result is extended to all points, each of which joins
       its nearest cluster, and is climbed and regrouped there.
large  A medium sample is searched. Its best result is extended, and climbed on estimated sums.
====== =============================================================================================

FOSil (Batool and Hennig, 2021) searches samples too, but ends with the extension.
"""

from dataclasses import dataclass, replace

import numpy as np

from .._core.types import Floats, Ints
from .._core.validation import Weights, as_min_size
from .._scores.widths import mean_width
from .limits import half_of, least_weight
from .multistart import Multistart
from .partition import SETTLED, Effort, Found, Partition, best_count
from .regroup import regrouped
from .sample import draw_sample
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
        if self._is_large:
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
