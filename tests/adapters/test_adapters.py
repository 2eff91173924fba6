"""Which clustering a scorer scores, and in which metric, against the real packages."""

import warnings

import numpy as np
import pandas as pd
import pytest
from kmedoids import KMedoids
from kmodes.kmodes import KModes
from kmodes.kprototypes import KPrototypes
from kmodes.util.dissim import ng_dissim
from scipy.spatial.distance import cdist
from sklearn import cluster, config_context
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.datasets import load_wine, make_blobs
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import silhouette_score
from sklearn.metrics.pairwise import manhattan_distances
from sklearn.mixture import BayesianGaussianMixture
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, cross_validate
from sklearn.neighbors import KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_silbound as sb

KMEANS = KMeans(3, n_init=10, random_state=0)
WINE = load_wine().data
FITTED = sb.SilhouetteScorer("asw", labels="fitted")


def asw_with_noise(X, labels, **settings):
    kept = labels >= 0
    return silhouette_score(X[kept], labels[kept], **settings) * kept.mean()


def test_a_weighted_fit_is_scored_by_its_labels():
    X = make_blobs(150, 3, centers=4, cluster_std=1.8, random_state=1)[0]
    weights = np.random.default_rng(0).integers(1, 8, 150)
    fitted = DBSCAN(2, min_samples=10).fit(X, sample_weight=weights)
    assert sb.asw_scorer(fitted, X) == FITTED(fitted, X) == pytest.approx(0.396479, abs=1e-6)
    moved = X.copy()
    moved[fitted.labels_.argmin()] = fitted.components_[0]
    with pytest.raises(ValueError, match="other rows"):
        FITTED(fitted, moved)


def test_a_prediction_does_not_hide_the_noise():
    X = make_blobs(300, 2, centers=3, random_state=1)[0]
    fitted = cluster.MeanShift(bandwidth=1.5, cluster_all=False).fit(X)
    assert sb.asw_scorer(fitted, X) == pytest.approx(0.571429, abs=1e-6)
    assert sb.asw_scorer(fitted, X[::-1]) == pytest.approx(silhouette_score(X, fitted.predict(X)))


@pytest.mark.parametrize(
    "estimator",
    [
        KMedoids(7, method="alternate"),
        KMedoids(7, metric="euclidean", method="alternate"),
        SpectralClustering(7, n_init=1),
        SpectralClustering(7, n_init=1, affinity="nearest_neighbors"),
        KMeans(7, n_init=1),
        cluster.BisectingKMeans(7),
    ],
    ids=repr,
)
def test_an_unseeded_fit_on_tied_data_is_scored_by_its_labels(rng, estimator):
    X = rng.integers(7, size=(120, 2)) * 1.0
    given = cdist(X, X) if getattr(estimator, "metric", "") == "precomputed" else X
    labels = estimator.fit(given).labels_
    for scorer in (sb.asw_scorer, FITTED):
        assert scorer(estimator, given) == pytest.approx(silhouette_score(X, labels))


class Dice(ClusterMixin, BaseEstimator):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y=None):
        self.labels_ = np.random.default_rng(self.random_state).integers(3, size=len(X))
        return self


@pytest.mark.parametrize("scorer", [sb.asw_scorer, FITTED])
def test_without_evidence_there_is_no_score(iris, scorer):
    with pytest.warns(UndefinedMetricWarning, match="Cannot tell whether these are the rows"):
        assert np.isnan(scorer(Dice().fit(iris), iris))
    seeded = Dice(0).fit(iris)
    assert scorer(seeded, iris) == pytest.approx(silhouette_score(iris, seeded.labels_))


@pytest.mark.parametrize("cv", [2, 3])
@pytest.mark.parametrize("estimator", [AgglomerativeClustering(3), DBSCAN(2), KMEANS], ids=repr)
def test_folds_of_equal_length_are_other_rows(blobs, estimator, cv):
    settings = {"cv": cv, "error_score": "raise"}
    with pytest.raises(ValueError, match="WholeData"):
        cross_validate(estimator, blobs[0], scoring=FITTED, **settings)
    with warnings.catch_warnings(record=True, action="always") as caught:
        scores = cross_validate(estimator, blobs[0], scoring=sb.asw_scorer, **settings)
    assert scores["test_score"].min() > 0.7
    assert any("afresh" in str(w.message) for w in caught) != hasattr(estimator, "predict")


