"""Gaps inside a cluster: it is cut in two, and the two sides are tested as a pair."""

import numpy as np

from .._core.types import Floats, Ints, Matrix
from .centres import FEWEST, Cells, centre_of_points, dense, squares_of, squares_to
from .cloud import Cloud
from .contact import Line, spread_sample
from .gaps import examine

#: The cuts are chosen on so many points.
_SAMPLE = 512
#: The steps of the power iteration, and those of 2-means.
_POWER_STEPS = 6
_MEANS_STEPS = 4


def hidden_side(cells: Cells, cell: int) -> Ints | None:
    """Return the points on the smaller side of a gap inside a cell, if it has one."""
    cloud = cells.cloud
    members = cells.members[cell]
    if cloud.n_observations(members) < 2 * FEWEST:
        return None
    cuts = _across_the_widest_direction, _around_the_farthest_points
    for find_cut in cuts:
        axis, threshold = find_cut(cells, cell)
        heights = _heights(cloud.points, members, axis)
        line = _line_between(cloud, members, heights > threshold)
        if line is None:
            continue
        finding = examine(cells, line, [cell], closely=False)
        # All cuts of all clusters share one level.
        if finding.p_of_gap > cells.levels.alpha / (len(cuts) * cells.n_cells):
            continue

        # The cut was a guess. The sides part in the middle of the valley.
        axis = line.axis
        middle = line.first.mean + axis * (finding.valley.start + finding.valley.stop) / 2
        beyond = _heights(cloud.points, members, axis) > middle @ axis
        sides = members[beyond], members[~beyond]
        if min(map(cloud.n_observations, sides)) >= FEWEST:
            return min(sides, key=lambda side: cloud.weights[side].sum())
    return None


def _across_the_widest_direction(cells: Cells, cell: int) -> tuple[Floats, float]:
    """Return the cut that 2-means finds from the first principal component."""
    sample = spread_sample(cells.members[cell], _SAMPLE)
    points = cells.cloud.points[sample]
    weights = cells.cloud.weights[sample]
    mean = weights @ points / weights.sum()
    axis = dense(points[[squares_to(points, mean).argmax()]])[0] - mean
    for _ in range(_POWER_STEPS):
        heights = weights * (points @ axis - mean @ axis)
        heights /= np.abs(heights).max() or 1
        axis = heights @ points - heights.sum() * mean
    return _two_means(points, weights, axis, mean @ axis)


def _around_the_farthest_points(cells: Cells, cell: int) -> tuple[Floats, float]:
    """Return a cut that parts a few far points from the rest, which 2-means would halve.

    It aims at the last of the `FEWEST` farthest points, so that fewer outliers do not mislead it.
    """
    cloud = cells.cloud
    centre = cells.centre(cell)
    squares = squares_of(cloud.points, centre.members, centre.mean)
    rank = min(FEWEST, len(squares))
    far = centre.members[np.argpartition(-squares, rank - 1)[rank - 1]]
    axis = dense(cloud.points[[far]])[0] - centre.mean
    return axis, (centre.mean + axis / 2) @ axis


def _two_means(
    points: Matrix, weights: Floats, axis: Floats, threshold: float
) -> tuple[Floats, float]:
    """Improve a cut. scikit-learn's checks would cost more than these few steps."""
    for _ in range(_MEANS_STEPS):
        beyond = points @ axis > threshold
        if beyond.all() or not beyond.any():
            break
        near, far = (side @ points / side.sum() for side in (weights * ~beyond, weights * beyond))
        axis = far - near
        threshold = (far + near) @ axis / 2
    return axis, threshold


def _heights(points: Matrix, members: Ints, axis: Floats) -> Floats:
    return points[members[0] : members[-1] + 1] @ axis


def _line_between(cloud: Cloud, members: Ints, beyond: np.ndarray) -> Line | None:
    """Return the line between the two sides of a cut, unless one is too small to be tested."""
    sides = members[~beyond], members[beyond]
    if min(map(cloud.n_observations, sides)) < FEWEST:
        return None
    return Line(*(centre_of_points(cloud, side) for side in sides))
