"""The verdict: its labels, and its sentences against its figures."""

import math
import pickle
import re

import numpy as np
import oracle
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import DBSCAN, HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import sklearn_silbound as sb

FAR = [[0, 0], [30, 0], [0, 30]]


@pytest.fixture
def quick_ceiling(monkeypatch):
    """Leave the tuning out, so that a verdict without a time limit is quick and repeats."""
    certify = sb._assess.function.certify

    def untuned(context, ks, limits, *args):
        return certify(context, ks, limits._replace(rounds=0), *args)

    monkeypatch.setattr(sb._assess.function, "certify", untuned)


pytestmark = pytest.mark.usefixtures("quick_ceiling")


def assess(X, labels, **params):
    return sb.assess_clustering(X, labels, **{"max_time": None} | params)


def kmeans(k):
    return KMeans(k, n_init=2, random_state=0)


def miscut(sizes):
    """Three far blobs, of which the first is cut in two and the others are joined."""
    X, truth = make_blobs(sizes, centers=FAR, random_state=0)
    labels = np.where(truth > 0, "joined", np.where(X[:, 0] < 0.3, "left", "right"))
    return X, truth, labels


def test_a_search_is_read_in_its_own_space_and_proved_near_the_best(blobs):
    X = pd.DataFrame(blobs[0] * [1, 10, 100, 1000], index=[f"row {i}" for i in range(90)])
    grid = {"kmeans__n_clusters": [2, 3]}
    search = GridSearchCV(
        make_pipeline(StandardScaler(), kmeans(2)), grid, scoring=sb.asw_scorer, cv=sb.WholeData()
    ).fit(X)
    found = assess(X, search)
    assert found.report.asw == pytest.approx(search.best_score_)
    assert found.report.asw == pytest.approx(search.best_score_)
    assert found.certificate.n_clusters == (search.best_params_["kmeans__n_clusters"],)
    assert found.certificate.min_cluster_size == found.report.min_cluster_size // 2
    assert found.report.points().index.equals(X.index)
    assert "proved near the best" in str(found)
    assert "Euclidean distance after StandardScaler" in str(found)
    assert "do not compare" not in str(found)
    assert str(pickle.loads(pickle.dumps(found))) == str(found)


def test_a_grid_that_changes_the_space_is_named_with_the_way_out(iris):
    pipeline, grid = make_pipeline(PCA(), kmeans(3)), {"pca__n_components": [1, 2]}
    search = GridSearchCV(pipeline, grid, scoring=sb.asw_scorer, cv=sb.WholeData())
    text = str(assess(iris, search.fit(iris)))
    assert "after PCA (1 column)" in text
    assert "pca__n_components, which changes the space" in text
    advised = eval(re.search(r"scoring=(SilhouetteScorer\(.*?\))", text)[1], vars(sb))
    assert "do not compare" not in str(assess(iris, search.set_params(scoring=advised).fit(iris)))


def test_with_nothing_to_change_the_labels_are_the_users_own(blobs):
    X, labels = blobs[0], np.array(["x", "y", "z"])[blobs[1]]
    found = assess(X, labels)
    assert_array_equal(found.labels, labels)
    assert_array_equal(found.certificate.labels, labels)
    assert found.changes().empty
    assert found.separation.n_groups == 3
    assert found.max_gain == found.certificate.bound - found.report.asw
    assert found.report.bound_k == found.certificate.bound
    assert found.report.gap == pytest.approx(found.max_gain / found.certificate.bound)
    assert "into exactly 3 clusters of 15 to 45 points" in str(found.report)


@pytest.mark.parametrize("sizes", [[200, 52, 52], [300, 200, 25]])
def test_touching_clusters_are_merged_while_another_is_split_at_its_gap(sizes):
    X, truth, labels = miscut(sizes)
    found = assess(X, labels)
    assert adjusted_rand_score(truth, found.labels) == 1
    assert set(found.labels) == set(labels)
    assert found.certificate.min_cluster_size <= min(sizes)
    assert found.certificate.asw == pytest.approx(sb.silhouette_score(X, truth))
    assert found.changes().to_dict("list") == {
        "from": ["right", "joined"],
        "to": ["left", "right"],
        "size": [np.count_nonzero(labels == "right"), min(sizes)],
        "reason": ["merged", "split"],
    }
    assert "The search" not in str(found)


