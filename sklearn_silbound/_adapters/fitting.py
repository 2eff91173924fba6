"""Fitting other people's estimators, with weights wherever they can take them.

Every estimator that is fitted here is a copy of our own.
"""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
)
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRequest
from sklearn.utils.validation import has_fit_parameter

from .._core.validation import UnscorableError, check_weights, column_names
from .inputs import takes_distances
from .steps import (
    is_frozen,
    is_kind,
    is_search,
    is_silhouette_scorer,
    planned_steps_of,
    protected_call,
    scorers_of,
    search_in,
    steps_of,
    unfitted_copy,
)

#: Transformers on which the weight of a row has no bearing.
_STATELESS = (FunctionTransformer, MaxAbsScaler, MinMaxScaler, Normalizer, OneHotEncoder)


class FitError(UnscorableError):
    """An estimator's own code failed, so there is no clustering at all."""


def transformed(transformers: list[Any], X: Any) -> Any:
    """Pass X through fitted steps."""
    if not transformers:
        return X

    def transform(rows: Any) -> Any:
        for transformer in transformers:
            rows = transformer.transform(rows)
        return rows

    return protected_call(transform, X)


def weight_params(estimator: Any, weights: Any) -> dict[str, Any]:
    """Return the fit parameters that give the weights to every step that takes them."""
    if weights is None or not hasattr(estimator, "fit") or is_frozen(estimator):
        return {}
    if is_search(estimator):
        return weight_params(estimator.estimator, weights)
    if isinstance(estimator, Pipeline):
        return {
            f"{name}__{key}": value
            for name, step in estimator.steps
            for key, value in weight_params(step, weights).items()
        }
    if not has_fit_parameter(estimator, "sample_weight"):
        return {}
    is_ours = is_kind(estimator, "sklearn_silbound", "Stored")
    return {"sample_weight": weights if is_ours else _with_mean_of_one(weights)}


def _with_mean_of_one(weights: Any) -> Any:
    """Scale relative weights, since a fit such as DBSCAN's reads them as numbers of points."""
    checked = check_weights(weights, len(weights))
    return checked.values * (checked.n_points / checked.total) if checked.relative else weights


def steps_without_weights(estimator: Any) -> list[Any]:
    """Return the steps that learn from the rows, but whose fit takes no weights."""
    if is_frozen(estimator):
        return []
    return [
        step
        for step in _with_branches(planned_steps_of(estimator) + _steps_in_grid(estimator))
        if not (has_fit_parameter(step, "sample_weight") or isinstance(step, _STATELESS))
    ]


def _steps_in_grid(estimator: Any) -> list[Any]:
    """Return the steps that a search's grid puts in the place of others."""
    search = search_in(estimator)
    grids = getattr(search, "param_grid", None) or getattr(search, "param_distributions", [])
    steps = []
    for grid in [grids] if isinstance(grids, Mapping) else grids:
        for values in grid.values():
            choices = values if isinstance(values, list | tuple) else []
            steps += [step for one in choices if hasattr(one, "fit") for step in steps_of(one)]
    return steps


def _with_branches(steps: list[Any]) -> Iterator[Any]:
    """Yield the steps, with those inside each union of transformers in its place."""
    for step in steps:
        if isinstance(step, ColumnTransformer | FeatureUnion):
            branches = (
                step.transformers if isinstance(step, ColumnTransformer) else step.transformer_list
            )
            for _, branch, *_ in branches:
                if branch != "drop":
                    yield from _with_branches(steps_of(branch))
        else:
            yield step


def for_last_step(estimator: Any, params: dict[str, Any]) -> dict[str, Any]:
    """Prefix parameters of the clusterer as a pipeline's `fit` wants them."""
    if not isinstance(estimator, Pipeline):
        return params
    name, last = estimator.steps[-1]
    return {f"{name}__{key}": value for key, value in for_last_step(last, params).items()}


def fit(estimator: Any, X: Any, weights: Any, params: dict[str, Any]) -> None:
    """Fit an estimator on X. The weights reach its steps, and the scores of a search in it."""
    if weights is None:
        guarded_fit(estimator, "fit", X, params)
    elif isinstance(estimator, Pipeline) and _needs_routing(estimator):
        _fit_step_by_step(estimator, X, weights, params)
    elif _searches_by_silhouette(estimator):
        _fit_search(estimator, X, weights, params)
    elif isinstance(estimator, ColumnTransformer | FeatureUnion):
        _fit_union(estimator, X, weights)
    else:
        guarded_fit(estimator, "fit", X, weight_params(estimator, weights) | params)


