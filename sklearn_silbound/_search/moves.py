"""The climb: moving points between clusters while the total silhouette rises.

sums[c, i] is point i's weighted sum of distances to cluster c. A silhouette depends on only two
of a point's means, so two dot products with a point's column of distances estimate what its move
would do to all the others. Moves that promise a gain are made together and scored exactly, and the
batch is halved until it gains.
"""

from typing import NamedTuple

import numpy as np

from .._core.jit import helper, kernel, summing_helper, summing_kernel
from .._core.types import Floats, Ints

#: Differences under this share are rounding, and may not decide anything.
_TIE = 1e-12
#: A batch must raise the ASW by this much.
LEAST_GAIN = 1e-11
#: A sum that falls to this share of what it was has lost too many digits.
_CANCELLED = 1e-7
_FEWEST_LIVE = 24


class Masses(NamedTuple):
    """What the kernels need to know of the points' weights."""

    weights: Floats
    #: The part of each weight that is the point itself, and so no mate of it.
    selves: Floats
    #: Each point's total distance to its own copies.
    copy_sums: Floats


class Tether(NamedTuple):
    """Keeps a climb near the labels that it began with. Empty arrays leave it free."""

    #: Each point's first cluster, and the only other one that it may be in.
    homes: Ints
    alternatives: Ints
    #: The weight of its first points that each cluster must keep.
    kept: Floats


FREE = Tether(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))


@helper
def _width(a: float, b: float) -> float:
    top = a if a > b else b
    return (b - a) / top if top > 0 else 0.0


@summing_kernel
def total_width(sums: Floats, sizes: Floats, labels: Ints, masses: Masses, parts: Floats) -> float:
    """Return the weighted sum of silhouettes. `parts` gets each a, b, neighbour and width."""
    weights, selves, copy_sums = masses
    a, b, neighbor, width = parts[0], parts[1], parts[2], parts[3]
    for i in range(len(labels)):
        b[i] = np.inf
    for c in range(len(sums)):
        share, row = 1 / sizes[c], sums[c]
        for i in range(len(labels)):
            mean = row[i] * share
            nearer = (mean < b[i] * (1 - _TIE)) & (labels[i] != c)
            b[i], neighbor[i] = mean if nearer else b[i], c if nearer else neighbor[i]
            a[i] = row[i] if labels[i] == c else a[i]
            width[i] = sizes[c] if labels[i] == c else width[i]
    total = 0.0
    for i in range(len(labels)):
        mates = width[i] - selves[i]
        # A singleton scores 0.
        a[i] = (a[i] + copy_sums[i]) / mates if mates > _TIE * width[i] else b[i]
        width[i] = _width(a[i], b[i])
        total += weights[i] * width[i]
    return total


@helper
def _find_slopes(
    sizes: Floats, labels: Ints, masses: Masses, parts: Floats, slopes: Floats, offsets: Floats
) -> None:
    """Differentiate the total by each point's mean distance to each cluster."""
    weights = masses.weights
    for c in range(len(slopes)):
        offsets[c] = 0.0
        for i in range(len(labels)):
            slopes[c, i] = 0.0
    for i in range(len(labels)):
        a, b, neighbor, own = parts[0, i], parts[1, i], int(parts[2, i]), labels[i]
        top, mates = max(a, b), sizes[own] - masses.selves[i]
        if top > 0 and mates > _TIE * sizes[own]:
            share = weights[i] / top
            slopes[own, i] = -b / top * share * sizes[own] / mates
            slopes[neighbor, i] = a / top * share
            offsets[own] += slopes[own, i] * a
            offsets[neighbor] += slopes[neighbor, i] * b


