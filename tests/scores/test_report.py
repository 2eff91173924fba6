import dataclasses
import pickle

import numpy as np
import oracle
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import L, P
from scipy.spatial.distance import cdist

from sklearn_silbound import (
    SilhouetteBound,
    compare_clusterings,
    estimate_silhouette,
    silhouette_report,
)


@pytest.mark.parametrize("noise", [0, 9])
@pytest.mark.parametrize("m", [1, 3])
def test_every_field(rng, m, noise):
    X = rng.normal(size=(50, 3))
    labels = np.digitize(X[:, 0], [-0.3, 0.6])
    labels[:noise] = -1 - np.arange(noise) % 3
    report = SilhouetteBound(min_cluster_size=m).fit(X).evaluate(labels)
    matrix, kept, coverage = oracle.euclidean(X[noise:]), labels[noise:], 1 - noise / 50
    samples, ceilings = oracle.silhouettes(matrix, kept), oracle.ceilings(matrix, m)
    smallest, asw = np.bincount(kept).min(), samples.mean() * coverage
    expected = {
        "asw": asw,
        "macro_asw": oracle.macro(samples, kept) * coverage,
        "bound": ceilings.mean(),
        "ratio": asw / ceilings.mean(),
        "clustered_asw": samples.mean(),
        "gap": 1 - samples.mean() / report.bound_k,
        "cluster_sizes": np.bincount(kept),
        "bound_m": oracle.ceilings(matrix, smallest).mean(),
        "n_clusters": 3,
        "min_cluster_size": smallest,
        "coverage": coverage,
        "negative_share": (samples < 0).sum() / 50,
        "labels": labels,
        "samples": [0] * noise + [*samples],
        "sample_bounds": [0] * noise + [*ceilings],
    }
    for name, value in expected.items():
        assert_allclose(getattr(report, name), value, rtol=0, atol=1e-12, err_msg=name)
    assert -1e-9 <= report.bound_k - oracle.bound_k(matrix, 3, m) <= 0.001


def test_it_is_immutable_and_leaves_the_labels_alone():
    labels = L.copy()
    report = SilhouetteBound().fit(P).evaluate(labels)
    with pytest.raises(dataclasses.FrozenInstanceError):
        report.asw = 1
    for copy in (report, pickle.loads(pickle.dumps(report, protocol=4))):
        with pytest.raises(ValueError, match="read-only"):
            copy.samples[0] = 1
    labels[0] = 9
    assert report.labels[0] == 0


def test_only_a_met_ceiling_is_called_optimal():
    fitted = SilhouetteBound().fit(P)
    assert "proved optimal" in str(fitted.evaluate(L))
    text = str(fitted.evaluate([0, 0, 1, 1, 1, 1]))
    assert "optimal" not in text
    assert "at most 2 clusters can pass 0.772" in text
    assert "another cluster is on average nearer" in text
    text = str(fitted.evaluate([0, 0, -1, 1, 1, -1]))
    assert "optimal" not in text
    assert "Noise makes up 33.3% of the points" in text
    assert "of 2 points or more" in str(SilhouetteBound(min_cluster_size=2).fit(P).evaluate(L))


@pytest.mark.parametrize("limit", [{"min_cluster_size": 2}, {"max_clusters": 2}])
def test_labels_outside_the_constraints_are_refused(limit):
    with pytest.raises(ValueError, match=f"{next(iter(limit))}=2"):
        SilhouetteBound(**limit).fit(P).evaluate([0, 0, 2, 1, 1, 1])


def test_a_ceiling_of_zero_has_no_ratio():
    report = SilhouetteBound().fit(np.ones((6, 2))).evaluate(L)
    assert report.asw == report.bound == 0
    assert np.isnan([report.ratio, report.gap]).all()


def test_printed_results_name_their_metric_their_sizes_and_both_asws():
    X, labels, metric = np.vstack([P, [[-20], [40], [2]]]), [*L, -1, -1, 0], "manhattan"
    report = SilhouetteBound(metric=metric).fit(X).evaluate(labels)
    comparison = compare_clusterings(X, {"run": labels}, metric=metric)
    assert report.metric == comparison.best.metric == metric
    for result in (report, estimate_silhouette(X, labels, metric=metric), comparison):
        for part in ("manhattan distance", f"{report.asw:.3f}", f"{report.clustered_asw:.3f}"):
            assert part in str(result)
        assert "4 and 3 points" in str(result) or "4 / 3" in str(result)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "precomputed"])
