"""What an estimator is fitted on: the caller's X, an array of it, or its distance matrix."""

from typing import Any

import numpy as np
from sklearn.utils import gen_batches, get_tags

from .._core.distances import Distances, prepare
from .._core.engine.memory import available_memory, full_matrix, stored
from .._core.engine.workers import Workers
from .._core.types import Floats
from .._core.validation import Data, as_matrix
from .metrics import takes_distances
from .steps import is_kind, steps_of


def wants_matrix(estimator: Any) -> bool:
    if not hasattr(estimator, "fit"):
        return False
    *transformers, clusterer = steps_of(estimator)
    return takes_distances(clusterer) and all(
        get_tags(transformer).input_tags.pairwise for transformer in transformers
    )


def input_for(estimator: Any, X: Any, matrix: Any, data: Data) -> Any:
    """Return what an estimator takes: some form of the caller's X, or its distance matrix."""
    *transformers, clusterer = steps_of(estimator)
    if wants_matrix(estimator):
        return matrix
    if is_kind(clusterer, "kmodes", "KModes") and not transformers:
        return np.asarray(X, object)
    if transformers or callable(data.metric) or data.spec.takes_tables:
        return X
    return as_matrix(X, data.metric, {})[0]  # KMedoids cannot index a data frame.


def with_matrix(data: Data, workers: Workers) -> tuple[Distances, Floats]:
    """Return the distances to score with, and a matrix of them for the clusterers."""
    X = data.X
    if data.precomputed and X.ndim == 2 and X.dtype in ("float32", "float64") and X.min() >= 0:
        return prepare(data), X  # Some clusterers refuse anything else, even negative rounding.
    needed, available = 8 * data.n**2, available_memory()
    if needed > available:
        raise ValueError(
            f"An estimator with metric='precomputed' needs the {data.n:,} x {data.n:,} distance "
            f"matrix, which takes {needed / 1e9:,.1f} GB of memory, but {available / 1e9:,.1f} GB "
            "is available. Leave that run out, or compare on a sample."
        )
    distances = prepare(data)
    matrix = full_matrix(distances, workers)
    if distances.maker.worth_keeping:
        distances, matrix = stored(distances, matrix), matrix.copy()
    np.fill_diagonal(matrix, 0)
    if distances.symmetric:
        _mirror(matrix)
    # Where the data's own units leave the range of floats, any common scale must do.
    if 1e-300 < distances.scale.to_data_units(matrix.max()) < np.inf:
        distances.scale.to_data_units(matrix, out=matrix)
    return distances, matrix


def _mirror(matrix: Floats) -> None:
    """Make the triangles agree to the last bit, which some clusterers test."""
    for rows in gen_batches(len(matrix), 256):
        matrix[rows.stop :, rows] = matrix[rows, rows.stop :].T
        matrix[rows, rows] = np.maximum(matrix[rows, rows], matrix[rows, rows].T)
