"""The search for the clustering with the highest ASW, over one or more numbers of clusters."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._core.distances import Distances, distinct
from .._core.engine.workers import Workers
from .._core.threads import blas_guard
from .._core.types import Ints
from .._core.validation import Constraints, Weights, as_min_size, check_labels
from .._scores.widths import ClusterSums, mean_width
from .fresh import Starts, count_starts
from .moves import Tether
from .partition import TINY, Effort, Partition
from .regroup import regrouped, with_min_size
from .repair import repaired
from .space import SMALL, Space

#: Up to this many points, several of a sample's results are climbed on the whole, and the best
#: number of clusters is searched from several samples.
_MODEST, _EXTENDED, _SAMPLES = 5000, 3, 4


class Found(NamedTuple):
    """The best clustering that was found for one number of clusters."""

    labels: Ints
    asw: float
    min_size: float
    batches: int


@dataclass(frozen=True)
class Search:
    """The settings of a search. A `min_size` of None is chosen from the start."""

    min_size: float | None
    seed: int
    effort: Effort
    workers: Workers
    n_init: int | None = None

    @blas_guard()
    def refine(self, distances: Distances, labels: Ints) -> Found | None:
        """Climb from labels that run from 0 on. Return None if the minimum size cannot be met."""
        if (merged := distinct(distances, labels)) and (
            found := self._refine(merged.distances, labels[merged.rows])
        ):
            return found._replace(labels=found.labels[merged.inverse])
        return self._refine(distances, labels)

    @blas_guard()
    def nudge(self, distances: Distances, labels: Ints, allowed: Any = None) -> Found:
        """Climb from labels that run from 0 on, by moves that leave each cluster recognisable.

        A point ends in its own cluster or in its neighbouring one, and every cluster keeps at
        least half of the weight that it began with. With the boolean matrix `allowed`, a point of
        cluster c may join t only if allowed[c, t]. The ASW never falls.
        """
        if merged := distinct(distances, labels):
            found = self._nudge(merged.distances, labels[merged.rows], allowed)
            return found._replace(labels=found.labels[merged.inverse])
        return self._nudge(distances, labels, allowed)

    def _nudge(self, distances: Distances, labels: Ints, allowed: Any) -> Found:
        partition = Partition(Space.of(distances, self.workers), labels, int(labels.max()) + 1)
        min_size = self.min_size or half_of(partition.sizes.min(), distances.weights)
        given = _result(partition, min_size)
        neighbors = partition.parts[2].astype(np.intp)
        if allowed is not None:
            neighbors = np.where(allowed[labels, neighbors], neighbors, labels)
        partition.tether = Tether(partition.labels.copy(), neighbors, partition.sizes / 2)
        partition.climb(Constraints(min_size).least_weight, self.effort)
        found = _result(partition, min_size)
        return found if found.asw > given.asw else given

    @blas_guard()
    def fresh(self, distances: Distances, ks: list[int]) -> dict[int, Found]:
        """Search for each number of clusters that the time and the minimum size allow.

        Equal rows move as one point, so that the result depends neither on the order of the rows
        nor on whether they came as weights. Parting them is tried where it may be needed.
        """
        if (merged := distinct(distances)) is None:
            return self._fresh(distances, ks)
        found = self._fresh(merged.distances, [k for k in ks if k <= len(merged.rows)])
        found = {k: one._replace(labels=one.labels[merged.inverse]) for k, one in found.items()}
        again = [k for k in ks if k not in found or distances.n <= TINY]
        if len(merged.rows) < distances.n and again and not (found and self.effort.over):
            for k, one in self._fresh(distances, again).items():
                if k not in found or one.asw > found[k].asw + 1e-9:
                    found[k] = one
        return found

    @blas_guard()
    def sketch(self, distances: Distances, ks: list[int]) -> list[Ints]:
        """Return the best labels of a sample, extended to all points in time linear in n."""
        starts = Starts(
            Space.unstored(distances, self.workers), max(ks), np.random.default_rng(self.seed)
        )
        for min_size, ranked in self._on_samples(starts, ks):
            least = Constraints(min_size).least_weight
            if (
                labels := starts.extended(ranked[0].labels, ranked[0].n_clusters, least)
            ) is not None:
                return [labels]
        return []

    @blas_guard()
    def completed(self, distances: Distances, codes: Ints) -> list[Ints]:
        """Give points with code -1 their nearest cluster, and meet the minimum size if possible."""
        least, k = Constraints(self.min_size or 1).least_weight, int(codes.max()) + 1
        if codes.min() >= 0 and distances.weights.by_group(codes).min() >= least:
            return [codes]
        space, random = Space.unstored(distances, self.workers), np.random.default_rng(self.seed)
        few = [random.permutation(np.flatnonzero(codes == c))[: SMALL // k + 1] for c in range(k)]
        means = space.means(points := np.concatenate(few), codes[points], k)
        labels = repaired(
            np.where(codes < 0, means.argmin(axis=0), codes), means, space.weights, least
        )
        return [] if labels is None else [labels]

    def _refine(self, distances: Distances, labels: Ints) -> Found | None:
        start = Partition(Space.of(distances, self.workers), labels, int(labels.max()) + 1)
        min_size = self.min_size or half_of(start.sizes.min(), distances.weights)
        least, given = Constraints(min_size).least_weight, _result(start, min_size)
        if (best := with_min_size(start, least)) is None:
            return None
        best.climb(least, self.effort)
        if best.n_clusters > 2:
            best = regrouped(best, least, self.effort, np.random.default_rng(self.seed))
        found = _result(best, min_size)
        allowed = distances.weights.by_group(labels).min() >= least
        return given if allowed and found.asw <= given.asw else found

    def _fresh(self, distances: Distances, ks: list[int]) -> dict[int, Found]:
        if not ks:
            return {}
        space = Space.of(distances, self.workers)
        found = self._from_sample(space, ks)
        if found and space.all_columns is None and space.n <= _MODEST and self.n_init is None:
            k = max(found, key=lambda k: round(found[k].asw, 9))
            for repeat in range(1, min(k - 1, _SAMPLES)):
                if self.effort.over:
                    break
                again = replace(self, min_size=found[k].min_size, seed=self.seed + repeat)
                other = again._from_sample(space, [k]).get(k, found[k])
                found[k] = other if other.asw > found[k].asw + 1e-9 else found[k]
        return found

    def _from_sample(self, space: Space, ks: list[int]) -> dict[int, Found]:
        starts = Starts(space, max(ks), np.random.default_rng(self.seed))
        found: dict[int, Found] = {}
        for min_size, ranked in self._on_samples(starts, ks):
            best: Partition | None = ranked[0]
            if starts.sample is not space:
                if found and self.effort.over:
                    break
                best = self._on_whole(starts, ranked, Constraints(min_size).least_weight)
            if best is not None:
                found[best.n_clusters] = _result(best, min_size)
        return found

    def _on_samples(self, starts: Starts, ks: list[int]) -> list[tuple[float, list[Partition]]]:
        """Return each number's minimum size and its results on the sample, the best first."""
        seconds = sum(ks) * starts.sample.n**2 * 3e-8
        workers = self.workers.here.for_job(seconds if len(ks) > 1 else 0, 1)
        tried = [one for one in workers.map(self._on_sample, starts, ks) if one[1]]
        return sorted(tried, key=lambda one: -round(one[1][0].asw, 9))

    def _on_sample(self, starts: Starts, k: int) -> tuple[float, list[Partition]]:
        random, weights = np.random.default_rng([self.seed, k]), starts.space.distances.weights
        count, seeded_count = count_starts(self.n_init, starts.sample.n)
        seeded = starts.means_like(k, 1 if self.effort.over else seeded_count, random)
        min_size = self.min_size
        if min_size is None:
            smallest = np.bincount(seeded[0], starts.sample.weights).min() / starts.scaled(1)
            tenth = as_min_size(starts.space.weights.sum() / k / 10, weights.relative)
            min_size = max(half_of(smallest, weights), tenth)
        least = Constraints(min_size).least_weight
        # A sample cannot always be cut as evenly as the whole.
        slack = (
            0 if starts.sample is starts.space else starts.sample.weights.max() / starts.scaled(1)
        )
        return min_size, starts.candidates(
            seeded, count, max(least - slack, 0), self.effort, random
        )

    def _on_whole(self, starts: Starts, ranked: list[Partition], least: float) -> Partition | None:
        best, k = None, ranked[0].n_clusters
        for candidate in ranked[: _EXTENDED if starts.space.n <= _MODEST else 1]:
            if best is not None and self.effort.over:
                break
            if (labels := starts.extended(candidate.labels, k, least)) is not None:
                trial = Partition(starts.space, labels, k).climb(least, self.effort)
                best = trial if trial.beats(best) else best
        random = np.random.default_rng([self.seed, k, 1])
        return best and regrouped(best, least, self.effort, random)


def half_of(size: float, weights: Weights) -> float:
    """Return the minimum size that lets a cluster of this size shrink by half."""
    return as_min_size(float(size) / 2, True) if weights.relative else max(int(size // 2), 1)


def _result(partition: Partition, min_size: float) -> Found:
    """Score a partition from new sums, as every other silhouette is scored."""
    partition.refresh()
    clustering = check_labels(partition.labels, partition.space.distances.weights)
    sums = ClusterSums(clustering.codes, clustering.sizes)
    sums.add(partition.sums)
    asw = mean_width(
        sums.widths(clustering.mates(), partition.space.masses.copy_sums).width, clustering
    )
    return Found(clustering.labels, asw, min_size, partition.batches)