def test_halving_does_not_score_labels_of_other_rows():
    X = make_blobs(400, 4, centers=4, random_state=0)[0]
    ward, grid = AgglomerativeClustering(), {"n_clusters": range(2, 8)}
    search = HalvingGridSearchCV(ward, grid, scoring=FITTED, cv=sb.WholeData(), error_score="raise")
    with pytest.raises(ValueError, match="other rows"):
        search.fit(X)
    assert search.set_params(random_state=0).fit(X).best_params_ == {"n_clusters": 4}


def test_frozen_estimators(wine):
    pipeline = FrozenEstimator(make_pipeline(StandardScaler(), clone(KMEANS)).fit(WINE))
    assert sb.asw_scorer(pipeline, WINE) == pytest.approx(0.284859, abs=1e-6)
    ward = AgglomerativeClustering(3).fit(wine)
    runs = {"k-means": FrozenEstimator(clone(KMEANS).fit(wine)), "Ward": FrozenEstimator(ward)}
    first, second = sb.compare_clusterings(wine, runs, n_clusters=[2, 5])
    assert first.asw == pytest.approx(0.284859, abs=1e-6)
    assert second.asw == pytest.approx(silhouette_score(wine, ward.labels_))


def test_the_bound_lends_its_metric_to_a_clusterer_that_names_none(wine):
    steps = StandardScaler(), sb.SilhouetteBound(metric="cosine")
    fitted = make_pipeline(*steps, clone(KMEANS)).fit(WINE)
    assert sb.asw_scorer(fitted, WINE) == pytest.approx(0.469265, abs=1e-6)
    fitted = make_pipeline(*steps, AgglomerativeClustering(3)).fit(WINE)
    assert sb.asw_scorer(fitted, WINE) == pytest.approx(silhouette_score(wine, fitted[-1].labels_))


@pytest.mark.parametrize("wrap", [np.int64, np.array, pd.DataFrame])
def test_kmodes_counts_mismatches(wrap):
    X = wrap([list(row) for row in ["000", "009", "050", "111", "117", "181"]])
    assert sb.asw_scorer(KModes(2, init="Cao").fit(X), X) == pytest.approx(0.555556, abs=1e-6)


def test_unreadable_metrics_are_refused(rng):
    X = np.column_stack([rng.integers(3, size=40), rng.random(40)])
    prototypes = KPrototypes(2, n_init=1, random_state=0).fit(X, categorical=[0])
    kernel = SpectralClustering(2, affinity=lambda x, y: 1 / (1 + abs(x - y).sum())).fit(X)
    for fitted in (prototypes, kernel, KModes(2, cat_dissim=ng_dissim).fit(X.round())):
        with pytest.raises(ValueError, match="metric="):
            sb.asw_scorer(fitted, X)
    named = sb.SilhouetteScorer("asw", metric="l1")(prototypes, X)
    assert named == pytest.approx(silhouette_score(X, prototypes.labels_, metric="l1"))


def test_kernels_and_whole_matrix_metrics(wine):
    spectral = SpectralClustering(3, affinity="cosine", random_state=0).fit(WINE)
    assert sb.asw_scorer(spectral, WINE) == pytest.approx(0.314930, abs=1e-6)
    average = AgglomerativeClustering(3, metric=manhattan_distances, linkage="average").fit(wine)
    assert sb.asw_scorer(average, wine) == pytest.approx(0.277456, abs=1e-6)


V = np.diag([1.0, 2, 3, 4]) + 0.2


@pytest.mark.parametrize(
    ("package", "name", "params", "settings"),
    [
        (
            "sklearn.cluster",
            "DBSCAN",
            {"metric": "mahalanobis", "metric_params": {"V": V}, "algorithm": "ball_tree"},
            {"metric": "mahalanobis", "VI": np.linalg.inv(V)},
        ),
        ("hdbscan", "HDBSCAN", {"metric": "minkowski", "p": 3}, {"metric": "minkowski", "p": 3}),
        ("hdbscan", "HDBSCAN", {"metric": "arccos", "algorithm": "generic"}, {"metric": "cosine"}),
        ("genieclust", "Genie", {"n_clusters": 3}, {}),
        ("genieclust", "Genie", {"n_clusters": 3, "metric": "cosinesimil"}, {"metric": "cosine"}),
        (
            "kmedoids",
            "KMedoids",
            {"n_clusters": 3, "metric": "minkowski", "metric_params": {"p": 1}},
            {},
        ),
    ],
)
def test_other_packages_metrics(iris, package, name, params, settings):
    estimator = getattr(pytest.importorskip(package), name)(**params)
    labels = estimator.fit(iris).labels_.astype(int)
    expected = asw_with_noise(iris, labels, **settings)
    assert sb.asw_scorer(estimator, iris) == pytest.approx(expected)
    assert sb.SilhouetteDisplay.from_estimator(estimator, iris).asw == pytest.approx(expected)
    if not isinstance(estimator, KMedoids):
        assert (sb.compare_clusterings(iris, {"run": estimator})[0].labels == labels).all()


