"""Whole distance matrices, for other people's clusterers."""

from dataclasses import replace
from typing import Any

import numpy as np

from .distances import Distances, prepare, stacked
from .engine.shortcuts import available_memory, full_matrix
from .engine.workers import get_workers
from .types import Floats
from .validation import Data, as_matrix, check_features, column_names, read_data


def gower_distances(
    X: Any,
    Y: Any = None,
    *,
    weights: Any = None,
    categorical: Any = None,
    asymmetric: Any = None,
    n_jobs: int | None = None,
) -> Floats:
    """Compute Gower's distance between the rows of mixed tables.

    It is the weighted mean difference over the columns that both rows have. Numbers, dates and
    ordered categories differ by a share of their range in X. Other values differ by 0 or 1. See
    :ref:`inputs`. To score a clustering, pass ``metric="gower"`` instead, which needs no matrix.

    Parameters
    ----------
    X : data frame or array-like of shape (n_rows, n_columns)
        A table, which may hold text, categories, dates and missing values.
    Y : data frame or array-like of shape (n_other_rows, n_columns), default=None
        A table with the same columns. Where it leaves the ranges of X, a distance can pass 1.
        A column that is constant in X takes the range of both tables. None stands for X.
    weights : dict or array-like of shape (n_columns,), default=None
        A weight for each column, or a dict of those that are not 1.
    categorical : list of names or positions, or mask, default=None
        The columns to compare only for equality, whatever they hold.
    asymmetric : list of names or positions, or mask, default=None
        Yes/no columns that are left out for a pair of rows that both say no.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.

    Returns
    -------
    ndarray of shape (n_rows, n_rows) or (n_rows, n_other_rows)
        The distances. Without Y, the matrix is exactly symmetric and its diagonal is 0. One that
        cannot fit in memory is refused.

    References
    ----------
    J. C. Gower (1971), "A general coefficient of similarity and some of its properties",
    Biometrics 27.

    Examples
    --------
    >>> from sklearn_silbound import gower_distances
    >>> gower_distances([[20, "Lund"], [30, "Lund"], [60, "Hue"]])[0].tolist()
    [0.0, 0.125, 1.0]
    """
    workers = get_workers(n_jobs)
    params = {"weights": weights, "categorical": categorical, "asymmetric": asymmetric}
    data = read_data(X, "gower", params, sample_weight=None)
    check_features(data.X, data.metric, data.params, None, column_names(X))
    distances = prepare(data) if Y is None else _to_other_rows(data, Y)

    needed = 8 * distances.n * distances.n_targets
    available = available_memory()
    if needed > available:
        raise ValueError(
            f"The {distances.n:,} x {distances.n_targets:,} distance matrix takes "
            f"{needed / 1e9:,.1f} GB of memory, but {available / 1e9:,.1f} GB is available. Take "
            "a sample of the rows, or pass a part of them at a time as Y. The scores and "
            "SilhouetteClustering need no matrix: give them metric='gower'."
        )
    return full_matrix(distances, workers)


def _to_other_rows(data: Data, Y: Any) -> Distances:
    """Return the distances from the rows of the data to those of Y."""
    try:
        others, _ = as_matrix(Y, data.metric, data.encoding)
        check_features(others, data.metric, data.params, None, column_names(Y))
    except ValueError as error:
        raise ValueError(f"Y is read as new rows of X, and cannot be: {error}") from None
    both = prepare(
        stacked(replace(data, params=data.params | {"ranges_of_all_rows": True}), others)
    )
    return both.take(np.arange(data.n)).against(both.points[data.n :])
