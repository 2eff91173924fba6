"""Hard inputs, through every entry point."""

import tracemalloc
import warnings

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
from oracle import ASW, UB, D, L, P
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import kneighbors_graph

import sklearn_silbound as sb


class Given(BaseEstimator):
    def __init__(self, labels):
        self.labels = self.labels_ = labels


def by_functions(X, labels, metric):
    return sb.silhouette_score(X, labels, metric=metric), sb.silhouette_bound(X, metric=metric)


def by_samples(X, labels, metric):
    samples = sb.silhouette_samples(X, labels, metric=metric)
    return samples.mean(), sb.silhouette_bound_samples(X, metric=metric).mean()


def by_estimator(X, labels, metric):
    fitted = sb.SilhouetteBound(metric=metric).fit(X)
    np.testing.assert_allclose(fitted.score_samples(X), fitted.sample_bounds_, atol=1e-12)
    return fitted.evaluate(labels).asw, fitted.upper_bound_


def by_scorer(X, labels, metric):
    scorer = sb.SilhouetteScorer(("asw", "bound"), metric=metric, labels="fitted")
    return tuple(scorer(Given(labels), X).values())


def by_estimate(X, labels, metric):
    estimate = sb.estimate_silhouette(X, labels, metric=metric)
    return estimate.asw.value, estimate.bound.value


def by_comparison(X, labels, metric):
    best = sb.compare_clusterings(X, {"run": labels}, metric=metric).best
    return best.asw, best.bound


DOORS = [by_functions, by_samples, by_estimator, by_scorer, by_estimate, by_comparison]


def check(X, labels, metric, expected, tolerance=1e-6):
    for door in DOORS:
        assert door(X, labels, metric) == pytest.approx(expected, abs=tolerance), door.__name__


def refused(X, labels, metric, message):
    for door in DOORS:
        with pytest.raises((ValueError, TypeError), match=message):
            door(X, labels, metric)


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


CONTAINERS = {
    "list": np.ndarray.tolist,
    "pandas": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(X).convert_dtypes(),
    "polars": pl.DataFrame,
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "read-only": read_only,
    "objects": lambda X: X.astype(object),
    "masked": np.ma.array,
    "matrix": lambda X: sparse.csr_matrix(X).todense(),
}


@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
def test_containers(wrap):
    check(wrap(P), L, "euclidean", (ASW, UB))
    check(wrap(D), L, "precomputed", (ASW, UB))


@pytest.mark.parametrize(("X", "metric"), [(P, "euclidean"), (D, "precomputed")])
def test_memory_map(tmp_path, X, metric):
    np.save(tmp_path / "X.npy", X)
    check(np.load(tmp_path / "X.npy", mmap_mode="r"), L, metric, (ASW, UB))


@pytest.mark.parametrize("kind", ["csr_matrix", "csc_array", "coo_array", "lil_matrix"])
def test_sparse_features(kind):
    check(getattr(sparse, kind)(P), L, "euclidean", (ASW, UB))


def test_sparse_data_frame():
    check(pd.DataFrame(P).astype(pd.SparseDtype(float, 0)), L, "euclidean", (ASW, UB))


@pytest.mark.parametrize("p", [20, 20.5])
def test_an_outlier_does_not_flush_high_powers_to_zero(p):
    samples = sb.silhouette_samples([*P, [1e30]], [*L, 2], metric="minkowski", p=p)
    assert samples[:6].mean() == pytest.approx(ASW, abs=1e-6)


@pytest.mark.skipif(np.finfo("g").maxexp <= 1024, reason="long doubles are doubles here")
@pytest.mark.parametrize("scale", ["1e-400", "1e400"])
def test_long_doubles_beyond_float64(scale):
    refused(D * np.longdouble(scale), L, "precomputed", "range of float64")


def test_sparse_duplicates_are_summed_on_a_copy():
    X = sparse.csr_matrix((np.repeat(P / 2, 2), np.zeros(12, int), np.arange(0, 13, 2)))
    check(X, L, "euclidean", (ASW, UB))
    assert X.nnz == 12


