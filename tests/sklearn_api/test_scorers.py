import gc
import pickle
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import oracle
import pandas as pd
import pytest
from kmedoids import KMedoids
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster, config_context
from sklearn.base import clone
from sklearn.cluster import DBSCAN, HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import load_wine, make_blobs
from sklearn.decomposition import PCA
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    KFold,
    RandomizedSearchCV,
    cross_validate,
    validation_curve,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

from sklearn_silbound import (
    SilhouetteBound,
    SilhouetteScorer,
    WholeData,
    asw_and_ratio_scorer,
    asw_scorer,
    estimate_silhouette,
    ratio_scorer,
    silhouette_bound,
)

pytestmark = pytest.mark.filterwarnings(
    "ignore:One or more of the test scores", "ignore:The default value of `copy`"
)
ALL = ("asw", "macro_asw", "bound", "ratio", "coverage")
KMEANS = KMeans(n_init=10, random_state=0)
KS = {"n_clusters": [2, 3, 4, 5]}


def search(estimator, grid, X, scoring=ratio_scorer, **settings):
    return GridSearchCV(estimator, grid, scoring=scoring, **{"cv": WholeData(), **settings}).fit(X)


def test_wine_picks_three_and_computes_one_ceiling(wine, ceiling_sweeps):
    pipe = make_pipeline(StandardScaler(), SilhouetteBound(), KMEANS)
    grid = {"kmeans__n_clusters": range(2, 11)}
    result = search(pipe, grid, load_wine().data, asw_and_ratio_scorer, refit="ratio")
    assert result.best_params_ == {"kmeans__n_clusters": 3}
    assert len(ceiling_sweeps) == 1
    asw, bound, ratio = (
        result.cv_results_[f"mean_test_{key}"] for key in ("asw", "bound", "ratio")
    )
    assert asw[1] == pytest.approx(silhouette_score(wine, result.best_estimator_[-1].labels_))
    assert_allclose(bound, oracle.ceilings(oracle.euclidean(wine)).mean())
    assert_allclose(ratio, asw / bound)
    assert pickle.loads(pickle.dumps(result)).score(load_wine().data) == result.best_score_


ON_FEATURES = [
    (KMEANS, KS),
    (cluster.MiniBatchKMeans(n_init=3, random_state=0), KS),
    (cluster.BisectingKMeans(random_state=0), KS),
    (cluster.Birch(), KS),
    (cluster.MeanShift(bin_seeding=True), {"bandwidth": [1, 3]}),
    (cluster.AffinityPropagation(random_state=0), {"preference": [-3, -100]}),
    (GaussianMixture(random_state=0), {"n_components": [2, 3, 4]}),
    (AgglomerativeClustering(), KS),
    (cluster.SpectralClustering(gamma=0.1, random_state=0), KS),
    (DBSCAN(), {"eps": [0.9, 2.5]}),
    (HDBSCAN(), {"min_samples": [3, 5]}),
    (cluster.OPTICS(), {"min_samples": [3, 20]}),
    (KMedoids(2, metric="euclidean", random_state=0), KS),
    (KMedoids(2, metric="euclidean", method="pamsil", random_state=0), KS),
]
ON_DISTANCES = [
    (KMedoids(2, random_state=0), KS),
    (KMedoids(2, method="pamsil", random_state=0), KS),
    (AgglomerativeClustering(metric="precomputed", linkage="average"), KS),
    (DBSCAN(metric="precomputed"), {"eps": [0.9, 2.5]}),
    (HDBSCAN(metric="precomputed"), {"min_samples": [3, 5]}),
    (cluster.OPTICS(metric="precomputed"), {"min_samples": [3, 20]}),
]


@pytest.mark.parametrize("case", ON_FEATURES + ON_DISTANCES, ids=lambda case: repr(case[0]))
def test_every_clusterer_finds_the_blobs(blobs, case):
    X, y = blobs
    given = oracle.euclidean(X) if case in ON_DISTANCES else X
    result = search(*case, given, SilhouetteScorer(ALL), refit=False, error_score="raise")
    best = np.nanargmax(result.cv_results_["mean_test_asw"])
    assert result.cv_results_["mean_test_asw"][best] == pytest.approx(silhouette_score(X, y))
    assert result.cv_results_["mean_test_bound"][best] == pytest.approx(silhouette_bound(X))


