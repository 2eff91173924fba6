"""Stability, and a verdict's row for each cluster."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_silbound as sb

BLOBS, CLASSES = make_blobs(300, centers=[[0, 0], [15, 0], [0, 15]], random_state=0)
KMEANS = KMeans(3, n_init=3, random_state=0)
#: One far blob, and a round cloud that any cut slices at random.
MIXED = make_blobs([100, 400], centers=[[40, 0, 0, 0], [0, 0, 0, 0]], random_state=0)[0]


class Recorder(ClusterMixin, BaseEstimator):
    """Cuts at the median, calls the lowest tenth noise, and keeps what each fit saw."""

    seen = None

    def fit(self, X, y=None):
        values = np.asarray(X)[:, 0]
        self.labels_ = np.where(values < np.quantile(values, 0.1), -1, values > np.median(values))
        Recorder.seen.append((values, self.labels_))
        return self


def test_stability_is_the_mean_best_jaccard_index_on_halves_of_the_distinct_rows():
    Recorder.seen = []
    X = np.arange(40.0).repeat(3)[:, None]
    found = sb.cluster_stability(X, Recorder(), n_draws=5)
    (values, labels), *refits = Recorder.seen
    assert [len(half) for half, _ in refits] == [60] * 5
    assert all(len(set(half)) == 20 for half, _ in refits)
    expected = {}
    for cluster in 0, 1:
        best = []
        for half, new in refits:
            own = set(values[labels == cluster]) & set(half)
            others = [set(half[new == other]) for other in (0, 1)]
            best.append(max(len(own & other) / len(own | other) for other in others))
        expected[cluster] = np.mean(best)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    "clusterer",
    [
        KMEANS,
        KMeans(3, n_init=3),
        make_pipeline(StandardScaler(), KMEANS),
        AgglomerativeClustering(3, metric="precomputed", linkage="average"),
        DBSCAN(1.5, min_samples=40),
        GridSearchCV(KMEANS, {"n_clusters": [2, 3]}, scoring=sb.asw_scorer, cv=sb.WholeData()),
    ],
)
def test_far_blobs_are_stable_under_any_clusterer(clusterer):
    found = sb.cluster_stability(BLOBS, clusterer)
    assert list(found) == [0, 1, 2]
    assert min(found.values()) > 0.85


def test_a_matrix_a_frozen_model_and_workers_change_nothing():
    linkage = AgglomerativeClustering(4, linkage="average")
    expected = sb.cluster_stability(MIXED, linkage)
    assert min(expected.values()) < 0.85
    assert sb.cluster_stability(MIXED, linkage, n_jobs=2) == expected
    fitted = KMeans(4, random_state=0).fit(MIXED)
    assert sb.cluster_stability(MIXED, FrozenEstimator(fitted)) == sb.cluster_stability(
        MIXED, fitted
    )
    on_matrix = AgglomerativeClustering(3, metric="precomputed", linkage="average")
    assert set(sb.cluster_stability(pairwise_distances(BLOBS), on_matrix).values()) == {1.0}


def test_counts_are_repeated_rows(rng):
    X = rng.normal(size=(60, 2))
    counts = rng.integers(0, 4, 60)
    ward = AgglomerativeClustering(3)
    weighted = sb.cluster_stability(X, ward, sample_weight=counts)
    assert weighted == pytest.approx(sb.cluster_stability(X.repeat(counts, axis=0), ward))


def test_labels_and_fits_that_need_all_rows_are_refused():
    with pytest.raises(TypeError, match="pass the clusterer"):
        sb.cluster_stability(BLOBS, CLASSES)
    with pytest.raises(ValueError, match="cannot be fitted to half"):
        sb.cluster_stability(BLOBS[:8], KMeans(6, random_state=0))
    verdict = sb.assess_clustering(BLOBS[:8], KMeans(6, random_state=0), max_time=0)
    assert "The stability is not known" in repr(verdict)


def test_the_verdict_leads_with_the_clusters_to_believe():
    frame = pd.DataFrame(MIXED, columns=["<b>spend", "a", "b", "c"])
    model = KMeans(4, n_init=1, random_state=0).fit(frame)
    verdict = sb.assess_clustering(frame, model, max_time=0)
    table = verdict.clusters()
    far = table["size"].eq(100).idxmax()
    assert table.stability.to_dict() == sb.cluster_stability(frame, model)
    assert table.status.to_dict() == {c: "separated" if c == far else "touching" for c in range(4)}
    assert table.group.nunique() == 2
    assert table.features[far] == "high <b>spend"
    lead = repr(verdict).splitlines()[1]
    assert lead.startswith(f"Cluster {far} is separated and stable.")
    assert "are neither stable nor" in lead
    assert "high &lt;b&gt;spend" in verdict._repr_html_()


def test_bare_labels_have_no_stability():
    verdict = sb.assess_clustering(BLOBS, CLASSES, max_time=0)
    assert verdict.clusters().stability.isna().all()
    assert "pass the clusterer" in repr(verdict)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, lambda X: X * 1e150])
def test_features_give_name_and_direction(form):
    features = sb.assess_clustering(form(BLOBS), CLASSES, max_time=0).clusters().features
    assert features[1] == "high column 0, low column 1"


def test_features_of_a_mixed_table_name_levels_and_skip_missing_values():
    table = pd.DataFrame({"plan": np.array(["a", "b", "c"])[CLASSES], "spend": BLOBS[:, 0]})
    table.loc[:9, "spend"] = np.nan
    features = sb.assess_clustering(table, CLASSES, metric="gower", max_time=0).clusters().features
    assert features[2] == "plan = 'c', low spend"


def test_the_plot_names_each_band_and_ends_at_one():
    pytest.importorskip("matplotlib")
    display = sb.assess_clustering(BLOBS, KMEANS, max_time=0).plot()
    assert display.ax_.get_xlim()[1] <= 1
    middles = [band.get_data().edges[[0, -1]].mean() for band in display.bands_]
    assert display.ax_.get_yticks() == pytest.approx(middles)
    assert [text.get_text() for text in display.ax_.get_legend().texts] == ["separated and stable"]


def test_copies_of_one_hot_rows_are_drawn_together(rng):
    Recorder.seen = []
    one_hot = np.hstack([np.eye(4)[rng.integers(4, size=1500)] for _ in range(30)])
    sb.cluster_stability(one_hot.repeat(2, axis=0), Recorder(), n_draws=2)
    assert all((half[::2] == half[1::2]).all() for half, _ in Recorder.seen)