@pytest.mark.parametrize("metric", ["euclidean", "l1", "chebyshev", "seuclidean", "mahalanobis"])
@pytest.mark.parametrize(
    "X",
    [
        P + 1e8,
        P + 1.7e9,
        P + 1.7e12,
        1 + P * 1e-9,
        P * 1e-200,
        P * 1e200,
        P * 1e307,
        P * 5e-324,
        P.astype(np.int64) + 1_700_000_000 * 10**9,
        P.astype(np.int64).astype("datetime64[ns]") + np.timedelta64(17 * 10**17, "ns"),
        (P * 18).astype(np.uint8),
        P.astype(np.float16),
    ],
)
def test_offset_scale_and_dtype(X, metric):
    check(X, L, metric, (ASW, UB))


@pytest.mark.parametrize("X", [P + 1.7e12, P * 1e-200, P * 1e200])
def test_offset_and_scale_with_other_methods(X):
    check(sparse.csr_array(X), L, "euclidean", (ASW, UB))
    check(sparse.csr_array(X), L, "cityblock", (ASW, UB))
    check(X, L, "nan_euclidean", (ASW, UB))
    check(np.tile(X, 20), L, "euclidean", (ASW, UB))
    assert sb.silhouette_score(X, L, metric="minkowski", p=7) == pytest.approx(ASW, abs=1e-6)


def test_a_huge_constant_column_hides_nothing():
    check(np.hstack([P * 1e-100, np.full((6, 1), 1e300)]), L, "euclidean", (ASW, UB))


@pytest.mark.parametrize("dtype", [*"bBhHiIlLefdg", ">f8"])
def test_matrix_dtypes(dtype):
    top = np.iinfo(dtype).max // 14 if np.dtype(dtype).kind in "iu" else 4096
    matrix = D.astype(dtype) * np.array(top, dtype)
    check(matrix.astype(dtype), L, "precomputed", (ASW, UB))
    check(squareform(matrix, checks=False).astype(dtype), L, "precomputed", (ASW, UB))


@pytest.mark.parametrize("scale", [5e-324, 1e-200, 1e200, 1e307])
def test_matrix_scales(scale):
    check(D * scale, L, "precomputed", (ASW, UB))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_is_forgiven(rng, dtype):
    X = np.repeat(rng.normal(size=(20, 9)), 2, axis=0).astype(dtype)
    labels = rng.integers(3, size=40)
    for matrix in (1 - cosine_similarity(X), 1 - np.corrcoef(X, dtype=dtype)):
        assert matrix.diagonal().any()
        before, clean = matrix.copy(), np.maximum(matrix.astype(float), 0)
        expected = oracle.silhouettes(clean, labels).mean(), oracle.ceilings(clean).mean()
        check(matrix, labels, "precomputed", expected, 1e-9)
        np.testing.assert_array_equal(matrix, before)


@pytest.mark.parametrize(("position", "message"), [((0, 0), "non-zero"), ((0, 1), "is -1")])
def test_an_outlier_does_not_excuse_an_error(position, message):
    matrix = oracle.euclidean([*P, [1e6]])
    matrix[position] = -1
    refused(matrix, [*L, 2], "precomputed", message)


@pytest.mark.parametrize(
    "labels",
    [
        list("aaabbb"),
        L == 1,
        L * 1.0,
        L.astype(np.uint64) + 2**63,
        L * 1000 + 7,
        ["x", "x", "x", 1, 1, 1],
        pd.Categorical(list("aaabbb"), categories=list("cba")),
        pd.Series(L, index=[5, 0, 3, 1, 4, 2]),
        pd.Series(L, dtype="Int64"),
        pl.Series(list("aaabbb")),
        L[:, None],
        pd.DataFrame({"cluster": list("aaabbb")}),
    ],
)
def test_label_forms(labels):
    check(P, labels, "euclidean", (ASW, UB))


