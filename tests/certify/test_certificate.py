import math
import pickle
import tracemalloc
from dataclasses import replace
from itertools import count

import certificate_oracle
import numpy as np
import oracle
import pytest
from oracle import ASW, D, L, P
from scipy import sparse
from sklearn import config_context
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import sklearn_silbound as sb
from sklearn_silbound._certify.proof.family import Family
from sklearn_silbound._certify.run import Certification, Limits, tighten
from sklearn_silbound._certify.tuning.settings import SETTINGS, count_steps, make_plan
from sklearn_silbound._core.context import make_context
from sklearn_silbound._core.distances.products import DenseProducts
from sklearn_silbound._core.validation import check_labels

X, Y = make_blobs(60, 5, centers=3, cluster_std=4, random_state=0)
REPEATS = {"max_time": None, "max_iter": 8}


@pytest.fixture(scope="module")
def certificate():
    return sb.certify_silhouette(X, range(2, 4), min_cluster_size=5, **REPEATS)


def test_it_is_far_under_ub_k_and_over_its_own_clustering(certificate):
    ub_k = sb.silhouette_bound(X, max_clusters=3, min_cluster_size=5)
    assert certificate.bound_k == pytest.approx(ub_k, abs=1e-12)
    # The certificate clips its own ASW at the ceiling, so the check takes the oracle's.
    asw = oracle.silhouettes(oracle.euclidean(X), certificate.labels).mean()
    assert asw <= certificate.bound < (asw + ub_k) / 2
    assert certificate.asw == pytest.approx(asw, abs=1e-9)
    assert certificate.gap == pytest.approx(1 - certificate.asw / certificate.bound)
    assert certificate.estimated_bound is None
    seconds, bounds = certificate.history.T
    assert (np.diff(seconds) >= 0).all()
    assert (np.diff(bounds) <= 0).all()
    assert bounds[-1] == certificate.bound
    assert "60 points into 2 or 3 clusters of 5 points or more" in str(certificate)
    assert certificate._search_finished


def test_it_is_the_same_for_any_workers_and_after_pickling(certificate):
    again = sb.certify_silhouette(X, range(2, 4), min_cluster_size=5, n_jobs=2, **REPEATS)
    again = pickle.loads(pickle.dumps(again))
    assert (again.bound, again.asw) == (certificate.bound, certificate.asw)
    assert not again.labels.flags.writeable


@pytest.fixture
def large_paths(monkeypatch):
    """Send a few rows down the paths for many: cells, low rank, intervals and shared rows."""
    lowered = {"entries": 1, "least_cells": 4, "whole_matrix": 0, "rank": 7, "least_tangents": 4}
    lowered |= {"leaves": 5, "intervals": 3, "shared_rows": 0}
    for name, value in lowered.items():
        monkeypatch.setattr(SETTINGS, name, value)


