"""Whether pruning pays: an estimate of its time, beside that of visiting every pair.

Pruning saves nothing on random labels, where all clusters are equally near, or on two or three
clusters. The estimate goes in steps of rising cost, and each must be cheap beside all pairs:

1. Count the pairs that no bound can save.
2. Outline the clusters without their shapes. Find the candidates of a few points, the *probes*, as
   if every cluster were round.
3. If the shapes take long, as among wide features, do the same with the shapes of a sample.
4. Measure the shapes, and find the probes' true candidates.

Costs are rough nanoseconds on the scale of `BlockMaker.cost`, and were set by benchmarks/pruned.py.
A wrong estimate loses time, but changes no result.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...._core.distances import Distances
from ...._core.distances.blocks import NANOSECOND
from ...._core.engine.workers import Workers
from ...._core.thresholds import THRESHOLDS
from ...._core.types import Ints
from ...._core.validation import Clustering
from .candidates import BOUND_COST, find_candidates
from .outlines import (
    ByCluster,
    Outlines,
    group_by_cluster,
    guess_largest_share,
    is_euclidean,
    outline_clusters,
    shape_multiplications,
    whitening_factor,
    with_shapes,
)

#: So many probes give the mean number of candidates to about a tenth.
_N_PROBES = 96
#: A step of the estimate may take this share of the time that pruning must beat.
_STEP_SHARE = 0.04

#: To add up one distance.
SUM_COST = 0.1
#: For one multiplication in a matrix product.
_PRODUCT_COST = 0.03
#: To outline, or to pick out and lay out, one coordinate of a point.
_COORDINATE_COST = 0.7
#: To centre and scale one, and to bound its rounding.
_WHITENING_COST = 3.0
#: To outline a point, apart from its coordinates.
_POINT_COST = 6.0
#: To list a candidate, and to take in its mean.
_CANDIDATE_COST = 40.0
#: The calls from Python: for the probes, for a cluster's shape, and for its pairs.
_PROBING_COST = 80_000.0
_SHAPE_CALLS_COST = 10_000.0
_VISIT_CALLS_COST = 25_000.0
#: A matrix product makes so many times the calls, and the passes over its points.
_PRODUCT_STEPS = 3


class Plan(NamedTuple):
    """What pruning needs to know of the clusters."""

    outlines: Outlines
    members: ByCluster


def plan_pruning(
    distances: Distances, clustering: Clustering, workers: Workers, rows: Ints | None = None
) -> Plan | None:
    """Prepare to prune for all points or for `rows`. Return None if that would not be faster."""
    if not is_euclidean(distances):
        return None
    costs = _Costs(distances, clustering, workers, rows)
    if costs.outlining() >= costs.for_a_step or costs.at_best() >= costs.to_beat:
        return None

    outlines = outline_clusters(distances, clustering)
    probes = np.linspace(0, costs.n_wanted - 1, min(_N_PROBES, costs.n_wanted)).astype(np.intp)
    if rows is not None:
        probes = rows[probes]

    def time_with(outlines: Outlines) -> float:
        _, clusters = find_candidates(outlines, clustering.codes, probes, workers.serial).T
        return costs.pruning(len(clusters) / len(probes), costs.counts[clusters].mean())

    # In a round cluster, every direction has an equal share of the radius.
    if time_with(_as_if(outlines, 1 / costs.n_features)) >= costs.to_beat:
        return None

    members = group_by_cluster(clustering.codes, clustering.n_clusters)
    shaping = costs.shaping()
    if shaping >= costs.for_a_step:
        # Without shapes, the centres alone still rule out the clusters that lie well apart.
        by_centres = time_with(outlines)
        guessed = _as_if(outlines, guess_largest_share(outlines, members))
        if shaping + time_with(guessed) >= min(by_centres, costs.to_beat):
            return Plan(outlines, members) if by_centres < costs.to_beat else None

    outlines = with_shapes(outlines, members, costs.shape_products() * NANOSECOND, workers)
    if time_with(outlines) >= costs.to_beat:
        return None
    return Plan(outlines, members)


def _as_if(outlines: Outlines, largest_share: float) -> Outlines:
    """Guess that no direction has more than this share of a radius. The result bounds nothing."""
    return replace(outlines, breadths=outlines.radii * (1 - largest_share))


class _Costs:
    """The times of the steps of pruning, and the time that it must beat.

    The workers share the distances and the products, but not the calls from Python. So the more
    workers there are, the more pairs pruning must save.
    """

    def __init__(
        self, distances: Distances, clustering: Clustering, workers: Workers, rows: Ints | None
    ) -> None:
        self.distances = distances
        self.codes = clustering.codes
        self.n_clusters = clustering.n_clusters
        self.n, self.n_features = distances.points.shape
        self.rows = rows
        self.n_wanted = self.n if rows is None else len(rows)
        self.per_pair = distances.maker.cost + SUM_COST
        all_pairs = self.n * self.n / 2 if rows is None else self.n * self.n_wanted
        unpruned = self.per_pair * all_pairs
        self.n_jobs = workers.for_job(unpruned * NANOSECOND, 1, distances.maker.threaded).n_jobs
        self.to_beat = THRESHOLDS.pruned_time * unpruned / self.n_jobs
        self.for_a_step = _STEP_SHARE * self.to_beat

    @cached_property
    def counts(self) -> Ints:
        """The number of rows in each cluster."""
        return np.bincount(self.codes)

    def outlining(self) -> float:
        """Return the time to outline the clusters and to probe them."""
        per_coordinate = _COORDINATE_COST
        factor = whitening_factor(self.distances)
        if factor is not None:
            per_coordinate += _WHITENING_COST + _PRODUCT_COST * factor.size / self.n_features
        probing = _PROBING_COST + _N_PROBES * self._screening_a_point()
        return (_POINT_COST + per_coordinate * self.n_features) * self.n + probing

    def shape_products(self) -> float:
        """Return the time that one worker takes for the products that measure the shapes."""
        return _PRODUCT_COST * shape_multiplications(self.counts, self.n_features)

    def shaping(self) -> float:
        """Return the time to measure the shapes."""
        return self.shape_products() / self.n_jobs + _SHAPE_CALLS_COST * self.n_clusters

    def at_best(self) -> float:
        """Return the time of pruning if each point has one candidate, the smallest cluster."""
        return self.pruning(1, self.counts.min())

    def pruning(self, n_candidates: float, candidate_rows: float) -> float:
        """Return the time of pruning if a point has so many candidates of so many rows."""
        if self.rows is None:
            own_pairs = np.square(self.counts, dtype=float).sum() / 2
        else:
            own_pairs = self.counts[self.codes[self.rows]].sum()
        steps = _PRODUCT_STEPS if self.distances.maker.uses_blas else 1
        gathering = steps * _COORDINATE_COST * self.n_features
        per_candidate = gathering + self.per_pair * candidate_rows
        per_point = self._screening_a_point() + gathering + n_candidates * per_candidate
        shared = self.per_pair * own_pairs + per_point * self.n_wanted + gathering * self.n
        listing = _CANDIDATE_COST * (1 + n_candidates) * self.n_wanted
        return shared / self.n_jobs + listing + steps * _VISIT_CALLS_COST * self.n_clusters

    def _screening_a_point(self) -> float:
        return (self.distances.maker.cost + BOUND_COST) * self.n_clusters
