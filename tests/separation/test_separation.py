"""What cluster_separation finds, and how it says so."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import pairwise_distances_argmin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from sklearn_silbound import cluster_separation

FAR = [(0, 0), (20, 0), (20, 20)]


def k_means(X, k):
    return KMeans(k, n_init=1, random_state=0).fit_predict(X)


def arc(rng, n, turn=np.pi):
    angles = rng.uniform(0, turn, n)
    return np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, 0.1, (n, 2))


CLOUDS = {
    "normal": lambda rng: rng.normal(size=(1500, 3)),
    "uniform": lambda rng: rng.random((1500, 2)),
    "wide": lambda rng: rng.normal(size=(200, 1000)),
    "skewed": lambda rng: rng.lognormal(size=(1500, 4)),
    "unit rows": lambda rng: normalize(rng.normal(0.3, 1, (1000, 30))),
    "yes or no": lambda rng: rng.integers(2, size=(1500, 5)),
    "whole numbers": lambda rng: rng.integers(25, size=(3000, 1)),
    "one-hot": lambda rng: np.hstack([np.eye(m)[rng.integers(m, size=1000)] for m in (3, 5)]),
    "copies": lambda rng: rng.normal(size=(100, 2)).repeat(50, axis=0),
    "arc": lambda rng: arc(rng, 3000),
    "ring": lambda rng: arc(rng, 3000, 2 * np.pi),
}


@pytest.mark.parametrize("name", CLOUDS)
@pytest.mark.parametrize("k", [2, 3, 8])
def test_slices_of_one_cloud_have_no_gap(rng, name, k):
    X = CLOUDS[name](rng) * 1.0
    found = cluster_separation(X, k_means(X, k))
    assert (found.n_groups, found.splits) == (1, ())


def test_hundreds_of_cells_in_many_dimensions_have_no_gap(rng):
    X = rng.normal(size=(60_000, 24))
    labels = pairwise_distances_argmin(X, normalize(rng.normal(size=(150, 24))))
    assert cluster_separation(X, labels).n_groups == 1


def test_cuts_at_the_sparsest_places_of_a_column_are_seldom_gaps(rng):
    columns = rng.random((40, 300, 1))
    found = [cluster_separation(X, AgglomerativeClustering(6).fit_predict(X)) for X in columns]
    assert sum(result.n_groups > 1 for result in found) <= 2


def test_a_typo_in_one_row_parts_no_slices(rng):
    X = rng.normal(size=(2000, 2))
    labels = k_means(X, 12)
    X[0, 0] = 1e6
    assert cluster_separation(X, labels).n_groups == 1


def test_noise_counts_in_the_density(rng):
    X = rng.normal(size=(2000, 2))
    labels = np.where(abs(X[:, 0]) < 0.6, -1, X[:, 0] > 0)
    found = cluster_separation(X, labels)
    assert found.n_groups == 1
    assert_array_equal(found.labels, np.minimum(labels, 0))
    assert cluster_separation(X[labels >= 0], labels[labels >= 0]).n_groups == 2


def test_iris_and_digits():
    assert cluster_separation(*datasets.load_iris(return_X_y=True)).groups == ((0,), (1, 2))
    assert cluster_separation(*datasets.load_digits(return_X_y=True)).n_groups >= 7


def test_blobs_that_are_cut_up_form_their_groups():
    X, blobs = make_blobs(900, centers=FAR, random_state=0)
    found = cluster_separation(X, k_means(X, 8))
    assert found.n_groups == len(set(zip(found.labels, blobs, strict=True))) == 3


def test_two_classes_of_yes_or_no_answers(rng):
    classes = np.arange(600) % 2
    X = rng.random((600, 12)) < np.where(classes, 0.85, 0.15)[:, None]
    assert cluster_separation(X, classes).n_groups == 2


@pytest.mark.parametrize(("n", "n_far"), [(300, 10), (1000, 15), (20_000, 20)])
def test_a_few_far_points_stand_apart(rng, n, n_far):
    X = rng.normal(size=(n, 5))
    X[:n_far] += 6
    assert cluster_separation(X, np.arange(n) < n_far).n_groups == 2
    hidden = cluster_separation(X, np.zeros(n))
    assert_array_equal(hidden._halves[0], np.arange(n_far))


@pytest.mark.parametrize("sizes", [(500, 500, 25), (25, 500, 25)])
def test_a_blob_between_two_others_does_not_join_them(sizes):
    X, labels = make_blobs(sizes, centers=[(-12, 0), (0, 0), (15, 0)], random_state=0)
    assert cluster_separation(X, labels).n_groups == 3


def test_far_strays_do_not_make_their_cluster_touch():
    centers = [(0, 0), (9, 0), (100, 0), (-300, 0)]
    X, labels = make_blobs([100, 100, 100, 12], centers=centers, random_state=0)
    found = cluster_separation(X, labels % 3)
    assert (found.n_groups, found.splits) == (3, (0,))


def test_a_tiny_cluster_does_not_link_two_large_ones():
    X, labels = make_blobs([3000, 3000, 40], centers=[(-4, 0), (4, 0), (0, 0)], random_state=0)
    found = cluster_separation(X, labels)
    assert found.n_groups == 2
    assert found.labels[labels == 0][0] != found.labels[labels == 1][0]


def test_rings_and_moons_are_separated():
    rings = datasets.make_circles(1000, noise=0.05, factor=0.5, random_state=0)
    moons = datasets.make_moons(1000, noise=0.06, random_state=0)
    assert cluster_separation(*rings).n_groups == cluster_separation(*moons).n_groups == 2


@pytest.mark.parametrize("seed", range(12))
def test_moons_of_few_points_are_not_said_to_touch(seed):
    found = cluster_separation(*datasets.make_moons(200, noise=0.07, random_state=seed))
    assert found._pairs[0].status != "touching"


def test_a_cut_blob_touches_and_joined_blobs_hide_a_gap():
    X, blobs = make_blobs([200, 60, 44], centers=FAR, random_state=0)
    names = np.array(["left", "right", "joined"])[np.where(blobs == 0, X[:, 0] > 0, 2)]
    found = cluster_separation(pd.DataFrame(X, columns=["east", "north"]), names)
    assert found.groups == (("joined",), ("left", "right"))
    assert found.splits == ("joined",)
    assert_array_equal(found._halves["joined"], np.flatnonzero(blobs == 2))
    assert str(found).splitlines()[1:] == [
        "At least 2 groups are separated by a gap.",
        "Clusters 'left' and 'right' touch.",
        "Cluster 'joined' hides a gap of its own.",
    ]

    closest = found.pairs().iloc[0]
    assert closest[["cluster", "neighbor", "status", "feature"]].tolist() == [
        "left",
        "right",
        "touching",
        "east",
    ]
    offset = X[names == "left"].mean(axis=0) - X[names == "right"].mean(axis=0)
    assert_allclose(closest.feature_share, offset[0] ** 2 / (offset @ offset))


@pytest.mark.parametrize(
    ("labels", "n_groups", "sentence"),
    [
        (np.zeros(60), 1, "only one cluster"),
        (np.full(60, -1), 0, "All points are noise"),
        (np.arange(60), 1, "too few points to tell"),
        (np.arange(60) < 3, 1, "too few points to tell"),
    ],
)
def test_nothing_to_test_ends_in_a_clear_statement(rng, labels, n_groups, sentence):
    found = cluster_separation(rng.normal(size=(60, 2)), labels)
    assert found.n_groups == n_groups
    assert sentence in str(found)
    assert "touch" not in str(found)
    assert set(found.pairs().status) <= {"too few"}


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "gower", "precomputed"])
def test_identical_rows_have_no_gap(metric):
    X = np.zeros((40, 40)) if metric == "precomputed" else np.ones((40, 3))
    found = cluster_separation(X, np.arange(40) % 2, metric=metric)
    assert (found.n_groups, found.splits) == (1, ())
    assert "identical" in str(found)


def test_a_small_cluster_is_not_said_to_touch():
    X, labels = make_blobs([100, 100, 4], centers=FAR, random_state=0)
    assert cluster_separation(X, labels)._sentences() == [
        "At least 2 groups are separated by a gap.",
        "The test cannot tell whether a gap separates clusters 1 and 2.",
    ]


def test_the_text_stays_short_with_many_clusters(rng):
    blobs = np.arange(4000) % 50
    X = rng.normal(size=(4000, 2)) + np.c_[blobs % 7, blobs // 7] * 30
    found = cluster_separation(X, 2 * blobs + (X[:, 0] > blobs % 7 * 30))
    assert 48 <= found.n_groups <= 52
    assert len(str(found)) < 250


def test_a_pipeline_is_judged_in_its_own_space_and_not_fitted_again(monkeypatch):
    X, _ = make_blobs(300, centers=FAR, random_state=0)
    model = make_pipeline(StandardScaler(), KMeans(3, random_state=0)).fit(X * [1, 1000])
    monkeypatch.setattr(KMeans, "fit", None)
    found = cluster_separation(X * [1, 1000], model)
    assert found.n_groups == 3
    assert "after StandardScaler" in str(found)


def test_a_result_is_stored_as_plain_values_and_keeps_text_as_text():
    X, labels = make_blobs(200, centers=FAR, random_state=0)
    found = cluster_separation(X, np.array(["<b>", "$x$", "c"])[labels])
    stored = pickle.dumps(found)
    opened = pickle.loads(stored)
    assert b"_separation" not in stored
    assert opened.pairs().equals(found.pairs())
    assert not opened.labels.flags.writeable
    assert "&lt;b&gt;" in opened._repr_html_()
    assert "<b>" not in opened._repr_html_()


def test_the_plot_shows_the_closest_pairs_or_a_named_one():
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots(2)
    X, labels = make_blobs([200, 60, 44], centers=FAR, random_state=0)
    found = cluster_separation(X, np.array(["$a^$", "b", "c"])[labels])
    display = found.plot(ax=axes[0])
    assert list(display.densities_) == [(pair.cluster, pair.neighbor) for pair in found._pairs]
    turned = found.plot(("b", "$a^$"), ax=axes[1])
    density = turned.densities_["b", "$a^$"]
    assert_array_equal(density[::-1], display.densities_["$a^$", "b"])
    assert_allclose(density[turned.edges_[:-1] < 0.5].sum(), 60 / 260)
    display.figure_.draw_without_rendering()
    with pytest.raises(ValueError, match="was not tested"):
        found.plot(("b", "z"))
    with pytest.raises(ValueError, match="only one cluster"):
        cluster_separation(X, labels * 0).plot()


def test_a_second_look_with_the_firm_neighbours_finds_a_gap_between_small_pieces(monkeypatch):
    def count_true_groups():
        counts = []
        for seed in range(12):
            X, _ = make_blobs(160, centers=[(0, 0), (6, 0)], random_state=seed)
            counts.append(cluster_separation(X, KMeans(6, random_state=0)).n_groups)
        return counts.count(2)

    with_second_look = count_true_groups()
    monkeypatch.setattr("sklearn_silbound._separation.pairs._look_at_larger_sides", lambda *_: None)
    assert with_second_look >= count_true_groups() + 2


def test_points_of_far_clusters_fill_the_neck_between_two_of_many(rng, monkeypatch):
    X = rng.normal(size=(20_000, 50))
    labels = KMeans(200, n_init=1, max_iter=20, random_state=0).fit_predict(X)
    assert "separated" not in set(cluster_separation(X, labels).pairs().status)
    monkeypatch.setattr(
        "sklearn_silbound._separation.centres.Cells._draw_subsample", lambda *_: None
    )
    assert "separated" in set(cluster_separation(X, labels).pairs().status)
