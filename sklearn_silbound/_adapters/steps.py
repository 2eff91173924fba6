"""Pipelines, searches and frozen estimators, taken apart into their steps.

The *steps* of an estimator are the plain estimators that rows pass through after its fit, however
deeply they are wrapped. The last step is the clusterer, and those before it are transformers.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer


class _Step(NamedTuple):
    estimator: Any
    #: Whether it lies inside a `FrozenEstimator`.
    is_frozen: bool


def _walk(estimator: Any, is_frozen: bool = False) -> Iterator[_Step]:
    if isinstance(estimator, FrozenEstimator):
        yield from _walk(estimator.estimator, is_frozen=True)
    elif isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from _walk(step, is_frozen)
    elif hasattr(estimator, "best_estimator_"):
        yield from _walk(estimator.best_estimator_, is_frozen)
    elif estimator not in (None, "passthrough"):
        yield _Step(estimator, is_frozen)


def _is_sampler(estimator: Any) -> bool:
    """Tell one of imbalanced-learn's samplers, which act only in the fit."""
    return hasattr(estimator, "fit_resample")


def is_search(estimator: Any) -> bool:
    """Tell a search such as `GridSearchCV`, fitted or not."""
    return all(hasattr(estimator, name) for name in ("estimator", "scoring", "cv", "refit"))


def steps_of(estimator: Any) -> list[Any]:
    """Return the steps. A search gives those of its winner, or itself while it has none."""
    return [step.estimator for step in _walk(estimator) if not _is_sampler(step.estimator)]


def planned_steps_of(estimator: Any) -> list[Any]:
    """Return the steps. A search without a winner gives those of the estimator that it varies."""
    steps = steps_of(estimator)
    if steps and is_search(steps[-1]):
        return steps[:-1] + planned_steps_of(steps[-1].estimator)
    return steps


def resamples(estimator: Any) -> bool:
    """Tell whether the clusterer is fitted on other rows than those that go in."""
    return any(_is_sampler(step.estimator) for step in _walk(estimator))


def is_frozen(estimator: Any) -> bool:
    """Tell whether a fit leaves the clusterer as it is."""
    *_, last = _walk(estimator)
    return last.is_frozen


def passes_through(transformer: Any) -> bool:
    """Tell whether a step hands on the very rows that it gets."""
    if is_kind(transformer, "sklearn_silbound", "SilhouetteBound"):
        return transformer.output == "passthrough"
    return isinstance(transformer, FunctionTransformer) and transformer.func is None


def is_kind(estimator: Any, package: str, name: str) -> bool:
    """Do as `isinstance` would, without importing the package."""
    return any(
        kind.__name__ == name and kind.__module__.partition(".")[0] == package
        for kind in type(estimator).__mro__
    )
