"""Whether a clusterer's `labels_` describe the rows at hand. Equal length proves nothing."""

import inspect
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors

from .._core.validation import check_labels, is_noise
from .metrics import takes_distances
from .steps import is_kind

_CENTRE_BASED = (
    ("sklearn", "KMeans"),
    ("sklearn", "MiniBatchKMeans"),
    ("sklearn", "MeanShift"),
    ("sklearn", "AffinityPropagation"),
    ("kmedoids", "KMedoids"),
)


def same_partition(first: Any, second: Any) -> bool:
    """Tell whether two labellings have the same clusters and noise, under whatever names."""
    one, other = check_labels(first), check_labels(second)
    if (
        len(one.labels) != len(other.labels)
        or (is_noise(one.labels) != is_noise(other.labels)).any()
    ):
        return False
    pairs = np.unique(one.codes * other.n_clusters + other.codes)
    return len(pairs) == one.n_clusters == other.n_clusters


def stored_evidence(clusterer: Any, X: Any) -> bool | None:
    """Tell from what the clusterer stored whether its labels are those of X, or return None."""
    if is_kind(clusterer, "sklearn_silbound", "SilhouetteClustering"):
        return clusterer._keeps(X)
    if is_kind(clusterer, "hdbscan", "HDBSCAN") and clusterer._raw_data is not None:
        return _equal(clusterer._raw_data, X) or None
    if is_kind(clusterer, "sklearn", "DBSCAN") and len(clusterer.core_sample_indices_):
        return _fits_cores(clusterer, sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X))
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
    seed = getattr(clusterer, "random_state", 0)
    extras = set(inspect.signature(clusterer.fit).parameters) - {"X", "y"}
    return False if isinstance(seed, int | np.integer) and not extras else None


def _equal(stored: Any, X: Any, tolerance: float = 1e-12) -> bool:
    """A pipeline's `transform` may round differently from the `fit_transform` that was stored."""
    if stored.shape != np.shape(X):
        return False
    if sparse.issparse(stored) or sparse.issparse(X):
        return bool(abs(sparse.csr_array(stored) - sparse.csr_array(X)).max() <= tolerance)
    return np.allclose(stored, np.asarray(X, np.float64), 1e-13, tolerance, equal_nan=True)


def _fits_cores(dbscan: Any, X: Any) -> bool:
    """DBSCAN stores its core rows. Any other row has the label of a core within reach, if any."""
    cores, labels = dbscan.core_sample_indices_, dbscan.labels_
    if not _equal(dbscan.components_, X[cores], 1e-4 * dbscan.eps):
        return False
    others = np.setdiff1d(np.arange(len(labels)), cores)
    if takes_distances(dbscan) or not len(others):
        return True
    settings = {
        name: getattr(dbscan, name) for name in ("algorithm", "metric", "metric_params", "p")
    }
    search = NearestNeighbors(**settings).fit(dbscan.components_)
    inner, outer = (
        search.radius_neighbors(X[others], dbscan.eps * factor, return_distance=False)
        for factor in (1 - 1e-6, 1 + 1e-6)
    )
    return all(
        not len(surely) if label < 0 else label in labels[cores[maybe]]
        for label, surely, maybe in zip(labels[others], inner, outer, strict=True)
    )


def _fits_centres(clusterer: Any, X: Any) -> bool | None:
    """Each row has a nearest centre as its label, and noise is farther from it than the rest."""
    labels = np.asarray(clusterer.labels_).astype(np.intp)
    if takes_distances(clusterer):
        distances = np.asarray(X)[:, clusterer.medoid_indices_]
    elif len(getattr(clusterer, "cluster_centers_", ())):
        centres, metric = clusterer.cluster_centers_, getattr(clusterer, "metric", "euclidean")
        if metric == "euclidean" and not sparse.issparse(X):
            metric = "minkowski"  # The same, by differences that do not cancel.
        distances = pairwise_distances(X, centres, metric=metric)
    else:
        return None
    nearest, clustered = distances.min(axis=1), labels >= 0
    slack = 1e-5 * nearest + 1e-7 * np.median(distances)
    own = distances[np.arange(len(labels)), labels]
    farthest = (nearest - slack)[clustered].max(initial=0)
    return bool(
        (own <= nearest + slack)[clustered].all() and (nearest[~clustered] >= farthest).all()
    )
