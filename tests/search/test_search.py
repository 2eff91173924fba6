import pickle
import tracemalloc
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
from sklearn_silbound._core.clock import Deadline
from sklearn_silbound._core.context import make_context
from sklearn_silbound._search import Effort, Search
from sklearn_silbound._search.limits import SIZES
from sklearn_silbound._search.minimum import minimum_of
from sklearn_silbound._search.sample import _stands_apart, find_rare_clusters
from sklearn_silbound._search.space import Space

pytestmark = pytest.mark.filterwarnings("ignore:A cluster ended at the automatic minimum")


def search(n_clusters="auto", **params):
    return sb.SilhouetteClustering(n_clusters, **{"random_state": 0} | params)


def overlapping(n, k=5):
    return make_blobs(n, 4, centers=k, cluster_std=4, random_state=0)[0]


#: Sizes that send 60 to 100 rows down each path of the search.
PATHS = {
    "tiny": {"tiny": 100},
    "small": {},
    "medium": {"tiny": 4, "small": 24},
    "large": {"tiny": 4, "small": 16, "medium": 56},
}


@pytest.fixture(params=PATHS)
def path(request, monkeypatch):
    for name, size in PATHS[request.param].items():
        monkeypatch.setattr(SIZES, name, size)
    monkeypatch.setattr("sklearn_silbound._search.space._MOST_COLUMNS", 20)
    return request.param


def oracle_asw(D, labels, weights=None):
    return np.average(oracle.silhouettes(D, labels, weights), weights=weights)


def blobs_at(sizes, centers):
    return make_blobs(sizes, centers=centers, random_state=0)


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


@pytest.mark.parametrize("kind", ["cosine", "cityblock", "sparse", "asymmetric", "condensed"])
def test_the_asw_is_the_oracles_whatever_the_memory_and_workers(kind, path, rng):
    n = 90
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
    with config_context(working_memory=0.01):
        other = search(range(3, 5), metric=metric, n_init=4, n_jobs=2).fit(given)
    np.testing.assert_array_equal(other.labels_, model.labels_)


def test_refining_keeps_the_numbers_and_the_noise_and_never_falls(path):
    X = overlapping(100)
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


def test_whole_weights_are_repeated_rows(path, rng):
    X, weights = overlapping(90), rng.integers(0, 4, 90)
    weighted = search(3).fit(X, sample_weight=weights)
    repeated = search(3).fit(X.repeat(weights, axis=0))
    assert weighted.asw_ == pytest.approx(repeated.asw_, abs=1e-9)
    np.testing.assert_array_equal(weighted.labels_, repeated.predict(X))


@pytest.mark.parametrize("kind", ["counts", "relative", "copies", "one heavy row"])
@pytest.mark.parametrize("init", ["auto", np.arange(80) % 3], ids=["fresh", "refined"])
def test_every_path_agrees_with_the_oracle_under_weights(kind, init, path, rng):
    X, truth = make_blobs(80, 3, centers=3, cluster_std=3, random_state=0)
    weights = {
        "counts": rng.integers(1, 6, 80),
        "relative": rng.lognormal(size=80),
        "copies": np.ones(80),
        "one heavy row": np.r_[40, np.ones(79)],
    }[kind]
    if kind == "copies":
        X[60:], truth[60:] = X[:20], truth[:20]
    model = search(3, init=init, min_cluster_size=0.1, n_init=5).fit(X, sample_weight=weights)
    D = cdist(X, X)
    assert model.asw_ == pytest.approx(oracle_asw(D, model.labels_, weights), abs=1e-9)
    assert model.asw_ >= oracle_asw(D, truth, weights) - 1e-9
    assert np.bincount(model.labels_, weights, 3).min() >= 0.1 * weights.sum() - 1e-9


