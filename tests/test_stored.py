"""What a release pickled opens, prints, clones and works."""

import dataclasses
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from oracle import ASW, UB, D, L, P
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.exceptions import InconsistentVersionWarning

import sklearn_silbound as sb

INPUTS = {
    "bound": P,
    "bound, precomputed": D,
    "bound, sparse": P,
    "bound, integers": P.astype(np.int64) + 17 * 10**17,
    "bound, parameters": P,
}


@pytest.fixture
def stored():
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        return pickle.loads((Path(__file__).parent / "stored" / "format_1.pickle").read_bytes())


def test_everything_prints_and_pickles_again(stored):
    for name, value in stored.items():
        again = pickle.loads(pickle.dumps(value))
        if name not in ("display", "curve"):
            assert str(again) == str(value)
            assert repr(again) == repr(value)


@pytest.mark.parametrize("name", INPUTS)
def test_a_fitted_bound(stored, name):
    fitted, X = stored[name], INPUTS[name]
    fresh = clone(fitted).fit(X)
    assert fresh.upper_bound_ == pytest.approx(fitted.upper_bound_, abs=1e-12)
    assert fitted.evaluate(L).asw == pytest.approx(ASW, abs=1e-6)
    assert fitted.transform(X) is X
    for rows in (X, X + 1):
        assert_allclose(fitted.score_samples(rows), fresh.score_samples(rows), atol=1e-12)


def test_a_scorer_and_a_search(stored):
    scores = stored["scorer"](KMeans(2, random_state=0).fit(P), P)
    assert scores == pytest.approx({"asw": ASW, "bound": ASW}, abs=1e-6)
    search = stored["search"]
    assert search.score(P) == pytest.approx(ASW / UB, abs=1e-6)
    assert clone(search).fit(P).best_score_ == pytest.approx(search.best_score_)


@pytest.mark.parametrize("name", ["report", "report, noisy"])
def test_a_report(stored, name):
    report = stored[name]
    fresh = sb.SilhouetteBound().fit(P).evaluate(report.labels)
    for field in (
        "asw",
        "macro_asw",
        "bound",
        "clustered_asw",
        "bound_k",
        "gap",
        "samples",
        "sample_bounds",
    ):
        assert_allclose(getattr(report, field), getattr(fresh, field), atol=1e-12, err_msg=field)
    assert report.cluster_sizes == fresh.cluster_sizes
    assert not report.samples.flags.writeable
    assert report.points().silhouette.tolist() == report.samples.tolist()
    assert report.clusters()["size"].tolist() == fresh.clusters()["size"].tolist()
    assert dataclasses.replace(report, name="renamed").asw == report.asw


def test_a_comparison(stored):
    comparison = stored["comparison"]
    assert comparison.best.asw == pytest.approx(ASW, abs=1e-6)
    assert comparison.to_frame().name.tolist() == ["k-means", "k-means", "noisy", "one"]
    assert "k-means" in comparison._repr_html_()
    assert len(comparison.plot(Figure().subplots()).lines_) == 2


def test_an_estimate_and_the_displays(stored):
    fresh = sb.estimate_silhouette(P, L, sample_size=4, random_state=0)
    assert stored["estimate"].asw.value == pytest.approx(fresh.asw.value)
    assert len(stored["display"].plot(Figure().subplots()).bands_) == 2
    assert stored["curve"].plot(Figure().subplots()).lines_[0].get_ydata().tolist() == [0.7, 0.5]
