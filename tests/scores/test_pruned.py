"""Pruning leaves out most pairs, changes no silhouette, and is chosen only where it pays."""

import tracemalloc
from itertools import product

import joblib
import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs

import sklearn_silbound as sb
from sklearn_silbound._core.context import make_context
from sklearn_silbound._core.distances import Distances
from sklearn_silbound._core.thresholds import THRESHOLDS
from sklearn_silbound._scores.widths import compute_widths, methods
from sklearn_silbound._scores.widths.pruned import plan_pruning
from sklearn_silbound._scores.widths.pruned.plan import find_candidates

N = 300


@pytest.fixture
def always_pruned(monkeypatch):
    """Prune however few the points are, and fail if all pairs are visited after all."""
    monkeypatch.setattr(THRESHOLDS, "pruned_time", np.inf)
    monkeypatch.delattr(methods, "triangle_widths")
    monkeypatch.delattr(methods, "row_widths")


@pytest.fixture
def pairs(monkeypatch):
    """A list of the sizes of the blocks that are computed."""
    sizes = []
    fill = Distances.fill

    def counted(self, rows, start, out):
        sizes.append(out.size)
        fill(self, rows, start, out)

    monkeypatch.setattr(Distances, "fill", counted)
    return sizes


def nearest_seed(X, n_clusters):
    """Label each point by the nearest of the first few, as a step of k-means would."""
    X = np.asarray(X, float)
    squares = ((X[:, None] - X[:n_clusters]) ** 2).sum(axis=2)
    return np.unique(squares.argmin(axis=1), return_inverse=True)[1]


def far_groups(rng, d):
    return rng.normal(size=(N, d)) + 1e12 * rng.integers(2, size=(N, 1))


def with_outlier(rng, d):
    return np.vstack([rng.normal(size=(N - 1, d)), np.full(d, 1e9)])


DATA = {
    "normal": lambda rng, d: rng.normal(size=(N, d)),
    "skewed": lambda rng, d: rng.lognormal(sigma=2, size=(N, d)),
    "ties": lambda rng, d: rng.integers(3, size=(N, d)),
    "duplicates": lambda rng, d: rng.normal(size=(25, d))[rng.integers(25, size=N)],
    "on a line": lambda rng, d: rng.normal(size=(N, 1)) * rng.normal(size=d),
    "far offset": lambda rng, d: rng.normal(size=(N, d)) + 1e14,
    "far groups": far_groups,
    "outlier": with_outlier,
    "float32": lambda rng, d: (rng.normal(size=(N, d)) + 1000).astype(np.float32),
    "all scales": lambda rng, d: rng.normal(size=(N, d)) * 10 ** rng.uniform(-70, 70, (N, 1)),
}
WEIGHTS = {
    "none": lambda rng: None,
    "counts": lambda rng: rng.integers(1, 6, size=N),
    "relative": lambda rng: 10 ** rng.uniform(-40, 3, N),
}


def check_widths(context, D, labels, weights=None, rows=None):
    """Compare a, b, the neighbour and the silhouette with those from the full matrix."""
    found = compute_widths(context.distances, context.problem.clustering, context.workers, rows)
    rows = np.arange(len(D)) if rows is None else rows
    means = oracle.means(D, labels, weights)[rows]
    means[np.arange(len(rows)), labels[rows]] = np.inf
    b = means.min(axis=1)
    assert_allclose(found.width, oracle.silhouettes(D, labels, weights)[rows], rtol=0, atol=1e-10)
    assert_allclose(context.distances.scale.to_data_units(found.b), b, rtol=1e-10)
    assert_allclose(means[np.arange(len(rows)), found.neighbor], b, rtol=1e-10)


@pytest.mark.usefixtures("always_pruned")
@pytest.mark.parametrize("weighting", WEIGHTS)
@pytest.mark.parametrize("kind", DATA)
def test_pruning_changes_no_silhouette(kind, weighting, rng):
    for d, n_clusters in ((1, 20), (2, 6), (9, 3), (40, 12)):
        X = DATA[kind](rng, d)
        labels = nearest_seed(X, n_clusters)
        labels[-5:] = [0, 1, 0, labels.max() + 1, 1]  # A singleton, and points in the wrong place.
        labels = np.unique(labels, return_inverse=True)[1]
        weights = WEIGHTS[weighting](rng)
        context = make_context(X, labels, metric="euclidean", sample_weight=weights)
        D = oracle.euclidean(X)
        check_widths(context, D, labels, weights)
        check_widths(context, D, labels, weights, rows=np.array([N - 2, 7, 3, 7, 150]))


