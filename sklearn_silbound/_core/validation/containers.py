"""X in any container becomes an array that its metric can read.

Most inputs are numbers, which NumPy reads without a copy. The rest is read column by column: text
that spells numbers, missing values, dates, and integers that are too large for a float. Those are
shifted towards 0, if the metric sees only differences, and the encoding records each column's
shift.

A callable metric gets each object in the form in which the caller holds it, except that the rows of
a numeric table are arrays. Objects are copied, since the function may change its arguments.
"""

from copy import deepcopy
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from ..types import Matrix, Metric
from .frames import (
    EXACT,
    Column,
    hides_dates,
    is_frame,
    origin_of,
    read_columns,
    refuse_container,
    refuse_nested_columns,
    shifted,
    without_dictionaries,
)
from .matrix import complete_sparse
from .metrics import spec_of
from .parameters import ParameterTypeError
from .table import Encoding, encode_later_rows, encode_table

#: Every number of up to this many digits fits in 64 bits, or else is refused as too large.
_MOST_DIGITS = 19
#: What a list may hold and still be read as one array.
_PLAIN_ROWS = (list, tuple, np.ndarray, Real)


def as_matrix(X: Any, metric: Metric, encoding: Encoding | None = None) -> tuple[Matrix, Encoding]:
    """Return an array, which is a view of X if possible, or a canonical CSR copy.

    Under a callable metric, its rows or entries may be any objects. Later rows follow the
    `encoding` of earlier ones. None chooses a new encoding, and an empty one changes no value.
    """
    spec = spec_of(metric)
    if spec.takes_tables:
        return _read_table(X, metric, encoding)

    _refuse_unreadable(X)
    if not spec.sees_differences:
        encoding = {}
    if _is_sparse_frame(X) and spec.takes_sparse and metric != "precomputed":
        X = X.sparse.to_coo()
    if sparse.issparse(X):
        return _read_sparse(X, metric, encoding)
    if callable(metric):
        objects = read_objects(X)
        if objects is not None:
            return objects, {}
    if spec.family == "minkowski" and getattr(X, "ndim", 0) == 3:  # Series of several channels.
        X = np.reshape(X, (len(X), -1))
    return _read_dense(X, metric, encoding)


def _read_table(X: Any, metric: Metric, encoding: Encoding | None) -> tuple[Matrix, Encoding]:
    columns = table_columns(X, metric)
    if encoding is None:
        table = encode_table(columns, {}, counted=None)
        return table.values, table.encoding
    if encoding:
        return encode_later_rows(columns, encoding), encoding
    if all(column.values.dtype.kind in "biuf" for column in columns):
        return _join_columns(columns, encoding, only_times=False)
    return _as_array(X, dtype=object), encoding


def table_columns(X: Any, metric: Metric) -> list[Column]:
    """Split X for a metric that takes mixed tables."""
    _refuse_unreadable(X)
    if sparse.issparse(X):
        raise _dense_only_error(metric)
    if not is_frame(X):
        # Left to itself, NumPy would turn the numbers in a list into text, if there is any text.
        X = _as_array(X, dtype=None if hasattr(X, "dtype") else object)
    if 0 in X.shape:
        raise ValueError(f"X is empty: it has shape {X.shape}.")
    return read_columns(X)


def _refuse_unreadable(X: Any) -> None:
    refuse_container(X)
    if isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        position = tuple(np.argwhere(X.mask)[0].tolist())
        raise ValueError(f"X has a masked entry at {position}. Fill it in with X.filled(...).")


def _read_dense(X: Any, metric: Metric, encoding: Encoding | None) -> tuple[Matrix, Encoding]:
    refuse_nested_columns(X)
    values = _as_array(X, takes_vector=metric == "precomputed")
    only_numbers = values.dtype.kind in "biuf" and not hides_dates(X)
    needs_shift = bool(encoding)
    if only_numbers and encoding is None:
        needs_shift = _may_hold_large_integers(X, values)
    if only_numbers and not needs_shift:
        if values.itemsize > 8:
            _check_range(values)
        return values, {}

    # Go back to X where it knows more than the array, whose columns all have one dtype.
    only_times = values.dtype.kind in "mM"
    if is_frame(X) and not only_times:
        table = X
    elif isinstance(X, list) and not only_times:
        table = np.array(X, object).reshape(len(values), -1)
    else:
        table = values.reshape(len(values), -1)
    matrix, encoding = _join_columns(read_columns(table), encoding, only_times)
    return matrix.reshape(values.shape), encoding


