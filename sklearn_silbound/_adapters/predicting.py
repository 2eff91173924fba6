"""A fitted clusterer's labels for new rows, and whether they can stand for its clustering."""

from typing import Any

import numpy as np

from .._core.validation import UnscorableError, is_noise
from .copies import protected_call
from .metrics import takes_distances
from .steps import is_kind

#: A fold may miss fitted clusters that hold up to this share of the training rows.
_MOST_ABSENT = 0.25


def can_predict(clusterer: Any) -> bool:
    """A clusterer of distances would need those to its training rows, which are not at hand."""
    return hasattr(clusterer, "predict") and not takes_distances(clusterer)


def predicted(clusterer: Any, X: Any) -> Any:
    """Return the clusterer's prediction, in the numbers of its `labels_`."""
    if is_kind(clusterer, "kmodes", "KPrototypes"):
        return _predicted_by_prototypes(clusterer, X)
    labels = np.asarray(protected_call(clusterer.predict, X))
    if is_kind(clusterer, "kmedoids", "KMedoids"):  # It predicts the row number of the medoid.
        medoids = clusterer.medoid_indices_
        if np.isin(labels, medoids).all():
            return (labels[:, None] == medoids).argmax(axis=1)
    return labels


def _predicted_by_prototypes(clusterer: Any, X: Any) -> Any:
    """KPrototypes hides its categorical columns. We take the text, or else whole numbers."""
    columns = list(enumerate(np.asarray(X, object).T))
    categorical = [j for j, values in columns if any(isinstance(one, str) for one in values)]
    categorical = categorical or [j for j, values in columns if not (values % 1).any()]
    try:
        return np.asarray(protected_call(clusterer.predict, X, categorical=categorical))
    except (AssertionError, IndexError, TypeError, ValueError):
        raise ValueError(
            f"KPrototypes does not show its categorical columns, and they are not {categorical}. "
            "Give it those columns as text, or pass its labels_ in place of the estimator."
        ) from None


def check_representative(clusterer: Any, prediction: Any) -> None:
    """Refuse a prediction that misses too much of the fitted clustering, as a sorted fold does."""
    if getattr(clusterer, "labels_", None) is not None:
        names, sizes = np.unique(clusterer.labels_, return_counts=True)
    elif hasattr(clusterer, "weights_"):
        sizes = clusterer.weights_
        if hasattr(clusterer, "mean_precision_"):  # A Bayesian mixture's weights hold its prior.
            sizes = clusterer.mean_precision_ - clusterer.mean_precision_prior_
        names = np.arange(len(sizes))
    else:
        return
    is_absent = ~np.isin(names, prediction) & ~is_noise(names)
    absent_share = sizes[is_absent].sum() / sizes.sum()
    if absent_share > _MOST_ABSENT:
        raise UnscorableError(
            "These rows do not represent the fitted clustering: the clusters absent from them "
            f"hold {absent_share:.0%} of the training rows. Use cv=WholeData(), or shuffled folds."
        )
