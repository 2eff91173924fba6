"""Blocks of a precomputed matrix or condensed vector, which is read in place."""

from typing import Any

import numpy as np

from ..jit import kernel
from ..types import Floats, Ints, Matrix
from ..validation import Data, count_points, judge_entries
from .blocks import BlockMaker, Distances
from .screening import Screen

_NARROW = 1024


@kernel
def _locate_condensed(i: int, columns: Ints, n: int, positions: Ints) -> None:
    """Find where pdist keeps each pair. A point with itself gets some valid position."""
    for j in range(len(columns)):
        low, high = min(i, columns[j]), max(i, columns[j])
        positions[j] = max(low * (2 * n - low - 3) // 2 + high - 1, 0)


def _is_run(index: Ints) -> bool:
    return bool((index[1:] - index[:-1] == 1).all())


class Stored(BlockMaker):
    """Reads distances from a matrix. Its points are row numbers, and its targets column numbers."""

    cost = 0.6
    block_rows = 48

    def __init__(self, D: Matrix, screen: Screen | None) -> None:
        self.D, self.screen, self.zero_diagonal = D, screen, screen is None

    def arrange(self, targets: Ints) -> Any:
        return targets, _is_run(targets)

    def fill(self, points: Ints, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        D, rows, (columns, in_order) = self.D, points[rows], targets
        columns = columns[start : start + out.shape[1]]
        if D.ndim == 1:
            n, positions = count_points(D), np.empty_like(columns)
            for r, i in enumerate(rows):
                _locate_condensed(i, columns, n, positions)
                out[r] = D[positions]
                out[r, columns == i] = 0.0
        elif in_order and _is_run(rows):
            part = D[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            # In Fortran order each column is on a page of its own, so take a few at a time.
            step = 256 if part.strides[1] > part.strides[0] else out.shape[1]
            for left in range(0, out.shape[1], step):
                out[:, left : left + step] = part[:, left : left + step]
        elif len(columns) < _NARROW:
            out[:] = D[rows[:, None], columns]
        else:
            for r, i in enumerate(rows):
                out[r] = D[i][columns]

    def to_themselves(self, points: Ints) -> Floats:
        return np.zeros(len(points))  # Validation has seen that the diagonal holds only rounding.


def stored_matrix(D: Floats) -> Distances:
    """Return the distances in a matrix of our own, which needs no check."""
    return Distances.of(np.arange(len(D)), Stored(D, None))


def prepare(data: Data) -> Distances:
    """Prepare a matrix, whose row i holds the dissimilarities from point i."""
    return read_matrix(data.X, np.arange(data.n) if data.index is None else data.index)


def read_matrix(D: Matrix, rows: Ints) -> Distances:
    """Return the distances in these rows of the caller's matrix."""
    screen = Screen.for_typical(*judge_entries(D))
    maker = Stored(D, screen)
    if D.ndim == 1 or len(rows) < len(D):
        maker.cost = 4.0
    return Distances.of(rows, maker, screen.scale)
