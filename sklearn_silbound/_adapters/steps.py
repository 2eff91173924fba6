"""Pipelines, searches and frozen estimators, taken apart into their steps."""

from collections.abc import Iterator
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline


def _walk(estimator: Any, frozen: bool = False) -> Iterator[tuple[Any, bool]]:
    if isinstance(estimator, FrozenEstimator):
        yield from _walk(estimator.estimator, True)
    elif isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from _walk(step, frozen)
    elif hasattr(estimator, "best_estimator_"):
        yield from _walk(estimator.best_estimator_, frozen)
    elif not (estimator is None or isinstance(estimator, str)):  # "passthrough"
        yield estimator, frozen


def steps_of(estimator: Any) -> list[Any]:
    """Return the estimators that rows pass through after the fit. The last is the clusterer.

    imbalanced-learn's samplers act only in the fit, and are left out.
    """
    return [step for step, _ in _walk(estimator) if not hasattr(step, "fit_resample")]


def resamples(estimator: Any) -> bool:
    """Tell whether the clusterer is fitted on other rows than those that go in."""
    return any(hasattr(step, "fit_resample") for step, _ in _walk(estimator))


def is_frozen(estimator: Any) -> bool:
    """Tell whether a fit leaves the clusterer as it is."""
    return list(_walk(estimator))[-1][1]


def thawed(estimator: Any) -> Any:
    """Return an estimator whose clones can be fitted to other rows."""
    return make_pipeline(*steps_of(estimator)) if is_frozen(estimator) else estimator


def is_kind(estimator: Any, package: str, name: str) -> bool:
    """Do as `isinstance` would, without importing the package."""
    return any(
        kind.__name__ == name and kind.__module__.partition(".")[0] == package
        for kind in type(estimator).__mro__
    )
