"""Whole weights count rows, and others are relative."""

from itertools import product

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose
from oracle import ASW, UB, L, P
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering

import sklearn_silbound as sb

W = np.array([3, 1, 2, 1, 4, 1])


def test_known_values():
    assert sb.silhouette_score(P, L, sample_weight=W) == pytest.approx(0.850835, abs=1e-6)
    assert sb.silhouette_bound(P, sample_weight=W) == pytest.approx(0.958886, abs=1e-6)
    bound = sb.silhouette_bound(P, sample_weight=W, min_cluster_size=5)
    assert bound == pytest.approx(0.879640, abs=1e-6)


@pytest.mark.parametrize("factor", [1 / 12, 1.5, 1000.5])
def test_the_scale_of_relative_weights_changes_nothing(factor):
    assert sb.silhouette_score(P, L, sample_weight=W * factor) == pytest.approx(0.778569, abs=1e-6)

    def ceilings(weights):
        fitted = sb.SilhouetteBound(min_cluster_size=0.3, max_clusters=2)
        fitted.fit(P, sample_weight=weights)
        return [fitted.upper_bound_, *fitted.score_samples([[5], [1]])]

    assert_allclose(ceilings(W * factor), ceilings(W / 7), atol=1e-9)


def test_the_kind_of_the_weights_is_decided_before_any_row_is_left_out():
    """Without the noise, these weights would all be whole."""
    X, labels, weights = [*P, [99]], [*L, -1], [*W, 0.5]
    report = sb.SilhouetteBound().fit(X, sample_weight=weights).evaluate(labels)
    assert report.clustered_asw == pytest.approx(0.778569, abs=1e-6)


def test_survey_weights_that_sum_to_a_population_pick_the_same_k(wine, rng):
    shares = rng.dirichlet(np.full(len(wine), 4))
    runs = {"ward": AgglomerativeClustering()}
    for total in (1, 1e6):
        settings = {"n_clusters": range(2, 41), "sample_weight": total * shares}
        assert sb.compare_clusterings(wine, runs, **settings).best.n_clusters == 3


def test_copies_of_rows_with_relative_weights_do_not_beat_the_ceiling():
    X = np.repeat(np.r_[0:125, 500, 1000:1125], 6)[:, None]
    halves, weights = np.arange(len(X)) < len(X) / 2, np.full(len(X), 1.5)
    asw = sb.silhouette_score(X, halves, sample_weight=weights)
    assert 0.9 < asw <= sb.silhouette_bound(X, sample_weight=weights, min_cluster_size=0.5)


@pytest.mark.parametrize("weight", [1e-90, 0.1, 1 / 3, 1, 2.5])
def test_equal_relative_weights_change_nothing(weight):
    equal = {"sample_weight": np.full(6, weight)}
    assert sb.silhouette_score(P, L, **equal) == pytest.approx(ASW, abs=1e-6)
    assert sb.silhouette_bound(P, **equal) == pytest.approx(UB, abs=1e-6)
    for limits in ({"max_clusters": 3}, {"min_cluster_size": 0.5}):
        expected = sb.silhouette_bound(P, **limits)
        assert sb.silhouette_bound(P, **limits, **equal) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    "weights", [-W, W * np.nan, W * 0, W[:5], np.ones((6, 2)), W * np.inf, list("abcdef")]
)
def test_bad_weights(weights):
    for call in (sb.silhouette_score, sb.estimate_silhouette, sb.SilhouetteBound().fit):
        with pytest.raises(ValueError, match="sample_weight"):
            call(P, L, sample_weight=weights)


def figures(X, labels, metric, sizes, **weights):
    fitted = sb.SilhouetteBound(metric=metric, min_cluster_size=3).fit(X, **weights)
    report, settings = fitted.evaluate(labels), {"metric": metric, **weights}
    return [
        *(getattr(report, name) for name in ("asw", "macro_asw", "bound", "bound_k", "bound_m")),
        *(report.gap, report.coverage, report.negative_share, report.min_cluster_size),
        *(sb.silhouette_score(X, labels, average=a, **settings) for a in ("micro", "macro")),
        *(sb.silhouette_bound(X, min_cluster_size=m, **settings) for m in (1, 7, 0.3)),
        *(sb.silhouette_bound(X, max_clusters=K, **settings) for K in (2, 9, 60)),
        sb.silhouette_bound(X, cluster_sizes=sizes, max_clusters=4, **settings),
        sb.silhouette_bound(X, cluster_sizes=sizes, average="macro", **settings),
        sb.estimate_silhouette(X, labels, **settings).ratio.value,
        *fitted.score_samples(np.ones((1, 9))),
    ]


@pytest.mark.filterwarnings("ignore:Data was converted")
@pytest.mark.parametrize("n", [30, 300])
@pytest.mark.parametrize(
    ("metric", "wrap"),
    [
        *product(["euclidean", "cosine", "cityblock"], [np.array, sparse.csr_array]),
        *product(["seuclidean", "mahalanobis", "russellrao", "canberra"], [np.array]),
    ],
)
def test_whole_weights_equal_repeated_rows(rng, metric, wrap, n):
    X, labels = rng.integers(3, size=(n, 9)) * rng.random(9), rng.integers(-1, 3, size=n)
    X[2], weights = 0, np.append([1, 1, 4], rng.integers(5, size=n - 3))
    rows = np.repeat(np.arange(n), weights)
    sizes = [1, 12, len(rows) - 13]
    found = figures(wrap(X), labels, metric, sizes, sample_weight=weights)
    assert_allclose(found, figures(wrap(X[rows]), labels[rows], metric, sizes), rtol=0, atol=1e-9)
    samples = sb.silhouette_samples(wrap(X), labels, metric=metric, sample_weight=weights)
    repeated = sb.silhouette_samples(wrap(X[rows]), labels[rows], metric=metric)
    assert_allclose(samples[rows], repeated, rtol=0, atol=1e-9)
    assert not samples[weights == 0].any()


