"""The climb: moving points between clusters while the total silhouette rises.

OSil (Batool and Hennig, 2021) scores every move of one point exactly, and makes the best. Here
moves are estimated first. Like FasterMSC (Lenssen and Schubert, 2024), which does so for medoids,
the climb keeps what it knows about each point, and does not wait for the best move.

1. The `State` holds each point's sum of distances to each cluster.
2. A silhouette depends on only two of a point's mean distances, a and b. So the total has at most
   two slopes for each point, and two dot products of the slopes with a point's distances estimate
   what its move would do to all other points. What it does to the point itself is known exactly.
3. The moves that promise a gain are made together, as a batch, and scored exactly. A batch that
   does not gain is undone and halved.
4. When no batch gains, the most promising moves are scored one by one.

The kernels use plain loops where NumPy has a function, since those compile several times as fast.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.jit import helper, kernel, summing_helper
from .._core.types import Floats, Ints
from .._scores.widths import Widths
from .state import TIE, KeptScores, State, rescore, width_of

#: A batch must raise the ASW by this much, so that rounding cannot make the climb go in circles.
LEAST_GAIN = 1e-11
#: A sum that falls to this share of what it was has lost too many digits to be trusted.
_CANCELLED = 1e-7
#: Estimates are rounded to this, so that the order of moves does not hang on a distance's last bit.
_GAIN_STEP = 2.0**-28
#: After a batch has gained, only a shortlist is estimated again. It is this many times as long as
#: the list of gaining moves was, since a move makes others near it gain.
_SHORTLIST_FACTOR = 3
#: A shorter list would save nothing beside the cost of scoring a batch.
_SHORTEST_LIST = 24


class Movers(NamedTuple):
    """The points that may move. A "mover" is a position in this list."""

    points: Ints
    #: columns[mover, i] is the distance from point i to that mover.
    columns: Floats


class Rules(NamedTuple):
    """Which moves a climb may make, and how hard it looks for them."""

    #: The weight that each cluster must keep, and that which none may pass.
    least: Floats
    most: float
    most_batches: int
    #: How many of the most promising movers are tried one by one when no batch gains.
    n_singles: int
    #: Whether a point tries all clusters, and not only its two nearest.
    every_target: bool


class _Slopes(NamedTuple):
    """The derivatives of the total silhouette by the points' mean distances to the clusters.

    A point has one for its own cluster, and one for its neighbour. They are listed by cluster.
    """

    #: Those for cluster c are the entries from starts[c] up to starts[c + 1].
    starts: Ints
    points: NDArray[np.uint32]
    values: Floats
    #: For each cluster, the sum of its slopes times the points' mean distances.
    offsets: Floats


class _Estimates(NamedTuple):
    """What moving each mover is expected to add to the total."""

    #: gains[mover, c] is -inf for a cluster that it does not try.
    gains: Floats
    #: Each mover's best cluster, and its gain there.
    targets: Ints
    best: Floats


class _Batch(NamedTuple):
    """Moves that are made together. Their number is passed beside it."""

    #: For each move: who moves, from where and to where.
    movers: Ints
    sources: Ints
    targets: Ints
    #: Whether only the next move keeps the sizes within their limits, so that both must be made.
    opens_swap: Ints
    #: For each mover: whether it is in the batch.
    taken: Ints
    #: For each cluster: its weight after the moves so far.
    sizes: Floats


class _Undo(NamedTuple):
    """The clusters that a batch changes, with their sums and sizes before it."""

    clusters: Ints
    sums: Floats
    sizes: Floats
    #: For each of all clusters: its position in those, or -1.
    places: Ints


class _Workspace(NamedTuple):
    """The arrays that a climb writes to. Numba compiles faster if Python allocates them."""

    slopes: _Slopes
    estimates: _Estimates
    batch: _Batch
    undo: _Undo
    #: The movers by falling promise.
    ranking: Ints


class Climbed(NamedTuple):
    #: The batches that gained.
    n_batches: int
    #: Whether the climb broke off since the sums have lost digits, and must be made anew.
    lost_digits: bool
    #: Each mover's last estimated gain.
    promises: Floats


def climb(movers: Movers, state: State, scores: KeptScores, rules: Rules) -> Climbed:
    """Move the `movers` between the clusters of `state`, within the `rules`, until none gains."""
    n_clusters, n = state.sums.shape
    n_movers = len(movers.points)
    n_changed = min(n_clusters, 2 * n_movers)
    gains = np.empty((n_movers, n_clusters))
    work = _Workspace(
        _Slopes(
            starts=np.empty(n_clusters + 1, np.intp),
            points=np.empty(2 * n, np.uint32),
            values=np.empty(2 * n),
            offsets=np.empty(n_clusters),
        ),
        _Estimates(gains, targets=np.empty(n_movers, np.intp), best=np.zeros(n_movers)),
        _Batch._make([*np.zeros((5, n_movers), np.intp), np.empty(n_clusters)]),
        _Undo(
            clusters=np.empty(n_changed, np.intp),
            sums=np.empty((n_changed, n)),
            sizes=np.empty(n_changed),
            places=np.full(n_clusters, -1),
        ),
        ranking=np.arange(n_movers),
    )
    margin = LEAST_GAIN * state.sizes.sum()
    n_batches, lost_digits = _climb(movers, state, scores, rules, margin, work)
    return Climbed(n_batches, lost_digits, work.estimates.best)


# Estimating


@helper
def _slopes_of(i: int, state: State, widths: Widths) -> tuple[float, float]:
    """Return the derivatives by point i's mean distance to its own cluster and to its neighbour."""
    size = state.sizes[state.labels[i]]
    mates = size - state.masses.selves[i]
    larger = max(widths.a[i], widths.b[i])
    if larger == 0 or mates <= TIE * size:
        return 0.0, 0.0
    # Whichever of a and b is larger, (b - a) / larger has the slopes -b / larger**2 by a, and
    # a / larger**2 by b. A cluster's mean counts the point itself, which a does not.
    factor = state.masses.weights[i] / larger
    return -widths.b[i] / larger * factor * size / mates, widths.a[i] / larger * factor


