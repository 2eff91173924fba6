"""A clusterer's labels for the rows at hand: `labels_` for its training rows, and never else."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from .._core.validation import UnscorableError, is_noise
from .evidence import refit_evidence, same_partition, stored_evidence
from .fitting import guarded_fit, predicted, transformed, unfitted_copy, weight_params
from .metrics import takes_distances
from .steps import is_frozen, resamples, steps_of

#: A fold may miss fitted clusters that hold up to this share of the training rows.
_MOST_ABSENT = 0.25
#: A prediction that agrees with `labels_` on this share of the rows leaves room for doubt.
_NEARLY_ALL = 0.9


def fit_labels(estimator: Any, X: Any, params: dict[str, Any] | None = None) -> Any:
    """Fit an estimator of our own on X, leaving X as it is, and return the labels of X."""
    other_rows = is_frozen(estimator) or resamples(estimator)
    # The fit_predict of some packages does not take the parameters of their fit.
    if hasattr(estimator, "fit_predict") and not (other_rows or params):
        return guarded_fit(estimator, "fit_predict", X, {})
    guarded_fit(estimator, "fit", X, params or {})
    *transformers, clusterer = steps_of(estimator)
    if hasattr(clusterer, "labels_") and not other_rows:
        return clusterer.labels_
    return labels_for(clusterer, transformed(transformers, X))


def is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(steps_of(estimator)[-1])
    except NotFittedError:
        return False
    return True


def fitted_on(estimator: Any, X: Any, weights: Any) -> Any:
    """Return the estimator if it is fitted, or else a copy that is fitted on X."""
    if not is_fitted(estimator):
        estimator = unfitted_copy(estimator)
        guarded_fit(estimator, "fit", X, weight_params(estimator, weights))
    return estimator


def given_labels(labels: Any, X: Any, weights: Any) -> Any:
    """Return labels as they are, or those that a clusterer gives X. It is fitted if it must be."""
    if not hasattr(labels, "fit"):
        return labels
    if not is_fitted(labels):
        return fit_labels(unfitted_copy(labels), X, weight_params(labels, weights))
    *transformers, clusterer = steps_of(labels)
    return labels_for(clusterer, transformed(transformers, X), weights=weights)


def labels_for(clusterer: Any, X: Any, only_fitted: bool = False, weights: Any = None) -> Any:
    """Return the fitted clustering of X. Other rows are predicted, or else clustered afresh."""
    name, fitted = type(clusterer).__name__, getattr(clusterer, "labels_", None)
    if only_fitted and fitted is None:
        raise ValueError(
            f"labels='fitted' reads labels_, which this {name} does not have. Fit it first, or "
            "use labels='auto'."
        )
    n = X.shape[0] if hasattr(X, "shape") else len(X)
    condensed = (
        getattr(X, "ndim", 2) == 1
        and fitted is not None
        and 2 * n == len(fitted) * (len(fitted) - 1)
    )
    predicts = hasattr(clusterer, "predict") and not takes_distances(clusterer)
    prediction, fresh, is_training = None, None, False
    if fitted is not None and (len(fitted) == n or condensed):
        if only_fitted and not hasattr(clusterer, "fit"):  # It is only a holder of labels.
            return fitted
        if predicts and same_partition(prediction := predicted(clusterer, X), fitted):
            return fitted
        evidence = stored_evidence(clusterer, X)
        if evidence is None:
            copy, fresh = _fit_afresh(clusterer, X, weights)
            evidence = refit_evidence(clusterer, copy, fresh)
        if evidence is None and (prediction is None or _nearly_agree(prediction, fitted)):
            raise UnscorableError(
                f"Cannot tell whether these are the rows that this {name} was fitted on: a new "
                "fit on them gives other labels, which its random state or its fit parameters "
                "may explain. Give it a fixed random_state, or score its labels_ directly."
            )
        is_training = bool(evidence)
    if is_training:
        return fitted
    if only_fitted:
        raise ValueError(
            f"labels='fitted' needs the training rows, but the {len(clusterer.labels_)} labels "
            f"for {n} rows were found on other rows. In a search, use cv=WholeData(), or "
            "labels='auto'."
        )
    if predicts:
        return _representative(
            clusterer, predicted(clusterer, X) if prediction is None else prediction
        )
    if fitted is not None:
        warnings.warn(
            f"{name} cannot predict, so these rows were clustered afresh and the score says "
            "nothing of the fitted clustering. In a search, use cv=WholeData().",
            stacklevel=5,
        )
    return _fit_afresh(clusterer, X, weights)[1] if fresh is None else fresh


def _fit_afresh(clusterer: Any, X: Any, weights: Any) -> tuple[Any, Any]:
    copy = unfitted_copy(clusterer)
    params = weight_params(copy, weights)
    return copy, fit_labels(copy, X, params)


def _nearly_agree(prediction: Any, fitted: Any) -> bool:
    agreeing = (prediction == fitted) | is_noise(np.asarray(fitted))
    return bool(agreeing.mean() >= _NEARLY_ALL)


def _representative(clusterer: Any, prediction: Any) -> Any:
    """Return a prediction, unless it misses too much of the fitted clustering."""
    if getattr(clusterer, "labels_", None) is not None:
        names, weights = np.unique(clusterer.labels_, return_counts=True)
    elif hasattr(clusterer, "weights_"):
        weights = clusterer.weights_
        if hasattr(clusterer, "mean_precision_"):  # A Bayesian mixture's weights hold its prior.
            weights = clusterer.mean_precision_ - clusterer.mean_precision_prior_
        names = np.arange(len(weights))
    else:
        return prediction
    absent = weights[~np.isin(names, prediction) & ~is_noise(names)].sum() / weights.sum()
    if absent > _MOST_ABSENT:
        raise UnscorableError(
            "These rows do not represent the fitted clustering: the clusters absent from them "
            f"hold {absent:.0%} of the training rows. Use cv=WholeData(), or shuffled folds."
        )
    return prediction