def test_float32_blocks_do_not_beat_their_ceiling():
    labels = np.arange(3000) // 1500
    matrix = np.where(labels[:, None] == labels, 0.3, 0.7).astype(np.float32)
    np.fill_diagonal(matrix, 0)
    asw, bound = by_functions(matrix, labels, "precomputed")
    assert asw == pytest.approx(0.571429, abs=1e-6)
    assert bound == pytest.approx(asw, abs=1e-12)


def test_other_values():
    check(np.ones((6, 2)), L, "euclidean", (0, 0))
    check(np.zeros((6, 6)), L, "precomputed", (0, 0))
    check(L[:, None] * 5, L, "euclidean", (1, 1))
    check([[0], [1], [5]], [0, 0, 1], "euclidean", (0.516667, 0.583333))
    check(pdist(P), L, "precomputed", (ASW, UB))
    check(P, L, "sqeuclidean", (0.936434, oracle.ceilings(D**2).mean()))
    assert sb.silhouette_bound(P, min_cluster_size=3) == pytest.approx(ASW, abs=1e-6)
    assert sb.silhouette_bound(P, max_clusters=2) == pytest.approx(ASW, abs=1e-6)


@pytest.mark.parametrize("wrap", [np.array, np.float64, pd.Categorical, np.object_])
def test_noise(wrap):
    X, labels = np.vstack([P, [[-20], [40]]]), wrap([*L, -1, -1])
    assert sb.silhouette_score(X, labels) == pytest.approx(0.431949, abs=1e-6)
    for door in (by_scorer, by_estimate, by_comparison):
        assert door(X, labels, "euclidean") == pytest.approx((0.578476, UB), abs=1e-6)
        assert door(pdist(X), labels, "precomputed") == pytest.approx((0.578476, UB), abs=1e-6)


def test_asymmetric_rows_hold_the_distances_from_their_point(rng):
    matrix = D * rng.uniform(0.5, 2, D.shape)
    expected = oracle.silhouettes(matrix, L).mean(), oracle.ceilings(matrix).mean()
    check(matrix, L, "precomputed", expected, 1e-12)
    check(np.arange(6)[:, None], L, lambda x, y: matrix[x[0], y[0]], expected, 1e-12)


def test_matrix_without_its_metric_warns():
    for door in DOORS:
        with pytest.warns(UserWarning, match="looks like a distance matrix"):
            door(D, L, "euclidean")
    with warnings.catch_warnings(action="error"):
        sb.silhouette_score(D + 1, L)


def with_entry(X, place, value):
    X = X.copy()
    X[place] = value
    return X


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.exp(-D), "diagonal"),
        (1 - D, "diagonal"),
        (D + np.eye(6), "diagonal"),
        (np.triu(D), "lower triangle .* empty"),
        (np.tril(D), "upper triangle .* empty"),
        (with_entry(D, (1, 4), np.nan), "row 1, column 4 is NaN"),
        (with_entry(D, (1, 4), np.inf), "row 1, column 4 is inf"),
        (with_entry(D, (1, 4), -0.01), "row 1, column 4 is -0.01"),
        (with_entry(D, (2, 2), np.nan), "row 2, column 2"),
        (with_entry(pdist(P), 5, np.nan), "row 1, column 2"),
        (kneighbors_graph(P, 2, mode="distance"), "absent entries are not zero"),
        (D[:, :5], r"shape \(6, 5\)"),
        (np.ones(14), r"shape \(14,\)"),
    ],
)
def test_bad_matrices(matrix, message):
    refused(matrix, L, "precomputed", message)


