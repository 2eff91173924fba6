"""Gaps that discrete columns, long axes and many columns once hid, and what is said of them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.metrics import pairwise_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, scale

from sklearn_silbound import cluster_separation

HALVES = np.repeat([0, 1], 500)


def noise(n_columns, seed=0):
    return np.random.default_rng(seed).normal(size=(1000, n_columns))


def status_of(X, labels, **settings):
    (status,) = cluster_separation(X, labels, **settings).pairs().status
    return status


def test_an_extra_yes_or_no_column_cancels_no_gap():
    Z = noise(2)
    Z[:, 0] += 10 * HALVES
    assert status_of(Z, HALVES) == "separated"
    assert status_of(np.c_[Z, 15 * HALVES], HALVES) == "separated"


def test_one_discrete_column_alone_is_named_and_makes_no_groups():
    frame = pd.DataFrame(np.c_[noise(2), 15 * HALVES], columns=["age", "spend", "member"])
    found = cluster_separation(frame, HALVES)
    assert found.n_groups == 1
    assert found.pairs()[["status", "feature"]].to_numpy().tolist() == [["discrete", "member"]]
    assert "Only a step in column 'member' parts clusters 0 and 1" in repr(found)


def test_a_category_that_fixes_other_columns_is_separated():
    random = np.random.default_rng(0)
    internet = random.choice(["none", "cable", "fibre"], 1500)
    table = pd.DataFrame({"internet": internet, "tenure": random.normal(size=1500)})
    for i in range(6):
        answers = random.choice(["yes", "no"], 1500)
        table[f"service {i}"] = np.where(internet == "none", "no internet", answers)
    assert status_of(pd.get_dummies(table, dtype=float), internet == "none") == "separated"


def test_columns_are_named_through_a_pipeline():
    table = pd.DataFrame({"plan": np.where(HALVES, "a", "b"), "age": noise(1)[:, 0] / 10})
    encoder = make_column_transformer((OneHotEncoder(), ["plan"]), remainder="passthrough")
    found = cluster_separation(table, make_pipeline(encoder, KMeans(2, random_state=0)))
    assert "Only a step in column 'onehotencoder__plan_" in repr(found)


def test_counts_and_agreeing_columns_are_separated():
    counts = 5 * HALVES + np.random.default_rng(0).integers(2, size=1000)
    assert status_of(np.c_[counts, noise(1)], HALVES) == "separated"
    assert status_of(np.c_[HALVES, HALVES, HALVES, noise(1)], HALVES) == "separated"
    assert status_of(np.c_[HALVES, HALVES] * 1000.0, HALVES) in ("separated", "discrete")


@pytest.mark.parametrize("seed", range(5))
def test_classes_that_share_a_long_axis_are_separated(seed):
    random = np.random.default_rng(seed)
    y = np.arange(600) % 2
    X = random.normal(size=(600, 10)) + 4 * (random.normal(size=(600, 1)) + 2 * y[:, None])
    X[:, 0] += 8 * y
    assert status_of(X, y) == "separated"


@pytest.mark.parametrize("seed", range(3))
def test_whitening_makes_no_gap_in_a_ring(seed):
    angles = np.random.default_rng(seed).uniform(0, 2 * np.pi, 3000)
    X = np.c_[np.cos(angles), np.sin(angles)] + np.random.default_rng(9).normal(0, 0.05, (3000, 2))
    assert cluster_separation(X, KMeans(2, random_state=seed)).n_groups == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_small_cluster_in_many_columns_does_not_touch(seed):
    y = np.repeat([0, 1], [30, 270])
    X = np.random.default_rng(seed).normal(size=(300, 384))
    X[:, 0] += 5 * y
    assert status_of(X, y) in ("separated", "too few")


def test_a_far_row_hides_no_gap_in_precomputed_distances():
    X, y = make_blobs(300, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    distances = pairwise_distances(np.r_[X, [[1e8, 0]]])
    assert cluster_separation(distances, np.r_[y, 1], metric="precomputed").n_groups == 3


def test_large_clusters_without_a_dip_touch():
    X = scale(load_breast_cancer().data)
    pairs = cluster_separation(X, KMeans(5, n_init=3, random_state=0)).pairs()
    flat = pairs[pairs.valley.between(1.05, 1.2)]
    assert set(flat.status) == {"touching"}


@pytest.mark.parametrize("k", [1, 2])
def test_a_spike_of_equal_values_is_named(k):
    random = np.random.default_rng(0)
    spend = random.lognormal(5, 0.5, 1000) * (random.random(1000) > 0.3)
    table = pd.DataFrame({"spend": np.log1p(spend), "age": noise(1, seed=1)[:, 0]})
    table["visits"] = table.spend + noise(1, seed=2)[:, 0] * 3
    found = cluster_separation(table, make_pipeline(StandardScaler(), KMeans(k, random_state=0)))
    assert "one and the same value in column 'spend'" in repr(found)


def test_alpha_sets_the_level():
    y = np.repeat([0, 1], 40)
    X = noise(2)[:80]
    X[:, 0] += 6 * y
    assert status_of(X, y, alpha=0.05) == "separated"
    assert status_of(X, y, alpha=1e-12) == "too few"
    for alpha in 0, 0.5, np.nan, "low":
        with pytest.raises((ValueError, TypeError), match="alpha"):
            cluster_separation(X, y, alpha=alpha)


def test_a_group_that_holds_most_points_is_given_its_size():
    X, y = make_blobs([1600, 100, 100], centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    labels = np.where(y == 0, 3 + (X[:, 0] > 0), y)
    sentence = "At least 3 groups are separated by gaps, but one of them holds 89% of the"
    assert sentence in repr(cluster_separation(X, labels))


def test_a_single_pair_that_chains_two_sets_is_named():
    # A horseshoe of seven cells, whose two arms lie side by side with a gap between them.
    corners = np.array([[0, 0], [1, 0], [2, 0], [2, 0.8], [2, 1.6], [1, 1.6], [0, 1.6]])
    labels = np.repeat(np.arange(7), 600)
    X = corners[labels] + np.random.default_rng(0).random((4200, 2)) * [1, 0.8]
    text = repr(cluster_separation(X, labels))
    assert "chains a set of 3 clusters to one of 4" in text
