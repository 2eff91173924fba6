"""What a metric asks of the features."""

import math
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from ..types import Ints, Matrix, Metric
from .matrix import describe
from .metrics import spec_of


def check_features(
    X: Matrix, metric: Metric, params: dict[str, Any], used: Ints | None, names: list | None
) -> Matrix:
    """Return the features as this metric reads them, or refuse them.

    Rows outside `used` may hold anything, as those that HDBSCAN labels -3 and -2 hold NaN and inf.
    """
    if callable(metric):
        return X  # It may handle missing values. The sweep checks what it returns.
    spec = spec_of(metric)
    if not math.isnan(params.get("missing_values", math.nan)):
        X = np.where(params["missing_values"] == X, np.nan, X)
    _check_finite(X, used, spec.takes_nan, names)
    if spec.refuses:
        bad, message = spec.refuses(X[:, params["weights"] > 0] if spec.takes_tables else X)
        if len(rows := np.flatnonzero(bad) if used is None else used[bad[used]]):
            raise ValueError(message.format(rows[0]))
    if spec.boolean and X.dtype != bool:
        message = f"Data was converted to boolean for metric {metric}"
        warnings.warn(message, DataConversionWarning, stacklevel=5)
        X = X.astype(bool)
    if "w" in params:
        w = np.asarray(params["w"], np.float64)
        if w.shape != X.shape[1:] or not (np.isfinite(w).all() and w.min() >= 0):
            raise ValueError(
                f"w must hold a finite weight of 0 or more for each of the {X.shape[1]} features, "
                f"got {w}."
            )
    return X


def _check_finite(X: Matrix, used: Ints | None, takes_nan: bool, names: list | None) -> None:
    values = X.data if sparse.issparse(X) else X
    good = ~np.isinf(values) if takes_nan else np.isfinite(values)
    if good.all():
        return
    rows, columns = (
        (axis[~good] for axis in X.tocoo().coords) if values.ndim == 1 else np.where(~good)
    )
    wanted = np.ones(len(rows), bool) if used is None else np.isin(rows, used)
    if wanted.any():
        row, column = rows[wanted][0], columns[wanted][0]
        name = int(column) if names is None else names[column]
        raise ValueError(
            f"Input X contains {describe(X[row, column])} in row {row}, column {name!r}. Drop or "
            "impute it. The metrics 'gower' and 'nan_euclidean' accept missing values."
        )
