"""Whether a profile has a valley between the peaks at its two ends.

With one peak, a window between two others is at least as dense as one of them. A valley window is
therefore compared with each peak's window by a binomial test, and the larger p-value counts.
Weights count by Kish's effective number of rows.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from .._core.types import Floats
from .prism import BINS, Profile

SEPARATED = "separated"
TOUCHING = "touching"
TOO_FEW = "too few"

#: The largest p-value of a gap.
LEVEL = 0.05
#: A gap has at most this share of the lower peak's density. With enough rows, any dent is
#: significant.
SHALLOWEST = 0.7
#: A valley this deep that is not significant leaves the question open.
_DOUBTFUL = 0.5
#: A peak's window holds this share of its cluster, and reaches so many bins to either side.
_PEAK_SHARE = 0.7
_LEAST_REACH = 2
_MOST_REACH = BINS // 4
#: The valley is looked for in these parts of the stretch between the peaks' windows.
_WINDOWS = np.array([[0, 1], [0.2, 0.8], [0, 0.6], [0.4, 1], [1 / 3, 2 / 3]])


class Valley(NamedTuple):
    """The most significant of the windows between two peaks."""

    p_value: float
    #: Its density over that of the lower peak. NaN if a peak is empty.
    ratio: float
    #: The p-value that an empty valley would have.
    least_p_value: float
    #: Where it lies on the line.
    start: float
    stop: float

    def is_gap(self, level: float = LEVEL) -> bool:
        return self.p_value <= level and self.ratio <= SHALLOWEST

    @property
    def status(self) -> str:
        if self.is_gap():
            return SEPARATED
        if self.least_p_value > LEVEL or self.ratio <= _DOUBTFUL:
            return TOO_FEW
        return TOUCHING


def find_valley(profile: Profile) -> Valley:
    """Test the windows between a profile's peaks."""
    left = _reach_of(profile.first, BINS)
    right = _reach_of(profile.second, 2 * BINS)
    peaks = np.array([[BINS - left, BINS + left], [2 * BINS - right, 2 * BINS + right]])
    valleys = np.rint(BINS + left + (BINS - left - right) * _WINDOWS).astype(np.intp)

    # Rows are the two peaks, and columns the valleys.
    starts, stops = np.concatenate([peaks, valleys]).T
    weights = _sums(profile.weights, starts, stops)
    variances = _sums(profile.variances, starts, stops)
    widths = stops - starts
    if not weights[:2].all():
        return Valley(1.0, np.nan, 0.0, 0.25, 0.75)
    per_weight = (weights[:2, None] + weights[2:]) / (variances[:2, None] + variances[2:])
    in_peak = weights[:2, None] * per_weight
    in_valley = weights[2:] * per_weight
    chance_of_peak = widths[:2, None] / (widths[:2, None] + widths[2:])
    p_values = betainc(in_peak, in_valley + 1, chance_of_peak).max(axis=0)

    densities = weights / widths
    ratios = densities[2:] / densities[:2].min()
    # Many rows drive several p-values to 0. The deepest of those valleys is taken.
    best = np.lexsort((ratios, p_values))[0]
    return Valley(
        p_value=float(p_values[best]),
        ratio=float(ratios[best]),
        least_p_value=float((chance_of_peak**in_peak)[:, 0].max()),
        start=float(valleys[best, 0] / BINS - 1),
        stop=float(valleys[best, 1] / BINS - 1),
    )


def _reach_of(members: Floats, peak: int) -> int:
    """Return the number of bins to either side of a peak that its window covers."""
    outwards = members[peak : peak + _MOST_REACH] + members[peak - 1 : peak - 1 - _MOST_REACH : -1]
    reach = 1 + np.searchsorted(outwards.cumsum(), _PEAK_SHARE * members.sum())
    return min(max(int(reach), _LEAST_REACH), _MOST_REACH)


def _sums(histogram: Floats, starts: np.ndarray, stops: np.ndarray) -> Floats:
    """Sum each window by itself, since a running sum would lose light rows beside heavy ones."""
    return np.add.reduceat(histogram, np.array([starts, stops]).T.ravel())[::2]