@summing_helper
def _dot(x: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@helper
def _estimate(
    column: Floats,
    p: int,
    state: tuple,
    parts: Floats,
    slopes: Floats,
    offsets: Floats,
    everywhere: bool,
    gains: Floats,
    tether: Tether,
) -> int:
    """Estimate the gain of moving p to each of its two nearest clusters, and return the better."""
    sums, sizes, labels, masses = state
    weights = masses.weights
    own, w, b, neighbor = labels[p], weights[p], parts[1, p], int(parts[2, p])
    second, left = np.inf, sizes[own] - w
    for c in range(len(sums)):
        if c != own and c != neighbor:
            second = min(second, sums[c, p] / sizes[c])
    behind, leaving = np.inf, 0.0
    if left > _TIE * w:
        behind = sums[own, p] / left
        leaving = (_dot(column, slopes[own]) - offsets[own] + slopes[own, p] * parts[0, p]) / left
    best, tries = neighbor, 0
    for c in range(len(sums)):
        gains[c], mean = -np.inf, sums[c, p] / sizes[c]
        if len(tether.homes):
            eligible = c == tether.homes[p] or c == tether.alternatives[p]
        else:
            eligible = c == neighbor or everywhere or (mean <= second * (1 + _TIE) and not tries)
        if eligible and c != own:
            tries += c != neighbor
            joining = (_dot(column, slopes[c]) - offsets[c] + slopes[c, p] * b) / (sizes[c] + w)
            itself = _width(
                (sums[c, p] + masses.copy_sums[p]) / (sizes[c] + w - masses.selves[p]),
                min(behind, second if c == neighbor else b),
            )
            # Rounded, so that the order of the moves does not hang on the last bits of a distance.
            gain = np.rint((joining - leaving + itself - parts[3, p]) * 2.0**28) * 2.0**-28 * w
            gains[c] = gain if gain == gain else 0.0
    for c in range(len(sums)):
        best = c if gains[c] > gains[best] else best
    return best


@helper
def _sort_falling(order: Ints, keys: Floats) -> None:
    """Shell's sort, which compiles far faster than a library's."""
    gap = len(order)
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for j in range(gap, len(order)):
            moving = order[j]
            while j >= gap and keys[order[j - gap]] < keys[moving]:
                order[j], j = order[j - gap], j - gap
            order[j] = moving


@helper
def _plan(
    r: int,
    target: int,
    floor: float,
    live: Ints,
    active: Ints,
    state: tuple,
    gains: Floats,
    room: Floats,
    taken: Ints,
    moves: Ints,
    count: int,
) -> int:
    """Add a move to a batch, and return its new length. `room` is what each cluster can spare.

    A cluster without room gets the best point that can take the mover's place, if the two moves
    together promise more than `floor`.
    """
    _, _, labels, masses = state
    weights = masses.weights
    own, w, partner = labels[active[r]], weights[active[r]], -1
    if room[own] < w:
        best = floor - gains[r, target]
        for q in live:
            source, v = labels[active[q]], weights[active[q]]
            fits = room[own] + v >= w and room[source] + (w if source == target else 0.0) >= v
            if gains[q, own] > best and fits and not taken[q]:
                partner, best = q, gains[q, own]
        if partner < 0:
            return count
    for q, to in ((r, target), (partner, own)):
        if q >= 0:
            room[labels[active[q]]] -= weights[active[q]]
            room[to] += weights[active[q]]
            moves[count, 0], moves[count, 1], moves[count, 2] = q, to, q == r and partner >= 0
            taken[q], count = 1, count + 1
    return count


@helper
def _copy_rows(source: Floats, target: Floats, rows: Ints) -> None:
    for c in range(len(rows)):
        if rows[c]:
            for i in range(source.shape[1]):
                target[c, i] = source[c, i]


@helper
def _attempt(
    moves: Ints,
    columns: Floats,
    active: Ints,
    state: tuple,
    kept: Floats,
    parts: Floats,
    goal: float,
) -> tuple[float, bool]:
    """Make these moves, and keep them if the total passes the goal. `kept` is a copy of the sums.

    Return the total, and whether a sum has cancelled.
    """
    sums, sizes, labels, masses = state
    weights = masses.weights
    touched, new_sizes, cancelled = np.zeros(len(sums), np.intp), sizes.copy(), 0
    for move in range(len(moves)):
        r, target = moves[move, 0], moves[move, 1]
        p, column = active[r], columns[r]
        own, w = labels[p], weights[p]
        source, destination, before = sums[own], sums[target], kept[own]
        for i in range(len(labels)):
            value = source[i] - w * column[i]
            cancelled += value < _CANCELLED * before[i]
            source[i] = value if value > _TIE * before[i] else 0.0
        for i in range(len(labels)):
            destination[i] += w * column[i]
        new_sizes[own] -= w
        new_sizes[target] += w
        touched[own] = touched[target] = 1
        labels[p], moves[move, 3] = target, own
    total = total_width(sums, new_sizes, labels, masses, parts)
    if total > goal:
        _copy_rows(sums, kept, touched)
        for c in range(len(sizes)):
            sizes[c] = new_sizes[c]
    else:
        _copy_rows(kept, sums, touched)
        for move in range(len(moves)):
            labels[active[moves[move, 0]]] = moves[move, 3]
    return total, cancelled > 0


@kernel
def climb(
    columns: Floats,
    active: Ints,
    state: tuple,
    least: float,
    most_batches: int,
    polish: int,
    promise: Floats,
    tether: Tether,
) -> tuple[int, bool]:
    """Move the `active` points, whose `columns` of distances these are, until none gains.

    `state` holds the sums, the sizes, the labels and the masses, and no size falls under `least`.
    Once the estimates fail, the `polish` most promising points are tried one by one. `promise`
    gets each active point's last estimate. Return the number of batches that were made, and whether
    the sums must be made anew.
    """
    sums, sizes, labels, masses = state
    weights = masses.weights
    (n_clusters, n), m = sums.shape, len(active)
    kept, slopes, parts = sums.copy(), np.empty((n_clusters, n)), np.empty((4, n))
    offsets, room, gains = np.empty(n_clusters), np.empty(n_clusters), np.empty((m, n_clusters))
    order, targets, taken = np.empty(m, np.intp), np.empty(m, np.intp), np.zeros(m, np.intp)
    moves, margin = np.empty((m, 4), np.intp), 0.0
    for r in range(m):
        order[r] = r
    for i in range(n):
        margin += LEAST_GAIN * weights[i]
    spare = np.empty(len(tether.kept))
    n_live, batches, everywhere = m, 0, polish >= n
    while batches < most_batches:
        total, live, gaining = total_width(sums, sizes, labels, masses, parts), order[:n_live], 0
        _find_slopes(sizes, labels, masses, parts, slopes, offsets)
        for r in live:
            targets[r] = _estimate(
                columns[r], active[r], state, parts, slopes, offsets, everywhere, gains[r], tether
            )
            promise[r] = gains[r, targets[r]]
            gaining += promise[r] > 0
        _sort_falling(live, promise)
        gained, singles = False, min(polish, m) if n_live == m else 0
        # The first step is the batch of all gaining moves. The others are single moves.
        for step in range(-1, singles * n_clusters):
            first, target = max(step, 0) // n_clusters, step % n_clusters
            if step >= 0 and target != targets[live[first]] and not everywhere:
                continue
            for c in range(n_clusters):
                room[c] = sizes[c] - least
            count = np.intp(0)
            for c in range(len(spare)):
                spare[c] = -tether.kept[c]
            for i in range(len(tether.homes)):
                if labels[i] == tether.homes[i]:
                    spare[labels[i]] += weights[i]
            for r in live[first : first + 1] if step >= 0 else live[:gaining]:
                to, floor = (target, -np.inf) if step >= 0 else (targets[r], 0.0)
                if len(spare):
                    p = active[r]
                    if gains[r, to] == -np.inf or room[labels[p]] < weights[p]:
                        continue
                    if labels[p] == tether.homes[p]:
                        if spare[labels[p]] < weights[p]:
                            continue
                        spare[labels[p]] -= weights[p]
                if not taken[r] and to != labels[active[r]]:
                    count = _plan(
                        r, to, floor, live, active, state, gains, room, taken, moves, count
                    )
            for move in range(count):
                taken[moves[move, 0]] = 0
            while count:
                new_total, cancelled = _attempt(
                    moves[:count], columns, active, state, kept, parts, total + margin
                )
                if new_total > total + margin:
                    if cancelled:
                        return batches + 1, True
                    total, gained = new_total, True
                    break
                count //= 2
                count -= count > 0 and moves[count - 1, 2]  # A pair of moves stays together.
            if gained and step < 0:
                break
        if not gained and n_live == m:
            break
        batches += gained
        n_live = min(n_live, max(3 * gaining, _FEWEST_LIVE)) if gained else m
    return batches, False
