"""Null models: ways to simulate a single cloud that is shaped like the data.

Each of the three alone raises false alarms on some shape, so a baseline takes the highest:

- The Gaussian copula of the columns keeps their skew and their rank correlations, but rounds off
  the corners of a turned box.
- The box of the principal axes has corners, but no skew. It is the null model of the gap statistic
  (Tibshirani, Walther and Hastie, 2001).
- The copula of the independent components keeps a skew that a rotation such as PCA has spread over
  all columns. FastICA (Hyvärinen, 1999) finds those components.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.decomposition import FastICA
from sklearn.preprocessing import normalize, scale

from .._core.discrete import FEW_VALUES, count_levels, one_hot_blocks
from .._core.types import Floats

Flags = NDArray[np.bool_]
#: Returns a null sample, with as many rows as the data.
NullModel = Callable[[np.random.Generator], Floats]

#: Only so many leading axes are turned into independent components. The rest are drawn as normal.
_MOST_COMPONENTS = 10
#: Rows whose lengths differ by less than this share of their spread have one length.
_SAME_LENGTH = 5e-3
#: A column's mode is sought at this many evenly spaced ranks.
_MODES_TRIED = 15
#: This share of the mean spacing is added to each, since ties would have an infinite density.
_LEAST_SPACING = 1e-3


def null_models_of(X: Floats, weights: Floats, is_category: Flags) -> list[NullModel]:
    """Return the null models that suit these weighted rows."""
    missing = np.isnan(X)
    n_levels = count_levels(X)
    is_discrete = is_category | (n_levels <= FEW_VALUES)
    blocks = one_hot_blocks(X, (n_levels == 2) & ~missing.any(axis=0) & ~is_category)
    # Plain points stand for the weights: each row is repeated in step with its own.
    ends = np.rint(weights.cumsum() / weights.sum() * 2 * len(X)).astype(np.intp)
    points = X if np.ptp(weights) == 0 else X.repeat(np.diff(ends, prepend=0), axis=0)
    of_columns = _copula(points, is_discrete, len(X))

    def by_columns(random: np.random.Generator) -> Floats:
        drawn = np.where(missing, np.nan, of_columns(random))
        for block in blocks:  # A row with no category, or with two, would score lower.
            drawn[:, block] = random.choice(points[:, block], len(X))
        return drawn

    # The other models mix the columns, which makes no sense for categories or missing values.
    if blocks or missing.any() or (is_category & (n_levels > 1)).any() or n_levels.max() <= 2:
        return [by_columns]
    models = [by_columns, *_rotated_models(points, len(X))]

    # Unit embeddings lie on a sphere, and a cloud that fills the ball would score lower.
    lengths = np.linalg.norm(X, axis=1)
    spread = np.linalg.norm(X - X.mean(axis=0), axis=1).mean()
    if X.shape[1] > 1 and np.ptp(lengths) < _SAME_LENGTH * spread:
        return [_on_sphere(model, points) for model in models]
    return models


def _on_sphere(model: NullModel, points: Floats) -> NullModel:
    """Put a model's rows on the sphere of the points."""
    radius = np.linalg.norm(points[0])
    centre = points.mean(axis=0)
    _, _, axes = np.linalg.svd(points - centre, full_matrices=False)
    spreads = (points @ axes.T).std(axis=0)

    def draw(random: np.random.Generator) -> Floats:
        # Scaling the rows shortens the long axes, so those are stretched again in between.
        scores = scale(normalize(model(random)) @ axes.T)
        return radius * normalize(centre + (scores * spreads) @ axes)

    return draw


