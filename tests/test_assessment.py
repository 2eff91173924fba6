import pickle

import numpy as np
import oracle
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.cluster import DBSCAN, HDBSCAN, KMeans
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import sklearn_silbound as sb


def assess(X, labels, **params):
    """Without memory there is only UB_K, which is quick and the same on any machine."""
    with config_context(working_memory=params.pop("memory", 0.15)):
        return sb.assess_clustering(X, labels, **{"max_time": None} | params)


def kmeans(k):
    return KMeans(k, n_init=2, random_state=0)


def test_a_search_is_read_in_its_own_space_and_proved_near_the_best(blobs):
    X = pd.DataFrame(blobs[0] * [1, 10, 100, 1000], index=[f"row {i}" for i in range(90)])
    grid = {"kmeans__n_clusters": [2, 3]}
    search = GridSearchCV(
        make_pipeline(StandardScaler(), kmeans(2)), grid, scoring=sb.asw_scorer, cv=sb.WholeData()
    ).fit(X)
    found = assess(X, search, memory=99)
    assert found.report.asw == pytest.approx(search.best_score_)
    assert found.baseline.observed == pytest.approx(search.best_score_)
    assert found.baseline.procedure == "KMeans, best of 2 settings"
    assert found.certificate.n_clusters == (search.best_params_["kmeans__n_clusters"],)
    assert found.certificate.min_cluster_size == found.report.min_cluster_size // 2
    assert found.report.points().index.equals(X.index)
    assert "more structure than chance gives (p = 0.025)" in str(found)
    assert "proved near the best" in str(found)
    assert str(pickle.loads(pickle.dumps(found))) == str(found)


def test_no_evidence_and_an_open_gap(rng):
    X = rng.normal(size=(100, 8))
    best = sb.SilhouetteClustering(4, min_cluster_size=20, random_state=0).fit_predict(X)
    text = str(assess(X, best, min_cluster_size=20))
    assert "no evidence of more structure" in text
    assert "the gap stays open" in text
    assert "only UB_K" in text


def test_better_labels_exist(blobs):
    found = assess(blobs[0], np.arange(90) % 3)
    assert found.certificate.asw == pytest.approx(sb.silhouette_score(*blobs))
    assert f"certificate.labels gain {found.certificate.asw - found.report.asw:.3f}" in str(found)
    assert "this clustering scores no more than data without structure" in str(found)
    assert "(k-means: 95% stay under" in str(found)


def test_better_only_by_shrinking():
    found = assess(scale(load_breast_cancer().data), KMeans(2, n_init=10, random_state=0))
    assert min(found.certificate.cluster_sizes) == found.certificate.min_cluster_size
    assert "gains only by shrinking a cluster" in str(found)
    assert "Better labels" not in str(found)


def test_better_with_and_without_shrinking():
    X = scale(load_breast_cancer().data)
    text = str(assess(X, np.arange(569) % 3 == 0))
    assert "Better labels exist: with no cluster under 190 points" in text
    assert "gains more by shrinking" in text


def test_noise_is_left_out_of_the_figures(blobs, rng):
    X = np.vstack([blobs[0], rng.uniform(-12, 12, (10, 4))])
    found = assess(X, DBSCAN(1.8), memory=99)
    kept = found.report.labels >= 0
    assert found.certificate.asw == pytest.approx(
        sb.silhouette_score(X[kept], found.report.labels[kept])
    )
    np.testing.assert_array_equal(found.certificate.labels >= 0, kept)
    assert f"this clustering  {found.report.clustered_asw:.3f}" in str(found)
    assert f"{1 - kept.mean():.1%} of the points are noise" in str(found)
    assert "can itself make structure" not in str(found)
    assert "can itself make structure" in str(assess(X, found.report.labels))
    X[-1, 0] = np.nan
    assert assess(X, HDBSCAN(10, copy=True)).baseline.sample_size == 99


def test_carving_clumps_out_of_uniform_data_is_no_evidence(rng):
    found = assess(rng.random((300, 2)), DBSCAN(0.05, min_samples=6))
    assert found.report.clustered_asw > 0.6
    assert "no evidence" in str(found)


def test_no_baseline_and_text_that_stays_text():
    def metric(x, y):
        return abs(len(x) - len(y))

    metric.__name__ = "<b>length</b>"
    found = assess(["a", "bb", "ccc", "d" * 9, "e" * 10], [0, 0, 0, 1, 1], metric=metric)
    assert found.baseline is None
    assert "There is no baseline: the references cannot imitate objects" in str(found)
    assert "&lt;b&gt;length" in found._repr_html_()
    assert "distances alone" in str(assess(oracle.D, oracle.L, metric="precomputed"))


def test_large_data_is_sampled_and_nothing_is_called_proved(monkeypatch):
    monkeypatch.setattr("sklearn_silbound._assess.assessment._MOST_ROWS", 200)
    X, y = make_blobs([600, 390, 10], 3, random_state=0)
    found = assess(X, y, max_time=0)
    assert np.bincount(y[found.rows]).tolist() == [60, 39, 2]
    assert found.report.asw == pytest.approx(sb.silhouette_score(X[found.rows], y[found.rows]))
    assert list(found.report.points().index) == list(found.rows)
    assert "In a sample of 101 of the 1,000 rows" in str(found)
    assert "proved" not in str(found)


def test_whole_weights_are_repeated_rows(blobs, rng):
    (X, y), weights = blobs, rng.integers(0, 3, 90)
    counted = assess(X, y, sample_weight=weights)
    repeated = assess(X.repeat(weights, 0), y.repeat(weights))
    assert counted.report.asw == pytest.approx(repeated.report.asw)
    assert counted.certificate.bound == pytest.approx(repeated.certificate.bound, abs=1e-3)


def test_a_clustering_outside_its_family_is_refused():
    with pytest.raises(ValueError, match="under min_cluster_size=3"):
        assess(oracle.P, [0, 0, 1, 1, 1, 1], min_cluster_size=3)
    with pytest.raises(ValueError, match="Number of labels is 1"):
        assess(oracle.P, [0] * 6)
