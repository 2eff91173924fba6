"""The metric that a clusterer works in, read as its own source reads it."""

from typing import Any, NamedTuple

import numpy as np

from .._core.types import Metric
from .._core.validation import check_metric
from .steps import is_kind, passes_through

#: The parameters through which estimators name their metric.
METRIC_PARAMETERS = ("metric", "metric_params", "p", "affinity", "cat_dissim")
#: hdbscan's and genieclust's names, and the kernels that are functions of one distance.
_SYNONYMS = {
    "arccos": "cosine",
    "cosinesimil": "cosine",
    "laplacian": "cityblock",
    "linear": "euclidean",
    "precomputed_nearest_neighbors": "precomputed",
}
#: Affinities that name no metric, and so stand for the Euclidean one.
_PLAIN_AFFINITIES = ("rbf", "nearest_neighbors")
#: The metrics for which hdbscan needs keywords, which are no public attribute of it.
_WITH_KEYWORDS = ("seuclidean", "mahalanobis", "wminkowski", "pyfunc")
_KMODES_METRICS = {"matching_dissim": "hamming", "jaccard_dissim_binary": "jaccard"}


class NamedMetric(NamedTuple):
    metric: Metric
    params: dict[str, Any]


def takes_distances(clusterer: Any) -> bool:
    """Tell whether a clusterer is fitted on a distance matrix, or on a graph of distances."""
    return (
        getattr(clusterer, "metric", None) == "precomputed"
        or getattr(clusterer, "affinity", None) == "precomputed_nearest_neighbors"
    )


def refuse_similarities(clusterer: Any) -> None:
    """Refuse a clusterer whose input is a similarity matrix."""
    if getattr(clusterer, "affinity", None) == "precomputed":
        raise ValueError(
            f"{type(clusterer).__name__}(affinity='precomputed') is fitted on similarities, but a "
            "silhouette needs distances. Score its labels against a distance matrix instead."
        )


def metric_of(steps: list[Any], is_input: bool) -> NamedMetric:
    """Return the metric in which these steps measure what the clusterer sees, or their input."""
    clusterer = steps[-1]
    before = steps[-2] if len(steps) > 1 else None
    named = _named_by(clusterer)
    if is_kind(before, "sklearn_silbound", "SilhouetteBound"):
        if named is None and passes_through(before):
            named = _named_by(before)
    elif is_input and takes_distances(clusterer):  # The step before makes the distances.
        named = _named_by(before) or named
    return named or NamedMetric("euclidean", {})


def as_measured(clusterer: Any, X: Any, named: NamedMetric) -> tuple[Any, NamedMetric]:
    """Return X and the metric in a form in which we measure just what the clusterer does."""
    if named.metric == "hamming" and is_kind(clusterer, "kmodes", "KModes"):
        # It takes any values, and only asks whether they are equal.
        columns = np.asarray(X).T.tolist()
        return np.column_stack([_codes_of(values) for values in columns]), named
    is_agglomerative = is_kind(clusterer, "sklearn", "AgglomerativeClustering")
    if callable(named.metric) and is_agglomerative and clusterer.connectivity is None:
        # It calls its metric once, on all rows.
        return named.metric(np.array(X)), NamedMetric("precomputed", {})
    return X, named


def _codes_of(values: list[Any]) -> list[int]:
    codes: dict[Any, int] = {}
    return [codes.setdefault(value, len(codes)) for value in values]


def _named_by(estimator: Any) -> NamedMetric | None:
    """Return the metric that an estimator names, or None if it names none."""
    if is_kind(estimator, "kmodes", "KModes"):
        return NamedMetric(_metric_of_kmodes(estimator), {})
    metric = getattr(estimator, "metric", None)
    if metric == "auto":  # As in SilhouetteClustering, which settles it in the fit.
        if not hasattr(estimator, "effective_metric_"):
            return None
        return NamedMetric(estimator.effective_metric_, estimator.effective_metric_params_ or {})
    if metric is None:
        metric = getattr(estimator, "affinity", None)
        if metric is None or metric in _PLAIN_AFFINITIES:
            return None
        if callable(metric):
            raise _unreadable(estimator, "a kernel of its own")
    if isinstance(metric, str):
        metric = _SYNONYMS.get(metric.lower(), metric.lower())
    if metric == "precomputed":
        return NamedMetric(metric, {})

    params = _metric_params_of(estimator)
    if metric == "pyfunc":
        metric = params.pop("func")
    if metric in ("minkowski", "p"):
        params.setdefault("p", getattr(estimator, "p", None))
    try:
        check_metric(metric, None)
    except (TypeError, ValueError):
        raise _unreadable(estimator, repr(metric)) from None
    return NamedMetric(metric, params)


def _metric_params_of(estimator: Any) -> dict[str, Any]:
    if is_kind(estimator, "kmedoids", "KMedoids"):  # It takes metric_params, and never uses them.
        return {}
    if is_kind(estimator, "hdbscan", "HDBSCAN") and estimator.metric in _WITH_KEYWORDS:
        raise _unreadable(estimator, f"{estimator.metric!r} and keywords that it does not show")
    return dict(getattr(estimator, "metric_params", None) or {})


def _metric_of_kmodes(estimator: Any) -> str:
    function = estimator.cat_dissim
    is_built_in = getattr(function, "__module__", "") == "kmodes.util.dissim"
    has_numbers = is_kind(estimator, "kmodes", "KPrototypes")
    if has_numbers or not is_built_in or function.__name__ not in _KMODES_METRICS:
        raise _unreadable(estimator, "a dissimilarity of its own")
    return _KMODES_METRICS[function.__name__]


def _unreadable(estimator: Any, what: str) -> ValueError:
    return ValueError(
        f"{type(estimator).__name__} measures with {what}, which cannot be read as a metric. Name "
        "the one to score in with metric and metric_params, as in metric='gower' for a mixed table."
    )