@pytest.mark.parametrize("case", range(14))
@pytest.mark.parametrize("is_large", [False, True])
def test_no_partition_beats_it(case, is_large, request):
    if is_large:
        request.getfixturevalue("large_paths")
    rng = np.random.default_rng(case)
    ks = [[2], [3], [2, 3, 4]][case % 3]
    weights = [np.ones(8), np.array([1.0, 2, 1, 1, 2, 1]), rng.uniform(0.5, 2, 8)][case // 2 % 3]
    share = [1e-9, 0.15][case % 2]
    matrix = oracle.awkward_distances(rng, len(weights), case)
    before = matrix.copy()
    settings = {"min_cluster_size": share, "sample_weight": weights, "tol": 0, **REPEATS}
    found = sb.certify_silhouette(matrix, ks, metric="precomputed", **settings)
    np.testing.assert_array_equal(matrix, before)

    if len(weights) == 6:  # The ceiling holds even if the copies of a row are parted.
        rows = np.arange(6).repeat(weights.astype(int))
        matrix = matrix[np.ix_(rows, rows)]
        weights = np.ones(8)
    scores, sizes = certificate_oracle.all_scores(matrix, weights)
    are_large = ((sizes == 0) | (sizes >= share * weights.sum())).all(axis=1)
    best = scores[np.isin((sizes > 0).sum(axis=1), ks) & are_large].max()
    assert found.asw - 1e-9 <= best <= found.bound + 1e-12 <= found.bound_k + 1e-12


def test_large_data_is_the_same_for_any_workers_and_on_disk(large_paths, monkeypatch, tmp_path):
    monkeypatch.setattr(SETTINGS, "rank", 40)
    monkeypatch.setattr(SETTINGS, "leaves", 60)
    monkeypatch.setattr(SETTINGS, "intervals", 20)
    monkeypatch.setattr(SETTINGS, "least_tangents", 30)
    np.save(tmp_path / "D.npy", oracle.euclidean(X))
    on_disk = np.load(tmp_path / "D.npy", mmap_mode="r")
    settings = {"metric": "precomputed", "min_cluster_size": 15, "max_time": None, "max_iter": 3}
    one = sb.certify_silhouette(oracle.euclidean(X), 2, **settings)
    four = sb.certify_silhouette(on_disk, 2, n_jobs=4, **settings)
    assert one.bound == four.bound < one.bound_k


def test_it_stays_within_the_working_memory():
    data = make_blobs(1200, 5, centers=3, cluster_std=4, random_state=0)[0]
    context = make_context(data, metric="euclidean", keywords={"working_memory": 50})
    family = Family(1200.0, 3, 3, 200.0)
    thirds = check_labels(np.arange(1200) % 3)
    found = Certification(thirds, 0.0, True, ceilings=None, probe=None, history=[(0, 1.0)])
    sb.certify_silhouette(X, 3, max_iter=1)  # Compiling takes memory too.
    tracemalloc.start()
    tighten(context, family, found, Limits(0, 1), lambda bound: found.history.append((0, bound)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * 2**20
    assert found.history[1][1] < sb.silhouette_bound(data, max_clusters=3, min_cluster_size=200)


def test_the_same_work_buys_fewer_steps_for_more_rows_or_clusters():
    plan = make_plan(make_context(X, metric="euclidean"), Family(len(X), 2, 2, 1.0), 1e7)

    def steps(n, k):
        return count_steps(1e7, n, Family(float(n), k, k, 1.0), plan)

    assert steps(3000, 5) > steps(6000, 5) > steps(3000, 1000)


def test_each_status():
    assert sb.certify_silhouette(X, 2, tol=0.1).status == "converged"
    assert sb.certify_silhouette(X, 3, max_iter=0).status == "limit"
    assert sb.certify_silhouette(X, 3, max_time=0).status == "limit"
    assert sb.certify_silhouette(X[:12], 4, tol=0, max_time=None).status == "stalled"
    with config_context(working_memory=0.2):
        large = sb.certify_silhouette(X, 3)
    assert (large.status, large.bound, large.estimated_bound) == ("too large", large.bound_k, None)
    assert "a quick ceiling, which is often loose" in str(large)


def test_a_beaten_ceiling_is_an_error(monkeypatch):
    sb.certify_silhouette(X, 2, max_iter=0)
    monkeypatch.setattr(
        "sklearn_silbound._certify.tuning.branching.prove_job", lambda *a: 0 * a[2].lows
    )
    with pytest.raises(RuntimeError, match="beats the ceiling"):
        sb.certify_silhouette(X, 3)


def test_the_clock_stops_it(monkeypatch):
    ticks = count(0, 0.01)
    sb.certify_silhouette(X, 2, max_iter=0)
    monkeypatch.setattr("time.perf_counter", lambda: next(ticks))
    found = sb.certify_silhouette(X, 5, max_time=3, tol=0)
    assert found.status == "limit"
    assert found.bound < found.bound_k
    assert 2.5 < next(ticks) < 3.2


def test_whole_weights_are_repeated_rows(rng):
    weights = rng.integers(0, 3, 60)
    weighted = sb.certify_silhouette(X, 3, sample_weight=weights, min_cluster_size=4, **REPEATS)
    repeated = sb.certify_silhouette(X.repeat(weights, 0), 3, min_cluster_size=4, **REPEATS)
    assert weighted.asw == pytest.approx(repeated.asw, abs=1e-9)
    # The two descents take other paths.
    assert weighted.bound == pytest.approx(repeated.bound, abs=0.01)
    assert weighted.bound < weighted.bound_k
    np.testing.assert_array_equal(weighted.labels == -1, weights == 0)


def test_relative_weights_get_a_tight_ceiling_whatever_their_scale(rng):
    settings = {"min_cluster_size": 0.2, **REPEATS}
    weights = rng.uniform(0.5, 2, 60)
    uneven = sb.certify_silhouette(X, 2, sample_weight=weights, **settings)
    assert uneven.bound < uneven.asw + (uneven.bound_k - uneven.asw) / 4
    scaled = sb.certify_silhouette(X, 2, sample_weight=weights * 1e6, **settings)
    assert scaled.bound == pytest.approx(uneven.bound, abs=0.01)
    weights[0] = 1e-30
    assert sb.certify_silhouette(X, 2, sample_weight=weights, **settings).status == "too large"


def test_counts_are_not_written_out(rng):
    counts = rng.integers(10**5, 10**6, 60)
    found = sb.certify_silhouette(X, 2, sample_weight=counts, min_cluster_size=0.2, **REPEATS)
    assert found.bound < found.asw + (found.bound_k - found.asw) / 2


def test_init_is_among_the_starts():
    best = sb.SilhouetteClustering(5, min_cluster_size=1, random_state=0).fit(X)
    assert sb.certify_silhouette(X, 5, init=best, max_time=0).asw >= best.asw_ - 1e-12
    noisy = sb.certify_silhouette(P, 2, init=[0, 0, -1, 1, 1, -1], max_time=0)
    np.testing.assert_array_equal(noisy.labels, L)
    with pytest.raises(ValueError, match="init has 5 clusters"):
        sb.certify_silhouette(X, 2, init=best)


@pytest.mark.parametrize(
    "bad",
    [
        {"tol": 1},
        {"tol": -1},
        {"max_time": -1},
        {"n_clusters": 1},
        {"n_clusters": 6},
        {"max_iter": -1},
    ],
)
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        sb.certify_silhouette(P, **{"n_clusters": 2} | bad)


def test_identical_points_and_outliers_are_put_in_words():
    same = sb.certify_silhouette(np.ones((9, 2)), 2)
    assert (same.asw, same.bound, same.status) == (0, 0, "converged")
    assert math.isnan(same.gap)
    assert "only cuts off 1 point" in str(sb.certify_silhouette([*X, [99] * 5], 2, **REPEATS))


def test_verbose_shows_both_figures(capsys):
    found = sb.certify_silhouette(X, 2, verbose=True, **REPEATS)
    assert f"found {found.asw:.4f}, proved {found.bound:.4f}" in capsys.readouterr().err


def test_the_transformer_uses_it():
    fitted = sb.SilhouetteBound(max_clusters=2, max_time=1e9).fit(X)
    plain, labels = sb.SilhouetteBound(max_clusters=2).fit(X), np.minimum(Y, 1)
    assert fitted.upper_bound_ == fitted.certificate_.bound < plain.upper_bound_
    np.testing.assert_allclose(fitted.sample_bounds_, plain.sample_bounds_)
    report = fitted.evaluate(labels)
    assert report.bound == report.bound_k == fitted.upper_bound_
    assert report.ratio == pytest.approx(report.asw / fitted.upper_bound_)
    labels[:30] = -1  # The certificate does not cover the clusterings of a part.
    assert fitted.evaluate(labels).bound_k == plain.evaluate(labels).bound_k
    assert plain.certificate_ is None
    with pytest.raises(ValueError, match="needs max_clusters"):
        sb.SilhouetteBound(max_time=1).fit(X)


def test_a_scorer_divides_by_it_and_covers_only_its_family(certificate):
    scorer = sb.SilhouetteScorer(("asw", "bound", "ratio"), certificate=certificate)
    search = GridSearchCV(
        KMeans(random_state=0),
        {"n_clusters": [2, 3, 4]},
        scoring=scorer,
        refit=False,
        cv=sb.WholeData(),
    )
    with pytest.warns((UndefinedMetricWarning, UserWarning)):
        results = search.fit(X).cv_results_
    ratios = results["mean_test_ratio"]
    np.testing.assert_allclose(ratios[:2], results["mean_test_asw"][:2] / certificate.bound)
    assert np.isnan(ratios[2])
    with pytest.warns(UndefinedMetricWarning, match="noise"):
        assert np.isnan(scorer(DBSCAN(6, min_samples=4).fit(X), X)["ratio"])


def test_a_scorer_refuses_other_data_but_not_other_containers():
    scorer = sb.SilhouetteScorer(certificate=sb.certify_silhouette(D, 2, metric="precomputed"))
    model = KMeans(2, n_init=1, random_state=0)
    for same in (P, sparse.csr_array(P), 3 * P):
        assert scorer(model.fit(same), same) == pytest.approx(
            ASW / scorer.certificate.bound, abs=1e-6
        )
    nudged = P + 1e-5 * (P == 3)
    for other, weights in ((nudged, None), (P[1:], None), (P, [2, 1, 1, 1, 1, 1])):
        with pytest.raises(ValueError, match="for other data"):
            scorer(model.fit(other), other, sample_weight=weights)


def test_printed_ceilings_are_rounded_up(certificate):
    text = str(replace(certificate, asw=0.2, bound=0.2501))
    assert "proved ceiling     0.251\n" in text
    assert "At most 0.051 is left" in text


def test_the_title_names_counted_rows_weight_and_the_space():
    def title(found):
        return str(found).splitlines()[0]

    counted = sb.certify_silhouette(P, 2, sample_weight=[3, 1, 2, 1, 4, 1], min_cluster_size=2)
    assert title(counted).startswith("Clusterings of 12 points in 6 rows into 2 clusters of 2 p")
    relative = sb.certify_silhouette(P, 2, sample_weight=[0.5] * 6, min_cluster_size=0.25)
    assert "6 rows of total weight 3 into 2 clusters of weight 0.75 or more" in title(relative)
    assert "point" not in str(relative)
    spaced = replace(counted, space="PCA (2 columns)")
    assert title(spaced).endswith("Euclidean distance after PCA (2 columns)")


def test_an_estimator_lends_its_metric_and_its_space():
    linkage = AgglomerativeClustering(3, metric="cosine", linkage="average")
    pipeline = make_pipeline(StandardScaler(), linkage)
    lent = sb.certify_silhouette(X, 3, init=pipeline, max_iter=0)
    assert lent.metric == "cosine"
    assert lent.asw == pytest.approx(sb.silhouette_score(scale(X), lent.labels, metric="cosine"))


def test_a_search_that_the_clock_stopped_is_not_finished():
    assert not sb.certify_silhouette(X, 3, max_time=0)._search_finished


def test_no_dear_distance_is_computed_twice(monkeypatch, rng):
    calls = []

    def distance(a, b):
        calls.append(1)
        return abs(a - b).sum()

    sb.certify_silhouette(X, 3, metric=distance, init=Y, max_iter=1)
    assert len(calls) <= 1.1 * len(X) ** 2

    pairs = []
    fill = DenseProducts.fill
    monkeypatch.setattr(DenseProducts, "fill", lambda *a: pairs.append(a[-1].size) or fill(*a))
    sb.certify_silhouette(rng.normal(size=(60, 3000)), 3, init=Y, max_iter=1)
    assert sum(pairs) == 60**2


def test_crowded_eigenvalues_get_more_vectors_and_a_lower_ceiling(monkeypatch):
    data = np.random.default_rng(0).lognormal(size=(60, 6))
    monkeypatch.setattr(SETTINGS, "spare_vectors", 1)
    widened = sb.certify_silhouette(data, 4, min_cluster_size=5, max_iter=6).bound
    monkeypatch.setattr(SETTINGS, "crowded", 2)
    assert widened < sb.certify_silhouette(data, 4, min_cluster_size=5, max_iter=6).bound - 0.01


def test_two_clusters_of_50_000_rows_fit_the_default_memory():
    context = make_context(np.arange(50_000.0)[:, None], metric="euclidean")
    assert make_plan(context, Family(50_000, 2, 2, 1000.0), np.inf) is not None


@pytest.mark.parametrize(("min_size", "verb"), [(1, "Set"), (2, "Raise")])
def test_a_best_found_of_outliers_names_the_way_out(min_size, verb):
    X = np.r_[np.linspace(0, 1, 60), 50, 51][:, None]
    text = str(sb.certify_silhouette(X, 2, min_cluster_size=min_size, max_iter=0))
    assert f"only cuts off 2 points. {verb} min_cluster_size to rule that out." in text
