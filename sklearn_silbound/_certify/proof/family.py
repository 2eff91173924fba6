"""What the proof is given: the clusterings to cover, and multipliers for them.

Any multipliers prove a ceiling, and good ones prove a low one. The clusterings are split by the
size of their largest cluster. Sizes are in the units of the weights here: whole numbers for counts,
and any numbers otherwise.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from ..._core.types import Floats

EPSILON = float(np.finfo(np.float64).eps)


class Intervals(NamedTuple):
    """Rising intervals of sizes, each with both of its ends."""

    lows: Floats
    highs: Floats

    def take(self, which: Any) -> Intervals:
        return Intervals(self.lows[which], self.highs[which])


class Family(NamedTuple):
    """The clusterings into `fewest` to `most` clusters of `min_size` to `max_size`."""

    #: The weight of all points.
    total: float
    fewest: int
    most: int
    min_size: float
    #: Whether sizes are whole numbers.
    whole: bool = True
    max_size: float = np.inf

    @property
    def slack(self) -> float:
        """More than a size can round, when it is computed from others."""
        return 0.0 if self.whole else 16 * EPSILON * self.total

    def largest_range(self) -> tuple[float, float]:
        """Return the least and the greatest size of the largest cluster."""
        low = self.total / self.most
        low = np.ceil(low) if self.whole else low - self.slack
        high = min(self.total - (self.fewest - 1) * self.min_size, self.max_size)
        return float(low), high + self.slack

    def counts(self, largest: Intervals) -> tuple[Any, Any]:
        """Return the fewest and the most clusters, given the size of the largest."""
        fewest = np.ceil(self.total / (largest.highs + self.slack))
        most = 1 + np.floor((self.total - largest.lows + self.slack) / self.min_size)
        fewest = np.maximum(fewest, self.fewest).astype(np.intp)
        return fewest, np.minimum(most, self.most).astype(np.intp)

    def other_sizes(self, largest: Intervals) -> Intervals:
        """Return the least and the greatest size of another cluster."""
        fewest, most = self.counts(largest)
        lows = self.total - (most - 1) * largest.highs - self.slack
        highs = self.total - largest.lows - (fewest - 2) * self.min_size + self.slack
        return Intervals(np.maximum(lows, self.min_size), np.minimum(highs, largest.highs))

    def log_odds(self, sizes: Any) -> Any:
        """Return the scale on which sizes near 0 and near the total are spread out."""
        return np.log(sizes / (self.total - sizes))

    def spaced(self, low: float, high: float, count: int) -> Floats:
        """Return about `count` sizes from `low` to `high`, at equal steps of their log odds."""
        if self.whole and high - low < count:
            return np.arange(low, high + 1, dtype=np.float64)
        sizes = self.total * expit(np.linspace(self.log_odds(low), self.log_odds(high), count))
        if self.whole:
            sizes = sizes.round()
        return np.unique(np.append(sizes[1:-1].clip(low, high), [low, high]))

    def cut(self, low: float, high: float, count: int) -> Intervals:
        """Return about `count` intervals that hold every size from `low` to `high`."""
        starts = self.spaced(low, high, count)
        if self.whole:
            return Intervals(starts, np.append(starts[1:] - 1, high))
        if len(starts) == 1:
            return Intervals(starts, starts)
        return Intervals(starts[:-1], starts[1:])

    def largest_sizes(self, count: int) -> Intervals:
        """Return about `count` intervals that hold every size that the largest cluster can have."""
        intervals = self.cut(*self.largest_range(), count)
        fewest, most = self.counts(intervals)
        others = self.other_sizes(intervals)
        return intervals.take((fewest <= most) & (others.lows <= others.highs))

    def covers(self, intervals: Intervals, low: float, high: float) -> bool:
        """Tell whether every size from `low` to `high` is in one of the intervals."""
        step = 1 if self.whole else 0
        are_joined = (intervals.lows[1:] <= intervals.highs[:-1] + step).all()
        return bool(are_joined and intervals.lows[0] <= low and high <= intervals.highs[-1])


class Multipliers(NamedTuple):
    """The multipliers of the three facts. For a point i and a point j in cell c, they are

    V_ij = gamma_i D_ij + P_ic, with sigma_i on the diagonal
    U_ij = U_ic
    N_ij = omega_i D_ij + F_ic
    """

    #: By row.
    gamma: Any
    sigma: Any
    omega: Any
    #: By row and cell.
    P: Any
    U: Any
    F: Any


class Grid(NamedTuple):
    """Where the worth of the best mates is bounded, on one side of the largest cluster."""

    #: The sizes that get a bound. Each interval lies between two neighbours in `sizes`.
    intervals: Intervals
    sizes: Floats
    #: By row and knot: values of delta that rise from 0.
    knots: Any
    #: By row, size and knot: the multiplier that ties u to the mates, and the value of the last
    #: mate that is chosen.
    slopes: Any
    thresholds: Any


class Hints(NamedTuple):
    """Guesses at the maxima that the proof must bound. A poor guess only loosens the ceiling."""

    inside: Grid
    outside: Grid
    #: Rising weights of the other points outside the largest cluster, and by row and weight, the
    #: value of the last of them that is chosen.
    other_weights: Floats
    other_thresholds: Any
    #: The least eigenvalue that counts, and the eigenvectors above it, each with a squared length
    #: of its eigenvalue's excess.
    level: float
    excess: Any
