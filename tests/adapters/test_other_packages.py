"""Clusterers of series, searches and samplers of other packages. Each test needs its package."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler, scale

import sklearn_silbound as sb

#: Two shapes of bump, each at many places.
TIMES = np.arange(30) - np.arange(8, 20)[:, None]
SERIES = np.vstack([np.exp(-(TIMES**2) / 4), -np.exp(-(TIMES**2) / 4)])


def test_aeon_is_scored_in_its_own_distance_or_refused():
    clustering = pytest.importorskip("aeon.clustering")
    from aeon.distances import dtw_distance, dtw_pairwise_distance

    model = clustering.TimeSeriesKMedoids(2, distance="dtw", random_state=0).fit(SERIES)
    with pytest.raises(ValueError, match=r"'dtw'.*a function of two series"):
        sb.asw_scorer(model, SERIES)
    expected = silhouette_score(dtw_pairwise_distance(SERIES), model.labels_, metric="precomputed")
    scorer = sb.SilhouetteScorer("asw", metric=lambda x, y: dtw_distance(x, y))
    assert scorer(model, SERIES) == pytest.approx(expected)
    plain = clustering.TimeSeriesKMedoids(2, distance="euclidean", random_state=0)
    report = sb.silhouette_report(SERIES[:, None], plain)
    assert report.asw == pytest.approx(silhouette_score(SERIES, report.labels))


def test_tslearn_is_flattened_under_euclidean_distance_and_otherwise_refused():
    clustering = pytest.importorskip("tslearn.clustering")
    X = SERIES[:, :, None]
    model = clustering.TimeSeriesKMeans(2, random_state=0).fit(X)
    assert sb.asw_scorer(model, X) == pytest.approx(silhouette_score(SERIES, model.labels_))
    for other in clustering.KShape(2), clustering.TimeSeriesKMeans(2, metric="dtw"):
        with pytest.raises(ValueError, match="a function of two series"):
            sb.silhouette_report(X, other)


@pytest.mark.parametrize("is_fitted", [False, True])
def test_sktime_gets_a_report(is_fitted):
    k_means = pytest.importorskip("sktime.clustering.k_means")
    X = SERIES[:, None]
    model = k_means.TimeSeriesKMeans(2, metric="euclidean", n_init=2, random_state=0)
    report = sb.silhouette_report(X, model.fit(X) if is_fitted else model)
    assert report.asw == pytest.approx(silhouette_score(SERIES, report.labels))


@pytest.mark.filterwarnings("ignore:OptunaSearchCV is experimental")
def test_a_search_of_optuna_stands_for_its_winner(blobs):
    integration = pytest.importorskip("optuna_integration")
    from optuna.distributions import IntDistribution

    settings = {"scoring": sb.asw_scorer, "cv": sb.WholeData(), "n_trials": 4, "random_state": 0}
    grid = {"n_clusters": IntDistribution(2, 4)}
    search = integration.OptunaSearchCV(KMeans(random_state=0), grid, **settings).fit(blobs[0])
    verdict = sb.assess_clustering(blobs[0], search, max_time=0)
    assert verdict.report.asw == pytest.approx(search.best_score_)
    assert sb.silhouette_baseline(blobs[0], search, n_draws=1).procedure == "KMeans"


@pytest.mark.parametrize("package", ["aeon", "sktime", "tslearn"])
def test_a_clusterer_of_series_that_names_no_distance_is_refused(package):
    kind = type("Shapes", (KMeans,), {"__module__": f"{package}.clustering"})
    with pytest.raises(ValueError, match="a function of two series"):
        sb.asw_scorer(kind(2).fit(SERIES), SERIES)


@pytest.mark.parametrize("rows", [slice(None, None, 2), slice(None, None, -1)])
def test_a_pipeline_that_resamples(rows):
    imblearn = pytest.importorskip("imblearn")
    X, y = load_wine(return_X_y=True)
    sampler = imblearn.FunctionSampler(func=lambda X, y: (X[rows], y), validate=False)
    kmeans = KMeans(3, n_init=3, random_state=0)
    pipeline = imblearn.pipeline.make_pipeline(StandardScaler(), sampler, kmeans).fit(X, y)
    expected = pytest.approx(silhouette_score(scale(X), pipeline.predict(X)))
    assert sb.asw_scorer(pipeline, X) == expected
    assert sb.compare_clusterings(X, {"run": FrozenEstimator(pipeline)}).best.n_clusters == 3
