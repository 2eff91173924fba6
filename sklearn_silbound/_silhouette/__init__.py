"""Silhouettes of given clusterings."""

from .functions import silhouette_samples, silhouette_score
from .methods import compute_silhouettes
from .rows import RowSilhouettes
from .widths import average_width

__all__ = [
    "RowSilhouettes",
    "average_width",
    "compute_silhouettes",
    "silhouette_samples",
    "silhouette_score",
]
