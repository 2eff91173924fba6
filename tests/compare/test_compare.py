import dataclasses

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
from kmedoids import KMedoids
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import DBSCAN, HDBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.metrics import silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from sklearn_silbound import SilhouetteBound, cluster_separation, compare_clusterings


def test_each_row_is_what_evaluate_gives(iris):
    runs = {
        "k-means": KMeans(n_init=3, random_state=0),
        "k-medoids": KMedoids(2, random_state=0),
        "mixture": GaussianMixture(random_state=0),
        "scaled ward": make_pipeline(StandardScaler(), AgglomerativeClustering()),
        "dbscan": DBSCAN(0.5),
        "species": np.repeat(list("abc"), 50),
    }
    result = compare_clusterings(iris, runs, n_clusters=np.arange(2, 5), metric="cityblock")
    assert [report.n_clusters for report in result] == [2, 3, 4] * 4 + [2, 3]
    assert not hasattr(runs["k-means"], "labels_")
    assert result[12].coverage < 1
    fitted = SilhouetteBound(metric="cityblock").fit(iris)
    for report in result:
        expected = fitted.evaluate(report.labels)
        for field in dataclasses.fields(report):
            if field.name in ("_a", "_b", "samples", "sample_bounds") or (
                field.type is float and field.name != "fit_time"
            ):
                assert_allclose(
                    getattr(report, field.name), getattr(expected, field.name), atol=1e-12
                )
    assert result.best.asw == pytest.approx(silhouette_score(iris, result.best.labels, metric="l1"))
    frame = result.to_frame()
    assert frame.asw.max() == result.best.asw
    assert (frame.fit_time[:-1] > 0).all()
    assert_array_equal(result[1].estimator.labels_, result[1].labels)


def test_unrelated_labellings_share_a_sweep(rng):
    X, runs = rng.integers(4, size=(120, 3)), {k: rng.integers(k, size=120) for k in (2, 9, 60)}
    for report in compare_clusterings(X, runs):
        assert_allclose(report.samples, oracle.silhouettes(cdist(X, X), report.labels), atol=1e-12)


def test_distances_are_made_once(blobs):
    X, calls = blobs[0][:20], []
    runs = {"a": KMedoids(2, random_state=0), "b": KMedoids(2, method="pamsil", random_state=0)}
    compare_clusterings(
        X, runs, n_clusters=[2, 3], metric=lambda x, y: calls.append(1) or abs(x - y).sum()
    )
    assert len(calls) == 20 * 19


@pytest.mark.parametrize(
    "form",
    [oracle.euclidean, pdist, lambda X: cdist(X, X) - 1e-7, lambda X: cdist(X, X).astype("f2")],
)
def test_a_matrix_is_passed_on_and_left_alone(blobs, form):
    matrix = form(blobs[0])
    before = matrix.copy()
    runs = {
        "hdbscan": HDBSCAN(metric="precomputed", copy=False),
        "medoids": KMedoids(3, random_state=0),
    }
    for report in compare_clusterings(matrix, runs, metric="precomputed"):
        assert report.asw == pytest.approx(silhouette_score(*blobs), abs=1e-3)
    assert_array_equal(matrix, before)


def test_data_frames(blobs):
    frame = pd.DataFrame(blobs[0], columns=list("abcd"))
    picking = make_column_transformer((StandardScaler(), ["a", "b", "c"]))
    runs = {"picked": make_pipeline(picking, KMeans(3, n_init=5, random_state=0))}
    runs["medoids"] = KMedoids(3, metric="euclidean", random_state=0)
    for report in compare_clusterings(frame, runs):
        assert report.asw == pytest.approx(silhouette_score(*blobs))


