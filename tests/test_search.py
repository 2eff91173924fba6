import pickle
import warnings

import numpy as np
import oracle
import pandas as pd
import pytest
from oracle import L, P
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import sklearn_silbound as sb
from sklearn_silbound._core.budget import Budget
from sklearn_silbound._core.context import make_context
from sklearn_silbound._search import Effort, Search

pytestmark = pytest.mark.filterwarnings("ignore:A cluster ended at the automatic minimum")


def search(n_clusters="auto", **params):
    return sb.SilhouetteClustering(n_clusters, **{"random_state": 0} | params)


def overlapping(n, k=5):
    return make_blobs(n, 4, centers=k, cluster_std=4, random_state=0)[0]


@parametrize_with_checks([sb.SilhouetteClustering(), search(3, min_cluster_size=1)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_it_finds_the_exhaustive_optimum(rng):
    hits = []
    for case in range(240):
        D = oracle.awkward_distances(rng, 7, case)
        k, m = 2 + case % 2, 1 + case // 2 % 2
        model = search(k, min_cluster_size=m, metric="precomputed", random_state=case).fit(D)
        assert model.asw_ == pytest.approx(oracle.silhouettes(D, model.labels_).mean(), abs=1e-9)
        assert len(sizes := np.bincount(model.labels_)) == k
        assert sizes.min() >= m
        scores, sizes = oracle.all_scores(D)
        best = scores[((sizes > 0).sum(1) == k) & ((sizes == 0) | (sizes >= m)).all(1)].max()
        assert model.asw_ <= best + 1e-9
        hits.append(model.asw_ >= best - 1e-9)
    assert np.mean(hits) >= 0.98


@pytest.mark.parametrize("n", [90, 800])
@pytest.mark.parametrize("kind", ["cosine", "cityblock", "sparse", "asymmetric", "condensed"])
def test_the_asw_is_the_oracles_whatever_the_memory_and_workers(kind, n, rng):
    X = overlapping(n)
    metric = kind if kind in ("cosine", "cityblock") else "euclidean"
    given, D = X, cdist(X, X, metric)
    np.fill_diagonal(D, 0)
    if kind == "sparse":
        given = sparse.csr_array(X)
    elif kind == "asymmetric":
        given, metric = (D := D * rng.uniform(0.7, 1.3, D.shape)), "precomputed"
    elif kind == "condensed":
        given, metric = D[np.triu_indices(n, 1)], "precomputed"
    model = search(range(3, 5), metric=metric, n_init=4).fit(given)
    assert model.asw_ == pytest.approx(oracle.silhouettes(D, model.labels_).mean(), abs=1e-9)
    assert model.asw_ == max(model.asw_by_k_.values())
    assert np.bincount(model.labels_).min() >= model.min_cluster_size_
    with config_context(working_memory=1):
        other = search(range(3, 5), metric=metric, n_init=4, n_jobs=2).fit(given)
    np.testing.assert_array_equal(other.labels_, model.labels_)


@pytest.mark.parametrize("n", [200, 900])
def test_refining_keeps_the_numbers_and_the_noise_and_never_falls(n):
    X = overlapping(n)
    start = KMeans(5, n_init=1, random_state=0).fit_predict(X) * 10
    start[::17] = -1
    before = start.copy()
    model = search(init=start).fit(X)
    np.testing.assert_array_equal(start, before)
    np.testing.assert_array_equal(model.labels_ == -1, start == -1)
    assert set(model.labels_) == set(start)
    assert model.asw_ > sb.SilhouetteBound().fit(X).evaluate(start).asw
    assert model.asw_ == pytest.approx(
        sb.SilhouetteBound().fit(X).evaluate(model.labels_).asw, abs=1e-9
    )
    assert model.min_cluster_size_ == np.bincount(start[start >= 0] // 10).min() // 2


def test_a_clusterer_is_a_start(wine):
    kmeans = KMeans(3, n_init=10, random_state=0)
    model = search(init=kmeans).fit(wine)
    assert not hasattr(kmeans, "labels_")
    np.testing.assert_array_equal(
        model.labels_, search(init=kmeans.fit_predict(wine)).fit_predict(wine)
    )
    assert (search(init=DBSCAN(2.3)).fit_predict(wine) == -1).any()
    with pytest.raises(ValueError, match="init has 3 clusters"):
        search(4, init=kmeans).fit(wine)


def test_swaps_move_points_where_every_cluster_is_at_the_minimum():
    model = search(init=[0, 0, 1, 0, 1, 1], min_cluster_size=3).fit(P)
    np.testing.assert_array_equal(model.labels_, L)


def test_a_start_under_the_minimum_is_repaired():
    model = search(init=[0, 0, 0, 0, 0, 1], min_cluster_size=0.5).fit(P)
    np.testing.assert_array_equal(model.labels_, L)


def test_one_cluster_is_split_while_two_merge():
    X, y = make_blobs(300, centers=[[0, 0], [20, 0], [0, 90]], random_state=0)
    start = np.where(y < 2, 0, 1 + (X[:, 0] > 0))
    model = search(init=start, min_cluster_size=30).fit(X)
    assert model.asw_ == pytest.approx(sb.silhouette_score(X, y))


def test_the_automatic_minimum_keeps_an_outlier_from_being_a_cluster(rng):
    X = np.vstack([rng.normal(size=(200, 6)), np.full((1, 6), 5.0)])
    assert np.bincount(search(2, min_cluster_size=1).fit_predict(X)).min() == 1
    with pytest.warns(UserWarning, match="rose by shrinking"):
        model = search(2).fit(X)
    assert np.bincount(model.labels_).min() == model.min_cluster_size_ >= 10
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        search(2).fit(P)


def test_whole_weights_are_repeated_rows(rng):
    X, weights = overlapping(60), rng.integers(0, 4, 60)
    weighted = search(3).fit(X, sample_weight=weights)
    repeated = search(3).fit(X.repeat(weights, axis=0))
    assert weighted.asw_ == pytest.approx(repeated.asw_, abs=1e-9)
    np.testing.assert_array_equal(weighted.labels_, repeated.predict(X))


def test_fractional_weights(rng):
    X, weights = overlapping(60), rng.uniform(0.1, 3, 60)
    model = search(3).fit(X, sample_weight=weights)
    widths = oracle.silhouettes(cdist(X, X), model.labels_, weights)
    assert model.asw_ == pytest.approx(np.average(widths, weights=weights), abs=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_predict_takes_the_least_mean_distance_or_a_twins_label(metric, rng):
    X, new = overlapping(80), rng.normal(0, 6, (30, 4))
    D, to_new = cdist(X, X), cdist(new, X)
    given, rows = (D, to_new) if metric == "precomputed" else (X, new)
    model = pickle.loads(pickle.dumps(search(4, metric=metric, min_cluster_size=20).fit(given)))
    means = [to_new[:, model.labels_ == c].mean(axis=1) for c in range(4)]
    np.testing.assert_array_equal(model.predict(rows), np.argmin(means, axis=0))
    np.testing.assert_array_equal(model.predict(given[::-1]), model.labels_[::-1])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_clusters": 6}, "n_clusters must be from 2 to 5"),
        (
            {"n_clusters": 3, "min_cluster_size": 3},
            "2 to 2, or min_cluster_size must be from 1 to 2",
        ),
        ({"n_clusters": range(2, 9)}, "n_clusters=8 cannot be met"),
        ({"min_cluster_size": 4}, "min_cluster_size"),
        ({"max_time": -1}, "max_time"),
        ({"n_init": 0}, "n_init"),
    ],
)
def test_what_cannot_be_met_is_refused(params, message):
    with pytest.raises(ValueError, match=message):
        search(**params).fit(P)


def test_identical_and_few_distinct_rows_end_cleanly():
    assert search(3).fit(np.ones((40, 2))).asw_ == 0
    X = np.repeat([[0.0], [1.0]], 30, axis=0)
    model = search(3, min_cluster_size=1).fit(X)
    assert len(set(model.labels_)) == 3
    assert model.asw_ == pytest.approx(oracle.silhouettes(cdist(X, X), model.labels_).mean())
    assert search().fit(X).asw_ == 1


def test_limits_return_the_best_so_far():
    X = overlapping(900)
    start = np.arange(900) % 3
    for limit in ({"max_time": 0}, {"max_iter": 0}):
        np.testing.assert_array_equal(search(init=start, **limit).fit_predict(X), start)
        model = search(4, **limit).fit(X)
        assert model.asw_ == pytest.approx(sb.silhouette_score(X, model.labels_))
    assert search(init=start, max_iter=1).fit(X).asw_ < search(init=start).fit(X).asw_


def test_verbose_shows_the_asw(capsys):
    search(3, verbose=True).fit(overlapping(100))
    assert "ASW 0." in capsys.readouterr().err


def test_it_works_in_pipelines_searches_and_comparisons(iris):
    frame = pd.DataFrame(iris, columns=list("abcd"))
    pipeline = make_pipeline(StandardScaler(), search(metric="cityblock"))
    grid = {"silhouetteclustering__n_clusters": [2, 3]}
    tuned = GridSearchCV(pipeline, grid, scoring=sb.asw_scorer, cv=sb.WholeData()).fit(frame)
    assert tuned.best_score_ == pytest.approx(tuned.best_estimator_[-1].asw_)
    runs = {"search": search(), "k-means": KMeans(n_init=1, random_state=0)}
    result = sb.compare_clusterings(iris, runs, n_clusters=[3])
    assert result.best.name == "search"


def test_an_effort_tells_that_the_clock_cut_it_short():
    context = make_context(overlapping(50), metric="euclidean")
    start = np.arange(50) % 2
    effort = Effort(Budget(0))
    found = Search(None, 0, effort, context.workers).refine(context.distances, start)
    np.testing.assert_array_equal(found.labels, start)
    assert effort.interrupted


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
@pytest.mark.parametrize("weighing", ["none", "counts", "relative"])
def test_score_samples_is_the_silhouette_of_a_row_that_joins_alone(metric, weighing, rng):
    both = np.vstack([overlapping(60), rng.normal(0, 9, (8, 4))])
    D = cdist(both, both, "cosine" if metric == "cosine" else "euclidean")
    np.fill_diagonal(D, 0)
    rows = D[:, :60] if metric == "precomputed" else both
    weights = {"none": np.ones(60), "counts": rng.integers(1, 4, 60), "relative": rng.random(60)}
    weights = weights[weighing]
    start = np.arange(60) % 3
    start[::11] = -1
    model = search(init=start, metric=metric).fit(rows[:60], sample_weight=weights)
    labels = model.predict(rows)
    members = np.flatnonzero(start >= 0)

    expected = np.zeros(68)
    among = D[np.ix_(members, members)]
    expected[members] = oracle.silhouettes(among, labels[members], weights[members])
    for new in range(60, 68):
        joined = np.append(members, new)
        joined_weights = np.append(weights[members], 1)
        widths = oracle.silhouettes(D[np.ix_(joined, joined)], labels[joined], joined_weights)
        expected[new] = widths[-1]
    np.testing.assert_allclose(model.score_samples(rows), expected, atol=1e-9)
    np.testing.assert_allclose(model.score_samples(rows[::-3]), expected[::-3], atol=1e-9)
    assert np.average(expected[:60], weights=weights) == pytest.approx(model.asw_)


def test_one_cluster_gives_no_silhouettes():
    assert np.isnan(search(1).fit(P).score_samples([[2.0], [3.0]])).all()


def test_a_clusterer_is_refined_in_its_own_metric(wine):
    linkage = AgglomerativeClustering(3, metric="cosine", linkage="average")
    assert search(init=linkage, max_iter=0).fit(wine).asw_ == pytest.approx(0.443214, abs=1e-6)
    model = search(init=linkage).fit(wine)
    assert model.effective_metric_ == "cosine"
    assert sb.asw_scorer(model, wine) == pytest.approx(model.asw_)


def test_a_pipeline_is_refined_and_predicts_in_its_own_space(rng):
    X = overlapping(90) * [1, 10, 100, 1000]
    new = X[:20] * rng.uniform(0.5, 2, (20, 4))
    pipeline = make_pipeline(StandardScaler(), KMeans(4, n_init=1, random_state=0)).fit(X)
    scaled, scaled_new = pipeline[0].transform(X), pipeline[0].transform(new)
    model = search(init=pipeline).fit(X)
    plain = search(init=pipeline[-1].labels_).fit(scaled)
    pipeline.fit(new)
    np.testing.assert_array_equal(model.labels_, plain.labels_)
    np.testing.assert_array_equal(model.predict(new), plain.predict(scaled_new))
    np.testing.assert_allclose(model.score_samples(new), plain.score_samples(scaled_new))
    assert sb.asw_scorer(model, X) == pytest.approx(plain.asw_)
