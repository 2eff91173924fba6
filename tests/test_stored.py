"""What a release pickled opens, prints, clones and works."""

import dataclasses
import gzip
import inspect
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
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


FOLDER = Path(__file__).parent / "stored"
COUNTS = np.array([3, 1, 2, 1, 4, 1])
TABLE = pd.DataFrame(
    {
        "x": P[:, 0],
        "town": ["Lund", "Lund", " Lund ", "Ystad", "ystad", "Ystad"],
        "level": pd.Categorical.from_codes([0, 0, 1, 1, 2, 2], ["lo", "mid", "hi"], ordered=True),
        "id": list("uvwxyz"),
    },
    index=list("abcdef"),
)


def load(name):
    content = (FOLDER / name).read_bytes()
    if name.endswith(".gz"):
        content = gzip.decompress(content)
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        return pickle.loads(content)


@pytest.fixture(
    params=["format_1.pickle", "format_2.pickle.gz", "format_3.pickle.gz", "format_4.pickle.gz"]
)
def stored(request):
    """The objects of any format."""
    return load(request.param)


@pytest.fixture
def second():
    """The objects of format 2, which has more classes than format 1."""
    return load("format_2.pickle.gz")


def test_everything_prints_and_pickles_again(stored):
    for name, value in stored.items():
        again = pickle.loads(pickle.dumps(value))
        if "display" not in name and name != "curve":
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


def test_a_bound_with_weights_a_table_or_a_certificate(second):
    counted = second["bound, counts"]
    assert counted.evaluate(L).asw == pytest.approx(0.850835, abs=1e-6)
    assert clone(counted).fit(P, sample_weight=COUNTS).upper_bound_ == pytest.approx(
        counted.upper_bound_
    )
    fractions = second["bound, fractions"]
    fresh = clone(fractions).fit(P, sample_weight=1.5 * COUNTS)
    assert fractions.upper_bound_ == pytest.approx(fresh.upper_bound_)
    assert_allclose(fractions.score_samples(P + 1), fresh.score_samples(P + 1))
    table = second["bound, table"]
    assert_allclose(table.score_samples(TABLE), table.sample_bounds_)
    assert table.evaluate(L).asw == pytest.approx(second["report, table"].asw)
    certified = second["bound, certified"]
    assert certified.evaluate(L).bound == certified.certificate_.bound


@pytest.mark.parametrize("name", ["bound, table", "clustering, table"])
def test_a_table_keeps_its_spellings_apart_and_loses_its_ignored_column(second, name):
    readings = second[name]._fit_encoding
    assert readings[1][2] == ("Lund", " Lund ", "Ystad", "ystad")
    assert readings[3] == ("id", "ignored", None)


@pytest.mark.parametrize("origin", [0, 17 * 10**17])
def test_categories_that_were_stored_as_numbers(origin):
    table = pd.DataFrame({"x": P[:, 0], "shop": origin + np.array([7, 7, 3, 9, 9, 3])})
    fresh = sb.SilhouetteBound(metric="gower", metric_params={"categorical": "shop"}).fit(table)
    state = vars(fresh) | {
        "_fit_X": (table - [0, origin]).to_numpy(),
        "_fit_encoding": {0: ("x", "number", 0), 1: ("shop", "codes", origin)},
    }
    opened = sb.SilhouetteBound.__new__(sb.SilhouetteBound)
    opened.__setstate__(state)
    new = table.assign(x=table.x + 1)
    assert_allclose(opened.score_samples(new), fresh.score_samples(new))


@pytest.mark.parametrize("name", ["report, table", "report, counts", "report, fractions"])
def test_the_tables_of_a_report(second, name):
    report = second[name]
    assert report.points().silhouette.tolist() == report.samples.tolist()
    assert report.clusters()["size"].tolist() == list(report.cluster_sizes)


@pytest.mark.parametrize("name", ["clustering", "clustering, counts", "clustering, table"])
def test_a_fitted_search(second, name):
    model, X = second[name], TABLE if name.endswith("table") else P
    assert model.predict(X).tolist() == model.labels_.tolist()
    assert clone(model).get_params() == model.get_params()
    if X is P:
        assert model.predict(P + 0.25).tolist() == model.labels_.tolist()


def test_certificates_and_their_scorers(second):
    model = KMeans(2, random_state=0).fit(P)
    ceiling = second["certificate"].bound
    assert clone(second["scorer, certified"])(model, P) == pytest.approx(ASW / ceiling, abs=1e-6)
    counted = sb.SilhouetteScorer("bound", certificate=second["certificate, counts"])
    assert counted(model, P, sample_weight=COUNTS) == second["certificate, counts"].bound
    large = second["certificate, large"]
    assert large.asw < large.estimated_bound < large.bound
    request = second["scorer, request"].get_metadata_routing().score.requests
    assert request == {"sample_weight": "w"}
    assert second["splitter"].get_n_splits() == 1
    assert second["interval"] == sb.Interval(0.5, 0.4, 0.6)


