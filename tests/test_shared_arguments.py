"""What all entry points have in common."""

import inspect

import numpy as np
import pytest
from oracle import L, P

import sklearn_silbound as sb

X = np.column_stack([P, P[::-1] ** 2])


def test_every_entry_point_with_a_metric_takes_its_parameters():
    public = [getattr(sb, name) for name in sb.__all__]
    signatures = [inspect.signature(one).parameters for one in public]
    with_metric = [names for names in signatures if "n_jobs" in names and "metric" in names]
    assert len(with_metric) >= 12
    assert all("metric_params" in names for names in with_metric)


@pytest.mark.parametrize(
    "call",
    [
        lambda **settings: sb.silhouette_score(X, L, **settings),
        lambda **settings: sb.silhouette_samples(X, L, **settings).tolist(),
        lambda **settings: sb.silhouette_bound(X, **settings),
        lambda **settings: sb.silhouette_bound_samples(X, **settings).tolist(),
        lambda **settings: sb.estimate_silhouette(X, L, **settings).asw,
    ],
)
def test_metric_params_and_keywords_are_the_same(call):
    by_keyword = call(metric="minkowski", p=5)
    assert call(metric="minkowski", metric_params={"p": 5}) == by_keyword
    assert call(metric="minkowski") != by_keyword
    with pytest.raises(TypeError, match="'p' is given both"):
        call(metric="minkowski", metric_params={"p": 5}, p=3)


def test_a_comparison_takes_a_random_state(iris):
    def chance(seed):
        runs = {"halves": np.arange(60) // 30}
        result = sb.compare_clusterings(iris[:60], runs, baseline=True, random_state=seed)
        return result[0].baseline.mean

    assert chance(1) == chance(1) != chance(2)


def test_a_call_that_draws_nothing_leaves_the_random_state_alone():
    random = np.random.RandomState(0)
    sb.SilhouetteBound(random_state=random).fit(P)
    assert random.rand() == np.random.RandomState(0).rand()