def test_failures_keep_their_rows(blobs):
    X, y = blobs
    runs = {
        "k-means": KMeans(random_state=0),
        "panics": make_pipeline(StandardScaler(), KMedoids(2)),
        "outlier": np.arange(90) == 0,
    }
    result = compare_clusterings(X, runs, n_clusters=[1, 3, 500], min_cluster_size=2)
    assert [report.reason is None for report in result] == [False, True] + [False] * 5
    assert np.isnan(result.to_frame().asw).sum() == 6
    assert "Number of labels is 1" in result[0].reason
    assert "fit failed" in result[2].reason
    assert "min_cluster_size=2" in str(result[6])
    assert result.best is result[1]
    with pytest.raises(ValueError, match="No run could be scored"):
        _ = compare_clusterings(X, {"one": y * 0}).best


def test_refusals():
    with pytest.raises(ValueError, match="'k-means' needs features"):
        compare_clusterings(oracle.D, {"k-means": KMeans(2)}, metric="precomputed")
    with pytest.raises(ValueError, match="similarities"):
        compare_clusterings(oracle.P, {"spectral": SpectralClustering(affinity="precomputed")})
    with pytest.raises(ValueError, match=r"32,000\.0 GB"):
        compare_clusterings(np.zeros((2_000_000, 1)), {"medoids": KMedoids(2)})
    with pytest.raises(ValueError, match="n_clusters"):
        compare_clusterings(oracle.P, {"k-means": KMeans()}, n_clusters=[2.5])
    with pytest.raises(TypeError, match="dict"):
        compare_clusterings(oracle.P, [KMeans()])


def test_tables(capsys):
    runs = {"<b>&x</b>": oracle.L, "a much longer name": oracle.L * 0, "k-means": KMeans(3)}
    result = compare_clusterings(oracle.P, runs, verbose=True)
    assert "Fitting: 100%" in capsys.readouterr().err
    head, first, second, *_ = str(result).splitlines()
    assert head.index("asw") + 3 == first.index("0.771") + 5 == second.index("NaN") + 3
    assert first.endswith("best")
    assert "&lt;b&gt;&amp;x" in result._repr_html_()
    assert "<b>" not in result._repr_html_()


def test_a_winner_that_only_cuts_off_outliers_is_called_out():
    X = scale(load_breast_cancer().data)
    runs = {
        "average": AgglomerativeClustering(linkage="average"),
        "ward": AgglomerativeClustering(),
    }
    result = compare_clusterings(X, runs, n_clusters=[2, 3])
    lines = str(result).splitlines()
    assert lines[1].endswith("566 / 3  best, but only cuts off 3 points")
    assert lines[3].endswith("best with no cluster under a tenth of the mean size")
    assert result.best_balanced is result["ward"].best
    assert "only cuts off 3 points" in str(result.best)


def test_a_winner_at_the_top_of_the_range_is_called_out(blobs):
    runs = {"k-means": KMeans(n_init=5, random_state=0)}
    assert "top of the range" in str(compare_clusterings(blobs[0], runs, n_clusters=[2, 3]))
    assert "top of the range" not in str(compare_clusterings(blobs[0], runs, n_clusters=[3, 4]))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
@pytest.mark.parametrize("factor", [1e250, 1e-250])
def test_the_matrix_for_medoids_survives_any_scale(wine, factor, metric):
    runs = {"medoids": KMedoids(3, random_state=0)}
    found, expected = (
        compare_clusterings(X, runs, metric=metric).best for X in (wine * factor, wine)
    )
    assert found.asw == pytest.approx(expected.asw)


