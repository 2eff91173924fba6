"""What an estimator is fitted on: the caller's X, an array of it, or its distance matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import squareform
from sklearn.utils import gen_batches, get_tags

from .._core.distances import Distances, prepare
from .._core.engine.memory import available_memory, full_matrix, stored
from .._core.engine.workers import Workers
from .._core.types import Floats, Ints, Metric
from .._core.validation import Data, as_matrix, check_problem, count_points, take_rows
from .._core.validation.matrix import looks_like_distances
from .metrics import takes_distances
from .steps import is_kind, planned_steps_of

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
    if has_transformers or callable(data.metric) or data.spec.takes_tables:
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
    if _LEAST_DISTANCE < distances.scale.to_data_units(matrix.max()) < np.inf:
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
