"""No partition of a few points beats a quick ceiling, on any of the paths made for large data.

Each path is reached by lowering `THRESHOLDS`, and each test checks that it was taken.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import cosine_distances

import sklearn_silbound as sb
from sklearn_silbound._bounds import compute_ceilings, points
from sklearn_silbound._core.context import make_context
from sklearn_silbound._core.engine import shortcuts
from sklearn_silbound._core.sampling import Sample
from sklearn_silbound._core.thresholds import THRESHOLDS
from sklearn_silbound._core.validation import Weights
from sklearn_silbound._scores.widths import methods

ROUNDING = 1e-11
N_ROWS = 6

# ---------------------------------------------------------------------------------------- the data

WEIGHTS = {
    "none": lambda rng: np.ones(N_ROWS),
    "counts": lambda rng: rng.permutation([1.0, 1, 1, 1, 1, 2]),
    "large counts": lambda rng: rng.permutation([1.0, 2, *rng.integers(1, 9000, 4)]),
    "huge counts": lambda rng: rng.permutation([1, 3, *np.ceil(10 ** rng.uniform(9, 15, 4))]),
    "relative": lambda rng: rng.uniform(0.2, 4, N_ROWS) * 10.0 ** rng.integers(-90, 9),
    "relative, near 1": lambda rng: rng.permutation([0.25, 0.5, 0.5, 0.75, 1, 1]),
    "relative, all scales": lambda rng: 10 ** rng.uniform(-30, 12, N_ROWS),
}
COUNTS = ["none", "counts", "large counts"]
KINDS = ["copies", "groups", "russellrao", "zero rows", "given", "given, asymmetric"]


def draw_data(kind, rng):
    """Return X, its metric, and its distances, whose diagonal is that from a row to a copy."""
    with_copies = rng.permutation([0, 0, 1, 1, 2, rng.integers(4)])
    if kind == "copies":
        X = rng.choice([0.0, 1, 2, 3, 20, 21], 4, replace=False)[with_copies, None]
        return X, "euclidean", oracle.euclidean(X)
    if kind == "groups":
        X = rng.normal(size=(N_ROWS, 40)) + 30 * rng.integers(2, size=(N_ROWS, 1))
        return X, "euclidean", oracle.euclidean(X)
    if kind == "russellrao":
        X = (rng.random((4, 5)) < 0.7)[with_copies]
        return X, "russellrao", cdist(X, X, "russellrao")
    if kind == "zero rows":
        X = np.array([[0.0, 0], [1, 0], [3, 4], [-1, 0]])[with_copies]
        return X, "cosine", cosine_distances(X, X.copy()).round(12)
    D = oracle.awkward_distances(rng, N_ROWS, rng.choice([1, 5] if kind == "given" else [2, 3]))
    return D, "precomputed", D


class Partitions(NamedTuple):
    """Every clustering of some points, with each point's silhouette and each cluster's weight."""

    labels: np.ndarray
    widths: np.ndarray
    sizes: np.ndarray
    asw: np.ndarray
    macro: np.ndarray

    @property
    def n_clusters(self):
        return (self.sizes > 0).sum(axis=1)

    @property
    def smallest(self):
        return np.where(self.sizes > 0, self.sizes, np.inf).min(axis=1)


def all_partitions(D, weights, counted):
    """Score every partition of the rows by the definition, with no subtraction of sums."""
    n = len(D)
    labels = np.array(oracle.partitions(n))
    member = labels[:, :, None] == np.arange(n - 1)
    sizes = np.einsum("pic,i->pc", member, weights)
    # mates[p, i, j] is the weight that row j has among the mates of a point of row i.
    others = np.where(np.eye(n), (weights - 1) * counted, weights)
    mates = (labels[:, :, None] == labels[:, None]) * others
    with np.errstate(invalid="ignore"):
        a = (mates * D).sum(axis=2) / mates.sum(axis=2)
        means = D @ (member * weights[:, None] / sizes[:, None])
        b = np.nanmin(np.where(member, np.nan, means), axis=2)
        widths = np.nan_to_num((b - a) / np.maximum(a, b))
        macro = np.nanmean(np.einsum("pic,pi->pc", member, widths * weights) / sizes, axis=1)
    return Partitions(labels, widths, sizes, widths @ weights / weights.sum(), macro)


class Case(NamedTuple):
    X: np.ndarray
    metric: str
    weights: np.ndarray
    counted: bool
    of_rows: Partitions
    #: A few counted points are written out, so that copies can part. `rows` holds each one's row.
    of_points: Partitions
    rows: np.ndarray

    @property
    def settings(self):
        return {"metric": self.metric, "sample_weight": self.weights}


@cache
def make_case(kind, weighting, seed):
    rng = np.random.default_rng([seed, KINDS.index(kind), list(WEIGHTS).index(weighting)])
    X, metric, D = draw_data(kind, rng)
    weights = WEIGHTS[weighting](rng)
    counted = not weighting.startswith("relative")
    of_rows = of_points = all_partitions(D, weights, counted)
    rows = np.arange(N_ROWS)
    if weighting == "counts":
        rows = rows.repeat(weights.astype(int))
        of_points = all_partitions(D[np.ix_(rows, rows)], np.ones(len(rows)), counted)
    return Case(X, metric, weights, counted, of_rows, of_points, rows)


def cases(weighting):
    return [make_case(kind, weighting, seed=0) for kind in KINDS]


def telling_partitions(partitions):
    """Return the positions of the best partition of all, of two clusters, and of even halves."""
    in_two = np.where(partitions.n_clusters == 2, partitions.asw, -np.inf)
    return {partitions.asw.argmax(), in_two.argmax(), partitions.smallest.argmax()}


def minimum_sizes(case):
    """Yield values of min_cluster_size that some partition only just meets, with their weights."""
    yield 1, 0
    partitions = case.of_points
    for size in {partitions.smallest[p] for p in telling_partitions(partitions)}:
        yield min(size / case.weights.sum(), 0.5), size
        if case.counted:
            yield int(size), size


# --------------------------------------------------------------------------------------- the paths

SEARCHED = {"sort_free": 0}
MERGED = {"merge_copies": 0, "cost_of_weights": 0}
TRIANGLE = {"triangle": 0, "triangle_per_cluster": 0}
STORED = {"store_triangle": 0, "slow_distance": 0, "triangle_band": 4}
#: For each path: its thresholds, the function that marks it, and the weights that can take it.
PATHS = {
    "sort-free": (SEARCHED, "search_ceilings", COUNTS),
    "sort-free with splits": (SEARCHED | {"short_interval": 1}, "search_ceilings", COUNTS),
    "sort-free gives up": (SEARCHED | {"short_interval": 1, "most_passes": 0}, "gave up", COUNTS),
    "sorted": ({"sorted_min_sizes": 0}, "plain_gains", ["none"]),
    "weighted": ({"sorted_min_sizes": 0}, "weighted_gains", list(WEIGHTS)[1:]),
    "uneven counts": ({"buckets": 0}, "weighted_gains", ["huge counts"]),
    "buckets": ({"buckets": 0}, "bucket_gains", COUNTS),
    "merged": (MERGED, "distinct", [*COUNTS, "huge counts"]),
    "merged buckets": (MERGED | {"buckets": 0}, "distinct", COUNTS),
    "stored": (STORED, "_make_band", ["none", "counts", "relative, all scales"]),
    "merged and stored": (MERGED | STORED, "_make_band", ["none", "relative"]),
}
ROUTES = [(path, weighting) for path in PATHS for weighting in PATHS[path][2]]
#: Sampled rows are neither merged nor stored, and get no ceiling for a number of clusters.
SAMPLED_ROUTES = [route for route in ROUTES if route[0].startswith(("sort", "weighted"))]


@pytest.fixture
def taken(monkeypatch):
    """The set of the names of the marking functions that have been called."""
    names = set()

    def watch(owner, name):
        function = getattr(owner, name)

        def watched(*args):
            result = function(*args)
            names.add(name)
            if name == "search_ceilings" and np.isnan(result).any():
                names.add("gave up")
            return result

        monkeypatch.setattr(owner, name, watched)

    for name in ("search_ceilings", "plain_gains", "weighted_gains", "bucket_gains"):
        watch(points, name)
    for name in ("centroid_widths", "column_widths", "triangle_widths", "pruned_widths"):
        watch(methods, name)
    watch(methods, "row_widths")
    watch(shortcuts, "distinct")
    watch(shortcuts, "_make_band")
    return names


def lower(monkeypatch, thresholds):
    for name, value in thresholds.items():
        monkeypatch.setattr(THRESHOLDS, name, value)


@pytest.fixture
def path(request, monkeypatch, taken):
    """Lower the thresholds of a path, and return a function that tells whether it was taken."""
    thresholds, mark, _ = PATHS[request.param]
    lower(monkeypatch, thresholds)
    return lambda: mark in taken


# ------------------------------------------------------------------------------------ the ceilings


def check_functions(case):
    partitions = case.of_points
    for min_cluster_size, least in minimum_sizes(case):
        allowed = partitions.smallest >= least
        limits = {"min_cluster_size": min_cluster_size, **case.settings}
        ceilings = sb.silhouette_bound_samples(case.X, **limits)[case.rows]
        assert (partitions.widths[allowed] <= ceilings + ROUNDING).all()
        for max_clusters in (2, 3):
            best = partitions.asw[allowed & (partitions.n_clusters <= max_clusters)].max()
            bound = sb.silhouette_bound(case.X, max_clusters=max_clusters, **limits)
            assert best <= bound + ROUNDING

    sorted_sizes = np.sort(partitions.sizes, axis=1)
    for sizes in sorted_sizes[list(telling_partitions(partitions))]:
        allowed = (sorted_sizes == sizes).all(axis=1)
        limits = {"cluster_sizes": sizes[sizes > 0], **case.settings}
        bound = sb.silhouette_bound(case.X, max_clusters=np.count_nonzero(sizes), **limits)
        assert partitions.asw[allowed].max() <= bound + ROUNDING
        macro = sb.silhouette_bound(case.X, average="macro", **limits)
        assert partitions.macro[allowed].max() <= macro + ROUNDING


def check_report(report, case, position):
    partitions = case.of_points
    assert report.asw == pytest.approx(case.of_rows.asw[position], abs=ROUNDING)
    assert partitions.asw.max() <= report.bound + ROUNDING
    no_more_clusters = partitions.n_clusters <= case.of_rows.n_clusters[position]
    assert partitions.asw[no_more_clusters].max() <= report.bound_k + ROUNDING
    no_smaller_cluster = partitions.smallest >= case.of_rows.smallest[position]
    assert partitions.asw[no_smaller_cluster].max() <= report.bound_m + ROUNDING


def check_reports(case):
    positions = list(telling_partitions(case.of_rows))
    fitted = sb.SilhouetteBound(metric=case.metric).fit(case.X, sample_weight=case.weights)
    for position in positions:
        check_report(fitted.evaluate(case.of_rows.labels[position]), case, position)
    runs = {str(position): case.of_rows.labels[position] for position in positions}
    comparison = sb.compare_clusterings(case.X, runs, **case.settings)
    for report, position in zip(comparison, positions, strict=True):
        check_report(report, case, position)


@pytest.mark.parametrize(("path", "weighting"), ROUTES, indirect=["path"])
def test_no_partition_beats_the_functions(path, weighting):
    for case in cases(weighting):
        check_functions(case)
    assert path()


@pytest.mark.parametrize(("path", "weighting"), ROUTES, indirect=["path"])
def test_no_partition_beats_a_report_or_a_comparison(path, weighting):
    for case in cases(weighting):
        check_reports(case)
    assert path()


@pytest.mark.parametrize(("path", "weighting"), SAMPLED_ROUTES, indirect=["path"])
def test_no_partition_beats_the_ceilings_of_sampled_rows(path, weighting):
    rows = np.array([1, 2, 5])
    sample = Sample(rows, np.arange(3), Weights(3), population=N_ROWS)
    for case in cases(weighting):
        partitions = case.of_rows
        for min_cluster_size, least in minimum_sizes(case):
            context = make_context(case.X, min_cluster_size=min_cluster_size, **case.settings)
            ceilings = compute_ceilings(context, sample).points
            widths = partitions.widths[partitions.smallest >= least][:, rows]
            assert (widths <= ceilings + ROUNDING).all()
            assert_allclose(ceilings, compute_ceilings(context).points[rows], atol=ROUNDING)
    assert path()


@pytest.mark.parametrize("short_interval", [1, 64])
@pytest.mark.parametrize("weighting", WEIGHTS)
def test_no_partition_beats_the_ceiling_of_a_joining_point(weighting, short_interval, monkeypatch):
    lower(monkeypatch, {"short_interval": short_interval})
    for case in cases(weighting):
        if case.metric != "euclidean":
            continue
        new = case.X[:1] + 0.25
        new_weight = 1 if case.counted else case.weights.mean()
        D = oracle.euclidean(np.vstack([case.X, new]))
        partitions = all_partitions(D, np.append(case.weights, new_weight), case.counted)
        for min_cluster_size, least in minimum_sizes(case):
            fitted = sb.SilhouetteBound(min_cluster_size=min_cluster_size)
            [ceiling] = fitted.fit(case.X, sample_weight=case.weights).score_samples(new)
            assert partitions.widths[partitions.smallest >= least, -1].max() <= ceiling + ROUNDING


# -------------------------------------------------------------------------------------- the scores

CENTROIDS = {"centroids": 0, "centroids_per_cluster": 0}
COLUMNS = {"sorted_columns": 0, "sorted_columns_per_cluster": 0}
PRUNED = {"pruned_time": np.inf}
#: For each method: its thresholds, the function that marks it, and data that it takes.
METHODS = {
    "centroids": (CENTROIDS, "centroid_widths", "copies", "sqeuclidean", np.array),
    "centroids, zero rows": (CENTROIDS, "centroid_widths", "zero rows", "cosine", np.array),
    "sparse centroids": (CENTROIDS, "centroid_widths", "zero rows", "cosine", sparse.csr_array),
    "columns": (COLUMNS, "column_widths", "copies", "cityblock", np.array),
    "merged columns": (COLUMNS | MERGED, "column_widths", "copies", "cityblock", np.array),
    "pruned": (PRUNED, "pruned_widths", "groups", "euclidean", np.array),
    "merged and pruned": (PRUNED | MERGED, "pruned_widths", "copies", "euclidean", np.array),
    "triangle": (TRIANGLE, "triangle_widths", "groups", "euclidean", np.array),
    "merged triangle": (TRIANGLE | MERGED, "triangle_widths", "russellrao", "russellrao", np.array),
    "rows": ({}, "row_widths", "given, asymmetric", "precomputed", np.array),
}


@pytest.mark.parametrize("weighting", ["none", "huge counts", "relative, all scales"])
@pytest.mark.parametrize("method", METHODS)
def test_each_method_scores_every_partition(method, weighting, monkeypatch, taken, rng):
    thresholds, mark, kind, metric, wrap = METHODS[method]
    lower(monkeypatch, thresholds)
    X, _, D = draw_data(kind, rng)
    if metric == "sqeuclidean":
        D = D**2
    weights = WEIGHTS[weighting](rng)
    counted = not weighting.startswith("relative")
    partitions = all_partitions(D, weights, counted)
    found = [
        sb.silhouette_samples(wrap(X), labels, metric=metric, sample_weight=weights)
        for labels in partitions.labels
    ]
    assert_allclose(found, partitions.widths, rtol=0, atol=1e-9)
    assert mark in taken
    assert ("distinct" in taken) == method.startswith("merged")
