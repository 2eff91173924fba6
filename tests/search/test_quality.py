"""Floors under the search, so that it does not weaken unnoticed.

Every run is seeded and limited by `max_iter`. Each limit lies between today's figure and the one
that remains when the named part of the method is switched off.
"""

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs
from sklearn.preprocessing import scale

import sklearn_silbound as sb
from sklearn_silbound._search.limits import SIZES

WINE = scale(load_wine().data)
DIGITS = load_digits().data[:300]
SKEWED = np.random.default_rng(1).lognormal(size=(200, 3))
HEAVY_TAILED = np.random.default_rng(0).standard_t(3, (200, 10))
NOISE = np.random.default_rng(0).normal(size=(100, 5))
MANY_BLOBS, _ = make_blobs(600, 32, centers=20, cluster_std=2, random_state=0)


@pytest.mark.parametrize(
    ("X", "n_clusters", "floor"),
    [
        pytest.param(DIGITS, 2, 0.1285, id="linkage starts, digits"),
        pytest.param(WINE, 12, 0.2420, id="linkage starts, wine"),
        pytest.param(SKEWED, 6, 0.6600, id="splits and merges, skewed"),
        pytest.param(load_iris().data, 5, 0.5100, id="splits and merges, iris"),
        pytest.param(HEAVY_TAILED, 5, 0.3780, id="single moves"),
        pytest.param(NOISE, 4, 0.2450, id="single linkage"),
        pytest.param(MANY_BLOBS, 10, 0.3500, id="natural groups"),
    ],
)
def test_the_search_is_no_weaker(X, n_clusters, floor):
    settings = {"min_cluster_size": 1, "max_iter": 200}
    models = [sb.SilhouetteClustering(n_clusters, random_state=s, **settings) for s in range(5)]
    assert np.mean([model.fit(X).asw_ for model in models]) >= floor


def test_the_finish_on_large_data_is_no_weaker(monkeypatch):
    monkeypatch.setattr(SIZES, "small", 60)
    monkeypatch.setattr(SIZES, "medium", 240)
    settings = {"min_cluster_size": 20, "max_iter": 200}
    models = [sb.SilhouetteClustering(10, random_state=s, **settings) for s in range(3)]
    assert np.mean([model.fit(load_digits().data).asw_ for model in models]) >= 0.178


def test_repeated_samples_raise_the_score_of_medium_data(monkeypatch):
    monkeypatch.setattr(SIZES, "small", 60)
    X = np.random.default_rng(1).lognormal(size=(600, 3))

    def mean_score():
        models = [sb.SilhouetteClustering(8, min_cluster_size=10, random_state=s) for s in range(3)]
        return np.mean([model.fit(X).asw_ for model in models])

    with_repeats = mean_score()
    monkeypatch.setattr("sklearn_silbound._search.fresh._MOST_SAMPLES", 1)
    assert with_repeats > mean_score() + 0.002
