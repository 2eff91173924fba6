"""The decision on every pair of neighbouring clusters, and the groups that follow.

Each pair is examined by itself. One that shows no gap gets up to three more looks:

- with what firmly touches each side, since a piece of a cluster that was cut in two may be too
  small to show the gap beside it;
- after whitening, since clusters that share a long axis overlap on the line between their centres;
- without the discrete variable that steps most along that line, whose blur hides other evidence.

A clusterer puts its borders where points happen to be sparse, and some border may pass for a gap.
So the level of the test rises with the number of gaps that are found, as in the procedure of
Benjamini and Hochberg (1995): a single gap needs stronger evidence than each of many.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from .._core.types import Ints
from .centres import Cells, centre_of_points
from .contact import Line, spread_of
from .gaps import Finding, examine, finding_in
from .prism import profile_between

SEPARATED = "separated"
DISCRETE = "discrete"
TOUCHING = "touching"
TOO_FEW = "too few"

#: A valley this deep that is not significant leaves the question open.
DOUBTFUL = 0.5
#: So do centres that are so many deviations apart. Those of the halves of a uniform cloud are 3.5.
_FAR_APART = 4.5
#: A pair is oblique if whitening multiplies that distance by this.
_WHITENING_GAIN = 1.35
#: Beyond so many clusters, they share the level that this many would have.
_MANY_CLUSTERS = 10
#: Two clusters firmly touch if the valley between them has more than this ratio.
_FIRM = 0.9
#: A variable that steps by less than this share of a line blurs too little to hide a gap.
_LARGE_STEP = 0.2
#: Each variable that is left out costs a pass over the data, so there are at most so many.
_MOST_LEFT_OUT = 16
#: A cluster of fewer observations may join one group, but never links two: it shows no gap to
#: either side only because it is small.
_FEWEST_TO_LINK = 20
#: Nor does one with less than this share of the observations of two of its neighbours.
_TINY = 0.05

#: Two cells, or two clusters.
Ends = tuple[int, int]
Side = tuple[int, ...]
#: `for_each(cells, test, items)` returns test(cells, item) for each item.
ForEach = Callable[[Cells, Callable, Sequence[Any]], list]


class Decision(NamedTuple):
    """What was found for each pair of clusters, from the closest on."""

    statuses: dict[Ends, str]
    #: A pair that is too small to be examined has none.
    findings: dict[Ends, Finding]
    group_of_cluster: Ints


def decide_pairs(cells: Cells, for_each: ForEach) -> Decision:
    """Examine the pairs, and join the clusters that no gap parts."""
    pairs, can_link = graph_of(cells)
    findings = dict(zip(pairs, for_each(cells, _examine_pair, pairs), strict=True))
    _look_at_larger_sides(cells, findings, for_each)
    spaces = _look_whitened(cells, findings, _still_open(cells, findings), for_each)
    for variable, its_pairs in _by_largest_step(cells, _still_open(cells, findings)):
        _look_again(cells.in_space(cells.cloud.without(variable)), findings, its_pairs, for_each)

    clusters = cells.clusters.tolist()
    by_clusters = {(clusters[a], clusters[b]): finding for (a, b), finding in findings.items()}
    untested = untested_pairs(cells)
    p_values = {pair: finding.p_of_gap for pair, finding in by_clusters.items()}
    level, groups = _level_and_groups(cells, p_values | dict.fromkeys(untested, 1.0), can_link)

    statuses = {
        (clusters[a], clusters[b]): _status(spaces, (a, b), finding, level)
        for (a, b), finding in findings.items()
    }
    return Decision(statuses | dict.fromkeys(untested, TOO_FEW), by_clusters, groups)


def line_of(cells: Cells, pair: Ends) -> Line:
    return Line(*map(cells.centre, pair))


def _deviations(cells: Cells, pair: Ends) -> float:
    return spread_of(cells.cloud, line_of(cells, pair)).deviations


def _examine_pair(cells: Cells, pair: Ends) -> Finding:
    return examine(cells, line_of(cells, pair), list(pair))


def _glance_at_pair(cells: Cells, pair: Ends) -> Finding:
    return examine(cells, line_of(cells, pair), list(pair), closely=False)


def _glance_at_sides(cells: Cells, sides: tuple[Side, Side]) -> Finding:
    members = (np.concatenate([cells.members[cell] for cell in side]) for side in sides)
    line = Line(*(centre_of_points(cells.cloud, points) for points in members))
    return examine(cells, line, [*sides[0], *sides[1]], closely=False)


def _level_per_gap(cells: Cells) -> float:
    return cells.levels.alpha * _MANY_CLUSTERS / max(cells.n_cells, _MANY_CLUSTERS)


def _still_open(cells: Cells, findings: dict[Ends, Finding]) -> list[Ends]:
    level = _level_per_gap(cells)
    return [pair for pair, finding in findings.items() if finding.p_of_gap > level]


def _look_again(
    space: Cells, findings: dict[Ends, Finding], pairs: list[Ends], for_each: ForEach
) -> None:
    """Examine some pairs in another space, and keep the better finding of each."""
    for pair, found in zip(pairs, for_each(space, _glance_at_pair, pairs), strict=True):
        findings[pair] = findings[pair].or_better(found, space.levels.loosest)


def _look_whitened(
    cells: Cells, findings: dict[Ends, Finding], pairs: list[Ends], for_each: ForEach
) -> list[Cells]:
    """Look where the clusters are round. Return the spaces in which these pairs have been seen."""
    cloud = cells.cloud.whitened(cells.cluster_means) if pairs else None
    if cloud is None:
        return [cells]
    whitened = cells.in_space(cloud)
    # Whitening also flattens the bend that explains a curve's valleys. So it gets a say only where
    # it moves two clusters much farther apart.
    oblique = [
        pair
        for pair in pairs
        if _deviations(whitened, pair) >= _WHITENING_GAIN * _deviations(cells, pair)
    ]
    _look_again(whitened, findings, oblique, for_each)
    return [cells, whitened]


def _look_at_larger_sides(cells: Cells, findings: dict[Ends, Finding], for_each: ForEach) -> None:
    """For each pair with a dip that is no sure gap, add to each side what firmly touches it."""
    firm: defaultdict[int, set[int]] = defaultdict(set)
    dips = []
    for (a, b), finding in findings.items():
        if finding.valley.ratio > _FIRM:
            firm[a].add(b)
            firm[b].add(a)
        elif finding.p_of_gap > cells.levels.alpha:
            dips.append((a, b))
    sides_of_pair = {
        (a, b): (tuple(sorted({a, *firm[a]})), tuple(sorted({b, *firm[b]})))
        for a, b in dips
        if (firm[a] or firm[b]) and firm[a].isdisjoint(firm[b])
    }
    distinct = list(dict.fromkeys(sides_of_pair.values()))
    found = dict(zip(distinct, for_each(cells, _glance_at_sides, distinct), strict=True))
    for pair, sides in sides_of_pair.items():
        findings[pair] = findings[pair].or_better(found[sides], cells.levels.loosest)


def _by_largest_step(cells: Cells, pairs: list[Ends]) -> list[tuple[int, list[Ends]]]:
    """Sort the pairs whose lines one variable blurs by that variable, the commonest first."""
    blurred = defaultdict(list)
    for pair in pairs:
        share, variable = cells.cloud.largest_step(line_of(cells, pair).axis)
        if share >= _LARGE_STEP and variable is not None:
            blurred[variable].append(pair)
    return sorted(blurred.items(), key=lambda item: -len(item[1]))[:_MOST_LEFT_OUT]


def _level_and_groups(
    cells: Cells, p_values: dict[Ends, float], can_link: np.ndarray
) -> tuple[float, Ints]:
    """Lower the level until the groups that it leaves are enough to justify it."""
    level = cells.levels.loosest
    while True:
        without_gap = [pair for pair, p_value in p_values.items() if p_value > level]
        group_of_cluster = join_clusters(can_link, without_gap)
        justified = _level_per_gap(cells) * max(int(group_of_cluster.max()), 1)
        if justified >= level:
            return level, group_of_cluster
        level = justified


def _status(spaces: list[Cells], pair: Ends, finding: Finding, level: float) -> str:
    """Name the outcome. A pair touches only if a gap would have shown."""
    if finding.p_of_gap <= level:
        return SEPARATED
    cells = spaces[0]
    line = line_of(cells, pair)
    if cells.cloud.largest_step(line.axis).share >= _LARGE_STEP:
        sharp = profile_between(cells, *line, list(pair), blurred=False)
        if finding_in(sharp).p_of_gap <= level:
            return DISCRETE
    valley = finding.valley
    if valley.ratio <= DOUBTFUL or valley.least_p_value > level or finding.has_hint:
        return TOO_FEW
    # In many columns, the error of a small cluster's centre fills the valley beside it.
    is_far = any(_deviations(space, pair) >= _FAR_APART for space in spaces)
    return TOO_FEW if is_far else TOUCHING


class Graph(NamedTuple):
    """The pairs of neighbouring cells, from the closest on, and which clusters link groups."""

    pairs: list[Ends]
    can_link: np.ndarray


def graph_of(cells: Cells) -> Graph:
    """Choose the pairs to test. The clusters that may link groups are connected by themselves."""
    pairs = cells.neighbours(np.arange(cells.n_cells))
    can_link = _can_link(cells, pairs)
    linking = np.flatnonzero(can_link[cells.clusters])
    if len(linking) < cells.n_cells:
        pairs |= cells.neighbours(linking)
    return Graph(sorted(pairs, key=lambda pair: (_square_between(cells, *pair), pair)), can_link)


def untested_pairs(cells: Cells) -> list[Ends]:
    """Pair each cluster that is too small to be tested with the nearest that is not."""
    small = np.setdiff1d(np.arange(len(cells.counts)), cells.clusters)
    if not len(small) or not cells.n_cells:
        return []
    hosts = cells.clusters[cells.nearest_cells(cells.cluster_means[small])]
    return [(min(pair), max(pair)) for pair in zip(small.tolist(), hosts.tolist(), strict=True)]


def join_clusters(can_link: np.ndarray, without_gap: list[Ends]) -> Ints:
    """Return each cluster's group, given the pairs that showed no gap, from the closest on."""
    n_clusters = len(can_link)
    if not can_link.any():
        return np.zeros(n_clusters, np.intp)
    sets = DisjointSet(range(n_clusters))
    for a, b in without_gap:
        if can_link[a] and can_link[b]:
            sets.merge(a, b)

    # The other pairs join unless both sides already belong to a group of such clusters.
    anchored = {sets[cluster] for cluster in np.flatnonzero(can_link).tolist()}
    for a, b in without_gap:
        n_anchored = (sets[a] in anchored) + (sets[b] in anchored)
        if n_anchored < 2:
            sets.merge(a, b)
        if n_anchored == 1:
            anchored.add(sets[a])
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(sets[c], len(numbers)) for c in range(n_clusters)], np.intp)


def _can_link(cells: Cells, pairs: set[Ends]) -> np.ndarray:
    """Flag the clusters that may link groups."""
    counts = cells.counts[cells.clusters]
    is_large = counts >= _FEWEST_TO_LINK
    # Where most clusters are small, all of them must.
    if 2 * is_large.sum() <= cells.n_cells:
        is_large[:] = True
    n_far_larger = np.zeros(cells.n_cells)
    for a, b in pairs:
        n_far_larger[a] += counts[a] < _TINY * counts[b]
        n_far_larger[b] += counts[b] < _TINY * counts[a]
    can_link = np.zeros(len(cells.counts), bool)
    can_link[cells.clusters] = is_large & (n_far_larger < 2)
    return can_link


def _square_between(cells: Cells, a: int, b: int) -> float:
    offset = cells.means[[a]] - cells.means[[b]]
    return float((offset * offset).sum())