@pytest.mark.parametrize("sizes", [(2, 7, 7), (2, 4, 7), (2, 3, 6)], ids=list(PATHS)[1:])
def test_no_path_beats_or_misreports_the_exhaustive_partitions(sizes, rng, monkeypatch):
    for name, size in zip(["tiny", "small", "medium"], sizes, strict=True):
        monkeypatch.setattr(SIZES, name, size)
    for case in range(42):
        D = oracle.awkward_distances(rng, 7, case)
        k, m = 2 + case % 2, 1 + case // 2 % 2
        model = search(k, min_cluster_size=m, metric="precomputed", n_init=4).fit(D)
        assert model.asw_ == pytest.approx(oracle_asw(D, model.labels_), abs=1e-9)
        assert np.bincount(model.labels_, minlength=k).min() >= m
        assert model.asw_ <= oracle.all_scores(D)[0].max() + 1e-9


@pytest.mark.parametrize("min_cluster_size", ["auto", 0.15])
def test_the_scale_of_relative_weights_changes_nothing(min_cluster_size, path, rng):
    X, weights = overlapping(70), rng.lognormal(size=70)
    model = search(range(3, 5), min_cluster_size=min_cluster_size, n_init=5)
    labels, asw = model.fit(X, sample_weight=weights).labels_, model.asw_
    for scale in (1e-30, 1 / weights.sum(), 1000.5, 1e9):
        model.fit(X, sample_weight=scale * weights)
        np.testing.assert_array_equal(model.labels_, labels)
        assert model.asw_ == pytest.approx(asw, abs=1e-9)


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


def test_limits_return_the_best_so_far(path):
    X = overlapping(90)
    start = np.arange(90) % 3
    for limit in ({"max_time": 0}, {"max_iter": 0}):
        np.testing.assert_array_equal(search(init=start, **limit).fit_predict(X), start)
        model = search(4, **limit).fit(X)
        assert model.asw_ == pytest.approx(sb.silhouette_score(X, model.labels_))
        assert model.timed_out_ == ("max_time" in limit)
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
    effort = Effort(Deadline(0))
    found = Search(None, 0, effort, context.workers).refine(context.distances, start)
    np.testing.assert_array_equal(found.labels, start)
    assert effort.deadline.was_hit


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


def test_rows_that_k_modes_read_as_codes_are_predicted_by_their_values(rng):
    kmodes = pytest.importorskip("kmodes.kmodes")
    X = rng.choice([7, 5, 3], (40, 5))
    model = search(init=kmodes.KModes(3, n_init=1, random_state=0), max_iter=0).fit(X)
    plain = search(init=model.labels_, metric="hamming", max_iter=0).fit(X)
    new = rng.choice([7, 5, 3, 0], (20, 5))
    np.testing.assert_allclose(model.score_samples(new), plain.score_samples(new))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("sizes", "centers", "asw"),
    [
        ([500, 485, 15], [(0, 0), (20, 0), (0, 20)], 0.911535),
        ([980, 20], [(0, 0), (40, 0)], 0.956741),
    ],
)
def test_the_automatic_minimum_neither_hides_nor_pads_a_cluster_that_stands_apart(
    sizes, centers, asw
):
    X, _ = blobs_at(sizes, centers)
    model = search().fit(X)
    assert model.asw_ == pytest.approx(asw, abs=1e-6)
    assert sorted(np.bincount(model.labels_)) == sorted(sizes)
    assert model.min_cluster_size_ == min(sizes)


@pytest.mark.parametrize("kind", ["plain", "counts", "relative", "precomputed", "refined"])
@pytest.mark.parametrize("sizes", [(640, 5000), (60, 5000), (40, 200)], ids=list(PATHS)[1:])
def test_clusters_that_stand_apart_are_found_on_every_path(kind, sizes, rng, monkeypatch):
    monkeypatch.setattr(SIZES, "small", sizes[0])
    monkeypatch.setattr(SIZES, "medium", sizes[1])
    X, truth = blobs_at([300, 290, 10, 12], [(0, 0), (20, 0), (0, 25), (30, 35)])
    weights = {"counts": rng.integers(1, 3, 612), "relative": rng.uniform(1, 2, 612)}.get(kind)
    settings = {"n_init": 4}
    if kind == "precomputed":
        X = cdist(X, X)
        settings["metric"] = "precomputed"
    if kind == "refined":  # Both small clusters begin with 60 points of a large one.
        settings["init"] = truth.copy()
        for cluster in (0, 1):
            settings["init"][np.flatnonzero(truth == cluster)[:60]] = cluster + 2
    labels = search(4, **settings).fit(X, sample_weight=weights).labels_
    assert len(set(zip(labels, truth, strict=True))) == 4


