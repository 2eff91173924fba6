"""A partition as the kernels hold it, and its silhouettes.

`sums[c, i]` is point i's weighted sum of distances to cluster c. All silhouettes follow from it. If
few clusters have changed, only their sums are read again.
"""

from typing import NamedTuple

import numpy as np

from .._core.jit import helper, summing_kernel
from .._core.types import Floats, Ints
from .._scores.widths import Widths

#: Differences under this share are rounding, and may not decide anything.
TIE = 1e-12
#: The scores of so many points stay in the fastest cache while all clusters pass.
_CACHED_POINTS = 512
#: From this share of changed clusters on, all are read, which also renews the runners-up.
_STALE_SHARE = 0.5


class Masses(NamedTuple):
    """What the kernels need to know of the points' weights."""

    weights: Floats
    #: The part of each weight that is the point itself, and so no mate of it.
    selves: Floats
    #: Each point's total distance to its own copies.
    copy_sums: Floats


class State(NamedTuple):
    """A partition of n points into k clusters. The climb changes it in place."""

    #: sums[c, i] is point i's weighted sum of distances to cluster c.
    sums: Floats
    #: The weight of each cluster.
    sizes: Floats
    labels: Ints
    masses: Masses


class KeptScores(NamedTuple):
    """The silhouettes of a state, and what it takes to update them once some clusters change."""

    widths: Widths
    #: Each point's sum of distances to its own cluster.
    own_sums: Floats
    #: No cluster but a point's own and its neighbour is nearer to it than this.
    runner_up: Floats
    #: For each cluster: whether it has changed since the last scoring.
    is_stale: Ints


@helper
def width_of(a: float, b: float) -> float:
    """Return the silhouette of a point with these mean distances."""
    larger = a if a > b else b
    return (b - a) / larger if larger > 0 else 0.0


def stale_scores(state: State) -> KeptScores:
    """Return room for the silhouettes of a state, which `rescore` fills."""
    n_clusters, n = state.sums.shape
    widths = Widths(np.empty(n), np.empty(n), np.empty(n, np.intp), np.empty(n))
    return KeptScores(widths, np.empty(n), np.empty(n), is_stale=np.ones(n_clusters, np.intp))


@helper
def _read_all_clusters(state: State, scores: KeptScores, start: int, stop: int) -> None:
    """Find the own sums, the neighbours and the runners-up of the points from `start` to `stop`."""
    sums, sizes, labels, _ = state
    widths, own_sums, runner_up, _ = scores
    _, b, neighbor, _ = widths
    # To vectorise, these loops have unsigned indices, and read each value before they select.
    points = range(np.uint64(start), np.uint64(stop))
    for i in points:
        b[i] = np.inf
        runner_up[i] = np.inf
    for c in range(len(sums)):
        inverse_size = 1 / sizes[c]
        for i in points:
            total = sums[c, i]
            least = b[i]
            is_own = labels[i] == c
            mean = np.inf if is_own else total * inverse_size
            is_nearer = mean < least * (1 - TIE)
            runner_up[i] = min(runner_up[i], least if is_nearer else mean)
            b[i] = mean if is_nearer else least
            neighbor[i] = c if is_nearer else neighbor[i]
            own_sums[i] = total if is_own else own_sums[i]


@helper
def _read_stale_clusters(state: State, scores: KeptScores) -> None:
    """Do as `_read_all_clusters` for all points, from the clusters that changed."""
    sums, sizes, labels, _ = state
    widths, own_sums, runner_up, is_stale = scores
    _, b, neighbor, _ = widths
    for c in range(len(sums)):
        if not is_stale[c]:
            continue
        inverse_size = 1 / sizes[c]
        for i in range(len(labels)):
            total = sums[c, i]
            mean = total * inverse_size
            is_own = labels[i] == c
            is_neighbor = neighbor[i] == c
            runner_up[i] = min(runner_up[i], np.inf if is_own | is_neighbor else mean)
            b[i] = mean if is_neighbor else b[i]
            own_sums[i] = total if is_own else own_sums[i]

    # A few points have joined their neighbour, or may have got another. Those within twice a tie
    # of their runner-up are read again too, so that the rule for ties decides them.
    for i in range(len(labels)):
        if neighbor[i] == labels[i] or b[i] >= runner_up[i] * (1 - 2 * TIE):
            _read_all_clusters(state, scores, i, i + 1)


@summing_kernel
def rescore(state: State, scores: KeptScores) -> float:
    """Bring `scores` up to date with `state`, and return the weighted sum of the silhouettes."""
    _, sizes, labels, masses = state
    weights, selves, copy_sums = masses
    widths, own_sums, _, is_stale = scores
    a, b, _, width = widths
    n = len(labels)
    n_stale = 0
    for c in range(len(sizes)):
        n_stale += is_stale[c]
    if n_stale >= _STALE_SHARE * len(sizes):
        for start in range(0, n, _CACHED_POINTS):
            _read_all_clusters(state, scores, start, min(start + _CACHED_POINTS, n))
    elif n_stale:
        _read_stale_clusters(state, scores)
    for c in range(len(sizes)):
        is_stale[c] = False

    total = 0.0
    for i in range(n):
        size = sizes[np.uint64(labels[i])]
        mates = size - selves[i]
        # A point without mates scores 0, which a = b gives it.
        a[i] = (own_sums[i] + copy_sums[i]) / mates if mates > TIE * size else b[i]
        width[i] = width_of(a[i], b[i])
        total += weights[i] * width[i]
    return total


def asw_of(state: State, scores: KeptScores) -> float:
    """Bring `scores` up to date with `state`, and return its ASW."""
    return rescore(state, scores) / state.sizes.sum()
