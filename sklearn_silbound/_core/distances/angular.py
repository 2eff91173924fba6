"""Cosine and correlation distance: half the squared distance between rows of unit length."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..types import Floats, Ints, Matrix
from ..validation import Data
from .blocks import BlockMaker, Distances
from .minkowski import plain_maker
from .points import as_floats, compacted, selected
from .scaling import Scale

_EPSILON = float(np.finfo(np.float64).eps)


def zero_rows(points: Matrix) -> NDArray[np.bool_]:
    """Flag the rows that have no direction."""
    return np.diff(points.indptr) == 0 if sparse.issparse(points) else ~points.any(axis=1)


class WithZeroRows(BlockMaker):
    """Puts a zero row at cosine distance 1 from every other row."""

    zero_diagonal = False

    def __init__(self, chords: BlockMaker) -> None:
        self.chords, self.plain = chords, chords.plain
        self.cost, self.uses_blas = chords.cost, chords.uses_blas
        self.block_rows, self.tile = chords.block_rows, chords.tile

    def arrange(self, targets: Matrix) -> Any:
        return self.chords.arrange(targets), zero_rows(targets)

    def fill(self, points: Matrix, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        layout, empty = targets
        self.chords.fill(points, rows, layout, start, out)
        out[zero_rows(points[rows])] = 2.0
        out[:, np.flatnonzero(empty[start : start + out.shape[1]])] = 2.0


class _Uncentred(BlockMaker):
    """Correlation between sparse rows, whose means are taken out of each difference instead.

    The difference of two sparse rows is sparse, so its mean is a small part of it.
    """

    def __init__(self, chords: BlockMaker, constant: Floats | float) -> None:
        self.chords, self.constant = chords, constant
        self.cost, self.tile = chords.cost + 2, chords.tile

    def arrange(self, targets: Matrix) -> Any:
        return self.chords.arrange(targets), _along(targets, self.constant)

    def fill(self, points: Matrix, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        layout, means = targets
        self.chords.fill(points, rows, layout, start, out)
        out -= (_along(points[rows], self.constant)[:, None] - means[start:][: out.shape[1]]) ** 2
        np.maximum(out, 0, out=out)


def _along(points: Matrix, direction: Floats | float) -> Floats:
    """Project sparse rows on a unit vector. A number stands for one with all entries equal."""
    return points.sum(axis=1) * direction if np.ndim(direction) == 0 else points @ direction


def prepare(data: Data) -> Distances:
    """Prepare cosine or correlation distance."""
    points, w = as_floats(selected(data)), data.params.get("w")
    centred, (n, d) = data.metric == "correlation", points.shape
    if centred and sparse.issparse(points) and 8 * points.nnz > n * d:
        points = points.toarray()
    points, columns = compacted(points)
    _divide_rows(points, _powers_of_two(points))
    if centred and not sparse.issparse(points):
        points -= points[:, :1].copy()  # Exact for a large offset, where the mean is not.
        points -= np.average(points, axis=1, weights=w, keepdims=True)
    if w is not None and sparse.issparse(points):
        points.data *= np.sqrt(np.asarray(w)[columns] / np.max(w))[points.indices]
        points.eliminate_zeros()
    elif w is not None:
        points *= np.sqrt(np.asarray(w) / np.max(w))
    squares, constant = _row_products(points, points), None
    if centred and sparse.issparse(points):
        constant = d**-0.5 if w is None else np.sqrt(np.asarray(w)[columns] / np.sum(w))
        squares = np.maximum(squares - _along(points, constant) ** 2, 0)
    lengths = np.sqrt(squares) + (squares == 0)
    _divide_rows(points, lengths)
    # Rounding a row's entries turns it by this much. Centring magnifies that.
    magnified = centred and constant is None
    points = _merge_parallel_rows(
        points, 8 * _EPSILON * (np.sqrt(d) / lengths if magnified else np.ones(n))
    )
    maker = plain_maker(points, "sqeuclidean")
    if constant is not None:
        maker = _Uncentred(maker, constant)
    return Distances.of(points, maker if squares.all() else WithZeroRows(maker), Scale((-1,)))


def _powers_of_two(points: Matrix) -> Floats:
    """Return a divisor for each row that is exact, and keeps its squares in range."""
    top = abs(points).max(axis=1)
    return np.ldexp(0.5, np.frexp(top.toarray().ravel() if sparse.issparse(top) else top)[1])


def _divide_rows(points: Matrix, divisors: Floats) -> None:
    if sparse.issparse(points):
        points.data /= np.repeat(divisors, np.diff(points.indptr))
    else:
        points /= divisors[:, None]


def _row_products(A: Matrix, B: Matrix) -> Floats:
    return A.multiply(B).sum(axis=1) if sparse.issparse(A) else np.einsum("ij,ij->i", A, B)


def _merge_parallel_rows(points: Matrix, blur: Floats) -> Matrix:
    """Make rows equal that only rounding tells apart, or it would pass for structure.

    Such rows are next to each other in the order of their projections on one direction.
    """
    if sparse.issparse(points):
        entries = points.data * np.sin(points.indices + 1.0), points.indices, points.indptr
        heights = sparse.csr_array(entries, points.shape).sum(axis=1)
    else:
        heights = np.einsum("ij,j->i", points, np.sin(np.arange(1.0, points.shape[1] + 1)))
    order = np.argsort(heights)
    slack = blur[order[1:]] + blur[order[:-1]]
    close = np.flatnonzero(np.diff(heights[order]) <= slack * np.sqrt(points.shape[1]))
    if not len(close):
        return points
    steps = points[order[close + 1]] - points[order[close]]
    source = np.arange(len(order))
    source[1 + close[_row_products(steps, steps) <= slack[close] ** 2]] = 0
    source[order] = order[np.maximum.accumulate(source)]
    return points[source]