def test_empty_components_of_a_bayesian_mixture(blobs):
    X = blobs[0]
    prior = {"weight_concentration_prior_type": "dirichlet_distribution"}
    mixture = BayesianGaussianMixture(n_components=12, weight_concentration_prior=30, **prior)
    labels = mixture.set_params(
        random_state=0, max_iter=999, mean_precision_prior=1e-9
    ).fit_predict(X)
    assert np.delete(mixture.weights_, labels).sum() > 0.25
    assert sb.asw_scorer(mixture, X) == pytest.approx(silhouette_score(X, labels))


def test_a_pipeline_through_a_sparse_graph(iris):
    graph = KNeighborsTransformer(n_neighbors=20, metric="cityblock")
    pipeline = make_pipeline(graph, DBSCAN(0.9, metric="precomputed")).fit(iris)
    expected = asw_with_noise(iris, pipeline[-1].labels_, metric="cityblock")
    assert sb.SilhouetteScorer("asw", space="input")(pipeline, iris) == pytest.approx(expected)
    with pytest.raises(ValueError, match="space='input'"):
        sb.asw_scorer(pipeline, iris)


class Scribbler(ClusterMixin, BaseEstimator):
    metric = "precomputed"

    def fit(self, X, y=None):
        X -= X[0].mean()
        self.labels_ = X[0] > 0
        return self


def test_a_clusterer_that_writes_to_its_matrix_gets_a_copy(iris):
    matrix = cdist(iris, iris)
    fitted = Scribbler().fit(matrix.copy())
    expected = pytest.approx(silhouette_score(iris, fitted.labels_))
    assert sb.asw_scorer(fitted, matrix) == expected
    assert (
        sb.compare_clusterings(matrix, {"run": fitted}, metric="precomputed").best.asw == expected
    )
    assert (matrix == cdist(iris, iris)).all()


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("scoring", [sb.asw_and_ratio_scorer, {"asw": sb.asw_scorer}])
def test_a_search_passes_its_weights_to_the_scorer(rng, iris, scoring, routing):
    weights, kmeans = rng.integers(1, 9, 150), clone(KMEANS)
    with config_context(enable_metadata_routing=routing):
        if routing:
            kmeans.set_fit_request(sample_weight=True)
        search = GridSearchCV(kmeans, {}, scoring=scoring, refit="asw", cv=sb.WholeData())
        labels = clone(search).fit(iris, sample_weight=weights).best_estimator_.labels_
        search.fit(iris, sample_weight=weights)
    rows = np.repeat(np.arange(150), weights)
    assert search.best_score_ == pytest.approx(silhouette_score(iris[rows], labels[rows]))


def test_a_scorer_can_decline_weights(rng, iris):
    with config_context(enable_metadata_routing=True):
        scorer = sb.SilhouetteScorer("asw").set_score_request(sample_weight=False)
        kmeans = clone(KMEANS).set_fit_request(sample_weight=True)
        search = clone(GridSearchCV(kmeans, {}, scoring=scorer, cv=sb.WholeData()))
        search.fit(iris, sample_weight=rng.random(150))
    assert search.best_score_ == pytest.approx(silhouette_score(iris, search.predict(iris)))


def test_a_request_for_weights_needs_routing():
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        sb.SilhouetteScorer().set_score_request(sample_weight=False)


def test_the_keywords_of_hdbscan_must_be_named_again(iris):
    hdbscan = pytest.importorskip("hdbscan")
    variances = {"V": np.arange(1.0, 5)}
    model = hdbscan.HDBSCAN(metric="seuclidean", **variances).fit(iris)
    with pytest.raises(ValueError, match="metric and metric_params"):
        sb.asw_scorer(model, iris)
    scorer = sb.SilhouetteScorer("asw", metric="seuclidean", metric_params=variances)
    expected = asw_with_noise(iris, model.labels_, metric="seuclidean", **variances)
    assert scorer(model, iris) == pytest.approx(expected)


def test_categorical_columns_that_cannot_be_told_are_refused(rng):
    X = np.column_stack([rng.integers(3, size=40), rng.integers(90, size=40), rng.random(40)])
    prototypes = KPrototypes(2, n_init=1, random_state=0).fit(X, categorical=[0])
    with pytest.raises(ValueError, match="pass its labels_"):
        sb.SilhouetteScorer("asw", metric="l1")(prototypes, X)
