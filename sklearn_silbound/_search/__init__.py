"""The search for the clustering with the highest average silhouette width.

`Search` is the way in. `fresh` and `sample` make starts, `partition` and `moves` climb from them,
`regroup` splits and merges clusters, and `repair` meets a minimum size.
"""

from .effort import Effort
from .found import Found
from .limits import allowed_counts, half_of, no_way
from .search import Search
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
    "no_way",
]
