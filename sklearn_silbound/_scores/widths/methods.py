"""Pick the fastest exact way to a clustering's silhouettes."""

import math

import numpy as np
from scipy import sparse

from ..._core.distances import Distances
from ..._core.engine.shortcuts import merged_if_repeated
from ..._core.engine.sweep import check_sweepable, sweep_rows
from ..._core.engine.workers import Workers
from ..._core.thresholds import THRESHOLDS
from ..._core.types import Ints
from ..._core.validation import Clustering
from .centroids import centroid_widths
from .columns import column_widths
from .rows import RowWidths
from .sums import Widths
from .triangle import triangle_widths


def compute_widths(
    distances: Distances, clustering: Clustering, workers: Workers, rows: Ints | None = None
) -> Widths:
    """Return the widths of all members, whose distances these are, or of `rows` among them."""
    n, n_clusters, plain = distances.n, clustering.n_clusters, distances.maker.plain
    if (
        rows is None
        and plain == "sqeuclidean"
        and n > THRESHOLDS.centroids + THRESHOLDS.centroids_per_cluster * n_clusters
    ):
        widths = centroid_widths(distances, clustering, workers)
        if len(blurred := np.flatnonzero(np.isnan(widths.width))):
            check_sweepable(math.isqrt(len(blurred) * n))
            exact = compute_widths(distances, clustering, workers, blurred)
            for values, mended in zip(widths, exact, strict=True):
                values[blurred] = mended
        return widths
    if rows is None and (merged := merged_if_repeated(distances, clustering.codes, 0.2)):
        fewer = clustering.merged(merged.rows, merged.distances.weights)
        return _from_pairs(merged.distances, fewer, workers, None).take(merged.inverse)
    return _from_pairs(distances, clustering, workers, rows)


def _from_pairs(
    distances: Distances, clustering: Clustering, workers: Workers, rows: Ints | None
) -> Widths:
    n, n_clusters, plain = distances.n, clustering.n_clusters, distances.maker.plain
    dense = not sparse.issparse(distances.points)
    if (
        rows is None
        and plain == "cityblock"
        and dense
        and n > THRESHOLDS.sorted_columns + THRESHOLDS.sorted_columns_per_cluster * n_clusters
    ):
        return column_widths(distances, clustering, workers)
    if rows is None and distances.symmetric:
        return triangle_widths(distances, clustering, workers)
    return sweep_rows(distances, RowWidths(distances, [clustering]), workers, rows)[0]
