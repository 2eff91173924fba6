"""The rows that a baseline works on, and the sets without clusters that are drawn after them."""

from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np

from .._core.sampling import sample_rows
from .._core.types import Floats
from .._core.validation import Data, column_names, readings_of, take_rows
from .references import FEW_VALUES, Box, Copula


class Sample:
    """Some rows, as checked data and in the caller's form, with references fitted to them."""

    def __init__(self, data: Data, X: Any, size: int, seed: int) -> None:
        rows = np.arange(data.n) if data.index is None else data.index
        weights = data.weights
        if size < data.n:
            sample = sample_rows(weights, size, seed)
            rows, weights = rows[sample.rows], sample.weights
        self.data = Data(data.X[rows], data.metric, data.params, weights, data.encoding)
        self.native, spec = take_rows(X, rows), data.spec
        values = self.data.X.astype(np.float64)
        ordered = np.sort(values, axis=0)
        levels = 1 + (ordered[1:] > ordered[:-1]).sum(axis=0)
        categories = np.full(len(levels), spec.degree == 0)
        if spec.takes_tables:
            categories = np.array([reading.is_category for reading in readings_of(data.encoding)])
        self.kept = categories | (levels <= FEW_VALUES)
        self.references: list[Box | Copula] = [Copula(values, self.kept)]
        if not (categories.any() or levels.max() <= 2 or np.isnan(values).any()):
            self.references.append(Box(values))
        # Among continuous values, rows repeat for another reason than chance. So must the draws'.
        _, first, inverse = np.unique(values, axis=0, return_index=True, return_inverse=True)
        repeats = len(first) < len(rows) and levels[~self.kept].max(initial=0) > len(first) / 2
        self.pattern = first[inverse.ravel()] if repeats else slice(None)

    def draw(self, reference: int, random: np.random.Generator) -> Data:
        values = self.references[reference].draw(random)[self.pattern]
        return replace(self.data, X=values.astype(bool) if self.data.X.dtype == bool else values)

    def as_native(self, drawn: Data) -> Any:
        """Put a draw in the caller's form, with its names and its own categories."""
        names, tabular = column_names(self.native), self.data.spec.takes_tables
        if drawn is self.data or (names is None and not tabular):
            return self.native if drawn is self.data else drawn.X
        if names is None:
            table = np.array(self.native, object)
            columns = [self._column(table[:, j], j, drawn.X[:, j]) for j in range(table.shape[1])]
            return np.column_stack(columns)
        frame = nw.from_native(self.native, eager_only=True)
        columns = [
            self._column(column, j, drawn.X[:, j]) for j, column in enumerate(frame.iter_columns())
        ]
        series = {
            name: nw.maybe_reset_index(column).to_native()
            if isinstance(column, nw.Series)
            else column
            for name, column in zip(names, columns, strict=True)
        }
        return nw.from_dict(series, backend=frame.implementation).to_native()

    def _column(self, original: Any, j: int, drawn: Floats) -> Any:
        """Take the original entries where the draw has no others."""
        known = self.data.X[:, j]
        order = np.argsort(known)
        rows = order[np.searchsorted(known[order], drawn).clip(max=len(known) - 1)]
        return original[rows] if np.array_equal(known[rows], drawn, equal_nan=True) else drawn
