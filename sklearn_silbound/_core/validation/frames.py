"""Data frames of pandas, polars and Arrow, which narwhals lets us treat alike.

This module also knows the containers that NumPy reads wrongly, slowly or not at all.

Each container has its own marks for a missing value and its own types for categories. A `Column`
has neither: it holds the values that are present, in a NumPy array, beside a mask of the missing
ones.
"""

import datetime
from collections import Counter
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


def is_frame(X: Any) -> bool:
    """Tell whether X is a data frame that is held in memory."""
    if isinstance(X, np.ndarray) or sparse.issparse(X):  # Asking narwhals takes far longer.
        return False
    return nw.dependencies.is_into_dataframe(X) or _is_record_batch(X)


def as_frame(X: Any) -> nw.DataFrame:
    """Return narwhals' view of a frame."""
    if _is_record_batch(X):
        return nw.from_arrow(X, backend="pyarrow")
    return nw.from_native(X, eager_only=True)


def _is_record_batch(X: Any) -> bool:
    return hasattr(type(X), "num_rows") and hasattr(type(X), "__arrow_c_array__")


def column_names(X: Any) -> list[Any] | None:
    """Return the names of a frame's columns, or None for any other container."""
    if not is_frame(X):
        return None
    if hasattr(type(X), "column_names"):  # Arrow's `columns` are the values.
        return list(X.column_names)
    return list(X.columns)


def row_names(X: Any) -> Any:
    """Return the index of a pandas frame or series, or None for any other container."""
    return X.index if hasattr(X, "iloc") else None


def take_rows(X: Any, rows: Ints) -> Any:
    """Select rows of a frame, an array or a list, and keep its kind."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if is_frame(X):
        return as_frame(_without_string_views(X))[rows].to_native()
    if sparse.issparse(X):
        return X.tocsr()[rows]
    if hasattr(X, "shape"):
        return X[rows]
    if hasattr(X, "to_pylist"):
        return X.take(rows)
    return [X[row] for row in rows]


def _without_string_views(X: Any) -> Any:
    """Arrow cannot select rows from text in this layout, which is the one that polars hands it."""
    if nw.dependencies.is_pyarrow_table(X):
        for position, field in enumerate(X.schema):
            if str(field.type) == "string_view":
                X = X.set_column(position, field.name, X.column(position).cast("large_string"))
    return X


def hides_dates(X: Any) -> bool:
    """Tell whether X holds dates that NumPy would get as numbers, as it does from polars."""
    if not is_frame(X) or nw.dependencies.is_pandas_dataframe(X):
        return False
    return any(dtype.is_temporal() for dtype in as_frame(X).schema.values())


def is_dictionary(arrow_type: Any) -> bool:
    """Tell whether an Arrow type is the one for categories."""
    return hasattr(arrow_type, "index_type")


def without_dictionaries(X: Any) -> Any:
    """Return X, or an array of its values if it holds Arrow dictionaries.

    On its way to NumPy, a null in a dictionary column turns into one of the categories.
    """
    if nw.dependencies.is_pyarrow_chunked_array(X) and is_dictionary(X.type):
        return np.fromiter(X.to_pylist(), object)
    if nw.dependencies.is_pyarrow_table(X) and any(map(is_dictionary, X.schema.types)):
        return np.column_stack([np.fromiter(column.to_pylist(), object) for column in X.columns])
    return X


def refuse_container(X: Any, name: str = "X") -> None:
    """Refuse an argument that NumPy cannot read, or would take minutes to fail on."""
    if isinstance(X, np.ndarray | list | tuple) or sparse.issparse(X) or _is_pandas(X):
        return
    if hasattr(X, "obsm") or type(X).__name__ == "AnnData":
        raise ValueError(
            f"{name} is an AnnData object, which holds several tables. Pass the one that you mean, "
            "such as adata.obsm['X_pca'] or adata.X for features, and adata.obs['leiden'] for "
            "labels."
        )
    wrapped = nw.from_native(X, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        raise ValueError(
            f"{name} is a lazy frame ({type(X).__name__}), whose rows are not computed yet. Pass "
            f"{name}.collect() from polars, or {name}.compute() from dask."
        )
    if isinstance(wrapped, nw.Series):
        wrapped = wrapped.to_frame()
    if not isinstance(wrapped, nw.DataFrame):
        return
    for column, dtype in wrapped.schema.items():
        if dtype in (nw.Int128, nw.UInt128):
            raise ValueError(
                f"Column {column!r} of {name} has the type {dtype}, which NumPy lacks. Pass it "
                "after .cast(pl.Int64) or .cast(pl.Float64)."
            )


def refuse_nested_columns(X: Any) -> None:
    """Refuse a frame that declares lists or records, before they become a million objects."""
    if not is_frame(X) or _is_pandas(X):
        return
    for column, dtype in as_frame(X).schema.items():
        if dtype.is_nested():
            raise nested_column_error(column, str(dtype))


def nested_column_error(column: Any, kind: str) -> ValueError:
    """Return the refusal of a column that holds several values in each cell."""
    return ValueError(
        f"Column {column!r} of X holds lists or records ({kind}), not single values. Give each "
        "value a column of its own, as polars' unnest does, or drop the column. If it holds the "
        f"vectors to compare, pass np.stack(X[{column!r}].to_numpy())."
    )


def _is_pandas(X: Any) -> bool:
    return nw.dependencies.is_pandas_dataframe(X) or nw.dependencies.is_pandas_series(X)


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

    def take(self, rows: Ints | None) -> Column:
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
        [(name, count)] = Counter(column_names(X)).most_common(1)
        if count > 1:
            raise ValueError(f"X has {count} columns named {name!r}. Rename them, or drop some.")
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


def declared_order(labels: Any) -> tuple | None:
    """Return the levels of an ordered categorical vector, or None for any other labels."""
    if getattr(getattr(labels, "dtype", None), "ordered", False):  # pandas
        return tuple(labels.dtype.categories)
    # Asking narwhals costs a tenth of a small score.
    if isinstance(labels, np.ndarray) or not nw.dependencies.is_into_series(labels):
        return None
    series = nw.from_native(labels, series_only=True)
    return None if series.dtype.is_numeric() else read_series(series).order
