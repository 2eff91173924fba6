"""Which pairs of clusters are tested, and how those without a gap join into groups."""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from .._core.types import Ints
from .centres import Cells

#: A cluster of fewer observations may join one group, but never links two: it shows no gap to
#: either side only because it is small.
_FEWEST_TO_LINK = 20
#: Nor does one with less than this share of the observations of two of its neighbours.
_TINY = 0.05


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
