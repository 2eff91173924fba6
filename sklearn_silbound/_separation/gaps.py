"""The evidence for a gap between two sets of points, from the lines between them.

The line between their centres comes first. If they bend, its peaks are discounted, since the
projection of a curve piles up at its ends, and a gap must also show on the next shorter line. If
the long line shows no gap, the shorter ones at the contact may: they part rings, moons and clusters
that wrap around each other.
"""

import math
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from .centres import Cells
from .contact import Bend, Line, is_thin, lines_with_bends
from .prism import Profile, profile_between
from .valley import SHALLOWEST, Valley, broad_valley, narrow_valley

SEPARATED = "separated"
TOUCHING = "touching"
TOO_FEW = "too few"

#: No gap has a larger p-value than this, and one with a p-value under the second needs no more.
LOOSEST_LEVEL = 0.05
_BEYOND_DOUBT = 1e-4
#: A valley this deep that is not significant leaves the question open.
_DOUBTFUL = 0.5

#: The logarithm of the pile-up is this times the square of the bend. It was fitted to arcs and
#: gradients: half a circle has a bend of 0.18, and piles up by about 1.6.
_PILE_UP_RATE = 16
_MOST_PILE_UP = 4
#: A line whose successor lies this far off it says little about the contact.
_BENT = 0.15
#: A line with a valley of this ratio or less is worth a closer look.
_DIP = 0.85
#: A gap on a shorter line has at most this ratio.
_DEEP = 0.25
#: Its p-value is multiplied by this, since several such lines are tried.
_SHORTER_LINES_FACTOR = 5
#: That of a thin pair is multiplied by this. Across a thin cloud, a clusterer can cut at whichever
#: stretch happens to be sparsest. A cut across a wide one meets dense places too.
_THIN_FACTOR = 10


class Finding(NamedTuple):
    """A valley, with the profile in which it lies."""

    valley: Valley
    profile: Profile
    #: Whether a line that does not decide showed a valley that more points might confirm.
    is_doubtful: bool = False

    @property
    def p_of_gap(self) -> float:
        """The p-value, or 1 if the valley is too shallow to be a gap."""
        return self.valley.p_value if self.valley.ratio <= SHALLOWEST else 1.0

    def times_bonferroni(self, factor: float) -> "Finding":
        """Apply a Bonferroni factor, for a valley that had several chances to appear."""
        p_value = min(factor * self.valley.p_value, 1.0)
        return self._replace(valley=self.valley._replace(p_value=p_value))

    def status(self, level: float) -> str:
        if self.p_of_gap <= level:
            return SEPARATED
        is_deep = self.valley.ratio <= _DOUBTFUL
        if self.is_doubtful or is_deep or self.valley.least_p_value > level:
            return TOO_FEW
        return TOUCHING


class _View(NamedTuple):
    """The profile along a line, and how far the next shorter line lies off it."""

    profile: Profile
    bend: Bend


def examine(layout: Cells, line: Line, cells: list[int], closely: bool = True) -> Finding:
    """Look for a gap between the ends of a line, whose members come from `cells`.

    Unless `closely`, only that line can show a gap.
    """
    profile = profile_between(layout, *line, cells)
    plain = _on_line(profile, pile_up=1)
    if plain.p_of_gap <= _BEYOND_DOUBT:
        # Measuring the bend is the slow part, and no bend could explain so clear a gap.
        if Finding(broad_valley(profile, _MOST_PILE_UP), profile).p_of_gap <= _BEYOND_DOUBT:
            return plain
    elif plain.p_of_gap > LOOSEST_LEVEL and not closely:
        return plain

    lines = lines_with_bends(layout.cloud, line)
    _, bend = next(lines)
    closer_views: Iterator[_View] = (
        _View(profile_between(layout, *shorter, cells, narrow=True), its_bend)
        for shorter, its_bend in lines
    )
    best = plain
    if plain.p_of_gap <= LOOSEST_LEVEL:
        best = _on_line(profile, _pile_up_of(bend))

    # A bend can hide a bridge from the long line. The next line then has no valley.
    if best.p_of_gap <= LOOSEST_LEVEL:
        view = next(closer_views)
        valley = broad_valley(view.profile)
        if valley.ratio > SHALLOWEST and valley.least_p_value <= _BEYOND_DOUBT:
            return Finding(valley, view.profile)
        closer_views = chain([view], closer_views)

    if closely:
        best = _at_the_contact(best, _View(profile, bend), closer_views)
    if best.p_of_gap <= LOOSEST_LEVEL and is_thin(layout.cloud, line):
        return best.times_bonferroni(_THIN_FACTOR)
    return best


def _at_the_contact(best: Finding, view: _View, closer_views: Iterator[_View]) -> Finding:
    """Try ever shorter lines while there is a dip, and for two lines after one that is bent."""
    n_more = 0
    while best.p_of_gap > _BEYOND_DOUBT:
        if view.bend.of_ends > _BENT:
            n_more = 2
        ratio = broad_valley(view.profile).ratio
        has_dip = math.isnan(ratio) or ratio <= _DIP
        if n_more <= 0 and not has_dip:
            break
        following = next(closer_views, None)
        if following is None:
            break
        view = following
        n_more -= 1
        best = _better_of(best, view.profile, _pile_up_of(view.bend))
    return best


def _on_line(profile: Profile, pile_up: float) -> Finding:
    """Return the better evidence of a broad and a narrow valley."""
    broad = Finding(broad_valley(profile, pile_up), profile)
    if broad.p_of_gap <= _BEYOND_DOUBT:
        return broad
    narrow = Finding(narrow_valley(profile, pile_up), profile)
    return narrow if narrow.p_of_gap < min(broad.p_of_gap, LOOSEST_LEVEL) else broad


def _better_of(best: Finding, profile: Profile, pile_up: float) -> Finding:
    """Return the finding so far, or that of a shorter line if it is deep and more significant."""
    found = Finding(broad_valley(profile, pile_up), profile)
    if found.p_of_gap > LOOSEST_LEVEL or found.valley.ratio > _DEEP:
        return best
    found = found.times_bonferroni(_SHORTER_LINES_FACTOR)
    if found.p_of_gap < min(best.p_of_gap, LOOSEST_LEVEL):
        return found
    return best._replace(is_doubtful=True)


def _pile_up_of(bend: Bend) -> float:
    logarithm = _PILE_UP_RATE * bend.of_middle**2
    return math.exp(min(logarithm, math.log(_MOST_PILE_UP)))
