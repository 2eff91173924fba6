"""The points' terms with every maximum smoothed, and their gradient.

An option of a point is a size of its cluster and a knot of delta. It has two corners, at the least
and the greatest u. Its mates start from the threshold of the last step.
"""

from typing import NamedTuple

import numpy as np

from ..._core.jit import summing_helper, summing_kernel
from ..._core.types import Floats, Ints, Singles
from .mates import (
    ALONE,
    BY_F,
    BY_P,
    BY_U,
    CHOSEN,
    MASSES,
    MEANS,
    ROW_U,
    CellMoments,
    Prices,
    Smoothing,
    best_mates,
    chances_of_mates,
    load_row,
    mean_of,
    slope_at,
    width_at,
)

#: An option that is less likely than this is left out of the gradient.
_UNLIKELY = 5e-5
#: The curves of which the slope is made: 1, and the part of the greatest delta.
N_CURVES = 2
#: Two options under delta = 0 come before the knots.
BELOW = 2
#: The value of a side that has no option.
_NEVER = -1e9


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


class _Corners(NamedTuple):
    """An option: the delta of its mates, also as a part of the greatest, and its corners."""

    delta: float
    part: float
    u0: float
    delta0: float
    silhouette0: float
    u1: float
    delta1: float
    silhouette1: float


