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

from .._core.types import Ints
from .centres import Cells, centre_of_points
from .contact import Line
from .gaps import LOOSEST_LEVEL, Finding, examine
from .groups import graph_of, join_clusters, untested_pairs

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
