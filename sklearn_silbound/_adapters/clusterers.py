"""What differs between clusterers: their steps, their metric, and how to fit them safely."""

from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from .._base.types import Metric
from .._validation import UnscorableError


def steps_of(estimator: Any) -> list[Any]:
    """Return the estimators that data passes through, in order. The last is the clusterer."""
    if estimator is None or isinstance(estimator, str):  # "passthrough"
        return []
    if isinstance(estimator, Pipeline):
        return [step for _, inner in estimator.steps for step in steps_of(inner)]
    if hasattr(estimator, "best_estimator_"):
        return steps_of(estimator.best_estimator_)
    return [estimator]


def metric_of(clusterer: Any) -> tuple[Metric, dict[str, Any]]:
    """Return the metric that a clusterer works in, with its parameters."""
    if getattr(clusterer, "affinity", None) == "precomputed_nearest_neighbors":
        return "precomputed", {}
    metric = getattr(clusterer, "metric", None) or "euclidean"
    params = dict(getattr(clusterer, "metric_params", None) or {})
    if metric in ("minkowski", "p"):
        params.setdefault("p", getattr(clusterer, "p", None))
    return metric, {} if metric == "precomputed" else params


def takes_distances(clusterer: Any) -> bool:
    """Tell whether a clusterer is fitted on a distance matrix."""
    return metric_of(clusterer)[0] == "precomputed"


def refuse_similarities(clusterer: Any) -> None:
    """Refuse a clusterer whose input is a similarity matrix."""
    if getattr(clusterer, "affinity", None) == "precomputed":
        raise ValueError(
            f"{type(clusterer).__name__}(affinity='precomputed') is fitted on similarities, but a "
            "silhouette needs distances. Score its labels against a distance matrix instead."
        )


def protected(X: Any) -> Any:
    """Return X in a form through which other code cannot change it.

    What may be a distance matrix is too large to copy, and becomes a read-only view.
    """
    if not (isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[0] == X.shape[1]):
        return deepcopy(X)
    view = X.view()
    view.flags.writeable = False
    return view


def fit_labels(estimator: Any, X: Any) -> Any:
    """Fit an estimator of our own on X, leaving X as it is, and return the labels."""
    clusterer = steps_of(estimator)[-1]
    if "copy" in clusterer.get_params(deep=False):  # HDBSCAN would write to its matrix.
        clusterer.set_params(copy=True)
    try:
        if hasattr(estimator, "fit_predict"):
            return estimator.fit_predict(protected(X))
        return estimator.fit(protected(X)).predict(protected(X))
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in kmedoids is not an Exception.
        raise UnscorableError(f"The fit failed with {type(error).__name__}: {error}") from error


def absent_share(clusterer: Any, predicted: Any) -> float:
    """Return the share of training rows in fitted clusters that are not among `predicted`."""
    if hasattr(clusterer, "labels_"):
        names, weights = np.unique(clusterer.labels_, return_counts=True)
        if (
            hasattr(clusterer, "medoid_indices_")
            and np.isin(predicted, clusterer.medoid_indices_).all()
        ):
            names = clusterer.medoid_indices_[names]  # What KMedoids.predict returns.
    elif hasattr(clusterer, "weights_"):
        names, weights = np.arange(len(clusterer.weights_)), clusterer.weights_
    else:
        return 0.0
    noise = names < 0 if names.dtype.kind in "if" else np.zeros(len(names), bool)
    return float(weights[~np.isin(names, predicted) & ~noise].sum() / weights.sum())
