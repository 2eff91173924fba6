"""The hints for a proof: grids with their thresholds, and the top eigenvectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._core.engine.workers import Workers
from ..._core.jit import summing_kernel
from ..._core.types import Floats, Singles
from ..proof.family import Family, Grid, Hints, Intervals
from .mates import (
    ALONE,
    CellMoments,
    Prices,
    Smoothing,
    best_mates,
    load_row,
    slope_at,
    width_at,
)
from .objective import knot_parts
from .relaxation import Job, Relaxation, by_rows, smoothing_at
from .settings import SETTINGS
from .variables import ANY_SIZE

#: The proof's maxima are exact, so its thresholds come from this share of the temperature.
_SHARPER = 1 / 3
#: With two clusters, shortfalls close to a fraction of a percent and a size needs only two knots.
#: So the grid's sizes are this much denser.
_DENSER_FOR_TWO = 6
#: The knots beyond the greatest delta of a typical size.
_FAR_KNOTS = 5
#: The weights at which the worth of the other points outside the largest cluster is bounded.
_OTHER_WEIGHTS = 24
#: The slope follows its curves up to this multiple of the greatest delta.
_OVERSHOOT = 1.2


@dataclass
class HintMaker:
    """Makes the hints for the multipliers that a job starts from."""

    relaxation: Relaxation
    job: Job
    workers: Workers

    def hints_for(self, largest: Intervals) -> Hints:
        """Return the hints for these intervals of the largest cluster's size."""
        family = self.relaxation.subject.family
        inside = self._grid(0, largest)
        outside = self._grid(1, _outside_intervals(family, largest, self._refinement))
        return Hints(inside, outside, *self._others(largest), *self._eigenvectors())

    @cached_property
    def _prices(self) -> Prices:
        variables = self.job.start.variables
        return self.relaxation.prices(variables)._replace(F=variables.multipliers().F)

    @property
    def _smoothing(self) -> Smoothing:
        return smoothing_at(_SHARPER * self.job.temperature)

    @property
    def _refinement(self) -> float:
        return self.relaxation.grid_refinement(self.job.temperature)

    def _grid(self, side: int, intervals: Intervals) -> Grid:
        family, summary, _ = self.relaxation.subject
        sizes = self._grid_sizes(side, intervals)
        shares = sizes / family.total
        lows = summary.limits_of_u(slice(None), Intervals(sizes, sizes))[0]
        knots = self._knots((1 - lows) / (1 - shares))
        slopes = np.empty((summary.n, len(sizes), knots.shape[1]), np.float32)
        thresholds = np.empty_like(slopes)
        given = self.relaxation.cells, self._prices, self._smoothing
        where = side, shares, np.ascontiguousarray(lows, np.float32), knots
        by_rows(self.workers, _fit_grid, *given, *where, slopes, thresholds)
        return Grid(intervals, sizes, knots, slopes, thresholds)

    def _grid_sizes(self, side: int, intervals: Intervals) -> Floats:
        """Return sizes at the starts of some intervals, and at the end of the last."""
        family = self.relaxation.subject.family
        places = family.log_odds(intervals.lows)
        places -= places[0]
        spacing = SETTINGS.grid_spacing
        if family.most == 2:
            spacing /= _DENSER_FOR_TWO
        elif side == 0 and self.job.largest != ANY_SIZE:
            spacing /= 2
        spacing = max(spacing, places[-1] / SETTINGS.grid_sizes) / self._refinement
        regular = np.unique(places // spacing, return_index=True)[1]
        # Thresholds jump at the sizes of real clusters, and the tuned size matters most.
        special = np.append(self.relaxation.natural_sizes, self.job.largest)
        chosen = np.union1d(regular, np.searchsorted(intervals.highs[:-1], special))
        return np.append(intervals.lows[chosen], intervals.highs[-1])

    def _knots(self, reaches: Floats) -> Singles:
        """Return each row's knots, from the greatest delta that it can have at each size."""
        family, summary, _ = self.relaxation.subject
        farthest = summary.farthest[:, None]
        if family.most == 2:
            return np.hstack([0 * farthest, farthest]).astype(np.float32)
        typical = np.maximum(np.median(reaches, axis=1, keepdims=True), 1e-9)
        near = typical * knot_parts(round(SETTINGS.grid_knots * self._refinement))
        # Intervals reach a little farther than the sizes at their ends.
        greatest = np.maximum(1.05 * reaches.max(axis=1, keepdims=True), typical)
        far = typical * (greatest / typical) ** knot_parts(_FAR_KNOTS + 1)[1:]
        return np.minimum(np.hstack([near, far, farthest]), farthest).astype(np.float32)

    def _others(self, largest: Intervals) -> tuple[Floats, Singles]:
        family, summary, _ = self.relaxation.subject
        least = family.min_size
        most = max(family.total - largest.lows[0] - least, least)
        weights = least + (most - least) * np.linspace(0, 1, _OTHER_WEIGHTS) ** 1.5
        weights = np.unique(weights.round() if family.whole else weights)
        thresholds = np.zeros((summary.n, len(weights)), np.float32)
        # Otherwise there are no others, or N is 0.
        if family.most > 2 and self.job.largest != ANY_SIZE:
            given = self.relaxation.cells, self._prices, self._smoothing
            shares = weights / family.total
            by_rows(self.workers, _fit_others, *given, shares, thresholds)
        return weights, thresholds

    def _eigenvectors(self) -> tuple[float, Singles]:
        family, summary, matrix = self.relaxation.subject
        if matrix.right is None:  # The proof finds the eigenvalues itself.
            return 0.0, np.empty((summary.n, 0))
        values, vectors = self.relaxation.eigenpairs(self._prices, self.job.start.vectors)
        counted = slice(1 - family.most, None)
        level = float(values[counted][0])
        return level, vectors[:, counted] * np.sqrt(values[counted] - level)


def _outside_intervals(family: Family, largest: Intervals, refinement: float) -> Intervals:
    others = family.other_sizes(largest)
    if family.most == 2 and family.whole:  # Each interval has its mirror image.
        return others.take(slice(None, None, -1))
    count = round(2 * refinement * SETTINGS.intervals)
    return family.cut(others.lows.min(), others.highs.max(), count)


@summing_kernel
def _fit_grid(
    first: int,
    last: int,
    work: Singles,
    cells: CellMoments,
    prices: Prices,
    smoothing: Smoothing,
    side: int,
    shares: Floats,
    lows: Singles,
    knots: Singles,
    slopes: Singles,
    thresholds: Singles,
) -> None:
    """Set the slopes and the thresholds of a grid for the proof, in its units.

    first, last : the rows. work : a `workspace`. cells, prices, smoothing : as their classes say.
    side : 0 inside the largest cluster, and 1 outside.
    shares : by size. lows : the least u, by row and size. knots : delta, by row and knot.
    slopes, thresholds : the results, by row, size and knot.
    """
    for i in range(first, last):
        load_row(work, cells, prices, i)
        own = cells.own_shares[i]
        for s in range(len(shares)):
            x = shares[s]
            # A point that is alone has no mates, but the sizes above it need a threshold.
            weight = x - own if x > ALONE * own else min(x, 1 - own) / 2
            width = width_at(smoothing, x, weight)
            low = np.float64(lows[i, s])
            reach = max(1 - low, 1e-9) / (1 - x)
            threshold = step = 0.0
            for e in range(knots.shape[1]):
                delta = np.float64(knots[i, e])
                part = min(delta / reach, _OVERSHOOT)
                slope = slope_at(prices.curves, i, side, part)

                # The guess adds the last knot's change to its own threshold, or the last size's.
                guess = threshold + step
                if s > 0:
                    guess = np.float64(thresholds[i, s - 1, e] * shares[s - 1]) + step
                threshold = best_mates(
                    work,
                    1.0,
                    x * (1 - 2 * side),
                    x * delta,
                    slope,
                    weight,
                    width,
                    guess,
                    smoothing.precision,
                )[1]
                step += threshold - guess
                if s == 0 and e == 0:
                    step = 0.0
                slopes[i, s, e] = slope / x
                thresholds[i, s, e] = threshold / x


@summing_kernel
def _fit_others(
    first: int,
    last: int,
    work: Singles,
    cells: CellMoments,
    prices: Prices,
    smoothing: Smoothing,
    shares: Floats,
    thresholds: Singles,
) -> None:
    """Set the thresholds for the other points outside the largest cluster.

    first, last : the rows. work : a `workspace`. cells, prices, smoothing : as their classes say.
    shares : the weights of those others. thresholds : the result, by row and weight.
    """
    for i in range(first, last):
        load_row(work, cells, prices, i)
        omega = np.float64(prices.omega[i])
        threshold = 0.0
        for s in range(len(shares)):
            width = width_at(smoothing, 1.0, shares[s])
            threshold = best_mates(
                work, 0.0, -1.0, 0.0, -omega, shares[s], width, threshold, smoothing.precision
            )[1]
            thresholds[i, s] = threshold
