"""What an estimator measures with, and what it is fitted on: X, an array or a distance matrix."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import squareform
from sklearn.utils import gen_batches, get_tags

from .._core.distances import Distances, prepare
from .._core.engine.shortcuts import available_memory, full_matrix, stored
from .._core.engine.workers import Workers
from .._core.types import Floats, Ints, Metric
from .._core.validation import Data, as_matrix, check_metric, check_problem, count_points, take_rows
from .._core.validation.matrix import looks_like_distances
from .steps import is_kind, passes_through, planned_steps_of

#: The parameters through which estimators name their metric.
METRIC_PARAMETERS = ("metric", "metric_params", "p", "affinity", "cat_dissim", "distance")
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
#: Their clusterers measure series in ways of their own, such as by their shapes or by a kernel.
_SERIES_PACKAGES = ("aeon", "sktime", "tslearn")
_KMODES_METRICS = {"matching_dissim": "hamming", "jaccard_dissim_binary": "jaccard"}

#: What a fit allocates beside the matrix that it gets, in matrices, as tracemalloc shows. Other
#: clusterers work in place or within `working_memory`, or are unknown and get the benefit of that.
_MATRICES_IN_FIT = {
    ("sklearn", "AgglomerativeClustering"): 1.5,
    ("sklearn", "HDBSCAN"): 3,
    ("hdbscan", "HDBSCAN"): 2,
    ("genieclust", "Genie"): 1,
}
#: The triangles of a matrix are mirrored in bands of this many rows, which stay in the cache.
_BAND = 256
#: A matrix whose largest distance is under this would lose its digits in the data's own units.
_LEAST_DISTANCE = 1e-300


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
    if metric is None and hasattr(estimator, "distance"):  # As in aeon.
        metric = estimator.distance
    if metric is None and _is_from(estimator, _SERIES_PACKAGES):
        raise _unreadable(estimator, "a distance between series that it does not name")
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
    except TypeError, ValueError:
        raise _unreadable(estimator, repr(metric)) from None
    return NamedMetric(metric, params)


def _is_from(estimator: Any, packages: tuple[str, ...]) -> bool:
    return any(kind.__module__.partition(".")[0] in packages for kind in type(estimator).__mro__)


def _metric_params_of(estimator: Any) -> dict[str, Any]:
    if is_kind(estimator, "kmedoids", "KMedoids"):  # It takes metric_params, and never uses them.
        return {}
    if is_kind(estimator, "hdbscan", "HDBSCAN") and estimator.metric in _WITH_KEYWORDS:
        raise _unreadable(estimator, f"{estimator.metric!r} and keywords that it does not show")
    params = getattr(estimator, "metric_params", None) or getattr(
        estimator, "distance_params", None
    )
    return dict(params or {})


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
        "the one to score in with metric and metric_params: metric='gower' for a mixed table, or "
        "a function of two series, such as their package's DTW."
    )


def wants_matrix(estimator: Any) -> bool:
    """Tell whether an estimator as a whole is fitted on a distance matrix."""
    if not hasattr(estimator, "fit"):
        return False
    *transformers, clusterer = planned_steps_of(estimator)
    if not takes_distances(clusterer):
        return False
    return all(get_tags(transformer).input_tags.pairwise for transformer in transformers)


def lacks_matrix(estimator: Any, X: Any, metric: Metric) -> bool:
    """Tell whether an estimator wants a distance matrix, while X holds features or objects."""
    if metric == "precomputed" or not wants_matrix(estimator):
        return False
    if metric != "auto":
        return not (isinstance(X, np.ndarray) and looks_like_distances(X))
    shape = np.shape(X)
    if len(shape) != 2:  # A condensed vector.
        return False
    # Distances have a column for each row, or in a fold for each of the training rows.
    n_fitted = len(getattr(planned_steps_of(estimator)[-1], "labels_", ()))
    return shape[1] not in (shape[0], n_fitted)


def input_of(
    estimator: Any,
    X: Any,
    metric: Metric,
    params: dict[str, Any] | None,
    sample_weight: Any,
    workers: Workers,
) -> Any:
    """Return the caller's X, or its distance matrix if that is what the estimator lacks."""
    if not lacks_matrix(estimator, X, metric):
        return X
    if metric == "auto":
        metric = "euclidean"
    data = check_problem(X, metric, params, sample_weight=sample_weight).data
    _, matrix = with_matrix(data, workers, [estimator])
    return matrix


