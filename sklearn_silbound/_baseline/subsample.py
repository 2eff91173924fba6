"""The rows that a baseline works on, and the null samples that are drawn after them."""

from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from .._core.discrete import count_levels
from .._core.sampling import sample_rows
from .._core.types import Floats
from .._core.validation import Data, column_names, readings_of, take_rows
from .null_models import null_models_of


class NoBaselineError(ValueError):
    """There is no baseline. Its message says why."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"There is no baseline, as {cause}. Use cluster_separation instead.")


class Subsample:
    """Up to `size` of the rows in use of `data`, of which X is the caller's form."""

    def __init__(self, data: Data, X: Any, size: int, seed: int) -> None:
        check_simulable(data)
        #: The positions of its rows in X.
        self.rows = np.arange(data.n) if data.index is None else data.index
        #: The number of rows that it was drawn from, if it does not hold them all.
        self.population = data.n if size < data.n else None
        weights = data.weights
        if self.population:
            drawn = sample_rows(weights, size, seed)
            self.rows = self.rows[drawn.rows]
            weights = drawn.weights
        self.data = Data(data.X[self.rows], data.metric, data.params, weights, data.encoding)
        self.native = take_rows(X, self.rows)
        self.seed = seed

        values = self.data.X.astype(np.float64)
        is_category = np.full(values.shape[1], data.metric == "hamming")
        if data.spec.takes_tables:
            is_category[:] = [reading.is_category for reading in readings_of(data.encoding)]
        #: The first of each set of copies, each row's position among those, and their weights.
        self.firsts = self.pattern = np.arange(len(values))
        self.totals = weights.values
        self.null_models = null_models_of(values, weights.values, is_category)

        # Copies raise a score. Unless they come by chance, as between rows of a few discrete
        # columns, each row is drawn once and then repeated as in the data.
        _, firsts, inverse = np.unique(values, axis=0, return_index=True, return_inverse=True)
        is_continuous = (2 * count_levels(values)[~is_category] > len(firsts)).any()
        n_by_chance = len(np.unique(self.null_sample(0, 0).X, axis=0))
        if len(firsts) < len(values) and (is_continuous or n_by_chance > 2 * len(firsts)):
            self.firsts, self.pattern = np.unique(firsts[inverse.ravel()], return_inverse=True)
            self.totals = np.bincount(self.pattern, weights.values).astype(np.float64)
            self.null_models = null_models_of(values[self.firsts], self.totals, is_category)

    def null_sample(self, model: int, number: int) -> Data:
        """Return one of a null model's samples, which is the same whoever asks and whenever."""
        random = np.random.default_rng([self.seed, model, number])
        values = self.null_models[model](random)[self.pattern]
        X = self.data.X
        # The caller's own metric may need integers, as for indices or bits.
        if X.dtype.kind == "b" or (X.dtype.kind in "iu" and callable(self.data.metric)):
            values = values.clip(X.min(), X.max()).round().astype(X.dtype)
        return replace(self.data, X=values)

    def as_native(self, data: Data) -> Any:
        """Return these rows or a null sample in the caller's form, in which a pipeline wants it."""
        if data is self.data:
            return self.native
        names = column_names(self.native)
        if names is None and not data.spec.takes_tables:
            return data.X
        if names is None:
            table = np.array(self.native, object)
            return np.column_stack(
                list(map(_decoded, data.X.T, table.T, self.data.X.T, strict=True))
            )
        frame = nw.from_native(self.native, eager_only=True)
        columns = list(map(_decoded, data.X.T, frame.iter_columns(), self.data.X.T, strict=True))
        by_name = dict(zip(names, columns, strict=True))
        return nw.from_dict(by_name, backend=frame.implementation).to_native()


def _decoded(drawn: Floats, original: Any, encoded: Floats) -> Any:
    """Return a column's original entries for the drawn numbers, or the numbers if some are new."""
    order = np.argsort(encoded)
    rows = order[np.searchsorted(encoded[order], drawn).clip(max=len(encoded) - 1)]
    if not np.array_equal(encoded[rows], drawn, equal_nan=True):
        return drawn
    column = original[rows]
    return nw.maybe_reset_index(column).to_native() if isinstance(column, nw.Series) else column


def check_simulable(data: Data) -> None:
    """Refuse data for which there is no null model."""
    if data.precomputed:
        raise NoBaselineError("distances alone do not show what data without clusters looks like")
    if sparse.issparse(data.X):
        raise NoBaselineError("sparse data cannot be simulated")
    if data.X.ndim != 2 or data.X.dtype.kind not in "biuf":
        raise NoBaselineError("objects such as series or strings cannot be simulated")
    if callable(data.metric) and _holds_row_numbers(data.X):
        raise NoBaselineError("X seems to hold row numbers for the metric to look up")


def _holds_row_numbers(X: Any) -> bool:
    """Tell whether X is one column of distinct whole numbers, or has one that numbers its rows."""
    if X.dtype == bool:
        return False
    if X.shape[1] > 1:
        X = X[:, X.max(axis=0) - X.min(axis=0).astype(float) == len(X) - 1]
    return any(
        (column == column.round()).all() and len(np.unique(column)) == len(X) for column in X.T
    )
