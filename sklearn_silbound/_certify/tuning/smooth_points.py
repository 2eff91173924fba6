"""Tuning: the points' terms with every maximum smoothed, and their gradient."""

from collections.abc import Callable

import numpy as np

from ..._core.types import Singles
from .options import Options
from .smooth_mates import choose, differentiate
from .smooth_spectrum import soft_largest
from .variables import Variables, powers

_SINGLE = np.float32
#: Over how many heats the choice of mates is smoothed, for all of them together.
_WIDTH = 5


class SmoothPoints:
    """`by_rows` runs a kernel on all spans of rows. A `largest` of 0 has no point inside."""

    #: How far the number of mates may be from right, for each that is partly chosen.
    precision = 0.01

    def __init__(
        self, D: Singles, options: Options, largest: int, heat: float, by_rows: Callable[..., None]
    ) -> None:
        self.D, self.options, self.largest, self.heat = D, options, largest, heat
        self.by_rows, self.powers = by_rows, powers(options.knots).astype(_SINGLE)
        self.sides, shape = np.minimum(np.arange(len(options.sizes)), 1), options.u.shape[1:]
        #: For the mates at each knot, and then for the other points outside the largest cluster.
        self.thresholds = np.zeros((len(options.knots) + 1, *shape))
        self.waits = np.zeros(self.thresholds.shape, _SINGLE)
        #: By how much an option is expected to catch up in a step, at most.
        self.drift = 2 * heat + 0.002

    def __call__(self, variables: Variables, U: Singles) -> tuple[float, Variables]:
        """Return the total and its gradient, which is by U in place of its root."""
        gamma, w, sigma, bends, plain, free, _ = variables
        D, options, n, heat = self.D, self.options, len(self.D), self.heat
        k, sizes, outside = options.sizes.astype(_SINGLE), options.sizes, n - self.largest
        signs, nothing = (1 - 2 * self.sides).astype(_SINGLE), np.zeros_like(options.u[:1])
        N, shared = free + w[:, None] * D if self.largest else free, sigma[:, None] / k
        counts = (outside - sizes) * self.sides * (self.largest > 0)
        choice: tuple = counts, 0 * k, 0 * k - 1, 0 * k + _WIDTH * heat / outside, nothing, nothing
        others = (N, N, N, N), choice, self.thresholds[-1:]
        if self.largest:
            shared[:, 0] -= N.sum(axis=1)
            shared[:, 1:] += N.sum(axis=0)[:, None]
        if counts.any():
            settings, cost = (np.inf, self.drift, self.precision), 0 * nothing
            self.by_rows(choose, *others, nothing, self.waits[-1:], settings, cost)
            shared += cost[0]
        slopes = np.ascontiguousarray((bends @ self.powers).transpose(2, 0, 1)[..., self.sides])
        common = gamma[:, None] + (by_w := w[:, None] * (signs * k))
        slopes += common if options.chords is None else options.chords + by_w
        values = options.at_corners(slopes) * options.u
        values += options.widths + shared - options.delta * U.sum(axis=1)[:, None]
        widths = _WIDTH * heat / np.minimum(k, n - k)
        choice = (
            sizes - 1,
            1 / k,
            signs,
            widths,
            options.delta[: len(slopes)],
            (common - slopes) / k,
        )
        mates = (plain, free, U, D), choice, self.thresholds[:-1]
        rest, worth = options.by_knot(values, np.maximum), np.zeros_like(slopes)
        settings = 6 * heat, self.drift, self.precision
        self.by_rows(choose, *mates, rest, self.waits[:-1], settings, worth)
        total, chances, inside = self._soften(values + options.at_corners(worth))

        by_V, by_N, by_U = gradients = tuple(np.zeros_like(D) for _ in range(3))
        by_knot, mean_u = (options.by_knot(part, np.add) for part in (chances, chances * options.u))
        by_size, sums = by_knot.sum(axis=0), np.zeros_like(slopes)
        self.by_rows(differentiate, *mates, by_knot, gradients, sums)
        u = mean_u.sum(axis=0)
        by_gamma = (u if options.chords is None else sums.sum(axis=0) / k).sum(axis=1)
        by_U -= np.einsum("cis,cis->i", chances, options.delta)[:, None]
        by_w = (u * signs * k).sum(axis=1)
        if self.largest:
            by_whole = 1 - inside - inside[:, None]
            if counts.any():
                gradients = by_V, by_whole, by_U
                self.by_rows(differentiate, *others, by_size[None], gradients, 0 * nothing)
            by_w += np.einsum("ij,ij->i", by_whole, D)
            by_N += by_whole
        by_side = (mean_u - sums / k) @ np.eye(2, dtype=_SINGLE)[self.sides]
        by_bends = by_side.transpose(1, 2, 0) @ self.powers.T
        by_sigma = (by_size / k).sum(axis=1)
        return total, Variables(by_gamma, by_w, by_sigma, by_bends, by_V, by_N, by_U)

    def _soften(self, values: Singles) -> tuple[float, Singles, Singles]:
        """Return the soft total, each option's chance, and each point's of being inside."""
        tops = np.maximum.reduceat(values.max(axis=0), [0, 1], axis=1)
        odds = np.exp(np.maximum((values - tops[:, self.sides]) * _SINGLE(2 / self.heat), -30))
        totals = np.add.reduceat(odds.sum(axis=0), [0, 1], axis=1)
        within, without = (tops + self.heat / 2 * np.log(totals, dtype=float)).T
        gain, inside = 0.0, np.zeros(len(within))
        if self.largest:
            # The fewer are outside, the more hangs on each of them.
            heat = self.heat * max(len(within) / (len(within) - self.largest) / 3, 1)
            gain, inside = soft_largest(within - without, self.largest, heat)
        odds *= (np.column_stack([inside, 1 - inside]) / totals).astype(_SINGLE)[:, self.sides]
        return gain + without.sum(), odds, inside.astype(_SINGLE)
