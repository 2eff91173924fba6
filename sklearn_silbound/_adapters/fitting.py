"""Running other people's estimators, so that they change nothing of the caller's."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from .._core.threads import blas_guard
from .._core.validation import UnscorableError
from .steps import is_kind, steps_of


def protected_call(method: Callable[..., Any], X: Any, *args: Any, **params: Any) -> Any:
    """Call a method on X in a form through which it cannot change X.

    What may be a distance matrix is large. It is copied only if a read-only view is refused.
    """
    with blas_guard(single=False):
        if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[0] == X.shape[1]:
            view = X.view()
            view.flags.writeable = False
            with suppress(ValueError, TypeError):
                return method(view, *args, **params)
        return method(deepcopy(X), *args, **params)


def transformed(transformers: list[Any], X: Any) -> Any:
    """Pass X through fitted steps."""

    def transform(rows: Any) -> Any:
        for transformer in transformers:
            rows = transformer.transform(rows)
        return rows

    return protected_call(transform, X) if transformers else X


def unfitted_copy(estimator: Any) -> Any:
    """Clone an estimator, with the metric keywords that `clone` drops from hdbscan's."""
    copy = clone(estimator)
    original, clusterer = steps_of(estimator)[-1], steps_of(copy)[-1]
    if is_kind(original, "hdbscan", "HDBSCAN") and is_kind(clusterer, "hdbscan", "HDBSCAN"):
        clusterer._metric_kwargs = original._metric_kwargs
    return copy


def weight_params(estimator: Any, weights: Any) -> dict[str, Any]:
    """Return the fit parameters that give the weights to every step that takes them."""
    if weights is None or not hasattr(estimator, "fit"):
        return {}
    if isinstance(estimator, Pipeline):
        steps = ((name, weight_params(step, weights)) for name, step in estimator.steps)
        return {f"{name}__{key}": weights for name, params in steps for key in params}
    return {"sample_weight": weights} if has_fit_parameter(estimator, "sample_weight") else {}


def for_last_step(estimator: Any, params: dict[str, Any]) -> dict[str, Any]:
    """Prefix parameters of the clusterer as a pipeline's `fit` wants them."""
    if not isinstance(estimator, Pipeline):
        return params
    name, last = estimator.steps[-1]
    return {f"{name}__{key}": value for key, value in for_last_step(last, params).items()}


def guarded_fit(estimator: Any, method: str, X: Any, params: dict[str, Any]) -> Any:
    """Run `fit` or `fit_predict` of an estimator of our own. A failure makes it unscorable."""
    clusterer = steps_of(estimator)[-1]
    if is_kind(clusterer, "sklearn", "HDBSCAN"):  # It would write to its matrix, or warn of that.
        clusterer.set_params(copy=True)
    try:
        y = [None] if has_fit_parameter(estimator, "y") else []
        with config_context(enable_metadata_routing=False):  # The parameters name their steps.
            return protected_call(getattr(estimator, method), X, *y, **params)
    except (KeyboardInterrupt, SystemExit, InterruptedError):
        raise
    except BaseException as error:  # A panic in kmedoids is not an Exception.
        raise UnscorableError(f"The fit failed with {type(error).__name__}: {error}") from error


def predicted(clusterer: Any, X: Any) -> Any:
    """Return the clusterer's prediction, in the numbers of its `labels_`."""
    params = {}
    if is_kind(clusterer, "kmodes", "KPrototypes"):
        params["categorical"] = _categorical_columns(clusterer._enc_map, np.asarray(X, object))
    labels = np.asarray(protected_call(clusterer.predict, X, **params))
    if is_kind(clusterer, "kmedoids", "KMedoids"):  # It predicts the row number of the medoid.
        medoids = clusterer.medoid_indices_
        if np.isin(labels, medoids).all():
            return (labels[:, None] == medoids).argmax(axis=1)
    return labels


def _categorical_columns(levels: list[dict], X: Any) -> list[int]:
    """KPrototypes keeps the levels of its categorical columns, but not which columns they are."""
    values, found = dict(enumerate(map(set, X.T))), []
    for known in levels:
        overlaps = {
            j: len(own & known.keys()) / len(own | known.keys()) for j, own in values.items()
        }
        found.append(max(overlaps, key=overlaps.__getitem__))
        del values[found[-1]]
    return found
