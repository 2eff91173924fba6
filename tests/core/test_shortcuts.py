"""Merged copies and stored triangles change no result."""

import numba
import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

import sklearn_silbound as sb
from sklearn_silbound._core.distances import Distances
from sklearn_silbound._core.thresholds import THRESHOLDS


@pytest.fixture(autouse=True)
def pairs(monkeypatch):
    """Take the shortcuts on few points, and count the distances that are computed."""
    monkeypatch.setattr(THRESHOLDS, "merge_copies", 0)
    monkeypatch.setattr(THRESHOLDS, "store_triangle", 0)
    monkeypatch.setattr(THRESHOLDS, "triangle_band", 16)
    counts, fill = [], Distances.fill

    def counted(self, rows, start, out):
        counts.append(out.size * (self.points.ndim == 2))
        fill(self, rows, start, out)

    monkeypatch.setattr(Distances, "fill", counted)
    return counts


def check(X, D, labels, metric, **params):
    widths = oracle.silhouettes(D, labels)
    assert_allclose(sb.silhouette_samples(X, labels, metric=metric, **params), widths, atol=1e-12)
    report = sb.SilhouetteBound(metric=metric, min_cluster_size=3, **params).fit(X).evaluate(labels)
    assert_allclose(report.samples, widths, atol=1e-12)
    assert_allclose(report.sample_bounds, oracle.ceilings(D, 3), atol=1e-12)
    assert 0 <= report.bound_k - oracle.bound_k(D, 3, 3) + 1e-9 < 1e-3


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "russellrao", "sparse"])
def test_repeated_rows_cost_what_the_distinct_rows_cost(metric, rng, pairs):
    X, labels = (rng.random((8, 9)) < 0.5)[rng.integers(8, size=90)], np.arange(90) % 3
    given, metric = (sparse.csr_array(X), "euclidean") if metric == "sparse" else (X, metric)
    check(given, cdist(X, X, metric) * (1 - np.eye(90)), labels, metric)
    assert sum(pairs) <= 3 * 24**2


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_dear_distances_are_computed_once(n_jobs, rng, pairs, always_parallel):
    X, labels = rng.normal(size=(75, 200)), np.arange(75) % 3
    sb.silhouette_bound(X, n_jobs=n_jobs)
    assert sum(pairs) < 0.62 * 75**2
    check(X, oracle.euclidean(X), labels, "euclidean", n_jobs=n_jobs)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_stored_triangle_keeps_ties_and_duplicates(n_jobs, rng, pairs, always_parallel):
    X, labels = rng.integers(2, size=(75, 200)) + 0.1, np.arange(75) % 3
    X[[3, 40, 74]] = X[[0, 2, 2]]  # Too few to be merged. They lie in one band, and across bands.
    sb.silhouette_bound(X, n_jobs=n_jobs)
    assert 0.5 * 75**2 < sum(pairs) < 0.62 * 75**2
    check(X, oracle.euclidean(X), labels, "euclidean", n_jobs=n_jobs)


@pytest.mark.parametrize("copies", [3, 50], ids=["a few copies", "mostly copies"])
@pytest.mark.parametrize("metric", ["mahalanobis", "compiled"])
def test_fitted_and_compiled_metrics_keep_ties_and_duplicates(metric, copies, rng):
    X, labels = rng.integers(3, size=(75, 6)).astype(float), np.arange(75) % 3
    X[-copies:] = X[rng.integers(20, size=copies)]
    if metric == "compiled":
        check(X, cdist(X, X, "cityblock"), labels, numba.njit(lambda x, y: np.abs(x - y).sum()))
    else:
        check(X, cdist(X, X, metric, VI=np.linalg.inv(np.cov(X.T))), labels, metric)
