"""The simulated clouds of a baseline keep the shape of the data, and lose its clusters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import ortho_group, skew, spearmanr
from sklearn.preprocessing import normalize, scale

from sklearn_silbound._baseline.null_models import null_models_of, unimodal

pytestmark = pytest.mark.filterwarnings("ignore:FastICA did not converge")
COPULA, BOX, COMPONENTS = range(3)


def models_of(X, weights=None):
    weights = np.ones(len(X)) if weights is None else weights
    return null_models_of(X * 1.0, weights, is_category=np.zeros(X.shape[1], bool))


def all_draws(X, rng):
    return [model(rng) for model in models_of(X)]


def test_smoothed_spacings_fall_and_then_rise(rng):
    values = np.sort(np.append(rng.normal(size=99), rng.normal(9, 1, 99)))
    smoothed = unimodal(values)
    spacings = np.diff(smoothed)
    mode = spacings.argmin()
    assert (np.diff(spacings[:mode]) <= 1e-12).all()
    assert (np.diff(spacings[mode:]) >= -1e-12).all()
    assert_allclose(smoothed[[0, -1]], values[[0, -1]])


def test_the_copula_keeps_columns_and_rank_correlations(rng):
    X = np.exp(rng.normal(size=(2000, 3)) + rng.normal(size=(2000, 1)))
    X[:, 2] = X[:, 2] > 1
    drawn = models_of(X)[COPULA](rng)
    assert_allclose(spearmanr(drawn)[0], spearmanr(X)[0], atol=0.06)
    assert drawn[:, 2].sum() == X[:, 2].sum()
    quantiles = [0, 0.5, 1]
    assert_allclose(np.quantile(drawn[:, 0], quantiles), np.quantile(X[:, 0], quantiles), rtol=0.1)


@pytest.mark.parametrize("flipped", [0.1, 0.3])
def test_yes_no_columns_keep_their_correlations(flipped, rng):
    X = (rng.random((3000, 1)) < 0.5) ^ (rng.random((3000, 10)) < flipped)
    drawn = models_of(X)[COPULA](rng)
    assert np.corrcoef(drawn.T).mean() == pytest.approx(np.corrcoef(X.T).mean(), abs=0.02)


def test_missing_values_stay_in_place_and_weaken_no_correlation(rng):
    X = rng.normal(size=(3000, 2)) + rng.normal(size=(3000, 1))
    X[rng.random(X.shape) < 0.3] = np.nan
    [drawn] = all_draws(X, rng)
    assert_array_equal(np.isnan(drawn), np.isnan(X))
    complete = drawn[~np.isnan(drawn).any(axis=1)]
    assert np.corrcoef(complete.T)[0, 1] == pytest.approx(0.5, abs=0.1)


def test_weighted_draws_have_the_weighted_distribution(rng):
    X = rng.normal(size=(1000, 2))
    weights = np.exp(X[:, 0] / 2)
    models = models_of(X, weights)
    for model in (COPULA, COMPONENTS):
        drawn = models[model](rng)
        assert_allclose(np.average(drawn, 0, weights), np.average(X, 0, weights), atol=0.1)


def test_the_box_follows_the_principal_axes(rng):
    line = rng.random((500, 1)) * [1, 2]
    assert_allclose(models_of(line)[BOX](rng) @ [2, -1], 0, atol=1e-9)


def test_the_components_keep_a_skew_through_a_rotation(rng):
    rotation = ortho_group.rvs(4, random_state=0)
    X = rng.exponential(size=(2000, 4)) @ rotation
    models = models_of(X)
    assert skew(models[COMPONENTS](rng) @ rotation.T).min() > 1.5
    assert skew(models[COPULA](rng) @ rotation.T).min() < 1


def test_lengths_stay_constant(rng):
    X = rng.lognormal(size=(200, 5))
    for drawn in all_draws(3 * normalize(X), rng):
        assert_allclose(np.linalg.norm(drawn, axis=1), 3)
    for drawn in all_draws(X + 1e9, rng):
        assert np.ptp(np.linalg.norm(drawn, axis=1)) > 1


@pytest.mark.parametrize("first", [0, 1], ids=["whole", "first dropped"])
def test_one_hot_blocks_stay_one_hot(first, rng):
    blocks = [scale(np.eye(size)[rng.integers(size, size=300)])[:, first:] for size in (4, 5)]
    X = np.hstack([blocks[0], rng.normal(size=(300, 1)), blocks[1]])
    [drawn] = all_draws(X, rng)
    width = blocks[0].shape[1]
    for block, columns in zip(blocks, (slice(width), slice(width + 1, None)), strict=True):
        assert set(map(tuple, drawn[:, columns])) == set(map(tuple, block))
        assert (drawn[:, columns] != block).any()


def test_unit_rows_keep_their_longest_axis(rng):
    X = normalize(rng.normal(size=(3000, 20)) / np.sqrt(np.arange(1, 21)))
    drawn = models_of(X)[COMPONENTS](rng)
    assert drawn[:, 0].var() == pytest.approx(X[:, 0].var(), rel=0.05)
