"""Blocks of a precomputed matrix or condensed vector, which is read in place."""

from functools import cached_property

import numpy as np

from .._base.jit import kernel
from .._base.types import Floats, Ints, Matrix
from .._validation import is_rounding
from .blocks import Source
from .screening import screen


@kernel
def _locate_condensed(i: int, columns: Ints, n: int, places: Ints) -> None:
    """Find where pdist keeps each pair. A point with itself gets some valid place."""
    for j in range(len(columns)):
        low, high = min(i, columns[j]), max(i, columns[j])
        places[j] = max(low * (2 * n - low - 3) // 2 + high - 1, 0)


class Precomputed(Source):
    """Row i of D holds the dissimilarities from point i.

    With `foreign`, the rows of D are other points than its columns.
    """

    cost = 0.6
    block_rows = 48

    def __init__(self, D: Matrix, n: int, index: Ints | None = None, foreign: bool = False) -> None:
        self.D, self.n, self.index, self.foreign = D, n, index, foreign
        self.n_targets = n if index is None else len(index)
        if D.ndim == 1 or index is not None:
            self.cost = 4.0

    def fill(self, rows: Ints, start: int, out: Floats) -> None:
        if self.D.ndim == 2 and self.index is None and (np.diff(rows) == 1).all():
            part = self.D[rows[0] : rows[-1] + 1, start : start + out.shape[1]]
            # In Fortran order each column is on a page of its own, so take a few at a time.
            step = 256 if part.strides[1] > part.strides[0] else out.shape[1]
            for left in range(0, out.shape[1], step):
                out[:, left : left + step] = part[:, left : left + step]
        else:
            self._gather(rows, np.arange(start, start + out.shape[1]), out)
        if not self.foreign:
            self.zero_own(rows, start, out)
        screen(out, rows, start, self.index, rescale=True, forgives=self._forgives)

    def _gather(self, rows: Ints, columns: Ints, out: Floats) -> None:
        if self.index is not None:
            rows, columns = self.index[rows], self.index[columns]
        places = np.empty_like(columns)
        for r, i in enumerate(rows):
            if self.D.ndim == 2:
                out[r] = self.D[i][columns]
            else:
                _locate_condensed(i, columns, self.n, places)
                out[r] = self.D[places]

    def _forgives(self, error: float) -> bool:
        return is_rounding(error, self._largest)

    @cached_property
    def _largest(self) -> Matrix:
        """Costs a pass over D, so it is asked for only when an entry is about to be refused."""
        return np.fmax.reduce(self.D, axis=None)
