"""The quick ceilings against their definitions. test_exhaustive.py covers every path."""

from itertools import product

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.datasets import make_blobs

import sklearn_silbound as sb
from sklearn_silbound._bounds import compute_ceilings
from sklearn_silbound._bounds.points import PointCeilings
from sklearn_silbound._bounds.sort_free import search_ceilings
from sklearn_silbound._core.context import make_context
from sklearn_silbound._core.thresholds import THRESHOLDS
from sklearn_silbound._core.validation import Constraints, Weights

pytestmark = pytest.mark.usefixtures("sort_free")


def small_matrix(kind, rng, n):
    matrix = rng.random((n, n))
    if kind == "metric":
        matrix = oracle.euclidean(rng.normal(size=(n, 2)) + 6 * rng.integers(2, size=(n, 1)))
    elif kind == "duplicates":
        matrix = oracle.euclidean(rng.integers(3, size=(n, 1)))
    elif kind == "non-metric":
        matrix = (matrix + matrix.T) ** 6
    elif kind == "tied":
        matrix = np.floor(matrix + matrix.T + 0.5)
    np.fill_diagonal(matrix, 0)
    return matrix


@pytest.mark.parametrize(("n", "seed"), [(3, 0), (4, 1), (5, 2), (6, 3), (6, 4), (7, 5)])
@pytest.mark.parametrize("kind", ["metric", "duplicates", "non-metric", "tied", "asymmetric"])
def test_no_partition_beats_any_ceiling(kind, n, seed):
    matrix = small_matrix(kind, np.random.default_rng(seed), n)
    best = {}  # For each set of sizes: the best ASW, macro ASW and silhouette of each point.
    for labels in oracle.partitions(n):
        samples, sizes = oracle.silhouettes(matrix, labels), tuple(sorted(np.bincount(labels)))
        scores = np.array([samples.mean(), oracle.macro(samples, labels), *samples])
        best[sizes] = np.maximum(best.get(sizes, -1), scores)
    for sizes, (asw, macro, *samples) in best.items():
        for m, fixed in product(range(1, sizes[0] + 1), (None, sizes)):
            limits = {"metric": "precomputed", "min_cluster_size": m, "cluster_sizes": fixed}
            assert (samples <= sb.silhouette_bound_samples(matrix, **limits) + 1e-12).all()
            for K in (None, *range(len(sizes), n + 1)):
                assert asw <= sb.silhouette_bound(matrix, max_clusters=K, **limits) + 1e-12
                if fixed:
                    ceiling = sb.silhouette_bound(matrix, max_clusters=K, average="macro", **limits)
                    assert macro <= ceiling + 1e-12


def test_published_figures(wine):
    assert round(sb.silhouette_bound(wine, metric="cityblock"), 3) == 0.649
    assert round(sb.silhouette_bound(wine, metric="cityblock", min_cluster_size=53), 3) == 0.450
    X, y = make_blobs(400, 64, centers=2, cluster_std=2, random_state=0)
    assert round(sb.silhouette_bound(X), 3) == round(sb.silhouette_score(X, y), 3) == 0.673


ROWS = {
    "uniform": lambda rng, n: rng.random(n),
    "ties": lambda rng, n: rng.integers(4, size=n) * 0.1,
    "ties above zero": lambda rng, n: rng.integers(3, 6, size=n) * 0.1,
    "heavy tail": lambda rng, n: rng.pareto(0.2, n),
    "all scales": lambda rng, n: 10.0 ** rng.uniform(-100, 100, n),
    "constant": lambda rng, n: np.full(n, 0.3),
    "nearly constant": lambda rng, n: 0.3 + 1e-15 * rng.integers(5, size=n),
    "zero": lambda rng, n: np.zeros(n),
    "concentrated": lambda rng, n: rng.normal(100, 1, n),
    "two modes": lambda rng, n: rng.normal(100, 1, n) + 50 * (rng.random(n) < rng.random()),
    "one far": lambda rng, n: np.append(1 + rng.random(n - 1), 1e6),
    "sorted": lambda rng, n: np.sort(rng.normal(100, 9, n)),
}


