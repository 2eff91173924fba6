"""Cosine and correlation distance: half the squared distance between rows of unit length.

For unit vectors, |x - y|^2 / 2 = 1 - x.y. SciPy and scikit-learn take the right side, which loses
all its digits between rows that are nearly parallel. The left side keeps them, and lets these
metrics use the Euclidean block makers. Correlation is the cosine of rows less their means.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..types import Floats, Ints, Matrix
from ..validation import Data
from .blocks import BlockMaker, Distances
from .named import plain_maker
from .points import Scale, as_floats, compacted, selected

#: Rounding a row's entries, and dividing them by its length, turns it by at most this angle.
_ROUNDING_ANGLE = 8 * float(np.finfo(np.float64).eps)
#: Under correlation, sparse rows that store over this share of their entries are made dense.
_DENSE_SHARE = 1 / 8
#: Blocks hold squared distances between unit vectors, which are twice the metric.
_HALVED = Scale((-1,))
#: Cosine distance 1, on the scale of the blocks.
_RIGHT_ANGLE = 2.0


def zero_rows(points: Matrix) -> NDArray[np.bool_]:
    """Flag the rows that have no direction."""
    if sparse.issparse(points):
        return np.diff(points.indptr) == 0
    return ~points.any(axis=1)


class WithZeroRows(BlockMaker):
    """Puts a zero row at cosine distance 1 from every other row, as scikit-learn does.

    `chords` makes the squared distances between the other rows.
    """

    zero_diagonal = False

    def __init__(self, chords: BlockMaker) -> None:
        self.chords = chords
        self.plain = chords.plain
        self.cost = chords.cost
        self.uses_blas = chords.uses_blas
        self.threaded = chords.threaded
        self.block_rows = chords.block_rows
        self.tile = chords.tile

    def arrange(self, targets: Matrix) -> Any:
        return self.chords.arrange(targets), zero_rows(targets)

    def fill(self, points: Matrix, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        layout, is_zero = targets
        self.chords.fill(points, rows, layout, start, out)
        out[zero_rows(points[rows])] = _RIGHT_ANGLE
        out[:, np.flatnonzero(is_zero[start : start + out.shape[1]])] = _RIGHT_ANGLE


class _SparseCorrelation(BlockMaker):
    """Correlation between sparse rows, which would become dense if they were centred.

    Centring removes a row's part along the unit vector of a `constant` row. So that part is taken
    out of each squared difference instead. The difference of two sparse rows is sparse, so the
    part is small and the subtraction does not cancel.
    """

    def __init__(self, chords: BlockMaker, constant: Floats | float) -> None:
        self.chords = chords
        self.constant = constant
        self.cost = chords.cost + 2
        self.tile = chords.tile

    def arrange(self, targets: Matrix) -> Any:
        return self.chords.arrange(targets), _along(targets, self.constant)

    def fill(self, points: Matrix, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        layout, target_parts = targets
        self.chords.fill(points, rows, layout, start, out)
        row_parts = _along(points[rows], self.constant)
        out -= (row_parts[:, None] - target_parts[start : start + out.shape[1]]) ** 2
        np.maximum(out, 0, out=out)


def _along(points: Matrix, direction: Floats | float) -> Floats:
    """Project sparse rows on a unit vector. A number stands for one with all entries equal."""
    if np.ndim(direction) == 0:
        return points.sum(axis=1) * direction
    return points @ direction


def prepare(data: Data) -> Distances:
    """Prepare cosine or correlation distance."""
    points = as_floats(selected(data))
    n, n_features = points.shape
    w = data.params.get("w")
    centred = data.metric == "correlation"
    if centred and sparse.issparse(points) and points.nnz > _DENSE_SHARE * n * n_features:
        points = points.toarray()
    centred_now = centred and not sparse.issparse(points)
    points, columns = compacted(points)

    _divide_rows(points, _powers_of_two(points))
    if centred_now:
        points -= points[:, :1].copy()  # Exact for a large offset, where the mean is not.
        points -= np.average(points, axis=1, weights=w, keepdims=True)
    if w is not None:
        _multiply_columns(points, np.sqrt(np.asarray(w)[columns] / np.max(w)))

    squared_lengths = _squared_lengths(points)
    constant = None
    if centred and not centred_now:
        constant = n_features**-0.5 if w is None else np.sqrt(np.asarray(w)[columns] / np.sum(w))
        squared_lengths = np.maximum(squared_lengths - _along(points, constant) ** 2, 0)
    lengths = np.sqrt(squared_lengths)
    lengths[lengths == 0] = 1.0
    _divide_rows(points, lengths)

    angles = np.full(n, _ROUNDING_ANGLE)
    if centred_now:  # Centring shortens a row, but not the rounding errors in it.
        angles *= np.sqrt(n_features) / lengths
    points = _merge_parallel_rows(points, angles)

    maker = plain_maker(points, "sqeuclidean")
    if constant is not None:
        maker = _SparseCorrelation(maker, constant)
    if not squared_lengths.all():
        maker = WithZeroRows(maker)
    return Distances.of(points, maker, _HALVED)


def _powers_of_two(points: Matrix) -> Floats:
    """Return a divisor for each row that is exact, and keeps its squares in range."""
    if sparse.issparse(points):
        tops = _reduce_rows(np.maximum, points, np.abs(points.data))
    else:
        tops = np.abs(points).max(axis=1)
    _, exponents = np.frexp(tops)
    return np.ldexp(0.5, exponents)


def _divide_rows(points: Matrix, divisors: Floats) -> None:
    if sparse.issparse(points):
        points.data /= np.repeat(divisors, np.diff(points.indptr))
    else:
        points /= divisors[:, None]


def _multiply_columns(points: Matrix, factors: Floats) -> None:
    if sparse.issparse(points):
        points.data *= factors[points.indices]
        points.eliminate_zeros()
    else:
        points *= factors


def _squared_lengths(points: Matrix) -> Floats:
    if sparse.issparse(points):
        return _reduce_rows(np.add, points, points.data**2)
    return np.einsum("ij,ij->i", points, points)


def _reduce_rows(operation: np.ufunc, points: Matrix, values: Floats) -> Floats:
    """Reduce a value for each stored entry to one for each row, without another sparse matrix."""
    results = np.zeros(points.shape[0])
    is_filled = ~zero_rows(points)
    results[is_filled] = operation.reduceat(values, points.indptr[:-1][is_filled])
    return results


def _merge_parallel_rows(points: Matrix, angles: Floats) -> Matrix:
    """Make rows equal that only rounding tells apart, or it would pass for structure.

    `angles` says how far rounding may have turned each row.
    """
    # Such rows are next to each other in the order of their projections on any one direction.
    heights = _heights(points)
    order = np.argsort(heights)
    slack = angles[order[1:]] + angles[order[:-1]]
    direction_length = np.sqrt(points.shape[1])
    close = np.flatnonzero(np.diff(heights[order]) <= slack * direction_length)
    if not len(close):
        return points

    steps = points[order[close + 1]] - points[order[close]]
    repeats = 1 + close[_squared_lengths(steps) <= slack[close] ** 2]
    # In that order, each row that repeats the one before it takes the first row of their run.
    run_starts = np.arange(len(order))
    run_starts[repeats] = 0
    run_starts = np.maximum.accumulate(run_starts)
    source = np.empty_like(order)
    source[order] = order[run_starts]
    return points[source]


def _heights(points: Matrix) -> Floats:
    """Project the rows on (sin 1, sin 2, ...), a direction that no data favours."""
    direction = np.sin(np.arange(1.0, points.shape[1] + 1))
    if sparse.issparse(points):
        return points @ direction
    return np.einsum("ij,j->i", points, direction)