def _rotated_models(points: Floats, n_rows: int) -> list[NullModel]:
    """Return the box of the principal axes, and the copula of the independent components."""
    centre = points.mean(axis=0)
    rank = np.linalg.matrix_rank(points - centre)
    scores, spreads, axes = np.linalg.svd(points - centre, full_matrices=False)
    # The scores get a variance of 1, and the axes take their spreads.
    scores = scores[:, :rank] * np.sqrt(len(points))
    axes = axes[:rank] * spreads[:rank, None] / np.sqrt(len(points))

    def in_box(random: np.random.Generator) -> Floats:
        drawn = random.uniform(scores.min(axis=0), scores.max(axis=0), (n_rows, rank))
        return centre + drawn @ axes

    leading = scores[:, :_MOST_COMPONENTS]
    rotation = FastICA(whiten=False, max_iter=100, random_state=0).fit(leading).components_
    of_components = _copula(leading @ rotation.T, np.zeros(len(rotation), bool), n_rows)

    def by_components(random: np.random.Generator) -> Floats:
        drawn = random.standard_normal((n_rows, rank))
        drawn[:, : len(rotation)] = of_components(random) @ rotation
        return centre + drawn @ axes

    return [in_box, by_components]


def _copula(points: Floats, is_discrete: Flags, n_rows: int) -> NullModel:
    """Draw correlated normal variables, and give each the value of its rank in its column."""
    ordered = np.sort(points, axis=0)
    n_present = np.count_nonzero(~np.isnan(points), axis=0)
    for column in np.flatnonzero(~is_discrete):
        values = ordered[: n_present[column], column]
        values[:] = unimodal(values)

    ranks = rankdata(points, axis=0, nan_policy="omit")
    scores = np.nan_to_num(scale(ndtri(ranks / (n_present + 1))))
    factors = _latent_factors(scores, ~np.isnan(points))
    # Correlations miss that some rows lie far out in all columns at once.
    # Ranks show only a part of that, hence the power.
    sizes = np.linalg.norm(scores, axis=1) ** (0 if is_discrete.all() else 1.5)

    def draw(random: np.random.Generator) -> Floats:
        normal = random.standard_normal((n_rows, len(factors))) @ factors
        normal *= random.choice(sizes, (n_rows, 1))
        shares = (normal.argsort(axis=0).argsort(axis=0) + 0.5) / n_rows
        return np.take_along_axis(ordered, (shares * n_present).astype(np.intp), axis=0)

    return draw


def _latent_factors(scores: Floats, present: Flags) -> Floats:
    """Return F such that normal variables of covariance F.T @ F give the scores' correlations."""
    n_points, n_columns = scores.shape
    if n_columns > n_points:  # The scores are then the smaller factor.
        return scores
    # Missing values have a score of 0, so each pair is averaged over the rows that have both.
    observed = scores.T @ scores / (present.T @ present.astype(float)).clip(min=1)
    # Ties weaken a column's correlations by its own with the normal variable behind it. That holds
    # for weak ones, while a correlation of 1 stays 1.
    normal = ndtri((np.arange(n_points) + 0.5) / n_points)
    weakening = normal @ scale(np.sort(scores, axis=0)) / n_points
    weakening[weakening <= 0] = 1
    lost = (1 / np.outer(weakening, weakening) - 1) * observed * (1 - observed**2)
    latent = (observed + lost).clip(-1, 1)
    variances, axes = np.linalg.eigh(latent)
    return np.sqrt(variances.clip(min=0))[:, None] * axes.T


def unimodal(ordered: Floats) -> Floats:
    """Return sorted values with the same ends as these, whose density has one peak.

    The density between two neighbours is the inverse of their spacing. Isotonic regression on
    either side of a mode gives the likeliest spacings that fall and then rise (Grenander, 1956).
    Gaps are filled, while skew and tails stay.
    """
    spacings = np.diff(ordered)
    modes = np.unique(np.linspace(0, len(spacings), _MODES_TRIED).astype(np.intp))
    fits = np.array([_fit_around(mode, spacings) for mode in modes])
    log_likelihoods = -np.log(fits / spacings.mean() + _LEAST_SPACING).sum(axis=1)
    best = fits[log_likelihoods.argmax()]
    smoothed = ordered[0] + np.append(0, best.cumsum())
    return np.minimum(smoothed, ordered[-1])  # The sum may round past the end.


def _fit_around(mode: int, spacings: Floats) -> Floats:
    fit = np.empty_like(spacings)
    if mode > 0:
        fit[:mode] = isotonic_regression(spacings[:mode], increasing=False).x
    if mode < len(spacings):
        fit[mode:] = isotonic_regression(spacings[mode:], increasing=True).x
    return fit
