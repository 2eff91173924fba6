"""A Gaussian copula: columns like the data's, tied together by nothing but correlations.

Correlated normal variables are drawn, and each is replaced by the value at the same rank in its
column. So a draw has the data's skew, outliers, categories and rank correlations, but no clusters.

Correlations miss that some rows lie far out in all columns at once, and that a cloud may widen
toward one end. So each normal row is first multiplied by a factor, which is fitted to the sizes of
the data's rows.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri
from scipy.stats import rankdata

from .._core.stopping import checkpoint
from .._core.types import Floats
from .marginals import unimodal
from .ties import factors_of, hermite_coefficients, latent_correlations

#: Ties weaken correlations. Undoing that takes a matrix of all pairs, so only for so many columns.
_MOST_CORRECTED = 1000
#: If each column has a larger share than this of distinct values, none needs that correction.
_HARDLY_TIED = 0.5
#: With fewer points than this for each column, a trend in the rows' sizes would be mostly noise.
_POINTS_PER_SLOPE = 5
#: No trend is fitted along an axis with under this share of the largest spread, as in shares.
_COLLINEAR = 0.1
#: Ranks show about half of the variance that the logarithms of the rows' factors have.
_GAIN = math.sqrt(2)
#: This share of the mean squared size is added to each row's, whose logarithm is taken.
_LEAST_SIZE = 0.01


class _Spread(NamedTuple):
    """The logarithm of a factor on each drawn row, which lets some lie far out in all columns."""

    #: The part that grows along a direction, as in a cone, for each column.
    slopes: Floats
    #: The part that is random, for each point.
    rest: Floats


class Copula:
    """Draws rows like `points`, after making each column unimodal unless it is `kept`.

    A draw has a row for each of `weights`, and with those weights its columns are distributed as
    those of the points. It has NaN wherever `missing` is set.
    """

    def __init__(
        self,
        points: Floats,
        kept: NDArray[np.bool_],
        weights: Floats,
        missing: NDArray[np.bool_] | None = None,
    ) -> None:
        if missing is None:
            missing = np.zeros((len(weights), len(kept)), bool)
        # Like all that a draw reads, these have a row for each column of the data.
        self.missing = missing.T
        self.weights = np.where(self.missing, 0.0, weights)
        self.quantiles = np.sort(points.T, axis=1)
        self.n_present = np.count_nonzero(~np.isnan(points), axis=0)

        scores = np.zeros(points.shape)
        for j, count in enumerate(self.n_present):
            checkpoint()
            values = self.quantiles[j, :count]
            if count == 0 or values[0] == values[-1]:
                continue
            present = ~np.isnan(points[:, j])
            scores[present, j] = _normal_scores(points[present, j])
            if not kept[j]:
                values[:] = unimodal(values)
        self.factors = _factors_of(scores, ~np.isnan(points))
        self.spread = _Spread(np.zeros(len(kept)), np.zeros(len(points)))
        if not kept.all():
            self.spread = _spread_of(scores, self.factors)

    def draw(self, random: np.random.Generator) -> Floats:
        """With equal weights, each draw has the very same values in a column, in another order."""
        n_rows = self.weights.shape[1]
        normal = self.factors.T @ random.standard_normal((len(self.factors), n_rows))
        normal *= np.exp(
            self.spread.slopes @ normal + random.permutation(self.spread.rest)[:n_rows]
        )
        return self.restore(normal.T)

    def restore(self, rows: Floats) -> Floats:
        """Replace each entry by the value that has the same rank in its column of the points."""
        # Line up the rows in each column. Each takes the quantile at the middle of its weight.
        order = rows.T.argsort(axis=1)
        weights = np.take_along_axis(self.weights, order, axis=1)
        ends = weights.cumsum(axis=1)
        counts = self.n_present[:, None]
        totals = np.maximum(ends[:, -1:], np.finfo(float).tiny)
        ranks = ((ends - weights / 2) / totals * counts).astype(np.intp)
        values = np.take_along_axis(self.quantiles, np.minimum(ranks, counts - 1), axis=1)

        drawn = np.empty(order.shape)
        np.put_along_axis(drawn, order, values, axis=1)
        drawn[self.missing] = np.nan
        return np.ascontiguousarray(drawn.T)


def _normal_scores(values: Floats) -> Floats:
    """Return the normal quantiles at the values' ranks, with mean 0 and variance 1."""
    scores = ndtri(rankdata(values) / (len(values) + 1))
    return (scores - scores.mean()) / scores.std()


def _factors_of(scores: Floats, present: NDArray[np.bool_]) -> Floats:
    """Return F such that normal variables of covariance F.T @ F give the scores' correlations."""
    n_points, n_columns = scores.shape
    varying = np.flatnonzero(scores.any(axis=0))
    if n_columns > _MOST_CORRECTED or not _has_ties(scores[:, varying], present):
        _, spreads, axes = np.linalg.svd(scores, full_matrices=False)
        return spreads[:, None] * axes / np.sqrt(n_points)

    factors = np.zeros((len(varying), n_columns))
    coefficients = np.array([hermite_coefficients(scores[present[:, j], j]) for j in varying])
    # Gaps have a score of 0, so each pair of columns is averaged over the rows that have both.
    present_in_both = present[:, varying].T @ present[:, varying].astype(float)
    observed = scores[:, varying].T @ scores[:, varying] / present_in_both.clip(min=1)
    factors[:, varying] = factors_of(latent_correlations(observed, coefficients))
    return factors


def _has_ties(scores: Floats, present: NDArray[np.bool_]) -> bool:
    """Tell whether any of these columns has ties or gaps enough to weaken its correlations."""
    if not scores.size:
        return False
    n_distinct = 1 + np.count_nonzero(np.diff(np.sort(scores, axis=0), axis=0), axis=0)
    return bool(n_distinct.min() <= _HARDLY_TIED * len(scores) or not present.all())


def _spread_of(scores: Floats, factors: Floats) -> _Spread:
    """Fit the variance in the rows' sizes that the correlations do not explain."""
    n_points, n_columns = scores.shape
    sizes = _log_sizes(scores)
    sizes -= sizes.mean()
    plain = np.random.default_rng(0).standard_normal((n_points, len(factors))) @ factors
    surplus = sizes.var() - _log_sizes(plain).var()

    slopes: Any = np.zeros(n_columns)
    if n_points >= _POINTS_PER_SLOPE * n_columns:
        slopes, *_ = np.linalg.lstsq(scores, sizes, rcond=_COLLINEAR)
        # Shrink them by the share of their fit that chance alone would give.
        explained = (scores @ slopes).var()
        by_chance = sizes.var() * n_columns / n_points
        slopes *= 1 - by_chance / explained if explained > by_chance else 0
    trend = scores @ slopes
    rest = sizes - trend
    rest *= np.sqrt(max(surplus - trend.var(), 0) / (rest.var() or 1))
    return _Spread(_GAIN * slopes, _GAIN * rest)


def _log_sizes(scores: Floats) -> Floats:
    squares = (scores**2).sum(axis=1)
    return np.log(squares + _LEAST_SIZE * squares.mean() + np.finfo(float).tiny) / 2
