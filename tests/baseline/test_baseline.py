import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import sklearn_silbound as sb


def baseline(X, clusterer, **params):
    return sb.silhouette_baseline(X, clusterer, **{"n_draws": 19} | params)


class Spy(BaseEstimator):
    """Cuts at the median of one column, and remembers what it saw."""

    seen = ()

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y=None):
        Spy.seen.append(X)
        values = np.asarray(X, object)[:, self.column].astype(float)
        self.labels_ = (values > np.nanmedian(values)).astype(int)
        return self


@pytest.fixture
def seen(monkeypatch):
    monkeypatch.setattr(Spy, "seen", [])
    return Spy.seen


def test_the_figures_follow_from_the_draws(blobs, seen):
    found = sb.silhouette_baseline(blobs[0], Spy())
    scores = [
        oracle.silhouettes(oracle.euclidean(X), X[:, 0] > np.median(X[:, 0])).mean() for X in seen
    ]
    drawn = np.sort(np.reshape(scores[1:], (39, 3)).T)
    assert found.observed == pytest.approx(scores[0])
    assert found.mean == pytest.approx(drawn.mean(axis=1).max())
    assert found.high == pytest.approx(drawn[:, -2].max())
    assert found.p_value == (1 + (drawn >= scores[0]).sum(axis=1).max()) / 40


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_it_finds_clusters(metric, blobs):
    found = baseline(blobs[0], 3, metric=metric)
    assert found.observed == pytest.approx(sb.silhouette_score(*blobs, metric=metric))
    assert found.mean < found.high < found.observed
    assert "higher here than on simulated single clouds of the same shape (p = 0.050)" in str(found)


def test_it_seldom_finds_any_where_there_are_none(rng):
    shapes = [
        rng.normal(size=(120, 4)) @ rng.normal(size=(4, 4)),
        rng.random((120, 2)) @ [[1, 1], [-3, 3]],
        rng.lognormal(size=(120, 3)),
        rng.normal(size=(120, 6)) + rng.normal(size=(120, 1)) > 0,
        rng.normal(size=(24, 5)).repeat(5, axis=0),
    ]
    assert sum(baseline(X, k).p_value <= 0.05 for X in shapes for k in (2, 3)) <= 1


def test_it_repeats_for_any_workers_and_without_the_clusterers_seed(wine):
    first = baseline(wine, KMeans(5, n_init=1), sample_size=100)
    assert first == baseline(wine, KMeans(5, n_init=1), sample_size=100, n_jobs=2)
    assert first != baseline(wine, KMeans(5, n_init=1), sample_size=100, random_state=1)
    assert first.sample_size == 100


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
@pytest.mark.parametrize("is_discrete", [False, True])
def test_whole_weights_are_repeated_rows(is_discrete, metric, blobs, rng):
    X = rng.integers(1, 6, (90, 12)) if is_discrete else blobs[0]
    weights = rng.integers(0, 7, 90)
    repeated = baseline(X.repeat(weights, axis=0), 3, metric=metric, n_draws=5)
    counted = baseline(X, 3, metric=metric, sample_weight=weights, n_draws=5)
    for name in ("observed", "mean", "high", "p_value"):
        assert getattr(counted, name) == pytest.approx(getattr(repeated, name), abs=1e-9)
    assert f"{weights.sum()} points in {np.count_nonzero(weights)} rows" in str(counted)


def test_a_sample_of_counted_rows_is_like_one_of_repeated_rows(blobs, rng):
    weights = rng.integers(0, 4, 90)
    figures = []
    for seed in range(16):  # The two samples differ, so only their averages can agree.
        settings = {"sample_size": 60, "n_draws": 2, "random_state": seed}
        repeated = baseline(blobs[0].repeat(weights, axis=0), 3, **settings)
        counted = baseline(blobs[0], 3, sample_weight=weights, **settings)
        figures.append([counted.observed - repeated.observed, counted.mean - repeated.mean])
    assert np.abs(np.mean(figures, axis=0)).max() < 0.02
    assert f"60 rows drawn from {weights.sum()}," in str(repeated)
    assert "drawn by weight" in str(counted)


