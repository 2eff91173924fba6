"""The sizes from which a call takes a path that is made for large data.

Exhaustive partitions exist only for a few points. Tests lower these settings, and so send such
data down every path. Read them when they are needed, as ``THRESHOLDS.buckets``.
"""

from dataclasses import dataclass


@dataclass
class Thresholds:
    """Each is a number of rows, unless it says otherwise. Timings set them."""

    #: Equal rows are merged into one with a weight. On fewer, that does not pay for its compiling.
    merge_copies: int = 1500
    #: Slow symmetric distances are stored, so that whole rows compute no pair twice.
    store_triangle: int = 1500
    #: The ceiling for at most K clusters comes from buckets, not from sorted rows. In points.
    buckets: int = 5000
    #: Squared Euclidean and cosine silhouettes come from centroids: from so many rows, and so many
    #: more for each cluster.
    centroids: int = 250
    centroids_per_cluster: int = 8
    #: The same for cityblock silhouettes from sorted columns.
    sorted_columns: int = 1000
    sorted_columns_per_cluster: int = 30


THRESHOLDS = Thresholds()
