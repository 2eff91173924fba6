"""A fitted estimator and an X become the data and the clustering to score."""

import warnings
from typing import Any

from sklearn.base import clone

from .._base.types import Metric
from .._validation import (
    DiagonalError,
    Problem,
    UnscorableError,
    check_choice,
    check_metric,
    check_problem,
)
from .clusterers import (
    absent_share,
    fit_labels,
    metric_of,
    protected,
    refuse_similarities,
    steps_of,
    takes_distances,
)

#: A fold may miss fitted clusters that hold up to this share of the training rows.
_MOST_ABSENT = 0.25


def check_reading(metric: Metric, params: dict[str, Any] | None, labels: str, space: str) -> None:
    """Check the settings of `read_candidate`."""
    check_metric("euclidean" if metric == "auto" else metric, params)
    check_choice("labels", labels, ("auto", "fitted"))
    check_choice("space", space, ("clusterer", "input"))


def read_candidate(
    estimator: Any,
    X: Any,
    metric: Metric,
    params: dict[str, Any] | None,
    labels: str,
    space: str,
    **settings: Any,
) -> Problem:
    """Return all points in the space to score, and the estimator's clustering of them."""
    *transformers, clusterer = steps_of(estimator)
    if not any(hasattr(clusterer, name) for name in ("predict", "fit_predict", "labels_")):
        raise TypeError(f"{type(clusterer).__name__} does not cluster: it gives no labels.")
    if space == "clusterer" or not transformers or metric == "auto":
        refuse_similarities(clusterer)
    seen = protected(X) if transformers else X
    for transformer in transformers:
        seen = transformer.transform(seen)
    scored = seen if space == "clusterer" else X
    if metric == "auto":
        metric, own = metric_of(clusterer)
        params = own | (params or {})
    if metric == "precomputed":
        _check_matrix(scored, params, made_inside=scored is not seen)
    elif takes_distances(clusterer) and labels == "auto":
        _check_matrix(seen, None, made_inside=False)
    found = _fitted_labels(clusterer, seen) if labels == "fitted" else _labels_of(clusterer, seen)
    return check_problem(scored, metric, params, labels=found, **settings)


def _check_matrix(D: Any, params: dict[str, Any] | None, made_inside: bool) -> None:
    try:
        check_problem(D, "precomputed", params)
    except DiagonalError as error:
        advice = "Ordinary folds cut a test x train slice out of the matrix: use cv=WholeData()."
        if made_inside:
            advice += " If the pipeline itself makes the distances, name the input's metric."
        raise ValueError(f"{error} {advice}") from None


def _fitted_labels(clusterer: Any, X: Any) -> Any:
    if not hasattr(clusterer, "labels_"):
        raise ValueError(
            f"labels='fitted' reads labels_, which this {type(clusterer).__name__} does not have. "
            "Fit it first, or use labels='auto'."
        )
    n = X.shape[0] if hasattr(X, "shape") else len(X)
    if len(clusterer.labels_) != n and getattr(X, "ndim", 2) == 2:
        raise ValueError(
            f"labels='fitted' needs the training rows, but there are {len(clusterer.labels_)} "
            f"labels for {n} rows. In a search, use cv=WholeData()."
        )
    return clusterer.labels_


def _labels_of(clusterer: Any, X: Any) -> Any:
    if hasattr(clusterer, "predict") and not takes_distances(clusterer):
        labels = clusterer.predict(X)
        if (absent := absent_share(clusterer, labels)) > _MOST_ABSENT:
            raise UnscorableError(
                "These rows do not represent the fitted clustering: the clusters absent from them "
                f"hold {absent:.0%} of the training rows. Use cv=WholeData(), or shuffled folds."
            )
        return labels
    # Nothing shows that labels_ describes these rows, even if their number agrees.
    labels = fit_labels(clone(clusterer), X)
    if len(labels) != len(getattr(clusterer, "labels_", labels)):
        warnings.warn(
            f"{type(clusterer).__name__} cannot predict, so these rows were clustered afresh and "
            "the score says nothing of the fitted clustering. In a search, use cv=WholeData().",
            stacklevel=4,
        )
    return labels
