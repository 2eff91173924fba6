"""Every metric and every way of making distances, against whole matrices."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.exceptions import DataConversionWarning
from sklearn.metrics import pairwise_distances

import sklearn_silbound as sb
from sklearn_silbound._core.distances import prepare
from sklearn_silbound._core.engine.shortcuts import full_matrix
from sklearn_silbound._core.engine.workers import get_workers
from sklearn_silbound._core.validation import check_problem

pytestmark = pytest.mark.usefixtures("sort_free", "triangle")

BOOLEAN = ["dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
NUMERIC = ["euclidean", "l2", "l1", "manhattan", "cityblock", "braycurtis", "canberra", "cosine"]
NUMERIC += ["chebyshev", "correlation", "hamming", "matching", "minkowski", "sqeuclidean"]
DENSE_ONLY = ["mahalanobis", "seuclidean", "nan_euclidean", "haversine"]


def all_distances(X, metric, params):
    distances = prepare(check_problem(X, metric, params).data)
    return distances.scale.to_data_units(full_matrix(distances, get_workers(2)))


def agree(X, matrix, labels, tolerance=1e-9, **settings):
    samples, ceilings = oracle.silhouettes(matrix, labels), oracle.ceilings(matrix)
    # All in one block, blocks of a few rows on two threads, and for small data single rows.
    splits = [(1024, 1), (0.02 if len(matrix) < 100 else 0.3, 2)]
    if len(matrix) < 100:
        splits.append((1e-4, 1))
    for memory, n_jobs in splits:
        with config_context(working_memory=memory):
            found = sb.silhouette_samples(X, labels, n_jobs=n_jobs, **settings)
            assert_allclose(found, samples, rtol=0, atol=tolerance)
            found = sb.silhouette_bound_samples(X, n_jobs=n_jobs, **settings)
            assert_allclose(found, ceilings, rtol=0, atol=tolerance)


@pytest.mark.usefixtures("always_parallel")
@pytest.mark.parametrize("d", [3, 33])
@pytest.mark.parametrize("metric", NUMERIC + BOOLEAN + DENSE_ONLY)
def test_every_metric(rng, metric, d):
    X = rng.normal(size=(45, d)).round(1) * (rng.random((45, d)) < 0.8)
    X[:, 0] += 9
    X[7] = X[3]
    if metric in BOOLEAN:
        X = X > 0
    elif metric == "haversine":
        X = rng.uniform(-1.5, 1.5, (45, 2))
        X[7] = X[3]
    elif metric == "nan_euclidean":
        X[:, 1:][rng.random((45, d - 1)) < 0.2] = np.nan
    matrix = pairwise_distances(X, metric={"matching": "hamming"}.get(metric, metric))
    if metric in ("euclidean", "l2", "nan_euclidean"):
        matrix[matrix < 1e-6] = 0  # scikit-learn's own cancellation
    labels, before = rng.integers(4, size=45), X.copy()
    agree(X, matrix, labels, metric=metric)
    if metric not in DENSE_ONLY:
        agree(sparse.csr_array(X), matrix, labels, metric=metric)
    np.testing.assert_array_equal(X, before)
    np.fill_diagonal(matrix, 0)
    rebuilt = all_distances(X, metric, None)
    assert_allclose(rebuilt, matrix, atol=1e-9)


@pytest.mark.parametrize(
    ("metric", "params"),
    [
        ("minkowski", {"p": 1}),
        ("minkowski", {"p": 3}),
        ("minkowski", {"p": 1.5, "w": [0, 2, 3]}),
        ("minkowski", {"p": np.inf}),
        ("minkowski", {"p": 2, "w": [1, 2, 3]}),
        ("hamming", {"w": [1, 2, 3]}),
        ("sqeuclidean", {"w": [1, 2, 3]}),
        ("euclidean", {"squared": True}),
        ("nan_euclidean", {"squared": True}),
        ("seuclidean", {"V": [1, 20, 300]}),
        ("mahalanobis", {"VI": [[2, 1, 0], [0, 2, 0], [0, 0, 9]]}),
        ("mahalanobis", {"VI": np.ones((3, 3))}),
    ],
)
def test_metric_parameters(rng, metric, params):
    X, labels = rng.normal(size=(300, 3)), rng.integers(3, size=300)
    matrix = pairwise_distances(X, metric=metric, **params)
    agree(X, matrix, labels, metric=metric, **params)
    rebuilt = all_distances(X, metric, params)
    assert_allclose(rebuilt, matrix, atol=1e-7)


@pytest.mark.parametrize("wrap", [np.array, sparse.csr_array])
def test_callable(rng, wrap):
    X, labels = rng.normal(size=(12, 3)), np.arange(12) % 3

    def metric(x, y, power):
        return abs(x - y).sum() ** power

    agree(wrap(X), cdist(X, X, "cityblock") ** 2, labels, metric=metric, power=2)


@pytest.mark.parametrize("wrap", [np.array, sparse.csr_array])
@pytest.mark.parametrize("p", [3, 1.5])
def test_minkowski_on_ties_and_duplicates(rng, p, wrap):
    X, labels = rng.integers(3, size=(60, 3)), rng.integers(3, size=60)
    agree(wrap(X), cdist(X, X, "minkowski", p=p), labels, metric="minkowski", p=p)


def test_a_fortran_matrix_wider_than_one_tile(rng):
    matrix = rng.integers(5, size=(300, 300)) * (1 - np.eye(300))
    agree(np.asfortranarray(matrix), matrix, rng.integers(3, size=300), metric="precomputed")


@pytest.mark.parametrize("order", ["C", "F"])
def test_scattered_rows_of_a_wide_matrix_are_read_as_they_stand(order, rng):
    matrix = np.array(rng.integers(3, size=(1200, 1200)) * (1 - np.eye(1200)), order=order)
    distances = prepare(check_problem(matrix, "precomputed", None).data)
    rows = np.array([700, 3, 3, 1199])
    block = np.empty((len(rows), 1100))
    distances.fill(rows, 60, block)
    np.testing.assert_array_equal(distances.scale.to_data_units(block), matrix[rows, 60:1160])


def hard_features(kind, rng, n, d):
    X = rng.normal(size=(n, d))
    if kind == "offset":
        X += 1.7e12
    elif kind == "two far groups":
        X[::2] += 1e11
    elif kind == "duplicates":
        X = X[rng.integers(9, size=n)] * 1000
    elif kind == "near duplicates":
        X = X[rng.integers(2, size=n)] + 1e-9 * X
    elif kind == "outlier":
        X[0] = 1e120
    elif kind == "mixed scales":
        X *= 10.0 ** rng.integers(-30, 30, size=(n, 1))
    elif kind == "float32":
        X = (X + 1000).astype(np.float32)
    return X


HARD = ["offset", "two far groups", "duplicates", "near duplicates", "outlier", "mixed scales"]


@pytest.mark.parametrize("wrap", [np.array, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock"])
@pytest.mark.parametrize("d", [2, 40])
@pytest.mark.parametrize("kind", [*HARD, "float32"])
def test_hard_numbers(rng, kind, d, metric, wrap):
    X = hard_features(kind, rng, 320, d)
    labels = 2 * (X[:, 0] > np.median(X[:, 0])) + rng.integers(2, size=320)
    matrix = cdist(X.astype(float), X.astype(float), metric)
    samples = sb.silhouette_samples(wrap(X), labels, metric=metric)
    assert_allclose(samples, oracle.silhouettes(matrix, labels), rtol=0, atol=1e-10)
    ceilings = sb.silhouette_bound_samples(wrap(X), metric=metric)
    assert_allclose(ceilings, oracle.ceilings(matrix), rtol=0, atol=1e-10)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
@pytest.mark.parametrize("kind", HARD[:3])
def test_hard_numbers_with_weights(rng, kind, metric):
    X, labels = hard_features(kind, rng, 60, 3), np.arange(60) % 4
    params = {"V": [1, 2, 3]} if metric == "seuclidean" else {"VI": np.eye(3) + 0.3}
    agree(X, cdist(X, X, metric, **params), labels, metric=metric, **params)


@pytest.mark.parametrize("wrap", [np.array, sparse.csr_array])
@pytest.mark.parametrize("n", [30, 400])
@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_zero_rows_under_cosine(rng, n, wrap, scale):
    X, labels = rng.random((n, 36)), rng.integers(3, size=n)
    X[::7] = 0
    agree(wrap(X * scale), pairwise_distances(X, metric="cosine"), labels, metric="cosine")


@pytest.mark.parametrize("wrap", [np.array, sparse.csr_array])
def test_nearly_parallel_rows_under_cosine(rng, wrap):
    angles, labels = 0.7 + 1e-5 * rng.normal(size=400), rng.integers(3, size=400)
    X = np.column_stack([np.cos(angles), np.sin(angles)])
    agree(wrap(X), np.sin((angles[:, None] - angles) / 2) ** 2, labels, metric="cosine")


def test_multiples_coincide_under_cosine():
    X = np.outer([1, 3, 7, 11, 13, 29], [1, 2, 5])
    assert sb.silhouette_score(X, oracle.L, metric="cosine") == 0
    assert sb.silhouette_bound(X, metric="cosine") == 0


def test_conversion_warns_once(rng):
    with config_context(working_memory=1e-4), pytest.warns(DataConversionWarning) as caught:
        sb.SilhouetteBound(metric="jaccard").fit_transform(rng.random((40, 5)).round())
    assert len(caught) == 1


@pytest.mark.parametrize("weighted", [False, True])
def test_correlation_of_wide_sparse_rows(rng, weighted):
    X = rng.normal(size=(40, 200)) * (rng.random((40, 200)) < 0.04)
    X[5], params = 3 * X[4], {"w": rng.random(200)} if weighted else {}
    matrix = cdist(X, X, "correlation", **params)
    agree(sparse.csr_array(X), matrix, rng.integers(3, size=40), metric="correlation", **params)


SPARSE = [
    "euclidean",
    "sqeuclidean",
    "cityblock",
    "chebyshev",
    "minkowski",
    "cosine",
    "correlation",
]
SPARSE += ["braycurtis", "canberra", "hamming", *BOOLEAN]


@pytest.mark.filterwarnings("ignore:Data was converted")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("metric", SPARSE)
def test_wide_sparse_rows_give_scipys_distances(metric, weighted, rng):
    X = np.zeros((30, 3000))
    X[:, :210:3] = rng.integers(-2, 4, (30, 70)) * (rng.random((30, 70)) < rng.random((30, 1)))
    X[:, 0], X[20:24, 3:213:3] = rng.integers(1, 3, 30), 1 + rng.random((4, 70))
    X[-1] = X[-2]
    params = ({"p": 2.5} if metric == "minkowski" else {}) | (
        {"w": rng.integers(4, size=3000) / 3 + (np.arange(3000) == 0)} if weighted else {}
    )
    boolean = metric in BOOLEAN
    D = cdist(X != 0 if boolean else X, X != 0 if boolean else X, metric, **params).clip(0)
    if weighted and metric == "yule":  # SciPy 1.13 has another weighted form.
        D = cdist(*[(X != 0).repeat((3 * params["w"]).round().astype(int), axis=1)] * 2, metric)
    np.fill_diagonal(D, 0)
    labels, rows = np.arange(30) % 3, sparse.csr_array(X)
    with config_context(working_memory=0.001):
        widths = sb.silhouette_samples(rows, labels, metric=metric, **params)
    assert_allclose(widths, oracle.silhouettes(D, labels), atol=1e-9)
    assert_allclose(
        sb.silhouette_bound_samples(rows, metric=metric, **params), oracle.ceilings(D), atol=1e-9
    )


@pytest.mark.parametrize("d", [63, 64, 65, 200])
@pytest.mark.parametrize("metric", [*BOOLEAN, "hamming", "canberra", "braycurtis"])
def test_rows_of_booleans_give_scipys_distances(metric, d, rng):
    X = np.asfortranarray(rng.random((520, d)) < rng.uniform(0.2, 0.8, (520, 1)))
    X[1] = X[0]
    X[2] = True
    expected = cdist(X, X, metric)
    np.fill_diagonal(expected, 0)
    assert_allclose(all_distances(X, metric, None), expected, rtol=1e-13)


@pytest.mark.parametrize("values", [[1], [-1, 1], [1, 2], [-3, 1, 2]])
def test_sparse_rows_whose_largest_entries_tie_under_chebyshev(values, rng):
    X = rng.choice(values, (120, 5)) * (rng.random((120, 5)) < 0.5)
    agree(sparse.csr_array(X), cdist(X, X, "chebyshev"), np.arange(120) % 3, metric="chebyshev")


def test_nearly_equal_sparse_rows_under_canberra(rng):
    X = 1 + 1e-12 * rng.random((20, 30))
    agree(sparse.csr_array(X), cdist(X, X, "canberra"), np.arange(20) % 2, metric="canberra")


@pytest.mark.filterwarnings("ignore:Data was converted")
@pytest.mark.parametrize("metric", SPARSE)
def test_memory_does_not_follow_the_width(metric, rng):
    columns = np.sort(rng.choice(50, (300, 5)) * 2**34 + np.arange(5)).ravel()
    X = sparse.csr_array((rng.random(1500), columns, np.arange(301) * 5), (300, 2**40))
    assert (
        -1
        < sb.silhouette_score(X, np.arange(300) % 2, metric=metric)
        < sb.silhouette_bound(X, metric=metric)
    )


@pytest.mark.parametrize("wrap", [np.array, sparse.csr_array])
@pytest.mark.parametrize("metric", ["hamming", "euclidean"])
def test_feature_weights_that_are_all_zero_are_refused(metric, wrap):
    with pytest.raises(ValueError, match="and not all 0"):
        sb.silhouette_score(wrap(np.eye(4)[:, :3]), [0, 0, 1, 1], metric=metric, w=[0, 0, 0])