@pytest.mark.parametrize(
    ("X", "metric", "message"),
    [
        (with_entry(P, 4, np.nan), "euclidean", "NaN in row 4, column 0"),
        (sparse.csr_array(with_entry(P, 4, np.inf)), "cosine", "infinity in row 4, column 0"),
        (np.ma.masked_equal(P, 3), "euclidean", r"masked entry at \(2, 0\)"),
        (with_entry(P, 4, np.nan), "nan_euclidean", "(row|column) 4"),
        (np.hstack([P, np.full((6, 1), 3)]), "correlation", "constant in row 2"),
        (np.hstack([P, np.ones((6, 1))]), "seuclidean", "constant in column 1"),
        (np.hstack([P, 0.1 * P]), "mahalanobis", "singular"),
        (np.hstack([P, P]), "haversine", "radians"),
        (np.array([[1], [1], [0], [1], [0], [1]], bool), "dice", "row 2, column 4 is NaN"),
        (P, lambda x, y: np.nan if (x[0], y[0]) == (3, 11) else 1, "row 2, column 4 is NaN"),
        (P, lambda x, y: -1 if (x[0], y[0]) == (3, 11) else 1, "row 2, column 4 is -1"),
        (P, "euclidian", "euclidian"),
        (P, "mahal", "one of"),
        (P.ravel(), "euclidean", "Reshape"),
        (np.full((6, 1), "a"), "euclidean", "strings"),
    ],
)
def test_bad_features(X, metric, message):
    refused(X, L, metric, message)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 0, None, 1, 1, 1], "None or NaN. in row 2"),
        ([0, 0, np.nan, 1, 1, 1], "None or NaN. in row 2"),
        (["a", "a", np.nan, "b", "b", "b"], "None or NaN. in row 2"),
        (pd.Series(["a", "a", pd.NA, "b", "b", "b"], dtype="string"), "None or NaN. in row 2"),
        (L[:5], "length 5|5 labels for 6"),
        (L * 0.8 + 0.1, "Probabilities"),
        (np.eye(2)[L], "probabilities"),
    ],
)
def test_bad_labels(labels, message):
    refused(P, labels, "euclidean", message)


def test_counts():
    refused(P[:2], L[2:4], "euclidean", "n_samples=2")
    for door in set(DOORS) - {by_scorer}:
        for labels, count in ((L * 0, 1), (np.arange(6), 6)):
            with pytest.raises(ValueError, match=f"Number of labels is {count}"):
                door(P, labels, "euclidean")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cluster_sizes": [0, 6]}, "at least 1"),
        ({"cluster_sizes": [2.5, 3.5]}, "whole numbers"),
        ({"cluster_sizes": [3, 4]}, "sum to the number of points, 6"),
        ({"cluster_sizes": [6]}, "2 to 5"),
        ({"cluster_sizes": [2, 2, 2], "max_clusters": 2}, "2 to 2"),
        ({"cluster_sizes": [1, 5], "min_cluster_size": 2}, "at least 2"),
        ({"min_cluster_size": 4}, "from 1 to 3"),
        ({"min_cluster_size": 1.5}, "integer of at least 1"),
        ({"max_clusters": 1}, "max_clusters == 1, must be >= 2"),
        ({"average": "macro"}, "needs cluster_sizes"),
        ({"average": "median"}, "'micro', 'macro'"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"metric": "minkowski", "p": 0}, "p above 0"),
        ({"min_size": 2}, "min_size"),
    ],
)
def test_bad_parameters(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sb.silhouette_bound(P, **settings)


def test_mistakes_are_found_before_any_distance():
    calls = []
    with pytest.raises(ValueError, match="Number of labels"):
        sb.silhouette_score(P, L * 0, metric=lambda x, y: calls.append(1))
    assert not calls


@pytest.mark.parametrize("form", [np.float32, np.asfortranarray, squareform])
def test_a_matrix_is_not_copied(rng, form):
    matrix, labels = form(squareform(pdist(rng.random((2200, 2))))), rng.integers(3, size=2200)
    small = form(D)
    for door in DOORS[:4]:
        door(small, L, "precomputed")  # Compiling takes memory too.
        tracemalloc.start()
        door(matrix, labels, "precomputed")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 2200**2, door.__name__


@pytest.mark.parametrize("wrap", [np.array, pd.DataFrame, lambda X: X + np.datetime64("2020", "s")])
def test_a_missing_time_is_a_missing_value(wrap):
    rows = [(0, 0), (1, 1), (3, 2), (10, 10), (11, 12), (14, 13), ("NaT", 5)]
    X = wrap(np.array([[np.timedelta64(value, "s") for value in row] for row in rows]))
    check(X, [*L, 0], "nan_euclidean", (0.701448, 0.763106))
    refused(X, [*L, 0], "euclidean", "contains NaN in row 6")


@pytest.mark.parametrize("fill", [1e300, -1e300, np.finfo(float).max, np.iinfo(np.int64).max])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "seuclidean", "mahalanobis"])
def test_a_fill_value_leaves_the_other_rows_alone(fill, metric):
    X = np.array([*P.astype(type(fill)), [fill]])
    for door in DOORS:
        assert door(X, [*L, 2], metric)[0] == pytest.approx(0.661116, abs=1e-6)