def row_ceiling(row, m, weights=None):
    points = PointCeilings(Weights(row.shape[1], weights), np.zeros(row.shape[1]))
    return points.ceilings(row.copy(), row.argmin(axis=1), Constraints(m))[0]


@pytest.mark.parametrize("kind", ROWS)
@given(n=st.integers(2, 200) | st.integers(900, 1600), seed=st.integers(0, 999), data=st.data())
def test_search_equals_a_full_sort(kind, n, seed, data):
    rng = np.random.default_rng(seed)
    others = ROWS[kind](rng, n)
    row, gains = np.insert(others, rng.integers(n), 0)[None], oracle.row_gains(others)
    half = (n + 1) // 2
    sizes = range(1, half + 1) if n <= 200 else {1, 2, 30, half, data.draw(st.integers(1, half))}
    expected = [gains[m - 1 : n + 1 - m].max() for m in sizes]
    assert_allclose([row_ceiling(row, m) for m in sizes], expected, rtol=0, atol=1e-12)
    values, counts = np.unique(row, return_counts=True)
    found = [row_ceiling(values[None], m, counts * 1.0) for m in sizes]
    assert_allclose(found, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("m", [1, 40])
def test_rows_that_outlast_the_search_are_sorted(m):
    """These distances give nearly the same gain at every size, so no interval can be dropped."""
    shares = np.linspace(0, 1, 4000)
    row = np.append(0, np.diff(shares / (2 - shares)))
    assert np.isnan(search_ceilings(row[None], None, 4000, m))
    matrix = np.lib.stride_tricks.sliding_window_view(np.tile(row, 2), 4000)[:0:-1]
    found = sb.estimate_silhouette(matrix, metric="precomputed", min_cluster_size=m, sample_size=9)
    expected = oracle.row_gains(row[1:])[m - 1 : 4000 - m].max()
    assert found.bound.value == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_no_split_of_a_longer_row_beats_the_search(seed):
    """Beyond 64 entries the search splits rows. On a line, the best clusters are intervals."""
    x = np.sort(np.random.default_rng(seed).standard_t(3, 150))
    matrix = abs(x[:, None] - x)
    for cut in range(2, 149):
        m = min(cut, 150 - cut)
        ceilings = sb.silhouette_bound_samples(x[:, None], min_cluster_size=m)
        assert (oracle.silhouettes(matrix, np.arange(150) < cut) <= ceilings + 1e-12).all()


def test_ceilings_without_their_table_refuse_a_number_of_clusters():
    ceilings = compute_ceilings(make_context(oracle.P, metric="euclidean"))
    assert ceilings.bound() == pytest.approx(oracle.UB, abs=1e-6)
    with pytest.raises(RuntimeError, match="with_table"):
        ceilings.bound(2)


def test_fixed_sizes_and_macro(iris):
    sizes = [20, 100, 29, 1]
    ceilings = oracle.ceilings(oracle.euclidean(iris), sizes=sizes)
    assert_allclose(sb.silhouette_bound_samples(iris, cluster_sizes=sizes), ceilings, atol=1e-12)
    dealt = np.split(np.sort(ceilings), [100, 129, 149])
    macro = sb.silhouette_bound(iris, cluster_sizes=sizes, average="macro")
    assert macro == pytest.approx(np.mean([part.mean() for part in dealt]), abs=1e-12)


@pytest.mark.parametrize("m", [1, 7, 24, 25])
@pytest.mark.parametrize("kind", ["metric", "duplicates", "non-metric", "tied", "asymmetric"])
def test_max_clusters_is_near_the_best_multiplier(rng, kind, m):
    matrix = small_matrix(kind, rng, 50)
    limits = {"metric": "precomputed", "min_cluster_size": m}
    curve = [sb.silhouette_bound(matrix, max_clusters=K, **limits) for K in range(2, 60)]
    assert (np.diff(curve) >= 0).all()
    assert curve[-1] <= sb.silhouette_bound(matrix, **limits) + 1e-12
    for K in (2, 3, 7, 20):
        assert -1e-9 <= curve[K - 2] - oracle.bound_k(matrix, K, m) <= 0.001


def test_max_clusters_is_near_the_best_multiplier_for_many_points(rng):
    sites, counts = rng.normal(size=(30, 3)), rng.multinomial(6000, np.full(30, 1 / 30))
    rows = np.repeat(oracle.euclidean(sites), counts, axis=1)
    gains = np.array([oracle.row_gains(np.sort(row)[1:]) for row in rows])
    found = sb.silhouette_bound(np.repeat(sites, counts, axis=0), max_clusters=4, n_jobs=2)
    assert -1e-9 <= found - oracle.bound_k_by_search(gains, 4, counts) <= 0.001


def test_a_ceiling_that_is_met_is_not_undercut_by_rounding():
    X, y = make_blobs(3000, 8, centers=[[0] * 8, [50] * 8], random_state=0)
    for m in (1, 1499, 1500):
        ceiling = sb.silhouette_bound(X, max_clusters=2, min_cluster_size=m)
        assert ceiling == pytest.approx(sb.silhouette_score(X, y), abs=1e-12)


@pytest.mark.usefixtures("always_parallel")
def test_workers_and_chunks_change_nothing(rng):
    X, labels = rng.normal(size=(700, 40)), rng.integers(5, size=700)
    results = []
    for memory, n_jobs in product((1024, 0.3, 0.02), (None, 2, 3)):
        with config_context(working_memory=memory):
            ceilings = sb.silhouette_bound_samples(X, n_jobs=n_jobs)
            samples = sb.silhouette_samples(X, labels, n_jobs=n_jobs)
            results.append(
                [*ceilings, *samples, sb.silhouette_bound(X, max_clusters=5, n_jobs=n_jobs)]
            )
    assert np.ptp(results, axis=0).max() < 1e-12


@pytest.mark.parametrize("case", range(14))
def test_buckets_give_a_ceiling_just_above_the_sorted_one(case, monkeypatch):
    rng = np.random.default_rng(case)
    matrix = oracle.awkward_distances(rng, 400, case)
    limits = {"min_cluster_size": 1 + 30 * (case // 7)}

    def ceilings():
        return np.array(
            [
                sb.silhouette_bound(matrix, metric="precomputed", max_clusters=K, **limits)
                for K in (2, 3, 10, 200)
            ]
        )

    exact = ceilings()
    monkeypatch.setattr(THRESHOLDS, "buckets", 0)
    excess = ceilings() - exact
    assert excess.min() >= -1e-12
    assert excess.max() <= 2e-3


@pytest.mark.parametrize("case", range(28))
def test_no_partition_beats_the_buckets(case, monkeypatch):
    monkeypatch.setattr(THRESHOLDS, "buckets", 0)
    matrix, m = oracle.awkward_distances(np.random.default_rng(case), 8, case), 1 + case % 2
    scores, sizes = oracle.all_scores(matrix)
    for K in (2, 3, 4):
        best = scores[((sizes > 0).sum(1) <= K) & ((sizes == 0) | (sizes >= m)).all(1)].max()
        bound = sb.silhouette_bound(
            matrix, metric="precomputed", max_clusters=K, min_cluster_size=m
        )
        assert bound >= max(best, oracle.bound_k(matrix, K, m) - 1e-7) - 1e-12


def test_buckets_count_weights_as_rows(rng, monkeypatch):
    monkeypatch.setattr(THRESHOLDS, "buckets", 0)
    X, weights = rng.normal(size=(200, 3)), rng.integers(4, size=200)
    repeated = sb.silhouette_bound(X.repeat(weights, axis=0), max_clusters=4)
    assert sb.silhouette_bound(X, max_clusters=4, sample_weight=weights) == pytest.approx(
        repeated, abs=1e-9
    )