def test_the_scale_of_relative_weights_changes_nothing(blobs, rng):
    def mean(weights):
        return baseline(blobs[0], 3, sample_weight=weights, n_draws=3).mean

    weights = rng.random(90)
    assert mean(np.full(90, 0.1)) == pytest.approx(mean(None))
    assert mean(weights) == pytest.approx(mean(1000 * weights))
    assert "90 rows of weight 9," in str(baseline(blobs[0], 3, sample_weight=0.1, n_draws=1))


def test_survey_weights_make_no_structure(rng):
    X = rng.integers(1, 6, (150, 12))
    weights = rng.lognormal(7, 0.7, 150).round()
    assert baseline(X, 4, sample_weight=weights).p_value > 0.05


def test_the_draws_follow_weights_that_shape_the_data():
    """A histogram of one long cloud, on a square grid."""
    grid = np.stack(np.meshgrid(*[np.linspace(-3, 3, 15)] * 2), axis=-1).reshape(-1, 2)
    density = np.exp(-((grid / [1.5, 0.4]) ** 2).sum(axis=1) / 2)
    assert baseline(grid, 2, sample_weight=density).p_value > 0.05


def test_fits_see_the_working_memory(blobs, monkeypatch):
    settings = []
    fit = Spy.fit
    monkeypatch.setattr(Spy, "seen", [])
    monkeypatch.setattr(
        Spy, "fit", lambda *args: settings.append(get_config()["working_memory"]) or fit(*args)
    )
    with config_context(working_memory=7):
        baseline(blobs[0], Spy(), n_draws=3, n_jobs=2)
    assert settings == [7] * 10


def test_each_draw_picks_its_own_k(wine):
    picked = baseline(wine, range(2, 5), n_draws=4)
    assert picked.mean > baseline(wine, 3, n_draws=4).mean
    pipe = make_pipeline(StandardScaler(), KMeans(n_init=4))
    grid = {"kmeans__n_clusters": [2, 3, 4], "standardscaler__with_mean": [True, False]}
    search = GridSearchCV(pipe, grid, scoring=sb.asw_scorer, cv=sb.WholeData())
    searched = baseline(wine * np.arange(1, 14), search, n_draws=1)
    assert searched.procedure == "KMeans, best of 3 settings"
    assert searched.observed == pytest.approx(picked.observed)


def test_a_grid_of_estimators_is_left_as_it_was(blobs):
    grid = {"last": [KMeans(7, n_init=1), AgglomerativeClustering(7)], "last__n_clusters": [2, 3]}
    search = GridSearchCV(
        Pipeline([("last", KMeans())]), grid, scoring=sb.asw_scorer, cv=sb.WholeData()
    )
    found = baseline(blobs[0], search.fit(blobs[0]), n_draws=1)
    assert found.procedure == "KMeans or AgglomerativeClustering, best of 4 settings"
    assert [estimator.n_clusters for estimator in grid["last"]] == [7, 7]


def test_a_draw_without_a_score_counts_as_0(blobs):
    assert baseline(blobs[0], DBSCAN(1.2, min_samples=15)).mean < 0.2
    with pytest.raises(ValueError, match="no score on 90 rows"):
        baseline(blobs[0], DBSCAN(1e-6))


def test_a_clusterer_of_distances_gets_each_draws_matrix(blobs):
    on_matrix = baseline(
        blobs[0], AgglomerativeClustering(3, metric="precomputed", linkage="average")
    )
    assert on_matrix == baseline(blobs[0], AgglomerativeClustering(3, linkage="average"))


@pytest.mark.parametrize("library", [pd, pl])
def test_a_mixed_table_is_drawn_as_a_table(library, rng, seen):
    towns = [f"town {i}" for i in rng.integers(20, size=80)]
    frame = library.DataFrame({"x": [None, *rng.normal(size=79)], "town": towns})
    baseline(frame, Spy(), metric="gower")
    assert len(seen) == 20  # The copula alone.
    assert type(seen[-1]) is type(frame)
    assert sorted(seen[-1]["town"]) == sorted(towns) != list(seen[-1]["town"])


