"""The test of a pair of clusters, and of the two halves of one."""

from typing import NamedTuple

import numpy as np

from .._core.types import Floats, Ints
from .centres import FEWEST, Layout, centre_of_points
from .prism import Profile, profile_between
from .valley import LEVEL, Valley, find_valley


class Finding(NamedTuple):
    """The outcome for a pair of clusters, with the line that decided it."""

    status: str
    valley: Valley
    profile: Profile


def judge_pair(layout: Layout, pair: tuple[int, int]) -> Finding:
    """Test two cells."""
    first, second = map(layout.centre, pair)
    profile = profile_between(layout, first, second, list(pair))
    valley = find_valley(profile)
    return Finding(valley.status, valley, profile)


def hidden_side(layout: Layout, cell: int) -> Ints | None:
    """Return the points on the smaller side of a gap inside a cell, if it has one."""
    cloud = layout.cloud
    members = layout.members(cell)
    beyond = _bisect(cloud.points[members], cloud.weights[members])
    sides = sorted([members[beyond], members[~beyond]], key=lambda side: cloud.weights[side].sum())
    if min(map(cloud.n_observations, sides)) < FEWEST:
        return None
    first, second = (centre_of_points(cloud, side) for side in sides)
    valley = find_valley(profile_between(layout, first, second, [cell]))
    return sides[0] if valley.is_gap(LEVEL / layout.n_cells) else None


def _bisect(points: Floats, weights: Floats) -> np.ndarray:
    mean = weights @ points / weights.sum()
    heights = np.sin(np.arange(len(weights)) + 1.0)
    for _ in range(6):
        axis = (weights * heights) @ points - (weights @ heights) * mean
        heights = points @ axis - mean @ axis
        heights /= np.abs(heights).max() or 1
    beyond = heights > 0
    for _ in range(4):
        if beyond.all() or not beyond.any():
            break
        near, far = (side @ points / side.sum() for side in (weights * ~beyond, weights * beyond))
        beyond = points @ (far - near) > (far + near) @ (far - near) / 2
    return beyond
