"""Weights reach the fits that we run as repeated rows would, or the result says otherwise."""

import numpy as np
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine, make_blobs
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

import sklearn_silbound as sb

WARD = AgglomerativeClustering(3)
COUNTS = np.where(load_wine().target == 0, 20, 1)


def test_the_scale_of_relative_weights_changes_no_fit(rng):
    X, _ = make_blobs(300, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    weights = rng.uniform(0.5, 1.5, 300)
    expected = DBSCAN(1).fit_predict(X, sample_weight=weights / weights.mean())
    for factor in 1, 1000, 1 / weights.sum():
        report = sb.silhouette_report(X, DBSCAN(1), sample_weight=factor * weights)
        [run] = sb.compare_clusterings(X, {"run": DBSCAN(1)}, sample_weight=factor * weights)
        assert report.labels.tolist() == run.labels.tolist() == expected.tolist()


@pytest.mark.parametrize("weights", [COUNTS, COUNTS + 0.5], ids=["counts", "relative"])
@pytest.mark.parametrize(
    "scaler",
    [
        make_column_transformer((StandardScaler(), list(range(13)))),
        make_column_transformer((make_pipeline(StandardScaler()), list(range(13))), ("drop", [0])),
        make_union(StandardScaler()),
    ],
)
def test_weights_reach_a_scaler_inside_a_union(scaler, weights):
    def asw(step):
        pipeline = make_pipeline(step, KMeans(3, n_init=5, random_state=0))
        return sb.silhouette_report(load_wine().data, pipeline, sample_weight=weights).asw

    assert asw(scaler) == pytest.approx(asw(StandardScaler()))


@pytest.mark.parametrize(
    "estimator",
    [
        WARD,
        AgglomerativeClustering(3, metric="precomputed", linkage="average"),
        make_pipeline(PCA(2), KMeans(3, n_init=5, random_state=0)),
        GridSearchCV(WARD, {"n_clusters": [3, 4]}, scoring=sb.asw_scorer, cv=sb.WholeData()),
    ],
)
def test_counts_are_written_out_for_a_fit_that_takes_no_weights(wine, estimator):
    counted = sb.silhouette_report(wine, estimator, sample_weight=COUNTS)
    repeated = sb.silhouette_report(wine.repeat(COUNTS, axis=0), estimator)
    assert counted.asw == pytest.approx(repeated.asw)
    assert "no weights" not in str(counted)


def test_too_many_counts_are_refused(wine):
    with pytest.raises(ValueError, match=r"too many to write out.*pass its labels"):
        sb.cluster_separation(wine, WARD, sample_weight=1000 * COUNTS)


def test_every_result_says_that_a_fit_took_no_relative_weights(wine):
    weights = {"sample_weight": COUNTS + 0.5}
    for result in (
        sb.silhouette_report(wine, WARD, **weights),
        sb.cluster_separation(wine, WARD, **weights),
        sb.assess_clustering(wine, WARD, max_time=0, **weights),
        sb.compare_clusterings(wine, {"Ward": WARD}, **weights),
        sb.silhouette_baseline(wine, WARD, n_draws=1, **weights),
    ):
        assert str(result).count("The fit of AgglomerativeClustering took no weights.") == 1
