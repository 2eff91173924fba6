"""Whether pruning pays: an estimate of its time, beside that of visiting every pair.

Pruning saves nothing on random labels, where all clusters are equally near, or on two or three
clusters. The estimate goes in steps of rising cost, and each must be cheap beside all pairs:

1. Count the pairs that no bound can save.
2. Outline the clusters without their shapes. Find the candidates of a few points, the *probes*, as
   if every cluster were round.
3. Measure the shapes, and find the probes' true candidates.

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
    is_euclidean,
    outline_clusters,
    shape_multiplications,
    whitening_factor,
    with_shapes,
)

#: So many probes give the mean number of candidates to about a tenth.
_N_PROBES = 96
#: A step of the estimate may take this share of the time that pruning must beat.
_STEP_SHARE = 0.05

#: To add up one distance.
SUM_COST = 0.1
#: For one multiplication in a matrix product.
_PRODUCT_COST = 0.05
#: To outline, or to pick out and lay out, one coordinate of a point.
_COORDINATE_COST = 3.0
#: To list a candidate, and to take in its mean.
_CANDIDATE_COST = 60.0
#: The calls from Python: for the probes, and for each cluster's shape and pairs.
_PROBING_COST = 300_000.0
_CLUSTER_COST = 150_000.0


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
    costs = _Costs(distances, clustering, rows)
    if costs.outlining() >= costs.for_a_step or not costs.pays(*costs.fewest_candidates()):
        return None

    outlines = outline_clusters(distances, clustering)
    probes = np.linspace(0, costs.n_wanted - 1, min(_N_PROBES, costs.n_wanted)).astype(np.intp)
    if rows is not None:
        probes = rows[probes]

    def pays(outlines: Outlines) -> bool:
        _, clusters = find_candidates(outlines, clustering.codes, probes, workers.serial).T
        return costs.pays(len(clusters) / len(probes), costs.counts[clusters].mean())

    # Among wide features the shapes take too long to risk. The centres alone still rule out the
    # clusters that lie well apart.
    shaping = costs.shaping()
    has_shapes = shaping < costs.for_a_step
    if not pays(_as_if_round(outlines) if has_shapes else outlines):
        return None
    members = group_by_cluster(clustering.codes, clustering.n_clusters)
    if has_shapes:
        outlines = with_shapes(outlines, members, shaping * NANOSECOND, workers)
        if not pays(outlines):
            return None
    return Plan(outlines, members)


def _as_if_round(outlines: Outlines) -> Outlines:
    """Guess that every direction has an equal share of a radius. The result bounds nothing."""
    n_features = outlines.points.shape[1]
    return replace(outlines, breadths=outlines.radii * (1 - 1 / n_features))


class _Costs:
    """The times of the steps of pruning, and the time that it must beat."""

    def __init__(self, distances: Distances, clustering: Clustering, rows: Ints | None) -> None:
        self.distances = distances
        self.codes = clustering.codes
        self.n_clusters = clustering.n_clusters
        self.n, self.n_features = distances.points.shape
        self.rows = rows
        self.n_wanted = self.n if rows is None else len(rows)
        self.per_pair = distances.maker.cost + SUM_COST
        all_pairs = self.n * self.n / 2 if rows is None else self.n * self.n_wanted
        self.to_beat = THRESHOLDS.pruned_time * self.per_pair * all_pairs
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
            per_coordinate += _COORDINATE_COST + _PRODUCT_COST * factor.size / self.n_features
        probing = _PROBING_COST + _N_PROBES * self._screening_a_point()
        return per_coordinate * self.n * self.n_features + probing

    def shaping(self) -> float:
        """Return the time to measure the shapes."""
        return _PRODUCT_COST * shape_multiplications(self.counts, self.n_features)

    def fewest_candidates(self) -> tuple[float, float]:
        """Return the best case for `pays`: each point has one candidate, the smallest cluster."""
        return 1, self.counts.min()

    def pays(self, n_candidates: float, candidate_rows: float) -> bool:
        """Tell whether pruning is faster, if a point has so many candidates of so many rows."""
        if self.rows is None:
            own_pairs = np.square(self.counts, dtype=float).sum() / 2
        else:
            own_pairs = self.counts[self.codes[self.rows]].sum()
        per_visit = _CANDIDATE_COST + _COORDINATE_COST * self.n_features
        per_candidate = per_visit + self.per_pair * candidate_rows
        per_point = self._screening_a_point() + per_visit + n_candidates * per_candidate
        laying_out = _CLUSTER_COST * self.n_clusters + _COORDINATE_COST * self.n * self.n_features
        return self.per_pair * own_pairs + per_point * self.n_wanted + laying_out < self.to_beat

    def _screening_a_point(self) -> float:
        return (self.distances.maker.cost + BOUND_COST) * self.n_clusters
