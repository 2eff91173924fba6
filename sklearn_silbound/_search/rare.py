"""Small separated clusters, which an automatic minimum size must neither hide nor pad.

Even a very small cluster gets a farthest-first pivot if it is far from the rest. Along the line
from that pivot's nearest points to the bulk beyond them, the cluster comes first. Then comes a
stretch without any point.
"""

import numpy as np

from .._core.context import Context
from .._core.distances import distinct
from .._core.types import Floats, Ints
from .sample import farthest_first
from .space import Space
from .ties import rounded

#: Fewer distinct points that stand apart are outliers.
_FEWEST = 10
#: The empty stretch must be longer than this share of the stretch that the cluster takes.
_EMPTY_SHARE = 0.5
#: It must also be so many times as long as the stretch of the next few points.
_EMPTY_FACTOR = 1.5


def find_rare_clusters(context: Context, heaviest: float) -> Ints:
    """Return each member's separated cluster of up to this weight, or -1 if it is in none."""
    merged = distinct(context.distances)
    space = Space.unstored(merged.distances, context.workers)
    rare = np.full(space.n, -1)
    for pivot in farthest_first(space).pivots:
        [to_pivot] = rounded(space.columns(np.array([pivot])))
        nearest = np.argsort(to_pivot, kind="stable")
        most = int(np.searchsorted(space.weights[nearest].cumsum(), heaviest, side="right"))
        if most >= _FEWEST:
            near = nearest[: most + 2 * _FEWEST]
            positions = rounded(_positions_on_line(space, near))
            order = np.argsort(positions, kind="stable")
            rare[near[order[: _size_of_cluster(positions[order], most)]]] = rare.max() + 1

    # A pivot that is an outlier is left over once a later one has taken the cluster beside it.
    rare[np.bincount(rare + 1)[rare + 1] < _FEWEST] = -1
    return rare[merged.inverse]


def _positions_on_line(space: Space, points: Ints) -> Floats:
    """Place points on the line from the first few of them to the last few.

    That is a difference of mean squared distances, in which all other directions cancel.
    """
    positions = np.zeros(len(points))
    columns = space.distances.between(points, np.append(points[:_FEWEST], points[-_FEWEST:]))
    squares = (columns / (columns.max() or 1)) ** 2
    for end, sign in (slice(_FEWEST), 1), (slice(-_FEWEST, None), -1):
        means = squares[:, end].mean(axis=1)
        means[end] *= _FEWEST / (_FEWEST - 1)  # A point's distance to itself does not count.
        positions += sign * means
    return positions


def _size_of_cluster(ordered: Floats, most: int) -> int:
    """Return how many of these rising positions come before the first empty stretch, or 0."""
    jumps = np.diff(ordered)[:most]
    is_long = jumps > _EMPTY_SHARE * (ordered[:most] - ordered[0])
    for last in _FEWEST - 1 + np.flatnonzero(is_long[_FEWEST - 1 :]):
        # The steps of a lattice, and those of a thin tail, are followed by more of their size.
        beyond = np.unique(ordered[last + 1 :])[:_FEWEST]
        if len(beyond) == _FEWEST and jumps[last] > _EMPTY_FACTOR * (beyond[-1] - beyond[0]):
            return int(last) + 1
    return 0
