"""The family of clusterings that a ceiling holds for, and checks of plain parameters."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from .labels import Clustering, UnscorableError


@dataclass(frozen=True)
class Constraints:
    """Limits on cluster sizes and on their number."""

    min_size: int = 1
    max_clusters: int | None = None
    sizes: tuple[int, ...] | None = None

    def admit(self, clustering: Clustering) -> Clustering:
        """Return the clustering, unless it has no score or the ceiling does not hold for it."""
        sizes = clustering.check_scorable().sizes
        if sizes.min() < self.min_size:
            raise UnscorableError(
                f"The smallest cluster has {sizes.min()} points, which is under "
                f"min_cluster_size={self.min_size}."
            )
        if self.max_clusters is not None and len(sizes) > self.max_clusters:
            raise UnscorableError(
                f"There are {len(sizes)} clusters, which is over max_clusters={self.max_clusters}."
            )
        return clustering


def check_constraints(
    n: int, min_cluster_size: Any, max_clusters: Any = None, cluster_sizes: Any = None
) -> Constraints:
    """Check that some clustering of n points meets the constraints."""
    min_size = check_count("min_cluster_size", min_cluster_size, 1)
    if min_size > n // 2:
        raise ValueError(
            f"min_cluster_size must be from 1 to {n // 2}, so that two clusters fit into "
            f"n_samples={n}, got {min_size}."
        )
    if max_clusters is not None:
        max_clusters = check_count("max_clusters", max_clusters, 2)
    if cluster_sizes is None:
        return Constraints(min_size, max_clusters)
    sizes = np.array(cluster_sizes)
    most = min(n - 1, max_clusters or n)
    if not (
        sizes.ndim == 1
        and sizes.dtype.kind in "iuf"
        and 2 <= len(sizes) <= most
        and (sizes == np.floor(sizes)).all()
        and sizes.min() >= min_size
        and sizes.sum() == n
    ):
        raise ValueError(
            f"cluster_sizes must hold 2 to {most} whole numbers, each at least {min_size}, that "
            f"sum to the number of points, {n}. Got {sizes}."
        )
    return Constraints(min_size, max_clusters, tuple(sorted(map(int, sizes))))


def check_count(name: str, value: Any, least: int) -> int:
    """Return a whole-number parameter as an int."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, got {value!r}.")
    return int(value)


def check_choice(name: str, value: Any, options: Collection[str]) -> None:
    """Refuse a parameter that is none of the options."""
    if not (isinstance(value, str) and value in options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, got {value!r}.")
