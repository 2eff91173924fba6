"""Every sentence of a verdict, read from its text, against the figures printed above it."""

import itertools
import os
import re
import subprocess
import sys

import numpy as np
import oracle
import pytest
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs

import sklearn_silbound as sb
from sklearn_silbound._assess.matching import departure_text
from sklearn_silbound._core.validation import check_labels

NUMBER = r"(-?\d\.\d{3})"
#: Two figures that are each rounded, one of them upwards.
ROUNDING = 0.0016


def draw_case(case):
    rng = np.random.default_rng(case)
    n, k = int(rng.integers(12, 120)), int(rng.integers(2, 5))
    blobs, truth = make_blobs(n, 2, centers=k, cluster_std=rng.uniform(0.2, 3), random_state=case)
    X = [blobs, blobs, rng.normal(size=(n, 4)), rng.lognormal(size=(n, 2)), blobs.round()][case % 5]
    labels = [
        truth,
        KMeans(k, n_init=1, random_state=0).fit_predict(X),
        AgglomerativeClustering(k, linkage="average").fit_predict(X),
        np.where(rng.random(n) < 0.15, rng.integers(k, size=n), truth),
        np.where(np.arange(n) < rng.integers(n // 2), -1, np.arange(n) % k),
        np.digitize(X[:, 0], [np.median(X[:, 0]) + 0.01]),
    ][case % 6]
    weights = [None, None, None, None, None, rng.integers(1, 4, n), rng.random(n)][case % 7]
    return X, labels, weights


def printed(text, pattern):
    match = re.search(pattern.replace("#", NUMBER), text)
    return match and float(match[1])


def check_sentences(text):
    own = printed(text, "this clustering +#")
    best = printed(text, "best found +#")
    ceiling = printed(text, "proved ceiling +#")
    advised = printed(text, "raises the score to #")
    left = printed(text, "[Aa]t most # is left")
    assert own <= best <= ceiling
    if advised is not None:
        assert own < advised <= best
    if "Nothing much better" in text:
        assert best - own < 0.01 + ROUNDING
        assert "did not finish" not in text
    if "The search reaches" in text:
        assert printed(text, "The search reaches #") == best
        assert best - (advised or own) > 0.01 - ROUNDING
    else:
        assert best - (advised or own) < 0.01 + ROUNDING
    if left is not None:
        assert left == pytest.approx(ceiling - own, abs=ROUNDING)
    if "beyond .labels" in text:
        assert printed(text, "# beyond") == pytest.approx(ceiling - advised, abs=ROUNDING)
    if "proved near the best" in text:
        assert left <= 0.01
    if "; loose" in text:
        assert ceiling - best > 0.1 - ROUNDING
        assert left is None


@pytest.mark.parametrize("case", range(240))
def test_sentences_follow_from_the_figures(case):
    X, labels, weights = draw_case(case)
    if len(set(labels[labels >= 0])) < 2:
        labels = np.arange(len(X)) % 2
    max_time = 0.5 if case % 16 == 1 else [0, 0.002, 0.03][case // 6 % 3]
    verdict = sb.assess_clustering(X, labels, sample_weight=weights, max_time=max_time)
    text = str(verdict)
    check_sentences(text)

    # The figures are those of the labels that the verdict hands out.
    kept = labels >= 0
    weights = np.ones(len(X))[kept] if weights is None else weights[kept]
    D = oracle.euclidean(X[kept])
    own, advised, best = (
        np.average(oracle.silhouettes(D, one[kept], weights), weights=weights)
        for one in (labels, verdict.labels, verdict.certificate.labels)
    )
    assert best == pytest.approx(verdict.certificate.asw, abs=1e-9)
    assert max(advised, best) <= own + verdict.max_gain + 1e-9
    if (verdict.labels == labels).all():
        assert "raises the score" not in text
    else:
        assert printed(text, "raises the score to #") == pytest.approx(advised, abs=0.00051)
    moved = weights[(verdict.labels != labels)[kept]].sum()
    assert verdict.changes()["size"].sum() == pytest.approx(moved)
    if match := re.search(r"(\d+) groups are separated", text):
        assert int(match[1]) == verdict.separation.n_groups


def test_a_cold_start_is_not_charged_for_compiling(tmp_path):
    """Compiling takes far longer than the limit, yet the search finishes."""
    script = (
        "import sklearn_silbound as sb;"
        "X = [[0], [1], [3], [10], [11], [14]];"
        "print(sb.assess_clustering(X, [0, 0, 1, 1, 1, 1], max_time=2))"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    text = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    check_sentences(text)
    assert "raises the score to 0.771" in text
    assert printed(text, "proved ceiling +#") < 0.78


def test_a_default_verdict_is_the_same_on_a_busy_machine(wine, monkeypatch):
    model = KMeans(3, n_init=3, random_state=0)
    quiet = str(sb.assess_clustering(wine[::2], model))
    ticks = itertools.count(step=1000.0)
    monkeypatch.setattr("time.perf_counter", lambda: next(ticks))
    assert str(sb.assess_clustering(wine[::2], model)) == quiet
    assert "max_time" not in quiet
    assert "max_time stopped the work" in str(sb.assess_clustering(wine[::2], model, max_time=9))


def test_a_best_found_that_dissolves_a_cluster_says_so():
    own = check_labels(np.repeat(list("abcd"), [30, 90, 90, 200]))
    # Cluster a is shared out between b and c, and its name goes to a part of d.
    best = np.repeat([1, 2, 1, 2, 0, 3], [15, 15, 90, 90, 50, 150])
    text = departure_text(own, best, groups=np.zeros(4, int))
    assert text == "dissolving cluster a and cutting a new one elsewhere"
