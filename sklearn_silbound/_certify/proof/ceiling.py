"""The ceiling that given multipliers prove, for each interval of sizes of the largest cluster.

Each point gets a bound on its term inside the largest cluster, and one outside it. The points that
gain most by it go inside. The term in Z and an allowance for rounding complete the ceiling.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..._core.engine.workers import Workers
from ..._core.jit import kernel
from ..._core.types import Floats, Ints
from .family import Family, Hints, Intervals, Multipliers
from .matrix import ACCURACY, Matrix
from .point_terms import INSIDE, OUTSIDE, point_terms
from .spectral import spectral_terms
from .summary import Summary

#: The rows whose terms are bounded at once.
_BLOCK_ROWS = 256
#: Larger multipliers prove nothing. Under this, no square of a term overflows.
_LARGEST = 1e30


class Subject(NamedTuple):
    """What a ceiling is proved of: a family of clusterings, and the distances in two forms."""

    family: Family
    summary: Summary
    matrix: Matrix


class _Pairs(NamedTuple):
    """The intervals that a point outside can be in, for each interval of the largest cluster."""

    largest: Ints
    own: Ints
    #: The least and the greatest share of the points that are in neither cluster.
    least: Floats
    most: Floats
    #: Which threshold bounds the worth of those others. The last one stands for no others.
    threshold: Ints


def prove(subject: Subject, multipliers: Multipliers, hints: Hints, workers: Workers) -> Floats:
    """Return a ceiling on the ASW for each of the intervals of `hints.inside`."""
    family, summary, matrix = subject
    largest = hints.inside.intervals
    others = family.other_sizes(largest)
    if not family.covers(hints.outside.intervals, others.lows.min(), others.highs.max()):
        raise RuntimeError("The intervals do not cover the sizes of the other clusters.")
    numbers = [*multipliers, hints.other_thresholds, hints.level, hints.excess]
    if not all(np.abs(part).max(initial=0) < _LARGEST for part in numbers):
        return np.full(len(largest.lows), np.inf)
    multipliers = Multipliers(*(np.array(part, np.float64, order="C") for part in multipliers))
    np.maximum(multipliers.U, 0, out=multipliers.U)

    blocks = [slice(top, top + _BLOCK_ROWS) for top in range(0, summary.n, _BLOCK_ROWS)]
    task = partial(_both_sides, subject, multipliers, hints)
    terms = np.empty((2, len(largest.lows), summary.n))

    def store(rows: slice, part: Floats) -> None:
        terms[:, :, rows] = part

    workers.run(task, _pairs_of(family, hints), blocks, store)
    within, without = terms
    without += _column_sums(subject, multipliers)
    points = [
        _best_choice(inside, outside, summary, low / family.total, high / family.total)
        for inside, outside, low, high in zip(within, without, *largest, strict=True)
    ]

    by_count = spectral_terms(summary, matrix, family, multipliers, hints)
    spectral = [
        by_count[fewest - 1 : most].max(initial=-np.inf)
        for fewest, most in zip(*family.counts(largest), strict=True)
    ]
    return np.add(points, spectral) + _allowance_for_N(subject, multipliers, largest) + ACCURACY


def _both_sides(
    subject: Subject, multipliers: Multipliers, hints: Hints, pairs: _Pairs, rows: slice
) -> Floats:
    """Return the terms of these rows by side, by interval of the largest cluster and by row."""
    family, summary, _ = subject
    own = Multipliers(*(part[rows] for part in multipliers))
    masses = summary.masses(rows)
    mean_N = own.F + own.omega[:, None] * summary.means[rows]
    with np.errstate(over="ignore", invalid="ignore"):
        within = point_terms(summary, family, rows, own, hints.inside, INSIDE)
        by_size = point_terms(summary, family, rows, own, hints.outside, OUTSIDE)
    within -= (masses * mean_N).sum(axis=1, keepdims=True)

    # A point outside also picks the other points outside, for the least sum of N.
    thresholds = np.pad(hints.other_thresholds[rows].astype(np.float64), ((0, 0), (0, 1)))
    excesses = summary.allowance * np.abs(thresholds)
    variances = (own.omega[:, None] * summary.spreads[rows]) ** 2
    for index in np.unique(pairs.threshold[pairs.threshold < len(hints.other_weights)]):
        excess = -mean_N - thresholds[:, index, None]
        by_cell = (excess + np.sqrt(excess**2 + variances)) / 2
        excesses[:, index] += (masses * by_cell).sum(axis=1)
    without = np.full(within.shape[::-1], -np.inf)
    _best_sizes(pairs, by_size.T.copy(), thresholds.T.copy(), excesses.T.copy(), without)
    return np.stack([within.T, without])


def _pairs_of(family: Family, hints: Hints) -> _Pairs:
    inside = hints.inside.intervals
    outside = hints.outside.intervals
    allowed = family.other_sizes(inside)
    overlap = (outside.highs >= allowed.lows[:, None]) & (outside.lows <= allowed.highs[:, None])
    largest, own = np.nonzero(overlap)

    fewest, most_clusters = family.counts(inside)
    least = family.total - inside.highs[largest] - outside.highs[own] - family.slack
    least = np.maximum(least, (fewest[largest] - 2) * family.min_size)
    most = family.total - inside.lows[largest] - outside.lows[own] + family.slack

    weights = hints.other_weights
    nearest = np.searchsorted((weights[1:] + weights[:-1]) / 2, (least + most) / 2)
    has_others = (most_clusters[largest] > 2) & (most >= family.min_size)
    threshold = np.where(has_others, nearest, len(weights))
    return _Pairs(largest.copy(), own.copy(), least / family.total, most / family.total, threshold)


@kernel
def _best_sizes(
    pairs: _Pairs, by_size: Floats, thresholds: Floats, excesses: Floats, out: Floats
) -> None:
    """Raise each point's term outside to that of its best size, with the best others.

    pairs : the intervals to try.
    by_size : the terms without the others, by interval outside and by row.
    thresholds, excesses : by threshold and row. Others of share z are worth z threshold + excess.
    out : the result, by interval of the largest cluster and by row.
    """
    for p in range(len(pairs.own)):
        terms = by_size[pairs.own[p]]
        threshold = thresholds[pairs.threshold[p]]
        excess = excesses[pairs.threshold[p]]
        best = out[pairs.largest[p]]
        least = pairs.least[p]
        most = pairs.most[p]
        for i in range(len(best)):
            share = most if threshold[i] > 0 else least
            best[i] = max(best[i], terms[i] + share * threshold[i] + excess[i])


def _column_sums(subject: Subject, multipliers: Multipliers) -> Floats:
    """Return the weighted sum of each point's column of N, without the point itself."""
    _, summary, matrix = subject
    F = multipliers.F
    by_cells = (summary.rows.shares @ F)[summary.cells]
    by_cells -= summary.rows.own_shares * F[np.arange(summary.n), summary.cells]
    return by_cells + matrix.transposed_times(summary.roots * multipliers.omega) / summary.roots


