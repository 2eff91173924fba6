"""The pairs that pruning leaves: within each cluster, and from points to their candidates.

A *visit* is the pairs of one point with one cluster's members. Visits are ordered by cluster, so
that its members are laid out once and meet all their visitors in large blocks. The distances come
from the call's own block maker, and so are the same as without pruning.

A list of all candidates could be as long as points times clusters. So the points go in *batches*,
for each of which even that many would fit the memory.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...._core.distances import Distances
from ...._core.engine.sweep import CACHED_DISTANCES, count_tasks, tile_shape
from ...._core.engine.workers import Workers, progress
from ...._core.jit import summing_kernel
from ...._core.types import Floats, Ints
from ...._core.validation import Clustering, members_by_cluster
from ..sums import ClusterSums, Widths
from .plan import Pruning, find_candidates

#: The memory for one candidate, while it is listed, ordered and summed.
_CANDIDATE_BYTES = 56
#: Smaller batches would spend their time in calls, however little memory there is.
_FEWEST_IN_BATCH = 256


class _Job(NamedTuple):
    """What every task needs."""

    distances: Distances
    members: list[Ints]
    #: The greatest shape of a block.
    height: int
    width: int


class _Sums(NamedTuple):
    """What some visits add to these points' weighted sums of distances to one cluster."""

    cluster: int
    points: Ints
    totals: Floats


def pruned_widths(
    distances: Distances, clustering: Clustering, workers: Workers, rows: Ints | None, plan: Pruning
) -> Widths:
    """Return the widths of all points, or of `rows`."""
    codes = clustering.codes
    # A member meets only the later ones, and each pair serves both. Selected rows meet all.
    firsts = np.zeros(len(codes), np.intp)
    if rows is None:
        for members in plan.members:
            firsts[members] = np.arange(1, len(members) + 1)

    # In order of their clusters, the points of a batch share most of their candidates.
    wanted = np.concatenate(plan.members) if rows is None else np.unique(rows)
    room = workers.share * workers.n_jobs // (_CANDIDATE_BYTES * clustering.n_clusters)
    batches = np.array_split(wanted, -(-len(wanted) // max(room, _FEWEST_IN_BATCH)))
    if len(batches) > 1:  # One progress bar counts the batches, in place of one for each.
        batches = progress(batches, workers.verbose)
        workers = workers.quiet
    sums = ClusterSums(codes, clustering.sizes)
    for points in batches:
        visitors, clusters = find_candidates(plan.moments, codes, points, workers).T
        to_own = points, codes[points], firsts[points]
        visits: Any = np.hstack(
            [to_own, (visitors, clusters, np.zeros_like(clusters))], dtype=np.int32
        )
        by_cluster = np.concatenate(members_by_cluster(visits[1], clustering.n_clusters))
        _run_visits(distances, plan.members, visits.take(by_cluster, axis=1), workers, sums)
    return sums.widths(clustering.mates(), distances.copy_sums, rows)


def _run_visits(
    distances: Distances, members: list[Ints], visits: Ints, workers: Workers, sums: ClusterSums
) -> None:
    """Share the visits out among tasks of about equally many pairs, and add to `sums`.

    Each column of `visits` holds a point, a cluster, and the place of the first member to meet.
    """
    _, clusters, firsts = visits
    maker = distances.maker
    pairs_so_far = np.cumsum(np.array([len(rows) for rows in members])[clusters] - firsts)
    seconds = maker.seconds_for(pairs_so_far[-1])
    workers = workers.for_job(seconds, 8 * distances.n, maker.threaded)
    n_tasks = count_tasks(seconds, workers)
    cuts = np.searchsorted(pairs_so_far, pairs_so_far[-1] * np.arange(1, n_tasks) / n_tasks)

    def collect(_: Ints, results: list[_Sums]) -> None:
        for found in results:
            sums.add_cluster(*found)

    job = _Job(distances, members, *tile_shape(distances, workers))
    workers.run(_make_visits, job, np.hsplit(visits, cuts), collect, maker.uses_blas)


def _make_visits(job: _Job, visits: Ints) -> list[_Sums]:
    """Compute the pairs of some visits, block by block."""
    points, clusters, firsts = visits.astype(np.intp)
    buffer = np.empty(job.height * job.width)
    results = []
    # A run is one cluster's own members, or its other visitors.
    starts = np.flatnonzero(np.diff(2 * clusters + (firsts == 0), prepend=-1)).tolist()
    laid_out = None
    for start, stop in pairwise([*starts, len(points)]):
        cluster = clusters[start]
        if cluster != laid_out:
            laid_out = cluster
            members = job.members[cluster]
            to_members = job.distances.against(job.distances.points.take(members, axis=0))
            weights = job.distances.weights.take(members).given
        # A small cluster takes its visitors in higher blocks, and so in fewer calls.
        numbers_in_row = max(len(members), job.distances.points.shape[1])
        height = max(job.height, min(len(buffer), CACHED_DISTANCES) // numbers_in_row)
        totals = np.zeros(stop - start)
        member_sums = np.zeros(len(members))
        step = job.height if firsts[start] else height
        for top in range(start, stop, step):
            rows = points[top : min(top + step, stop)]
            targets = range(max(firsts[top] - 1, 0), len(members))
            for left, tile in to_members.tiles(rows, targets, job.width, buffer):
                _add_rows(tile, left, firsts[top:], weights, totals[top - start :], member_sums)
        results.append(_Sums(cluster, points[start:stop], totals))
        if firsts[start]:
            results.append(_Sums(cluster, members, member_sums))
    return results


@summing_kernel
def _add_rows(
    tile: Floats, left: int, firsts: Ints, weights: Floats | None, sums: Floats, member_sums: Floats
) -> None:
    """Add each row's weighted distances to its sum, and those of a member to the others' too.

    tile : the distances from some points to the members from `left` on
    firsts : the first member that each row meets: the one after it, or 0 for a visitor
    weights : the weight of each member, or None for 1
    sums, member_sums : a sum for each row, and for each member, updated in place
    """
    for r in range(len(tile)):
        start = max(firsts[r], left)
        row = tile[r, start - left :]
        total = 0.0
        for j in range(len(row)):
            total += row[j] * (1.0 if weights is None else weights[np.uint64(start + j)])
        sums[r] += total
        if firsts[r]:
            row_weight = 1.0 if weights is None else weights[firsts[r] - 1]
            column_sums = member_sums[start:]
            for j in range(len(row)):
                column_sums[j] += row[j] * row_weight
