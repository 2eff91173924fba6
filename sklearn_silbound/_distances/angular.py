"""Cosine and correlation distance."""

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats, Ints
from .blocks import Source


class Angular(Source):
    """Twice the cosine distance, which `chords` gives as the squared distance of unit points.

    A zero row is at cosine distance 1 from every other row.
    """

    exponent = -1

    def __init__(self, chords: Source, empty: NDArray[np.bool_]) -> None:
        self.chords = chords
        self.empty = empty if empty.any() else None
        self.n_targets, self.cost, self.uses_blas = chords.n_targets, chords.cost, chords.uses_blas
        self.block_rows, self.tile = chords.block_rows, chords.tile

    def fill(self, rows: Ints, start: int, out: Floats) -> None:
        self.chords.fill(rows, start, out)
        if self.empty is not None:
            out[self.empty[rows]] = 2.0
            out[:, np.flatnonzero(self.empty[start : start + out.shape[1]])] = 2.0
            self.zero_own(rows, start, out)
