"""X in any container becomes an array that its metric can read."""

from copy import deepcopy
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from ..types import Matrix, Metric
from .columns import EXACT, Column, hides_dates, is_frame, origin_of, read_columns, shifted
from .matrix import complete_sparse
from .metrics import spec_of
from .table import encode_table

#: How each column became numbers, by its position, in plain values. Later rows follow it.
Encoding = dict[int, Any]


def as_matrix(X: Any, metric: Metric, encoding: Encoding | None = None) -> tuple[Matrix, Encoding]:
    """Return an array, which is a view of X if possible, or a canonical CSR copy.

    Under a callable metric, its rows or entries may be any objects.
    """
    if isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        position = tuple(np.argwhere(X.mask)[0].tolist())
        raise ValueError(f"X has a masked entry at {position}. Fill it in with X.filled(...).")
    if spec_of(metric).takes_tables and not sparse.issparse(X):
        table = X if is_frame(X) else as_array(X, dtype=None if hasattr(X, "dtype") else object)
        if 0 in table.shape:
            raise ValueError(f"X is empty: it has shape {table.shape}.")
        return encode_table(read_columns(table), encoding)
    if not spec_of(metric).sees_differences:
        encoding = {}
    if _is_sparse_frame(X) and spec_of(metric).takes_sparse and metric != "precomputed":
        X = X.sparse.to_coo()
    if sparse.issparse(X):
        return _read_sparse(X, metric, encoding)
    if callable(metric) and (objects := _read_objects(X)) is not None:
        return objects, {}
    values = as_array(X, vector=metric == "precomputed")
    if encoding or _needs_columns(X, values, shiftable=encoding is None):
        temporal = values.dtype.kind in "mM"
        if temporal or not is_frame(X):
            table = np.array(X, object) if isinstance(X, list) and not temporal else values
            X = table.reshape(len(table), -1)
        matrix, encoding = _join(read_columns(X), encoding, temporal)
        return matrix.reshape(values.shape), encoding
    if values.itemsize > 8:
        _check_range(values)
    return values, {}


def as_array(X: Any, vector: bool = False, dtype: Any = None) -> Matrix:
    """Return a table, or a `vector` too, that is not empty."""
    try:
        values = np.asarray(X, dtype)
    except ValueError:
        raise ValueError(
            "The rows of X differ in length. Objects such as series need a callable metric."
        ) from None
    if values.ndim > 2 or not values.size or values.dtype.kind == "c":
        check_array(values, dtype=None, ensure_all_finite=False, ensure_2d=False, input_name="X")
    if values.ndim == 0 or (values.ndim == 1 and not vector):
        raise ValueError(
            f"Expected a 2D array, but X has shape {values.shape}. Reshape your data with "
            "X.reshape(-1, 1) if it holds one feature. A condensed distance vector needs "
            "metric='precomputed', and objects such as strings need a callable metric."
        )
    return values


def _is_sparse_frame(X: Any) -> bool:
    return is_frame(X) and hasattr(X, "sparse") and all(t.fill_value == 0 for t in X.dtypes)


def _needs_columns(X: Any, values: Matrix, shiftable: bool) -> bool:
    """Tell whether the array holds other things than numbers, or large integers."""
    if values.dtype.kind not in "biuf":
        return True
    if hides_dates(X):
        return True
    if (
        not shiftable
        or values.itemsize != 8
        or (values.dtype.kind == "f" and isinstance(X, np.ndarray))
    ):
        return False
    return bool(
        max(float(np.fmax.reduce(values, None)), -float(np.fmin.reduce(values, None))) >= EXACT
    )


def _join(
    columns: list[Column], encoding: Encoding | None, temporal: bool
) -> tuple[Matrix, Encoding]:
    matrix, origins = np.empty((len(columns[0].missing), len(columns))), dict(encoding or {})
    for j, column in enumerate(columns):
        values = column.values
        if temporal:
            values = values.astype(np.int64)
        elif values.dtype.kind not in "biuf":
            values = _parse(column)
        if encoding is None and (origin := origin_of(values)):
            origins[j] = origin
        matrix[:, j] = column.filled(shifted(values, origins.get(j, 0)))
    return matrix, origins


def _parse(column: Column) -> Matrix:
    """Read numbers that are held as text."""
    example = "dates or times"
    if column.values.dtype.kind not in "mM":
        try:
            return column.values.astype(np.int64 if _are_digits(column.values) else np.float64)
        except (ValueError, OverflowError) as error:
            example = f"strings ({error})"
    raise ValueError(
        f"Column {column.name!r} of X holds {example}, where this metric needs numbers. Convert "
        "it, or use metric='gower', which takes text, dates and gaps as they are."
    )


def _are_digits(values: Matrix) -> bool:
    return all(isinstance(value, str) and value.isdigit() and len(value) < 20 for value in values)


def _read_objects(X: Any) -> Matrix | None:
    """Return a private array of what only a callable can measure, or None for a numeric table."""
    try:
        values = np.asarray(X)
    except ValueError:  # Ragged.
        return np.fromiter(deepcopy(list(X)), object)
    if values.ndim == 0 or not values.size:
        return None
    if values.ndim != 2:
        if values.dtype.kind in "biuf":
            return values
        return np.fromiter(deepcopy(list(X)), object)
    if values.dtype.kind in "biufmM":
        return None
    values = np.array(X, object)
    numeric = all(column.values.dtype.kind in "biuf" for column in read_columns(values))
    return None if numeric else deepcopy(values)


def _check_range(X: Matrix) -> None:
    top, limits = max(X.max(), -X.min()), np.finfo(np.float64)
    if 0 < top < limits.tiny or limits.max < top < np.inf:
        raise ValueError(f"X reaches {top!s}, which is outside the range of float64. Rescale it.")


def _read_sparse(X: Any, metric: Metric, encoding: Encoding | None) -> tuple[Matrix, Encoding]:
    if metric == "precomputed":
        return complete_sparse(sparse.coo_array(X)), {}
    if not spec_of(metric).takes_sparse:
        raise TypeError(f"metric={metric!r} does not take sparse features. Pass X.toarray().")
    X = sparse.csr_array(check_array(X, "csr", ensure_all_finite=False, copy=True))
    X.sum_duplicates()
    if encoding is None:
        large: Any = (
            np.unique(X.indices[np.abs(X.data * 1.0) >= EXACT]) if X.dtype.kind in "iu" else []
        )
        encoding = {int(j): origin_of(X[:, [j]].toarray()) for j in large}
    if encoding:  # Columns of large integers are shifted, and so stored in full.
        n, moved = X.shape[0], np.array(list(encoding))
        values = np.concatenate([shifted(X[:, [j]].toarray(), o) for j, o in encoding.items()])
        positions = np.tile(np.arange(n), len(moved)), np.repeat(moved, n)
        X.data[np.isin(X.indices, moved)] = 0
        X = X + sparse.csr_array((values.ravel(), positions), X.shape)
    X.eliminate_zeros()
    return X, encoding
