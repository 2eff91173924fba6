"""A frame or a table of objects, read column by column.

Each container has its own marks for a missing value and its own types for categories. A `Column`
has neither: it holds the values that are present, in a NumPy array, beside a mask of the missing
ones.
"""

import datetime
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from ..types import Floats, Ints
from .frames import as_frame, is_dictionary, is_frame, nested_column_error

#: From here on, a float cannot hold every integer.
EXACT = 2**53


class Column(NamedTuple):
    """One column of a table."""

    name: Any
    #: The values that are present, with a numeric or temporal dtype if they allow one.
    values: NDArray[Any]
    #: For each row, whether it has no value.
    missing: NDArray[np.bool_]
    #: Whether the frame declares it a category.
    categorical: bool = False
    #: The levels from the lowest to the highest, if the frame declares an order.
    order: tuple | None = None
    #: The type, if the frame declares lists or records. Such a column is not read.
    nested: str | None = None

    def filled(self, numbers: Any) -> Floats:
        """Put a number for each present value among NaN for the missing ones."""
        filled = np.full(len(self.missing), np.nan)
        filled[~self.missing] = numbers
        return filled

    def take(self, rows: Ints | None) -> "Column":
        """Select rows. None selects all."""
        if rows is None:
            return self
        missing = self.missing[rows]
        positions = np.cumsum(~self.missing) - 1
        return self._replace(values=self.values[positions[rows[~missing]]], missing=missing)

    def refuse_nested(self) -> None:
        """Refuse cells that hold several values."""
        if self.nested:
            raise nested_column_error(self.name, self.nested)
        if self.values.dtype.kind != "O":
            return
        for kind in set(map(type, self.values)):
            if issubclass(kind, list | dict | set | np.ndarray):
                raise nested_column_error(self.name, kind.__name__)


def read_columns(X: Any) -> list[Column]:
    """Split a frame or a two-dimensional array."""
    if is_frame(X):
        return [read_series(series) for series in as_frame(X).iter_columns()]
    return [read_column(position, values) for position, values in enumerate(X.T)]


def read_series(series: nw.Series) -> Column:
    """Read one column of a frame."""
    dtype = series.dtype
    if dtype.is_nested():
        return Column(series.name, np.empty(0), np.ones(len(series), bool), nested=str(dtype))
    chunks = _arrow_chunks(series.to_native())
    if chunks is not None and not (dtype.is_numeric() or dtype.is_temporal()):
        return _read_arrow(series.name, chunks)
    # With its nulls in it, a column of integers would arrive as floats and lose digits.
    missing = np.array(series.is_null().to_numpy(), bool)
    present = read_column(series.name, series.drop_nulls().to_numpy())
    missing[~missing] = present.missing
    return Column(
        series.name,
        present.values,
        missing,
        categorical=dtype in (nw.Categorical, nw.Enum),
        order=tuple(dtype.categories) if isinstance(dtype, nw.Enum) else None,
    )


def _arrow_chunks(native: Any) -> Any:
    """Return the Arrow array that holds a column of an Arrow table or of pandas, if one does."""
    if nw.dependencies.is_pyarrow_chunked_array(native):
        return native
    if hasattr(native.dtype, "pyarrow_dtype"):
        return native.array.__arrow_array__()
    return None


def _read_arrow(name: Any, chunks: Any) -> Column:
    """Read through Python's objects, the one way that Arrow has for all its types."""
    column = read_column(name, np.fromiter(chunks.to_pylist(), object))
    if not is_dictionary(chunks.type):
        return column
    order = _common_order(name, chunks) if chunks.type.ordered else None
    return column._replace(categorical=True, order=order)


def _common_order(name: Any, chunks: Any) -> tuple:
    """Return the levels of an ordered dictionary, of which each chunk has its own list."""
    orders = [chunk.dictionary.to_pylist() for chunk in chunks.chunks]
    longest = max(orders, key=len)
    for order in orders:
        levels = set(order)
        if order != [level for level in longest if level in levels]:
            raise ValueError(
                f"The parts of column {name!r} of X have different ordered levels: {longest} and "
                f"{order}. Give them one list of levels, as pd.Categorical(..., ordered=True) does."
            )
    return tuple(level for level in longest if level is not None)


def read_column(name: Any, values: NDArray[Any]) -> Column:
    """Read a vector, whose missing values are None, NaN, NaT or pandas.NA."""
    if values.dtype.kind != "O":
        missing = values != values
        return Column(name, values[~missing], missing)
    if set(map(type, values)) == {str}:  # The usual case needs no look at each value.
        return Column(name, values, np.zeros(len(values), bool))
    missing = np.fromiter(map(is_missing, values), bool, len(values))
    return Column(name, _narrow(values[~missing]), missing)


def is_missing(value: Any) -> bool:
    """Tell whether an object marks a missing value."""
    if value is None:
        return True
    equals_itself = value == value
    if isinstance(equals_itself, bool | np.bool_):
        return not equals_itself  # NaN and NaT do not.
    return equals_itself is value  # Any comparison with pandas.NA gives pandas.NA.


def _narrow(objects: NDArray[Any]) -> NDArray[Any]:
    """Give objects of one kind their own dtype."""
    types = set(map(type, objects))
    if all(issubclass(kind, Real | np.bool_ | Decimal) for kind in types):
        numbers = np.array(objects.tolist())
        if numbers.dtype.kind == "O":  # Decimals, fractions, or integers of over 64 bits.
            return numbers.astype(np.float64)
        return numbers
    if all(issubclass(kind, datetime.timedelta) for kind in types):
        return objects.astype("m8[us]")
    if all(issubclass(kind, datetime.date) for kind in types):
        return np.array([_in_utc(moment) for moment in objects], "M8[us]")
    return objects


def _in_utc(moment: Any) -> Any:
    if getattr(moment, "tzinfo", None) is None:
        return moment
    return moment.astimezone(datetime.UTC).replace(tzinfo=None)


def origin_of(values: NDArray[Any]) -> int:
    """Return what to subtract from integers, such as timestamps, that a float would round.

    It is the median of the distinct values, so that a fill value does not move it.
    """
    if values.dtype.kind not in "iu":
        return 0
    if values.min(initial=0) > -EXACT and values.max(initial=0) < EXACT:
        return 0
    distinct = np.unique(values)
    return int(distinct[len(distinct) // 2])


def shifted(values: NDArray[Any], origin: int) -> Floats:
    """Return values - origin, as floats."""
    if values.dtype.kind not in "iu" or values.itemsize < 8:
        return values.astype(np.float64) - origin
    # The upper and lower 32 bits are subtracted apart, so that they neither round nor wrap.
    origin_high, origin_low = divmod(origin, 2**32)
    high = (values >> 32) - float(origin_high)
    low = (values & 0xFFFFFFFF) - float(origin_low)
    return high * 2.0**32 + low
