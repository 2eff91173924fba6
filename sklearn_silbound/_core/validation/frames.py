"""Data frames of pandas, polars and Arrow, which narwhals lets us treat alike.

This module also knows the containers that NumPy reads wrongly, slowly or not at all.
"""

from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from ..types import Ints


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
