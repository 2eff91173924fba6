"""The most that each point's term can be, in each interval of sizes of its cluster.

For a cluster with the share x of the weight, the term depends on the point's mates, on their sum of
distances u (over x), and on delta = b - u. A threshold bounds the worth of the best mates, at a
grid of sizes and of values of delta. That bound is convex, so interpolation bounds it in between.
What is left is the silhouette plus a linear term, on a polygon of u and delta.
"""

from typing import NamedTuple

import numpy as np

from ..._core.jit import helper, kernel, summing_kernel
from ..._core.types import Floats, Ints
from .family import Family, Grid, Multipliers
from .summary import Summary

#: Where rounding could add more than this to a term, the term is taken as infinite.
_HOPELESS = 1e50
#: The signs with which N enters the worth of a mate.
INSIDE = 1.0
OUTSIDE = -1.0


class _Ends(NamedTuple):
    """By interval and by end: its share of the weight, and how the grid is interpolated there."""

    shares: Floats
    #: By interval: the position of the grid's size under it.
    segments: Ints
    #: The weights of that size and of the next, which are linear in 1 / x.
    from_below: Floats
    from_above: Floats
    #: By interval: the most by which x lies under its chord in 1 / x, over the segment's length.
    bulges: Floats
    #: The shares of the grid's sizes.
    grid_shares: Floats


class _Polygons(NamedTuple):
    """By row and interval: limits of u and delta that hold for all of the interval's sizes."""

    lows: Floats
    highs: Floats
    #: a is at least u times this.
    factors: Floats
    #: The least b, and the most that it can be at the greatest u.
    least_b: Floats
    last_b: Floats
    #: By interval: the least share outside the cluster. u is at most top - outside * delta.
    outside: Floats
    top: float


class _Line(NamedTuple):
    """At one knot: the linear term, as constant + slope * u, at either end of an interval."""

    constant_low: float
    slope_low: float
    constant_high: float
    slope_high: float
    #: The same for what it may exceed both by, in between.
    constant_bulge: float
    slope_bulge: float


def point_terms(
    summary: Summary, family: Family, rows: slice, own: Multipliers, grid: Grid, sign: float
) -> Floats:
    """Return the terms of these rows by interval. `own` holds the multipliers of these rows."""
    # The knots must rise from 0 to a delta that no clustering passes.
    farthest = summary.farthest[rows] * (1 + summary.rounding)
    knots = np.nan_to_num(grid.knots[rows]).clip(0.0, farthest[:, None])
    knots = np.maximum.accumulate(knots, axis=1)
    knots[:, 0] = 0
    knots[:, -1] = farthest
    slopes = grid.slopes[rows].astype(np.float64)
    thresholds = grid.thresholds[rows].astype(np.float64)
    ends = _ends_of(grid, family)

    # The part of each term that is linear in 1 / x and in delta, apart from the mates.
    masses = summary.masses(rows)
    own_shares = summary.rows.own_shares[rows]
    own_P = np.take_along_axis(own.P, summary.cells[rows, None], axis=1)[:, 0]
    diagonal = own.sigma + own_shares * own_P
    penalties = (masses * own.U).sum(axis=1)
    constants = diagonal[:, None, None] / ends.grid_shares[:, None]
    constants = constants - (penalties[:, None] * knots)[:, None]
    constants -= own_shares[:, None, None] * thresholds

    cells = masses, summary.means[rows], summary.spreads[rows], own.P, sign * own.F, own.U
    _add_excess(*cells, ends.grid_shares, knots, slopes, thresholds, constants)
    allowances = _allowances(summary, own, ends.grid_shares, knots, slopes, thresholds)
    constants += allowances

    polygons = _polygons_of(summary, family, rows, grid)
    terms = np.empty(polygons.lows.shape)
    tilts = sign * own.omega[:, None, None] - slopes
    _maximise(ends, polygons, knots, constants, thresholds, tilts, own.gamma, penalties, terms)
    terms[~(allowances.max(axis=(1, 2)) < _HOPELESS)] = np.inf

    # A point that is alone has a silhouette of 0, no mates, and a delta of 0 or more.
    weights = summary.rows.distances.weights.own[rows, None]
    alone = own_P + own.sigma / own_shares
    alone += summary.rounding * (np.abs(own_P) + np.abs(own.sigma) / own_shares)
    terms[grid.intervals.highs <= weights] = -np.inf
    return np.where(grid.intervals.lows <= weights, np.maximum(terms, alone[:, None]), terms)


def _allowances(
    summary: Summary,
    own: Multipliers,
    shares: Floats,
    knots: Floats,
    slopes: Floats,
    thresholds: Floats,
) -> Floats:
    """Bound the rounding of a term by the size of all that enters it, by row, size and knot."""
    farthest = knots[:, -1] + 1
    over_x = np.abs(own.P).max(axis=1) + np.abs(own.sigma)
    times_distance = np.abs(own.gamma) + np.abs(own.omega) + own.U.max(axis=1)
    steady = 1 + np.abs(own.F).max(axis=1) + times_distance * farthest
    sizes = np.abs(thresholds) + np.abs(slopes) * farthest[:, None, None]
    sizes += (steady[:, None] + over_x[:, None] / shares)[..., None]
    return summary.allowance * sizes