@pytest.mark.parametrize(
    ("X", "metric", "cause"),
    [
        (oracle.D, "precomputed", "distances alone"),
        (sparse.csr_array(oracle.P), "euclidean", "sparse data"),
        (["a", "bb", "ccc"], lambda x, y: 1.0, "objects"),
        (np.arange(6)[:, None], lambda x, y: oracle.D[x[0], y[0]], "row numbers"),
        (np.c_[np.arange(6.0), oracle.P], lambda x, y: oracle.D[int(x[0]), int(y[0])], "row num"),
    ],
)
def test_some_data_has_none(X, metric, cause):
    with pytest.raises(ValueError, match=cause):
        baseline(X, 2, metric=metric)
    with pytest.raises(ValueError, match=cause):
        sb.compare_clusterings(X, {"a": oracle.L}, metric=metric, baseline=True)


def test_each_run_of_a_comparison_gets_its_own(blobs):
    X, y = blobs
    ward = AgglomerativeClustering(3)
    runs = {
        "ward": ward,
        "frozen": FrozenEstimator(AgglomerativeClustering(3).fit(X)),
        "truth": y,
        "none": 0 * y,
    }
    result = sb.compare_clusterings(X, runs, baseline=True)
    assert result[0].baseline == result[1].baseline
    assert result[0].baseline.mean == pytest.approx(sb.silhouette_baseline(X, ward).mean, abs=0.02)
    assert (result[2].baseline.procedure, result[3].baseline) == ("k-means", None)
    assert f"{result[0].baseline.high:.3f}    0.025" in str(result)
    assert result.to_frame().p_value[0] == 0.025


def test_given_labels_have_no_p_value(rng):
    X = rng.normal(size=(200, 20))
    labels = AgglomerativeClustering(2, linkage="average").fit_predict(X)
    runs = {"average": labels, "arbitrary": np.arange(200) % 2}
    result = sb.compare_clusterings(X, runs, baseline=True)
    average, arbitrary = result
    assert average.baseline.high == arbitrary.baseline.high < average.baseline.observed
    assert average.baseline.observed == average.asw
    assert result.to_frame().p_value.isna().all()
    assert "score higher than k-means can" in str(average.baseline)
    assert "score no higher than k-means can" in str(arbitrary.baseline)


def test_a_frozen_search_picks_its_best_on_each_draw(blobs):
    grid = {"n_clusters": [2, 3]}
    search = GridSearchCV(AgglomerativeClustering(), grid, scoring=sb.asw_scorer, cv=sb.WholeData())
    frozen = FrozenEstimator(search.fit(blobs[0][:40]))
    [report] = sb.compare_clusterings(blobs[0][:40], {"run": frozen}, baseline=True)
    assert report.baseline.procedure == "AgglomerativeClustering, best of 2 settings"


def test_a_run_whose_fit_on_the_sample_is_unlike_it_has_no_baseline(monkeypatch):
    monkeypatch.setattr("sklearn_silbound._compare.baselines.SAMPLE_SIZE", 100)
    X, _ = make_blobs(600, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    runs = {"dbscan": DBSCAN(0.6), "ward": AgglomerativeClustering(3)}
    dbscan, ward = sb.compare_clusterings(X, runs, baseline=True)
    assert dbscan.baseline is None
    assert ward.baseline.observed == pytest.approx(ward.asw, abs=0.02)


def test_failed_fits_are_no_evidence(blobs):
    known = {tuple(row) for row in blobs[0]}

    def looks_up(x, y):
        if tuple(x) not in known:
            raise KeyError(tuple(x))
        return abs(x - y).sum()

    with pytest.raises(ValueError, match="fails on simulated rows"):
        baseline(blobs[0][:20], 2, metric=looks_up)


def test_a_comparison_draws_frames_for_a_column_transformer(blobs):
    frame = pd.DataFrame({"x": blobs[0][:, 0], "kind": np.array(list("abc"))[blobs[1]]})
    encoder = make_column_transformer((StandardScaler(), ["x"]), (OneHotEncoder(), ["kind"]))
    runs = {"k-means": make_pipeline(encoder, KMeans(3, n_init=1, random_state=0))}
    [report] = sb.compare_clusterings(frame, runs, metric="gower", baseline=True)
    assert 0.3 < report.baseline.mean < report.baseline.observed