def test_the_automatic_minimum_can_be_met_beside_a_row_with_nearly_all_the_weight(path):
    X, weights = overlapping(70), np.r_[10**6, np.ones(69)]
    model = search(3, n_init=5).fit(X, sample_weight=weights)
    assert np.bincount(model.labels_, weights, 3).min() >= model.min_cluster_size_ >= 4


def test_only_the_cluster_that_stands_apart_is_exempt():
    X, truth = blobs_at([580, 14], [(0, 0), (40, 0)])
    labels = search(3).fit_predict(X)
    np.testing.assert_array_equal(labels == labels[truth == 1][0], truth == 1)
    assert sorted(np.bincount(labels))[1] >= 594 / 3 / 10
    assert np.bincount(search(2, min_cluster_size=30).fit_predict(X)).min() == 30


def test_clusters_of_a_start_that_are_under_the_minimum_are_dissolved_if_they_may_be():
    X, truth = blobs_at([100, 100], [(0, 0), (10, 0)])
    start = truth * 7
    start[np.flatnonzero(truth == 0)[:3]] = 3
    for n_clusters in ("auto", 2, range(2, 5)):
        model = search(n_clusters, init=start, min_cluster_size=20).fit(X)
        assert model.asw_ == pytest.approx(0.821123, abs=1e-6)
        assert model.n_clusters_ == 2
        np.testing.assert_array_equal(model.labels_, truth * 7)
    filled = search(3, init=start, min_cluster_size=20).fit_predict(X)
    assert (filled == 3).sum() == 20


def test_a_start_with_more_clusters_than_the_minimum_allows_is_dissolved():
    X, truth = blobs_at([30, 30], [(0, 0), (10, 0)])
    start = truth * 10 + np.arange(60) % 10
    labels = search(init=start, min_cluster_size=25).fit_predict(X)
    assert len(set(labels)) == len(set(zip(labels, truth, strict=True))) == 2
    with pytest.raises(ValueError, match="n_clusters=20 cannot be met"):
        search(20, init=start, min_cluster_size=25).fit(X)


def test_a_cluster_just_under_the_minimum_is_filled_if_that_scores_higher():
    X, truth = blobs_at([50, 50, 19], [(0, 0), (10, 0), (0, 10)])
    assert search(init=truth, min_cluster_size=20).fit(X).n_clusters_ == 3


def test_one_far_outlier_reaches_every_sample():
    X = np.random.default_rng(3).normal(50, 10, (10_000, 5))
    X[0, 0] = 999_999
    assert search(2, min_cluster_size=0.1, max_time=0).fit(X).asw_ >= 0.7797


@pytest.mark.parametrize(
    ("init", "needed"),
    [("auto", "824"), (np.arange(20_000) % 2000, "1,221")],
    ids=["fresh", "refined"],
)
def test_sums_that_do_not_fit_into_the_working_memory_are_refused(init, needed, rng):
    model = search(2000, init=init, max_time=1)
    with config_context(working_memory=128), pytest.raises(ValueError, match=f"needs {needed} MiB"):
        model.fit(rng.normal(size=(20_000, 2)))


