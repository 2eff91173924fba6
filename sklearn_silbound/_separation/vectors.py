"""Features become vectors whose Euclidean geometry suits the metric.

The test of a gap holds for any linear projection, so the vectors need not reproduce the metric.
They only have to weigh the columns as it does, and to ignore what it ignores.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.impute import KNNImputer
from sklearn.preprocessing import normalize

from .._core.distances.points import centre_of, compacted, to_safe_scale
from .._core.distances.products import whitening_of
from .._core.types import Floats, Ints, Matrix
from .._core.validation import Data, readings_of

#: Sparse rows with more than this share of their entries stored are faster as an array.
_DENSE_SHARE = 1 / 8


class Vectors(NamedTuple):
    """One vector for each row, in a private float64 array or CSR matrix."""

    values: Matrix
    #: The column of X from which each of its columns comes. None if they stand for no column.
    sources: Ints | None
    #: The quantisation step of the rows, if they lie on a lattice whose axes are not known.
    quantum: float = 0.0
    #: A matrix by which they are yet to be multiplied. That would hide the steps of their columns.
    mixing: Floats | None = None


def vectors_of(data: Data, rows: Ints, sample: Ints) -> Vectors:
    """Return the vectors of these rows. `sample` holds positions among them from every cluster."""
    X = _in_fastest_form(data.X[rows])
    sources = np.arange(X.shape[1])
    factors = _column_factors(data)

    if data.metric == "gower":
        is_category = np.array([reading.is_category for reading in readings_of(data.encoding)])
        # Equal codes are at distance 0, which is enough to find a similar row.
        X = _filled_in(_in_ranges(X), sample)
        X, sources = _with_indicators(X, is_category)
        X = _in_fastest_form(X)
    elif data.metric == "hamming" and not sparse.issparse(X):
        X, sources = _with_indicators(X, np.ones(X.shape[1], bool))
        X = _in_fastest_form(X)
    elif data.metric == "hamming":
        X = (X != 0) * 1.0
    elif data.metric == "canberra":
        X = _in_relative_terms(X)
    elif data.metric == "jensenshannon":
        X = np.sqrt(normalize(X, "l1"))
    elif data.metric == "haversine":
        return Vectors(_on_the_sphere(X), sources=None)
    elif data.spec.family == "whitening":
        return _whitened(X, data)

    to_safe_scale(X, 1)
    if data.metric == "correlation" and not sparse.issparse(X):
        # The mean of a row that is mostly zeros is too small a part of it to matter.
        X -= np.average(X, axis=1, weights=data.params.get("w"), keepdims=True)
    if factors is not None:
        X = _times(X, factors[sources] / (factors.max() or 1))
    if data.metric in ("cosine", "correlation"):
        X = normalize(X, copy=False)
    if data.metric == "nan_euclidean":
        X = _filled_in(X - np.nan_to_num(centre_of(X)), sample)

    X, kept = compacted(X)
    return Vectors(X, sources[kept])


def _column_factors(data: Data) -> Floats | None:
    """Return the factor by which the metric's weights stretch each column."""
    if data.metric == "gower":
        return data.params["weights"]
    if "w" not in data.params:
        return None
    weights = np.asarray(data.params["w"], np.float64)
    if data.metric == "chebyshev":
        return np.sign(weights)
    if data.metric in ("euclidean", "sqeuclidean", "minkowski", "cosine", "correlation"):
        return weights ** (1 / data.params.get("p", 2))
    return weights


def _times(X: Matrix, factors: Floats) -> Matrix:
    """Multiply each column by its factor, in place."""
    if sparse.issparse(X):
        X.data *= factors[X.indices]
    else:
        X *= factors
    return X


def _in_ranges(X: Floats) -> Floats:
    """Measure each column in units of its range, in place."""
    X /= 2  # A whole range may overflow.
    X -= np.fmin.reduce(X, axis=0)
    ranges = np.fmax.reduce(X, axis=0)
    X /= np.where(ranges > 0, ranges, 1)
    return X


def _with_indicators(X: Floats, is_category: np.ndarray) -> tuple[Matrix, Ints]:
    """Replace each category by indicators, between which two levels are at distance 1.

    The result is sparse, with one entry for each of X, however many levels there are.
    """
    positions = np.zeros(X.shape, np.int32)
    widths = np.ones(X.shape[1], np.intp)
    for column in np.flatnonzero(is_category):
        levels, codes = np.unique(X[:, column], return_inverse=True)
        if len(levels) <= 2:
            X[:, column] = codes
        else:
            X[:, column] = np.sqrt(0.5)
            positions[:, column] = codes
            widths[column] = len(levels)
    positions += (widths.cumsum() - widths).astype(np.int32)
    entries = X.ravel(), positions.ravel(), np.arange(len(X) + 1) * X.shape[1]
    indicators = sparse.csr_array(entries, shape=(len(X), widths.sum()))
    indicators.eliminate_zeros()
    return indicators, np.repeat(np.arange(len(widths)), widths)


def _in_fastest_form(X: Matrix) -> Matrix:
    """Return floats, as an array unless that would be far larger than sparse rows."""
    if sparse.issparse(X) and X.nnz <= _DENSE_SHARE * X.shape[0] * X.shape[1]:
        return X.astype(np.float64, copy=False)
    return np.ascontiguousarray(X.toarray() if sparse.issparse(X) else X, np.float64)


def _in_relative_terms(X: Matrix) -> Matrix:
    """Measure each column against its typical size, since Canberra sees only ratios."""
    sizes = abs(X).mean(axis=0)
    return _times(X, 1 / np.where(sizes > 0, sizes, 1))


def _on_the_sphere(X: Floats) -> Floats:
    latitude, longitude = X.T
    radius = np.cos(latitude)
    return np.c_[radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)]


def _whitened(X: Floats, data: Data) -> Vectors:
    """Apply the factor of seuclidean, or keep that of mahalanobis for later."""
    exponents, factor = whitening_of(data)
    X = np.ldexp(X, -exponents)
    to_safe_scale(X, 1)
    factor /= np.abs(factor).max() or 1
    sources = np.arange(X.shape[1])
    if factor.ndim == 1:
        return Vectors((X - centre_of(X)) * factor, sources)
    # Under the symmetric factor, each column stays closest to what it was.
    axes, lengths, _ = np.linalg.svd(factor)
    return Vectors(X, sources, mixing=(axes * lengths) @ axes.T)


def _filled_in(X: Floats, donors: Ints) -> Floats:
    """Fill each missing value from the nearest donor that has it.

    A mean would pile rows up at one value, and a cluster's mean would draw them out of a valley.
    """
    if not np.isnan(X).any():
        return X
    return KNNImputer(n_neighbors=1, keep_empty_features=True).fit(X[donors]).transform(X)
