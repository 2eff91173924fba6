"""The distances of one call, and what a metric must provide to fill them.

A given matrix, a user's function and some of SciPy's metrics can yield NaN, inf or negative values.
A block is in the cache just then, so checking it costs little, and no pass over all pairs is added.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..jit import kernel
from ..types import Floats, Ints, Matrix
from ..validation import Weights, describe
from .points import Scale

#: Up to this size, entries can be weighted and summed without overflow.
_LARGEST = 2.0**950
#: Read as unsigned integers, the floats that are finite and not negative keep their order, and all
#: others come after them. So one comparison finds NaN, inf and negative entries.
_LARGEST_BITS = np.float64(_LARGEST).view(np.uint64)
#: Blocks are divided by 2 ** this, which brings even the largest float under `_LARGEST`.
_USUAL_EXPONENT = 100
#: That would cost distances under this size their digits. They get the next exponent instead.
_TINY = 2.0**-700
_EXPONENT_IF_TINY = -400

#: Makers and reducers state their costs in this unit.
NANOSECOND = 1e-9
#: A pass spends at least this on what it does with a distance.
_USE_COST = 0.6
#: Points are measured against themselves in squares of this side, whose diagonals are kept.
_SQUARE = 32
_DATA_UNITS = Scale()


@kernel
def _scale_and_find_odd_rows(block: Floats, factor: float) -> Ints:
    """Multiply a block by a factor in place. Return the rows with entries that need a look."""
    odd_rows = np.empty(len(block), np.intp)
    n_odd = 0
    for r in range(len(block)):
        row = block[r]
        highest_bits = np.uint64(0)
        for j in range(len(row)):
            row[j] *= factor
            highest_bits = max(highest_bits, np.float64(row[j]).view(np.uint64))
        if highest_bits > _LARGEST_BITS:
            odd_rows[n_odd] = r
            n_odd += 1
    return odd_rows[:n_odd]


class Fault(NamedTuple):
    """An entry of a block that is no distance."""

    row: int
    column: int
    value: float

    def refusal(self, i: int, j: int) -> ValueError:
        """Return the error, in which the entry is that of the caller's points i and j."""
        # The first words are those that scikit-learn's estimator checks look for.
        if not math.isfinite(self.value):
            cause = f"Input contains {describe(self.value)}"
        elif self.value < 0:
            cause = "Negative values in data"
        else:
            cause = "The distances span more orders of magnitude than float64 can sum"
        return ValueError(
            f"{cause}: the distance in row {i}, column {j} is {describe(self.value)}, but every "
            f"distance must be finite and not negative. Mend or drop points {i} and {j}, or use "
            "another metric."
        )


class Screen(NamedTuple):
    """Brings blocks to a scale at which they can be summed, and finds bad entries."""

    #: A negative entry of at most this size is rounding, and becomes 0.
    tolerance: float = 1e-12
    #: Blocks are divided by 2 ** this.
    exponent: int = 0

    @classmethod
    def for_typical(cls, typical: float, tolerance: float) -> Screen:
        """Return the screen for distances of this typical size."""
        if 0 < typical < _TINY:
            return cls(tolerance, _EXPONENT_IF_TINY)
        return cls(tolerance, _USUAL_EXPONENT)

    @property
    def scale(self) -> Scale:
        """The scale of the screened blocks."""
        return Scale((self.exponent,))

    def apply(self, block: Floats) -> Fault | None:
        """Screen a block in place, and return its first fault if it has one."""
        factor = 2.0**-self.exponent
        for r in _scale_and_find_odd_rows(block, factor):
            row = block[r]
            good = (row >= -self.tolerance * factor) & (row <= _LARGEST)
            if not good.all():
                column = int(good.argmin())
                return Fault(r, column, float(row[column]) / factor)
            row[row <= 0] = 0.0  # -0.0 too.
        return None


