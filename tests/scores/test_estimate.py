import numpy as np
import oracle
import pytest
from sklearn.datasets import make_blobs

import sklearn_silbound as sb
from sklearn_silbound._core.sampling import sample_if_fewer
from sklearn_silbound._core.validation import check_problem
from sklearn_silbound._scores.estimate import mean_limits

POPULATIONS = {
    "coin": lambda rng, n: rng.random(n) < 0.5,
    "rare zeros": lambda rng, n: rng.random(n) > 0.01,
    "rare ones": lambda rng, n: rng.random(n) < 0.002,
    "skewed": lambda rng, n: rng.beta(0.2, 5, n),
    "narrow": lambda rng, n: rng.normal(0.7, 0.01, n),
}


@pytest.mark.parametrize("size", [1, 20, 300, 2900])
@pytest.mark.parametrize("kind", POPULATIONS)
def test_limits_cover_the_mean(rng, kind, size):
    population = POPULATIONS[kind](rng, 3000) * 1.0
    samples = [rng.permutation(population)[:size] for _ in range(120)]
    low, high = np.transpose([mean_limits(sample, 3000, 0, 0.1) for sample in samples])
    assert np.mean((low <= population.mean()) & (population.mean() <= high)) >= 0.9


@pytest.mark.parametrize("kind", POPULATIONS)
def test_limits_are_tighter_than_empirical_bernstein(rng, kind):
    values, log = POPULATIONS[kind](rng, 2000) * 1.0, np.log(4 / 0.05)
    low, high = mean_limits(values, 10**6, 0, 0.05)
    assert (high - low) / 2 < np.sqrt(2 * values.var(ddof=1) * log / 2000) + 7 * log / (3 * 1999)


@pytest.mark.parametrize("skewed", [False, True])
def test_estimates_are_unbiased_and_covered(rng, skewed):
    X, labels = make_blobs([560, 35, 5], 3, cluster_std=2, random_state=0)
    if skewed:
        X, labels[:40] = X * rng.lognormal(size=(600, 1)), -1
    report = sb.SilhouetteBound().fit(X).evaluate(labels)
    runs = [sb.estimate_silhouette(X, labels, sample_size=60, random_state=s) for s in range(100)]
    for name in ("asw", "bound", "ratio"):
        truth, parts = getattr(report, name), [getattr(run, name) for run in runs]
        assert np.mean([part.low <= truth <= part.high for part in parts]) >= 0.95
        values = [part.value for part in parts]
        assert abs(np.mean(values) - truth) < 4 * np.std(values) / 10


def drawn_rows(X, labels, size, seed):
    return sample_if_fewer(check_problem(X, "euclidean", None, labels=labels), size, seed).rows


def test_sampled_rows_are_exact_against_all_points(iris):
    labels = np.arange(150) // 50
    matrix = oracle.euclidean(iris)
    rows = drawn_rows(iris, None, 20, 4)
    for X, metric in ((iris, "euclidean"), (matrix, "precomputed")):
        settings = {"sample_size": 20, "random_state": 4, "metric": metric, "min_cluster_size": 5}
        estimate = sb.estimate_silhouette(X, labels, **settings)
        assert estimate.asw.value == pytest.approx(oracle.silhouettes(matrix, labels)[rows].mean())
        assert estimate.bound.value == pytest.approx(oracle.ceilings(matrix, 5)[rows].mean())
        assert sb.estimate_silhouette(X, **settings).bound == estimate.bound


def test_a_whole_sample_is_exact():
    estimate = sb.estimate_silhouette(oracle.P, oracle.L, sample_size=6)
    for part in (estimate.asw, estimate.bound, estimate.ratio):
        assert part.low == part.value == part.high
    assert "asw   0.771 (0.771 to 0.771)" in str(estimate)
    assert sb.estimate_silhouette(oracle.P).asw is None


def test_noise_does_not_move_the_other_sampled_rows():
    X, labels = np.arange(100)[:, None], np.arange(100) % 4 - 1
    members = np.flatnonzero(labels >= 0)
    plain, noisy = drawn_rows(X, None, 30, 0), members[drawn_rows(X, labels, 30, 0)]
    assert set(plain) & set(members) <= set(noisy)


@pytest.mark.parametrize("bad", [{"confidence": 95}, {"confidence": 0}, {"sample_size": 0.5}])
def test_bad_settings(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        sb.estimate_silhouette(oracle.P, **bad)


@pytest.mark.parametrize("kind", ["none", "counts", "relative"])
def test_each_cluster_has_its_true_size_and_limits_on_its_mean(rng, kind):
    X, codes = make_blobs([1500, 700, 250, 12], 3, cluster_std=3, random_state=0)
    labels = np.array(["big", "middle", "rare", "tiny"], object)[codes]
    labels[:30] = -1
    weights = {"none": None, "counts": rng.integers(3, size=len(X)), "relative": rng.random(len(X))}
    settings = {"sample_weight": weights[kind]}
    truth = sb.silhouette_report(X, labels, bounds=False, **settings).clusters()
    tables = [
        sb.estimate_silhouette(X, labels, sample_size=200, random_state=s, **settings).clusters()
        for s in range(20)
    ]
    for table in tables:
        assert list(table) == ["size", "silhouette", "low", "high"]
        assert table["size"].equals(truth["size"])
        assert table.loc["tiny"][1:].tolist() == pytest.approx([truth.silhouette["tiny"]] * 3)
    covered = [truth.silhouette.between(t.low - 1e-12, t.high + 1e-12) for t in tables]
    assert np.mean(covered) >= 0.95
    means = np.mean([table.silhouette for table in tables], axis=0)
    np.testing.assert_allclose(means, truth.silhouette, atol=0.03)


def test_clusters_of_an_exact_estimate_and_of_none():
    table = sb.estimate_silhouette(oracle.P, oracle.L).clusters()
    widths = oracle.silhouettes(oracle.D, oracle.L)
    assert table.high.tolist() == pytest.approx([widths[:3].mean(), widths[3:].mean()])
    with pytest.raises(ValueError, match="with labels"):
        sb.estimate_silhouette(oracle.P).clusters()
