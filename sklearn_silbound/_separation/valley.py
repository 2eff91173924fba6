"""Whether a profile has a valley between two peaks.

With one peak, a window between two others is at least as dense as one of them. A valley's window is
therefore compared with a window to either side by a binomial test, and the larger p-value counts.
Weights count by Kish's effective number of rows.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from .._core.types import Floats, Ints
from .prism import BINS, Profile

#: A gap has at most this share of the lower peak's density. With enough rows, any dip is
#: significant.
SHALLOWEST = 0.7
#: A peak's window holds this share of its cluster, and reaches so many bins to either side.
_PEAK_SHARE = 0.7
_LEAST_REACH = 2
_MOST_REACH = BINS // 4
#: Away from the other peak, it may reach farther.
_MOST_OUTWARDS = BINS // 2
#: A broad valley is looked for in these parts of the stretch between the peaks' windows.
_WINDOWS = np.array([[0, 1], [0.2, 0.8], [0, 0.6], [0.4, 1], [1 / 3, 2 / 3]])


class Valley(NamedTuple):
    """A window on a line, compared with a peak to either side."""

    p_value: float
    #: Its density over that of the lower peak. NaN if a peak is empty.
    ratio: float
    #: Where it lies on the line.
    start: float = 0.25
    stop: float = 0.75
    #: The p-value that it would have if it were empty.
    least_p_value: float = 0.0


_NO_VALLEY = Valley(p_value=1.0, ratio=np.nan)


class _Windows(NamedTuple):
    """What some windows hold, and their widths."""

    weights: Floats
    variances: Floats
    widths: Floats


def broad_valley(profile: Profile, pile_up: float = 1.0) -> Valley:
    """Return the most significant valley between the peaks at the two ends of the line.

    `pile_up` is the factor by which a bend may have raised those peaks.
    """
    first = _reach_of(profile.first, BINS)
    second = _reach_of(profile.second, 2 * BINS)
    left = min(first, _MOST_REACH)
    right = min(second, _MOST_REACH)
    around_peaks = np.array([[BINS - first, BINS + left], [2 * BINS - right, 2 * BINS + second]])
    between = np.rint(BINS + left + (BINS - left - right) * _WINDOWS).astype(np.intp)
    peaks = _Windows(*(values[:, None] for values in _windows_of(profile, around_peaks)))
    if not peaks.variances.all():
        return _NO_VALLEY
    return _best(_windows_of(profile, between), peaks, between[:, 0], pile_up)


def _best(valleys: _Windows, peaks: _Windows, starts: Ints, pile_up: float) -> Valley:
    """Test each valley, in the columns, against the two peaks, in the rows."""
    peak_widths = peaks.widths * pile_up
    per_weight = (peaks.weights + valleys.weights) / (peaks.variances + valleys.variances)
    in_peak = peaks.weights * per_weight
    in_valley = valleys.weights * per_weight
    chance_of_peak = peak_widths / (peak_widths + valleys.widths)
    # This is the binomial distribution function, for counts that need not be whole.
    p_values = betainc(in_peak, in_valley + 1, chance_of_peak).max(axis=0)
    ratios = valleys.weights / valleys.widths / (peaks.weights / peak_widths).min(axis=0)

    # Many rows drive several p-values to 0. The deepest of those valleys is taken.
    best = np.lexsort((ratios, p_values))[0]
    return Valley(
        p_value=float(p_values[best]),
        ratio=float(ratios[best]),
        start=float(starts[best] / BINS - 1),
        stop=float((starts[best] + valleys.widths[best]) / BINS - 1),
        least_p_value=float((chance_of_peak**in_peak).max(axis=0).min()),
    )


def _reach_of(members: Floats, peak: int) -> int:
    """Return the number of bins to either side of a peak that its window covers."""
    both_ways = members[peak:][:_MOST_OUTWARDS] + members[peak - 1 :: -1][:_MOST_OUTWARDS]
    reach = 1 + np.searchsorted(both_ways.cumsum(), _PEAK_SHARE * members.sum())
    return min(max(int(reach), _LEAST_REACH), _MOST_OUTWARDS)


def _windows_of(profile: Profile, ends: Ints) -> _Windows:
    """Sum each window by itself, since a running sum would lose light rows beside heavy ones."""
    edges = ends.ravel()
    return _Windows(
        weights=np.add.reduceat(profile.weights, edges)[::2],
        variances=np.add.reduceat(profile.variances, edges)[::2],
        widths=ends[:, 1] - ends[:, 0] + 0.0,
    )
