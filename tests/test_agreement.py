"""Every kind of estimator, through every entry point that takes one, is read in the same way."""

import pickle
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest
from kmedoids import KMedoids
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler, scale

import sklearn_silbound as sb
from sklearn_silbound._adapters.reading import varied_space

X, CLASSES = make_blobs(60, 4, centers=3, cluster_std=1.5, random_state=3)
X *= [1, 3, 1, 0.5]
SCALED = scale(X)
MATRIX = cdist(X, X)
TABLE = pd.DataFrame({"x": X[:, 0], "kind": np.array(list("abc"))[CLASSES]})
GOWER = (cdist(X[:, :1], X[:, :1]) / np.ptp(X[:, 0]) + (CLASSES[:, None] != CLASSES)) / 2
COUNTS = np.random.default_rng(0).integers(4, size=60)

KMEANS = KMeans(3, n_init=2, random_state=0)
MEDOIDS = KMedoids(3, init="build", random_state=0)
WARD = AgglomerativeClustering(3)
ON_MATRIX = AgglomerativeClustering(3, metric="precomputed", linkage="average")
SCALING = Pipeline([("scale", StandardScaler()), ("last", WARD)])


def search(estimator, grid=None, **scorer_settings):
    name = "last__n_clusters" if isinstance(estimator, Pipeline) else "n_clusters"
    scorer = sb.SilhouetteScorer("asw", **scorer_settings)
    return GridSearchCV(estimator, grid or {name: [3, 5]}, scoring=scorer, cv=sb.WholeData())


def with_several_scorers():
    scoring = {"plain": sb.asw_scorer, "l1": sb.SilhouetteScorer("asw", metric="cityblock")}
    return search(WARD).set_params(scoring=scoring, refit="l1")


def encoding():
    encoder = make_column_transformer((StandardScaler(), ["x"]), (OneHotEncoder(), ["kind"]))
    return make_pipeline(encoder, WARD)


class Kind(NamedTuple):
    make: Callable[[], Any]
    #: The distances in which it is to be scored, and what a printed result calls them.
    distances: Any
    heading: str
    #: What the entry points get.
    X: Any = X
    metric: str = "auto"
    #: What the estimator itself takes, if that is not X.
    fitted_on: Any = None
    #: The metric in which X has those distances, if there is one.
    metric_of_X: str | None = "euclidean"


KINDS = {
    "k-means": Kind(lambda: KMEANS, MATRIX, "Euclidean distance"),
    "mixture": Kind(lambda: GaussianMixture(3, random_state=0), MATRIX, "Euclidean distance"),
    "noise": Kind(lambda: DBSCAN(4.5), MATRIX, "Euclidean distance"),
    "own metric": Kind(
        lambda: AgglomerativeClustering(3, metric="cosine", linkage="average"),
        cdist(X, X, "cosine"),
        "cosine distance",
        metric_of_X="cosine",
    ),
    "medoids of a frame": Kind(
        lambda: clone(MEDOIDS).set_params(metric="euclidean"),
        MATRIX,
        "Euclidean distance",
        X=pd.DataFrame(X),
        fitted_on=X,
    ),
    "precomputed, given features": Kind(
        lambda: MEDOIDS, MATRIX, "Euclidean distance", fitted_on=MATRIX
    ),
    "precomputed, given a table": Kind(
        lambda: ON_MATRIX, GOWER, "Gower distance", TABLE, "gower", GOWER, "gower"
    ),
    "precomputed, given a matrix": Kind(
        lambda: ON_MATRIX, MATRIX, "precomputed distances", MATRIX, metric_of_X="precomputed"
    ),
    "pipeline": Kind(
        lambda: make_pipeline(StandardScaler(), FunctionTransformer(), PCA(2), WARD),
        cdist(*[PCA(2).fit_transform(SCALED)] * 2),
        "Euclidean distance after StandardScaler and PCA (2 columns)",
        metric_of_X=None,
    ),
    "pipeline that passes through": Kind(
        lambda: make_pipeline(sb.SilhouetteBound(metric="cityblock"), KMEANS),
        cdist(X, X, "cityblock"),
        "cityblock distance",
        metric_of_X="cityblock",
    ),
    "encoding pipeline": Kind(
        encoding,
        (2 * GOWER + (CLASSES[:, None] != CLASSES)) / 4,
        "Gower distance after ColumnTransformer (4 columns)",
        TABLE,
        "gower",
        metric_of_X=None,
    ),
    "refined pipeline": Kind(
        lambda: sb.SilhouetteClustering(init=SCALING, max_iter=0),
        cdist(SCALED, SCALED),
        "Euclidean distance after StandardScaler (4 columns)",
        metric_of_X=None,
    ),
    "search of rescaled rows": Kind(
        lambda: search(sb.FeatureWeightedKMeans(n_init=1, random_state=0), space="rescaled"),
        MATRIX,
        "Euclidean distance",
    ),
    "search with a metric": Kind(
        with_several_scorers, cdist(X, X, "cityblock"), "cityblock distance", metric_of_X="l1"
    ),
    "search of the input": Kind(
        lambda: search(SCALING, space="input"), MATRIX, "Euclidean distance"
    ),
    "search in a pipeline": Kind(
        lambda: make_pipeline(
            StandardScaler(), search(Pipeline([("pca", PCA(2)), ("last", WARD)]), space="input")
        ),
        cdist(SCALED, SCALED),
        "Euclidean distance after StandardScaler (4 columns)",
        metric_of_X=None,
    ),
    "search of a precomputed clusterer": Kind(
        lambda: search(ON_MATRIX), MATRIX, "Euclidean distance", fitted_on=MATRIX
    ),
}


