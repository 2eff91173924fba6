"""The one way in for whatever takes either labels or an estimator."""

from typing import Any, NamedTuple

from .._core.context import Context, make_context
from .._core.types import Metric
from .candidate import Reader
from .labels import fitted_on


class Reading(NamedTuple):
    """A clustering in the space in which it is judged."""

    context: Context
    #: The rows of that space, in the form in which the caller or a pipeline's steps left them.
    rows: Any
    #: The fitted estimator that gave the labels, if one did.
    estimator: Any = None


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
    if hasattr(labels, "fit"):
        estimator = fitted_on(labels, X, sample_weight)
        reader = Reader(metric, metric_params)
        context, rows = reader.read_with_rows(estimator, X, sample_weight, **settings)
        return Reading(context, rows, estimator)
    context = make_context(
        X,
        labels,
        metric="euclidean" if metric == "auto" else metric,
        metric_params=metric_params,
        sample_weight=sample_weight,
        **settings,
    )
    return Reading(context, X)