@pytest.mark.usefixtures("always_pruned")
@pytest.mark.parametrize("kind", ["normal", "ties", "far offset", "float32"])
@pytest.mark.parametrize("whitening", ["V", "VI", "singular VI"])
def test_whitened_metrics_are_pruned(whitening, kind, rng):
    X = DATA[kind](rng, 4)
    factor = rng.normal(size=(4, 4 if whitening == "VI" else 2))
    settings = {"metric": "mahalanobis", "metric_params": {"VI": factor @ factor.T}}
    if whitening == "V":
        factor = np.diag([1, 10, 0.1, 3])
        settings = {"metric": "seuclidean", "metric_params": {"V": factor.diagonal() ** -2}}
    whitened = (X - X[0]).astype(float) @ factor
    labels = nearest_seed(whitened, 7)
    check_widths(make_context(X, labels, **settings), oracle.euclidean(whitened), labels)


@pytest.mark.usefixtures("always_pruned")
@pytest.mark.parametrize("offset", [0, 1e15])
@pytest.mark.parametrize("d", [1, 40])
def test_the_first_of_equally_near_clusters_is_the_neighbour(d, offset, rng):
    """On a line, both bounds are met. The middle of every cluster has two nearest clusters."""
    places = (20 * np.arange(9)[:, None] + [-3, -1, 0, 1, 3]).ravel()
    X = np.pad(places[:, None] + offset, ((0, 0), (0, d - 1)))
    labels = rng.permutation(9).repeat(5)
    context = make_context(X, labels, metric="euclidean")
    found = compute_widths(context.distances, context.problem.clustering, context.workers)
    sums = abs(places[:, None] - places) @ (labels[:, None] == np.arange(9))
    expected = np.where(labels[:, None] == np.arange(9), np.inf, sums).argmin(axis=1)
    assert_array_equal(found.neighbor, expected)


@pytest.mark.usefixtures("always_pruned")
@pytest.mark.parametrize("offset", [0, 1e8, 1e15])
@pytest.mark.parametrize("metric", ["euclidean", "seuclidean"])
def test_rounding_rules_out_no_nearest_cluster(metric, offset, rng):
    """Each cluster is copies of one point of a grid, so its bounds are met and many are tied."""
    grid = np.indices((5, 5)).reshape(2, -1).T
    sites = np.vstack([grid, grid + offset + 7])
    labels = np.arange(len(sites)).repeat(3)
    params = {"V": [0.3, 0.3]} if metric == "seuclidean" else None
    weights = rng.uniform(0.1, 1, len(labels))
    context = make_context(
        sites[labels], labels, metric=metric, metric_params=params, sample_weight=weights
    )
    plan = plan_pruning(context.distances, context.problem.clustering, context.workers)
    found = find_candidates(plan.moments, labels, np.arange(len(labels)), context.workers)
    is_candidate = np.zeros((len(labels), len(sites)), bool)
    is_candidate[tuple(found.T)] = True
    assert is_candidate[oracle.euclidean(sites)[labels] == 1].all()
    assert is_candidate.mean() < 0.6


@pytest.mark.usefixtures("always_pruned", "always_parallel")
@pytest.mark.parametrize("weighting", ["none", "relative"])
@pytest.mark.parametrize(("n_jobs", "memory"), [(1, 0.01), (3, 1024), (2, 0.06)])
def test_batches_tasks_and_tiles_change_nothing(n_jobs, memory, weighting, rng):
    X = rng.normal(size=(N, 10))
    labels = np.where(X[:, 0] < 0.8, 2, nearest_seed(X, 9))  # One cluster holds most points.
    labels = np.unique(labels, return_inverse=True)[1]
    weights = WEIGHTS[weighting](rng)
    settings = {"n_jobs": n_jobs, "keywords": {"working_memory": memory}, "sample_weight": weights}
    context = make_context(X, labels, metric="euclidean", **settings)
    for rows in (None, np.arange(N)[::-1]):
        check_widths(context, oracle.euclidean(X), labels, weights, rows)


@pytest.mark.usefixtures("always_pruned")
@pytest.mark.parametrize("backend", ["loky", "dask"])
def test_other_processes_can_prune(backend, blobs):
    X, labels = blobs
    expected = oracle.silhouettes(oracle.euclidean(X), labels)
    if backend == "loky":
        # Every array arrives as a read-only memory map, as those of large data do.
        with joblib.parallel_config("loky", n_jobs=2, max_nbytes=0):
            found = sb.silhouette_samples(X, labels)
    else:
        distributed = pytest.importorskip("distributed")
        client = distributed.Client(processes=False, n_workers=2, dashboard_address=None)
        with client, joblib.parallel_config("dask", n_jobs=2):
            found = sb.silhouette_samples(X, labels)
    assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "seuclidean", "mahalanobis"])
