"""Silhouettes under squared Euclidean, cosine and correlation distance, without any pair.

The mean squared distance from a point to a cluster is its squared distance to the centroid plus
the cluster's variance.
"""

from functools import partial

import numpy as np
from scipy import sparse

from ..._core.distances import Distances, WithZeroRows, centre_of, plain_maker, zero_rows
from ..._core.engine.reducers import Block, EachRow
from ..._core.engine.sweep import sweep_rows
from ..._core.engine.workers import Workers
from ..._core.types import Floats, Ints, Matrix
from ..._core.validation import Clustering
from .sums import ClusterSums, Widths

#: A centroid's rounding shows in mean distances under this share of the point's squared norm.
_BLURRED = 1e-6


def centroid_widths(distances: Distances, clustering: Clustering, workers: Workers) -> Widths:
    """Return the widths of all points, with NaN for those that must come from the pairs."""
    points, n, codes, sizes = distances.points, distances.n, clustering.codes, clustering.sizes
    weights = clustering.weights.values
    # A zero row sits at the origin, 1 from a unit point. Adding 1 for each gives the 2 it needs.
    empty = zero_rows(points) if isinstance(distances.maker, WithZeroRows) else np.zeros(n, bool)
    shares = weights / sizes[codes], codes, np.arange(n + 1)
    averaging = sparse.csc_array(shares, shape=(len(sizes), n))
    if sparse.issparse(points):
        norms = points.power(2).sum(axis=1)
        centroids = (averaging.tocsr() @ points).sorted_indices()
    else:
        points = points - centre_of(points)
        norms, centroids = np.einsum("ij,ij->i", points, points), averaging @ points
    to_centroids = Distances.of(points, plain_maker(points, "sqeuclidean")).against(centroids)
    to_own = sweep_rows(to_centroids, EachRow(partial(_to_own, codes), cost=0.1), workers.quiet)
    fold = partial(_fold, codes, sizes, averaging @ (to_own + empty), empty)
    sums = ClusterSums(codes, sizes)
    sums.own, sums.b, neighbor = sweep_rows(to_centroids, EachRow(fold, copies=3), workers).T
    sums.neighbor = neighbor.astype(np.intp)
    sums.own -= 2 * empty * weights  # A row's own entry is 0, also for a zero row.
    widths = sums.widths(mates := clustering.mates(), distances.copy_sums)
    # Mates that weigh little beside the point itself magnify the rounding of its own sum.
    blur = _BLURRED * norms * sizes[codes] / np.where(mates > 0, mates, np.inf)
    widths.width[np.maximum(widths.a, widths.b) < blur] = np.nan
    return widths


def _to_own(codes: Ints, block: Block) -> Floats:
    return block.values[np.arange(len(block.rows)), codes[block.rows]]


def _fold(codes: Ints, sizes: Floats, variances: Floats, empty: Matrix, block: Block) -> Floats:
    table = np.add(block.values.T, variances[:, None], order="C")
    table += empty[block.rows]
    table *= sizes[:, None]
    sums = ClusterSums(codes[block.rows], sizes)
    sums.add(table)
    return np.column_stack([sums.own, sums.b, sums.neighbor])
