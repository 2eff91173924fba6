"""One start of k-means in which each cluster weighs the features.

A feature counts for more in a cluster the less it varies there (Huang, Ng, Rong and Li, 2005). Each
round assigns the points by their weighted squared distances, moves the centres, and sets

    weight ~ (sum of squares + padding) ** (-1 / (beta - 1)),

scaled to sum to 1 in each cluster. The padding keeps a feature that happens to be constant in a
cluster from taking all its weight.
"""

from typing import NamedTuple

import numpy as np

from .._core.jit import summing_kernel
from .._core.types import Floats, Ints

#: The padding's share of the mean sum of squares of a feature in a cluster.
_PADDING = 0.01
#: A start ends once a round changes its cost by less than this share.
_SETTLED = 1e-5


class Clusters(NamedTuple):
    """The clusters of one start. Arrays are by cluster and feature."""

    centres: Floats
    feature_weights: Floats
    #: The weighted sum of the points' squared distances to their centres.
    cost: float
    rounds: int


class Sums(NamedTuple):
    """What a round gathers. Offsets are from the old centres, so that squares do not cancel."""

    labels: Ints
    #: Each point's weighted squared distance to its centre.
    distances: Floats
    sizes: Floats
    offsets: Floats
    squares: Floats


@summing_kernel
def _gather(X: Floats, weights: Floats, centres: Floats, factors: Floats, sums: Sums) -> None:
    """Give each row of X, with its weight, to the nearest centre, and add it to the `sums`.

    factors[c, f] multiplies the squared difference from centre c in feature f.
    """
    for i in range(len(X)):
        row = X[i]
        nearest = 0
        least = np.inf
        for c in range(len(centres)):
            distance = 0.0
            for f in range(len(row)):
                difference = row[f] - centres[c, f]
                distance += factors[c, f] * difference * difference
            if distance < least:
                nearest = c
                least = distance
        sums.labels[i] = nearest
        sums.distances[i] = least
        sums.sizes[nearest] += weights[i]
        for f in range(len(row)):
            offset = row[f] - centres[nearest, f]
            sums.offsets[nearest, f] += weights[i] * offset
            sums.squares[nearest, f] += weights[i] * offset * offset


def assign(
    X: Floats, weights: Floats, centres: Floats, feature_weights: Floats, beta: float
) -> Sums:
    """Assign the rows by their squared differences times weight ** beta."""
    sums = Sums(
        labels=np.empty(len(X), np.intp),
        distances=np.empty(len(X)),
        sizes=np.zeros(len(centres)),
        offsets=np.zeros(centres.shape),
        squares=np.zeros(centres.shape),
    )
    # A common factor changes no assignment, and keeps high powers of small weights in range.
    factors = (feature_weights / feature_weights.max()) ** beta
    _gather(X, weights, centres, factors, sums)
    return sums


def run_start(X: Floats, weights: Floats, centres: Floats, beta: float, max_iter: int) -> Clusters:
    """Improve these centres, from equal weights. Every feature must vary."""
    feature_weights = np.full(centres.shape, 1 / X.shape[1])
    cost = np.inf
    for rounds in range(1, max_iter + 1):
        sums = assign(X, weights, centres, feature_weights, beta)
        is_empty = sums.sizes == 0
        shifts = sums.offsets / np.where(is_empty, 1, sums.sizes)[:, None]
        centres = centres + shifts
        squares = np.maximum(sums.squares - sums.offsets * shifts, 0)
        feature_weights = _weigh(squares, beta)
        previous = cost
        cost = float((feature_weights**beta * squares).sum())
        if is_empty.any() and sums.distances.any():
            # As in scikit-learn's KMeans, the points that fit worst start clusters of their own.
            worst = np.argsort(-sums.distances, kind="stable")
            centres[is_empty] = X[np.resize(worst, is_empty.sum())]
        elif abs(previous - cost) <= _SETTLED * cost:
            return Clusters(centres, feature_weights, cost, rounds)
    return Clusters(centres, feature_weights, cost, max_iter)


def _weigh(squares: Floats, beta: float) -> Floats:
    """Return each cluster's weights for the features, from their sums of squares there."""
    padded = squares + (_PADDING * squares.mean() or 1)
    weights = (padded / padded.min(axis=1, keepdims=True)) ** (-1 / (beta - 1))
    return weights / weights.sum(axis=1, keepdims=True)
