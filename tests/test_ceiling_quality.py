"""Roofs over the certificate's ceiling, so that it does not loosen unnoticed.

Every run is seeded and limited by `max_iter`. Each roof lies between today's figure and the one
that remains when the named part of the method is switched off.
"""

import pytest
from sklearn.datasets import load_wine, make_blobs
from sklearn.preprocessing import scale

import sklearn_silbound as sb

WINE = scale(load_wine().data)
BLOBS = make_blobs(80, 4, centers=4, cluster_std=3, random_state=0)[0]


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