@helper
def _find_slopes(state: State, widths: Widths, slopes: _Slopes) -> None:
    """Write into `slopes` the derivatives at `state`, whose silhouettes are `widths`."""
    starts, points, values, offsets = slopes
    labels = state.labels
    a, b, neighbor, _ = widths
    # A counting sort. Each start first marks its cluster's end, and then moves down.
    for c in range(len(starts)):
        starts[c] = 0
    for i in range(len(labels)):
        starts[labels[i]] += 1
        starts[neighbor[i]] += 1
    for c in range(len(offsets)):
        starts[c + 1] += starts[c]
        offsets[c] = 0.0
    for i in range(len(labels) - 1, -1, -1):
        by_own, by_neighbor = _slopes_of(i, state, widths)
        for c, slope, mean in ((labels[i], by_own, a[i]), (neighbor[i], by_neighbor, b[i])):
            starts[c] -= 1
            points[starts[c]] = i
            values[starts[c]] = slope
            offsets[c] += slope * mean


@summing_helper
def _effect_on(cluster: int, column: Floats, slopes: _Slopes) -> float:
    """Sum each point's slope for a cluster, times the excess of its distance over its mean."""
    starts, points, values, offsets = slopes
    start = np.uint64(starts[cluster])
    stop = np.uint64(starts[cluster + 1])
    total = 0.0
    if stop - start == len(column):  # All points in order, as for two clusters, need no look-up.
        for entry in range(start, stop):
            total += values[entry] * column[entry - start]
    else:
        for entry in range(start, stop):
            total += values[entry] * column[points[entry]]
    return total - offsets[cluster]


@helper
def _estimate_moves(
    shortlist: Ints,
    movers: Movers,
    state: State,
    widths: Widths,
    slopes: _Slopes,
    rules: Rules,
    estimates: _Estimates,
) -> None:
    """Write into `estimates` what the movers on the `shortlist` would gain.

    `widths` and `slopes` are those of `state`. The `rules` say which clusters a mover tries.
    """
    sums, sizes, labels, masses = state
    gains = estimates.gains
    n_clusters = len(sizes)
    for mover in shortlist:
        point = movers.points[mover]
        column = movers.columns[mover]
        weight = masses.weights[point]
        own = labels[point]
        neighbor = widths.neighbor[point]
        b = widths.b[point]
        by_own, by_neighbor = _slopes_of(point, state, widths)

        to_second = np.inf
        for c in range(n_clusters):
            if c != own and c != neighbor:
                to_second = min(to_second, sums[c, point] / sizes[c])

        # Leaving or joining a cluster shifts each other point's mean distance to it by
        # weight * (distance - mean) / new size. The point's own term is taken out of the sum.
        left_behind = sizes[own] - weight
        to_left_behind = np.inf
        leaving = 0.0
        if left_behind > TIE * weight:
            to_left_behind = sums[own, point] / left_behind
            leaving = (_effect_on(own, column, slopes) + by_own * widths.a[point]) / left_behind

        has_tried_second = False
        for c in range(n_clusters):
            gains[mover, c] = -np.inf
            if c == own:
                continue
            if c != neighbor and not rules.every_target:
                if has_tried_second or sums[c, point] / sizes[c] > to_second * (1 + TIE):
                    continue
                has_tried_second = True

            new_size = sizes[c] + weight
            own_term = by_neighbor * b if c == neighbor else 0.0
            joining = (_effect_on(c, column, slopes) + own_term) / new_size
            new_a = (sums[c, point] + masses.copy_sums[point]) / (new_size - masses.selves[point])
            new_b = min(to_left_behind, to_second if c == neighbor else b)
            gain = joining - leaving + width_of(new_a, new_b) - widths.width[point]
            if np.isnan(gain):
                gain = 0.0
            gains[mover, c] = np.rint(gain / _GAIN_STEP) * _GAIN_STEP * weight

        target = neighbor
        for c in range(n_clusters):
            if gains[mover, c] > gains[mover, target]:
                target = c
        estimates.targets[mover] = target
        estimates.best[mover] = gains[mover, target]


