"""The baseline of a verdict keeps to its time, and rests on a fit like the caller's."""

import math

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import make_blobs

import sklearn_silbound as sb
from sklearn_silbound._adapters.reading import read_clustering
from sklearn_silbound._baseline import yardstick
from sklearn_silbound._core import budget as budget_module
from sklearn_silbound._core.budget import Budget


class Clock:
    """Stands still but for the costs that the tests' own clusterers and metrics add."""

    now = 0.0


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(Clock, "now", 0.0)
    monkeypatch.setattr(budget_module, "_now", lambda: Clock.now)


class Halves(BaseEstimator):
    """Cuts the first column at 0. Its time on the data and on the draws may differ."""

    def __init__(self, seconds_per_row=0.0, slowdown=1):
        self.seconds_per_row = seconds_per_row
        self.slowdown = slowdown

    def fit_predict(self, X, y=None):
        is_drawn = not np.isin(X[:, 0], CLOUD[:, 0]).all()
        Clock.now += self.seconds_per_row * len(X) * (self.slowdown if is_drawn else 1)
        self.labels_ = (X[:, 0] > 0).astype(int)
        return self.labels_

    def fit(self, X, y=None):
        self.fit_predict(X)
        return self


CLOUD = np.random.default_rng(0).normal(size=(1200, 2))


def measure(X, labels, seconds=math.inf, metric="auto"):
    """Return the yardstick, and the seconds that it took."""
    reading = read_clustering(
        X, labels, metric=metric, metric_params=None, sample_weight=None, random_state=0
    )
    budget = Budget(seconds)
    return yardstick.measure_yardstick(reading, budget), budget.elapsed


@pytest.mark.parametrize(
    ("seconds", "size", "n_draws"), [(130, 1000, 39), (70, 500, 39), (35, 250, 39), (20, 250, 25)]
)
def test_the_sample_and_then_the_draws_shrink_to_fit_the_time(seconds, size, n_draws):
    found, elapsed = measure(CLOUD, Halves(1e-3), seconds)
    assert found.baseline.sample_size == size
    assert found.baseline.n_draws == pytest.approx(n_draws, abs=1)
    assert elapsed <= seconds + 1
    assert (found.baseline.p_value <= 0.05) == (found.baseline.observed > found.baseline.high)


@pytest.mark.parametrize("clusterer", [Halves(1e-2), Halves(1e-4, slowdown=20)], ids=repr)
def test_a_slow_clusterer_is_given_up_early(clusterer):
    found, elapsed = measure(CLOUD, clusterer, 10)
    assert found.baseline is None
    assert "max_time" in found.reason
    assert elapsed < 7


def test_a_slow_metric_is_stopped_within_a_pass():
    def slow(x, y):
        Clock.now += 1e-3
        return abs(x - y).sum()

    found, elapsed = measure(CLOUD[:150], CLOUD[:150, 0] > 0, 1, metric=slow)
    assert "max_time" in found.reason
    assert elapsed < 1.01


@pytest.mark.parametrize(("n_columns", "most_seconds"), [(500, 2.1), (5000, 0.6)])
def test_wide_data_is_stopped_or_never_begun(monkeypatch, n_columns, most_seconds):
    def slow_smoothing(values):
        Clock.now += 0.01
        return values

    monkeypatch.setattr("sklearn_silbound._baseline.copula.unimodal", slow_smoothing)
    X = np.random.default_rng(0).normal(size=(30, n_columns))
    found, elapsed = measure(X, X[:, 0] > 0, 2)
    assert "max_time" in found.reason
    assert elapsed < most_seconds


def test_a_fit_that_needs_all_rows_gets_them_or_is_left_out(monkeypatch):
    monkeypatch.setattr(yardstick, "SAMPLE_SIZE", 60)
    X, _ = make_blobs(300, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    dbscan = DBSCAN(0.7).fit(X)
    found, _ = measure(X, dbscan)
    assert found.baseline.sample_size == 300
    assert found.baseline.observed == pytest.approx(sb.asw_scorer(dbscan, X))
    assert found.coverage == pytest.approx(np.mean(dbscan.labels_ >= 0))
    assert measure(X, AgglomerativeClustering(3))[0].baseline.sample_size == 60

    monkeypatch.setattr(yardstick, "_MOST_ROWS", 200)
    found, _ = measure(X, dbscan)
    assert found.baseline is None
    assert found.reason.startswith("a new fit on 60 rows is unlike this clustering")


def test_bare_labels_have_their_own_score_and_no_p_value():
    X = CLOUD[:60]
    labels = np.arange(60) % 2
    baseline = measure(X, labels)[0].baseline
    assert baseline.observed == pytest.approx(sb.silhouette_score(X, labels))
    assert math.isnan(baseline.p_value)
    assert baseline.procedure == "k-means"


def test_a_sample_cannot_stand_for_very_many_clusters():
    found, _ = measure(CLOUD, np.arange(1200) % 300)
    assert "so many clusters" in found.reason
