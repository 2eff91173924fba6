"""Rules that every row of the data obeys, and that the draws must obey too.

Unit embeddings have one length, shares have one sum, and a one-hot block has one 1. A draw that
breaks such a rule fills more dimensions than the data, and so scores lower without any clusters.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.types import Floats

#: Sums or lengths that differ by less than this share of the rows' size are equal. Shares that
#: were saved with three decimals pass.
_TOLERANCE = 5e-3
#: Two columns with one sum or length lie on a line or a circle, and one has no freedom at all.
_LEAST_COLUMNS = 2


class RowTotals(NamedTuple):
    """The sum and the length that all rows share. None stands for one that varies."""

    total: float | None = None
    length: float | None = None
    #: Whether the rows are shares of their total, none of which is negative.
    are_shares: bool = False

    @classmethod
    def of(cls, values: Floats) -> "RowTotals":
        if values.shape[1] < _LEAST_COLUMNS or np.isnan(values).any():
            return cls()
        sums = values.sum(axis=1)
        lengths = np.linalg.norm(values, axis=1)
        # The tolerance follows the spread, since far from the origin any cloud has one length.
        spread = np.linalg.norm(values - values.mean(axis=0), axis=1).mean()
        has_total = np.ptp(sums) < _TOLERANCE * spread
        has_length = np.ptp(lengths) < _TOLERANCE * spread
        return cls(
            total=sums.mean() if has_total else None,
            length=lengths.mean() if has_length else None,
            are_shares=bool(has_total and values.min() >= 0),
        )

    def impose(self, drawn: Floats) -> Floats:
        if self.are_shares:
            drawn = drawn.clip(min=0)
            drawn = _scaled_to(self.total, drawn, drawn.sum(axis=1))
        elif self.total is not None:
            drawn = drawn + (self.total - drawn.sum(axis=1, keepdims=True)) / drawn.shape[1]
        if self.length is not None:
            drawn = _scaled_to(self.length, drawn, np.linalg.norm(drawn, axis=1))
        return drawn


def _scaled_to(wanted: float | None, rows: Floats, sizes: Floats) -> Floats:
    return rows * (wanted / np.where(sizes > 0, sizes, 1))[:, None]


class OneHotBlocks:
    """Turns each block of one-hot columns into one column of codes, and back.

    A block is a run of two-valued columns of which no row has two at their higher value. So it
    may be scaled, or have its first category dropped.
    """

    def __init__(self, values: Floats, is_binary: NDArray[np.bool_]) -> None:
        is_high = values > values.min(axis=0)
        self.blocks = _exclusive_runs(is_high, is_binary)
        self.is_other = np.ones(values.shape[1], bool)
        #: For each block: its distinct rows, and each row's position among those.
        self.patterns = []
        codes = []
        for block in self.blocks:
            self.is_other[block] = False
            patterns, code = np.unique(values[:, block], axis=0, return_inverse=True)
            self.patterns.append(patterns)
            codes.append(code.ravel())
        #: The other columns, followed by the codes of each block.
        self.encoded = np.column_stack([values[:, self.is_other], *codes])

    def extend(self, flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Turn a flag for each column into one for each encoded column. Those of codes are set."""
        return np.append(flags[self.is_other], np.ones(len(self.blocks), bool))

    def decode(self, encoded: Floats) -> Floats:
        if not self.blocks:
            return encoded
        n_others = np.count_nonzero(self.is_other)
        values = np.empty((len(encoded), len(self.is_other)))
        values[:, self.is_other] = encoded[:, :n_others]
        all_codes = encoded[:, n_others:].astype(np.intp).T
        for block, patterns, codes in zip(self.blocks, self.patterns, all_codes, strict=True):
            values[:, block] = patterns[codes]
        return values


def _exclusive_runs(is_high: NDArray[np.bool_], is_binary: NDArray[np.bool_]) -> list[list[int]]:
    """Return the runs of two or more binary columns that are never high together."""
    runs: list[list[int]] = []
    is_taken = np.ones(len(is_high), bool)
    for column in np.flatnonzero(is_binary).tolist():
        if (is_taken & is_high[:, column]).any():
            runs.append([])
            is_taken[:] = False
        runs[-1].append(column)
        is_taken |= is_high[:, column]
    return [run for run in runs if len(run) > 1]
