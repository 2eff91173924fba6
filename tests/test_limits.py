"""No entry point passes the working memory, and no printed claim goes beyond the proof."""

import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_blobs

import sklearn_silbound as sb
from sklearn_silbound._certify.proof.summary import random_for_proof
from sklearn_silbound._certify.tuning.settings import SETTINGS

R = np.random.default_rng(0)
#: Many levels, many columns and many clusters. Each would take over 64 MiB if it were spelt out.
SHAPES = {
    "levels": (pd.DataFrame(R.integers(60, size=(3000, 100))).astype("category"), 3, "gower"),
    "columns": (R.integers(60, size=(600, 500)), 3, "hamming"),
    "clusters": (R.normal(size=(6000, 4)), 3000, "euclidean"),
}
CALLS = {
    "separation": sb.cluster_separation,
    "report": sb.silhouette_report,
    "estimate": sb.estimate_silhouette,
    "comparison": lambda X, labels, metric: sb.compare_clusterings(X, {0: labels}, metric=metric),
    "verdict": lambda X, labels, metric: sb.assess_clustering(X, labels, metric=metric, max_time=0),
    "certificate": lambda X, labels, metric: sb.certify_silhouette(
        X, labels.max() + 1, metric=metric, max_iter=0
    ),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_entry_point_keeps_to_the_working_memory(shape, call):
    X, n_clusters, metric = SHAPES[shape]
    labels = np.arange(len(X)) % n_clusters
    with config_context(working_memory=16):
        result = CALLS[call](X, labels, metric=metric)  # Compiling takes memory too.
        tracemalloc.start()
        CALLS[call](X, labels, metric=metric)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 48 * 2**20  # Copies of X come on top.
    if call in ("verdict", "certificate"):
        assert ("The search was left out" in str(result)) == (shape == "clusters")


def test_a_printed_minimum_is_rounded_up():
    X = np.array([0, 0.0355462] + [10] * 6)[:, None]
    weights = [0.5, 0.5002, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5016]
    found = sb.certify_silhouette(X, 2, min_cluster_size=0.25, sample_weight=weights)
    assert "weight 1.001 or more" in str(found)


def test_the_random_numbers_of_a_proof_depend_on_the_distances(monkeypatch):
    first_draws = []

    def watched(summary, seed):
        first_draws.append(random_for_proof(summary, seed).random())
        return random_for_proof(summary, seed)

    monkeypatch.setattr(SETTINGS, "whole_matrix", 0)
    monkeypatch.setattr("sklearn_silbound._certify.tuning.relaxation.random_for_proof", watched)
    X = R.normal(size=(40, 2))
    for data in X, X, X + 0.001 * np.eye(40, 2):
        sb.certify_silhouette(data, 2, max_iter=1)
    assert first_draws[0] == first_draws[1] != first_draws[2]


def test_the_certificate_of_a_sample_says_so(monkeypatch):
    monkeypatch.setattr("sklearn_silbound._assess.large.MOST_ROWS", 100)
    text = str(sb.assess_clustering(*make_blobs(300, centers=2, random_state=1)).certificate)
    assert not re.search("proved|no need", text)
    assert "no proof for all 300 rows" in text


def test_a_comparison_says_why_it_has_no_baseline(monkeypatch):
    monkeypatch.setattr("sklearn_silbound._compare.baselines.SAMPLE_SIZE", 30)
    X, _ = make_blobs(600, centers=[[0, 0], [20, 0]], random_state=0)
    found = sb.compare_clusterings(X, {"dense": DBSCAN(0.6, min_samples=20)}, baseline=True)
    assert found.to_frame().chance.isna().all()
    assert "Where 'dense' has no chance, its fit on a sample" in str(found)


def test_a_search_that_recorded_only_the_ratio_is_drawn(wine):
    from matplotlib.figure import Figure
    from sklearn.model_selection import GridSearchCV

    settings = {"scoring": sb.ratio_scorer, "cv": sb.WholeData()}
    search = GridSearchCV(KMeans(random_state=0), {"n_clusters": [2, 3]}, **settings).fit(wine)
    display = sb.SilhouetteCurveDisplay.from_search(search, ax=Figure().subplots())
    assert display.lines_[0].get_ydata().tolist() == search.cv_results_["mean_test_score"].tolist()
    assert display.ax_.get_ylabel().endswith("/ ceiling")