def test_a_dropped_row_may_hold_anything():
    X, weights = np.vstack([P, [[np.nan]]]), [1, 1, 1, 1, 1, 1, 0]
    assert sb.silhouette_score(X, [*L, 7], sample_weight=weights) == pytest.approx(ASW, abs=1e-6)
    assert sb.silhouette_bound(X, sample_weight=weights) == pytest.approx(UB, abs=1e-6)


FRACTIONS = {
    "light": lambda rng: rng.uniform(0.05, 1, 6),
    "mixed": lambda rng: rng.uniform(0.2, 4, 6),
    "heavy": lambda rng: rng.uniform(1, 50, 6),
    "all scales": lambda rng: 10.0 ** rng.uniform(-30, 8, 6),
}


@pytest.mark.parametrize(
    ("kind", "seed"),
    [("light", 0), ("mixed", 1), ("heavy", 3), ("all scales", 0), ("all scales", 1)],
)
def test_no_partition_beats_a_ceiling_with_fractional_weights(kind, seed):
    rng = np.random.default_rng(seed)
    weights, matrix = FRACTIONS[kind](rng), rng.random((6, 6)) ** 3 * (1 - np.eye(6))
    if seed % 2:
        matrix = oracle.euclidean(rng.integers(5, size=(6, 1)) ** 2)
    settings = {"metric": "precomputed", "sample_weight": weights}
    for labels in oracle.partitions(6):
        samples, sizes = oracle.silhouettes(matrix, labels, weights), np.bincount(labels, weights)
        assert_allclose(sb.silhouette_samples(matrix, labels, **settings), samples, atol=1e-9)
        asw, share = np.average(samples, weights=weights), min(sizes.min() / sizes.sum(), 0.5)
        for limits in ({}, {"min_cluster_size": share}, {"cluster_sizes": sizes}):
            ceilings = sb.silhouette_bound_samples(matrix, **limits, **settings)
            assert (samples <= ceilings + 1e-9).all()
            bound = sb.silhouette_bound(matrix, max_clusters=len(sizes), **limits, **settings)
            assert asw <= bound + 1e-9
        macro = np.mean(np.bincount(labels, weights * samples) / sizes)
        assert macro <= sb.silhouette_bound(matrix, average="macro", **limits, **settings) + 1e-9


def test_weighted_estimates_cover_the_truth(rng):
    X, weights = rng.normal(size=(400, 2)), rng.pareto(1.5, 400)
    labels = np.where(X[:, 1] > 1.5, -1, X[:, 0] > 0)
    report = sb.SilhouetteBound().fit(X, sample_weight=weights).evaluate(labels)
    settings = {"sample_size": 60, "sample_weight": weights}
    runs = [sb.estimate_silhouette(X, labels, random_state=s, **settings) for s in range(60)]
    for name in ("asw", "bound"):
        truth, parts = getattr(report, name), [getattr(run, name) for run in runs]
        assert np.mean([part.low <= truth <= part.high for part in parts]) >= 0.95
        assert np.mean([part.value for part in parts]) == pytest.approx(truth, abs=0.015)


def test_a_share_is_rounded_up_but_not_by_rounding(rng):
    X = rng.random((100, 2))
    for share, count in ((0.07, 7), (np.float32(0.07), 7), (0.071, 8), (0.001, 1), (0.5, 50)):
        expected = sb.silhouette_bound(X, min_cluster_size=count)
        assert sb.silhouette_bound(X, min_cluster_size=share) == expected


def test_a_long_sum_of_weights_does_not_round_a_light_outlier_away(rng):
    """Added up one by one, 100,000 weights of 0.1 exceed their total by two parts in 1e12."""
    X = np.append(rng.random(100_000), 1e6)[:, None]
    settings = {"sample_weight": np.append(np.full(100_000, 0.1), 1e-20), "sample_size": 3}
    estimate = sb.estimate_silhouette(X, X[:, 0] > 1, random_state=0, **settings)
    assert 0.999999 < estimate.asw.value <= estimate.bound.value + 1e-12


def test_a_light_row_is_not_lost_beside_huge_counts(rng):
    """The first point sees all others at about one distance, and the last a little farther."""
    for _ in range(100):
        from_first = np.array([0, *(1 + 0.004 * rng.random(6)), 1.007])
        matrix = (from_first[:, None] + from_first) * (1 - np.eye(8))
        counts = [1, *np.ceil(5e14 * rng.random(3)), *rng.integers(1, 40, size=4)]
        settings = {"metric": "precomputed", "sample_weight": counts}
        width = sb.silhouette_samples(matrix, np.arange(8) == 7, **settings)[0]
        assert 0.002 < width <= sb.silhouette_bound_samples(matrix, **settings)[0] + 1e-12


def test_a_smallest_cluster_that_happens_to_weigh_1_is_a_limit():
    weights = np.array([0.25, 0.25, 0.5, 0.5, 0.5, 0.25])
    reports = [sb.SilhouetteBound().fit(P, sample_weight=weights * f).evaluate(L) for f in (1, 3)]
    assert reports[0].bound_m == pytest.approx(reports[1].bound_m, abs=1e-9)
    assert reports[0].bound_m < reports[0].bound - 0.01
