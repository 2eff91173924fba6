"""The search for the clustering with the highest average silhouette width."""

from .limits import allowed_counts, no_way
from .partition import Effort
from .predict import nearest_clusters
from .search import Found, Search, half_of
from .space import Space
from .starts import means_like

__all__ = [
    "Effort",
    "Found",
    "Search",
    "Space",
    "allowed_counts",
    "half_of",
    "means_like",
    "nearest_clusters",
    "no_way",
]
