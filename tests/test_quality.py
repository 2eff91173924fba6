"""Floors under the search and roofs over the ceiling, so that neither weakens unnoticed.

Every run is seeded and limited by `max_iter`. Each limit lies between today's figure and the one
that remains when the named part of the method is switched off.
"""

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs
from sklearn.preprocessing import scale

import sklearn_silbound as sb

WINE = scale(load_wine().data)
DIGITS = load_digits().data[:300]
SKEWED = np.random.default_rng(1).lognormal(size=(200, 3))
HEAVY_TAILED = np.random.default_rng(0).standard_t(3, (200, 10))
BLOBS = make_blobs(80, 4, centers=4, cluster_std=3, random_state=0)[0]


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


@pytest.mark.parametrize(
    ("X", "n_clusters", "rounds", "roof"),
    [
        pytest.param(WINE[::2], 2, 6, 0.282, id="L-BFGS's memory, 2 clusters"),
        pytest.param(WINE[::2], 3, 8, 0.330, id="L-BFGS's memory, 3 clusters"),
        pytest.param(BLOBS, 4, 8, 0.505, id="L-BFGS's memory, 4 clusters"),
    ],
)
def test_the_ceiling_is_no_looser(X, n_clusters, rounds, roof):
    certificate = sb.certify_silhouette(
        X, n_clusters, min_cluster_size=10, tol=0, max_iter=rounds, max_time=None
    )
    assert certificate.bound <= roof