@cache
def fitted(name):
    kind = KINDS[name]
    return clone(kind.make()).fit(kind.X if kind.fitted_on is None else kind.fitted_on)


def labels_of(estimator):
    if isinstance(estimator, Pipeline):
        return labels_of(estimator[-1])
    if hasattr(estimator, "best_estimator_"):
        return labels_of(estimator.best_estimator_)
    return estimator.labels_ if hasattr(estimator, "labels_") else estimator.predict(X)


def asw(distances, labels):
    """The score with noise at 0."""
    kept = labels >= 0
    distances = distances[np.ix_(kept, kept)].round(12)
    return silhouette_score(distances, labels[kept], metric="precomputed") * kept.mean()


def first_line(result):
    return str(result).splitlines()[0]


@pytest.mark.parametrize("state", ["unfitted", "fitted", "frozen"])
@pytest.mark.parametrize("name", KINDS)
def test_entry_points_agree(name, state):
    kind = KINDS[name]
    states = {"unfitted": kind.make(), "fitted": fitted(name)}
    estimator = states.get(state, FrozenEstimator(fitted(name)))
    labels = np.asarray(labels_of(fitted(name)), int)
    expected = pytest.approx(asw(kind.distances, labels))
    settings = {"metric": kind.metric}

    if state != "unfitted":
        assert sb.SilhouetteScorer("asw", **settings)(estimator, kind.X) == expected
        ax = Figure().subplots()
        assert (
            sb.SilhouetteDisplay.from_estimator(estimator, kind.X, ax=ax, **settings).asw
            == expected
        )

    verdict = sb.assess_clustering(kind.X, estimator, max_time=0, **settings)
    assert verdict.report.asw == expected
    assert verdict.report.labels.tolist() == labels.tolist()
    report = sb.silhouette_report(kind.X, estimator, **settings)
    assert report.asw == expected
    separation = sb.cluster_separation(kind.X, estimator, **settings)
    assert separation.cluster_sizes == report.cluster_sizes
    start = sb.SilhouetteClustering(init=estimator, max_iter=0, **settings).fit(kind.X)
    assert start.labels_.tolist() == labels.tolist()
    assert start.asw_ == expected
    for result in (verdict, report, separation):
        assert first_line(result).endswith(kind.heading)

    if kind.metric_of_X != "precomputed":
        baseline = sb.silhouette_baseline(kind.X, estimator, n_draws=1, **settings)
        assert baseline.observed == expected
        assert first_line(baseline).endswith(kind.heading)

    # A comparison scores in the space of X and in its own metric, and only takes the labels.
    metric = kind.metric_of_X or ("gower" if kind.X is TABLE else "euclidean")
    [row] = sb.compare_clusterings(kind.X, {"run": estimator}, metric=metric)
    assert row.labels.tolist() == labels.tolist()
    if kind.metric_of_X:
        assert row.asw == expected


@pytest.mark.parametrize("name", ["pipeline", "search of the input", "precomputed, given features"])
def test_a_certificate_starts_in_the_same_space(name):
    estimator = fitted(name)
    found = sb.certify_silhouette(X, 3, init=estimator, max_iter=0, min_cluster_size=5)
    kind = KINDS[name]
    assert found.asw == pytest.approx(asw(kind.distances, found.labels))
    assert found.asw >= asw(kind.distances, np.asarray(labels_of(estimator), int)) - 1e-9


def test_the_baseline_of_cosine_linkage_is_in_cosine_distance(wine):
    linkage = AgglomerativeClustering(3, metric="cosine", linkage="average")
    found = sb.silhouette_baseline(wine, linkage, n_draws=1)
    assert found.observed == pytest.approx(0.443214, abs=1e-6)


def test_a_named_metric_outranks_that_of_a_search():
    estimator = fitted("search with a metric")
    score = sb.SilhouetteScorer("asw", metric="euclidean")(estimator, X)
    assert score == pytest.approx(asw(MATRIX, labels_of(estimator)))


