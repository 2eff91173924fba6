"""What a search such as `GridSearchCV` tried, and how it scored its candidates."""

from collections.abc import Mapping
from copy import copy
from typing import Any

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from .copies import unfitted_copy
from .steps import is_kind, is_search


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


def candidates_of(estimator: Any) -> list[Any]:
    """Return an estimator for each setting that a fitted search tried, or else the one there is.

    Their clusterers are not frozen, so their clones can be fitted to other rows.
    """
    if isinstance(estimator, FrozenEstimator):
        return candidates_of(estimator.estimator)
    if isinstance(estimator, Pipeline):
        return [_ending_in(estimator, last) for last in candidates_of(estimator[-1])]
    if not hasattr(estimator, "cv_results_"):
        return [estimator]
    # A setting may hold an estimator of the caller's, which a later key of it would change.
    settings = clone(estimator.cv_results_["params"], safe=False)
    return [unfitted_copy(estimator.estimator).set_params(**params) for params in settings]


def _ending_in(pipeline: Pipeline, last: Any) -> Pipeline:
    name, _ = pipeline.steps[-1]
    changed = copy(pipeline)
    changed.steps = [*pipeline.steps[:-1], (name, last)]
    return changed
