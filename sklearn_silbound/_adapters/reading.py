"""The one way in for whatever takes either labels or an estimator."""

from typing import Any, NamedTuple

from .._core.context import Context, make_context
from .._core.types import Metric
from .._core.validation import check_weights, refuse_container
from .candidate import Reader, ScoredSpace
from .copies import unfitted_copy
from .inputs import count_rows
from .labels import check_clusters, fit_counted_rows, is_fitted
from .metrics import refuse_similarities
from .searches import search_in
from .steps import is_search, planned_steps_of, steps_of
from .varied import varied_space

__all__ = ["Reading", "read_clustering", "read_space", "varied_space"]


class Reading(NamedTuple):
    """A clustering in the space in which it is judged."""

    context: Context
    #: The rows of that space, in the form in which the caller or a pipeline's steps left them.
    rows: Any
    #: The fitted estimator that gave the labels, if one did.
    estimator: Any = None
    #: Whether those rows still go through transformers of the estimator before its clusterer.
    is_input: bool = False


def read_clustering(
    X: Any,
    labels: Any,
    *,
    metric: Metric,
    metric_params: dict[str, Any] | None,
    sample_weight: Any,
    **settings: Any,
) -> Reading:
    """Read labels, or an estimator, of which a clone is fitted if it is unfitted.

    The settings are those of `make_context`.
    """
    if not hasattr(labels, "fit"):
        context = make_context(
            X,
            labels,
            metric="euclidean" if metric == "auto" else metric,
            metric_params=metric_params,
            sample_weight=sample_weight,
            **settings,
        )
        return Reading(context, X)

    refuse_container(X)
    estimator = labels
    reader = Reader(metric, metric_params)
    if is_fitted(estimator):
        context, space = reader.read_with_space(estimator, X, sample_weight, **settings)
    else:
        estimator, labels = _fit_copy(reader, estimator, X, sample_weight, settings.get("n_jobs"))
        space = reader.find_space(estimator, X)
        context = space.context(X, labels, sample_weight, **settings)
    return _reading(context, space, estimator)


def read_space(
    X: Any,
    estimator: Any,
    *,
    metric: Metric,
    metric_params: dict[str, Any] | None,
    sample_weight: Any,
    **settings: Any,
) -> Reading:
    """Do as `read_clustering` does, but without labels, so that a bare clusterer needs no fit."""
    refuse_container(X)
    reader = Reader(metric, metric_params)
    if _fit_settles_space(estimator) and not is_fitted(estimator):
        estimator, _ = _fit_copy(reader, estimator, X, sample_weight, settings.get("n_jobs"))
    space = reader.find_space(estimator, X)
    return _reading(space.context(X, None, sample_weight, **settings), space, estimator)


def _fit_settles_space(estimator: Any) -> bool:
    *transformers, clusterer = steps_of(estimator)
    refines_estimator = hasattr(getattr(clusterer, "init", None), "fit")
    return bool(transformers) or is_search(clusterer) or refines_estimator


def _reading(context: Context, space: ScoredSpace, estimator: Any) -> Reading:
    return Reading(context, space.rows, estimator, is_input=bool(space.remaining))


def _fit_copy(
    reader: Reader, estimator: Any, X: Any, sample_weight: Any, n_jobs: Any
) -> tuple[Any, Any]:
    """Return a fitted copy of an estimator, and its labels."""
    *transformers, clusterer = planned_steps_of(estimator)
    if search_in(estimator) is None:  # A search's grid may put another clusterer in its place.
        check_clusters(clusterer)
    if not transformers:
        refuse_similarities(clusterer)
    X = reader.input_of(estimator, X, sample_weight, n_jobs)
    weights = check_weights(sample_weight, count_rows(estimator, X))
    copy = unfitted_copy(estimator)
    return copy, fit_counted_rows(copy, X, weights)