def _as_array(X: Any, takes_vector: bool = False, dtype: Any = None) -> Matrix:
    """Return a table that is not empty, or a vector if that is taken too."""
    try:
        values = np.asarray(without_dictionaries(X), dtype)
    except ValueError:
        raise ValueError(
            "The rows of X differ in length. Objects such as series need a callable metric."
        ) from None
    if values.dtype.names or isinstance(X, dict):
        raise ValueError(
            "Expected a 2D array or a data frame, but X is a dict or an array of records. Pass "
            "pd.DataFrame(X)."
        )
    if values.ndim > 2 or not values.size or values.dtype.kind == "c":
        # scikit-learn refuses these, in the words that its estimator checks expect.
        check_array(values, dtype=None, ensure_all_finite=False, ensure_2d=False, input_name="X")
    if values.ndim == 0:
        raise ValueError(
            f"Expected a 2D array, but X is a single {type(X).__name__}. Pass an array, a list of "
            "rows or a data frame."
        )
    if values.ndim == 1 and not takes_vector:
        raise ValueError(
            f"Expected a 2D array, but X has shape {values.shape}. Reshape your data with "
            "X.reshape(-1, 1) if it holds one feature, or with np.stack(X) if it holds vectors. A "
            "condensed distance vector needs metric='precomputed', and objects such as strings "
            "need a callable metric."
        )
    return values


def _may_hold_large_integers(X: Any, values: Matrix) -> bool:
    """The floats that NumPy made of a list or a frame may have been integers."""
    if values.itemsize != 8 or (values.dtype.kind == "f" and isinstance(X, np.ndarray)):
        return False
    highest = float(np.fmax.reduce(values, axis=None))
    lowest = float(np.fmin.reduce(values, axis=None))
    return max(highest, -lowest) >= EXACT


def _check_range(long_doubles: Matrix) -> None:
    top = max(long_doubles.max(), -long_doubles.min())
    limits = np.finfo(np.float64)
    if 0 < top < limits.tiny or limits.max < top < np.inf:
        raise ValueError(f"X reaches {top!s}, which is outside the range of float64. Rescale it.")


def _join_columns(
    columns: list[Column], encoding: Encoding | None, only_times: bool
) -> tuple[Matrix, Encoding]:
    """Return the columns as floats with NaN where missing, and the origin of each shifted one."""
    matrix = np.empty((len(columns[0].missing), len(columns)))
    origins = dict(encoding or {})
    for position, column in enumerate(columns):
        if column.nested:
            column.refuse_nested()
        values = column.values
        if only_times:  # They share one unit. Beside other columns, no unit would be the right one.
            values = values.astype(np.int64)
        elif values.dtype.kind not in "biuf":
            values = _numbers_in_text(column)
        if encoding is None:
            origin = origin_of(values)
            if origin:
                origins[position] = origin
        matrix[:, position] = column.filled(shifted(values, origins.get(position, 0)))
    return matrix, origins


def _numbers_in_text(column: Column) -> Matrix:
    """Let NumPy read numbers that are held as text, or refuse the column."""
    content = "dates or times"
    if column.values.dtype.kind not in "mM":
        dtype = np.int64 if all(map(_is_whole_number, column.values)) else np.float64
        try:
            return column.values.astype(dtype)
        except (ValueError, OverflowError) as error:
            column.refuse_nested()
            content = f"strings ({error})"
        except TypeError as error:
            raise ParameterTypeError(
                f"Column {column.name!r} of X holds objects that are not numbers ({error}). "
                "Convert it, or drop it."
            ) from None
    raise ValueError(
        f"Column {column.name!r} of X holds {content}, where this metric needs numbers. Convert "
        "it, or use metric='gower', which takes text, dates and missing values as they are."
    )


