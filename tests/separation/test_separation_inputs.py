"""cluster_separation takes every input that a score takes."""

import tracemalloc
from collections import Counter

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.cluster import KMeans

from sklearn_silbound import cluster_separation
from sklearn_silbound._core.validation.metrics import METRICS

GROUPS = ((0, 1), (2,))


@pytest.fixture
def sliced(rng):
    """Two classes in 24 positive columns. The first is cut into clusters 0 and 1."""
    classes = np.arange(300) % 3 // 2
    X = rng.normal(0, 0.6, (300, 24)) + np.where(np.arange(24) % 2 == classes[:, None], 8, 3)
    return X, np.where(classes, 2, X[:, 0] > 8)


def figures(found):
    return [(pair.valley, pair.p_value) for pair in found._pairs]


@pytest.mark.parametrize("metric", sorted(METRICS.keys() - {"precomputed"}))
def test_every_metric(rng, sliced, metric):
    X, labels = sliced
    if METRICS[metric].boolean or metric == "hamming":
        X = (X > 5.5) ^ (rng.random(X.shape) < 0.1)
    elif metric == "haversine":
        # The first class lies across the date line.
        X = np.c_[X[:, 1] / 10, (X[:, 0] / 10 - 0.8 + 2 * np.pi) % (2 * np.pi) - np.pi]
    given = X.copy()
    assert cluster_separation(X, labels, metric=metric).groups == GROUPS
    assert_array_equal(X, given)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "correlation", "canberra"])
def test_sparse_rows(sliced, metric):
    X, labels = sliced
    padded = sparse.hstack([sparse.csr_array((300, 100_000)), sparse.csr_array(X)], "csr")
    found = cluster_separation(padded, labels, metric=metric)
    assert found.groups == GROUPS
    assert found._pairs[0].feature == 100_000


@pytest.mark.parametrize(
    ("metric", "params"),
    [
        ("euclidean", {"w": [1, 0]}),
        ("minkowski", {"p": 3, "w": [1, 0]}),
        ("seuclidean", {"V": [1, 1e12]}),
        ("mahalanobis", {"VI": [[1, 0], [0, 0]]}),
        ("mahalanobis", {"V": [[1, 0], [0, 1e12]]}),
        ("gower", {"weights": [1, 0]}),
    ],
)
def test_a_gap_in_a_column_that_the_metric_ignores_is_none(rng, metric, params):
    X = rng.normal(size=(400, 2))
    labels = X[:, 0] > 0
    X[:, 1] += 30 * labels
    assert cluster_separation(X, labels, metric=metric).n_groups == 2
    assert cluster_separation(X, labels, metric=metric, metric_params=params).n_groups == 1


def test_cosine_ignores_a_gap_in_length(rng):
    labels = np.arange(400) % 2
    X = rng.normal(5, 0.3, (400, 4)) * (1 + 9 * labels[:, None])
    assert cluster_separation(X, labels).n_groups == 2
    assert cluster_separation(X, labels, metric="cosine").n_groups == 1


@pytest.mark.parametrize("form", ["square", "condensed", "on disk", "function"])
def test_distances_give_what_the_features_give(sliced, form, tmp_path):
    X, labels = sliced
    labels[::25] = -1
    given = {"square": cdist(X, X), "condensed": pdist(X)}.get(form)
    metric = "precomputed"
    if form == "on disk":
        np.save(tmp_path / "D.npy", cdist(X, X))
        given = np.load(tmp_path / "D.npy", mmap_mode="r")
    elif form == "function":
        table = cdist(X, X).tolist()
        given = list(range(300))
        metric = lambda i, j: table[i][j]  # noqa: E731
    found = cluster_separation(given, labels, metric=metric)
    assert_allclose(figures(found), figures(cluster_separation(X, labels)), rtol=1e-6)
    assert "feature" not in found.pairs()


@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine"])
def test_a_matrix_of_squares_is_not_squared_again(sliced, metric):
    X, labels = sliced
    found = cluster_separation(pdist(X, metric), labels, metric="precomputed")
    assert_allclose(
        figures(found), figures(cluster_separation(X, labels, metric=metric)), rtol=1e-6
    )


def test_a_function_sees_no_pair_twice_and_may_fail_on_noise():
    words = [letter * length for letter in "ab" for length in range(20, 45)]
    calls = Counter()

    def apart(x, y):
        calls[x, y] += 1
        return abs(len(x) - len(y)) + 100 * (x[0] != y[0])

    found = cluster_separation([*words, None, "a"], [0] * 25 + [1] * 25 + [-1, -1], metric=apart)
    assert found.n_groups == 2
    assert set(calls.values()) == {1}


