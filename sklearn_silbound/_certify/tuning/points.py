"""The points' terms with every maximum smoothed, and their gradient.

An option of a point is a size of its cluster and a knot of delta. It has two corners, at the least
and the greatest u. The worth of the best mates is the minimum over a threshold, which Newton's
method finds from that of the last step. An option that is far under the point's best sits out some
steps.

Mates are valued in units of the cluster's share x here, in which their values do not grow as x
shrinks.
"""

from typing import NamedTuple

import numpy as np

from ..._core.jit import summing_helper, summing_kernel
from ..._core.types import Floats, Ints, Singles

#: Rows of cells are padded with empty ones to a multiple of this, to fill whole vector registers.
LANES = 64
#: Newton's steps start at a few widths of the smoothing, and may grow by this factor each time.
_STRIDE_GROWTH = 3
_MOST_NEWTON_STEPS = 40
#: A heavy row may not find the weight that it is asked to choose. Its threshold must stay finite.
_LONGEST_STRIDE = 100.0
#: An option that is less likely than this is left out of the gradient.
_UNLIKELY = 5e-5
#: The curves of which the slope is made: 1, the part of the greatest delta, its fourth power, and
#: the chord.
N_CURVES = 4
#: The rows of a point's workspace.
_BASE, _U, _MEANS, _VARIANCES, _MASSES, _P, _F = range(7)
#: Two options under delta = 0 come before the knots.
BELOW = 2
#: The slope follows its curves up to this multiple of the greatest delta.
_OVERSHOOT = 1.2
#: In a cluster of up to this multiple of its own weight, a point counts as alone.
_ALONE = 1 + 1e-6
#: The value of an option that sits out.
_NEVER = -1e9


class CellMoments(NamedTuple):
    """By row and cell: the weight without the point itself, and the moments of its distances."""

    masses: Singles
    means: Singles
    variances: Singles
    #: By row: its cell, and the share of the point itself.
    own_cells: Ints
    own_shares: Floats


class Prices(NamedTuple):
    """The multipliers, and by row, side and curve the weights that make up the slope."""

    gamma: Singles
    sigma: Singles
    omega: Singles
    curves: Singles
    P: Singles
    U: Singles
    F: Singles


class Options(NamedTuple):
    """What the points can choose from."""

    #: By size: its share, its side (0 inside the largest cluster, 1 outside), and the share of the
    #: other points outside.
    shares: Floats
    sides: Ints
    others: Floats
    #: The knots, as parts of the greatest delta. A single one means that U is 0.
    knots: Floats
    #: By row and size, the limits of u. By row, the least b.
    lows: Singles
    highs: Singles
    least_b: Singles


class Memory(NamedTuple):
    """What is kept from step to step, by row, size and option."""

    values: Singles
    #: With one more option, for the other points outside.
    thresholds: Singles
    #: The steps that the option still sits out.
    waits: Ints
    #: By row and side, the highest value.
    bests: Singles


class Smoothing(NamedTuple):
    """How the maxima are rounded off, and how much work is spared."""

    #: That of the choice among options.
    temperature: float
    #: The smoothing of the choice of mates.
    width: float
    #: An option sits out one step for each `drift` by which it is more than `margin` behind.
    margin: float
    drift: float
    longest_wait: int
    #: The relative error in the weight of the mates at which Newton's method stops.
    precision: float


class _Corners(NamedTuple):
    """An option: the delta at which its mates are chosen, the curves there, and its corners."""

    delta: float
    part: float
    chord: float
    u0: float
    delta0: float
    silhouette0: float
    u1: float
    delta1: float
    silhouette1: float


@summing_helper
def _load(work: Singles, cells: CellMoments, prices: Prices, i: int) -> None:
    """Copy row i into the workspace. Loops over few arrays vectorise."""
    for c in range(cells.masses.shape[1]):
        work[_U, c] = prices.U[i, c]
        work[_MEANS, c] = cells.means[i, c]
        work[_VARIANCES, c] = cells.variances[i, c]
    for c in range(cells.masses.shape[1]):
        work[_MASSES, c] = cells.masses[i, c]
        work[_P, c] = prices.P[i, c]
        work[_F, c] = prices.F[i, c]


