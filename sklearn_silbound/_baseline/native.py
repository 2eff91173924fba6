"""A draw in the form of the caller's X, in which a pipeline finds its columns and categories."""

from typing import Any

import narwhals as nw
import numpy as np

from .._core.types import Floats
from .._core.validation import column_names


def as_native(drawn: Floats, native: Any, encoded: Floats, is_table: bool) -> Any:
    """Return drawn rows in the form of `native`, whose rows are `encoded` as numbers.

    A table may hold text, categories and dates.
    """
    names = column_names(native)
    if names is not None:
        return _as_frame(drawn, native, encoded, names)
    if not is_table:
        return drawn
    table = np.array(native, object)
    return np.column_stack(list(map(_as_column, drawn.T, table.T, encoded.T)))


def _as_frame(drawn: Floats, native: Any, encoded: Floats, names: list[Any]) -> Any:
    frame = nw.from_native(native, eager_only=True)
    columns = {}
    for j, original in enumerate(frame.iter_columns()):
        column = _as_column(drawn[:, j], original, encoded[:, j])
        if isinstance(column, nw.Series):
            column = nw.maybe_reset_index(column).to_native()
        columns[names[j]] = column
    return nw.from_dict(columns, backend=frame.implementation).to_native()


def _as_column(drawn: Floats, original: Any, encoded: Floats) -> Any:
    """Return the original entries for the drawn numbers, or the numbers if some are new."""
    order = np.argsort(encoded)
    positions = np.searchsorted(encoded[order], drawn).clip(max=len(encoded) - 1)
    rows = order[positions]
    if np.array_equal(encoded[rows], drawn, equal_nan=True):
        return original[rows]
    return drawn
