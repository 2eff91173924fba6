import dataclasses

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose
from oracle import L, P

from sklearn_silbound import SilhouetteBound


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
        "gap": 1 - asw / report.bound_k,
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
    with pytest.raises(ValueError, match="read-only"):
        report.samples[0] = 1
    labels[0] = 9
    assert report.labels[0] == 0


def test_only_a_met_ceiling_is_called_optimal():
    fitted = SilhouetteBound().fit(P)
    assert "proved optimal" in str(fitted.evaluate(L))
    text = str(fitted.evaluate([0, 0, 1, 1, 1, 1]))
    assert "optimal" not in text
    assert "at most 2 clusters can pass 0.771" in text
    assert "nearer to another cluster" in text
    text = str(fitted.evaluate([0, 0, -1, 1, 1, -1]))
    assert "optimal" not in text
    assert "33.3% of the points are noise" in text
    assert "of 2 points or more" in str(SilhouetteBound(min_cluster_size=2).fit(P).evaluate(L))


@pytest.mark.parametrize("limit", [{"min_cluster_size": 2}, {"max_clusters": 2}])
def test_labels_outside_the_constraints_are_refused(limit):
    with pytest.raises(ValueError, match=f"{next(iter(limit))}=2"):
        SilhouetteBound(**limit).fit(P).evaluate([0, 0, 2, 1, 1, 1])


def test_a_ceiling_of_zero_has_no_ratio():
    report = SilhouetteBound().fit(np.ones((6, 2))).evaluate(L)
    assert report.asw == report.bound == 0
    assert np.isnan([report.ratio, report.gap]).all()
