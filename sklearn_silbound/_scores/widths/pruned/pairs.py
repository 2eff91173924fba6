"""The pairs that pruning leaves: within each cluster, and from points to their candidates.

The work is ordered by the cluster that the distances lead to, so that its members are laid out once
and meet all their *visitors* in large blocks. The distances come from the call's own block maker,
and so are the same as without pruning.

A list of all candidates could be as long as points times clusters. So the points go in *batches*,
for each of which even that many would fit the memory.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...._core.distances import Distances
from ...._core.engine.sweep import CACHED_DISTANCES, count_tasks, tile_shape
from ...._core.engine.workers import Workers, progress
from ...._core.jit import summing_kernel
from ...._core.types import Floats, Ints
from ...._core.validation import Clustering, members_by_cluster
from ..sums import ClusterSums, Widths, widths_from
from .plan import Pruning, find_candidates

#: The memory for one candidate, while it is listed, ordered and summed.
_CANDIDATE_BYTES = 40
#: Smaller batches would spend their time in calls, however little memory there is.
_FEWEST_IN_BATCH = 256


class _Visit(NamedTuple):
    """Some of the pairs with one cluster's members."""

    cluster: int
    #: These members, by their places in the cluster, meet themselves and all later members.
    band: range
    #: These points meet all members.
    visitors: Ints


class _Sums(NamedTuple):
    """What a visit adds to some points' weighted sums of distances to its cluster."""

    #: For the members from the band's first on.
    of_members: Floats
    of_visitors: Floats


@dataclass(frozen=True)
class _Job:
    """What every task needs."""

    distances: Distances
    members: list[Ints]
    #: The greatest shape of a block. It is no higher than wide.
    height: int
    width: int


def pruned_widths(
    distances: Distances, clustering: Clustering, workers: Workers, rows: Ints | None, plan: Pruning
) -> Widths:
    """Return the widths of all points, or of `rows`."""
    sums = ClusterSums(clustering.codes, clustering.sizes)
    # In order of their clusters, the points of a batch share most of their candidates.
    wanted = np.concatenate(plan.members) if rows is None else np.unique(rows)
    room = workers.share * workers.n_jobs // (_CANDIDATE_BYTES * clustering.n_clusters)
    size = max(room, _FEWEST_IN_BATCH)
    batches = [range(top, min(top + size, len(wanted))) for top in range(0, len(wanted), size)]
    if len(batches) > 1:  # One progress bar counts the batches, in place of one for each.
        batches = progress(batches, workers.verbose)
        workers = workers.quiet

    for batch in batches:
        points = wanted[batch.start : batch.stop]
        visitors, clusters = find_candidates(plan.moments, clustering.codes, points, workers).T
        band = batch
        if rows is not None:
            # Selected points share no pairs within a cluster. They visit their own as any other.
            visitors = np.append(visitors, points)
            clusters = np.append(clusters, clustering.codes[points])
            band = range(0)
        visits = list(_list_visits(plan.members, band, visitors, clusters))
        _run_visits(distances, plan.members, visits, workers, sums)

    chosen = slice(None) if rows is None else rows
    found: Any = sums.own, sums.b, sums.neighbor, clustering.mates(), distances.copy_sums
    return widths_from(*(values[chosen] for values in found))


def _list_visits(
    members: list[Ints], band: range, visitors: Ints, clusters: Ints
) -> Iterator[_Visit]:
    """Yield a visit for each cluster that has visitors, or members in a band of all members."""
    stop = 0
    for cluster, positions in enumerate(members_by_cluster(clusters, len(members))):
        start, stop = stop, stop + len(members[cluster])
        own_band = range(max(band.start, start) - start, min(band.stop, stop) - start)
        own_visitors = visitors[positions].astype(np.intp)
        if own_band or len(own_visitors):
            yield _Visit(cluster, own_band or range(0), own_visitors)


def _count_pairs(visit: _Visit, members: list[Ints]) -> float:
    n_members = len(members[visit.cluster])
    middle = (visit.band.start + visit.band.stop) / 2
    return len(visit.band) * (n_members - middle) + len(visit.visitors) * n_members


def _run_visits(
    distances: Distances,
    members: list[Ints],
    visits: list[_Visit],
    workers: Workers,
    sums: ClusterSums,
) -> None:
    """Share the visits out among tasks, and add what they find to `sums`."""
    maker = distances.maker
    n_pairs = sum(_count_pairs(visit, members) for visit in visits)
    seconds = maker.seconds_for(n_pairs)
    workers = workers.for_job(seconds, 8 * distances.n, maker.threaded)
    tasks = _pack(visits, members, n_pairs / count_tasks(seconds, workers))

    def collect(task: list[_Visit], results: list[_Sums]) -> None:
        for visit, found in zip(task, results, strict=True):
            if visit.band:
                from_band_on = members[visit.cluster][visit.band.start :]
                sums.add_cluster(visit.cluster, from_band_on, found.of_members)
            sums.add_cluster(visit.cluster, visit.visitors, found.of_visitors)

    job = _Job(distances, members, *tile_shape(distances, workers))
    workers.run(_make_visits, job, tasks, collect, maker.uses_blas)


