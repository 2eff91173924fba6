"""The ways into the search: from fresh starts, or from given labels.

Equal rows move as one point with their total weight. The result then depends neither on the order
of the rows nor on whether copies came as rows or as weights.
"""

from dataclasses import dataclass

import numpy as np

from .._core.distances import Distances, distinct
from .._core.engine.workers import Workers
from .._core.threads import blas_guard
from .._core.types import Ints
from .effort import Effort
from .found import Found
from .fresh import FreshSearch
from .limits import half_of, least_weight
from .partition import Partition
from .regroup import regrouped
from .repair import repaired, with_min_size
from .sizes import SIZES
from .space import Space


@dataclass(frozen=True)
class Search:
    """The settings of a search. All labels that it takes and gives are codes from 0 on."""

    #: The least weight of a cluster, where 1 stands for no limit. None takes it from the start.
    min_size: float | None
    seed: int
    effort: Effort
    workers: Workers
    #: The number of fresh starts. None suits it to the data.
    n_init: int | None = None

    @blas_guard()
    def fresh(self, distances: Distances, ks: list[int]) -> dict[int, Found]:
        """Search for each number of clusters in `ks` that the time and the minimum size allow."""
        merged = distinct(distances)
        if merged is None:
            return self._fresh(distances, ks)
        n_distinct = len(merged.rows)
        found = self._fresh(merged.distances, [k for k in ks if k <= n_distinct])
        found = {k: one.for_rows(merged.inverse) for k, one in found.items()}

        # Parting equal rows may be the only way to a result, and among a few rows it may gain.
        again = [k for k in ks if k not in found or distances.n <= SIZES.tiny]
        if n_distinct == distances.n or not again or (found and self.effort.over):
            return found
        for k, parted in self._fresh(distances, again).items():
            if parted.beats(found.get(k)):
                found[k] = parted
        return found

    @blas_guard()
    def sketch(self, distances: Distances, ks: list[int]) -> list[Ints]:
        """Return the best labels of a sample, extended to all points in time linear in n."""
        return self._fresh_search(Space.unstored(distances, self.workers)).sketch(ks)

    @blas_guard()
    def refine(self, distances: Distances, labels: Ints) -> Found | None:
        """Climb from given labels. Return None if the minimum size cannot be met."""
        merged = distinct(distances, labels)
        if merged is not None:
            found = self._refine(merged.distances, labels[merged.rows])
            if found is not None:
                return found.for_rows(merged.inverse)
        return self._refine(distances, labels)

    @blas_guard()
    def completed(self, distances: Distances, codes: Ints) -> list[Ints]:
        """Give points with code -1 their nearest cluster, and meet the minimum size if possible."""
        least = least_weight(self.min_size)
        if codes.min() >= 0 and distances.weights.by_group(codes).min() >= least:
            return [codes]

        # A few members stand for each cluster, which keeps the time linear in n.
        k = int(codes.max()) + 1
        random = np.random.default_rng(self.seed)
        shuffled = [random.permutation(np.flatnonzero(codes == cluster)) for cluster in range(k)]
        points = np.concatenate([members[: SIZES.small // k + 1] for members in shuffled])
        space = Space.unstored(distances, self.workers)
        means = space.means(points, codes[points], k)
        labels = repaired(space, np.where(codes < 0, means.argmin(axis=0), codes), means, least)
        return [] if labels is None else [labels]

    def _fresh_search(self, space: Space) -> FreshSearch:
        return FreshSearch(
            space, space.distances.weights, self.min_size, self.seed, self.effort, self.n_init
        )

    def _fresh(self, distances: Distances, ks: list[int]) -> dict[int, Found]:
        if not ks:
            return {}
        if distances.n <= SIZES.modest or distances.maker.worth_keeping:
            space = Space.of(distances, self.workers)
        else:  # Most pairs are never needed.
            space = Space.unstored(distances, self.workers)
        return self._fresh_search(space).run(ks)

    def _start(self, distances: Distances, labels: Ints) -> tuple[Partition, Found]:
        """Return the partition with these labels, and its score with the minimum size to keep."""
        start = Partition(Space.of(distances, self.workers), labels, int(labels.max()) + 1)
        min_size = self.min_size or half_of(start.sizes.min(), distances.weights)
        return start, Found.of(start, min_size)

    def _refine(self, distances: Distances, labels: Ints) -> Found | None:
        start, given = self._start(distances, labels)
        least = given.least
        best = with_min_size(start, least)
        if best is None:
            return None
        was_allowed = best is start
        best.climb(least, self.effort)
        # To merge two clusters and split them again is to start afresh.
        if best.n_clusters > 2:
            best = regrouped(best, least, self.effort, np.random.default_rng(self.seed))
        found = Found.of(best, given.min_size)
        return given if was_allowed and found.asw <= given.asw else found