def test_many_clusters_take_a_small_part_of_the_pairs(metric, pairs):
    X, labels = make_blobs(8000, 6, centers=40, random_state=0)
    sb.silhouette_score(X, labels, metric=metric)
    assert sum(pairs) < 0.08 * 8000**2


def test_wide_clusters_get_their_shapes_where_those_pay(pairs):
    """From the centres alone, each point would keep most of these clusters."""
    X, labels = make_blobs(6000, 300, centers=30, cluster_std=4, random_state=0)
    sb.silhouette_score(X, labels, n_jobs=1)
    assert sum(pairs) < 0.1 * 6000**2


@pytest.mark.usefixtures("always_pruned")
@pytest.mark.parametrize("kind", ["ties", "duplicates", "far groups"])
def test_the_centres_alone_change_no_silhouette(kind, rng, monkeypatch):
    """Where the shapes would take too long, pruning goes without them."""
    monkeypatch.setattr("sklearn_silbound._scores.widths.pruned.plan._SHAPES_SHARE", -1)
    X = DATA[kind](rng, 3)
    labels = nearest_seed(X, 8)
    context = make_context(X, labels, metric="euclidean")
    plan = plan_pruning(context.distances, context.problem.clustering, context.workers)
    assert not plan.moments.transverse_radii.any()
    check_widths(context, oracle.euclidean(X), labels)


def test_more_workers_need_a_larger_saving():
    """They share the pairs, but not the calls for each cluster."""
    X, labels = make_blobs(12_000, 16, centers=100, random_state=0)
    for n_jobs, is_pruned in ((1, True), (64, False)):
        context = make_context(X, labels, metric="euclidean", n_jobs=n_jobs)
        plan = plan_pruning(context.distances, context.problem.clustering, context.workers)
        assert (plan is not None) == is_pruned


def test_selected_rows_take_a_small_part_of_the_pairs(pairs):
    X, labels = make_blobs(20_000, 6, centers=40, random_state=0)
    context = make_context(X, labels, metric="euclidean")
    rows = np.arange(0, 20_000, 10)
    compute_widths(context.distances, context.problem.clustering, context.workers, rows)
    assert sum(pairs) < 0.08 * 2000 * 20_000


@pytest.mark.parametrize("case", ["random", "two", "tiny clusters", "few rows", "wide", "sparse"])
def test_pruning_is_not_chosen_where_it_would_be_slower(case, rng):
    X, labels = make_blobs(8000, 6, centers=40, random_state=0)
    if case == "random":
        labels = rng.permutation(labels)
    elif case == "two":
        labels = X[:, 0] > 0
    elif case == "tiny clusters":
        labels = np.arange(8000) // 2
    elif case == "few rows":
        X, labels = X[:500], labels[:500]
    elif case == "wide":
        X = rng.normal(size=(3000, 500))
        labels = X[:, :6].argmax(axis=1)
    else:
        X = sparse.csr_array(X)
    context = make_context(X, labels, metric="euclidean")
    assert plan_pruning(context.distances, context.problem.clustering, context.workers) is None


@pytest.mark.usefixtures("always_pruned")
def test_memory_does_not_grow_with_the_number_of_candidates(rng):
    """Under random labels every cluster is a candidate. Listed at once, they would take 20 MB."""
    X = rng.normal(size=(5000, 2))
    labels = np.arange(5000) % 100
    sb.silhouette_score(X[:200], labels[:200])  # Compiling takes memory too.
    tracemalloc.start()
    sb.silhouette_score(X, labels, working_memory=2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4e6


@pytest.mark.parametrize("d", [3, 40])
def test_rounding_does_not_pick_among_tied_neighbours(d, rng, monkeypatch):
    """Clusters that mirror each other are equally near to the points on the mirror."""
    half = rng.integers(3, size=(100, d)) + np.eye(d)[0]
    on_mirror = rng.integers(3, size=(100, d)) * (1 - np.eye(d)[0])
    mirrored = rng.permutation(half * (1 - 2 * np.eye(d)[0]))
    X = np.vstack([half, mirrored, on_mirror])
    context = make_context(X, np.arange(3).repeat(100), metric="euclidean")
    for pruned_time, rows in product((0, np.inf), (None, np.arange(300))):
        monkeypatch.setattr(THRESHOLDS, "pruned_time", pruned_time)
        found = compute_widths(context.distances, context.problem.clustering, context.workers, rows)
        assert_array_equal(found.neighbor[200:], 0)