def test_the_advice_keeps_a_given_minimum_size():
    X, _, labels = miscut([300, 200, 25])
    found = assess(X, labels, min_cluster_size=50)
    assert pd.Series(found.labels).value_counts().min() >= 50


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_misplaced_points_go_back_and_noise_stays(blobs, metric):
    X, truth = blobs
    labels = 10 * truth
    labels[:4] = 10 * ((truth[:4] + 1) % 3)
    labels[-2:] = [-1, -2]
    found = assess(oracle.euclidean(X) if metric == "precomputed" else X, labels, metric=metric)
    assert_array_equal(found.labels, [*(10 * truth[:-2]), -1, -2])
    assert_array_equal(found.certificate.labels, found.labels)
    assert found.changes()["size"].sum() == 4
    score = oracle.silhouettes(oracle.euclidean(X[:-2]), truth[:-2]).mean()
    assert f"Moving 4 points raises the score to {score:.3f}" in str(found)


def test_each_cluster_keeps_half_of_its_points():
    X, truth = make_blobs([100, 100, 5], centers=FAR, random_state=0, shuffle=False)
    labels = truth.copy()
    labels[:8] = labels[100:108] = 2  # All 16 would rather be elsewhere.
    found = assess(X, labels)
    assert np.count_nonzero(found.labels[labels == 2] == 2) == 11


def test_a_higher_score_that_merges_groups_is_reported_with_its_price():
    centres = [[0, 0], [9, 0], [100, 0]]
    X, truth = make_blobs([100, 100, 100], centers=centres, random_state=0)
    X = np.vstack([X, [[400, 0]] * 12 + np.random.default_rng(0).normal(size=(12, 2))])
    labels = np.append(truth, [2] * 12)
    found = assess(X, labels, min_cluster_size=10, max_cluster_size=None)
    assert "by merging 2 separated groups" in str(found)
    assert "better" not in str(found).lower()
    assert_array_equal(found.labels, labels)


def test_shrinking_a_cluster_is_not_recommended():
    X, classes = load_breast_cancer(return_X_y=True)
    model = KMeans(2, n_init=10, random_state=0).fit(scale(X))
    found = assess(scale(X), model.labels_, min_cluster_size=20, max_cluster_size=None)
    assert "by merging 2 clusters" in str(found)
    assert "by shrinking cluster" in str(assess(scale(X), model.labels_))
    before, after = (adjusted_rand_score(classes, one) for one in (model.labels_, found.labels))
    assert after > before - 0.05


@pytest.mark.parametrize("load", [load_iris, load_digits])
def test_the_advice_does_not_harm_real_classes(load):
    X, classes = (part[:600] for part in load(return_X_y=True))
    labels = AgglomerativeClustering(len(set(classes))).fit_predict(X)
    found = assess(X, labels, max_time=0.3)
    assert adjusted_rand_score(classes, found.labels) > adjusted_rand_score(classes, labels) - 0.05


def test_one_cloud_has_no_gap_and_a_loose_ceiling_gets_only_a_word(rng):
    X = rng.normal(size=(100, 8))
    found = assess(X, kmeans(4))
    assert found.separation.n_groups == 1
    assert "; loose)" in str(found)
    assert "left to gain" not in str(found)
    assert "UB" not in str(found)


def test_nothing_better_needs_a_search_that_finished(rng):
    X = rng.normal(size=(200, 8))
    best = sb.SilhouetteClustering(3, min_cluster_size=50, random_state=0).fit_predict(X)
    assert "Nothing much better" in str(assess(X, best, min_cluster_size=50))
    hurried = assess(X, best, min_cluster_size=50, max_time=0)
    assert "did not finish" in str(hurried)
    assert "Nothing" not in str(hurried)


def test_noise_is_left_out_of_the_figures(blobs, rng):
    X = np.vstack([blobs[0], rng.uniform(-12, 12, (10, 4))])
    found = assess(X, DBSCAN(1.8))
    kept = found.report.labels >= 0
    assert found.certificate.asw == pytest.approx(
        sb.silhouette_score(X[kept], found.report.labels[kept])
    )
    assert_array_equal(found.certificate.labels >= 0, kept)
    assert f"this clustering  {found.report.clustered_asw:.3f}" in str(found)
    assert f"Noise makes up {1 - kept.mean():.1%} of the points" in str(found)
    X[-1, 0] = np.nan
    assert assess(X, HDBSCAN(10, copy=True)).report.coverage < 1


