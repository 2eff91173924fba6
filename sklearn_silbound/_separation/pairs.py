"""The decision on every pair of neighbouring clusters, and the groups that follow.

Each pair is examined by itself. A piece of a cluster that was cut in two may be too small to show
the gap beside it, so a pair with a dip is examined again together with what firmly touches each.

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
from .contact import Line
from .gaps import LOOSEST_LEVEL, Finding, examine

#: The level of the test is this for each gap between groups, up to the loosest.
_LEVEL_PER_GAP = 0.01
#: Among many clusters it is no more than their share of this.
_SHARED_LEVEL = 0.1
#: Two clusters firmly touch if the valley between them has more than this ratio.
_FIRM = 0.9
#: The p-value of a second examination is multiplied by this.
_RETRY_FACTOR = 5

Side = tuple[int, ...]
ForEach = Callable[[Callable, Sequence[Any]], list]

#: A cluster of fewer observations may join one group, but never links two: it shows no gap to
#: either side only because it is small.
_FEWEST_TO_LINK = 20
#: Nor does one with less than this share of the observations of two of its neighbours.
_TINY = 0.05


class Decision(NamedTuple):
    """What was found for each pair of clusters, from the closest on."""

    #: None for a pair that is too small to be examined.
    findings: dict[tuple[int, int], Finding | None]
    level: float
    group_of_cluster: Ints


def decide_pairs(layout: Cells, for_each: ForEach) -> Decision:
    """Examine the pairs. `for_each(test, items)` returns test(layout, item) for each item."""
    pairs, can_link = graph_of(layout)
    results = for_each(_examine_pair, pairs)
    by_cells: dict[tuple[int, int], Finding] = dict(zip(pairs, results, strict=True))

    retries = _enlarged_sides(by_cells)
    distinct = list(dict.fromkeys(retries.values()))
    second_findings = dict(zip(distinct, for_each(_examine_again, distinct), strict=True))
    for pair, sides in retries.items():
        if second_findings[sides].p_of_gap < min(by_cells[pair].p_of_gap, LOOSEST_LEVEL):
            by_cells[pair] = second_findings[sides]

    clusters = layout.clusters.tolist()
    findings: dict[tuple[int, int], Finding | None] = {
        (clusters[a], clusters[b]): finding for (a, b), finding in by_cells.items()
    }
    findings |= dict.fromkeys(untested_pairs(layout))
    return _at_the_right_level(findings, can_link, layout.n_cells)


def _examine_pair(layout: Cells, pair: tuple[int, int]) -> Finding:
    first, second = pair
    return examine(layout, Line(layout.centre(first), layout.centre(second)), [first, second])


def _examine_again(layout: Cells, sides: tuple[Side, Side]) -> Finding:
    members = (np.concatenate([layout.members(cell) for cell in side]) for side in sides)
    line = Line(*(centre_of_points(layout.cloud, points) for points in members))
    finding = examine(layout, line, [*sides[0], *sides[1]], closely=False)
    return finding.times_bonferroni(_RETRY_FACTOR)


def _enlarged_sides(findings: dict[tuple[int, int], Finding]) -> dict[tuple, tuple[Side, Side]]:
    """For each pair with a dip that is no sure gap, add to each side what firmly touches it."""
    firm: defaultdict[int, set[int]] = defaultdict(set)
    dips = []
    for (a, b), finding in findings.items():
        if finding.valley.ratio > _FIRM:
            firm[a].add(b)
            firm[b].add(a)
        elif finding.p_of_gap > _LEVEL_PER_GAP:
            dips.append((a, b))
    return {
        (a, b): (tuple(sorted({a, *firm[a]})), tuple(sorted({b, *firm[b]})))
        for a, b in dips
        if (firm[a] or firm[b]) and firm[a].isdisjoint(firm[b])
    }


def _at_the_right_level(findings: dict, can_link: np.ndarray, n_cells: int) -> Decision:
    """Lower the level until the groups that it leaves are enough to justify it."""
    per_gap = min(_LEVEL_PER_GAP, _SHARED_LEVEL / max(n_cells, 1))
    level = LOOSEST_LEVEL
    while True:
        without_gap = [
            pair for pair, found in findings.items() if found is None or found.p_of_gap > level
        ]
        group_of_cluster = join_clusters(can_link, without_gap)
        justified = per_gap * max(int(group_of_cluster.max()), 1)
        if justified >= level:
            return Decision(findings, level, group_of_cluster)
        level = justified


class Graph(NamedTuple):
    """The pairs of neighbouring cells, from the closest on, and which clusters link groups."""

    pairs: list[tuple[int, int]]
    can_link: np.ndarray


def graph_of(layout: Cells) -> Graph:
    """Choose the pairs to test. The clusters that may link groups are connected by themselves."""
    pairs = layout.neighbours(np.arange(layout.n_cells))
    can_link = _can_link(layout, pairs)
    linking = np.flatnonzero(can_link[layout.clusters])
    if len(linking) < layout.n_cells:
        pairs |= layout.neighbours(linking)
    return Graph(sorted(pairs, key=lambda pair: (_square_between(layout, *pair), pair)), can_link)


def untested_pairs(layout: Cells) -> list[tuple[int, int]]:
    """Pair each cluster that is too small to be tested with the nearest that is not."""
    small = np.setdiff1d(np.arange(len(layout.counts)), layout.clusters)
    if not len(small) or not layout.n_cells:
        return []
    hosts = layout.clusters[layout.nearest_cells(layout.cluster_means[small])]
    return [(min(pair), max(pair)) for pair in zip(small.tolist(), hosts.tolist(), strict=True)]


def join_clusters(can_link: np.ndarray, without_gap: list[tuple[int, int]]) -> Ints:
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


def _can_link(layout: Cells, pairs: set[tuple[int, int]]) -> np.ndarray:
    """Flag the clusters that may link groups."""
    counts = layout.counts[layout.clusters]
    is_large = counts >= _FEWEST_TO_LINK
    # Where most clusters are small, all of them must.
    if 2 * is_large.sum() <= layout.n_cells:
        is_large[:] = True
    n_far_larger = np.zeros(layout.n_cells)
    for a, b in pairs:
        n_far_larger[a] += counts[a] < _TINY * counts[b]
        n_far_larger[b] += counts[b] < _TINY * counts[a]
    can_link = np.zeros(len(layout.counts), bool)
    can_link[layout.clusters] = is_large & (n_far_larger < 2)
    return can_link


def _square_between(layout: Cells, a: int, b: int) -> float:
    offset = layout.means[[a]] - layout.means[[b]]
    return float((offset * offset).sum())
