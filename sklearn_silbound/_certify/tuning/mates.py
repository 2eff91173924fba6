"""The smooth worth of a point's best mates.

It is the minimum over a threshold, which Newton's method finds from a guess. Mates are valued in
units of the cluster's share x, in which their values do not grow as x shrinks.
"""

from typing import NamedTuple

import numpy as np

from ..._core.jit import summing_helper
from ..._core.types import Floats, Ints, Singles

#: Rows of cells are padded with empty ones to a multiple of this, to fill whole vector registers.
LANES = 64
#: Newton's steps start at a few widths of the smoothing, and may grow by this factor each time.
_STRIDE_GROWTH = 3
_MOST_NEWTON_STEPS = 40
#: A heavy row may not find the weight that it is asked to choose. Its threshold must stay finite.
_LONGEST_STRIDE = 100.0
#: In a cluster of up to this multiple of its own weight, a point counts as alone.
ALONE = 1 + 1e-6
#: The rows of a point's workspace: its own cells, the weight that it chooses in each, and the sums
#: of its gradient. For each plain integer, Numba would compile a helper anew.
ROW_U, MEANS, VARIANCES, MASSES, ROW_P, ROW_F, CHOSEN, BY_P, BY_U, BY_F = _ROWS = np.arange(10)


class CellMoments(NamedTuple):
    """By row and cell: the weight without the point itself, and the moments of its distances."""

    masses: Singles
    means: Singles
    variances: Singles
    #: By row: its cell, and the share of the point itself.
    own_cells: Ints
    own_shares: Floats


class Prices(NamedTuple):
    """The multipliers, and by row, side and curve the weights that make up the slope."""

    gamma: Singles
    sigma: Singles
    omega: Singles
    curves: Singles
    P: Singles
    U: Singles
    F: Singles


class Smoothing(NamedTuple):
    """How the maxima are rounded off, and how much work is spared."""

    #: That of the choice among options.
    temperature: float
    #: The smoothing of the choice of mates.
    width: float
    #: An option that is this far behind has no chance to speak of.
    margin: float
    #: The relative error in the weight of the mates at which Newton's method stops.
    precision: float


@summing_helper
def load_row(work: Singles, cells: CellMoments, prices: Prices, i: int) -> None:
    """Copy row i into the workspace. Loops over few arrays vectorise."""
    for c in range(cells.masses.shape[1]):
        work[ROW_U, c] = prices.U[i, c]
        work[MEANS, c] = cells.means[i, c]
        work[VARIANCES, c] = cells.variances[i, c]
    for c in range(cells.masses.shape[1]):
        work[MASSES, c] = cells.masses[i, c]
        work[ROW_P, c] = prices.P[i, c]
        work[ROW_F, c] = prices.F[i, c]


def workspace(n_cells: int) -> Singles:
    return np.zeros((len(_ROWS), -(-n_cells // LANES) * LANES), np.float32)


@summing_helper
def mean_of(work: Singles, row: int) -> Singles:
    """Return the weighted sum of a row of the workspace."""
    total = np.float32(0)
    for c in range(work.shape[1]):
        total += work[MASSES, c] * work[row, c]
    return total


@summing_helper
def best_mates(
    work: Singles,
    by_P: float,
    by_F: float,
    by_U: float,
    slope: float,
    weight: float,
    width: float,
    threshold: float,
    precision: float,
) -> tuple[Singles, Singles]:
    """Return the smooth worth of the best points of this weight, and its threshold.

    A point is worth by_P P + by_F F + by_U U + slope D. The `width` of the smoothing acts as one
    more spread within each cell. `threshold` is the first guess.
    """
    p = np.float32(by_P)
    f = np.float32(by_F)
    u = np.float32(by_U)
    d = np.float32(slope)
    floor = np.float32(width * width)
    one = np.float32(1)
    low = -np.inf
    high = np.inf
    stride = 4 * width
    # The gain from a last Newton step must be small beside what the smoothing adds.
    tolerance = 5 * precision * width * np.sqrt(weight * (1 - weight))
    worth: Singles = 0.0
    for _ in range(_MOST_NEWTON_STEPS):
        t = np.float32(threshold)
        total = chosen = curvature = np.float32(0)
        for c in range(work.shape[1]):
            excess = (
                p * work[ROW_P, c]
                + f * work[ROW_F, c]
                + u * work[ROW_U, c]
                + d * work[MEANS, c]
                - t
            )
            variance = d * d * work[VARIANCES, c] + floor
            square = excess * excess + variance
            inverse = one / np.sqrt(square)
            total += work[MASSES, c] * (excess + square * inverse)
            chosen += work[MASSES, c] * (one + excess * inverse)
            curvature += work[MASSES, c] * variance * inverse * inverse * inverse
        worth = weight * t + total / 2
        surplus = chosen / 2 - weight
        move: Singles = 2 * surplus / (curvature + 1e-30)
        if abs(surplus) < precision * min(weight, 1 - weight) and surplus * move < tolerance:
            move = max(min(move, 2 * width), -2 * width)
            return worth - surplus * move / 2, t + move

        # Newton's step is kept short, and within the bracket.
        if surplus > 0:
            low = threshold
        else:
            high = threshold
        threshold += max(min(move, stride), -stride)
        if not low < threshold < high:
            threshold = (low + high) / 2
        stride = min(stride * _STRIDE_GROWTH, _LONGEST_STRIDE)
    return worth, t


@summing_helper
def width_at(smoothing: Smoothing, x: float, weight: float) -> float:
    """Return the width at which smoothing adds about the same to any choice of this weight."""
    return smoothing.width * x / np.sqrt(weight * (1 - weight))


@summing_helper
def chances_of_mates(
    work: Singles,
    by_P: float,
    by_F: float,
    by_U: float,
    slope: float,
    width: float,
    threshold: float,
) -> Singles:
    """Set the weight that `best_mates` chooses in each cell, and return its sum of distances."""
    p = np.float32(by_P)
    f = np.float32(by_F)
    u = np.float32(by_U)
    d = np.float32(slope)
    t = np.float32(threshold)
    floor = np.float32(width * width)
    half = np.float32(0.5)
    distances = np.float32(0)
    for c in range(work.shape[1]):
        excess = (
            p * work[ROW_P, c] + f * work[ROW_F, c] + u * work[ROW_U, c] + d * work[MEANS, c] - t
        )
        inverse = half / np.sqrt(excess * excess + d * d * work[VARIANCES, c] + floor)
        chance = half + excess * inverse
        work[CHOSEN, c] = work[MASSES, c] * chance
        distances += work[MASSES, c] * (chance * work[MEANS, c] + d * work[VARIANCES, c] * inverse)
    return distances


@summing_helper
def slope_at(curves: Singles, i: int, side: int, part: float) -> float:
    """Return the slope of row i's mates at this part of its greatest delta."""
    return curves[i, side, 0] + part * curves[i, side, 1]