def test_no_fit_or_transform_of_ours_touches_the_data(blobs):
    X, matrix = blobs[0], oracle.euclidean(blobs[0])
    scaler = StandardScaler(copy=False)
    for estimator, data in [
        (HDBSCAN(metric="precomputed", copy=False), matrix),
        (make_pipeline(scaler, KMeans(3, n_init=5, random_state=0)), X),
        (make_pipeline(scaler, DBSCAN()), pd.DataFrame(X)),
    ]:
        before = data.copy()
        assert asw_scorer(clone(estimator).fit(data.copy()), data) > 0.5
        assert_array_equal(data, before)


def test_labels_are_not_taken_for_other_rows(blobs):
    X, y = blobs
    fitted = AgglomerativeClustering(3).fit(X[:45])
    for rows in (slice(45, None), slice(None)):
        with pytest.warns(UserWarning, match="clustered afresh.*WholeData"):
            assert asw_scorer(fitted, X[rows]) == pytest.approx(silhouette_score(X[rows], y[rows]))
    reads = SilhouetteScorer("asw", labels="fitted")
    assert reads(fitted, X[:45]) == pytest.approx(silhouette_score(X[:45], y[:45]))
    for rows in (X, X[45:]):
        with pytest.raises(ValueError, match="WholeData"):
            reads(fitted, rows)
    with pytest.raises(ValueError, match="labels_"):
        reads(GaussianMixture().fit(X), X)


def test_hdbscan_marks_rows_with_nan_and_inf_as_noise(blobs):
    X, y = blobs
    X[0, 0], X[1, 1] = np.nan, np.inf
    fitted = HDBSCAN().fit(X)
    assert fitted.labels_[:2].tolist() == [-3, -2]
    assert asw_scorer(fitted, X) == pytest.approx(silhouette_score(X[2:], y[2:]) * 88 / 90)


@pytest.mark.parametrize("scorer", [asw_scorer, ratio_scorer, SilhouetteScorer("macro_asw")])
def test_dropping_most_points_does_not_win(iris, scorer):
    assert search(DBSCAN(min_samples=4), {"eps": [0.15, 0.8]}, iris, scorer).best_params_ == {
        "eps": 0.8
    }


@pytest.mark.parametrize(
    ("estimator", "settings"),
    [
        (DBSCAN(1, metric="minkowski", p=3), {"metric": "minkowski", "p": 3}),
        (DBSCAN(1, metric="minkowski", p=2), {}),
        (
            DBSCAN(0.7, metric="seuclidean", metric_params={"V": np.arange(1.0, 5)}),
            {"metric": "seuclidean", "V": np.arange(1.0, 5)},
        ),
        (AgglomerativeClustering(metric="cosine", linkage="average"), {"metric": "cosine"}),
    ],
)
def test_the_metric_is_the_clusterers(iris, estimator, settings):
    expected = silhouette_score(iris, estimator.fit_predict(iris), **settings)
    assert asw_scorer(estimator, iris) == pytest.approx(expected)


def test_misuse_raises(iris):
    similarities = -oracle.euclidean(iris)
    fitted = cluster.AffinityPropagation(affinity="precomputed", random_state=0).fit(similarities)
    with pytest.raises(ValueError, match="similarities"):
        asw_scorer(fitted, similarities)
    with pytest.raises(TypeError, match="does not cluster"):
        asw_scorer(PCA().fit(iris), iris)
    for bad in (
        {"score": "aws"},
        {"score": ()},
        {"space": "x"},
        {"labels": 1},
        {"max_clusters": 1},
    ):
        with pytest.raises(ValueError, match=next(iter(bad))):
            SilhouetteScorer(**bad)


@pytest.mark.parametrize("space", ["clusterer", "input"])
@pytest.mark.parametrize(
    "build",
    [
        lambda: make_pipeline(StandardScaler(), KMEANS),
        lambda: make_pipeline(
            make_pipeline(StandardScaler()), make_pipeline(SilhouetteBound(), KMEANS)
        ),
        lambda: Pipeline(
            [("a", None), ("b", StandardScaler()), ("c", "passthrough"), ("d", KMEANS)]
        ),
        lambda: make_pipeline(StandardScaler(), SilhouetteBound(), KMEANS).set_output(
            transform="pandas"
        ),
    ],
)
def test_pipelines(wine, build, space):
    X, labels = load_wine(as_frame=True).data, clone(KMEANS).fit_predict(wine)
    scores = SilhouetteScorer(ALL, space=space)(clone(build()).fit(X), X)
    scored = wine if space == "clusterer" else X
    assert scores["asw"] == pytest.approx(silhouette_score(scored, labels))
    assert scores["bound"] == pytest.approx(silhouette_bound(scored))


