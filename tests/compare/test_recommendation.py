"""Which clustering a comparison and a search recommend."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sklearn_silbound as sb

KMEANS = KMeans(n_init=3, random_state=0)
NESTED, CLASSES = make_blobs(600, centers=[[0, 0], [0, 9], [60, 0], [60, 9]], random_state=0)


def swept(X, most=10, **settings):
    return sb.compare_clusterings(X, {"k-means": KMEANS}, n_clusters=range(2, most + 1), **settings)


def strips():
    classes = np.repeat([0, 1], 1000)
    X = np.random.default_rng(0).random((2000, 2)) * [6, 1]
    return X + np.outer(classes, [0, 4]), classes


def test_nested_groups_are_not_taken_at_their_coarsest():
    comparison = swept(NESTED)
    taken = comparison.recommendation
    assert comparison.best.n_clusters == 2
    assert taken.n_clusters == taken.run.n_clusters == 4
    assert adjusted_rand_score(CLASSES, taken.labels) == 1
    assert repr(comparison).endswith(taken.reason)
    assert taken.reason == "Take 'k-means' at k = 4: gaps separate 4 groups in 7 of 9 runs."
    assert "recommended" in repr(comparison).splitlines()[3]
    assert pickle.loads(pickle.dumps(taken)).reason == taken.reason


def test_slices_are_joined_and_noise_is_kept():
    X, classes = strips()
    labels = np.char.add("slice ", (2 * classes + (X[:, 0] > 3)).astype(str)).astype(object)
    labels[:5] = -1
    weights = np.ones(2000)
    weights[7] = 0
    taken = sb.compare_clusterings(X, {"given": labels}, sample_weight=weights).recommendation
    assert (taken.run.n_clusters, taken.n_clusters) == (4, 2)
    assert_array_equal(taken.labels, np.r_[[-1] * 5, classes[5:]])
    assert "with its 4 clusters joined into 2" in taken.reason


def test_the_most_groups_win_where_no_count_is_steady():
    taken = swept(NESTED, most=4).recommendation
    assert taken.n_clusters == 4
    assert "no run shows more" in taken.reason
    assert "try a wider one" in taken.reason


def test_one_cloud_gets_the_highest_score_and_no_claim():
    comparison = swept(np.random.default_rng(0).normal(size=(300, 2)))
    taken = comparison.recommendation
    assert taken.run is comparison.best
    assert_array_equal(taken.labels, comparison.best.labels)
    assert "No run shows a gap" in taken.reason
    assert "Within sampling error" in taken.reason


def test_the_groups_of_a_run_that_is_mostly_noise_do_not_count():
    cores = np.where(np.arange(600) < 200, CLASSES, -1)
    runs = {"cores": cores, "halves": CLASSES // 2}
    assert sb.compare_clusterings(NESTED, runs).recommendation.run.name == "halves"


def test_a_comparison_without_scores_recommends_nothing():
    with pytest.raises(ValueError, match="No run could be scored"):
        _ = sb.compare_clusterings(NESTED, {"dbscan": DBSCAN(1e-6)}).recommendation


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [GridSearchCV, RandomizedSearchCV])
def test_a_search_picks_by_the_groups_and_skips_failures(kind):
    search = kind(
        make_pipeline(FunctionTransformer(np.negative), KMEANS),
        {"kmeans__n_clusters": [1000, 1, 2, 3, 4, 5]},
        scoring=sb.asw_and_groups_scorer,
        refit=sb.recommended_index,
        cv=sb.WholeData(),
    ).fit(NESTED)
    assert search.best_params_ == {"kmeans__n_clusters": 4}
    assert np.nanmax(search.cv_results_["mean_test_n_groups"]) == 4


def test_the_index_names_what_it_lacks():
    with pytest.raises(ValueError, match="asw_and_groups_scorer"):
        sb.recommended_index({"mean_test_score": [1.0]})
    failed = {f"mean_test_{name}": [np.nan] for name in sb.asw_and_groups_scorer.score}
    with pytest.raises(ValueError, match="No candidate"):
        sb.recommended_index(failed)


def test_the_plot_shows_the_groups_and_the_recommendation():
    pytest.importorskip("matplotlib")
    comparison = swept(NESTED, most=6)
    display = comparison.plot()
    assert_array_equal(display.group_lines_[0].get_ydata(), [run.n_groups for run in comparison])
    assert display.recommended_marker_.get_xdata().tolist() == [4]


def test_a_steady_count_does_not_join_what_a_discrete_step_parts():
    X = NESTED.copy()
    X[:, 1] = 9 * (CLASSES % 2)
    comparison = swept(X, most=6)
    assert [run.n_groups for run in comparison] == [2] * 5
    steps = sb.compare_clusterings(X, {"steps": CLASSES}).recommendation
    assert steps.n_clusters == 4


@pytest.mark.parametrize(("distance", "n_clusters"), [(12, 3), (200, 2)])
def test_a_few_odd_points_join_the_rest_only_if_the_score_agrees(distance, n_clusters):
    random = np.random.default_rng(0)
    X = np.r_[random.random((1000, 2)) * [30, 1], random.normal([15, distance], 0.2, (25, 2))]
    is_odd = np.arange(1025) >= 1000
    runs = {"odd": is_odd, "halves": np.where(is_odd, 2, X[:, 0] > 15)}
    taken = sb.compare_clusterings(X, runs).recommendation
    assert (taken.n_clusters, "gaps separate 2 groups" in taken.reason) == (
        n_clusters,
        distance > 12,
    )
