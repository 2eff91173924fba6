"""Distances from |x - y|^2 = |x|^2 + |y|^2 - 2 x.y, repaired wherever that cancels.

One matrix product gives x.y for a whole block, which is by far the fastest way for many features.
scikit-learn stops there, and so loses the digits of points that are close to each other and far
from the origin. Here the points are centred first, and each pair whose result is still small beside
its terms is computed again from direct differences.

seuclidean and mahalanobis are the length of a difference times a fixed factor. With F F' equal to
the inverse covariance VI, the Mahalanobis distance is |(x - y) F|. For seuclidean, F is diagonal.
So both take one matrix product for a block, where SciPy multiplies by VI for every pair. SciPy
would also estimate the covariance anew from each block that it is given.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..jit import kernel, summing_kernel
from ..threads import product, single_blas
from ..types import Floats, Ints
from ..validation import Data, Weights
from .blocks import BlockMaker, Distances
from .points import as_floats, centre_of, selected, to_safe_scale

#: A result under this share of the terms that made it has lost 12 bits or more, and is redone.
_CANCELLED = 2.0**-12
#: Cancelled results are counted in stretches of this length, and sought only where there are any.
_STRETCH = 256
#: The list of cancelled pairs has room for about this many.
_MOST_PAIRS = 2**18

#: Entries of a block, each as its row and its column.
Pairs = NDArray[np.int32]

#: Fitted columns are scaled to this exponent, so that small values beside a huge one survive.
_HIGH = 900
# Limits on eigenvalues, as shares of the largest.
#: A covariance with one under this is singular, as far as rounding lets us tell.
_SINGULAR = 1e-13
#: In a given VI, which may be singular, one under this is a rounded 0.
_ZERO = 1e-15
#: One this far below 0 cannot come from rounding, even in single precision.
_NEGATIVE = 1e-7


@kernel
def _finish(out: Floats, row_norms: Floats, column_norms: Floats, root: bool, pairs: Pairs) -> int:
    """Turn the products in `out` into squared distances, or with `root` into distances.

    The norms are squared ones. The entries that cancelled go to the start of `pairs`, and their
    number is returned.
    """
    n_listed = 0
    for r in range(len(out)):
        for begin in range(0, out.shape[1], _STRETCH):
            values = out[r, begin : begin + _STRETCH]
            norms = column_norms[begin:]
            own_norm = row_norms[r]
            # This loop only marks and counts, so that it has no branch and vectorises.
            n_cancelled = 0
            for j in range(len(values)):
                both_norms = own_norm + norms[j]
                square = both_norms - 2.0 * values[j]
                cancelled = square < _CANCELLED * both_norms
                n_cancelled += cancelled
                values[j] = -1.0 if cancelled else (math.sqrt(square) if root else square)
            # Each entry is written to the list, and stays there only if it was marked.
            n_wanted = n_listed + n_cancelled
            j = 0
            while n_listed < n_wanted:
                pairs[n_listed, 0] = r
                pairs[n_listed, 1] = begin + j
                n_listed += values[j] < 0
                j += 1
    return n_listed


def cancelled_pairs(
    out: Floats, row_norms: Floats, column_norms: Floats, root: bool
) -> Iterator[tuple[slice, Pairs]]:
    """Turn products into distances a few rows at a time. Yield those rows and the pairs to redo."""
    step = max(1, min(_MOST_PAIRS // out.shape[1], len(out) // 2))
    pairs = np.empty((out[:step].size, 2), np.int32)
    for top in range(0, len(out), step):
        part = slice(top, top + step)
        n_pairs = _finish(out[part], row_norms[part], column_norms, root, pairs)
        yield part, pairs[:n_pairs]


@summing_kernel
def _redo(
    points: Floats,
    rows: Ints,
    targets: Floats,
    factor: Floats,
    root: bool,
    pairs: Pairs,
    out: Floats,
) -> None:
    """For each (r, j) in `pairs`, set out[r, j] to |F (points[rows[r]] - targets[j])|^2.

    `root` asks for its root. `factor` is F. If it has one row, that is the diagonal of F.
    """
    n_features = points.shape[1]
    for pair in range(len(pairs)):
        # With unsigned indices, Numba leaves out its check for negative ones.
        r = np.uint64(pairs[pair, 0])
        j = np.uint64(pairs[pair, 1])
        i = np.uint64(rows[r])
        total = 0.0
        if len(factor) == 1:
            for f in range(n_features):
                total += (factor[0, f] * (points[i, f] - targets[j, f])) ** 2
        else:
            # Most such pairs are a point with itself or its twin, and need no product.
            apart = 0.0
            for f in range(n_features):
                apart += abs(points[i, f] - targets[j, f])
            if apart:
                for axis in range(len(factor)):
                    along_axis = 0.0
                    for f in range(n_features):
                        along_axis += factor[axis, f] * (points[i, f] - targets[j, f])
                    total += along_axis * along_axis
        out[r, j] = math.sqrt(total) if root else total


@summing_kernel
def _centre(points: Floats, rows: Ints, centre: Floats, stretches: Floats, out: Floats) -> Floats:
    """Set out[r] to (points[rows[r]] - centre) * stretches, and return the squared norms."""
    squared_norms = np.empty(len(rows))
    for r in range(len(rows)):
        point = points[rows[r]]
        total = 0.0
        for f in range(len(point)):
            value = (point[f] - centre[f]) * stretches[f]
            out[r, f] = value
            total += value * value
        squared_norms[r] = total
    return squared_norms


class _Arranged(NamedTuple):
    """Points in the two forms that are needed."""

    #: As they were given, for direct differences.
    original: Floats
    #: Less the centre and times the factor, for the product.
    centred: Floats
    squared_norms: Floats


class DenseProducts(BlockMaker):
    """|(x - y) F| if `root` is set, or else its square, by one matrix product of centred points.

    `factor` is F if it is a matrix, or else F's diagonal. None stands for the identity.
    """

    uses_blas = True
    threaded = True

    def __init__(self, centre: Floats, root: bool, factor: Floats | None = None) -> None:
        self.centre = centre
        self.root = root
        self.factor = factor
        n_features = len(centre)
        if factor is None:
            self.factor_rows = np.ones((1, n_features))
        else:
            self.factor_rows = np.atleast_2d(factor.T).copy()
        self.cost = 0.6 + n_features / 32
        # A product reads all targets once for each block, so wider points need taller blocks.
        self.block_rows = min(max(n_features, 64), 256)

    def arrange(self, targets: Floats) -> _Arranged:
        return _Arranged(targets, *self._centred(targets, np.arange(len(targets))))

    def fill(self, points: Floats, rows: Ints, targets: _Arranged, start: int, out: Floats) -> None:
        centred, squared_norms = self._centred(points, rows)
        columns = slice(start, start + out.shape[1])
        product(centred, targets.centred[columns], out)
        originals = targets.original[columns]
        norms = targets.squared_norms[columns]
        for part, pairs in cancelled_pairs(out, squared_norms, norms, self.root):
            _redo(points, rows[part], originals, self.factor_rows, self.root, pairs, out[part])

    def _centred(self, points: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """Return some points less the centre and times the factor, and their squared norms."""
        centred = np.empty((len(rows), len(self.centre)))
        if self.factor is None or self.factor.ndim == 1:
            return centred, _centre(points, rows, self.centre, self.factor_rows[0], centred)
        _centre(points, rows, self.centre, np.ones(len(self.centre)), centred)
        mixed = centred @ self.factor_rows.T
        return mixed, np.einsum("ij,ij->i", mixed, mixed)


@single_blas()
def whitening_of(data: Data) -> tuple[Any, Floats]:
    """Return the exponent of 2 by which to divide each column, and the factor F after that.

    What is not given comes from X's reference rows, in use or not.
    """
    metric = str(data.metric)
    if data.params:
        return 0, _given_factor(data.params, data.X.shape[1], metric)
    # A fitted factor undoes any scaling of a column, so each may get its own safe scale.
    reference, weights = data.reference()
    reference = as_floats(reference)
    _, exponents = np.frexp(np.abs(reference).max(axis=0))
    np.ldexp(reference, -exponents, out=reference)
    return exponents, _fitted_factor(reference, weights, metric)


def prepare_whitened(data: Data) -> Distances:
    """Prepare either metric."""
    points = as_floats(selected(data))
    column_exponents, factor = whitening_of(data)
    exponent = 0 if data.params else -_HIGH
    np.ldexp(points, -exponent - column_exponents, out=points)
    # A factor under 1 keeps the points at their safe scale.
    _, factor_exponent = math.frexp(np.abs(factor).max())
    factor = np.ldexp(factor, -factor_exponent)
    scale = to_safe_scale(points, degree=1).times(exponent + factor_exponent)
    return Distances.of(points, DenseProducts(centre_of(points), root=True, factor=factor), scale)


def _given_factor(params: dict[str, Any], n_features: int, metric: str) -> Floats:
    """Return the factor from the caller's variances or covariance V, or from its inverse VI."""
    name = "VI" if "VI" in params else "V"
    if metric == "seuclidean":
        variances = np.array(params[name], np.float64, ndmin=1)
        is_positive = np.isfinite(variances) & (variances > 0)
        if variances.shape != (n_features,) or not is_positive.all():
            raise ValueError(
                f"{name} must have shape {(n_features,)} and positive entries, got {variances}."
            )
        return 1 / np.sqrt(variances)
    shape = (n_features, n_features)
    matrix = np.array(params[name], np.float64, ndmin=2)
    if matrix.shape != shape or not np.isfinite(matrix).all():
        raise ValueError(f"{name} must have shape {shape} and finite entries, got {matrix}.")
    # A quadratic form sees only the symmetric part of its matrix.
    return _root(matrix / 2 + matrix.T / 2, name, invert=name == "V")


