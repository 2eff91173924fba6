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

from .centres import FEWEST, Cells
from .contact import Bend, Line, lines_with_bends, spread_of
from .prism import Profile, profile_between
from .valley import SHALLOWEST, Valley, broad_valley

#: The Bonferroni factor of every look but the first: a shorter line, larger sides, another space.
_ANOTHER_LOOK = 5

#: The logarithm of the pile-up is this times the square of the bend. It was fitted to arcs and
#: gradients: half a circle has a bend of 0.18, and piles up by about 1.7.
_PILE_UP_RATE = 18
_MOST_PILE_UP = 4
#: Small ends that are so many deviations apart are no pieces of one curve, which have about 4.
_BEYOND_ANY_BEND = 8
#: A line whose successor lies this far off it says little about the contact.
_BENT = 0.15
#: A line with a valley of this ratio or less is worth a closer look.
_DIP = 0.85
#: A gap on a shorter line has at most this ratio.
_DEEP = 0.25
#: Such a valley with up to this p-value leaves the question open, if its ends can be tested.
_HINT = 0.1


class Finding(NamedTuple):
    """A valley, with the profile in which it lies."""

    valley: Valley
    profile: Profile
    #: Whether a shorter line has a deep valley, which may be too weak to count as a gap.
    has_hint: bool = False

    @property
    def p_of_gap(self) -> float:
        """The p-value, or 1 if the valley is too shallow to be a gap."""
        return self.valley.p_value if self.valley.ratio <= SHALLOWEST else 1.0

    def as_another_look(self) -> Finding:
        """Apply the Bonferroni factor, for a valley that had several chances to appear."""
        p_value = min(_ANOTHER_LOOK * self.valley.p_value, 1.0)
        return self._replace(valley=self.valley._replace(p_value=p_value))

    def or_better(self, other: Finding, loosest: float) -> Finding:
        """Return the finding of another look if it may be a gap, and is the more significant."""
        other = other.as_another_look()._replace(has_hint=self.has_hint or other.has_hint)
        return other if other.p_of_gap < min(self.p_of_gap, loosest) else self


class _View(NamedTuple):
    """The profile along a line, and how far the next shorter line lies off it."""

    profile: Profile
    bend: Bend
    #: The points at its smaller end.
    n_fewest: int


def finding_in(profile: Profile, pile_up: float = 1.0) -> Finding:
    return Finding(broad_valley(profile, pile_up), profile)


def examine(cells: Cells, line: Line, own_cells: list[int], closely: bool = True) -> Finding:
    """Look for a gap between the ends of a line, whose members come from `own_cells`.

    Unless `closely`, only that line can show a gap.
    """
    _, loosest, sure = cells.levels
    profile = profile_between(cells, *line, own_cells)
    best = finding_in(profile)
    # Measuring the bend is the slow part. It is not needed where no bend could explain the gap.
    if best.p_of_gap <= sure and finding_in(profile, _MOST_PILE_UP).p_of_gap <= sure:
        return best
    # A shorter line joins halves of the two ends, so small ends can show no gap on it.
    is_small = max(len(end.members) for end in line) < 2 * FEWEST
    closely = closely and not is_small
    if best.p_of_gap > loosest and not closely:
        return best
    spread = spread_of(cells.cloud, line)
    if not (is_small and spread.deviations >= _BEYOND_ANY_BEND):
        best = _with_bends(cells, line, own_cells, best, closely)
    # Across a thin cloud, a clusterer can cut at whichever stretch happens to be sparsest, and so
    # has many looks. A cut across a wide one meets dense places too.
    return best.as_another_look() if best.p_of_gap <= loosest and spread.is_thin else best


def _with_bends(
    cells: Cells, line: Line, own_cells: list[int], best: Finding, closely: bool
) -> Finding:
    """Set the finding on a line against the shorter lines."""
    _, loosest, sure = cells.levels
    profile = best.profile
    lines = lines_with_bends(cells.cloud, line)
    _, bend = next(lines)
    closer_views: Iterator[_View] = (
        _View(profile_between(cells, *shorter, own_cells, narrow=True), its_bend, _fewest(shorter))
        for shorter, its_bend in lines
    )
    if best.p_of_gap <= loosest:
        best = finding_in(profile, _pile_up_of(bend))

    # A bend can hide a bridge from the long line. The next line then has no valley.
    if best.p_of_gap <= loosest:
        view = next(closer_views)
        closer = finding_in(view.profile)
        if closer.valley.ratio > SHALLOWEST and closer.valley.least_p_value <= sure:
            return closer
        closer_views = chain([view], closer_views)

    view = _View(profile, bend, _fewest(line))
    return _at_the_contact(cells, best, view, closer_views) if closely else best


def _at_the_contact(
    cells: Cells, best: Finding, view: _View, closer_views: Iterator[_View]
) -> Finding:
    """Try ever shorter lines while there is a dip, and for two lines after one that is bent."""
    n_more = 0
    while best.p_of_gap > cells.levels.sure:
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
        found = finding_in(view.profile, _pile_up_of(view.bend))
        if found.valley.ratio <= _DEEP and found.p_of_gap <= _HINT:
            has_hint = best.has_hint or view.n_fewest >= FEWEST
            best = best.or_better(found, cells.levels.loosest)._replace(has_hint=has_hint)
    return best


def _fewest(line: Line) -> int:
    return min(len(end.members) for end in line)


def _pile_up_of(bend: Bend) -> float:
    logarithm = _PILE_UP_RATE * bend.of_middle**2
    return math.exp(min(logarithm, math.log(_MOST_PILE_UP)))
