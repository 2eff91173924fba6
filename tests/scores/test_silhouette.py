"""Each method for silhouettes gives what the definition gives."""

import tracemalloc

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import config_context, metrics

import sklearn_silbound as sb
from sklearn_silbound._core.distances import prepare
from sklearn_silbound._core.engine.workers import get_workers
from sklearn_silbound._core.validation import check_problem
from sklearn_silbound._scores.widths import compute_widths
from sklearn_silbound._scores.widths.centroids import centroid_widths
from sklearn_silbound._scores.widths.columns import column_widths
from sklearn_silbound._scores.widths.triangle import triangle_widths

N = 330
LABELS = {
    "two": lambda rng: rng.integers(2, size=N),
    "many": lambda rng: rng.integers(150, size=N),
    "one giant": lambda rng: np.where(rng.random(N) < 0.9, 20, rng.integers(40, size=N)),
    "one singleton": lambda rng: np.arange(N) == 77,
}


def row_widths(distances, clustering, workers):
    return compute_widths(distances, clustering, workers, np.arange(N))


METHODS = [
    (row_widths, "chebyshev", np.array),
    (triangle_widths, "euclidean", np.array),
    (triangle_widths, "cityblock", sparse.csr_array),
    (centroid_widths, "sqeuclidean", np.array),
    (centroid_widths, "cosine", sparse.csr_array),
    (centroid_widths, "correlation", np.array),
    (column_widths, "cityblock", np.array),
]


@pytest.mark.usefixtures("always_parallel")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize(("method", "metric", "wrap"), METHODS)
def test_each_method_on_ties_and_duplicates(rng, method, metric, wrap, kind, weighted):
    X = np.hstack([rng.integers(3, size=(N, 11)), np.full((N, 1), 4)])
    X[::3] = X[1::3]
    labels, weights = LABELS[kind](rng), rng.uniform(0.2, 3, N) if weighted else None
    matrix = cdist(X, X, metric)
    expected = oracle.silhouettes(matrix, labels, weights)
    means = oracle.means(matrix, labels, weights)
    problem = check_problem(wrap(X), metric, None, labels=labels, sample_weight=weights)
    distances = prepare(problem.data)
    for n_jobs, memory in ((1, 1024), (3, 1024), (2, 0.05)):
        found = method(distances, problem.clustering, get_workers(n_jobs, working_memory=memory))
        settled = ~np.isnan(found.width)  # Centroids leave points with a = b = 0 to the pairs.
        assert settled.mean() > 0.95
        assert_allclose(found.width[settled], expected[settled], rtol=0, atol=1e-12)
        b = distances.scale.to_data_units(found.b)
        assert_allclose(b, means[np.arange(N), found.neighbor], atol=1e-12)
        assert (found.neighbor != problem.clustering.codes).all()


def test_sorted_columns_on_far_groups(rng):
    X = rng.normal(size=(1300, 3)) + 1e12 * (np.arange(1300) % 2)[:, None]
    labels = np.arange(1300) % 4
    expected = oracle.silhouettes(cdist(X, X, "cityblock"), labels)
    assert_allclose(sb.silhouette_samples(X, labels, metric="l1"), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("metric", ["cosine", "sqeuclidean", "correlation", "cityblock"])
def test_methods_without_pairs_take_many_points(rng, metric):
    X, labels = rng.normal(size=(300_000, 3)), rng.integers(3, size=300_000)
    samples = sb.silhouette_samples(X, labels, metric=metric)
    row = cdist(X[:1], X, metric)[0]
    means = np.bincount(labels[1:], row[1:]) / np.bincount(labels[1:])
    a, b = means[labels[0]], np.delete(means, labels[0]).min()
    assert samples[0] == pytest.approx((b - a) / max(a, b), abs=1e-11)


@pytest.mark.parametrize("sample_size", [None, 40, 1000])
@pytest.mark.parametrize("metric", ["euclidean", "seuclidean", "precomputed"])
def test_same_as_scikit_learn(rng, wine, metric, sample_size):
    X = oracle.euclidean(wine) if metric == "precomputed" else wine
    labels = rng.integers(-1, 3, size=len(X))
    settings = {
        "metric": metric,
        "sample_size": sample_size,
        "random_state": 3,
        "working_memory": 9,
    }
    score = sb.silhouette_score(X, labels, **settings)
    assert type(score) is float
    assert score == pytest.approx(metrics.silhouette_score(X, labels, **settings), abs=1e-12)


def test_macro_counts_singletons(rng, iris):
    labels = np.append(rng.choice(3, 149, p=[0.8, 0.1, 0.1]), 9)
    expected = oracle.macro(oracle.silhouettes(oracle.euclidean(iris), labels), labels)
    with config_context(working_memory=0.01):
        assert sb.silhouette_score(iris, labels, average="macro") == pytest.approx(
            expected, abs=1e-12
        )


def test_a_table_of_sums_that_would_not_fit_is_not_made(rng):
    """The triangle's table for these 300 clusters would take 12 MB."""
    X, labels = rng.normal(size=(5000, 2)), np.arange(5000) % 300
    settings = {"metric": "chebyshev", "working_memory": 2}
    sb.silhouette_score(X, labels, **settings)  # Compiling takes memory too.
    tracemalloc.start()
    sb.silhouette_score(X, labels, **settings)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4e6
