"""Pipelines, searches and frozen estimators: taken apart into their steps, and copied.

The *steps* of an estimator are the plain estimators that rows pass through after its fit, however
deeply they are wrapped. The last step is the clusterer, and those before it are transformers.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import copy, deepcopy
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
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


def protected_call(method: Callable[..., Any], X: Any, *args: Any, **params: Any) -> Any:
    """Call a method on X in a form through which it cannot change X."""
    # What may be a distance matrix is large. It is copied only if a read-only view is refused.
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[0] == X.shape[1]:
        view = X.view()
        view.flags.writeable = False
        with suppress(ValueError, TypeError):
            return method(view, *args, **params)
    return method(deepcopy(X), *args, **params)


def unfitted_copy(estimator: Any) -> Any:
    """Clone an estimator. hdbscan's is copied whole, since `clone` drops its metric's keywords."""
    copy = clone(estimator)
    original = planned_steps_of(estimator)[-1:]
    cloned = planned_steps_of(copy)[-1:]
    for source, target in zip(original, cloned, strict=False):
        if is_kind(source, "hdbscan", "HDBSCAN") and is_kind(target, "hdbscan", "HDBSCAN"):
            vars(target).update(vars(source))
    return copy


def search_in(estimator: Any) -> Any:
    """Return the search that an estimator is, freezes or ends in, or None if there is none."""
    if isinstance(estimator, FrozenEstimator):
        return search_in(estimator.estimator)
    if isinstance(estimator, Pipeline):
        return search_in(estimator[-1])
    return estimator if is_search(estimator) else None


def is_silhouette_scorer(scorer: Any) -> bool:
    return is_kind(scorer, "sklearn_silbound", "SilhouetteScorer")


def scorers_of(search: Any) -> list[Any]:
    """Return a search's scorers, starting with the one that picks its winner."""
    if not isinstance(search.scoring, Mapping):
        return [search.scoring]
    names = sorted(search.scoring, key=lambda name: name != search.refit)
    return [search.scoring[name] for name in names]


def silhouette_scorer_of(estimator: Any) -> Any:
    """Return the `SilhouetteScorer` of the search in an estimator, or None if it has none."""
    search = search_in(estimator)
    if search is None:
        return None
    return next(filter(is_silhouette_scorer, scorers_of(search)), None)


def lists_candidates(search: Any) -> bool:
    """Tell whether a search is fitted and lists its settings, which Optuna's does not."""
    return "params" in getattr(search, "cv_results_", ())


def candidates_of(estimator: Any) -> list[Any]:
    """Return an estimator for each setting that a fitted search tried, or else the one there is.

    Their clusterers are not frozen, so their clones can be fitted to other rows.
    """
    if isinstance(estimator, FrozenEstimator):
        return candidates_of(estimator.estimator)
    if isinstance(estimator, Pipeline):
        return [_ending_in(estimator, last) for last in candidates_of(estimator[-1])]
    if not lists_candidates(estimator):
        return [getattr(estimator, "best_estimator_", estimator)]
    # A setting may hold an estimator of the caller's, which a later key of it would change.
    settings = clone(estimator.cv_results_["params"], safe=False)
    return [unfitted_copy(estimator.estimator).set_params(**params) for params in settings]


def winner_of(estimator: Any) -> Any:
    """Return the estimator in a form that can be refitted: a search as its winner, and thawed."""
    if isinstance(estimator, FrozenEstimator):
        return winner_of(estimator.estimator)
    if isinstance(estimator, Pipeline):
        return _ending_in(estimator, winner_of(estimator[-1]))
    return (
        winner_of(estimator.best_estimator_) if hasattr(estimator, "best_estimator_") else estimator
    )


def seeded_copy(estimator: Any, seed: int) -> Any:
    """Return an unfitted copy, in which each step that had no seed has this one."""
    copy = unfitted_copy(estimator)
    for step in _walk(copy):
        if not step.is_frozen and getattr(step.estimator, "random_state", 0) is None:
            step.estimator.random_state = seed
    return copy


def _ending_in(pipeline: Pipeline, last: Any) -> Pipeline:
    name, _ = pipeline.steps[-1]
    changed = copy(pipeline)
    changed.steps = [*pipeline.steps[:-1], (name, last)]
    return changed
