"""Which pairs of clusters are tested, and how those without a gap join into groups."""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from .._core.types import Ints
from .centres import Layout

#: A cluster of fewer observations may join one group, but never links two: it shows no gap to
#: either side only because it is small.
_FEWEST_TO_LINK = 20


def pairs_to_test(layout: Layout) -> list[tuple[int, int]]:
    """Return the pairs of neighbouring cells, from the closest on."""
    pairs = layout.neighbours(np.arange(layout.n_cells))
    linking = np.flatnonzero(_can_link(layout)[layout.clusters])
    if len(linking) < layout.n_cells:
        pairs |= layout.neighbours(linking)
    return sorted(pairs, key=lambda pair: (_square_between(layout, *pair), pair))


def untested_pairs(layout: Layout) -> list[tuple[int, int]]:
    """Pair each cluster that is too small to be tested with the nearest that is not."""
    small = np.setdiff1d(np.arange(len(layout.counts)), layout.clusters)
    if not len(small) or not layout.n_cells:
        return []
    hosts = layout.clusters[layout.nearest_cells(layout.cluster_means[small])]
    return list(zip(small.tolist(), hosts.tolist(), strict=True))


def join_clusters(layout: Layout, without_gap: list[tuple[int, int]]) -> Ints:
    """Return each cluster's group, given the pairs that showed no gap, from the closest on."""
    n_clusters = len(layout.counts)
    if not layout.n_cells:
        return np.zeros(n_clusters, np.intp)
    sets = DisjointSet(range(n_clusters))
    can_link = _can_link(layout)
    for a, b in without_gap:
        if can_link[a] and can_link[b]:
            sets.merge(a, b)
    anchored = {sets[cluster] for cluster in np.flatnonzero(can_link).tolist()}
    for a, b in without_gap:
        n_anchored = (sets[a] in anchored) + (sets[b] in anchored)
        if n_anchored < 2:
            sets.merge(a, b)
        if n_anchored == 1:
            anchored.add(sets[a])
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(sets[c], len(numbers)) for c in range(n_clusters)], np.intp)


def _can_link(layout: Layout) -> np.ndarray:
    """Flag the clusters that may link groups. Where most are small, all of them must."""
    is_large = layout.counts >= _FEWEST_TO_LINK
    if 2 * is_large.sum() <= layout.n_cells:
        is_large[layout.clusters] = True
    return is_large


def _square_between(layout: Layout, a: int, b: int) -> float:
    offset = layout.means[[a]] - layout.means[[b]]
    return float((offset * offset).sum())