def as_features(estimator: Any, X: Any, data: Data) -> Any:
    """Return X for an estimator of features. A bare clusterer gets the numbers that are scored."""
    has_transformers = len(planned_steps_of(estimator)) > 1
    if has_transformers or callable(data.metric) or data.spec.takes_tables or np.ndim(X) == 3:
        return X
    numbers, _ = as_matrix(X, data.metric, {})
    return numbers


def count_rows(estimator: Any, X: Any) -> int:
    """Return the number of points in an estimator's input."""
    if not hasattr(X, "shape"):
        return len(X)
    if len(X.shape) == 1 and wants_matrix(estimator):
        return count_points(X)
    return X.shape[0]


def select_rows(estimator: Any, X: Any, rows: Ints) -> Any:
    """Return an estimator's input for some of its points."""
    if not wants_matrix(estimator):
        return take_rows(X, rows)
    matrix = X.tocsr() if sparse.issparse(X) else np.asarray(X)
    if matrix.ndim == 1:
        matrix = squareform(matrix)
    return matrix[np.ix_(rows, rows)]


def with_matrix(
    data: Data, workers: Workers, estimators: Sequence[Any] = ()
) -> tuple[Distances, Floats]:
    """Return the distances to score with, and a matrix of them for clusterers.

    It refuses if there is not the memory to fit one of these `estimators` on the matrix.
    """
    distances = prepare(data)
    if _is_usable_matrix(data):
        _check_memory(data, estimators, n_own=0)
        return distances, data.X
    # A user's function is called once for each pair, so its results are kept for the scores too.
    _check_memory(data, estimators, n_own=1 + distances.maker.worth_keeping)
    matrix = full_matrix(distances, workers)
    if distances.maker.worth_keeping:
        distances = stored(distances, matrix)
        matrix = matrix.copy()
    np.fill_diagonal(matrix, 0)
    if distances.symmetric:
        _mirror(matrix)
    # Where the data's own units leave the range of floats, any common scale must do.
    [largest] = distances.scale.to_data_units(np.array([matrix.max()]))
    if _LEAST_DISTANCE < largest < np.inf:
        distances.scale.to_data_units(matrix, out=matrix)
    return distances, matrix


def _check_memory(data: Data, estimators: Sequence[Any], n_own: int) -> None:
    """Refuse if our own matrices, with those of the hungriest fit, cannot fit in memory."""
    if not estimators:
        return
    clusterers = [planned_steps_of(estimator)[-1] for estimator in estimators]
    hungriest = max(clusterers, key=_matrices_in_fit)
    n_matrices = n_own + _matrices_in_fit(hungriest)
    # Rows of weight 0 are cut out of the matrix, which copies the rest.
    if data.weights.counted_rows is not None:
        n_matrices += (len(data.weights.counted_rows) / data.n) ** 2
    entry_bytes = 8 if n_own else data.X.itemsize
    needed = n_matrices * entry_bytes * data.n**2
    available = available_memory()
    if needed > available:
        raise ValueError(
            f"{type(hungriest).__name__} with metric='precomputed' needs {needed / 1e9:,.1f} GB of "
            f"memory to cluster the {data.n:,} x {data.n:,} distance matrix, but "
            f"{available / 1e9:,.1f} GB is available. Use a sample, or a clusterer of features."
        )


def _matrices_in_fit(clusterer: Any) -> float:
    for (package, name), n_matrices in _MATRICES_IN_FIT.items():
        if is_kind(clusterer, package, name):
            return n_matrices
    return 0


def _is_usable_matrix(data: Data) -> bool:
    """Some clusterers refuse all but a square of floats, and even negative rounding in that."""
    X = data.X
    return data.precomputed and X.ndim == 2 and X.dtype in ("float32", "float64") and X.min() >= 0


def _mirror(matrix: Floats) -> None:
    """Make the triangles agree to the last bit, which some clusterers test."""
    for rows in gen_batches(len(matrix), _BAND):
        matrix[rows.stop :, rows] = matrix[rows, rows.stop :].T
        matrix[rows, rows] = np.maximum(matrix[rows, rows], matrix[rows, rows].T)
