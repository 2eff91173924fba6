import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import minmax_scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import sklearn_silbound as sb
from sklearn_silbound._rescale.lloyd import run_start


def model(n_clusters=3, **params):
    return sb.FeatureWeightedKMeans(n_clusters, **{"random_state": 0} | params)


@pytest.fixture
def noisy(rng):
    """Three blobs in four columns, beside four columns of noise."""
    X, truth = make_blobs(240, 4, centers=3, random_state=1)
    return minmax_scale(np.hstack([X, rng.random((240, 4))])), truth


@parametrize_with_checks([sb.FeatureWeightedKMeans(n_init=2)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("beta", [1.5, 3, 8])
def test_the_fit_meets_its_definition(noisy, rng, beta):
    X, weights = noisy[0], rng.random(240)
    fitted = model(beta=beta).fit(X, sample_weight=weights)
    clusters = [fitted.labels_ == c for c in range(3)]
    centres = np.array([np.average(X[own], 0, weights[own]) for own in clusters])
    squares = np.array(
        [weights[own] @ (X[own] - c) ** 2 for own, c in zip(clusters, centres, strict=True)]
    )
    expected = (squares + squares.mean() / 100) ** (-1 / (beta - 1))
    expected /= expected.sum(axis=1, keepdims=True)
    assert_allclose(fitted.cluster_centers_, centres)
    assert_allclose(fitted.feature_weights_, expected)
    assert fitted.inertia_ == pytest.approx((expected**beta * squares).sum())
    new = rng.random((50, 8))
    labels = ((new[:, None] - centres) ** 2 * expected**beta).sum(axis=2).argmin(axis=1)
    assert_array_equal(fitted.predict(new), labels)
    assert_allclose(fitted.rescale(new), new * expected[labels])


def test_noise_columns_get_little_weight(noisy):
    X, truth = noisy
    fitted = model().fit(X)
    assert adjusted_rand_score(truth, fitted.labels_) == 1
    assert (fitted.feature_weights_[:, 4:].sum(axis=1) < 0.3).all()


def test_a_constant_column_and_an_offset_change_nothing(noisy):
    X = noisy[0]
    plain, padded = model().fit(X), model().fit(np.column_stack([X + 1e7, np.full(240, 7)]))
    assert_array_equal(padded.labels_, plain.labels_)
    assert_allclose(padded.feature_weights_[:, :-1], plain.feature_weights_, atol=1e-6)
    assert not padded.feature_weights_[:, -1].any()
    assert (padded.cluster_centers_[:, -1] == 7).all()


@pytest.mark.parametrize("n_distinct", [1, 2])
def test_too_few_distinct_rows_end_cleanly(n_distinct):
    X = np.repeat(np.eye(2)[:n_distinct], 6, axis=0)
    with pytest.warns(ConvergenceWarning, match=f"Only {n_distinct} of the 3"):
        fitted = model().fit(X)
    assert_allclose(fitted.feature_weights_.sum(axis=1), 1)
    assert_allclose(fitted.cluster_centers_[fitted.labels_], X)


def test_an_empty_cluster_starts_again_at_the_worst_point():
    X = np.array([[0.0], [1], [10], [11], [30]])
    found = run_start(X, np.ones(5), np.array([[0.0], [10], [-99]]), beta=3, max_iter=20)
    assert found.centres.ravel().tolist() == [0.5, 10.5, 30]


@pytest.mark.parametrize("bad", [{"beta": 1}, {"n_init": 0}, {"max_iter": 0}, {"n_clusters": 999}])
def test_bad_settings_are_refused_by_name(noisy, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        model(**bad).fit(noisy[0])


def test_a_search_scores_the_rescaled_rows_but_a_verdict_does_not(noisy):
    X = noisy[0] - 0.5
    scorer, grid = sb.SilhouetteScorer("asw", space="rescaled"), {"n_clusters": [2, 3, 4]}
    search = GridSearchCV(model(), grid, scoring=scorer, cv=sb.WholeData()).fit(X)
    best = search.best_estimator_
    assert best.n_clusters == 3
    assert search.best_score_ == pytest.approx(silhouette_score(best.rescale(X), best.labels_))
    plain = silhouette_score(X, best.labels_)
    assert sb.assess_clustering(X, search, max_time=0).report.asw == pytest.approx(plain)
    assert sb.compare_clusterings(X, {"run": model()}, n_clusters=3).best.asw == pytest.approx(
        plain
    )
