"""Floors under the search, so that it does not weaken unnoticed.

Every run is seeded and limited by `max_iter`. Each limit lies between today's figure and the one
that remains when the named part of the method is switched off.
"""

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.preprocessing import scale

import sklearn_silbound as sb

WINE = scale(load_wine().data)
DIGITS = load_digits().data[:300]
SKEWED = np.random.default_rng(1).lognormal(size=(200, 3))
HEAVY_TAILED = np.random.default_rng(0).standard_t(3, (200, 10))


@pytest.mark.parametrize(
    ("X", "n_clusters", "floor"),
    [
        pytest.param(DIGITS, 2, 0.1285, id="linkage starts, digits"),
        pytest.param(WINE, 12, 0.2420, id="linkage starts, wine"),
        pytest.param(SKEWED, 6, 0.6600, id="splits and merges, skewed"),
        pytest.param(load_iris().data, 5, 0.5100, id="splits and merges, iris"),
        pytest.param(HEAVY_TAILED, 5, 0.3780, id="single moves"),
    ],
)
def test_the_search_is_no_weaker(X, n_clusters, floor):
    settings = {"min_cluster_size": 1, "max_iter": 200}
    models = [sb.SilhouetteClustering(n_clusters, random_state=s, **settings) for s in range(5)]
    assert np.mean([model.fit(X).asw_ for model in models]) >= floor
