"""The distances of one call, and what a metric must provide to fill them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..types import Floats, Ints, Matrix
from .scaling import Scale
from .screening import Screen


class BlockMaker(ABC):
    """Computes one metric between prepared points."""

    #: A rough time for one pair in nanoseconds, from which blocks and tasks are sized.
    cost = 3.0
    #: The number of rows from which a full-width block is made efficiently.
    block_rows = 32
    #: The best shape for a block of any width.
    tile = (256, 2048)
    uses_blas = False
    #: Whether a call that needs the distances twice should store them.
    worth_keeping = False
    #: Whether it is sure to put a point at distance 0 from itself.
    zero_diagonal = True
    #: Set if its results cannot be trusted to be distances.
    screen: Screen | None = None
    #: The name of a plain metric of the prepared points that it equals, if there is one.
    plain: str | None = None

    def arrange(self, targets: Matrix) -> Any:
        """Lay out prepared points as `fill` wants its targets."""
        return targets

    @abstractmethod
    def fill(self, points: Matrix, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        """Set out[r, j] to the distance from points[rows[r]] to the arranged target start + j."""


@dataclass
class Distances:
    """Distances from some points to themselves, or to other targets.

    Blocks are finite, non-negative and safe to sum. They are all on one `scale`, which no
    silhouette sees. A point's own entry is 0. Only a weight above 1 changes that: the point then
    has copies, which not every metric puts at distance 0, and its entry times its weight is the
    total distance to them.
    """

    #: The prepared points, one to a row.
    points: Matrix
    maker: BlockMaker
    scale: Scale = field(default_factory=Scale)
    symmetric: bool = False
    weights: Floats | None = None
    #: The caller's number of each point, for messages. None stands for 0, 1, 2 and so on.
    index: Ints | None = None
    #: Prepared targets. None stands for the points themselves.
    targets: Matrix | None = None
    _layout: Any = field(default=None, init=False, repr=False)

    @property
    def n(self) -> int:
        return self.points.shape[0]

    @property
    def n_targets(self) -> int:
        return self.n if self.targets is None else self.targets.shape[0]

    def take(self, rows: Ints) -> "Distances":
        """Select or reorder the points."""
        return replace(
            self,
            points=self.points[rows],
            weights=None if self.weights is None else self.weights[rows],
            index=rows if self.index is None else self.index[rows],
        )

    def against(self, targets: Matrix) -> "Distances":
        """Return the distances from these points to other prepared points."""
        return replace(self, targets=targets, symmetric=False, weights=None)

    def arranged(self, targets: Ints | None = None) -> Any:
        """Return the maker's layout of some targets. That of all targets is kept."""
        points = self.points if self.targets is None else self.targets
        if targets is not None:
            return self.maker.arrange(points[targets])
        if self._layout is None:
            self._layout = self.maker.arrange(points)
        return self._layout

    def fill(self, rows: Ints, targets: int | Ints, out: Floats, layout: Any = None) -> None:
        """Set out[r, j] to the distance from point rows[r] to targets[j].

        A number stands for the targets from there on. Listed targets must be distinct, and their
        `arranged` layout may be passed, to share it between blocks.
        """
        listed = isinstance(targets, np.ndarray)
        if layout is None:
            layout = self.arranged(targets if isinstance(targets, np.ndarray) else None)
        self.maker.fill(self.points, rows, layout, 0 if listed else int(targets), out)
        if self.targets is None and not self.maker.zero_diagonal:
            self._set_own_entries(rows, targets, out)
        if self.maker.screen is not None and (fault := self.maker.screen.apply(out)):
            i = rows[fault.row]
            j = targets[fault.column] if isinstance(targets, np.ndarray) else targets + fault.column
            if self.index is not None:
                i, j = self.index[i], self.index[j] if self.targets is None else j
            raise fault.refusal(i, j)

    def _set_own_entries(self, rows: Ints, targets: int | Ints, out: Floats) -> None:
        if isinstance(targets, np.ndarray):
            _, inside, columns = np.intersect1d(rows, targets, True, return_indices=True)
        else:
            inside = np.flatnonzero((rows >= targets) & (rows < targets + out.shape[1]))
            columns = rows[inside] - targets
        if self.weights is None:
            out[inside, columns] = 0.0
        else:
            copies = 1 - 1 / np.maximum(self.weights[rows[inside]], 1)
            out[inside, columns] = np.where(copies > 0, out[inside, columns], 0.0) * copies