def _ends_of(grid: Grid, family: Family) -> _Ends:
    sizes = grid.sizes
    ends = np.column_stack(grid.intervals)
    segments = np.searchsorted(sizes, ends[:, 0], side="right").clip(1, len(sizes) - 1) - 1
    below = sizes[segments, None]
    above = sizes[segments + 1, None]
    if not ((below <= ends) & (ends <= above) & (below > 0)).all():
        raise RuntimeError(f"Some interval does not lie between two of the sizes {sizes}.")

    # A segment of length 0 takes all from below.
    lengths = np.where(above > below, above - below, np.inf)
    from_above = (ends - below) * above / (lengths * ends)
    from_below = np.where(above > below, (above - ends) * below / (lengths * ends), 1.0)
    root_steps = np.diff(ends) / np.sqrt(ends).sum(axis=1, keepdims=True)
    bulges = (root_steps**2 / lengths)[:, 0]
    total = family.total
    return _Ends(ends / total, segments, from_below, from_above, bulges, sizes / total)


def _polygons_of(summary: Summary, family: Family, rows: slice, grid: Grid) -> _Polygons:
    sizes = grid.intervals
    lows, highs = summary.limits_of_u(rows, sizes)
    mates = sizes.highs - summary.rows.distances.weights.own[rows, None]
    factors = np.divide(sizes.highs, mates, out=np.ones_like(mates), where=mates > 0)
    least_b = np.minimum(summary.least_b(rows, family)[:, None], lows)

    # b is at most the mean distance to all points outside the cluster.
    top = 1 + summary.rounding
    least_outside = (family.total - sizes.highs - family.slack) / family.total
    most_outside = (family.total - sizes.lows + family.slack) / family.total
    last_b = np.maximum(highs + (top - highs) / most_outside, least_b)
    return _Polygons(
        lows=np.ascontiguousarray(lows),
        highs=np.ascontiguousarray(highs),
        factors=factors,
        least_b=np.ascontiguousarray(least_b),
        last_b=np.ascontiguousarray(last_b),
        outside=least_outside,
        top=top,
    )


@summing_kernel
def _add_excess(
    masses: Floats,
    means: Floats,
    spreads: Floats,
    P: Floats,
    F: Floats,
    U: Floats,
    shares: Floats,
    knots: Floats,
    slopes: Floats,
    thresholds: Floats,
    out: Floats,
) -> None:
    """Add a bound on the weighted sum by which the values of mates exceed each threshold.

    A cell whose excess has the mean m and the standard deviation s gives (m + hypot(m, s)) / 2.

    masses, means, spreads : by row and cell, the weight and the moments of the distances.
    P, F, U : by row and cell, the multipliers. F has the sign of this side.
    shares : by size. knots : delta, by row and knot.
    slopes, thresholds, out : by row, size and knot.
    """
    for i in range(len(out)):
        for a in range(len(shares)):
            inverse = 1 / shares[a]
            for e in range(knots.shape[1]):
                delta = knots[i, e]
                slope = slopes[i, a, e]
                threshold = thresholds[i, a, e]
                total = 0.0
                for c in range(masses.shape[1]):
                    value = P[i, c] * inverse + F[i, c] + delta * U[i, c] + slope * means[i, c]
                    excess = value - threshold
                    spread = slope * spreads[i, c]
                    total += masses[i, c] * (excess + np.sqrt(excess * excess + spread * spread))
                out[i, a, e] += total / 2


@helper
def _silhouette(a: float, b: float) -> float:
    """At a = b = 0 this is the supremum of the silhouette, not its value."""
    return (b - a) / max(a, b) if max(a, b) > 0 else 1.0


@helper
def _height(line: _Line, u: float) -> float:
    """Return the most that the linear term can be at any size in the interval."""
    at_ends = max(line.constant_low + line.slope_low * u, line.constant_high + line.slope_high * u)
    return at_ends + max(line.constant_bulge + line.slope_bulge * u, 0.0)


@helper
def _mixed(first: _Line, second: _Line, t: float) -> _Line:
    """Return the line that lies the share t of the way to the next knot."""
    return _Line(
        (1 - t) * first.constant_low + t * second.constant_low,
        (1 - t) * first.slope_low + t * second.slope_low,
        (1 - t) * first.constant_high + t * second.constant_high,
        (1 - t) * first.slope_high + t * second.slope_high,
        (1 - t) * first.constant_bulge + t * second.constant_bulge,
        (1 - t) * first.slope_bulge + t * second.slope_bulge,
    )