@pytest.mark.parametrize("metric", ["hamming", "euclidean"])
@pytest.mark.parametrize("d", [4, 10])
def test_distances_between_yes_or_no_answers_have_no_gap_by_nature(rng, metric, d):
    X = rng.integers(2, size=(800, d))
    D = squareform(pdist(X, metric))
    found = cluster_separation(D, X[:, 0], metric="precomputed")
    assert (found.n_groups, found.splits) == (1, ())


def test_a_mixed_table_with_missing_values(rng):
    classes = np.arange(400) % 2
    table = pd.DataFrame(
        {
            "spend": rng.normal(10 * classes, 1),
            "age": rng.normal(40 + 40 * classes, 5),
            "visits": rng.normal(8 * classes, 1.5),
            "town": rng.choice(["x", "y", "z"], 400),
        }
    ).mask(rng.random((400, 4)) < [0, 0.1, 0.1, 0.1])
    found = cluster_separation(table, classes, metric="gower")
    assert found.n_groups == 2
    assert found.pairs().feature[0] == "spend"

    # A split on one category is no finding.
    table = table[["town"]].fillna("x").assign(age=rng.normal(size=400))
    found = cluster_separation(table, table.town, metric="gower")
    assert found.n_groups == 1
    assert set(found.pairs().feature) == {"town"}


def test_missing_values_carve_no_gap(rng):
    X = rng.normal(size=(1500, 6))
    labels = KMeans(3, random_state=0).fit_predict(X)
    X[:, 1:][rng.random((1500, 5)) < 0.3] = np.nan
    found = cluster_separation(X, labels, metric="nan_euclidean")
    assert (found.n_groups, found.splits) == (1, ())


@pytest.mark.parametrize("metric", ["euclidean", "correlation", "gower", "precomputed", "sparse"])
def test_noise_rows_may_hold_anything(sliced, metric):
    X, labels = sliced
    labels[:3] = -1
    if metric == "precomputed":
        X = cdist(X, X)
        X[1:, 0] = X[0, 1:] = np.nan
        X[2:, 1] = X[1, 2:] = np.inf
    else:
        X[:3] = np.c_[[np.nan, np.inf, 1]]
    if metric == "sparse":
        X, metric = sparse.csr_array(X), "euclidean"
    found = cluster_separation(X, labels, metric=metric)
    assert found.groups == GROUPS
    assert found.labels[:3].tolist() == [-1, -1, -1]


@pytest.mark.parametrize(("factor", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e8)])
def test_units_and_origin_change_nothing(sliced, factor, shift):
    X, labels = sliced
    expected = figures(cluster_separation(X, labels))
    assert_allclose(figures(cluster_separation(X * factor + shift, labels)), expected, rtol=1e-6)


@pytest.mark.parametrize("discrete", [False, True])
def test_counts_are_rows_written_out(rng, discrete):
    labels = np.arange(120) % 2
    X = rng.normal(3 * labels[:, None], 1, (120, 10))
    X = (X > 1.5) * 1.0 if discrete else X
    counts = rng.integers(4, size=120)
    weighted = cluster_separation(X, labels, sample_weight=counts)
    written_out = cluster_separation(X.repeat(counts, axis=0), labels.repeat(counts))
    assert_allclose(figures(weighted), figures(written_out), rtol=1e-6)
    assert weighted.n_groups == 2
    assert (weighted.labels[counts == 0] == -1).all()


@pytest.mark.parametrize("weight", [1000, 0.001, 1000.5])
def test_weights_add_no_evidence(sliced, weight):
    X, labels = sliced
    weighted = cluster_separation(X, labels, sample_weight=np.full(300, weight))
    assert_allclose(figures(weighted), figures(cluster_separation(X, labels)), rtol=1e-6)


def test_weights_shape_the_density(rng):
    X = rng.uniform(-1, 1, (2000, 1))
    weights = np.where(abs(X[:, 0]) < 0.25, 0.05, 1.5)
    assert cluster_separation(X, X[:, 0] > 0).n_groups == 1
    assert cluster_separation(X, X[:, 0] > 0, sample_weight=weights).n_groups == 2


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_workers_change_nothing(sliced, metric, monkeypatch):
    X, labels = sliced
    X = cdist(X, X) if metric == "precomputed" else X
    expected = figures(cluster_separation(X, labels, metric=metric))
    monkeypatch.setattr("sklearn_silbound._separation.function._LEAST_SHARED_ENTRIES", 0)
    with joblib.parallel_config("threading", n_jobs=2):
        assert_allclose(figures(cluster_separation(X, labels, metric=metric)), expected)


def test_memory_does_not_grow_with_the_number_of_clusters(rng, sliced):
    cluster_separation(*sliced)
    labels = np.arange(60_000) % 100
    X = rng.normal(size=(60_000, 8)) + 50 * rng.normal(size=(100, 8))[labels]
    tracemalloc.start()
    found = cluster_separation(X, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.n_groups == 100
    assert peak < 4 * X.nbytes
