"""Making a partition meet a minimum size."""

import numpy as np

from .._core.types import Floats, Ints


def repaired(labels: Ints, means: Floats, weights: Floats, least: float) -> Ints | None:
    """Fill each cluster that is too light with the points that lose least by joining it.

    means[c, i] is point i's mean distance to cluster c. Return None if no way is found, which
    only uneven weights can cause.
    """
    labels, n_clusters = labels.copy(), len(means)
    least = max(least, float(weights.min()) / 2)
    sizes = np.bincount(labels, weights, n_clusters)
    for c in np.flatnonzero(sizes < least):
        losses = means[c] - means[labels, np.arange(len(labels))]
        for i in np.argsort(
            (losses / (np.abs(losses).max() or 1)).round(9), kind="stable"
        ).tolist():
            if labels[i] != c and sizes[labels[i]] - weights[i] >= least:
                sizes[labels[i]] -= weights[i]
                labels[i], sizes[c] = c, sizes[c] + weights[i]
                if sizes[c] >= least:
                    break
        else:
            return _dealt(weights, n_clusters, least)
    return labels


def _dealt(weights: Floats, n_clusters: int, least: float) -> Ints | None:
    """Give each point, from the heaviest down, to the lightest cluster."""
    labels, sizes = np.empty(len(weights), np.intp), np.zeros(n_clusters)
    for i in np.argsort(-weights, kind="stable"):
        labels[i] = sizes.argmin()
        sizes[labels[i]] += weights[i]
    return labels if sizes.min() >= least else None
