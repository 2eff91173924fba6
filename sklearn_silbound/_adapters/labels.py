"""An estimator's labels for the rows at hand.

An unfitted estimator is copied and fitted on them. A fitted one gives its `labels_` for the rows
that it was fitted on, and never for others: those are predicted, or else clustered afresh.
"""

import warnings
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from .._core.validation import UnscorableError, Weights, is_noise
from .copies import unfitted_copy
from .evidence import refit_evidence, same_partition, stored_evidence
from .fitting import fit, guarded_fit, transformed
from .inputs import count_rows, select_rows
from .predicting import can_predict, check_representative, predicted
from .steps import is_frozen, is_search, resamples, steps_of

#: A prediction that agrees with `labels_` on this share of the rows leaves room for doubt.
_NEARLY_ALL = 0.9
_NOISE = -1


def is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(steps_of(estimator)[-1])
    except NotFittedError:
        return False
    return True


def check_clusters(clusterer: Any) -> None:
    """Refuse a last step that gives no labels."""
    name = type(clusterer).__name__
    if is_search(clusterer) and not clusterer.refit:
        raise ValueError(f"This {name} has refit=False, so it keeps no clustering. Set refit.")
    if not any(hasattr(clusterer, method) for method in ("predict", "fit_predict", "labels_")):
        raise TypeError(f"{name} does not cluster: it gives no labels.")


def fit_counted_rows(
    estimator: Any, X: Any, weights: Weights, params: dict[str, Any] | None = None
) -> Any:
    """Fit an estimator of our own, and return the labels of X.

    Rows of weight 0 are kept from the fit, which may take no weights. They come back as noise.
    """
    rows = weights.counted_rows
    if rows is None or is_frozen(estimator):
        return fit_labels(estimator, X, weights.given, params)
    counted = select_rows(estimator, X, rows)
    found = np.asarray(fit_labels(estimator, counted, weights.take(rows).given, params))
    labels = np.full(weights.n, _NOISE, np.int64 if found.dtype.kind in "biu" else object)
    labels[rows] = found
    return labels


def fit_labels(
    estimator: Any, X: Any, weights: Any = None, params: dict[str, Any] | None = None
) -> Any:
    """Fit an estimator of our own on all rows of X, and return their labels."""
    fits_other_rows = is_frozen(estimator) or resamples(estimator)
    # The fit_predict of some packages does not take the parameters of their fit.
    is_plain = weights is None and not params
    if hasattr(estimator, "fit_predict") and is_plain and not fits_other_rows:
        return guarded_fit(estimator, "fit_predict", X, {})
    fit(estimator, X, weights, params or {})
    *transformers, clusterer = steps_of(estimator)
    if hasattr(clusterer, "labels_") and not fits_other_rows:
        return clusterer.labels_
    if not hasattr(clusterer, "predict") and not fits_other_rows:
        check_clusters(clusterer)
        return guarded_fit(estimator, "fit_predict", X, {})
    return labels_for(clusterer, transformed(transformers, X), weights=weights)


def labels_for(clusterer: Any, X: Any, only_fitted: bool = False, weights: Any = None) -> Any:
    """Return a fitted clusterer's labels for X. With `only_fitted`, refuse all but its own rows."""
    check_clusters(clusterer)
    name = type(clusterer).__name__
    fitted = getattr(clusterer, "labels_", None)
    if only_fitted and fitted is None:
        raise ValueError(
            f"labels='fitted' reads labels_, which this {name} does not have. Fit it first, or "
            "use labels='auto'."
        )
    rows = _Rows(clusterer, X, weights)
    if fitted is not None and rows.are_training_rows():
        return fitted
    if only_fitted:
        raise ValueError(
            f"labels='fitted' needs the training rows, but the {len(clusterer.labels_)} labels "
            f"for {rows.n} rows were found on other rows. In a search, use cv=WholeData(), or "
            "labels='auto'."
        )
    if can_predict(clusterer):
        check_representative(clusterer, rows.prediction)
        return rows.prediction
    if fitted is not None:
        warnings.warn(
            f"{name} cannot predict, so these rows were clustered afresh and the score says "
            "nothing of the fitted clustering. In a search, use cv=WholeData().",
            stacklevel=6,
        )
    return rows.fresh_labels


class _Rows:
    """Rows that are put to a fitted clusterer. It predicts them, or is refitted, at most once."""

    def __init__(self, clusterer: Any, X: Any, weights: Any) -> None:
        self.clusterer = clusterer
        self.X = X
        self.weights = weights
        self.n = count_rows(clusterer, X)

    @cached_property
    def prediction(self) -> Any:
        return predicted(self.clusterer, self.X)

    @cached_property
    def _copy(self) -> Any:
        return unfitted_copy(self.clusterer)

    @cached_property
    def fresh_labels(self) -> Any:
        return fit_labels(self._copy, self.X, self.weights)

    def are_training_rows(self) -> bool:
        """Weigh the evidence, the cheapest first. Refuse if none is decisive."""
        clusterer = self.clusterer
        n_fitted = len(clusterer.labels_)
        is_condensed = getattr(self.X, "shape", None) == (n_fitted * (n_fitted - 1) // 2,)
        if n_fitted != self.n and not is_condensed:
            return False
        if not hasattr(clusterer, "fit"):  # It only holds labels.
            return True
        predicts = can_predict(clusterer)
        if predicts and same_partition(self.prediction, clusterer.labels_):
            return True
        evidence = stored_evidence(clusterer, self.X)
        if evidence is None:
            evidence = refit_evidence(clusterer, self._copy, self.fresh_labels)
        if evidence is not None:
            return evidence
        if predicts and not _nearly_agree(self.prediction, clusterer.labels_):
            return False
        raise UnscorableError(
            f"Cannot tell whether these are the rows that this {type(clusterer).__name__} was "
            "fitted on: a new fit on them gives other labels, which its random state or its fit "
            "parameters may explain. Give it a fixed random_state, or score its labels_ directly."
        )


def _nearly_agree(prediction: Any, fitted: Any) -> bool:
    agreeing = (prediction == fitted) | is_noise(np.asarray(fitted))
    return bool(agreeing.mean() >= _NEARLY_ALL)