def test_carving_clumps_out_of_uniform_data_leads_with_the_noise(rng):
    found = assess(rng.random((300, 2)), DBSCAN(0.05, min_samples=6))
    assert found.report.clustered_asw > 0.6
    sentences = [line for line in str(found).splitlines()[1:] if not line.startswith(" ")]
    assert sentences[0].startswith("Noise makes up")


def test_no_baseline_and_text_that_stays_text():
    def metric(x, y):
        return abs(len(x) - len(y))

    metric.__name__ = "<b>length</b>"
    found = assess(["a", "bb", "ccc", "d" * 9, "e" * 10], [0, 0, 0, 1, 1], metric=metric)
    assert found.baseline is None
    assert "&lt;b&gt;length" in found._repr_html_()


def test_a_callable_is_called_once_for_each_pair_under_a_time_limit(rng):
    calls = []
    objects = [[x] * (1 + i % 2) for i, x in enumerate(rng.normal(size=60))]
    assess(
        objects,
        np.arange(60) % 3,
        metric=lambda x, y: calls.append(1) or abs(x[0] - y[0]),
        max_time=1,
    )
    assert len(calls) == 60 * 59


@pytest.fixture
def large(monkeypatch):
    """Let 400 rows be the most that are assessed whole."""
    monkeypatch.setattr("sklearn_silbound._assess.large.MOST_ROWS", 400)


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize("weighted", [False, True])
def test_on_large_data_sizes_and_means_describe_all_rows(rng, weighted):
    X, labels = make_blobs([2000, 1500, 32, 15], 3, random_state=0)
    weights = rng.random(len(X)) if weighted else None
    found = assess(X, labels, sample_weight=weights, max_time=1)
    exact = sb.silhouette_report(X, labels, bounds=False, sample_weight=weights)
    assert found.report.cluster_sizes == exact.cluster_sizes
    assert found.report.asw == pytest.approx(exact.asw, abs=0.03)
    means, true_means = found.report.clusters().silhouette, exact.clusters().silhouette
    assert_allclose(means, true_means, atol=0.05)
    assert_allclose(means[2:], true_means[2:], atol=1e-9)
    points = found.report.points()
    assert_allclose(points.silhouette, exact.samples[points.index], atol=1e-9)
    assert len(found.labels) == len(found.separation.labels) == len(X)
    assert len(found.certificate.labels) == len(found.rows) < 250
    assert set(found.labels) == set(labels)
    assert math.isnan(found.max_gain)
    assert "proved" not in str(found)
    assert "only 2 points" not in str(found)


@pytest.mark.usefixtures("large")
def test_on_large_data_the_advice_covers_all_rows():
    X, truth, labels = miscut([2000, 520, 520])
    assert adjusted_rand_score(truth, assess(X, labels, max_time=5).labels) == 1
    swapped = np.where(np.arange(len(X)) % 20, truth, (truth + 1) % 3)
    assert_array_equal(assess(X, swapped, max_time=1).labels, truth)


def test_whole_weights_are_repeated_rows(blobs, rng):
    (X, labels), weights = blobs, rng.integers(0, 4, 90)
    labels[:5] = (labels[:5] + 1) % 3
    counted = assess(X, labels, sample_weight=weights)
    repeated = assess(X.repeat(weights, 0), labels.repeat(weights))
    assert counted.report.asw == pytest.approx(repeated.report.asw)
    assert counted.certificate.asw == pytest.approx(repeated.certificate.asw)
    assert_array_equal(counted.labels.repeat(weights), repeated.labels)
    assert counted.changes().equals(repeated.changes())
    assert f"({weights.sum()} points in {np.count_nonzero(weights)} rows)" in str(counted)


def test_a_clustering_outside_its_family_is_refused():
    with pytest.raises(ValueError, match="under min_cluster_size=3"):
        assess(oracle.P, [0, 0, 1, 1, 1, 1], min_cluster_size=3)
    with pytest.raises(ValueError, match="Number of labels is 1"):
        assess(oracle.P, [0] * 6)
