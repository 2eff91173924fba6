"""The search for the clustering with the highest average silhouette width.

`Search` is the way in. `fresh` and `sample` make starts, `partition` and `moves` climb from them,
`regroup` splits and merges clusters, and `minimum` meets a minimum size.
"""

from .limits import allowed_counts, fits_memory, half_of, no_way
from .partition import Effort
from .search import Search
from .starts import means_like
