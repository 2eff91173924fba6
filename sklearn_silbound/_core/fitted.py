"""What the estimators keep of their training rows, to measure later rows against them."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .clock import Deadline
from .context import Context
from .distances import have_equal_rows
from .engine.workers import get_workers
from .types import Matrix, Metric
from .validation import (
    Data,
    Problem,
    Weights,
    as_matrix,
    check_features,
    check_weights,
    column_names,
    count_points,
    read_later_objects,
    refuse_container,
    refuse_non_finite,
    spec_of,
)


class KeepsRows(BaseEstimator):
    """Keeps a copy of the features, or a reference to a precomputed matrix.

    The copy has nothing of the rows, or a table's columns, that have weight 0. It holds plain
    values only, so that a pickle names no private class.
    """

    metric: Metric
    n_jobs: int | None

    def _keep(self, X: Any, data: Data) -> None:
        """Keep the checked data of the caller's X."""
        validate_data(self, X, skip_check_array=True, ensure_2d=False)
        if data.precomputed:
            self.n_features_in_ = data.n
        elif data.X.ndim == 2:
            self.n_features_in_ = data.X.shape[1]
        self._fit_X = data.X if data.precomputed else _counted_copy(data.X, data.row_weights)
        self._fit_metric = data.metric, data.params
        self._fit_weights = data.row_weights.given
        self._fit_encoding = data.encoding

    def _data(self) -> Data:
        """Return the kept data."""
        check_is_fitted(self)
        X = self._fit_X
        metric, params = self._fit_metric
        n = count_points(X) if metric == "precomputed" else X.shape[0]
        return Data(X, metric, params, check_weights(self._fit_weights, n), self._fit_encoding)

    def _context(self, problem: Problem, verbose: bool = False) -> Context:
        """Return the context of a later call on the kept rows, which were checked in the fit."""
        return Context(problem, get_workers(self.n_jobs, verbose), Deadline())

    def _keeps(self, X: Any) -> bool:
        """Tell whether X holds the training rows, as far as they were kept."""
        rows = self._read_rows(X)
        data = self._data()
        if rows is data.X:
            return True
        counted = data.row_weights.counted_rows
        if counted is None or data.precomputed or rows.shape != data.X.shape:
            return have_equal_rows(rows, data.X)
        return have_equal_rows(rows[counted], data.X[counted])

    def _read_rows(self, X: Any) -> Matrix:
        """Read rows as those of the fit were read."""
        metric, _ = self._fit_metric
        if callable(metric):
            objects = read_later_objects(X, self._fit_X)
            if objects is not None:
                return objects
        rows, _ = as_matrix(X, metric, self._fit_encoding)
        return rows

    def _check_rows(self, X: Any, swept: bool = True) -> Matrix:
        """Check rows against the fit. Distances that will be `swept` are checked then."""
        data = self._data()
        refuse_container(X)
        validate_data(self, X, reset=False, skip_check_array=True, ensure_2d=False)
        rows = self._read_rows(X)
        if callable(data.metric) and (rows.ndim, data.X.ndim) != (2, 2):
            return rows  # Objects have no features to count.
        if rows.ndim == 1:
            if rows.shape != data.X.shape:
                raise ValueError(
                    f"Expected a row of distances for each point, but X has shape {rows.shape}. "
                    "Reshape your data with X.reshape(1, -1) if it holds a single point."
                )
            return rows  # A condensed vector, like that of the fit.
        if data.precomputed and not swept:
            refuse_non_finite(rows)
        if rows.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        if data.precomputed:
            return rows
        return check_features(rows, data.metric, data.params, None, column_names(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.sparse = spec_of(self.metric).takes_sparse
        tags.input_tags.allow_nan = spec_of(self.metric).takes_nan
        return tags


def _counted_copy(X: Matrix, weights: Weights) -> Matrix:
    """Return a copy in which the first row that counts stands in for each row of weight 0."""
    counted = weights.counted_rows
    if counted is None:
        return X.copy()
    source = np.full(weights.n, counted[0])
    source[counted] = counted
    return X[source]