def _allowance_for_N(subject: Subject, multipliers: Multipliers, largest: Intervals) -> Floats:
    """Bound what the sums of N lose to rounding, and to the matrix's error."""
    family, summary, matrix = subject
    length = np.linalg.norm(summary.roots * multipliers.omega)
    outside = (family.total - largest.lows + family.slack) / family.total
    norms = np.linalg.norm(matrix.left)
    if matrix.right is not None:
        norms *= np.linalg.norm(matrix.right)
    size = np.abs(multipliers.F).max() + np.abs(multipliers.omega).max() + length * norms
    return matrix.error * length * np.sqrt(outside) + summary.allowance * size


def _best_choice(
    within: Floats, without: Floats, summary: Summary, least: float, most: float
) -> float:
    """Bound the mean term, if the points inside have a share from `least` to `most`.

    Any price for being inside gives a bound. The best is the gain of the last point that enters.
    """
    if not (np.isfinite(within).all() and np.isfinite(without).all()):
        return np.inf
    shares = summary.rows.shares
    gains = within - without
    order = np.argsort(-gains)
    last = int(np.searchsorted(shares[order].cumsum(), (least + most) / 2))
    price = gains[order[min(last, len(order) - 1)]]
    terms = np.maximum(within - price, without)
    allowance = summary.rounding * (shares @ np.abs(terms) + abs(price))
    return float(shares @ terms + max(price * least, price * most) + allowance)