def test_a_pipeline_of_one_step_and_a_search_as_estimator(blobs):
    X, y = blobs
    for fitted in (make_pipeline(KMeans(3, random_state=0)).fit(X), search(KMEANS, KS, X)):
        assert asw_scorer(fitted, X) == pytest.approx(silhouette_score(X, y))


def test_a_pipeline_that_makes_its_own_distances(blobs):
    X, y = blobs
    pipe = make_pipeline(FunctionTransformer(pairwise_distances), KMedoids(3, random_state=0)).fit(
        X
    )
    for scorer in (asw_scorer, SilhouetteScorer("asw", space="input", metric="euclidean")):
        assert scorer(pipe, X) == pytest.approx(silhouette_score(X, y))
    with pytest.raises(ValueError, match="name the input's metric"):
        SilhouetteScorer(space="input")(pipe, X)


def test_sparse_text(rng):
    topics = ["cat dog pet fur paw", "sun moon star sky orbit", "loan bank cash debt coin"]
    texts = [" ".join(rng.choice(topic.split(), 6)) for topic in topics * 15]
    pipe, grid = make_pipeline(TfidfVectorizer(), KMEANS), {"kmeans__n_clusters": [2, 3, 4]}
    result = search(pipe, grid, texts, SilhouetteScorer("asw", metric="cosine"))
    expected = silhouette_score(
        TfidfVectorizer().fit_transform(texts), [0, 1, 2] * 15, metric="cosine"
    )
    assert result.best_score_ == pytest.approx(expected)


def test_each_preprocessing_gets_its_own_ceiling(iris, ceiling_sweeps):
    steps = [StandardScaler(), MinMaxScaler(), PCA(2)]
    grid = {"prepare": steps, "cluster__n_clusters": [2, 3]}
    pipe = Pipeline([("prepare", None), ("cluster", KMEANS)])
    result = search(pipe, grid, iris, SilhouetteScorer("bound"), refit=False)
    assert len(ceiling_sweeps) == 3
    expected = [silhouette_bound(clone(step).fit_transform(iris)) for step in steps]
    assert_allclose(result.cv_results_["mean_test_score"], expected * 2)


@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("with_y", [False, True])
def test_searches(blobs, with_y, routing, n_jobs):
    X, y = blobs[0], blobs[1] if with_y else None
    shared = {"scoring": SilhouetteScorer(n_jobs=-1), "cv": WholeData(), "n_jobs": n_jobs}
    with config_context(enable_metadata_routing=routing):
        for result in (
            GridSearchCV(KMEANS, KS, **shared),
            RandomizedSearchCV(KMEANS, KS, n_iter=4, **shared),
            HalvingGridSearchCV(KMEANS, KS, random_state=0, **shared),
        ):
            assert result.fit(X, y).best_params_ == {"n_clusters": 3}
        curve = validation_curve(
            KMEANS, X, y, param_name="n_clusters", param_range=[2, 3], **shared
        )
        assert curve[1][1, 0] == pytest.approx(result.score(X, y))
        shared["scoring"] = asw_and_ratio_scorer
        scores = cross_validate(result.best_estimator_, X, y, params={}, **shared)
        assert scores["test_ratio"][0] == pytest.approx(curve[1][1, 0])


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (KMEANS, {"n_clusters": [1, 2]}),
        (DBSCAN(), {"eps": [99, 0.8]}),
        (DBSCAN(), {"eps": [1e-3, 0.8]}),
    ],
)
def test_what_cannot_be_scored_ranks_last(iris, estimator, grid):
    with pytest.warns(UndefinedMetricWarning, match="Number of labels is [01]"):
        result = search(
            estimator, grid, iris, SilhouetteScorer(ALL), refit="ratio", error_score="raise"
        )
    assert result.cv_results_["rank_test_ratio"].tolist() == [2, 1]
    assert np.isnan([result.cv_results_[f"mean_test_{name}"][0] for name in ALL]).all()