def test_sweeps_over_any_parameter(iris):
    by_resolution = {0.5: iris[:, 2] > 2, 2: np.digitize(iris[:, 2], [2, 5])}
    runs = {
        "dbscan": make_pipeline(StandardScaler(), DBSCAN()),
        "linkage": AgglomerativeClustering(),
        "leiden": by_resolution,
    }
    grids = {"dbscan": {"eps": [0.6, 0.8]}, "linkage": {"linkage": ["single", "ward"]}}
    result = compare_clusterings(iris, runs, n_clusters=[2, 3], param_grid=grids)
    assert [report.params for report in result["dbscan"]] == [{"eps": 0.6}, {"eps": 0.8}]
    assert_array_equal(result[1].labels, DBSCAN(0.8).fit_predict(scale(iris)))
    assert result["linkage"][3].params == {"linkage": "ward", "n_clusters": 3}
    assert result["leiden"][1].asw == pytest.approx(silhouette_score(iris, by_resolution[2]))
    assert result.to_frame().eps.tolist()[:2] == [0.6, 0.8]
    assert str(result["dbscan"]).split()[:3] == ["run", "eps", "k"]
    with pytest.raises(KeyError, match="dbscan"):
        result["DBSCAN"]
    for bad, message in (({"eps": [1]}, "name runs"), ({"dbscan": {"esp": [1]}}, "'esp'")):
        with pytest.raises(ValueError, match=message):
            compare_clusterings(iris, runs, param_grid=bad)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_labellings_in_the_columns_of_a_frame(frame):
    result = compare_clusterings(oracle.P, frame({"good": list("aaabbb"), "bad": [0, 1] * 3}))
    assert result.best is result["good"][0]
    assert result.best.asw == pytest.approx(oracle.ASW, abs=1e-6)


def test_weights_reach_the_fits_and_the_scores(rng, iris):
    weights = rng.integers(4, size=150) ** 3
    runs = {"dbscan": make_pipeline(StandardScaler(), DBSCAN(0.6, min_samples=40))}
    runs |= {"medoids": KMedoids(3, random_state=0)}
    first, second = compare_clusterings(iris, runs, sample_weight=weights)
    rows = np.repeat(np.arange(150), weights)
    assert first.asw == pytest.approx(compare_clusterings(iris[rows], runs)[0].asw)
    assert second.asw == pytest.approx(silhouette_score(iris[rows], second.labels[rows]))


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_the_number_of_groups_stays_the_same_over_several_k(metric):
    X, _ = make_blobs(300, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    runs = {k: KMeans(k, n_init=2, random_state=0).fit_predict(X) for k in (1, 2, 3, 5, 6)}
    runs["noisy"] = DBSCAN(1).fit_predict(X)
    given = cdist(X, X) if metric == "precomputed" else X
    result = compare_clusterings(given, runs, metric=metric)
    assert [report.n_groups for report in result] == [None, 2, 3, 3, 3, 3]
    assert result[-1].n_groups == cluster_separation(given, runs["noisy"], metric=metric).n_groups
    assert result.to_frame().n_groups.tolist() == [pd.NA, 2, 3, 3, 3, 3]
    head, _, _, _, five, *_ = str(result).splitlines()
    assert (head.split()[:3], five.split()[:3]) == (["run", "k", "n_groups"], ["5", "5", "3"])


def test_printed_ceilings_are_rounded_up(iris):
    result = compare_clusterings(iris, {"ward": AgglomerativeClustering()}, n_clusters=range(2, 9))
    head, *rows = (line.split() for line in str(result).splitlines())
    for report, row in zip(result, rows, strict=False):
        for name in ("bound_k", "gap"):
            assert (
                0
                <= float(row[head.index(name.replace("gap", "shortfall"))]) - getattr(report, name)
                < 0.001
            )


def test_the_text_names_the_space_and_the_weights():
    def text(run=oracle.L, **settings):
        return str(compare_clusterings(oracle.P, {"run": run}, **settings))

    assert "Under cityblock distance" in text(metric="cityblock")
    assert "scored on X as it was given" in text(make_pipeline(StandardScaler(), KMeans(2)))
    assert "scored on X" not in text(KMeans(2))
    assert "12 points in 6 rows" in text(sample_weight=2)
    relative = text(sample_weight=2.5, min_cluster_size=5)
    assert "weights" in relative.splitlines()[0]
    assert "clusters of weight 5 or more" in relative


def test_given_labels_lend_their_index():
    labels = pd.Series(oracle.L, index=list("abcdef"))
    assert compare_clusterings(oracle.P, {"run": labels})[0].points().index.equals(labels.index)