def _is_whole_number(value: Any) -> bool:
    return isinstance(value, str) and value.isdigit() and len(value) <= _MOST_DIGITS


def _is_sparse_frame(X: Any) -> bool:
    return is_frame(X) and hasattr(X, "sparse") and all(dtype.fill_value == 0 for dtype in X.dtypes)


def _dense_only_error(metric: Metric) -> TypeError:
    return TypeError(f"metric={metric!r} does not take sparse features. Pass X.toarray().")


def _read_sparse(X: Any, metric: Metric, encoding: Encoding | None) -> tuple[Matrix, Encoding]:
    if metric == "precomputed":
        return complete_sparse(sparse.coo_array(X)), {}
    if not spec_of(metric).takes_sparse:
        raise _dense_only_error(metric)
    X = sparse.csr_array(check_array(X, "csr", ensure_all_finite=False, copy=True))
    X.sum_duplicates()
    if encoding is None:
        encoding = _sparse_origins(X)
    if encoding:
        X = _shift_sparse_columns(X, encoding)
    X.eliminate_zeros()
    return X, encoding


def _sparse_origins(X: Matrix) -> Encoding:
    """Return an origin for each column that holds integers too large for a float."""
    if X.dtype.kind not in "iu":
        return {}
    is_large = np.abs(X.data.astype(np.float64)) >= EXACT
    columns = np.unique(X.indices[is_large]).tolist()
    return {column: origin_of(X[:, [column]].toarray()) for column in columns}


def _shift_sparse_columns(X: Matrix, origins: Encoding) -> Matrix:
    """Shift these columns of our own copy. Their zeros move too, so they are stored in full."""
    n = X.shape[0]
    columns = np.array(list(origins))
    values = [shifted(X[:, [column]].toarray(), origin) for column, origin in origins.items()]
    positions = (np.tile(np.arange(n), len(columns)), np.repeat(columns, n))
    X.data[np.isin(X.indices, columns)] = 0
    return X + sparse.csr_array((np.concatenate(values).ravel(), positions), X.shape)


def read_objects(X: Any) -> Matrix | None:
    """Return an array of the objects, or None if X is a table of numbers."""
    X = without_dictionaries(X)
    # NumPy would unpack any object that has a length and items, as a fingerprint does.
    if isinstance(X, list | tuple) and X and not isinstance(X[0], _PLAIN_ROWS):
        return _one_by_one(X)
    try:
        values = np.asarray(X)
    except ValueError:  # The objects differ in length.
        return _one_by_one(X)
    if values.ndim == 0 or not values.size:
        return None
    if values.ndim != 2:
        return values if values.dtype.kind in "biuf" else _one_by_one(X)
    if values.dtype.kind in "biufmM":
        return None
    table = np.array(X, object)
    if all(column.values.dtype.kind in "biuf" for column in read_columns(table)):
        return None
    return deepcopy(table)


def read_later_objects(X: Any, fitted: Matrix) -> Matrix | None:
    """Return new objects in the form of the fitted ones, or None if reading them as usual does so.

    Lists of one length look like a table, and a single list always does.
    """
    refuse_container(X)
    if is_frame(X) or sparse.issparse(X) or sparse.issparse(fitted):
        return None
    if isinstance(X, str) or not hasattr(X, "__len__") or not len(X):
        return None
    if fitted.ndim == 1:
        return _one_by_one(X) if fitted.dtype == object else None
    objects = read_objects(X)
    if objects is None or objects.ndim != 1 or objects.dtype != object:
        return None
    # The fit saw series of one length, which the function got as arrays.
    dtype = object if fitted.dtype == object else None
    return np.fromiter((np.asarray(series, dtype) for series in objects), object)


def _one_by_one(X: Any) -> Matrix:
    """Return a vector with a copy of each object."""
    objects = X.to_pylist() if hasattr(X, "to_pylist") else list(X)
    return np.fromiter(deepcopy(objects), object)
