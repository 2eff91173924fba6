"""Two sources of data without clusters. Each alone raises false alarms on some shapes."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression
from scipy.special import ndtri
from scipy.stats import rankdata

from .._core.types import Floats

#: A column of up to this many values keeps them.
FEW_VALUES = 12
#: Ties weaken correlations. That is undone for up to this many columns.
_MOST_CORRECTED = 1000
_MODES_TRIED = 15


class Box:
    """Uniform in the box of the principal axes, as for the gap statistic."""

    def __init__(self, X: Floats) -> None:
        self.centre = X.mean(axis=0)
        self.axes = np.linalg.svd(X - self.centre, full_matrices=False)[2]
        self.scores = (X - self.centre) @ self.axes.T

    def draw(self, random: np.random.Generator) -> Floats:
        scores = random.uniform(self.scores.min(axis=0), self.scores.max(axis=0), self.scores.shape)
        return scores @ self.axes + self.centre


class Copula:
    """A Gaussian copula with X's rank correlations, and its own marginals made unimodal.

    Columns that are `kept` keep their values, and gaps stay where they are.
    """

    def __init__(self, X: Floats, kept: NDArray[np.bool_]) -> None:
        self.missing, self.ordered = np.isnan(X), np.sort(X, axis=0)
        counts, scores = (~self.missing).sum(axis=0), np.zeros(X.shape)
        #: How well each column's tied scores follow the normal variable behind them.
        faithful = np.ones(X.shape[1])
        for j in np.flatnonzero(counts > 1):
            present, values = ~self.missing[:, j], self.ordered[: counts[j], j]
            if values[0] < values[-1]:
                normal = ndtri(rankdata(X[present, j]) / (counts[j] + 1))
                scores[present, j] = (normal - normal.mean()) / normal.std() / np.sqrt(len(X))
                untied = ndtri(np.arange(1, counts[j] + 1) / (counts[j] + 1))
                faithful[j] = np.corrcoef(np.sort(normal), untied)[0, 1] * np.sqrt(
                    counts[j] / len(X)
                )
                values[:] = values if kept[j] else unimodal(values)
        if faithful.min() < 0.99 and X.shape[1] <= _MOST_CORRECTED:
            correlations = (scores.T @ scores / np.outer(faithful, faithful)).clip(-1, 1)
            np.fill_diagonal(correlations, 1)
            variances, axes = np.linalg.eigh(correlations)
            # The nearest variances that are not negative, and still add up to as much.
            excess = (variances[::-1].cumsum() - len(variances)) / np.arange(1, len(variances) + 1)
            self.factors = np.sqrt((variances - excess.max()).clip(0))[:, None] * axes.T
        else:
            _, spreads, axes = np.linalg.svd(scores, full_matrices=False)
            self.factors = spreads[:, None] * axes
        # Some rows may be far out in all columns at once, more than correlations explain. Ranks
        # show about half of that.
        sizes, self.row_scales = _log_sizes(scores), np.ones(len(X))
        plain = np.random.default_rng(0).standard_normal((len(X), len(self.factors))) @ self.factors
        if not kept.all() and (surplus := sizes.var() - _log_sizes(plain).var()) > 0:
            self.row_scales = np.exp((sizes - sizes.mean()) / sizes.std() * np.sqrt(2 * surplus))

    def draw(self, random: np.random.Generator) -> Floats:
        """Each draw has the very same values in a column, outliers too, in another order."""
        normal = self.factors.T @ random.standard_normal((len(self.factors), len(self.ordered)))
        normal *= self.row_scales
        normal[self.missing.T] = np.inf
        np.put_along_axis(normal, normal.argsort(axis=1), self.ordered.T, axis=1)
        return np.ascontiguousarray(normal.T)


def _log_sizes(scores: Floats) -> Floats:
    squares = (scores**2).sum(axis=1)
    return np.log(squares + 0.01 * squares.mean() + 1e-300) / 2


def unimodal(ordered: Floats) -> Floats:
    """Return sorted values whose spacings fall and then rise, with the likeliest mode."""
    spacings = np.diff(ordered)
    modes = np.unique(np.linspace(0, len(spacings), _MODES_TRIED).astype(np.intp))
    fits = [
        np.concatenate(
            [
                isotonic_regression(part, increasing=rising).x
                for part, rising in ((spacings[:mode], False), (spacings[mode:], True))
                if len(part)
            ]
        )
        for mode in modes
    ]
    best = min(fits, key=lambda fit: np.log(fit / spacings.mean() + 1e-3).sum())
    return np.minimum(ordered[0] + np.append(0, best.cumsum()), ordered[-1])
