"""The metric that a clusterer works in, read as its own source reads it."""

from typing import Any

import numpy as np

from .._core.types import Metric
from .._core.validation import check_metric
from .steps import is_kind

Reading = tuple[Metric, dict[str, Any]]

#: hdbscan's and genieclust's names, and the kernels that are functions of one distance.
_SYNONYMS = {
    "arccos": "cosine",
    "cosinesimil": "cosine",
    "laplacian": "cityblock",
    "linear": "euclidean",
    "precomputed_nearest_neighbors": "precomputed",
}
#: Affinities that name no metric, and so stand for the Euclidean one.
_PLAIN = "rbf", "nearest_neighbors"
_KMODES = {"matching_dissim": "hamming", "jaccard_dissim_binary": "jaccard"}


def named_metric(estimator: Any) -> Reading | None:
    """Return the metric that an estimator names, with its parameters, or None if it names none."""
    if is_kind(estimator, "kmodes", "KModes"):
        function = estimator.cat_dissim
        known = getattr(function, "__module__", "") == "kmodes.util.dissim"
        if (
            is_kind(estimator, "kmodes", "KPrototypes")
            or not known
            or function.__name__ not in _KMODES
        ):
            raise _unreadable(estimator, "a dissimilarity of its own")
        return _KMODES[function.__name__], {}
    metric = getattr(estimator, "metric", None)
    if metric is None:
        metric = getattr(estimator, "affinity", None)
        if metric is None or metric in _PLAIN:
            return None
        if callable(metric):
            raise _unreadable(estimator, "a kernel of its own")
    params = dict(getattr(estimator, "metric_params", None) or {})
    if is_kind(estimator, "kmedoids", "KMedoids"):  # It takes metric_params, and never uses them.
        params = {}
    elif is_kind(estimator, "hdbscan", "HDBSCAN"):
        params = dict(estimator._metric_kwargs)
    if isinstance(metric, str):
        metric = _SYNONYMS.get(metric.lower(), metric.lower())
    if metric == "pyfunc":
        metric = params.pop("func")
    if metric in ("minkowski", "p"):
        params.setdefault("p", getattr(estimator, "p", None))
    try:
        check_metric(metric, None)
    except (TypeError, ValueError):
        raise _unreadable(estimator, repr(metric)) from None
    return metric, {} if metric == "precomputed" else params


def _unreadable(estimator: Any, what: str) -> ValueError:
    return ValueError(
        f"{type(estimator).__name__} measures with {what}, which cannot be read as a metric. Name "
        "the one to score in, as in metric='gower' for a mixed table."
    )


def takes_distances(clusterer: Any) -> bool:
    """Tell whether a clusterer is fitted on a distance matrix, or on a graph of distances."""
    affinity = getattr(clusterer, "affinity", None)
    return (
        getattr(clusterer, "metric", None) == "precomputed"
        or affinity == "precomputed_nearest_neighbors"
    )


def refuse_similarities(clusterer: Any) -> None:
    """Refuse a clusterer whose input is a similarity matrix."""
    if getattr(clusterer, "affinity", None) == "precomputed":
        raise ValueError(
            f"{type(clusterer).__name__}(affinity='precomputed') is fitted on similarities, but a "
            "silhouette needs distances. Score its labels against a distance matrix instead."
        )


def own_space(steps: list[Any], X: Any, is_input: bool) -> tuple[Any, Metric, dict[str, Any]]:
    """Return X in the form that these steps measure, with the metric and its parameters.

    X is what the clusterer saw, or else the pipeline's input.
    """
    clusterer, before = steps[-1], steps[-2] if len(steps) > 1 else None
    reading = named_metric(clusterer)
    if is_kind(before, "sklearn_silbound", "SilhouetteBound"):
        if reading is None and steps[-2].output == "passthrough":
            reading = named_metric(before)
    elif is_input and takes_distances(clusterer):  # The step before makes the distances.
        reading = named_metric(before) or reading
    metric, params = reading or ("euclidean", {})
    if metric == "hamming" and is_kind(clusterer, "kmodes", "KModes"):  # It takes any values.
        columns = np.asarray(X).T.tolist()
        codes = [{value: code for code, value in enumerate(set(values))} for values in columns]
        X = np.transpose([list(map(code.get, v)) for code, v in zip(codes, columns, strict=True)])
    if (
        callable(metric)
        and is_kind(clusterer, "sklearn", "AgglomerativeClustering")
        and clusterer.connectivity is None
    ):
        return metric(np.array(X)), "precomputed", {}  # It calls its metric once, on all rows.
    return X, metric, params
