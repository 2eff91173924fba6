"""Whether pruning pays: the pairs that it would leave, beside all pairs.

Pruning saves nothing on random labels, where all clusters are equally near, or on two or three
clusters. So the candidates of a few points, the *probes*, are counted first. A wrong estimate loses
time, but changes no result.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...._core.distances import Distances
from ...._core.engine.workers import Workers
from ...._core.thresholds import THRESHOLDS
from ...._core.types import Ints
from ...._core.validation import Clustering, members_by_cluster
from .candidates import find_candidates
from .moments import (
    Moments,
    cluster_moments,
    is_euclidean,
    shape_multiplications,
    with_shapes,
)

#: So many probes give the mean number of candidates to about a tenth.
_N_PROBES = 96
#: The shapes are measured if they take no more than this share of the time of all pairs.
_SHAPES_SHARE = 0.2
#: To screen a cluster, and to list a candidate, takes a point as long as so many pairs.
_SCREENING_PAIRS = 3
_LISTING_PAIRS = 100
#: The calls from Python for each cluster. The plan itself makes as many as so many clusters.
_CALL_SECONDS = 5e-5
_FIXED_CALLS = 40


class Pruning(NamedTuple):
    """What pruning needs to know of the clusters."""

    moments: Moments
    members: list[Ints]


def plan_pruning(
    distances: Distances, clustering: Clustering, workers: Workers, rows: Ints | None = None
) -> Pruning | None:
    """Prepare to prune for all points or for `rows`. Return None if that would not be faster."""
    if not is_euclidean(distances):
        return None
    n, n_features = distances.points.shape
    k = clustering.n_clusters
    codes = clustering.codes
    counts = np.bincount(codes)
    wanted = np.arange(n) if rows is None else rows
    # A pair serves both of its points only if all points are wanted.
    per_pair = 0.5 if rows is None else 1
    all_pairs = per_pair * n * len(wanted)

    # No bound can save the pairs within a cluster, or the work of pruning itself.
    # The workers share the pairs, but not the calls from Python.
    calls = workers.n_jobs * (k + _FIXED_CALLS) * _CALL_SECONDS / distances.maker.seconds_for(1)
    fixed = per_pair * counts[codes[wanted]].sum() + _SCREENING_PAIRS * k * len(wanted) + calls
    allowed = (THRESHOLDS.pruned_time * all_pairs - fixed) / len(wanted)
    if allowed <= counts.min():
        return None

    probes = wanted[:: len(wanted) // _N_PROBES + 1].copy()

    def pays(moments: Moments) -> bool:
        _, candidates = find_candidates(moments, codes, probes, workers.serial).T
        return (counts[candidates] + _LISTING_PAIRS).sum() < allowed * len(probes)

    # Round clusters are the best case. In those, every direction has an equal share of the radius.
    moments = cluster_moments(distances, clustering)
    if not pays(replace(moments, transverse_radii=moments.radii * (1 - 1 / n_features))):
        return None

    # Without shapes, the centres alone still rule out the clusters that lie well apart.
    members = members_by_cluster(codes, k)
    shape_pairs = shape_multiplications(counts, n_features) / n_features
    if shape_pairs < _SHAPES_SHARE * THRESHOLDS.pruned_time * all_pairs:
        moments = with_shapes(moments, members)
    return Pruning(moments, members) if pays(moments) else None
