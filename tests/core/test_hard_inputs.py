"""Inputs that could pass for something else get their right value, or a refusal with the cause."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from oracle import ASW, L, P
from scipy.spatial.distance import cdist
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import silhouette_score

import sklearn_silbound as sb


def test_one_row_against_a_table_takes_the_ranges_of_both():
    found = sb.gower_distances([[20, 1e3]], [[21, 1e3], [90, 9e6]])
    assert_allclose(found, [[1 / 140, 1]])
    assert_allclose(sb.gower_distances([[0, 5], [2, 5]], [[4, 9]]), [[1.5], [1]])


def test_a_new_value_off_a_constant_column_is_a_full_difference():
    X, new = np.column_stack([P, np.full(6, 5.0)]), np.array([[2.0, 5.0], [2.0, 5.001], [2, -9]])
    model = sb.SilhouetteClustering(2, metric="gower").fit(X)
    D = abs(new[:, :1] - P.T) / 14 + (new[:, 1:] != 5)
    a, b = D[:, :3].mean(axis=1), D[:, 3:].mean(axis=1)
    assert_allclose(model.score_samples(new), 1 - a / b)


def test_a_mask_with_names_is_read_by_name_and_one_of_integers_is_refused():
    table = pd.DataFrame({"a": [1, 2, 9], "b": [0, 1, 5]})
    expected = sb.gower_distances(table, categorical=["a"])
    for mask in pd.Series({"b": False, "a": True}), pd.Series({"b": 0, "a": 1}), {"a": True}:
        assert_allclose(sb.gower_distances(table, categorical=mask), expected)
    with pytest.raises(ValueError, match="For a mask, pass booleans"):
        sb.gower_distances(table.assign(c=1), categorical=[0, 0, 1])


def test_columns_of_one_name_are_refused():
    with pytest.raises(ValueError, match="2 columns named 'a'"):
        sb.silhouette_score(pd.DataFrame(np.c_[P, P], columns=["a", "a"]), L, metric="gower")


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series])
@pytest.mark.parametrize("noise", ["-1.0", "-1", "-3"])
def test_noise_stays_noise_as_text(wrap, noise):
    report = sb.silhouette_report(P, wrap(["0.0", "0.0", noise, "1.0", "1.0", "1.0"]))
    assert report.asw == sb.silhouette_report(P, [0, 0, -1, 1, 1, 1]).asw


LEVELS = ["low", "mid", "high"]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda labels: pd.Categorical(labels, LEVELS, ordered=True),
        lambda labels: pd.Series(pd.Categorical(labels, LEVELS, ordered=True)),
        lambda labels: pl.Series(labels, dtype=pl.Enum(LEVELS)),
    ],
)
def test_ordered_labels_keep_their_order(wrap):
    X, labels = np.arange(9.0)[:, None] ** 2, wrap(["low"] * 2 + ["mid"] * 3 + ["high"] * 4)
    report = sb.silhouette_report(X, labels)
    assert report.clusters()["size"].to_dict() == {"low": 2, "mid": 3, "high": 4}
    assert list(report.clusters().index) == LEVELS
    assert report.points().neighbor.iloc[0] == "mid"
    assert list(sb.estimate_silhouette(X, labels).clusters().index) == LEVELS
    assert sb.cluster_separation(X, labels).groups == (tuple(LEVELS),)
    assert list(sb.assess_clustering(X, labels, max_time=0).report.clusters().index) == LEVELS
    ax = sb.SilhouetteDisplay.from_labels(X, labels, ax=Figure().subplots()).ax_
    assert [tick.get_text().split()[0] for tick in ax.get_yticklabels()] == LEVELS


class Fingerprint:
    def __init__(self, bits):
        self.bits = bits

    def __len__(self):
        return len(self.bits)

    def __getitem__(self, position):
        return self.bits[position]


def test_a_function_gets_objects_that_look_like_rows():
    objects = [Fingerprint([x, 0]) for x in P[:, 0]]

    def metric(x, y):
        return abs(x.bits[0] - y.bits[0])

    assert sb.silhouette_score(objects, L, metric=metric) == pytest.approx(ASW, abs=1e-6)
    model = sb.SilhouetteClustering(2, metric=metric).fit(objects)
    assert model.predict([Fingerprint([2, 0])]) == model.labels_[0]


def test_series_of_one_length_are_flattened(rng):
    X, labels = rng.normal(size=(30, 8, 2)), np.arange(30) % 3
    expected = silhouette_score(X.reshape(30, -1), labels)
    assert sb.silhouette_report(X, labels).asw == pytest.approx(expected)


def test_a_row_of_nan_may_be_noise(blobs):
    X, labels = np.vstack([blobs[0], [[np.nan] * 4]]), np.append(blobs[1], -1)
    expected = sb.silhouette_report(X, labels).asw
    runs = {"given": labels, "hdbscan": HDBSCAN(copy=True), "k-means": KMeans(3)}
    given, fitted, failed = sb.compare_clusterings(X, runs)
    assert given.asw == fitted.asw == pytest.approx(expected)
    assert "NaN" in failed.reason
    assert sb.SilhouetteClustering(init=labels).fit(X).asw_ == pytest.approx(expected)
    for runs in {"given": abs(labels)}, {"k-means": KMeans(3)}:
        with pytest.raises(ValueError, match="NaN in row 90"):
            sb.compare_clusterings(X, runs)


def test_jensen_shannon_distance_is_scipys(rng):
    X, labels = rng.random((40, 5)), np.arange(40) % 3
    X[1] = 3 * X[0]
    D = np.nan_to_num(cdist(X, X, "jensenshannon"))
    expected = silhouette_score(D, labels, metric="precomputed")
    assert sb.silhouette_score(X, labels, metric="jensenshannon") == pytest.approx(expected)
    assert sb.cluster_separation(X, labels, metric="jensenshannon").n_groups == 1
    with pytest.raises(ValueError, match="row 0"):
        sb.silhouette_score(-X, labels, metric="jensenshannon")


def test_a_sample_that_misses_a_cluster_names_the_sampling():
    X = np.arange(5000.0)[:, None]
    with pytest.raises(ValueError, match=r"sample_size=500.*estimate_silhouette"):
        sb.silhouette_score(X, X[:, 0] == 7, sample_size=500, random_state=0)


@pytest.mark.parametrize("factor", [1e160, 1e-170])
def test_feature_weights_do_not_depend_on_the_unit(blobs, factor):
    plain, scaled = (
        sb.FeatureWeightedKMeans(3, random_state=0).fit(blobs[0] * one) for one in (1, factor)
    )
    assert scaled.labels_.tolist() == plain.labels_.tolist()
    assert_allclose(scaled.feature_weights_, plain.feature_weights_)


def test_a_disabled_compiler_is_refused():
    script = "import sklearn_silbound as sb; sb.silhouette_score([[0], [1], [5]], [0, 0, 1])"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    run = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert b"Unset NUMBA_DISABLE_JIT" in run.stderr.splitlines()[-1]


def test_omp_num_threads_holds_where_no_blas_is_found(monkeypatch):
    from sklearn_silbound._core import threads

    monkeypatch.setattr(threads._libraries("blas"), "lib_controllers", [])
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads.blas_threads() == 1
