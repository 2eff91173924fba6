"""The clusters that may be a point's nearest, and whether pruning the others pays.

Pruning saves nothing on random labels, where all clusters are equally near, or on two or three
clusters. So the candidates of a few points, the *probes*, are counted first. A wrong estimate loses
time, but changes no result.

Let z be the point's distance to a cluster's centre. Its mean distance to the cluster's members is

    at least sqrt(z^2 + transverse radius^2),    and at most sqrt(z^2 + variance).

The least upper bound over the other clusters is the point's *reach*. A cluster is a candidate
unless its lower bound is beyond that. Its least transverse radius is tried first.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...._core.distances import Distances, plain_maker
from ...._core.engine.sweep import Block, Reducer, sweep_rows
from ...._core.engine.workers import Workers
from ...._core.jit import summing_helper, summing_kernel
from ...._core.thresholds import THRESHOLDS
from ...._core.types import Floats, Ints
from ...._core.validation import Clustering, members_by_cluster
from .moments import (
    TOLERANCE,
    Moments,
    cluster_moments,
    is_euclidean,
    shape_multiplications,
    with_shapes,
)

#: Rough nanoseconds to bound one mean distance, once the distance to the centre is known.
BOUND_COST = 1.0

#: A row for each candidate: the point, and the cluster.
Candidates = NDArray[np.int32]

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


def find_candidates(moments: Moments, codes: Ints, rows: Ints, workers: Workers) -> Candidates:
    """List the other clusters that may be nearest to each of these points."""
    maker = plain_maker(moments.points, "sqeuclidean")
    to_centres = Distances.of(moments.points, maker).against(moments.centres)
    reducer = Reducer(partial(_candidates_in, moments, codes), cost=BOUND_COST, copies=3)
    return sweep_rows(to_centres, reducer, workers.quiet, rows)


def _candidates_in(moments: Moments, codes: Ints, block: Block) -> Candidates:
    """Turn a block of squared distances to the centres into candidates."""
    found = np.empty((block.values.size, 2), np.int32)
    return found[: _screen(block.values, block.rows, codes, moments, found)].copy()


@summing_helper
def _share_along(shapes: Floats, place: int, offset: Floats, square: float) -> float:
    """Return u'Su, for the direction u of an offset with this squared length."""
    if square == 0:
        return 1.0
    total = 0.0
    for f in range(len(offset)):
        row_total = 0.0
        for g in range(len(offset)):
            row_total += shapes[place, f, g] * offset[g]
        total += row_total * offset[f]
    return min(max(total / square, 0.0), 1.0)


@summing_kernel
def _screen(squares: Floats, rows: Ints, codes: Ints, moments: Moments, found: Candidates) -> int:
    """List the candidates of some points, and count them.

    squares : the squared distance from each of these points to each centre. It is overwritten.
    rows : the numbers of these points
    codes : the cluster of every point
    moments : those of the clusters
    found : gets the candidates
    """
    points, _, centres, radii, variances, allowances, transverse_radii, shapes, places = moments
    offset = np.empty(points.shape[1])
    is_near = np.empty(len(centres), np.int64)
    near = np.empty(len(centres), np.uint64)
    count = 0
    for r in range(len(rows)):
        point = rows[r]
        own = codes[point]
        squares[r, own] = np.inf

        # Floats from 0 on are ordered as their bits are, and only an integer's minimum vectorises.
        least_bits = np.float64(np.inf).view(np.int64)
        for cluster in range(len(centres)):
            upper = math.sqrt(squares[r, cluster] + variances[cluster]) + allowances[cluster]
            least_bits = min(least_bits, np.float64(upper).view(np.int64))
        least_upper = np.int64(least_bits).view(np.float64)
        # The point's own coordinates may have rounded too, and they enter both bounds.
        reach = least_upper * (1 + TOLERANCE) + 2 * allowances[own]

        # The least transverse radii rule out nearly all. These two loops have no branch.
        for cluster in range(len(centres)):
            limit = (reach + allowances[cluster]) ** 2
            is_near[cluster] = squares[r, cluster] + transverse_radii[cluster] ** 2 <= limit
        n_near = np.uint64(0)
        for cluster in range(len(centres)):
            near[n_near] = cluster
            n_near += np.uint64(is_near[cluster])

        for position in range(n_near):
            cluster = near[position]
            square = squares[r, cluster]
            limit = (reach + allowances[cluster]) ** 2
            place = places[cluster]
            # The radius is the most that the shape could give.
            if place >= 0 and square + radii[cluster] ** 2 > limit:
                for f in range(len(offset)):
                    offset[f] = points[point, f] - centres[cluster, f]
                transverse = radii[cluster] * (1 - _share_along(shapes, place, offset, square))
                if square + transverse**2 > limit:
                    continue
            found[count, 0] = point
            found[count, 1] = cluster
            count += 1
    return count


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
    if not pays(moments._replace(transverse_radii=moments.radii * (1 - 1 / n_features))):
        return None

    # Without shapes, the centres alone still rule out the clusters that lie well apart.
    members = members_by_cluster(codes, k)
    shape_pairs = shape_multiplications(counts, n_features) / n_features
    if shape_pairs < _SHAPES_SHARE * THRESHOLDS.pruned_time * all_pairs:
        moments = with_shapes(moments, members)
    return Pruning(moments, members) if pays(moments) else None
