"""A frame or a table of objects, read column by column."""

import datetime
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..types import Floats, Ints

#: From here on, a float cannot hold every integer.
EXACT = 2**53


class Column(NamedTuple):
    name: Any
    #: The values that are present, with a numeric or temporal dtype if they allow one.
    values: NDArray[Any]
    missing: NDArray[np.bool_]
    #: Whether the frame declares it a category, and the levels if they are ordered.
    categorical: bool = False
    order: tuple | None = None

    def filled(self, numbers: Any) -> Floats:
        """Put a number for each present value among NaN for the missing ones."""
        filled = np.full(len(self.missing), np.nan)
        filled[~self.missing] = numbers
        return filled


def is_frame(X: Any) -> bool:
    return not isinstance(X, np.ndarray) and nw.dependencies.is_into_dataframe(X)


def column_names(X: Any) -> list[Any] | None:
    return list(getattr(X, "column_names", None) or X.columns) if is_frame(X) else None


def row_names(X: Any) -> Any:
    """Return the index of a pandas frame or series."""
    return X.index if hasattr(X, "iloc") else None


def take_rows(X: Any, rows: Ints) -> Any:
    """Select rows of a frame, an array or a list, and keep its kind."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if is_frame(X):
        return nw.from_native(X, eager_only=True)[rows].to_native()
    if sparse.issparse(X):
        return X.tocsr()[rows]
    return X[rows] if hasattr(X, "shape") else [X[row] for row in rows]


def hides_dates(X: Any) -> bool:
    """Tell whether X holds dates that NumPy would get as numbers, as it does from polars."""
    if not is_frame(X) or nw.dependencies.is_pandas_dataframe(X):
        return False
    return any(dtype.is_temporal() for dtype in nw.from_native(X, eager_only=True).schema.values())


def read_columns(X: Any) -> list[Column]:
    """Split a frame or a two-dimensional array."""
    if not is_frame(X):
        return [read_column(j, values) for j, values in enumerate(X.T)]
    columns = []
    for series in nw.from_native(X, eager_only=True).iter_columns():
        missing, dtype = np.array(series.is_null().to_numpy(), bool), series.dtype
        present = read_column(series.name, series.drop_nulls().to_numpy())
        missing[~missing] = present.missing
        order = tuple(dtype.categories) if isinstance(dtype, nw.Enum) else None
        categorical = dtype in (nw.Categorical, nw.Enum)
        columns.append(Column(series.name, present.values, missing, categorical, order))
    return columns


def read_column(name: Any, values: NDArray[Any]) -> Column:
    if values.dtype.kind != "O":
        missing = values != values
        return Column(name, values[~missing], missing)
    missing = np.fromiter(map(is_missing, values), bool, len(values))
    return Column(name, _narrow(values[~missing]), missing)


def is_missing(value: Any) -> bool:
    same = value == value  # False for NaN and NaT, and not a boolean for pandas.NA.
    return value is None or (same is value if not isinstance(same, bool | np.bool_) else not same)


def _narrow(objects: NDArray[Any]) -> NDArray[Any]:
    """Give objects of one kind their own dtype."""
    types = set(map(type, objects))
    if all(issubclass(kind, Real | np.bool_ | Decimal) for kind in types):
        numbers = np.array(objects.tolist())
        return numbers.astype(np.float64) if numbers.dtype.kind == "O" else numbers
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
    if (
        values.dtype.kind not in "iu"
        or -EXACT < values.min(initial=0) <= values.max(initial=0) < EXACT
    ):
        return 0
    distinct = np.unique(values)
    return int(distinct[len(distinct) // 2])


def shifted(values: NDArray[Any], origin: int) -> Floats:
    """Return values - origin. Integers are subtracted in halves, which neither round nor wrap."""
    if values.dtype.kind not in "iu" or values.itemsize < 8:
        return values.astype(np.float64) - origin
    high, low = divmod(origin, 2**32)
    return ((values >> 32) - float(high)) * 2.0**32 + ((values & 0xFFFFFFFF) - float(low))
