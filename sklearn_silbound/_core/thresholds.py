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
    #: A factor on the time that weights add to a pair. At 0, rows are merged if 5% are copies.
    cost_of_weights: float = 1.0

    #: Slow symmetric distances are stored, so that whole rows compute no pair twice.
    store_triangle: int = 1500
    #: The nanoseconds from which a distance is faster to store and read than to compute again.
    slow_distance: float = 4.0
    #: The triangle is stored in bands of this many columns, which transpose within the cache.
    triangle_band: int = 256

    #: The ceiling for at most K clusters comes from buckets, not from sorted rows. In points.
    buckets: int = 5000
    #: Rows without weights are searched from this length on. Shorter ones are faster to sort.
    sort_free: int = 400
    #: For this many minimum cluster sizes at once, one sort is faster than a search for each.
    sorted_min_sizes: int = 4
    #: The sort-free search sorts an interval of up to this many distances, and splits a longer one.
    short_interval: int = 64
    #: It gives up after this many passes over a row, which is then sorted whole.
    most_passes: int = 48

    #: Silhouettes come from each pair once. On fewer rows, ordering them takes what that saves.
    triangle: int = 256
    #: And so many more for each cluster. With fewer, the table of sums costs more than it saves.
    triangle_per_cluster: int = 12
    #: Squared Euclidean and cosine silhouettes come from centroids: from so many rows, and so many
    #: more for each cluster.
    centroids: int = 250
    centroids_per_cluster: int = 8
    #: The same for cityblock silhouettes from sorted columns.
    sorted_columns: int = 1000
    sorted_columns_per_cluster: int = 30
    #: Euclidean silhouettes are pruned if that is estimated to take under this share of the time of
    #: all pairs. At 0 they never are, and at infinity always.
    pruned_time: float = 0.85


THRESHOLDS = Thresholds()
