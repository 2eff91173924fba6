"""The limit on the largest cluster, in the ceiling, the search, the verdict and the scorer."""

import numpy as np
import oracle
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import silhouette_score

import sklearn_silbound as sb
from sklearn_silbound._search.limits import SIZES

LOPSIDED = make_blobs([150, 25, 25], centers=[[0, 0], [30, 0], [0, 30]], random_state=0)[0]


def partitions(n, k):
    """Yield each partition of n points into exactly k clusters."""
    labellings = [[0]]
    for _ in range(n - 1):
        labellings = [[*one, c] for one in labellings for c in range(min(max(one) + 2, k))]
    return (np.array(one) for one in labellings if max(one) == k - 1)


def slow_asw(D, labels, weights):
    widths = []
    for i, own in enumerate(labels):
        mates = (labels == own) & (np.arange(len(D)) != i)
        if not mates.any():
            widths.append(0)
            continue
        a = np.average(D[i, mates], weights=weights[mates])
        others = (labels == other for other in set(labels) - {own})
        b = min(np.average(D[i, members], weights=weights[members]) for members in others)
        widths.append((b - a) / (max(a, b) or 1))
    return np.average(widths, weights=weights)


@pytest.mark.parametrize("kind", ["plain", "counts", "relative"])
@pytest.mark.parametrize("seed", range(6))
def test_no_partition_within_the_limit_beats_the_ceiling(kind, seed):
    random = np.random.default_rng(seed)
    k = 2 + seed % 2
    X = random.lognormal(size=(6 if kind == "counts" else 8, 2))
    weights = {
        "plain": np.ones(len(X)),
        "counts": random.permutation([2, 2, 1, 1, 1, 1]),
        "relative": random.uniform(0.5, 1.5, len(X)),
    }[kind]
    share = 0.65 if k == 2 else 0.51
    limits = {"min_cluster_size": 0.2 if kind == "relative" else 0.1, "max_cluster_size": share}
    found = sb.certify_silhouette(X, k, sample_weight=weights, tol=0, max_iter=5, **limits)
    assert max(found.cluster_sizes) <= found.max_cluster_size <= share * weights.sum() + 1e-12

    if kind == "counts":  # The ceiling also holds where the copies of a row are parted.
        X, weights = X.repeat(weights, axis=0), np.ones(8)
    D = oracle.euclidean(X)
    best = max(
        slow_asw(D, labels, weights)
        for labels in partitions(8, k)
        if np.bincount(labels, weights).max() <= share * weights.sum()
        and np.bincount(labels, weights).min() >= found.min_cluster_size
    )
    assert found.asw - 1e-9 <= best <= found.bound
    assert found.bound < found.bound_k


def test_the_limit_lowers_the_ceiling_under_a_lopsided_clustering():
    free = sb.SilhouetteClustering(3, random_state=0).fit(LOPSIDED)
    found = sb.certify_silhouette(LOPSIDED, 3, max_cluster_size=100, max_iter=3)
    assert found.asw <= found.bound < free.asw_
    assert "3 clusters of 100 points or less" in str(found)
    with pytest.warns(UndefinedMetricWarning, match="over max_cluster_size=100"):
        assert np.isnan(sb.SilhouetteScorer(certificate=found)(free, LOPSIDED))


@pytest.mark.parametrize(("small", "medium"), [(640, 5000), (40, 5000), (40, 100)])
@pytest.mark.parametrize("init", ["auto", KMeans(3, random_state=0)])
def test_the_search_keeps_to_the_limit_on_every_path(monkeypatch, small, medium, init):
    monkeypatch.setattr(SIZES, "small", small)
    monkeypatch.setattr(SIZES, "medium", medium)
    settings = {"min_cluster_size": 10, "max_cluster_size": 0.4, "init": init}
    model = sb.SilhouetteClustering(3, random_state=0, **settings).fit(LOPSIDED)
    assert 10 <= np.bincount(model.labels_).min() <= np.bincount(model.labels_).max() <= 80
    assert model.asw_ == pytest.approx(silhouette_score(LOPSIDED, model.labels_))
    assert model.asw_ > 0.1


def test_full_clusters_swap_their_points():
    X, labels = make_blobs([30, 30], centers=[[0, 0], [20, 0]], shuffle=False, random_state=0)
    start = labels.copy()
    start[[0, -1]] = start[[-1, 0]]
    model = sb.SilhouetteClustering(init=start, min_cluster_size=1, max_cluster_size=30).fit(X)
    assert (model.labels_ == labels).all()


def test_limits_that_cannot_be_met_are_refused():
    with pytest.raises(ValueError, match="That takes 4 clusters"):
        sb.certify_silhouette(LOPSIDED, 3, max_cluster_size=60)
    with pytest.raises(ValueError, match="under min_cluster_size"):
        sb.SilhouetteClustering(min_cluster_size=50, max_cluster_size=40).fit(LOPSIDED)
    with pytest.raises(ValueError, match="max_cluster_size must be"):
        sb.certify_silhouette(LOPSIDED, 3, max_cluster_size=1.5)
    with pytest.raises(ValueError, match="over max_cluster_size=100"):
        sb.assess_clustering(LOPSIDED, KMeans(3, random_state=0), max_cluster_size=100)


@pytest.mark.parametrize(("sizes", "limit"), [([20, 20, 20], 30), ([50, 10], 55)])
def test_a_verdict_names_its_automatic_limit_wherever_it_prints_the_ceiling(sizes, limit):
    X, labels = make_blobs(sizes, center_box=(-50, 50), random_state=0)
    verdict = sb.assess_clustering(X, labels)
    assert verdict.certificate.max_cluster_size == limit
    for result in verdict, verdict.report, verdict.certificate:
        assert f" to {limit} points" in str(result)
    free = sb.assess_clustering(X, labels, max_cluster_size=None)
    assert free.certificate.max_cluster_size is None
