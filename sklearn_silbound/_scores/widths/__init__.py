"""Silhouettes of given clusterings, from each point's sums of distances to the clusters.

For a point, `a` is its mean distance to its *mates*, the other members of its cluster, and `b` is
its least mean distance to another cluster, its *neighbour*. Its silhouette *width* is
(b - a) / max(a, b) (P. Rousseeuw, "Silhouettes: a graphical aid to the interpretation and
validation of cluster analysis", Journal of Computational and Applied Mathematics 20, 1987).

`methods` picks one of several exact ways to those sums, and `sums` turns them into widths.
"""

from .methods import compute_widths
from .sums import ClusterSums, Widths, mean_width, row_widths, sum_by_group
