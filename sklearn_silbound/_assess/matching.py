"""Setting another clustering of the same points against the user's."""

from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._core.types import Floats, Ints
from .._core.validation import Clustering, Weights

#: A cluster is where this share of its points is. Two that are in the same place are merged, and
#: one that is not in its own has shrunk, unless that goes for the points as a whole.
_BULK = 2 / 3


class Way(Enum):
    """How another clustering departs from the user's. The gravest comes first."""

    MERGES_GROUPS = "merges groups"
    MERGES_CLUSTERS = "merges clusters"
    SHRINKS = "shrinks"
    MOVES = "moves"


class Price(NamedTuple):
    """What it takes to get from the user's clustering to another."""

    way: Way
    #: The number of separated groups, or of clusters, that it merges.
    n_merged: int
    #: The share of the points that change their cluster.
    moved: float
    #: The user's cluster that keeps the least of its points, and the share that it keeps.
    shrunk: int
    kept: float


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


def price_of(clustering: Clustering, codes: Ints, groups: Ints) -> Price:
    """Describe a clustering with `matched_codes`. `groups` has that of each user's cluster."""
    shared = overlaps(clustering.codes, codes, clustering.weights, clustering.n_clusters)
    shares = shared / shared.sum(axis=1, keepdims=True)
    kept = shares.diagonal()
    moved = 1 - shared.trace() / shared.sum()

    merged_groups: set[int] = set()
    n_merged_clusters = 0
    for column in shares.T:  # The share of each of the user's clusters that a new one takes.
        clusters = np.flatnonzero(column >= _BULK)
        if len(clusters) > 1:
            n_merged_clusters += len(clusters)
        if len(set(groups[clusters])) > 1:
            merged_groups.update(groups[clusters])

    n_merged = len(merged_groups) or n_merged_clusters
    if merged_groups:
        way = Way.MERGES_GROUPS
    elif n_merged_clusters:
        way = Way.MERGES_CLUSTERS
    elif kept.min() < _BULK <= 1 - moved:
        way = Way.SHRINKS
    else:
        way = Way.MOVES
    return Price(way, n_merged, float(moved), int(kept.argmin()), float(kept.min()))
