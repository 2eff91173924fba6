"""Silhouettes of given clusterings, from each point's sums of distances to the clusters."""

from .methods import compute_widths
from .rows import RowWidths, sum_by_group
from .sums import ClusterSums, Widths, mean_width

__all__ = ["ClusterSums", "RowWidths", "Widths", "compute_widths", "mean_width", "sum_by_group"]