STAMPS = 17 * 10**17 + 100 * P.astype(np.int64)


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame(STAMPS, dtype="Int64"),
        pd.DataFrame({"stamp": STAMPS[:, 0], "constant": 0.5}),
        pl.DataFrame({"stamp": STAMPS[:, 0], "constant": 0.5}),
        pd.DataFrame(STAMPS).astype(pd.SparseDtype(np.int64, 0)),
        pd.DataFrame(P + 1).astype(pd.SparseDtype(float, 1)),
        sparse.csr_array(STAMPS),
        STAMPS.astype(object),
        STAMPS.astype(np.uint64) + 2**63,
        STAMPS.astype(str),
    ],
)
def test_large_integers_in_any_container(X):
    check(X, L, "euclidean", (ASW, UB))


@pytest.mark.parametrize("wrap", [np.array, sparse.csr_array])
def test_rows_of_one_shape_coincide_under_correlation(rng, wrap):
    X = rng.uniform(0.1, 9, (6, 1)) * [1, 2, 4, 7] + rng.normal(0, 9, (6, 1))
    assert by_functions(wrap(X), L, "correlation") == (0, 0)


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, pd.Categorical])
def test_noise_among_text_labels(wrap):
    X, labels = np.vstack([P, [[-20], [40]]]), wrap([*"aaabbb", -1, -1])
    for door in (by_scorer, by_estimate, by_comparison):
        assert door(X, labels, "euclidean") == pytest.approx((0.578476, UB), abs=1e-6)


@pytest.mark.parametrize("kind", ["csr_matrix", "csc_array", "dok_array", "lil_matrix"])
def test_a_sparse_matrix_of_all_distances(kind):
    wrap, twice = getattr(sparse, kind), np.repeat(np.arange(6), 2)
    check(wrap(D), L, "precomputed", (ASW, UB))
    check(wrap(D[twice][:, twice]), L[twice], "precomputed", by_functions(P[twice], L[twice], "l2"))
    refused(wrap(np.where(D < 9, D, 0)), L, "precomputed", "absent entries")


def test_callers_written_for_scikit_learn():
    assert sb.silhouette_score(D, L, metric="precomputed", p=2) == pytest.approx(ASW, abs=1e-6)
    for X, labels, metric, phrase in (
        (P, L * 0, "euclidean", "Valid values are 2 to n_samples - 1"),
        (D + 1, L, "precomputed", "contains non-zero"),
        (with_entry(P, 1, np.nan), L, "euclidean", "contains NaN"),
        (with_entry(D, (1, 2), np.nan), L, "precomputed", "contains NaN"),
        (with_entry(P, 1, np.inf), L, "euclidean", "contains infinity"),
        (with_entry(D, (1, 2), np.inf), L, "precomputed", "contains infinity"),
    ):
        with pytest.raises(ValueError, match=phrase):
            sb.silhouette_score(X, labels, metric=metric)
    with pytest.raises(TypeError, match="unexpected keyword 'n_clusters'"):
        sb.silhouette_bound(P, n_clusters=2)