@helper
def _best_on_edge(a0: float, b0: float, a1: float, b1: float, first: float, last: float) -> float:
    """Maximise the silhouette plus a term that runs from `first` to `last`, along an edge.

    b rises along it, and a does not. The start is left out, as it ends the edge before.
    """
    best = _silhouette(a1, b1) + last
    fall = first - last
    cross = a0 * b1 - a1 * b0
    if fall * b0 * b0 < cross < fall * b1 * b1:  # 1 - a / b is stationary at an inner point.
        t = min(max((np.sqrt(cross / fall) - b0) / (b1 - b0), 0.0), 1.0)
        inner = _silhouette((1 - t) * a0 + t * a1, (1 - t) * b0 + t * b1)
        best = max(best, inner + first - t * fall)
    return best


@helper
def _best_in_strip(
    lower: _Line,
    upper: _Line,
    d0: float,
    d1: float,
    low: float,
    top: float,
    outside: float,
    factor: float,
) -> float:
    """Maximise between two knots d0 and d1. The term is convex in u, so only the edges count."""
    a = factor * low
    on_left = _best_on_edge(a, low + d0, a, low + d1, _height(lower, low), _height(upper, low))

    u0 = max(top - outside * d0, low)
    u1 = max(top - outside * d1, low)
    first = _height(lower, u0)
    last = _height(upper, u1)
    on_right = _best_on_edge(factor * u0, u0 + d0, factor * u1, u1 + d1, first, last)
    # Both u and its slope change along the right edge, so their product bulges over its chord.
    turn = max(upper.slope_low - lower.slope_low, upper.slope_high - lower.slope_high)
    if turn > 0:
        at_start = _silhouette(factor * u0, u0 + d0) + first
        on_right = max(on_right, at_start) + turn * (u0 - u1) / 4
    return max(on_left, on_right)


@helper
def _best_below(
    line: _Line,
    low: float,
    high: float,
    top: float,
    least_b: float,
    last_b: float,
    factor: float,
    penalty: float,
) -> float:
    """Maximise up to delta = 0, where only the vertices count."""
    best = -np.inf
    for u, b in ((low, low), (low, least_b), (high, least_b), (high, last_b), (top, top)):
        best = max(best, _silhouette(factor * u, b) + _height(line, u) + (u - b) * penalty)
    return best


@kernel
def _maximise(
    ends: _Ends,
    polygons: _Polygons,
    knots: Floats,
    constants: Floats,
    thresholds: Floats,
    tilts: Floats,
    gamma: Floats,
    penalties: Floats,
    out: Floats,
) -> None:
    """Maximise the silhouette plus constant + x threshold + (gamma + x tilt) u on each polygon.

    ends, polygons : the intervals of sizes, and the limits of u and delta in each.
    knots : delta, by row and knot.
    constants, thresholds, tilts : by row, size and knot. They are interpolated in between.
    gamma, penalties : by row. Under delta = 0, the term grows by -delta * penalty.
    out : the result, by row and interval.
    """
    top = polygons.top
    for i in range(len(out)):
        for s in range(out.shape[1]):
            a = ends.segments[s]
            x0 = ends.shares[s, 0]
            x1 = ends.shares[s, 1]
            below0 = ends.from_below[s, 0]
            above0 = ends.from_above[s, 0]
            below1 = ends.from_below[s, 1]
            above1 = ends.from_above[s, 1]
            bulge_below = ends.bulges[s] * ends.grid_shares[a]
            bulge_above = ends.bulges[s] * ends.grid_shares[a + 1]
            low = polygons.lows[i, s]
            factor = polygons.factors[i, s]
            outside = polygons.outside[s]
            reach = max(top - low, 0.0) / outside

            best = -np.inf
            d0 = 0.0
            previous = _Line(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
            for e in range(knots.shape[1]):
                c_below, c_above = constants[i, a, e], constants[i, a + 1, e]
                t_below, t_above = thresholds[i, a, e], thresholds[i, a + 1, e]
                v_below, v_above = tilts[i, a, e], tilts[i, a + 1, e]
                line = _Line(
                    below0 * (c_below + x0 * t_below) + above0 * (c_above + x0 * t_above),
                    gamma[i] + x0 * (below0 * v_below + above0 * v_above),
                    below1 * (c_below + x1 * t_below) + above1 * (c_above + x1 * t_above),
                    gamma[i] + x1 * (below1 * v_below + above1 * v_above),
                    bulge_below * t_below - bulge_above * t_above,
                    bulge_below * v_below - bulge_above * v_above,
                )
                if e == 0:
                    high = polygons.highs[i, s]
                    least_b = polygons.least_b[i, s]
                    last_b = polygons.last_b[i, s]
                    best = _best_below(line, low, high, top, least_b, last_b, factor, penalties[i])
                    previous = line
                    continue

                d1 = knots[i, e]
                is_last = d1 > reach
                if is_last:
                    line = _mixed(previous, line, (reach - d0) / (d1 - d0))
                    d1 = reach
                best = max(best, _best_in_strip(previous, line, d0, d1, low, top, outside, factor))
                if is_last:
                    break
                previous = line
                d0 = d1
            out[i, s] = best