def test_estimators_without_a_clustering_are_refused():
    with pytest.raises(ValueError, match="refit=False"):
        sb.assess_clustering(X, search(WARD).set_params(refit=False))
    with pytest.raises(TypeError, match="PCA does not cluster"):
        sb.assess_clustering(X, PCA())
    with pytest.raises(ValueError, match="set its metric"):
        sb.assess_clustering(X, make_pipeline(StandardScaler(), ON_MATRIX))


WEIGHTED = {
    "takes none": WARD,
    "takes them": make_pipeline(StandardScaler(), DBSCAN(0.8, min_samples=8)),
    "precomputed": ON_MATRIX,
}


@pytest.mark.parametrize("name", WEIGHTED)
def test_rows_of_weight_0_take_no_part_in_any_fit(name):
    estimator = WEIGHTED[name]
    kept = COUNTS > 0
    spoilt = np.where(kept[:, None], X, 50 * X[::-1])
    [clean] = sb.compare_clusterings(X[kept], {"run": estimator}, sample_weight=COUNTS[kept])
    [row] = sb.compare_clusterings(spoilt, {"run": estimator}, sample_weight=COUNTS)
    verdict = sb.assess_clustering(spoilt, estimator, sample_weight=COUNTS, max_time=0)
    start = sb.SilhouetteClustering(init=estimator, max_iter=0).fit(spoilt, sample_weight=COUNTS)
    for labels in (row.labels, verdict.report.labels, start.labels_):
        assert labels[kept].tolist() == clean.labels.tolist()
    assert start.labels_[~kept].min() >= 0


@pytest.mark.parametrize(
    "estimator",
    [
        search(KMEANS, {"n_clusters": [2, 3]}),
        search(WARD, {"n_clusters": [2, 3]}),
        search(Pipeline([("last", KMEANS)]), {"last": [KMEANS, WARD], "last__n_clusters": [2, 3]}),
        make_pipeline(FunctionTransformer(), search(KMEANS, {"n_clusters": [2, 3]})),
    ],
    ids=["k-means", "Ward", "either", "in a pipeline"],
)
def test_an_unfitted_search_is_fitted_and_scored_with_the_weights(estimator):
    line = np.concatenate([np.linspace(0, 1, 10), np.linspace(9, 10, 10), np.linspace(29, 30, 10)])
    line = line[:, None]
    weights = np.repeat([100, 100, 1], 10)

    def winner(sample_weight):
        [row] = sb.compare_clusterings(line, {"run": estimator}, sample_weight=sample_weight)
        verdict = sb.assess_clustering(line, estimator, sample_weight=sample_weight, max_time=0)
        assert verdict.report.asw == pytest.approx(row.asw)
        return row

    row = winner(weights)
    found = row.estimator[-1] if isinstance(row.estimator, Pipeline) else row.estimator
    assert found.best_score_ == pytest.approx(row.asw)
    assert b"sklearn_silbound._" not in pickle.dumps(found)
    for params, score in zip(
        found.cv_results_["params"], found.cv_results_["mean_test_score"], strict=True
    ):
        candidate = clone(found.estimator).set_params(**clone(params, safe=False))
        [alone] = sb.compare_clusterings(line, {"run": candidate}, sample_weight=weights)
        assert score == pytest.approx(alone.asw)
    assert row.asw != pytest.approx(winner(None).asw)


REDUCING = Pipeline([("pca", PCA(2)), ("last", AgglomerativeClustering(3, linkage="average"))])
COMPONENTS = {"pca__n_components": [1, 2], "last__n_clusters": [2, 3]}
METRICS = {"last__metric": ["euclidean", "cosine"], "last__n_clusters": [2, 3]}


@pytest.mark.parametrize(
    ("grid", "scorer_settings", "expected"),
    [
        (COMPONENTS, {}, ["pca__n_components"]),
        (COMPONENTS, {"space": "input"}, []),
        (COMPONENTS | {"pca__n_components": [1]}, {}, []),
        ({"pca": [PCA(2), "passthrough"]}, {}, ["pca"]),
        (METRICS, {}, ["last__metric"]),
        (METRICS, {"space": "input"}, ["last__metric"]),
        (METRICS, {"metric": "euclidean"}, []),
        ({"last__metric": ["euclidean", "l2"]}, {}, []),
        ({"last": [KMEANS, WARD]}, {}, []),
        ({"last": [KMEANS, DBSCAN(0.05, metric="cosine")]}, {}, ["last"]),
    ],
)
def test_the_parameters_that_vary_the_space(grid, scorer_settings, expected):
    found = search(REDUCING, grid, **scorer_settings).fit(X)
    assert varied_space(found) == varied_space(FrozenEstimator(found)) == expected
    assert varied_space(found.best_estimator_) == varied_space(None) == []
