"""Series, tensors and strings under a callable metric."""

from collections import Counter

import numba
import numpy as np
import oracle
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import AgglomerativeClustering

import sklearn_silbound as sb

LABELS = np.arange(12) % 3


def warping(x, y, power=1.0):
    costs = np.full((len(x) + 1, len(y) + 1), np.inf)
    costs[0, 0] = 0
    for i in range(len(x)):
        for j in range(len(y)):
            step = np.sum(np.abs(x[i : i + 1] - y[j : j + 1])) ** power
            costs[i + 1, j + 1] = step + min(costs[i, j], costs[i, j + 1], 1.5 * costs[i + 1, j])
    return costs[-1, -1]


COMPILED = numba.njit(warping)


def letters_apart(x, y):
    return len(set(x) ^ set(y))


def matrix_of(objects, metric, **params):
    return np.array([[metric(x, y, **params) for y in objects] for x in objects], float)


@pytest.fixture(params=["ragged", "table", "3-D", "series of series"])
def series(request, rng):
    if request.param in ("table", "3-D"):
        return rng.normal(size=(12, 4) if request.param == "table" else (12, 4, 2))
    ragged = [rng.normal(size=3 + i % 4) for i in range(12)]
    return ragged if request.param == "ragged" else pd.Series(ragged)


@pytest.mark.parametrize("metric", [warping, COMPILED], ids=["Python", "Numba"])
def test_series_give_the_result_of_their_matrix(series, metric):
    D = matrix_of(series, warping, power=2.0)
    widths = sb.silhouette_samples(series, LABELS, metric=metric, power=2.0)
    assert_allclose(widths, oracle.silhouettes(D, LABELS), atol=1e-12)
    fitted = sb.SilhouetteBound(metric=metric, metric_params={"power": 2.0}).fit(series)
    assert_allclose(fitted.sample_bounds_, oracle.ceilings(D), atol=1e-12)
    model = sb.SilhouetteClustering(2, metric=metric, min_cluster_size=2, random_state=0).fit(
        series
    )
    assert model.asw_ == pytest.approx(
        oracle.silhouettes(matrix_of(series, warping), model.labels_).mean()
    )
    np.testing.assert_array_equal(model.predict(series[:5]), model.labels_[:5])


def test_a_compiled_function_runs_inside_the_kernel(rng, monkeypatch):
    monkeypatch.setattr("sklearn_silbound._core.distances.custom._Custom", None)
    X = rng.normal(size=(12, 3))
    expected = oracle.silhouettes(matrix_of(X, warping), LABELS, 1 + LABELS)
    assert_allclose(
        sb.silhouette_samples(X, LABELS, metric=COMPILED, sample_weight=1 + LABELS), expected
    )
    with pytest.raises(ValueError, match="Negative values"):
        sb.silhouette_score(X, LABELS, metric=numba.njit(lambda x, y: x[0] - y[0]))


@pytest.mark.parametrize("kind", [list, tuple])
def test_later_series_have_the_type_of_the_fitted_ones(kind):
    seen = set()

    def metric(x, y):
        seen.update([type(x), type(y)])
        return abs(sum(x) - sum(y))

    ragged = list(map(kind, [[0], [1, 0], [1, 1, 1], [10], [5, 6], [14]]))
    model = sb.SilhouetteClustering(2, metric=metric, random_state=0).fit(ragged)
    bound = sb.SilhouetteBound(metric=metric).fit(ragged)
    for batch in ([kind([6, 6])], [kind([6, 6]), kind([9, 4])]):
        assert (model.predict(batch) == model.labels_[-1]).all()
        assert (bound.score_samples(batch) > 0.5).all()
    assert seen == {kind}

    model.fit([kind([total, 0]) for total in (0, 1, 3, 10, 11, 14)])
    seen.clear()
    assert model.predict(ragged).tolist() == model.labels_.tolist()
    assert seen == {np.ndarray}


WORDS = [
    "cat",
    "cart",
    "carts",
    "dog",
    "dogs",
    "doge",
    "bird",
    "birds",
    "bride",
    "ant",
    "ants",
    "tan",
]
CALLS = {
    "score": lambda X, m: sb.silhouette_score(X, LABELS, metric=m),
    "bound": lambda X, m: sb.silhouette_bound(X, metric=m, max_clusters=3),
    "transformer": lambda X, m: sb.SilhouetteBound(metric=m, max_clusters=2, max_time=1e9).fit(X),
    "search": lambda X, m: sb.SilhouetteClustering(metric=m, min_cluster_size=1).fit(X),
    "certificate": lambda X, m: sb.certify_silhouette(X, 3, metric=m, init=LABELS, max_iter=1),
    "assessment": lambda X, m: sb.assess_clustering(
        X, LABELS - (LABELS == 0), metric=m, max_time=0
    ),
    "comparison": lambda X, m: sb.compare_clusterings(
        X,
        {
            "noisy": LABELS - 1,
            "tree": AgglomerativeClustering(metric="precomputed", linkage="average"),
        },
        metric=m,
        n_clusters=[2, 3],
    ),
}


@pytest.mark.parametrize("call", CALLS)
def test_a_python_function_sees_each_ordered_pair_at_most_once(call):
    pairs = Counter()

    def metric(x, y):
        pairs[x, y] += 1
        return letters_apart(x, y)

    CALLS[call](WORDS, metric)
    assert set(pairs.values()) == {1}


@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_strings(container):
    expected = oracle.silhouettes(matrix_of(WORDS, letters_apart), LABELS)
    assert_allclose(sb.silhouette_samples(container(WORDS), LABELS, metric=letters_apart), expected)
    with pytest.raises(ValueError, match="callable metric"):
        sb.silhouette_score(container(WORDS), LABELS)