@summing_helper
def _silhouette(a: float, b: float) -> float:
    return (b - a) / max(a, b, 1e-9)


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
        return _Corners(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    factor = x / (x - own)
    least_b = min(least_b, low)
    reach = max(1 - low, 0.0) / (1 - x)
    part = delta = lift = 0.0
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
        if e == BELOW:  # Very near mates make the silhouette shoot up after the first knot.
            lift = knots[1] * reach / 8
    s0 = _silhouette(factor * u0, b0 + lift)
    s1 = _silhouette(factor * u1, b1)
    return _Corners(delta, part, u0, b0 - u0, s0, u1, b1 - u1, s1)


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


@summing_kernel
def choose(
    first: int,
    last: int,
    work: Singles,
    cells: CellMoments,
    prices: Prices,
    options: Options,
    smoothing: Smoothing,
    memory: Memory,
    out: Floats,
) -> None:
    """Value the options of the rows from `first` up to `last`.

    work : a `workspace`. cells, prices, options, smoothing : as their classes say.
    memory : gets the new values and thresholds of the options.
    out : gets the smooth maximum of the values, by row and side.
    """
    values, thresholds = memory
    knots = options.knots
    n_options = values.shape[2]
    temperature = smoothing.temperature
    precision = smoothing.precision
    for i in range(first, last):
        load_row(work, cells, prices, i)
        own = cells.own_shares[i]
        penalty = mean_of(work, ROW_U)
        diagonal = prices.sigma[i] + own * prices.P[i, cells.own_cells[i]]
        out[i, 0] = out[i, 1] = _NEVER
        for s in range(len(options.shares)):
            x = options.shares[s] if options.shares[s] > ALONE * own else own
            side = options.sides[s]
            signed = x * (1 - 2 * side)
            rise = prices.gamma[i] + signed * prices.omega[i]
            low = np.float64(options.lows[i, s])
            high = np.float64(options.highs[i, s])
            least_b = np.float64(options.least_b[i])

            # What all options of this size share.
            shared = diagonal / x
            others = options.others[s]
            if others > 0:
                width = width_at(smoothing, 1.0, others)
                guess = np.float64(thresholds[i, s, n_options])
                omega = np.float64(prices.omega[i])
                worth, thresholds[i, s, n_options] = best_mates(
                    work, 0.0, -1.0, 0.0, -omega, others, width, guess, precision
                )
                shared += worth

            width = width_at(smoothing, x, x - own)
            for e in range(n_options):
                corners = _corners(knots, e, x, own, low, high, least_b, rise)
                slope = slope_at(prices.curves, i, side, corners.part)
                value = shared + _soft_corner(corners, rise - slope, penalty, temperature)[0]
                if x > own:
                    guess = np.float64(thresholds[i, s, e])
                    by_U = x * corners.delta
                    worth, thresholds[i, s, e] = best_mates(
                        work, 1.0, signed, by_U, slope, x - own, width, guess, precision
                    )
                    value += worth / x
                values[i, s, e] = value
                out[i, side] = max(out[i, side], values[i, s, e])

        # From the maxima to their smooth forms.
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
def _add(work: Singles, row: int, factor: float, other_row: int) -> None:
    """Add a multiple of one row of the workspace to another."""
    single = np.float32(factor)
    for c in range(work.shape[1]):
        work[row, c] += single * work[other_row, c]


@summing_kernel
def differentiate(
    first: int,
    last: int,
    work: Singles,
    cells: CellMoments,
    prices: Prices,
    options: Options,
    smoothing: Smoothing,
    memory: Memory,
    tops: Floats,
    side_chances: Floats,
    gradient: Prices,
) -> None:
    """Set the gradient of the terms of the rows from `first` up to `last`, after `choose`.

    work, cells, prices, options, smoothing, memory : as `choose` left them.
    tops : the result of `choose`.
    side_chances : by row and side, its chance.
    gradient : gets the result for each row's own term.
    """
    values, thresholds = memory
    knots = options.knots
    n_options = values.shape[2]
    temperature = smoothing.temperature
    for i in range(first, last):
        load_row(work, cells, prices, i)
        own = cells.own_shares[i]
        penalty = mean_of(work, ROW_U)
        by_gamma = by_sigma = by_omega = mean_delta = 0.0
        for s in range(len(options.shares)):
            x = options.shares[s] if options.shares[s] > ALONE * own else own
            side = options.sides[s]
            sign = 1 - 2 * side
            signed = x * sign
            rise = prices.gamma[i] + signed * prices.omega[i]
            low = np.float64(options.lows[i, s])
            high = np.float64(options.highs[i, s])
            least_b = np.float64(options.least_b[i])
            size_chance = 0.0
            for e in range(n_options):
                if values[i, s, e] < tops[i, side] - smoothing.margin:
                    continue
                odds = np.exp((values[i, s, e] - tops[i, side]) / temperature)
                chance = side_chances[i, side] * odds
                if chance < _UNLIKELY:
                    continue

                # The option's corners, and then its mates.
                corners = _corners(knots, e, x, own, low, high, least_b, rise)
                slope = slope_at(prices.curves, i, side, corners.part)
                second = _soft_corner(corners, rise - slope, penalty, temperature)[1]
                u = corners.u0 + second * (corners.u1 - corners.u0)
                size_chance += chance
                by_gamma += chance * u
                by_omega += chance * u * signed
                mean_delta += chance * (corners.delta0 + second * (corners.delta1 - corners.delta0))
                if x > own:
                    width = width_at(smoothing, x, x - own)
                    threshold = np.float64(thresholds[i, s, e])
                    distances = chances_of_mates(
                        work, 1.0, signed, x * corners.delta, slope, width, threshold
                    )
                    _add(work, BY_P, chance / x, CHOSEN)
                    _add(work, BY_F, chance * sign, CHOSEN)
                    _add(work, BY_U, chance * corners.delta, CHOSEN)
                    by_slope = chance * (distances / x - u)
                    gradient.curves[i, side, 0] += by_slope
                    gradient.curves[i, side, 1] += by_slope * corners.part

            by_sigma += size_chance / x
            if size_chance > 0 and options.others[s] > 0:
                width = width_at(smoothing, 1.0, options.others[s])
                threshold = np.float64(thresholds[i, s, n_options])
                omega = np.float64(prices.omega[i])
                distances = chances_of_mates(work, 0.0, -1.0, 0.0, -omega, width, threshold)
                _add(work, BY_F, -size_chance, CHOSEN)
                by_omega -= size_chance * distances

        # Inside the largest cluster, the point pays for its whole row of N.
        inside = side_chances[i, 0]
        _add(work, BY_F, -inside, MASSES)
        _add(work, BY_U, -mean_delta, MASSES)
        work[BY_P, cells.own_cells[i]] += own * by_sigma
        gradient.gamma[i] = by_gamma
        gradient.sigma[i] = by_sigma
        gradient.omega[i] = by_omega - inside * mean_of(work, MEANS)
        for c in range(cells.masses.shape[1]):
            gradient.P[i, c] = work[BY_P, c]
            gradient.U[i, c] = work[BY_U, c]
            gradient.F[i, c] = work[BY_F, c]
            work[BY_P, c] = work[BY_U, c] = work[BY_F, c] = 0