@summing_helper
def _workspace(n_cells: int) -> Singles:
    return np.zeros((7, -(-n_cells // LANES) * LANES), np.float32)


@summing_helper
def _mean_of(work: Singles, row: int) -> Singles:
    """Return the weighted sum of a row of the workspace."""
    total = np.float32(0)
    for c in range(work.shape[1]):
        total += work[_MASSES, c] * work[row, c]
    return total


@summing_helper
def _best_mates(
    work: Singles,
    by_P: float,
    by_F: float,
    by_U: float,
    slope: float,
    weight: float,
    width: float,
    threshold: float,
    precision: float,
) -> tuple[Singles, Singles]:
    """Return the smooth worth of the best points of this weight, and its threshold.

    A point is worth by_P P + by_F F + by_U U + slope D. The `width` of the smoothing acts as one
    more spread within each cell. `threshold` is the first guess.
    """
    p = np.float32(by_P)
    f = np.float32(by_F)
    u = np.float32(by_U)
    d = np.float32(slope)
    floor = np.float32(width * width)
    one = np.float32(1)
    low = -np.inf
    high = np.inf
    stride = 4 * width
    # The gain from a last Newton step must be small beside what the smoothing adds.
    tolerance = 5 * precision * width * np.sqrt(weight * (1 - weight))
    worth: Singles = 0.0
    for _ in range(_MOST_NEWTON_STEPS):
        t = np.float32(threshold)
        total = chosen = curvature = np.float32(0)
        for c in range(work.shape[1]):
            excess = p * work[_P, c] + f * work[_F, c] + u * work[_U, c] + d * work[_MEANS, c] - t
            variance = d * d * work[_VARIANCES, c] + floor
            square = excess * excess + variance
            inverse = one / np.sqrt(square)
            total += work[_MASSES, c] * (excess + square * inverse)
            chosen += work[_MASSES, c] * (one + excess * inverse)
            curvature += work[_MASSES, c] * variance * inverse * inverse * inverse
        worth = weight * t + total / 2
        surplus = chosen / 2 - weight
        move: Singles = 2 * surplus / (curvature + 1e-30)
        if abs(surplus) < precision * min(weight, 1 - weight) and surplus * move < tolerance:
            move = max(min(move, 2 * width), -2 * width)
            return worth - surplus * move / 2, t + move

        # Newton's step is kept short, and within the bracket.
        if surplus > 0:
            low = threshold
        else:
            high = threshold
        threshold += max(min(move, stride), -stride)
        if not low < threshold < high:
            threshold = (low + high) / 2
        stride = min(stride * _STRIDE_GROWTH, _LONGEST_STRIDE)
    return worth, t


@summing_helper
def _silhouette(a: float, b: float) -> float:
    return (b - a) / max(a, b, 1e-9)


@summing_helper
def _chord(low: float, right: float, delta: float, factor: float) -> float:
    """Return the slope in u at which both corners at this delta are worth the same."""
    return factor * delta / ((low + delta) * (right + delta) + 1e-6)


@summing_helper
def _slope(curves: Singles, i: int, side: int, part: float, chord: float) -> float:
    polynomial = curves[i, side, 0] + part * (curves[i, side, 1] + part**3 * curves[i, side, 2])
    return polynomial + chord * curves[i, side, 3]


@summing_helper
def _corners(
    knots: Floats,
    e: int,
    x: float,
    own: float,
    low: float,
    high: float,
    least_b: float,
    rise: float,
) -> _Corners:
    """Return option e at the share x. `rise` is the term's slope in u, for a single knot."""
    if x <= own:  # The point is alone.
        return _Corners(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    factor = x / (x - own)
    least_b = min(least_b, low)
    reach = max(1 - low, 0.0) / (1 - x)
    part = delta = chord = lift = 0.0
    if e == 0:  # The bottom edge of the polygon.
        u0, b0 = low, least_b
        u1, b1 = high, least_b
    elif e == 1:  # Its right edge, under delta = 0.
        u0, b0 = high, max(high + (1 - high) / (1 - x), least_b)
        u1, b1 = 1.0, 1.0
    elif len(knots) == 1:
        # Without U, the best delta is on the right edge, where the term is stationary.
        b1 = 1 + x * reach
        if rise > 0:
            b1 = min(max(np.sqrt(factor / ((1 - x) * rise)), 1.0), b1)
        u1 = max((1 - (1 - x) * b1) / x, low)
        u0, b0 = high, least_b
    else:
        part = knots[e - BELOW]
        delta = part * reach
        u0, b0 = low, low + delta
        u1 = max(1 - (1 - x) * delta, low)
        b1 = u1 + delta
        chord = _chord(u0, u1, delta, factor)
        if e == BELOW:  # Very near mates make the silhouette shoot up after the first knot.
            lift = knots[1] * reach / 8
    s0 = _silhouette(factor * u0, b0 + lift)
    s1 = _silhouette(factor * u1, b1)
    return _Corners(delta, part, chord, u0, b0 - u0, s0, u1, b1 - u1, s1)


@summing_helper
def _soft_corner(
    corners: _Corners, rise: float, penalty: float, temperature: float
) -> tuple[float, float]:
    """Return the smooth maximum of the two corners, and the chance of the second."""
    first = corners.silhouette0 + rise * corners.u0 - penalty * corners.delta0
    second = corners.silhouette1 + rise * corners.u1 - penalty * corners.delta1
    # A parabola rounds the kink off, which is faster than an exponential.
    chance = min(max(0.5 + (second - first) / (4 * temperature), 0.0), 1.0)
    return first + chance * (second - first) + 2 * temperature * chance * (1 - chance), chance


@summing_helper
def _width_at(smoothing: Smoothing, x: float, weight: float) -> float:
    """Return the width at which smoothing adds about the same to any choice of this weight."""
    return smoothing.width * x / np.sqrt(weight * (1 - weight))


@summing_kernel
def choose(
    first: int,
    last: int,
    cells: CellMoments,
    prices: Prices,
    options: Options,
    smoothing: Smoothing,
    memory: Memory,
    out: Floats,
) -> None:
    """Value the options of the rows from `first` up to `last`.

    cells, prices, options, smoothing : as their classes say.
    memory : gets the new values and thresholds of the options that do not sit out.
    out : gets the smooth maximum of the values, by row and side.
    """
    work = _workspace(cells.masses.shape[1])
    values, thresholds, waits, bests = memory
    knots = options.knots
    n_options = values.shape[2]
    temperature = smoothing.temperature
    precision = smoothing.precision
    for i in range(first, last):
        _load(work, cells, prices, i)
        own = cells.own_shares[i]
        penalty = _mean_of(work, _U)
        diagonal = prices.sigma[i] + own * prices.P[i, cells.own_cells[i]]
        out[i, 0] = out[i, 1] = _NEVER
        for s in range(len(options.shares)):
            x = options.shares[s] if options.shares[s] > _ALONE * own else own
            side = options.sides[s]
            signed = x * (1 - 2 * side)
            rise = prices.gamma[i] + signed * prices.omega[i]
            low = np.float64(options.lows[i, s])
            high = np.float64(options.highs[i, s])
            least_b = np.float64(options.least_b[i])
            is_needed = False
            for e in range(n_options):
                values[i, s, e] = _NEVER
                is_needed |= waits[i, s, e] == 0
            if not is_needed:
                continue

            # What all options of this size share.
            shared = diagonal / x
            others = options.others[s]
            if others > 0:
                width = _width_at(smoothing, 1.0, others)
                guess = np.float64(thresholds[i, s, n_options])
                omega = np.float64(prices.omega[i])
                worth, thresholds[i, s, n_options] = _best_mates(
                    work, 0.0, -1.0, 0.0, -omega, others, width, guess, precision
                )
                shared += worth

            width = _width_at(smoothing, x, x - own)
            for e in range(n_options):
                if waits[i, s, e] > 0:
                    continue
                corners = _corners(knots, e, x, own, low, high, least_b, rise)
                slope = _slope(prices.curves, i, side, corners.part, corners.chord)
                value = shared + _soft_corner(corners, rise - slope, penalty, temperature)[0]
                if x > own:
                    guess = np.float64(thresholds[i, s, e])
                    by_U = x * corners.delta
                    worth, thresholds[i, s, e] = _best_mates(
                        work, 1.0, signed, by_U, slope, x - own, width, guess, precision
                    )
                    value += worth / x
                values[i, s, e] = value
                out[i, side] = max(out[i, side], values[i, s, e])

        # From the maxima to their smooth forms.
        bests[i, 0] = out[i, 0]
        bests[i, 1] = out[i, 1]
        inside_odds = outside_odds = 0.0
        for s in range(len(options.shares)):
            top = out[i, options.sides[s]]
            odds = 0.0
            for e in range(n_options):
                if values[i, s, e] > top - smoothing.margin:
                    odds += np.exp((values[i, s, e] - top) / temperature)
            if options.sides[s]:
                outside_odds += odds
            else:
                inside_odds += odds
        out[i, 0] += temperature * np.log(max(inside_odds, 1.0))
        out[i, 1] += temperature * np.log(max(outside_odds, 1.0))


@summing_helper
def _chances_of_mates(
    work: Singles,
    by_P: float,
    by_F: float,
    by_U: float,
    slope: float,
    width: float,
    threshold: float,
    chosen: Singles,
) -> Singles:
    """Set the weight that `_best_mates` chooses in each cell, and return its sum of distances."""
    p = np.float32(by_P)
    f = np.float32(by_F)
    u = np.float32(by_U)
    d = np.float32(slope)
    t = np.float32(threshold)
    floor = np.float32(width * width)
    half = np.float32(0.5)
    distances = np.float32(0)
    for c in range(work.shape[1]):
        excess = p * work[_P, c] + f * work[_F, c] + u * work[_U, c] + d * work[_MEANS, c] - t
        inverse = half / np.sqrt(excess * excess + d * d * work[_VARIANCES, c] + floor)
        chance = half + excess * inverse
        chosen[c] = work[_MASSES, c] * chance
        distances += work[_MASSES, c] * (
            chance * work[_MEANS, c] + d * work[_VARIANCES, c] * inverse
        )
    return distances


@summing_helper
def _add(sums: Singles, row: int, factor: float, chosen: Singles) -> None:
    single = np.float32(factor)
    for c in range(len(chosen)):
        sums[row, c] += single * chosen[c]


@summing_kernel
def differentiate(
    first: int,
    last: int,
    cells: CellMoments,
    prices: Prices,
    options: Options,
    smoothing: Smoothing,
    memory: Memory,
    tops: Floats,
    side_chances: Floats,
    side_lags: Floats,
    gradient: Prices,
) -> None:
    """Set the gradient of the terms of the rows from `first` up to `last`, after `choose`.

    cells, prices, options, smoothing : as for `choose`.
    memory : gets the steps that each option sits out from now on.
    tops : the result of `choose`.
    side_chances, side_lags : by row and side, its chance and how far it is out of the running.
    gradient : gets the result for each row's own term.
    """
    work = _workspace(cells.masses.shape[1])
    sums = np.zeros_like(work)
    chosen = np.zeros(work.shape[1], np.float32)
    values, thresholds, waits, bests = memory
    knots = options.knots
    n_options = values.shape[2]
    temperature = smoothing.temperature
    for i in range(first, last):
        _load(work, cells, prices, i)
        own = cells.own_shares[i]
        penalty = _mean_of(work, _U)
        by_gamma = by_sigma = by_omega = mean_delta = 0.0
        for s in range(len(options.shares)):
            x = options.shares[s] if options.shares[s] > _ALONE * own else own
            side = options.sides[s]
            sign = 1 - 2 * side
            signed = x * sign
            rise = prices.gamma[i] + signed * prices.omega[i]
            low = np.float64(options.lows[i, s])
            high = np.float64(options.highs[i, s])
            least_b = np.float64(options.least_b[i])
            size_chance = 0.0
            for e in range(n_options):
                if waits[i, s, e] > 0:
                    waits[i, s, e] -= 1
                    continue
                lag = bests[i, side] - values[i, s, e]
                beyond = lag + side_lags[i, side] - smoothing.margin
                if beyond > 0:
                    # The best option of each side always takes part.
                    if lag > 0:
                        waits[i, s, e] = min(beyond / smoothing.drift, smoothing.longest_wait)
                    continue
                odds = np.exp((values[i, s, e] - tops[i, side]) / temperature)
                chance = side_chances[i, side] * odds
                if chance < _UNLIKELY:
                    continue

                # The option's corners, and then its mates.
                corners = _corners(knots, e, x, own, low, high, least_b, rise)
                slope = _slope(prices.curves, i, side, corners.part, corners.chord)
                second = _soft_corner(corners, rise - slope, penalty, temperature)[1]
                u = corners.u0 + second * (corners.u1 - corners.u0)
                size_chance += chance
                by_gamma += chance * u
                by_omega += chance * u * signed
                mean_delta += chance * (corners.delta0 + second * (corners.delta1 - corners.delta0))
                if x > own:
                    width = _width_at(smoothing, x, x - own)
                    threshold = np.float64(thresholds[i, s, e])
                    distances = _chances_of_mates(
                        work, 1.0, signed, x * corners.delta, slope, width, threshold, chosen
                    )
                    _add(sums, _P, chance / x, chosen)
                    _add(sums, _F, chance * sign, chosen)
                    _add(sums, _U, chance * corners.delta, chosen)
                    by_slope = chance * (distances / x - u)
                    gradient.curves[i, side, 0] += by_slope
                    gradient.curves[i, side, 1] += by_slope * corners.part
                    gradient.curves[i, side, 2] += by_slope * corners.part**4
                    gradient.curves[i, side, 3] += by_slope * corners.chord

            by_sigma += size_chance / x
            if size_chance > 0 and options.others[s] > 0:
                width = _width_at(smoothing, 1.0, options.others[s])
                threshold = np.float64(thresholds[i, s, n_options])
                omega = np.float64(prices.omega[i])
                distances = _chances_of_mates(
                    work, 0.0, -1.0, 0.0, -omega, width, threshold, chosen
                )
                _add(sums, _F, -size_chance, chosen)
                by_omega -= size_chance * distances

        # Inside the largest cluster, the point pays for its whole row of N.
        inside = side_chances[i, 0]
        _add(sums, _F, -inside, work[_MASSES])
        _add(sums, _U, -mean_delta, work[_MASSES])
        sums[_P, cells.own_cells[i]] += own * by_sigma
        gradient.gamma[i] = by_gamma
        gradient.sigma[i] = by_sigma
        gradient.omega[i] = by_omega - inside * _mean_of(work, _MEANS)
        for c in range(cells.masses.shape[1]):
            gradient.P[i, c] = sums[_P, c]
            gradient.U[i, c] = sums[_U, c]
            gradient.F[i, c] = sums[_F, c]
        for c in range(sums.shape[1]):
            sums[_P, c] = sums[_U, c] = sums[_F, c] = 0


@summing_kernel
def fit_grid(
    first: int,
    last: int,
    cells: CellMoments,
    prices: Prices,
    smoothing: Smoothing,
    side: int,
    shares: Floats,
    lows: Singles,
    knots: Singles,
    slopes: Singles,
    thresholds: Singles,
) -> None:
    """Set the slopes and the thresholds of a grid for the proof, in its units.

    first, last, cells, prices, smoothing : as for `choose`.
    side : 0 inside the largest cluster, and 1 outside.
    shares : by size. lows : the least u, by row and size. knots : delta, by row and knot.
    slopes, thresholds : the results, by row, size and knot.
    """
    work = _workspace(cells.masses.shape[1])
    for i in range(first, last):
        _load(work, cells, prices, i)
        own = cells.own_shares[i]
        for s in range(len(shares)):
            x = shares[s]
            # A point that is alone has no mates, but the sizes above it need a threshold.
            weight = x - own if x > _ALONE * own else min(x, 1 - own) / 2
            width = _width_at(smoothing, x, weight)
            low = np.float64(lows[i, s])
            reach = max(1 - low, 1e-9) / (1 - x)
            threshold = step = 0.0
            for e in range(knots.shape[1]):
                delta = np.float64(knots[i, e])
                part = min(delta / reach, _OVERSHOOT)
                right = max(1 - (1 - x) * delta, low)
                chord = _chord(low, right, part * reach, x / weight)
                slope = _slope(prices.curves, i, side, part, chord)

                # The guess adds the last knot's change to its own threshold, or the last size's.
                guess = threshold + step
                if s > 0:
                    guess = np.float64(thresholds[i, s - 1, e] * shares[s - 1]) + step
                threshold = _best_mates(
                    work,
                    1.0,
                    x * (1 - 2 * side),
                    x * delta,
                    slope,
                    weight,
                    width,
                    guess,
                    smoothing.precision,
                )[1]
                step += threshold - guess
                if s == 0 and e == 0:
                    step = 0.0
                slopes[i, s, e] = slope / x
                thresholds[i, s, e] = threshold / x


@summing_kernel
def fit_others(
    first: int,
    last: int,
    cells: CellMoments,
    prices: Prices,
    smoothing: Smoothing,
    shares: Floats,
    thresholds: Singles,
) -> None:
    """Set the thresholds for the other points outside the largest cluster.

    first, last, cells, prices, smoothing : as for `choose`.
    shares : the weights of those others. thresholds : the result, by row and weight.
    """
    work = _workspace(cells.masses.shape[1])
    for i in range(first, last):
        _load(work, cells, prices, i)
        omega = np.float64(prices.omega[i])
        threshold = 0.0
        for s in range(len(shares)):
            width = _width_at(smoothing, 1.0, shares[s])
            threshold = _best_mates(
                work, 0.0, -1.0, 0.0, -omega, shares[s], width, threshold, smoothing.precision
            )[1]
            thresholds[i, s] = threshold
