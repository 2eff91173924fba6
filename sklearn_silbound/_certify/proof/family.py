"""The clusterings that a certificate covers, split by the size of their largest cluster."""

from typing import Any, NamedTuple

import numpy as np

from ..._core.types import Ints


class Family(NamedTuple):
    """The clusterings of n points into `fewest` to `most` clusters of `min_size` or more."""

    n: int
    fewest: int
    most: int
    min_size: int

    def counts(self, largest: Any) -> tuple[Any, Any]:
        """Return the fewest and the most clusters, given the size of the largest."""
        fewest = np.maximum(-(-self.n // largest), self.fewest)
        return fewest, np.minimum(1 + (self.n - largest) // self.min_size, self.most)

    def other_sizes(self, largest: Any) -> tuple[Any, Any]:
        """Return the least and the greatest size of another cluster."""
        fewest, most = self.counts(largest)
        low = np.maximum(self.n - (most - 1) * largest, self.min_size)
        return low, np.minimum(self.n - largest - (fewest - 2) * self.min_size, largest)

    def largest_sizes(self) -> Ints:
        """Return every size that the largest cluster can have. Not all clusters are singletons."""
        sizes = np.arange(max(self.min_size, 2), self.n - self.min_size + 1)
        fewest, most = self.counts(sizes)
        return sizes[fewest <= most]

    def all_sizes(self) -> tuple[int, int]:
        """Return the least and the greatest size of any cluster."""
        return self.min_size, int(self.largest_sizes()[-1])
