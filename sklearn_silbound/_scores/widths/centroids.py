"""Silhouettes under squared Euclidean, cosine and correlation distance, without any pair.

The mean squared distance from a point to a cluster is its squared distance to the centroid plus
the cluster's variance. Cosine and correlation distances are squared Euclidean distances between
prepared points of length 1, apart from a factor.

A row of zeros has no direction, and lies at a squared distance of 2 from every other point. It is
prepared as the origin, which is 1 from a point of length 1 and 0 from another row of zeros. So each
row of zeros in a pair adds a *lift* of 1.
"""

import numpy as np
from scipy import sparse

from ..._core.distances import Distances, WithZeroRows, centre_of, plain_maker, zero_rows
from ..._core.engine.sweep import Block, Reducer, sweep_rows
from ..._core.engine.workers import Workers
from ..._core.types import Floats
from ..._core.validation import Clustering
from .sums import Widths, own_b_and_neighbor, widths_from

#: A centroid's rounding shows in mean distances under this share of the point's squared norm.
_BLURRED = 1e-6


def centroid_widths(distances: Distances, clustering: Clustering, workers: Workers) -> Widths:
    """Return the widths of all points, with NaN for those that must come from the pairs."""
    points = distances.points
    codes = clustering.codes
    weights = clustering.weights.values
    lifts = np.zeros(distances.n)
    if isinstance(distances.maker, WithZeroRows):
        lifts[zero_rows(points)] = 1.0

    averaging = _averaging_matrix(clustering)
    if sparse.issparse(points):
        squared_norms = points.power(2).sum(axis=1)
        centroids = (averaging.tocsr() @ points).sorted_indices()
    else:
        points = points - centre_of(points)  # A centroid rounds least near the origin.
        squared_norms = np.einsum("ij,ij->i", points, points)
        centroids = averaging @ points
    to_centroids = Distances.of(points, plain_maker(points, "sqeuclidean")).against(centroids)

    def to_own_centroid(block: Block) -> Floats:
        return block.values[np.arange(len(block.rows)), codes[block.rows]]

    def fold(block: Block) -> Floats:
        table = np.add(block.values.T, variances[:, None], order="C")
        table += lifts[block.rows]
        table *= clustering.sizes[:, None]
        return own_b_and_neighbor(table, codes[block.rows], clustering.sizes)

    # A first sweep finds the variances, with the mean lifts. The second needs them all.
    to_own = sweep_rows(to_centroids, Reducer(to_own_centroid, cost=0.1), workers.quiet)
    variances = averaging @ (to_own + lifts)
    own, b, neighbor = sweep_rows(to_centroids, Reducer(fold, copies=3), workers).T
    own -= 2 * lifts * weights  # A row's own entry is 0, also for a row of zeros.
    mates = clustering.mates()
    widths = widths_from(own, b, neighbor, mates, distances.copy_sums)

    # Mates that weigh little beside the point itself magnify the rounding of its own sum.
    magnified = clustering.sizes[codes] / np.where(mates > 0, mates, np.inf)
    blur = _BLURRED * (squared_norms + lifts) * magnified
    widths.width[np.maximum(widths.a, widths.b) < blur] = np.nan
    return widths


def _averaging_matrix(clustering: Clustering) -> sparse.csc_array:
    """Return the matrix that turns a value for each point into a mean for each cluster."""
    codes = clustering.codes
    shares = clustering.weights.values / clustering.sizes[codes]
    column_starts = np.arange(len(codes) + 1)
    shape = (clustering.n_clusters, len(codes))
    return sparse.csc_array((shares, codes, column_starts), shape=shape)
