"""Setting another clustering of the same points against the user's."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._core.text import share_text
from .._core.types import Floats, Ints
from .._core.validation import Clustering, Weights

#: A cluster is where this share of its points is. Two that are in the same place are merged, and
#: one that is not in its own has shrunk, unless that goes for the points as a whole.
_BULK = 2 / 3
#: A cluster that keeps less than this share of its points is dissolved.
_NEXT_TO_NONE = 0.01


def overlaps(first: Ints, second: Ints, weights: Weights, n_clusters: int) -> Floats:
    """Return the weight that each cluster of one clustering shares with each of another."""
    shared = weights.by_group(first * n_clusters + second, n_clusters**2)
    return shared.reshape(n_clusters, n_clusters)


def matched_codes(clustering: Clustering, codes: Ints) -> Ints:
    """Renumber as many other clusters, so that as many points as possible keep their own."""
    shared = overlaps(codes, clustering.codes, clustering.weights, clustering.n_clusters)
    _, partners = linear_sum_assignment(shared, maximize=True)
    return partners[codes]


def in_own_names(clustering: Clustering, codes: Ints) -> Any:
    """Return the user's labels, with the members in these clusters. Other rows keep theirs."""
    labels = clustering.labels.copy()
    labels[clustering.rows] = clustering.names[codes]
    return labels


def departure_text(clustering: Clustering, codes: Ints, groups: Ints) -> str:
    """Say how a clustering with `matched_codes` departs from the user's, the gravest way first.

    `groups` has that of each of the user's clusters.
    """
    shared = overlaps(clustering.codes, codes, clustering.weights, clustering.n_clusters)
    shares = shared / shared.sum(axis=1, keepdims=True)
    merged_groups: set[int] = set()
    n_merged = 0
    for column in shares.T:  # The share of each of the user's clusters that a new one takes.
        clusters = np.flatnonzero(column >= _BULK)
        if len(clusters) > 1:
            n_merged += len(clusters)
        if len(set(groups[clusters])) > 1:
            merged_groups.update(groups[clusters])
    if merged_groups:
        return f"merging {len(merged_groups)} separated groups"
    if n_merged:
        return f"merging {n_merged} clusters and cutting new ones elsewhere"

    kept = shares.diagonal()
    moved = 1 - shared.trace() / shared.sum()
    if kept.min() < _BULK <= 1 - moved:
        name = clustering.names[kept.argmin()]
        if kept.min() < _NEXT_TO_NONE:
            return f"dissolving cluster {name} and cutting a new one elsewhere"
        return f"shrinking cluster {name} to {kept.min():.0%} of its points"
    return f"moving {share_text(moved, clustering.sizes.tolist())}"
