"""A weighted sample that stands for a large space, and the rare clusters that it must not lose.

A plain sample misses a far outlier, which can decide the ASW, and gets the sizes of clusters only
roughly. So the points are first parted into strata around pivots, each of which is the point
farthest from the earlier ones (Gonzalez, 1985). A stratum's draws share its true weight, and a
stratum without a draw is represented by its pivot.

Even a very small cluster gets a farthest-first pivot if it is far from the rest. Along the line
from that pivot's nearest points to the bulk beyond them, the cluster comes first. Then comes a
stretch without any point.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._core.context import Context
from .._core.distances import distinct
from .._core.sampling import sample_rows
from .._core.types import Floats, Ints
from .._core.validation import Weights
from .limits import POINTS_PER_CLUSTER, SIZES
from .minimum import repaired
from .space import Space
from .starts import is_below, lowest_rows, rounded

#: That is more strata than most data has dense regions, and costs little.
_STRATA = 32

#: Fewer distinct points that stand apart are outliers.
_FEWEST = 10
#: The empty stretch must be longer than this share of the stretch that the cluster takes.
_EMPTY_SHARE = 0.5
#: It must also be so many times as long as the stretch of the next few points.
_EMPTY_FACTOR = 2
#: And it must be this share of the largest position. Around a pivot in the midst of a cloud, the
#: line has next to no length, and all positions are about the same.
_LEAST_EMPTY = 0.1
#: The lines that are tried from each pivot.
_LINES = 2
#: A line can show a stretch between points that mingle in other directions. So this share of a
#: cluster's points must have their nearest neighbour inside it. Up to so many are checked.
_LEAST_INSIDE = 0.75
_CHECKED = 32


class Strata(NamedTuple):
    pivots: Ints
    #: The position in `pivots` of each point's nearest.
    labels: Ints


def farthest_first(space: Space) -> Strata:
    """Part a space around some pivots, or around fewer if all points then lie on one."""
    count = min(_STRATA, SIZES.small)
    pivots = [0]
    labels = np.zeros(space.n, np.intp)
    [to_nearest] = space.columns(np.array(pivots))
    while len(pivots) < count and to_nearest.any():
        pivot = int(rounded(to_nearest).argmax())
        [to_pivot] = space.columns(np.array([pivot]))
        is_nearer = is_below(to_pivot, to_nearest)
        labels[is_nearer] = len(pivots)
        np.copyto(to_nearest, to_pivot, where=is_nearer)
        pivots.append(pivot)
    # Under a dissimilarity that is no metric, a later pivot may have taken an earlier one.
    labels[pivots] = np.arange(len(pivots))
    return Strata(np.array(pivots), labels)


class StratifiedSample(NamedTuple):
    """Some `points` of the `whole`, as a `space` with the same total weight."""

    whole: Space
    points: Ints
    space: Space

    def means(self, labels: Ints) -> Floats:
        """Estimate the whole's mean distances to the sample's clusters, as means[cluster, i]."""
        return self.whole.means(self.points, labels, int(labels.max()) + 1, self.space.weights)

    def extended(self, labels: Ints, means: Floats, least: float) -> Ints | None:
        """Give every point of the whole its nearest cluster by `means`, within the least weight."""
        of_whole = lowest_rows(means)
        of_whole[self.points] = labels
        return repaired(self.whole, of_whole, means, least)


def draw_sample(
    whole: Space, size: int, n_clusters: int, seed: int, is_small: bool
) -> StratifiedSample:
    """Draw about `size` points, and enough for so many clusters."""
    random = np.random.default_rng(seed)
    size = max(size, POINTS_PER_CLUSTER * n_clusters)
    drawn = sample_rows(whole.distances.weights, size, random.integers(2**31))
    draws = np.zeros(whole.n)
    draws[drawn.rows] = drawn.weights.values
    if len(drawn.rows) < n_clusters:  # A few rows have nearly all the weight.
        light = random.permutation(np.flatnonzero(draws == 0))[:size]
        draws[light] = whole.weights[light] / whole.weights.sum() * size

    strata = farthest_first(whole)
    n_strata = len(strata.pivots)
    is_missed = np.bincount(strata.labels, draws, n_strata) == 0
    draws[strata.pivots[is_missed]] = 1
    points = np.flatnonzero(draws)
    per_draw = whole.sizes(strata.labels, n_strata) / np.bincount(strata.labels, draws)
    weights = draws[points] * per_draw[strata.labels[points]]

    # The draws of a row that stands for copies are each other's mates. Those of one point are not.
    self_shares = whole.selves[points] / whole.weights[points]
    selves = weights * np.clip(1 / draws[points], self_shares, 1)
    return StratifiedSample(whole, points, whole.subspace(points, weights, selves, is_small))


def find_rare_clusters(context: Context, heaviest: float) -> Ints:
    """Return each member's separated cluster of up to this weight, or -1 if it is in none."""
    merged = distinct(context.distances)
    space = Space.unstored(merged.distances, context.workers)
    clusters: list[Ints] = []
    # A cluster that stands apart gets an early pivot, so small data needs only a few.
    for pivot in farthest_first(space).pivots[: space.n // _FEWEST]:
        [to_pivot] = rounded(space.columns(np.array([pivot])))
        nearest = np.argsort(to_pivot, kind="stable")
        most = int(np.searchsorted(space.weights[nearest].cumsum(), heaviest, side="right"))
        clusters += _clusters_among(space, nearest, min(most, space.n - _FEWEST - 1))

    # A cluster that lies inside another is taken out of it, which may leave only a few outliers.
    rare = np.full(space.n, -1)
    for number, points in enumerate(sorted(clusters, key=len, reverse=True)):
        rare[points] = number
    for number in np.unique(rare[rare >= 0]):
        if not _stands_apart(space, np.flatnonzero(rare == number)):
            rare[rare == number] = -1
    return rare[merged.inverse]


def are_mostly_rare(labels: Ints, rare: Ints, weights: Weights) -> np.ndarray:
    """Flag the clusters in which rare clusters have over half of the weight."""
    return np.bincount(labels, weights.values * (rare >= 0)) > weights.by_group(labels) / 2


def _stands_apart(space: Space, points: Ints) -> bool:
    """Tell whether these are enough points, and most have their nearest neighbour among them."""
    few = points[:: len(points) // _CHECKED + 1]
    columns = rounded(space.columns(few))
    columns[np.arange(len(few)), few] = np.inf
    is_inside = columns[:, points].min(axis=1) == columns.min(axis=1)
    return len(points) >= _FEWEST and is_inside.mean() >= _LEAST_INSIDE


def _clusters_among(space: Space, nearest: Ints, most: int) -> Iterator[Ints]:
    """Yield the sets of up to `most` points that stand apart among a pivot's `nearest`."""
    for _ in range(_LINES):
        if most < _FEWEST:
            return
        near = nearest[: most + 1 + 2 * _FEWEST]
        positions = rounded(_positions_on_line(space, near))
        order = np.argsort(positions, kind="stable")
        size = _size_of_cluster(positions[order], most)
        # This line may run across the gap that matters. So the next one ends sooner: inside the
        # cluster that was found, or else just beyond the widest stretch.
        if size:
            yield near[order[:size]]
            most = size - 1 - 2 * _FEWEST
        else:
            most = _FEWEST + int(np.diff(positions[order])[_FEWEST - 1 : most].argmax())


def _positions_on_line(space: Space, points: Ints) -> Floats:
    """Place points on the line from the first few of them to the last few, which get no place.

    That is a difference of mean squared distances, in which all other directions cancel.
    """
    ends = np.append(points[:_FEWEST], points[-_FEWEST:])
    columns = space.distances.between(points[:-_FEWEST], ends)
    to_first, to_last = np.hsplit((columns / (columns.max() or 1)) ** 2, 2)
    to_first[:_FEWEST] *= _FEWEST / (_FEWEST - 1)  # A point's distance to itself does not count.
    return (to_first - to_last).mean(axis=1)


def _size_of_cluster(ordered: Floats, most: int) -> int:
    """Return how many of these rising positions come before the first empty stretch, or 0."""
    jumps = np.diff(ordered)[:most]
    is_long = jumps > np.maximum(_EMPTY_SHARE * (ordered[:most] - ordered[0]), _LEAST_EMPTY)
    for last in _FEWEST - 1 + np.flatnonzero(is_long[_FEWEST - 1 :]):
        # The steps of a lattice, and those of a thin tail, are followed by more of their size.
        # One stray may lie in between, unless the cluster is only the end that defines the line.
        n_strays = int(last >= _FEWEST)
        beyond = np.unique(ordered[last + 1 :])[: n_strays + _FEWEST]
        stretches = beyond[_FEWEST - 1 :] - beyond[: 1 - _FEWEST]
        if jumps[last] > _EMPTY_FACTOR * stretches.min(initial=np.inf):
            return int(last) + 1
    return 0
