"""Whether a clusterer's `labels_` describe the rows at hand.

Equal length proves nothing, since the folds of a cross-validation have equal lengths. Evidence
comes from what a clusterer stored of its training rows, or else from fitting it again. It is True,
False, or None where it does not decide.
"""

import inspect
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors

from .._core.validation import check_labels, is_noise
from .metrics import takes_distances
from .steps import is_kind

#: These label each point by its nearest centre.
_CENTRE_BASED = (
    ("sklearn", "KMeans"),
    ("sklearn", "MiniBatchKMeans"),
    ("sklearn", "MeanShift"),
    ("sklearn", "AffinityPropagation"),
    ("kmedoids", "KMedoids"),
)
#: A pipeline's `transform` may round differently from the `fit_transform` that was stored.
_RELATIVE_ROUNDING = 1e-13
_ABSOLUTE_ROUNDING = 1e-12
#: DBSCAN's core rows may be off by the first share of `eps`, and its reach by the second.
_CORE_SLACK = 1e-4
_REACH_SLACK = 1e-6
#: Centres are as near as the nearest within the first share of its distance, plus the second share
#: of a typical distance. A fit in single precision breaks ties no better.
_TIE_SLACK = 1e-5
_TIE_SLACK_OF_TYPICAL = 1e-7


def same_partition(first: Any, second: Any) -> bool:
    """Tell whether two labellings have the same clusters and noise, under whatever names."""
    if np.array_equal(first, second):  # The usual case. Encoding is 8% of a small score.
        return True
    one = check_labels(first)
    other = check_labels(second)
    if not np.array_equal(is_noise(one.labels), is_noise(other.labels)):
        return False
    n_pairings = len(np.unique(one.codes * other.n_clusters + other.codes))
    return n_pairings == one.n_clusters == other.n_clusters


def stored_evidence(clusterer: Any, X: Any) -> bool | None:
    """Tell from what the clusterer stored whether its labels are those of X."""
    if is_kind(clusterer, "sklearn_silbound", "SilhouetteClustering"):
        return clusterer._keeps(X)
    if is_kind(clusterer, "sklearn", "DBSCAN") and len(clusterer.core_sample_indices_):
        return _fits_cores(clusterer, X)
    if any(is_kind(clusterer, *kind) for kind in _CENTRE_BASED):
        return _fits_centres(clusterer, X)
    return None


def refit_evidence(clusterer: Any, refitted: Any, labels: Any) -> bool | None:
    """Tell from a new fit on X, which gave `labels`, whether the clusterer was fitted on X."""
    if same_partition(labels, clusterer.labels_):
        return True
    if hasattr(clusterer, "affinity_matrix_"):
        return _equal(clusterer.affinity_matrix_, refitted.affinity_matrix_)
    # Another result shows other rows only if nothing else can have changed it.
    is_seeded = isinstance(getattr(clusterer, "random_state", 0), Integral)
    fit_parameters = set(inspect.signature(clusterer.fit).parameters) - {"X", "y"}
    if is_seeded and not fit_parameters:
        return False
    return None


def _equal(stored: Any, X: Any, tolerance: float = _ABSOLUTE_ROUNDING) -> bool:
    if stored.shape != np.shape(X):
        return False
    if sparse.issparse(stored) or sparse.issparse(X):
        differences = sparse.csr_array(stored) - sparse.csr_array(X)
        return bool(abs(differences).max() <= tolerance)
    X = np.asarray(X, np.float64)
    return np.allclose(stored, X, rtol=_RELATIVE_ROUNDING, atol=tolerance, equal_nan=True)


def _fits_cores(dbscan: Any, X: Any) -> bool:
    """DBSCAN stores its core rows. Any other row has the label of a core within reach, if any."""
    X = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)
    cores = dbscan.core_sample_indices_
    labels = dbscan.labels_
    if not _equal(dbscan.components_, X[cores], _CORE_SLACK * dbscan.eps):
        return False
    others = np.setdiff1d(np.arange(len(labels)), cores)
    if takes_distances(dbscan) or not len(others):
        return True

    search = NearestNeighbors(
        algorithm=dbscan.algorithm,
        metric=dbscan.metric,
        metric_params=dbscan.metric_params,
        p=dbscan.p,
    ).fit(dbscan.components_)

    def cores_within(radius: float) -> Any:
        return search.radius_neighbors(X[others], radius, return_distance=False)

    surely_reached = cores_within(dbscan.eps * (1 - _REACH_SLACK))
    maybe_reached = cores_within(dbscan.eps * (1 + _REACH_SLACK))
    for label, surely, maybe in zip(labels[others], surely_reached, maybe_reached, strict=True):
        if label < 0 and len(surely):
            return False
        if label >= 0 and label not in labels[cores[maybe]]:
            return False
    return True


def _fits_centres(clusterer: Any, X: Any) -> bool | None:
    """Each row has a nearest centre as its label, and noise is farther from it than the rest."""
    distances = _to_centres(clusterer, X)
    if distances is None:
        return None
    labels = np.asarray(clusterer.labels_).astype(np.intp)
    is_clustered = labels >= 0
    nearest = distances.min(axis=1)
    slack = _TIE_SLACK * nearest + _TIE_SLACK_OF_TYPICAL * np.median(distances)
    own = distances[np.arange(len(labels)), labels]
    labels_are_nearest = (own <= nearest + slack)[is_clustered].all()
    farthest_clustered = (nearest - slack)[is_clustered].max(initial=0)
    noise_is_farther = (nearest[~is_clustered] >= farthest_clustered).all()
    return bool(labels_are_nearest and noise_is_farther)


def _to_centres(clusterer: Any, X: Any) -> Any:
    """Return each row's distance to each centre, or None if the fit left no centres."""
    if takes_distances(clusterer):
        return np.asarray(X)[:, clusterer.medoid_indices_]
    if not len(getattr(clusterer, "cluster_centers_", ())):
        return None
    metric = getattr(clusterer, "metric", "euclidean")
    if metric == "euclidean" and not sparse.issparse(X):
        metric = "minkowski"  # The same, by differences that do not cancel.
    return pairwise_distances(X, clusterer.cluster_centers_, metric=metric)