def guarded_fit(
    estimator: Any, method: str, X: Any, params: dict[str, Any], routed: bool = False
) -> Any:
    """Run `fit` or `fit_predict`, and turn any failure into a `FitError`.

    Unless they are `routed`, the parameters name their steps, whatever the caller's configuration.
    """
    X = _accommodate(estimator, X)
    no_target = [None] if has_fit_parameter(estimator, "y") else []
    try:
        with config_context(enable_metadata_routing=routed):
            return protected_call(getattr(estimator, method), X, *no_target, **params)
    except KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # A panic in kmedoids is not an Exception.
        message = f"The fit failed with {type(error).__name__}: {error}"
        raise FitError(message + _advice_on_distances(estimator)) from error


def _accommodate(estimator: Any, X: Any) -> Any:
    """Allow for the habits of particular clusterers, and return X as the estimator can take it."""
    steps = planned_steps_of(estimator)
    if not steps:
        return X
    if is_kind(steps[-1], "sklearn", "HDBSCAN") and not is_frozen(estimator):
        steps[-1].set_params(copy=True)  # It would write to its matrix, or warn of that.
    needs_array = is_kind(steps[0], "kmedoids", "KMedoids") or is_kind(steps[0], "kmodes", "KModes")
    if needs_array and column_names(X) is not None:
        return np.asarray(X)
    return X


def _advice_on_distances(estimator: Any) -> str:
    *transformers, clusterer = planned_steps_of(estimator)
    if not (transformers and takes_distances(clusterer)):
        return ""
    return (
        f" ({type(clusterer).__name__} takes precomputed distances. If the steps before it give "
        "features, set its metric to one such as 'euclidean'.)"
    )


def _searches_by_silhouette(estimator: Any) -> bool:
    search = search_in(estimator)
    if search is None or is_frozen(estimator):
        return False
    return all(map(is_silhouette_scorer, scorers_of(search)))


def _needs_routing(pipeline: Pipeline) -> bool:
    has_union = any(
        isinstance(step, ColumnTransformer | FeatureUnion) for step in steps_of(pipeline)
    )
    return has_union or _searches_by_silhouette(pipeline)


def _fit_step_by_step(pipeline: Pipeline, X: Any, weights: Any, params: dict[str, Any]) -> None:
    """Fit each step by itself, since only some of them use metadata routing."""
    for position, (name, step) in enumerate(pipeline.steps, start=1):
        if not steps_of(step):
            continue
        prefix = f"{name}__"
        own = {key.removeprefix(prefix): params[key] for key in params if key.startswith(prefix)}
        fit(step, X, weights, own)
        if position < len(pipeline):
            X = transformed(steps_of(step), X)


def _fit_union(union: Any, X: Any, weights: Any) -> None:
    """Only metadata routing brings weights into a `ColumnTransformer` or a `FeatureUnion`."""
    takers = [step for step in _with_branches([union]) if has_fit_parameter(step, "sample_weight")]
    with config_context(enable_metadata_routing=True):
        for step in takers:
            step.set_fit_request(sample_weight=True)
    params = {"sample_weight": _with_mean_of_one(weights)} if takers else {}
    guarded_fit(union, "fit", X, params, routed=True)


def _fit_search(search: Any, X: Any, weights: Any, params: dict[str, Any]) -> None:
    """Fit a search so that each fold's weights reach the candidate's fit and its score.

    Only metadata routing brings weights to a scorer whatever the estimator is. But it fails on a
    candidate that takes none, or has not asked for them. So a stand-in takes them for all.
    """
    template = search.estimator
    search.estimator = _StandIn(template, params)
    try:
        guarded_fit(search, "fit", X, {"sample_weight": weights}, routed=True)
    finally:
        search.estimator = template
    if hasattr(search, "best_estimator_"):
        search.best_estimator_ = search.best_estimator_.candidate


class _StandIn(BaseEstimator):
    """Has a candidate's parameters, and fits it with weights as any other estimator is fitted."""

    def __init__(self, candidate: Any, fit_params: dict[str, Any]) -> None:
        self.candidate = candidate
        self.fit_params = fit_params

    @property
    def best_estimator_(self) -> Any:
        """A scorer looks through this attribute, as it does for a search."""
        return self.candidate

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        fit(self.candidate, X, sample_weight, self.fit_params)
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return self.candidate.get_params(deep)

    def set_params(self, **params: Any) -> Self:
        self.candidate.set_params(**params)
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=type(self).__name__)
        request.fit.add_request(param="sample_weight", alias=True)
        return request

    def __repr__(self) -> str:
        return repr(self.candidate)

    def __sklearn_clone__(self) -> _StandIn:
        return _StandIn(unfitted_copy(self.candidate), self.fit_params)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.candidate)
