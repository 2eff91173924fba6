"""Shorter lines between two clusters, at the place where they come closest.

The line between two centres suits round clusters. That between two pieces of a curve cuts a corner,
and the centres of rings tell nothing. So each cluster is narrowed to the half of its points that is
nearest to the contact, then to a quarter, and so on. Where the clusters are straight, the ends of
each such line lie on the line before. How far they lie off it measures the bend.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import row_norms

from .._core.types import Floats, Ints, Matrix
from .centres import Centre, centre_of_points, dense, squares_to
from .cloud import Cloud

#: The ends of the shorter lines are chosen among so many points of each cluster.
_SAMPLE = 512
#: The contact is first found among so many.
_PROBES = 128
#: It is where two points are close, and each has so many neighbours in the other cluster nearby.
#: A single stray point is then no contact.
_NEIGHBOURS = 3
#: It is then moved so many times to the middle between the ends.
_STEPS = 5
#: No end has fewer points than this, unless that is over half of its cluster.
_FEWEST = 8
#: A thin pair has more than this share of its variance along the line.
_THIN = 0.6


class Line(NamedTuple):
    """The line between two centres."""

    first: Centre
    second: Centre

    @property
    def axis(self) -> Floats:
        return self.second.mean - self.first.mean


class Bend(NamedTuple):
    """How far a shorter line lies off a longer one, in units of the longer one's length."""

    #: The root mean square for its two ends.
    of_ends: float
    #: That of its middle. A curve moves the middle, while clusters that are only tilted do not.
    of_middle: float


def lines_with_bends(cloud: Cloud, line: Line) -> Iterator[tuple[Line, Bend]]:
    """Yield a line, and then ever shorter ones, each with how far its successor lies off it."""
    for shorter in _shorter_lines(cloud, line):
        yield line, _bend_between(line, shorter)
        line = shorter
    yield line, Bend(of_ends=0, of_middle=0)


def _shorter_lines(cloud: Cloud, line: Line) -> Iterator[Line]:
    """Yield lines between ever fewer points around the contact."""
    samples = [spread_sample(end.members, _SAMPLE) for end in line]
    sizes = [len(sample) for sample in samples]
    points = [cloud.points[sample] for sample in samples]
    contact = _contact(*points)
    parts = 2
    while parts == 2 or max(sizes) >= parts * _FEWEST:
        counts = [max(size // parts, min(_FEWEST, size // 2), 1) for size in sizes]
        middle = contact
        for _ in range(_STEPS):
            nearest = [_nearest(own, middle, n) for own, n in zip(points, counts, strict=True)]
            middle = (_mean(points[0], nearest[0]) + _mean(points[1], nearest[1])) / 2
        yield Line(
            centre_of_points(cloud, samples[0][nearest[0]]),
            centre_of_points(cloud, samples[1][nearest[1]]),
        )
        parts *= 2


def _bend_between(longer: Line, shorter: Line) -> Bend:
    """Measure a bend, less what the chance in the shorter line's ends explains."""
    axis = longer.axis
    length = np.sqrt(axis @ axis)
    if length == 0:
        return Bend(np.inf, np.inf)
    offsets = np.array([end.mean for end in shorter]) - longer.first.mean
    offsets -= np.outer(offsets @ (axis / length), axis / length)
    # The shorter line's points are among those of the longer, and so share a part of its error.
    chance = 0.0
    for end, whole in zip(shorter, longer, strict=True):
        chance += end.bias * (1 - len(end.members) / len(whole.members))
    middle = offsets.mean(axis=0)
    squares = np.array([((offsets**2).sum() - chance) / 2, middle @ middle - chance / 4])
    return Bend(*np.sqrt(np.maximum(squares, 0)) / length)


class Spread(NamedTuple):
    """How the points of a line's two ends lie around those ends."""

    #: The length of the line, in their pooled standard deviations along it.
    deviations: float
    #: Whether they spread mostly along the line.
    is_thin: bool


def spread_of(cloud: Cloud, line: Line) -> Spread:
    """Measure the spread on a sample of each end."""
    axis = line.axis
    length = np.sqrt(axis @ axis)
    along = in_all = total = 0.0
    for end in line:
        points = cloud.points[spread_sample(end.members, _SAMPLE)]
        positions = (points @ axis - end.mean @ axis) / (length or 1)
        along += len(end.members) * (positions**2).mean()
        in_all += len(end.members) * squares_to(points, end.mean).mean()
        total += len(end.members)
    deviations = length / np.sqrt(along / total) if along else np.inf
    return Spread(deviations, along > _THIN * in_all)


def spread_sample(members: Ints, size: int) -> Ints:
    """Return at most `size` points at even steps. Within a cluster, their order is random."""
    if len(members) <= size:
        return members
    return members[np.arange(size) * len(members) // size]


def _contact(first: Matrix, second: Matrix) -> Floats:
    """Return the middle between the two points at which two clusters come closest."""
    first = first[spread_sample(np.arange(first.shape[0]), _PROBES)]
    second = second[spread_sample(np.arange(second.shape[0]), _PROBES)]
    squares = -2 * dense(first @ second.T)
    squares += row_norms(first, squared=True)[:, None]
    squares += row_norms(second, squared=True)
    rank = min(_NEIGHBOURS, *squares.shape) - 1
    from_first = np.partition(squares, rank, axis=1)[:, rank, None]
    from_second = np.partition(squares, rank, axis=0)[rank]
    i, j = np.unravel_index((squares + from_first + from_second).argmin(), squares.shape)
    return dense(first[[i]] + second[[j]])[0] / 2


def _nearest(points: Matrix, place: Floats, count: int) -> Ints:
    return np.argpartition(squares_to(points, place), count - 1)[:count]


def _mean(points: Matrix, chosen: Ints) -> Floats:
    return np.full(len(chosen), 1 / len(chosen)) @ points[chosen]
