"""Pick the fastest exact way to a clustering's silhouettes."""

import numpy as np

from .._base.types import Floats, Ints
from .._distances import make_source
from .._engine.sweep import check_sweepable, map_rows
from .._engine.workers import Workers
from .._validation import Clustering, Data
from .centroids import centroid_silhouettes, has_centroids
from .columns import column_silhouettes, columns_are_faster
from .rows import RowSilhouettes
from .triangle import triangle_silhouettes


def compute_silhouettes(
    data: Data, clustering: Clustering, workers: Workers, rows: Ints | None = None
) -> Floats:
    """Return the silhouettes of all points of `data`, which has no noise, or of `rows`."""
    k = len(clustering.sizes)
    if rows is not None:
        return _by_rows(data, clustering, workers, rows)
    if has_centroids(data) and data.n > 250 + 8 * k:
        samples = centroid_silhouettes(data, clustering, workers)
        blurred = np.flatnonzero(np.isnan(samples))
        if len(blurred):
            check_sweepable(int(np.sqrt(len(blurred) * data.n)))
            samples[blurred] = _by_rows(data, clustering, workers, blurred)
        return samples
    if columns_are_faster(data, k):
        return column_silhouettes(data, clustering, workers)
    check_sweepable(data.n)
    # Each band of the triangle returns O(n) numbers, which is too much to send between processes.
    if workers.local and not (data.precomputed or callable(data.metric)):
        return triangle_silhouettes(data, clustering, workers)
    return _by_rows(data, clustering, workers, np.arange(data.n))


def _by_rows(data: Data, clustering: Clustering, workers: Workers, rows: Ints) -> Floats:
    reduce = RowSilhouettes([clustering])
    source = make_source(data)
    return map_rows(source, rows, reduce, workers, cost=reduce.cost, copies=reduce.copies)[:, 0]