@helper
def _sort_falling(order: Ints, keys: Floats) -> None:
    """Sort `order` in place by falling keys[order]. Shell's sort compiles faster than NumPy's."""
    stride = len(order)
    while stride > 1:
        stride = max(stride * 5 // 11, 1)
        for start in range(stride, len(order)):
            item = order[start]
            place = start
            while place >= stride and keys[order[place - stride]] < keys[item]:
                order[place] = order[place - stride]
                place -= stride
            order[place] = item


# Planning a batch


@helper
def _keeps_limits(sizes: Floats, rules: Rules, cluster: int, change: float) -> bool:
    """Tell whether a cluster of one of the `sizes` may gain or lose this weight."""
    if change > 0:
        return sizes[cluster] + change <= rules.most
    return change == 0 or sizes[cluster] + change >= rules.least[cluster]


@helper
def _plan(
    wishes: Ints,
    targets: Ints,
    least_swap_gain: float,
    partners: Ints,
    gains: Floats,
    points: Ints,
    state: State,
    rules: Rules,
    batch: _Batch,
) -> int:
    """Fill `batch` with moves that keep the sizes within the `rules`, and return their number.

    The movers in `wishes` ask in turn to join targets[mover]. If a mover's cluster cannot spare
    it, the best of the movers in `partners` takes its place. If its target is full, the best one
    there leaves. The `gains` of the two must add up to more than `least_swap_gain`. `points` holds
    each mover's point in `state`.
    """
    labels = state.labels
    weights = state.masses.weights
    sizes = batch.sizes
    for c in range(len(sizes)):
        sizes[c] = state.sizes[c]
    count = 0
    for mover in wishes:
        point = points[mover]
        weight = weights[point]
        source = labels[point]
        target = targets[mover]
        if batch.taken[mover] or target == source:
            continue

        partner = -1
        partner_target = source
        is_short = not _keeps_limits(sizes, rules, source, -weight)
        is_full = not _keeps_limits(sizes, rules, target, weight)
        if is_short or is_full:
            gain_to_beat = least_swap_gain - gains[mover, target]
            for other in partners:
                where = source if is_short else targets[other]
                if gains[other, where] <= gain_to_beat or batch.taken[other]:
                    continue
                other_source = labels[points[other]]
                is_allowed = other != mover and where != other_source
                for c in (source, target, other_source, where):
                    change = weight * ((c == target) - (c == source))
                    change += weights[points[other]] * ((c == where) - (c == other_source))
                    is_allowed &= _keeps_limits(sizes, rules, c, change)
                if is_allowed:
                    partner = other
                    partner_target = where
                    gain_to_beat = gains[other, where]
            if partner < 0:
                continue

        for who, where in ((mover, target), (partner, partner_target)):
            if who >= 0:
                batch.movers[count] = who
                batch.sources[count] = labels[points[who]]
                batch.targets[count] = where
                batch.opens_swap[count] = who == mover and partner >= 0
                batch.taken[who] = True
                sizes[batch.sources[count]] -= weights[points[who]]
                sizes[where] += weights[points[who]]
                count += 1
    for move in range(count):
        batch.taken[batch.movers[move]] = False
    return count


# Making moves


@helper
def _make_moves(
    batch: _Batch, count: int, movers: Movers, state: State, undo: _Undo
) -> tuple[int, bool]:
    """Make the first `count` moves of the `batch` in `state`, and keep their clusters in `undo`.

    Return the number of those clusters, and whether the moves cancelled the digits of a sum.
    """
    sums, sizes, labels, masses = state
    n_changed = 0
    n_cancelled = 0
    for move in range(count):
        mover = batch.movers[move]
        source = batch.sources[move]
        target = batch.targets[move]
        for cluster in (source, target):
            if undo.places[cluster] < 0:
                undo.places[cluster] = n_changed
                undo.clusters[n_changed] = cluster
                undo.sizes[n_changed] = sizes[cluster]
                for i in range(len(labels)):
                    undo.sums[n_changed, i] = sums[cluster, i]
                n_changed += 1

        point = movers.points[mover]
        weight = masses.weights[point]
        place = undo.places[source]
        for i in range(len(labels)):
            rest = sums[source, i] - weight * movers.columns[mover, i]
            n_cancelled += rest < _CANCELLED * undo.sums[place, i]
            sums[source, i] = rest if rest > TIE * undo.sums[place, i] else 0.0
        for i in range(len(labels)):
            sums[target, i] += weight * movers.columns[mover, i]
        sizes[source] -= weight
        sizes[target] += weight
        labels[point] = target
    return n_changed, n_cancelled > 0


@helper
def _attempt(
    batch: _Batch,
    count: int,
    movers: Movers,
    state: State,
    undo: _Undo,
    scores: KeptScores,
    goal: float,
) -> tuple[float, bool]:
    """Make the first `count` moves of the `batch`, and halve that until the total passes `goal`.

    `scores` keeps track of `state`. Return the new total, or -inf if all was undone, and whether
    the digits of a sum have cancelled.
    """
    while count:
        n_changed, cancelled = _make_moves(batch, count, movers, state, undo)
        for place in range(n_changed):
            scores.is_stale[undo.clusters[place]] = True
            undo.places[undo.clusters[place]] = -1
        total = rescore(state, scores)
        if total > goal:
            return total, cancelled

        # Copying back, unlike moving back, leaves no rounding behind.
        for place in range(n_changed):
            cluster = undo.clusters[place]
            scores.is_stale[cluster] = True
            state.sizes[cluster] = undo.sizes[place]
            for i in range(len(state.labels)):
                state.sums[cluster, i] = undo.sums[place, i]
        for move in range(count):
            state.labels[movers.points[batch.movers[move]]] = batch.sources[move]
        count //= 2
        if count and batch.opens_swap[count - 1]:
            count -= 1
    return -np.inf, False


@kernel
def _climb(
    movers: Movers, state: State, scores: KeptScores, rules: Rules, margin: float, work: _Workspace
) -> tuple[int, bool]:
    """Do the work of `climb`. A batch must raise the total silhouette by the `margin`."""
    slopes, estimates, batch, undo, ranking = work
    gains, targets, promises = estimates
    n_movers, n_clusters = gains.shape
    points = movers.points
    widths = scores.widths

    # Only so many of the most promising movers are estimated in a round.
    n_listed = n_movers
    n_batches = 0
    while n_batches < rules.most_batches:
        shortlist = ranking[:n_listed]
        total = rescore(state, scores)
        _find_slopes(state, widths, slopes)
        _estimate_moves(shortlist, movers, state, widths, slopes, rules, estimates)
        _sort_falling(shortlist, promises)
        n_gaining = 0
        for mover in shortlist:
            n_gaining += promises[mover] > 0

        # First all moves that promise a gain, together.
        wishes = shortlist[:n_gaining]
        count = _plan(wishes, targets, 0.0, shortlist, gains, points, state, rules, batch)
        goal = total + margin
        total, cancelled = _attempt(batch, count, movers, state, undo, scores, goal)
        has_gained = total > goal

        # An estimate can have the wrong sign, so the best moves get a chance whatever they promise.
        n_singles = 0
        if not has_gained and n_listed == n_movers:
            n_singles = min(rules.n_singles, n_movers)
        for rank in range(n_singles):
            mover = shortlist[rank]
            wishes = shortlist[rank : rank + 1]
            favorite = targets[mover]
            for target in range(n_clusters):
                is_tried = target == favorite or rules.every_target
                if cancelled or not is_tried or gains[mover, target] == -np.inf:
                    continue
                targets[mover] = target
                count = _plan(
                    wishes, targets, -np.inf, shortlist, gains, points, state, rules, batch
                )
                total, cancelled = _attempt(batch, count, movers, state, undo, scores, goal)
                if total > goal:
                    goal = total + margin
                    has_gained = True

        n_batches += has_gained
        if cancelled:
            return n_batches, True
        if has_gained:
            n_listed = min(n_listed, max(_SHORTLIST_FACTOR * n_gaining, _SHORTEST_LIST))
        elif n_listed < n_movers:
            n_listed = n_movers
        else:
            break
    return n_batches, False
