"""The rows that a baseline works on, and the sets without clusters that are drawn after them."""

from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np

from .._core.types import Floats, Ints
from .._core.validation import Data, are_whole, column_names, readings_of, take_rows
from .references import FEW_VALUES, Box, Copula


def draw_rows(data: Data, size: int, random: np.random.Generator) -> Ints:
    """Return up to `size` rows of X to count once each. Whole weights are written out."""
    weights = data.weights
    if weights is None or weights.min() == weights.max() < 1:
        weights = np.ones(data.n)
    total = weights.sum()
    if are_whole(weights):
        positions = np.sort(
            random.choice(int(total), min(size, int(total)), replace=False, shuffle=False)
        )
    else:  # Evenly spaced, and no more than the weights are worth, so that few rows repeat.
        size = min(size, max(round(1 / ((weights / total) ** 2).sum()), 3))
        positions = (np.arange(size) + random.random()) * (total / size)
    rows = np.searchsorted(weights.cumsum(), positions, "right").clip(max=data.n - 1)
    return rows if data.index is None else data.index[rows]


class Sample:
    """Some rows, as checked data and in the caller's form, with references fitted to them."""

    def __init__(self, data: Data, X: Any, rows: Ints) -> None:
        self.data = Data(data.X[rows], data.metric, data.params, len(rows), None, data.encoding)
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
