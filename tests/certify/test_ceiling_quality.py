"""Roofs over the certificate's ceiling, so that it does not loosen unnoticed.

Every run is seeded and limited by `max_iter`. Each roof is a little over today's figure.
"""

import pytest
from sklearn.datasets import load_wine, make_blobs
from sklearn.preprocessing import scale

import sklearn_silbound as sb
from sklearn_silbound._certify.tuning.settings import SETTINGS

WINE = scale(load_wine().data)
BLOBS = make_blobs(80, 4, centers=4, cluster_std=3, random_state=0)[0]


def ceiling(X, n_clusters, rounds):
    settings = {"min_cluster_size": 10, "tol": 0, "max_iter": rounds, "max_time": None}
    return sb.certify_silhouette(X, n_clusters, **settings).bound


@pytest.mark.parametrize(
    ("X", "n_clusters", "rounds", "roof"),
    [(WINE[::2], 2, 6, 0.281), (WINE[::2], 3, 8, 0.325), (BLOBS, 4, 8, 0.492)],
)
def test_the_ceiling_is_no_looser(X, n_clusters, rounds, roof):
    assert ceiling(X, n_clusters, rounds) <= roof


@pytest.mark.parametrize(
    ("X", "n_clusters", "rounds", "roof"), [(WINE[::2], 2, 6, 0.320), (BLOBS, 4, 8, 0.562)]
)
def test_nor_is_it_with_cells_and_a_low_rank(X, n_clusters, rounds, roof, monkeypatch):
    for name, value in {"entries": 1, "least_cells": 16, "whole_matrix": 0, "rank": 40}.items():
        monkeypatch.setattr(SETTINGS, name, value)
    assert ceiling(X, n_clusters, rounds) <= roof
