"""Tuning: what each point may choose from, which is some sizes and some corners at each."""

import numpy as np

from ..._core.types import Floats
from ..proof.family import Family
from ..proof.point_terms import limits_of_u
from .variables import chord_slopes, knot_shares, largest_deltas

#: With fewer, the multipliers learn to leave the sizes and deltas in between unguarded.
_SIZES, _KNOTS = 22, 13


class Options:
    """`sizes` starts with the largest cluster's. The corners are each knot's two ends, and then
    the three vertices under delta = 0. Arrays are by corner or knot, by point and by size.
    """

    def __init__(self, D: Floats, family: Family, largest: int, natural: tuple[int, ...]) -> None:
        """A `largest` of 0 stands for any."""
        n, (low, high) = family.n, family.other_sizes(largest) if largest else family.all_sizes()
        count = min(high - low + 1, _SIZES)
        spread = np.linspace(0, 1, count) ** 2 * (high - low + 1 - count)
        others = np.union1d(
            low + np.arange(count) + spread.round(), np.clip(natural[:8], low, high)
        )
        self.sizes = np.append(largest or high, others).astype(np.intp)
        knots, k = knot_shares(_KNOTS if family.most > 2 else 3 * _KNOTS), np.maximum(self.sizes, 2)
        lows, highs, totals = limits_of_u(D, k)
        deltas, total = largest_deltas(n, k, lows, totals) * knots[:, None, None], totals[:, None]
        right = np.maximum((total - (n - k) * deltas) / n, lows)
        u = np.concatenate([lows + 0 * deltas, right, [lows, highs, highs]])
        delta = np.concatenate([deltas, deltas, [-lows, -highs, (total - n * highs) / (n - k)]])
        a, b = u * (k / (k - 1)), u + delta
        b[0] += deltas[1] / 8  # Very near mates make the silhouette shoot up after the first knot.
        widths = np.divide(b - a, np.maximum(a, b), out=np.ones_like(a), where=a + b > 0)
        self.u, self.delta, self.widths = (
            (part * (self.sizes > 1)).astype(np.float32) for part in (u, delta, widths)
        )
        #: The knots at which the mates differ. With two clusters, one stands for all.
        self.knots, self.chords = knots[:1], None
        if family.most > 2:
            self.knots = knots
            self.chords = chord_slopes(n, k, lows, totals, deltas).astype(np.float32)

    def at_corners(self, by_knot: Floats) -> Floats:
        if len(by_knot) == 1:
            return by_knot
        return np.concatenate([by_knot, by_knot, *[by_knot[:1]] * 3])

    def by_knot(self, corners: Floats, combine: np.ufunc) -> Floats:
        if (count := len(self.knots)) == 1:
            return combine.reduce(corners, keepdims=True)
        out = combine(corners[:count], corners[count : 2 * count])
        combine(out[0], combine.reduce(corners[2 * count :]), out=out[0])
        return out
