import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.stats import spearmanr
from sklearn.base import BaseEstimator
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import sklearn_silbound as sb
from sklearn_silbound._baseline.references import Box, Copula, unimodal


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
    drawn = np.sort(np.reshape(scores[1:], (2, 39)))
    assert found.observed == pytest.approx(scores[0])
    assert found.mean == pytest.approx(drawn.mean(axis=1).max())
    assert found.high == pytest.approx(drawn[:, -2].max())
    assert found.p_value == (1 + (drawn >= scores[0]).sum(axis=1).max()) / 40


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_it_finds_clusters(metric, blobs):
    found = baseline(blobs[0], 3, metric=metric)
    assert found.observed == pytest.approx(sb.silhouette_score(*blobs, metric=metric))
    assert found.mean < found.high < found.observed
    assert "more structure than chance gives (p = 0.050)" in str(found)


def test_it_seldom_finds_any_where_there_are_none(rng):
    shapes = [
        rng.normal(size=(120, 4)) @ rng.normal(size=(4, 4)),
        rng.random((120, 2)) @ [[1, 1], [-3, 3]],
        rng.lognormal(size=(120, 3)),
        rng.normal(size=(120, 6)) + rng.normal(size=(120, 1)) > 0,
        rng.normal(size=(24, 5)).repeat(5, axis=0),
    ]
    assert sum(baseline(X, k).p_value <= 0.05 for X in shapes for k in (2, 3)) <= 1


def test_the_references_keep_the_shape(rng):
    X = np.exp(rng.normal(size=(2000, 3)) + rng.normal(size=(2000, 1)))
    X[:, 2] = X[:, 2] > 1
    draw = Copula(X, np.array([False, False, True])).draw(rng)
    np.testing.assert_allclose(spearmanr(draw)[0], spearmanr(X)[0], atol=0.06)
    assert draw[:, 2].sum() == X[:, 2].sum()
    np.testing.assert_allclose(
        np.quantile(draw[:, 0], [0, 0.5, 1]), np.quantile(X[:, 0], [0, 0.5, 1]), rtol=0.1
    )
    line = rng.random((500, 1)) * [1, 2]
    np.testing.assert_allclose(Box(line).draw(rng) @ [2, -1], 0, atol=1e-9)
    spacings = np.diff(unimodal(np.sort(np.append(rng.normal(size=99), rng.normal(9, 1, 99)))))
    assert (np.diff(spacings[: spacings.argmin()]) <= 1e-12).all()
    assert (np.diff(spacings[spacings.argmin() :]) >= -1e-12).all()


def test_it_repeats_for_any_workers_and_without_the_clusterers_seed(wine):
    first = baseline(wine, KMeans(5, n_init=1), sample_size=100)
    assert first == baseline(wine, KMeans(5, n_init=1), sample_size=100, n_jobs=2)
    assert first != baseline(wine, KMeans(5, n_init=1), sample_size=100, random_state=1)
    assert first.sample_size == 100


@pytest.mark.parametrize("size", [60, 1000])
def test_whole_weights_are_repeated_rows(size, blobs, rng):
    weights = rng.integers(0, 4, 90)
    repeated = baseline(blobs[0].repeat(weights, axis=0), 3, sample_size=size)
    counted = baseline(blobs[0], 3, sample_weight=weights, sample_size=size)
    assert counted.observed == pytest.approx(repeated.observed, abs=0.02)
    assert counted.mean == pytest.approx(repeated.mean, abs=0.05)
    equal = baseline(blobs[0], 3, sample_weight=np.full(90, 0.1))
    assert equal.mean == pytest.approx(baseline(blobs[0], 3).mean)
    assert baseline(blobs[0], 3, sample_weight=rng.random(90)).p_value == 0.05


def test_each_draw_picks_its_own_k(wine):
    picked = baseline(wine, range(2, 5))
    assert picked.mean > baseline(wine, 3).mean
    pipe = make_pipeline(StandardScaler(), KMeans(n_init=4))
    grid = {"kmeans__n_clusters": [2, 3, 4], "standardscaler__with_mean": [True, False]}
    search = GridSearchCV(pipe, grid, scoring=sb.asw_scorer, cv=sb.WholeData())
    searched = baseline(wine * np.arange(1, 14), search)
    assert searched.procedure == "KMeans, best of 3 settings"
    assert searched.observed == pytest.approx(picked.observed)


def test_a_grid_of_estimators_is_left_as_it_was(blobs):
    grid = {"last": [KMeans(7, n_init=1), AgglomerativeClustering(7)], "last__n_clusters": [2, 3]}
    search = GridSearchCV(
        Pipeline([("last", KMeans())]), grid, scoring=sb.asw_scorer, cv=sb.WholeData()
    )
    found = baseline(blobs[0], search.fit(blobs[0]))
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


def test_given_labels_have_their_own_p_value(blobs):
    runs = {"truth": blobs[1], "arbitrary": np.arange(90) % 3}
    truth, arbitrary = sb.compare_clusterings(blobs[0], runs, baseline=True)
    assert truth.baseline.high == arbitrary.baseline.high
    assert (truth.baseline.p_value, arbitrary.baseline.p_value) == (0.025, 1)


def test_a_comparison_draws_frames_for_a_column_transformer(blobs):
    frame = pd.DataFrame({"x": blobs[0][:, 0], "kind": np.array(list("abc"))[blobs[1]]})
    encoder = make_column_transformer((StandardScaler(), ["x"]), (OneHotEncoder(), ["kind"]))
    runs = {"k-means": make_pipeline(encoder, KMeans(3, n_init=1, random_state=0))}
    [report] = sb.compare_clusterings(frame, runs, metric="gower", baseline=True)
    assert 0.3 < report.baseline.mean < report.baseline.observed
