"""What every source of distance blocks provides."""

from abc import ABC, abstractmethod

import numpy as np

from .._base.types import Floats, Ints


class Source(ABC):
    """Distances from any of its points to the first `n_targets` of them.

    Blocks are finite, non-negative and safe to sum. They are right up to a positive factor, which
    no silhouette sees. For a matrix or a callable, which are only ever read by whole rows, the
    factor may differ between rows.
    """

    n_targets: int
    #: A rough time for one pair in nanoseconds, from which blocks and tasks are sized.
    cost = 3.0
    #: The number of rows from which a full-width block is made efficiently.
    block_rows = 32
    #: The best shape for a block of any width.
    tile = (128, 512)
    uses_blas = False
    #: True distances are those of a block times 2 ** exponent, unless a row's are extreme.
    exponent = 0

    @abstractmethod
    def fill(self, rows: Ints, start: int, out: Floats) -> None:
        """Set out[r, j] to the distance from point rows[r] to target start + j."""

    def zero_own(self, rows: Ints, start: int, out: Floats) -> None:
        """Drop each point's distance to itself, which not every metric makes zero."""
        columns = rows - start
        inside = np.flatnonzero((columns >= 0) & (columns < out.shape[1]))
        out[inside, columns[inside]] = 0.0
