"""Silhouettes under squared Euclidean, cosine and correlation distance, without any pair.

The mean squared distance from a point to a cluster is its squared distance to the centroid plus
the cluster's variance.
"""

from functools import partial

import numpy as np
from scipy import sparse

from .._base.types import Floats, Ints
from .._distances import centre_of, is_angular, minkowski_source, scaled_points, unit_points
from .._engine.sweep import map_rows
from .._engine.workers import Workers
from .._validation import Clustering, Data
from .rows import own_and_nearest
from .widths import widths

#: A centroid's rounding shows in mean distances under this share of the point's squared norm.
_BLURRED = 1e-6


def has_centroids(data: Data) -> bool:
    """Tell whether the metric is one of squared differences."""
    return is_angular(data) or (data.metric == "sqeuclidean" and not data.params)


def centroid_silhouettes(data: Data, clustering: Clustering, workers: Workers) -> Floats:
    """Return every point's silhouette, or NaN where it must come from the pairs."""
    n, codes, sizes = data.n, clustering.codes, clustering.sizes
    k = len(sizes)
    if is_angular(data):
        points, empty = unit_points(data)
    else:
        points, empty = scaled_points(data)[0], np.zeros(n, bool)
    averaging = sparse.csc_array((1 / sizes[codes], codes, np.arange(n + 1)), shape=(k, n))
    if sparse.issparse(points):
        norms = points.power(2).sum(axis=1)
        stacked = sparse.vstack([(averaging.tocsr() @ points).sorted_indices(), points], "csr")
    else:
        points -= centre_of(points)
        norms = np.einsum("ij,ij->i", points, points)
        stacked = np.concatenate([averaging @ points, points])
    del points
    source, rows = minkowski_source(stacked, k, "sqeuclidean"), np.arange(k, k + n)
    # A zero row sits at the origin, 1 from a unit point. Adding 1 for each gives the 2 it needs.
    to_own = map_rows(source, rows, partial(_to_own, codes), workers, cost=0.1) + empty
    variances = averaging @ to_own
    nearest = map_rows(source, rows, partial(_to_nearest, codes, variances), workers, cost=1)
    nearest += empty
    within = to_own + variances[codes]
    samples = widths(within * sizes[codes] - 2 * empty, nearest, sizes[codes])
    samples[np.maximum(within, nearest) < _BLURRED * norms] = np.nan
    return samples


def _to_own(codes: Ints, rows: Ints, block: Floats) -> Floats:
    return block[np.arange(len(rows)), codes[rows - block.shape[1]]]


def _to_nearest(codes: Ints, variances: Floats, rows: Ints, block: Floats) -> Floats:
    block += variances
    return own_and_nearest(block, codes[rows - block.shape[1]])[1]