@pytest.mark.parametrize(
    ("estimator", "knob"),
    [
        (KMEANS, "n_clusters"),
        (GaussianMixture(random_state=0), "n_components"),
        (KMedoids(2, metric="euclidean", random_state=0), "n_clusters"),
    ],
)
def test_sorted_folds_give_no_score_and_shuffled_folds_do(iris, estimator, knob):
    grid = {knob: range(2, 9)}
    with pytest.warns(UndefinedMetricWarning, match=r"cv=WholeData\(\)"):
        result = search(estimator, grid, iris, cv=5, refit=False)
    assert np.isnan(result.cv_results_["mean_test_score"]).all()
    with warnings.catch_warnings(action="ignore"):
        result = search(estimator, grid, iris, cv=KFold(5, shuffle=True, random_state=0))
    assert result.best_params_ == {knob: 2}


@pytest.mark.parametrize("cv", [2, 3])
def test_slices_of_a_matrix_are_refused(iris, cv):
    estimator, matrix = DBSCAN(metric="precomputed"), oracle.euclidean(iris)
    with pytest.raises(ValueError, match="WholeData"):
        search(estimator, {"eps": [0.8]}, matrix, cv=cv, error_score="raise")


@pytest.mark.parametrize("limit", [{"min_cluster_size": 5}, {"max_clusters": 2}])
def test_cutting_off_outliers_cannot_win_under_a_tighter_ceiling(rng, limit):
    X = np.vstack([rng.normal(size=(200, 1)), [[-9], [9]]])
    pipe = Pipeline([("cluster", KMEANS)])
    grid = {"cluster": [AgglomerativeClustering(3, linkage="single"), KMeans(2, random_state=0)]}
    assert search(pipe, grid, X).best_index_ == 0
    with pytest.warns(UndefinedMetricWarning, match=next(iter(limit))):
        result = search(pipe, grid, X, SilhouetteScorer(ALL, **limit), refit="ratio")
    assert result.best_index_ == 1
    assert result.cv_results_["mean_test_bound"][1] == pytest.approx(silhouette_bound(X, **limit))


def test_sampling_uses_the_same_rows_for_every_candidate():
    X, y = make_blobs(900, 4, cluster_std=0.5, random_state=1)
    for seed in (None, np.random.RandomState(1), 5):
        scorer = SilhouetteScorer(ALL, sample_size=100, random_state=seed)
        results = search(KMEANS, KS, X, scorer, refit=False, n_jobs=2).cv_results_
        assert np.ptp(results["mean_test_bound"]) == 0
    estimate = estimate_silhouette(X, y, sample_size=100, random_state=5)
    assert results["mean_test_ratio"][1] == pytest.approx(estimate.ratio.value)
    tight = SilhouetteScorer("bound", sample_size=400, max_clusters=3)(KMeans(3).fit(X), X)
    assert tight == pytest.approx(silhouette_bound(X, max_clusters=3), abs=0.01)


def test_the_cache_follows_content_and_settings(iris):
    fitted, bound = clone(KMEANS).fit(iris), SilhouetteScorer("bound")
    for _ in range(2):
        assert bound(fitted, iris) == silhouette_bound(iris)
        iris[77, 2] += 1
    for p in (3, 4):
        scorer = SilhouetteScorer("bound", metric="minkowski", metric_params={"p": p})
        assert scorer(fitted, iris) == silhouette_bound(iris, metric="minkowski", p=p)


def test_the_cache_holds_no_data(rng):
    X = rng.random((50, 3))
    ratio_scorer(clone(KMEANS).fit(X), X)
    alive = weakref.ref(X)
    del X
    gc.collect()
    assert alive() is None


def test_the_cache_under_threads(rng, ceiling_sweeps):
    sets = [rng.random((600, 3)) for _ in range(3)]
    fitted, scorer = clone(KMEANS).fit(sets[0]), SilhouetteScorer("bound")
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda X: scorer(fitted, X.copy()), sets * 8))
    assert found == [silhouette_bound(X) for X in sets] * 8
    ceiling_sweeps.clear()
    assert [scorer(fitted, X.copy()) for X in sets] == found[:3]
    assert not ceiling_sweeps


def test_repr():
    assert repr(SilhouetteScorer("asw", n_jobs=2)) == "SilhouetteScorer(n_jobs=2, score='asw')"
