"""One partition of a space, and its climb to a local optimum."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._core.budget import Budget
from .._core.types import Floats, Ints
from .moves import FREE, LEAST_GAIN, climb, total_width
from .space import Space

#: In a large space, a round of blocks that raises the ASW by less than this ends the climb.
_SETTLED = 2e-5
_BATCHES_PER_BLOCK = 5
#: Up to this many points, every single move is tried exactly.
TINY = 32
_POLISH = 12


@dataclass
class Effort:
    """When a search must stop, and where it tells of its progress."""

    budget: Budget
    #: The most batches of moves for one start.
    most_batches: int = 2**62
    show: Callable[[float], None] = lambda asw: None
    #: Whether the clock has cut any work short.
    interrupted: bool = False

    @property
    def over(self) -> bool:
        """Whether the time is up. Ask only where there is work left to skip."""
        if self.budget.over:
            self.interrupted = True
        return self.interrupted


class Partition:
    """Labels with their sums of distances, which `moves` describes."""

    def __init__(
        self, space: Space, labels: Ints, n_clusters: int, sums: Floats | None = None
    ) -> None:
        self.space, self.labels, self.n_clusters = space, labels.copy(), n_clusters
        self.sums = space.sums(labels, n_clusters) if sums is None else sums
        self.sizes = np.bincount(labels, space.weights, n_clusters)
        #: Each point's a, b, neighbouring cluster and width.
        self.parts = np.empty((4, space.n))
        #: The batches of moves that led here, and whether rounding has built up in the sums.
        self.batches, self.exact = 0, sums is None
        self.tether = FREE
        self._score()

    def _score(self) -> None:
        total = total_width(self.sums, self.sizes, self.labels, self.space.masses, self.parts)
        self.asw = total / self.sizes.sum()

    def beats(self, other: "Partition | None") -> bool:
        return other is None or self.asw > other.asw + 10 * LEAST_GAIN

    def refresh(self) -> None:
        """Make the sums anew."""
        if not self.exact:
            self.sums, self.exact = self.space.sums(self.labels, self.n_clusters), True
            self.sizes = np.bincount(self.labels, self.space.weights, self.n_clusters)
            self._score()

    def relabelled(self, labels: Ints) -> "Partition":
        """Return another partition. Only the clusters that lose some of their points are summed."""
        space = self.space
        if space.all_columns is not None:
            return Partition(space, labels, self.n_clusters)
        sums, whole = np.zeros_like(self.sums), np.zeros(space.n, bool)
        for c in range(self.n_clusters):
            targets = labels[inside := self.labels == c]
            if (targets == targets[0]).all():
                sums[targets[0]] += self.sums[c]
                whole |= inside
        points = np.flatnonzero(~whole)
        if len(points) > space.n / 2:
            return Partition(space, labels, self.n_clusters)
        names, codes = np.unique(labels[points], return_inverse=True)
        if len(points):
            sizes = np.bincount(codes, space.weights[points])
            sums[names] += space.means(points, codes, len(names)) * sizes[:, None]
        return Partition(space, labels, self.n_clusters, sums)

    def climb(self, least: float, effort: Effort, rounds: float = math.inf) -> "Partition":
        """Move points while that gains, and keep every cluster's weight at `least` or more."""
        space = self.space
        least = max(least, float(space.weights.min()) / 2)
        if space.all_columns is not None:
            polish, everyone = space.n if space.n <= TINY else _POLISH, np.arange(space.n)
            while (
                not effort.over
                and self._move(
                    space.all_columns, everyone, least, effort.most_batches - self.batches, polish
                )[1]
            ):
                pass
            return self
        # What a move did to the others when it was last estimated changes slowly. With what it
        # does to the point itself, about -2 s, that tells which points to look at first.
        effects, thorough = np.zeros(space.n), False
        while rounds > 0:
            before, rounds = self.asw, rounds - 1
            if not self._round(effects, thorough, least, effort):
                break
            settled = self.asw - before < _SETTLED
            if settled and thorough:
                break
            thorough = settled
        return self

    def _round(self, effects: Floats, thorough: bool, least: float, effort: Effort) -> bool:
        """Visit blocks of points until one brings nothing, or else all. Return whether to go on."""
        space, waiting = self.space, np.arange(self.space.n)
        while len(waiting):
            batches = min(effort.most_batches - self.batches, _BATCHES_PER_BLOCK)
            if effort.over or batches <= 0:
                return False
            priority = (effects - 2 * self.parts[3])[waiting].round(9)
            waiting = waiting[np.argsort(-priority, kind="stable")]
            active = waiting[: space.block_size]
            waiting = waiting[space.block_size :]
            before = self.asw
            promise, _ = self._move(space.columns(active), active, least, batches, 2)
            effects[active] = promise / space.weights[active] + 2 * self.parts[3, active]
            effort.show(self.asw)
            if self.asw <= before and not thorough:
                break
        return True

    def _move(
        self, columns: Floats, active: Ints, least: float, batches: int, polish: int
    ) -> tuple[Floats, bool]:
        """Climb with some points. Return their estimates, and whether the climb broke off."""
        labels, asw, promise = self.labels.copy(), self.asw, np.zeros(len(active))
        state = self.sums, self.sizes, self.labels, self.space.masses
        made, cancelled = climb(
            columns, active, state, least, batches, polish, promise, self.tether
        )
        if made:
            self.batches, self.exact = self.batches + made, False
            self._score()
        if cancelled:
            self.refresh()
            if self.asw <= asw:  # The gain was rounding.
                self.labels, self.exact, cancelled = labels, False, False
                self.refresh()
        return promise, cancelled
