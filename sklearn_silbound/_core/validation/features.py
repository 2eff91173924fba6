"""What a metric asks of the features: finite values, rows that it can measure, and its dtype."""

import math
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from ..types import Ints, Matrix, Metric
from .matrix import describe
from .metrics import BadRows, spec_of


def check_features(
    X: Matrix, metric: Metric, params: dict[str, Any], used: Ints | None, names: list | None
) -> Matrix:
    """Return the features as this metric reads them, or refuse them.

    Rows outside `used` may hold anything, as those that HDBSCAN labels -3 and -2 hold NaN and inf.
    `names` are those of the columns, if they have any.
    """
    if callable(metric):
        return X  # It may handle missing values. The sweep checks what it returns.
    spec = spec_of(metric)
    missing_mark = params.get("missing_values", math.nan)
    if not math.isnan(missing_mark):
        X = np.where(missing_mark == X, np.nan, X)
    _check_finite(X, used, spec.takes_nan, names)
    if spec.refuses:
        measured = X[:, params["weights"] > 0] if spec.takes_tables else X
        _refuse_rows(spec.refuses(measured), used)
    if spec.boolean and X.dtype != bool:
        message = f"Data was converted to boolean for metric {metric}"
        warnings.warn(message, DataConversionWarning, stacklevel=5)
        X = X.astype(bool)
    if "w" in params:
        _check_feature_weights(params["w"], X.shape[1])
    return X


def _check_finite(X: Matrix, used: Ints | None, takes_nan: bool, names: list | None) -> None:
    values = X.data if sparse.issparse(X) else X
    good = ~np.isinf(values) if takes_nan else np.isfinite(values)
    if good.all():
        return
    if sparse.issparse(X):
        rows, columns = (axis[~good] for axis in X.tocoo().coords)
    else:
        rows, columns = np.nonzero(~good)
    if used is not None:
        in_use = np.isin(rows, used)
        rows = rows[in_use]
        columns = columns[in_use]
    if not len(rows):
        return
    row = rows[0]
    column = int(columns[0])
    name = column if names is None else names[column]
    raise ValueError(
        f"Input X contains {describe(X[row, column])} in row {row}, column {name!r}. Drop or "
        "impute it. The metrics 'gower' and 'nan_euclidean' accept missing values."
    )


def _refuse_rows(bad: BadRows, used: Ints | None) -> None:
    rows = np.flatnonzero(bad.flags) if used is None else used[bad.flags[used]]
    if len(rows):
        raise ValueError(bad.message.format(row=rows[0]))


def _check_feature_weights(given: Any, n_features: int) -> None:
    w = np.asarray(given, np.float64)
    if w.shape != (n_features,) or not (np.isfinite(w).all() and w.min() >= 0):
        raise ValueError(
            f"w must hold a finite weight of 0 or more for each of the {n_features} features, "
            f"got {w}."
        )
