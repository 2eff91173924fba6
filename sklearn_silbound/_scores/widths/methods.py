"""Pick the fastest exact way to a clustering's silhouettes.

=========== ======================================= ================================================
Method      Serves                                  Time for n points in k clusters
=========== ======================================= ================================================
`centroids` squared Euclidean, cosine, correlation  n k
`columns`   cityblock                               n k, after a sort
`pruned`    Euclidean, seuclidean, mahalanobis      about 2 n n / k, if the clusters are real
`triangle`  symmetric distances                     n n / 2
`rows`      everything                              n for each point that is wanted
=========== ======================================= ================================================
"""

import math

import numpy as np
from scipy import sparse

from ..._core.distances import Distances
from ..._core.engine.shortcuts import merged_if_repeated
from ..._core.engine.sweep import check_sweepable
from ..._core.engine.workers import Workers
from ..._core.thresholds import THRESHOLDS
from ..._core.types import Ints
from ..._core.validation import Clustering
from .centroids import centroid_widths
from .columns import column_widths
from .pruned import plan_pruning, pruned_widths
from .sums import Widths, row_widths
from .triangle import triangle_widths

#: The nanoseconds that weights add to a pair.
_WEIGHT_COST = 0.2
#: The triangle holds a table of all clusters and points, and as much again in each direction.
_TRIANGLE_TABLES = 3


def compute_widths(
    distances: Distances, clustering: Clustering, workers: Workers, rows: Ints | None = None
) -> Widths:
    """Return the widths of all members, whose distances these are, or of `rows` among them."""
    if rows is not None:
        return _from_pairs(distances, clustering, workers, rows)
    if _suits_centroids(distances, clustering):
        return _from_centroids(distances, clustering, workers)
    merged = merged_if_repeated(distances, clustering.codes, _WEIGHT_COST)
    of_distinct = clustering.merged(merged.rows, merged.distances.weights)
    if _suits_columns(merged.distances, of_distinct):
        return column_widths(merged.distances, of_distinct, workers).take(merged.inverse)
    check_sweepable(merged.distances.n)
    return _from_pairs(merged.distances, of_distinct, workers, None).take(merged.inverse)


def _suits_centroids(distances: Distances, clustering: Clustering) -> bool:
    fewest = THRESHOLDS.centroids + THRESHOLDS.centroids_per_cluster * clustering.n_clusters
    return distances.maker.plain == "sqeuclidean" and distances.n > fewest


def _suits_columns(distances: Distances, clustering: Clustering) -> bool:
    if distances.maker.plain != "cityblock" or sparse.issparse(distances.points):
        return False
    for_clusters = THRESHOLDS.sorted_columns_per_cluster * clustering.n_clusters
    return distances.n > THRESHOLDS.sorted_columns + for_clusters


def _from_centroids(distances: Distances, clustering: Clustering, workers: Workers) -> Widths:
    """Use the centroids, and the pairs for the points that the centroids' rounding would blur."""
    widths = centroid_widths(distances, clustering, workers)
    blurred = np.flatnonzero(np.isnan(widths.width))
    if len(blurred):
        check_sweepable(math.isqrt(len(blurred) * distances.n))
        exact = _from_pairs(distances, clustering, workers, blurred)
        for values, exact_values in zip(widths, exact, strict=True):
            values[blurred] = exact_values
    return widths


def _from_pairs(
    distances: Distances, clustering: Clustering, workers: Workers, rows: Ints | None
) -> Widths:
    plan = plan_pruning(distances, clustering, workers, rows)
    if plan is not None:
        return pruned_widths(distances, clustering, workers, rows, plan)
    table_bytes = _TRIANGLE_TABLES * 8 * clustering.n_clusters * distances.n
    fewest = THRESHOLDS.triangle + THRESHOLDS.triangle_per_cluster * clustering.n_clusters
    suits_triangle = distances.n >= fewest and table_bytes <= workers.memory
    if rows is None and distances.symmetric and suits_triangle:
        return triangle_widths(distances, clustering, workers)
    [widths] = row_widths(distances, [clustering], workers, rows)
    return widths
