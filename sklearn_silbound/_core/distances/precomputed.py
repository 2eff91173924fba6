"""Blocks of a precomputed matrix or condensed vector, which is read in place.

The matrix may fill most of the memory, or be mapped from a file. So it is never copied, converted
or checked as a whole: each block is copied out as float64, and screened then.
"""

from typing import NamedTuple

import numpy as np

from ..types import Floats, Ints, Matrix
from ..validation import Data, count_points, judge_entries
from .blocks import BlockMaker, Distances, Screen

#: Under this many columns, one indexing of the whole block beats a Python loop over its rows.
_NARROW = 1024
#: In Fortran order each column is on a page of its own, so only this many are read at a time.
_FORTRAN_COLUMNS = 256
#: Nanoseconds for an entry that is picked out, and not copied with its neighbours.
_SCATTERED_COST = 4.0


def _is_run(index: Ints) -> bool:
    """Tell whether the numbers are consecutive, so that a slice can stand for them."""
    return bool((index[1:] - index[:-1] == 1).all())


class _Columns(NamedTuple):
    numbers: Ints
    is_run: bool


class MatrixReader(BlockMaker):
    """Reads distances from a matrix. Its points are row numbers, and its targets column numbers.

    A matrix of our own has no `screen`.
    """

    cost = 0.6
    block_rows = 48

    def __init__(self, D: Matrix, screen: Screen | None) -> None:
        self.D = D
        self.screen = screen
        self.zero_diagonal = screen is None

    def arrange(self, targets: Ints) -> _Columns:
        return _Columns(targets, _is_run(targets))

    def fill(self, points: Ints, rows: Ints, targets: _Columns, start: int, out: Floats) -> None:
        rows = points[rows]
        columns = targets.numbers[start : start + out.shape[1]]
        if self.D.ndim == 1:
            self._fill_from_condensed(rows, columns, out)
        elif targets.is_run and _is_run(rows):
            _copy(self.D[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], out)
        elif len(columns) < _NARROW:
            out[:] = self.D[rows[:, None], columns]
        else:
            wanted = slice(columns[0], columns[-1] + 1) if targets.is_run else columns
            for r, i in enumerate(rows):
                out[r] = self.D[i][wanted]

    def _fill_from_condensed(self, rows: Ints, columns: Ints, out: Floats) -> None:
        n = count_points(self.D)
        for r, i in enumerate(rows):
            # This is where `pdist` keeps a pair. A point with itself gets some valid position.
            low = np.minimum(i, columns)
            out[r] = self.D[low * (2 * n - low - 3) // 2 + np.maximum(i, columns) - 1]
            out[r, columns == i] = 0.0

    def to_themselves(self, points: Ints) -> Floats:
        return np.zeros(len(points))  # Validation has seen that the diagonal holds only rounding.


def _copy(part: Matrix, out: Floats) -> None:
    is_fortran = part.strides[1] > part.strides[0]
    step = _FORTRAN_COLUMNS if is_fortran else out.shape[1]
    for left in range(0, out.shape[1], step):
        out[:, left : left + step] = part[:, left : left + step]


def prepare(data: Data) -> Distances:
    """Prepare a matrix, whose row i holds the dissimilarities from point i."""
    rows = np.arange(data.n) if data.index is None else data.index
    return read_matrix(data.X, rows)


def read_matrix(D: Matrix, rows: Ints) -> Distances:
    """Return the distances in these rows of the caller's matrix."""
    screen = Screen.for_typical(*judge_entries(D))
    maker = MatrixReader(D, screen)
    if D.ndim == 1 or len(rows) < len(D):
        maker.cost = _SCATTERED_COST
    return Distances.of(rows, maker, screen.scale)