@pytest.mark.parametrize("kind", ["", ", noisy", ", distances", ", sampled"])
def test_a_verdict(second, kind):
    assessment = second[f"assessment{kind}"]
    for text in (str(assessment), assessment._repr_html_()):
        assert f"{assessment.report.clustered_asw:.3f}" in text
    assert assessment.plot(Figure().subplots()).assessment is assessment


def test_baselines(second):
    baseline = second["baseline"]
    assert f"{baseline.observed:.3f}" in str(baseline)
    comparison = second["comparison, baseline"]
    assert comparison.to_frame().p_value[0] == comparison[0].baseline.p_value
    assert second["assessment display"].plot(Figure().subplots()).ax_.lines


def test_new_pickles_name_no_private_module(stored):
    content = pickle.dumps([stored, sb.silhouette_score, sb.compare_clusterings])
    assert b"sklearn_silbound" in content
    assert b"sklearn_silbound." not in content


def test_an_old_pickle_is_all_that_a_new_process_needs():
    for module, name in [
        ("_compare", "compare_clusterings"),
        ("_silhouette.functions", "silhouette_score"),
        ("_displays.curve", "SilhouetteCurveDisplay"),
    ]:
        reference = f"csklearn_silbound.{module}\n{name}\n.".encode()
        assert pickle.loads(reference) is getattr(sb, name)
    script = f"import pickle; print(pickle.loads({reference!r}).__name__)"
    assert subprocess.check_output([sys.executable, "-c", script]).strip().decode() == name


@pytest.fixture
def third():
    return load("format_3.pickle.gz")


BELL = np.sin(np.arange(2400.0) ** 2).reshape(300, 2, 4).mean(axis=2)
BLOBS = BELL + 9 * (np.arange(300) % 3)[:, None]


def test_format_4_holds_every_public_class_and_what_is_new():
    fourth = load("format_4.pickle.gz")
    classes = {getattr(sb, name) for name in sb.__all__ if name[0].isupper()}
    assert classes <= {type(value) for value in fourth.values()}
    assert fourth["index"] is sb.recommended_index
    assert fourth["comparison, groups"].recommendation.reason == fourth["recommendation"].reason
    assert fourth["assessment, stable"].clusters().stability.tolist() == [1, 1, 1]
    assert fourth["certificate, limited"].max_cluster_size == 3
    assert clone(fourth["clustering, limited"]).max_cluster_size == 3


def test_results_of_format_3_answer_the_newer_calls(third):
    assert third["comparison"].recommendation.run is third["comparison"].best
    assert third["assessment, advice"].clusters().stability.isna().all()
    assert third["clustering"].get_params()["max_cluster_size"] is None


def test_a_separation_and_a_verdict_with_advice(third):
    separation, verdict = third["separation"], third["assessment, advice"]
    assert (separation.n_groups, separation.splits) == (2, ("joined",))
    assert "separated" in separation.pairs().status.tolist()
    third["separation display"].plot(ax=Figure().subplots())
    assert verdict.changes().reason.tolist() == ["merged", "split"]
    assert sb.silhouette_score(BLOBS, verdict.labels) == pytest.approx(verdict.certificate.asw)
    assert len(verdict.plot(Figure().subplots()).bands_) == 3
    assert len(third["assessment, sampled"].report.clusters()) == 2
    assert third["estimate"].clusters()["size"].tolist() == [3, 3]


def test_the_estimators_of_format_3(third):
    for name in ("feature weights", "clustering, refined"):
        assert third[name].predict(BLOBS + 0.01).tolist() == third[name].labels_.tolist()
        assert clone(third[name]).fit(BLOBS).labels_.tolist() == third[name].labels_.tolist()
    asymmetric = third["bound, asymmetric"]
    assert_allclose(asymmetric.score_samples(np.column_stack([P, L])), asymmetric.sample_bounds_)
    assert "after StandardScaler" in str(third["report, no bounds"])


class Subclass(sb.SilhouetteBound):
    pass


def test_classes_show_their_source_and_may_be_subclassed():
    for name in (name for name in sb.__all__ if name[0].isupper()):
        assert f"class {name}" in inspect.getsource(getattr(sb, name))
    assert type(pickle.loads(pickle.dumps(Subclass().fit(P)))) is Subclass