def _fitted_factor(X: Floats, weights: Weights, metric: str) -> Floats:
    """Return the factor from the weighted covariance of X, which is overwritten."""
    X -= centre_of(X)  # Exact for a large offset, where the mean is not.
    X -= np.average(X, axis=0, weights=weights.given)
    X *= np.sqrt(weights.values)[:, None]
    # The mean costs one point's weight, which without weights gives the usual n - 1.
    freedom = weights.total - weights.mean(weights.own)
    variances = np.einsum("ij,ij->j", X, X) / freedom
    if not variances.all():
        parameter = "V" if metric == "seuclidean" else "VI"
        raise ValueError(
            f"X is constant in column {variances.argmin()}, and {metric} divides by its "
            f"variance. Drop the column or pass {parameter}."
        )
    if metric == "seuclidean":
        return 1 / np.sqrt(variances)
    return _root(X.T @ X / freedom, "The covariance matrix of X", invert=True)


def _root(matrix: Floats, name: str, invert: bool) -> Floats:
    """Return F with F F' equal to a symmetric matrix, or to its inverse."""
    # With a diagonal of ones, the eigenvalues do not depend on the columns' units.
    sizes = np.sqrt(np.abs(matrix.diagonal()))
    sizes[sizes == 0] = 1.0
    values, vectors = np.linalg.eigh(matrix / sizes / sizes[:, None])
    largest = np.abs(values).max()
    if values[0] < -_NEGATIVE * largest:
        raise ValueError(f"{name} is not positive semi-definite, so it gives no distance.")
    if not invert:
        values[values <= _ZERO * largest] = 0.0
        return sizes[:, None] * vectors * np.sqrt(values)
    if values[0] <= _SINGULAR * largest:
        raise ValueError(
            f"{name} is singular, so mahalanobis is undefined. Drop the columns that depend on "
            "others, or pass VI."
        )
    return vectors / np.sqrt(values) / sizes[:, None]