def _pack(visits: list[_Visit], members: list[Ints], task_pairs: float) -> list[list[_Visit]]:
    """Cut up long visits and join short ones, into tasks of about so many pairs, in order."""
    tasks: list[list[_Visit]] = []
    room = 0.0
    for visit in visits:
        n_pairs = _count_pairs(visit, members)
        n_parts = math.ceil(n_pairs / task_pairs)
        for part in range(n_parts):
            if room < n_pairs / n_parts / 2:
                tasks.append([])
                room = task_pairs
            band = visit.band[_part_of(len(visit.band), part, n_parts)]
            visitors = visit.visitors[_part_of(len(visit.visitors), part, n_parts)]
            tasks[-1].append(_Visit(visit.cluster, band, visitors))
            room -= n_pairs / n_parts
    return tasks


def _part_of(length: int, part: int, n_parts: int) -> slice:
    return slice(length * part // n_parts, length * (part + 1) // n_parts)


def _make_visits(job: _Job, visits: list[_Visit]) -> list[_Sums]:
    buffer = np.empty(job.height * job.width)
    return [_make_visit(job, visit, buffer) for visit in visits]


def _make_visit(job: _Job, visit: _Visit, buffer: Floats) -> _Sums:
    """Compute a visit's pairs block by block, in the buffer."""
    members = job.members[visit.cluster]
    to_members = job.distances.against(job.distances.points.take(members, axis=0))
    weights = job.distances.weights.take(members).given

    def blocks(rows: Ints, first: int) -> Iterator[tuple[int, Floats]]:
        """Yield the distances from these rows to the members from `first` on, with each start."""
        for left in range(first, len(members), job.width):
            width = min(job.width, len(members) - left)
            block = buffer[: len(rows) * width].reshape(len(rows), width)
            to_members.fill(rows, left, block)
            yield left, block

    member_sums = np.zeros(len(members))
    for top in visit.band[:: job.height]:
        bottom = min(top + job.height, visit.band.stop)
        for left, block in blocks(members[top:bottom], top):
            _add_both_ways(block, top, left, weights, member_sums)

    visitor_sums = np.zeros(len(visit.visitors))
    # A small cluster takes its visitors in higher blocks, and so in fewer calls.
    numbers_in_row = max(len(members), job.distances.points.shape[1])
    height = max(job.height, min(len(buffer), CACHED_DISTANCES) // numbers_in_row)
    for top in range(0, len(visit.visitors), height):
        for left, block in blocks(visit.visitors[top : top + height], 0):
            _add_along(block, left, weights, visitor_sums[top:])
    return _Sums(member_sums[visit.band.start :], visitor_sums)


@summing_kernel
def _add_along(block: Floats, left: int, weights: Floats | None, sums: Floats) -> None:
    """Add each row's weighted distances to its sum.

    block : the distances from some points to the members from `left` on
    weights : the weight of each member, or None for 1
    sums : a sum for each row, updated in place
    """
    for r in range(len(block)):
        total = 0.0
        for j in range(block.shape[1]):
            weight = 1.0 if weights is None else weights[np.uint64(left + j)]
            total += block[r, j] * weight
        sums[r] += total


@summing_kernel
def _add_both_ways(
    block: Floats, top: int, left: int, weights: Floats | None, sums: Floats
) -> None:
    """Add each distance between two members to the sums of both.

    block : the distances from the members from `top` on to those from `left` on
    weights : the weight of each member, or None for 1
    sums : a sum for each member, updated in place
    """
    # The rows' own square holds both of its triangles, so it counts only along the rows.
    n_square = max(top + len(block) - left, 0)
    column_sums = sums[left + n_square :]
    for r in range(len(block)):
        total = 0.0
        for j in range(n_square):
            weight = 1.0 if weights is None else weights[np.uint64(left + j)]
            total += block[r, j] * weight
        row_weight = 1.0 if weights is None else weights[top + r]
        rest = block[r, n_square:]
        for j in range(len(rest)):
            weight = 1.0 if weights is None else weights[np.uint64(left + n_square + j)]
            total += rest[j] * weight
            column_sums[j] += rest[j] * row_weight
        sums[top + r] += total