def test_a_search_stays_within_the_working_memory(rng):
    X = rng.normal(size=(3000, 2))
    model = search(150, max_iter=2, n_init=1)
    search(3, max_iter=2).fit(X[:700])  # Compiling takes memory too.
    tracemalloc.start()
    with config_context(working_memory=30):
        model.fit(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 30 * 2**20


def test_a_callable_is_called_once_for_each_pair():
    calls = []

    def metric(x, y):
        calls.append(1)
        return abs(x[0] - y[0])

    X = np.r_[0:60, 100:159, 9000][:, None]
    search(2, metric=metric).fit(X)
    assert len(calls) == 120 * 119


def test_a_rare_cluster_is_found_in_many_columns(rng):
    X = rng.normal(size=(612, 50))
    X[:300, 0] += 25
    X[600:, 1] += 22
    assert np.bincount(search(3, n_init=3).fit_predict(X)).min() == 12


def rare_clusters(X):
    return find_rare_clusters(make_context(X, metric="euclidean"), len(X) / 8)


@pytest.mark.parametrize("seed", range(4))
def test_an_even_line_has_no_rare_cluster(seed):
    assert rare_clusters(np.random.default_rng(seed).random((1000, 1))).max() == -1


def test_one_stray_in_its_gap_does_not_hide_a_rare_cluster(rng):
    X = np.r_[rng.random(500), 1.8, 2.6 + rng.random(20)][:, None]
    assert np.flatnonzero(rare_clusters(X) >= 0).tolist() == list(range(501, 521))


def test_many_clusters_of_large_data_need_two_tables_and_beat_their_start(rng, monkeypatch):
    monkeypatch.setattr(SIZES, "medium", 1000)
    monkeypatch.setattr("sklearn_silbound._search.fresh._MANY_CLUSTERS", 300)
    X = rng.normal(size=(4000, 2))
    start = KMeans(320, n_init=1, random_state=0).fit_predict(X)
    with config_context(working_memory=22):
        model = search(320).fit(X)
    assert model.asw_ == pytest.approx(sb.silhouette_score(X, model.labels_))
    assert model.asw_ > sb.silhouette_score(X, start)


def test_a_rare_cluster_is_found_where_its_neighbours_lie_in_several_directions():
    X, truth = blobs_at([20, 900, 900, 100], [(0, 0), (-20, 0), (20, 0), (0, 12)])
    labels = search(4, n_init=3).fit_predict(X)
    assert len(set(zip(labels, truth, strict=True))) == 4


def test_a_rare_cluster_frees_no_large_cluster_from_the_minimum():
    X, truth = blobs_at([12, 300, 288], [(0, 20), (0, 0), (20, 0)])
    context = make_context(X, metric="euclidean")
    space = Space.unstored(context.distances, context.workers, rare=np.where(truth == 0, 0, -1))
    inside = minimum_of(space, truth // 2, np.array([312.0, 288]), least=50)
    assert inside.by_cluster.tolist() == [50, 50]
    assert len(inside.free) == 600
    alone = minimum_of(space, truth, np.array([12.0, 300, 288]), least=50)
    assert alone.by_cluster[0] < 12
    assert len(alone.free) == 588


def test_points_that_mingle_with_others_do_not_stand_apart():
    X, truth = blobs_at([20, 200], [(0, 20), (0, 0)])
    context = make_context(X, metric="euclidean")
    space = Space.unstored(context.distances, context.workers)
    assert _stands_apart(space, np.flatnonzero(truth == 0))
    assert not _stands_apart(space, np.flatnonzero(truth == 0)[:9])
    assert not _stands_apart(space, np.flatnonzero(truth == 1)[:20])


def test_a_rare_cluster_does_not_excuse_the_outliers_around_it(monkeypatch):
    X, truth = blobs_at([10, 30, 480, 480], [(0, 40), (0, 36), (-4, 0), (4, 0)])

    def find_the_ten(context, heaviest):
        return np.where(truth == 0, 0, -1)

    monkeypatch.setattr("sklearn_silbound._search.search.find_rare_clusters", find_the_ten)
    with warnings.catch_warnings(action="ignore"):
        model = search(2).fit(X)
    assert np.bincount(model.labels_).min() >= model.min_cluster_size_ >= 50