class BlockMaker(ABC):
    """Computes one metric between prepared points."""

    #: A rough time for one pair in nanoseconds, from which blocks and tasks are sized.
    cost = 3.0
    #: The number of rows from which a full-width block is made efficiently.
    block_rows = 32
    #: The best shape for a block of any width.
    tile = (256, 2048)
    uses_blas = False
    #: Whether a default call runs it on as many threads as BLAS would take. That holds wherever
    #: scikit-learn makes the metric by a matrix product.
    threaded = False
    #: Whether a call that needs the distances twice should store them.
    worth_keeping = False
    #: Whether it is sure to put a point at distance 0 from itself.
    zero_diagonal = True
    #: Set if its results cannot be trusted to be distances.
    screen: Screen | None = None
    #: The name of a plain metric of the prepared points that it equals, if there is one.
    plain: str | None = None

    def seconds_for(self, n_pairs: float) -> float:
        """Estimate the time that one core takes to make and use so many distances."""
        return (self.cost + _USE_COST) * n_pairs * NANOSECOND

    def arrange(self, targets: Matrix) -> Any:
        """Lay out prepared points as `fill` wants its targets."""
        return targets

    @abstractmethod
    def fill(self, points: Matrix, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        """Set out[r, j] to the distance from points[rows[r]] to the arranged target start + j."""

    def to_themselves(self, points: Matrix) -> Floats:
        """Return the distance from each of these points to an equal point."""
        diagonals = []
        for top in range(0, points.shape[0], _SQUARE):
            part = points[top : top + _SQUARE]
            square = np.empty((part.shape[0], part.shape[0]))
            self.fill(part, np.arange(len(square)), self.arrange(part), 0, square)
            diagonals.append(square.diagonal())
        return np.concatenate(diagonals)


@dataclass
class Distances:
    """Distances from some points to themselves, or to other targets.

    Blocks are finite, non-negative and safe to sum, and a point's own entry is 0. They are all on
    one `scale`, which no silhouette sees.
    """

    #: The prepared points, one to a row.
    points: Matrix
    maker: BlockMaker
    scale: Scale
    weights: Weights
    #: The distance from each point to the copies that its weight stands for. It is above 0 only
    #: where a metric keeps equal rows apart, as russellrao does, and cosine for rows of zeros.
    to_copies: Floats
    symmetric: bool = False
    #: The caller's number of each point, for messages. None stands for 0, 1, 2 and so on.
    index: Ints | None = None
    #: Prepared targets. None stands for the points themselves.
    targets: Matrix | None = None
    _layout: Any = field(default=None, init=False, repr=False)

    @classmethod
    def of(cls, points: Matrix, maker: BlockMaker, scale: Scale = _DATA_UNITS) -> Distances:
        """Return the distances between points that count once each."""
        n = points.shape[0]
        return cls(points, maker, scale, Weights(n), to_copies=np.zeros(n))

    @property
    def n(self) -> int:
        return self.points.shape[0]

    @property
    def n_targets(self) -> int:
        return self.n if self.targets is None else self.targets.shape[0]

    @property
    def copy_sums(self) -> Floats:
        """Each point's total distance to its copies, which are its mates in any clustering."""
        return self.weights.copies * self.to_copies

    def with_weights(self, weights: Weights) -> Distances:
        """Give the points these weights, and measure the distances to their copies."""
        to_copies = np.zeros(self.n)
        if not self.maker.zero_diagonal and weights.copies.any():
            repeated = np.flatnonzero(weights.copies)
            column = self.maker.to_themselves(self.points[repeated])[:, None]
            fault = self.maker.screen and self.maker.screen.apply(column)
            if fault:
                row = self._callers_row(repeated[fault.row])
                raise fault.refusal(row, row)
            to_copies[repeated] = column[:, 0]
        return replace(self, weights=weights, to_copies=to_copies)

    def take(self, rows: Ints) -> Distances:
        """Select or reorder the points."""
        return replace(
            self,
            points=self.points[rows],
            weights=self.weights.take(rows),
            to_copies=self.to_copies[rows],
            index=self._callers_row(rows),
        )

    def positions_of(self, rows: Ints) -> Ints:
        """Return where these rows of X are among the points, which must be in the order of X."""
        return rows if self.index is None else np.searchsorted(self.index, rows)

    def among(self, rows: Ints | None) -> Distances:
        """Return the distances among these rows of X. None stands for all."""
        if rows is None or len(rows) == self.n:
            return self
        return self.take(self.positions_of(rows))

    def against(self, targets: Matrix) -> Distances:
        """Return the distances from these points to other prepared points."""
        return replace(self, targets=targets, symmetric=False)

    def arranged(self) -> Any:
        """Return the maker's layout of all targets, which is made once."""
        if self._layout is None:
            self._layout = self.maker.arrange(self._target_points)
        return self._layout

    def fill(self, rows: Ints, start: int, out: Floats) -> None:
        """Set out[r, j] to the distance from point rows[r] to target start + j."""
        self.maker.fill(self.points, rows, self.arranged(), int(start), out)
        if self._must_zero_own_entries:
            columns = rows - start
            inside = np.flatnonzero((columns >= 0) & (columns < out.shape[1]))
            out[inside, columns[inside]] = 0.0
        self._screen(rows, range(start, start + out.shape[1]), out)

    def tiles(
        self, rows: Ints, targets: range, width: int, buffer: Floats
    ) -> Iterator[tuple[int, Floats]]:
        """Yield these rows' distances to some targets in the buffer, each tile with its start."""
        for left in targets[::width]:
            n_columns = min(width, targets.stop - left)
            tile = buffer[: len(rows) * n_columns].reshape(len(rows), n_columns)
            self.fill(rows, left, tile)
            yield left, tile

    def between(self, rows: Ints, targets: Ints) -> Floats:
        """Return the distances from these points to the listed targets, which must be distinct."""
        out = np.empty((len(rows), len(targets)))
        layout = self.maker.arrange(self._target_points[targets])
        self.maker.fill(self.points, rows, layout, 0, out)
        if self._must_zero_own_entries:
            _, inside, columns = np.intersect1d(rows, targets, True, return_indices=True)
            out[inside, columns] = 0.0
        self._screen(rows, targets, out)
        return out

    @property
    def _target_points(self) -> Matrix:
        return self.points if self.targets is None else self.targets

    @property
    def _must_zero_own_entries(self) -> bool:
        return self.targets is None and not self.maker.zero_diagonal

    def _callers_row(self, rows: Any) -> Any:
        return rows if self.index is None else self.index[rows]

    def _screen(self, rows: Ints, targets: Ints | range, block: Floats) -> None:
        """Refuse a block with an entry that is no distance, and name its two rows."""
        fault = self.maker.screen and self.maker.screen.apply(block)
        if not fault:
            return
        target = targets[fault.column]
        if self.targets is None:
            target = self._callers_row(target)
        raise fault.refusal(self._callers_row(rows[fault.row]), target)


class BrayCurtis(BlockMaker):
    """The cityblock distance to a row, over that to its negative."""

    zero_diagonal = False
    screen = Screen()

    def __init__(self, cityblock: BlockMaker) -> None:
        self.cityblock = cityblock
        self.cost = 2 * cityblock.cost
        self.block_rows = cityblock.block_rows
        self.tile = cityblock.tile

    def arrange(self, targets: Matrix) -> tuple:
        return self.cityblock.arrange(targets), self.cityblock.arrange(-targets)

    def fill(self, points: Matrix, rows: Ints, targets: tuple, start: int, out: Floats) -> None:
        as_they_are, negated = targets
        sums = np.empty_like(out)
        self.cityblock.fill(points, rows, as_they_are, start, out)
        self.cityblock.fill(points, rows, negated, start, sums)
        with np.errstate(invalid="ignore", divide="ignore"):
            out /= sums