@pytest.mark.parametrize("weighted", [False, True])
def test_tables(rng, metric, weighted):
    X, names = 1e3 * rng.normal(size=(40, 3)), np.array(["c2", "c10", "c1", -1], object)
    codes, weights = rng.integers(4, size=40), rng.integers(1, 5, 40) if weighted else np.ones(40)
    matrix, kept = cdist(X, X, metric.replace("precomputed", "cityblock")), codes < 3
    frame = pd.DataFrame(matrix if metric == "precomputed" else X, [f"row {i}" for i in range(40)])
    report = SilhouetteBound(metric=metric).fit(frame, sample_weight=weights).evaluate(names[codes])
    points, clusters = report.points(), report.clusters()
    assert list(points) == ["cluster", "neighbor", "a", "b", "silhouette", "bound"]
    assert points.index.equals(frame.index)
    assert points[~kept][["neighbor", "a", "b"]].isna().all(axis=None)
    matrix, codes, weights, points = matrix[kept][:, kept], codes[kept], weights[kept], points[kept]
    means, sizes = oracle.means(matrix, codes, weights), np.bincount(codes, weights)
    own = np.arange(len(codes)), codes
    assert_allclose(points.a, means[own] * sizes[codes] / (sizes[codes] - 1))
    within, means[own] = means[own], np.inf
    assert_allclose(points.b, means.min(axis=1))
    assert points.neighbor.tolist() == names[means.argmin(axis=1)].tolist()
    assert clusters.index.tolist() == ["c1", "c2", "c10"]
    for code, name in enumerate(names[:3]):
        rows, found = codes == code, clusters.loc[name]
        widths = points.silhouette[rows]
        assert found["size"] == sizes[code]
        assert found.silhouette == pytest.approx(np.average(widths, weights=weights[rows]))
        assert found.negative_share == pytest.approx(np.average(widths < 0, weights=weights[rows]))
        votes = np.bincount(means.argmin(axis=1)[rows], weights[rows], 3)
        assert votes[list(names).index(found.neighbor)] == votes.max()
        assert found.medoid == points.index[rows][within[rows].argmin()]


def test_tables_of_an_array_count_rows_and_keep_whole_labels():
    report = SilhouetteBound().fit(P).evaluate([5, 5, 5, 9, 9, -1])
    assert report.points().neighbor.tolist() == [9, 9, 9, 5, 5, pd.NA]
    assert report.clusters().medoid.tolist() == [1, 3]


def test_a_printed_result_says_what_its_weights_are():
    weights = np.array([3, 1, 2, 1, 4, 1])

    def printed(weights):
        fitted = SilhouetteBound(min_cluster_size=2).fit(P, sample_weight=weights)
        estimate = estimate_silhouette(P, L, sample_weight=weights, min_cluster_size=2)
        return str(fitted.evaluate(L)), str(estimate)

    for text in printed(weights):
        assert "2 clusters of 6 and 6 points (12 points in 6 rows)" in text
    for text in printed(1.5 * weights):
        assert "2 clusters of weight 9 and 9," in text
        assert "clusters of weight 2 or more" in text


def test_the_function_gives_the_report_of_a_fitted_bound(blobs):
    X, labels = blobs
    report, expected = silhouette_report(X, labels), SilhouetteBound().fit(X).evaluate(labels)
    assert str(report) == str(expected)
    assert report.points().equals(expected.points())


def test_without_bounds_no_ceiling_is_computed_or_printed(blobs, ceiling_sweeps):
    X, labels = blobs
    report = silhouette_report(X, labels, bounds=False)
    assert not ceiling_sweeps
    assert_allclose(report.samples, oracle.silhouettes(oracle.euclidean(X), labels))
    assert np.isnan([report.bound, report.bound_k, report.bound_m, report.ratio, report.gap]).all()
    assert report.points().bound.isna().all()
    assert "can pass" not in str(report)


def test_tables_take_the_index_of_x_or_else_of_the_labels():
    labels = pd.Series(L, index=list("abcdef"))
    for report in (silhouette_report(P, labels), SilhouetteBound().fit(P).evaluate(labels)):
        assert report.points().index.equals(labels.index)
    frame = pd.DataFrame(P, index=list("uvwxyz"))
    assert silhouette_report(frame, labels).points().index.equals(frame.index)
