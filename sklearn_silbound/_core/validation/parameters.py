"""Checks of plain parameters, and of the limits on the clusterings that a call considers."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from .labels import Clustering, UnscorableError

#: A sum of fractional weights may miss a size by this share through rounding alone.
_ROUNDING = 1e-12


class ParameterTypeError(TypeError, ValueError):
    """A parameter has the wrong type. Like scikit-learn's error for that, it is both kinds."""


def check_count(name: str, value: Any, least: int) -> int:
    """Return a whole-number parameter as an int."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ParameterTypeError(f"{name} must be an integer of at least {least}, got {value!r}.")
    return int(check_scalar(value, name, Integral, min_val=least))


def check_amount(name: str, value: Any) -> float:
    """Return a parameter such as a time, which is 0 or more. None stands for no limit."""
    if value is None:
        return math.inf
    if math.isnan(check_scalar(value, name, Real, min_val=0)):
        raise ValueError(f"{name} must be a number of 0 or more, got NaN.")
    return float(value)


def check_choice(name: str, value: Any, options: Collection[str]) -> None:
    """Refuse a parameter that is none of the options."""
    if not (isinstance(value, str) and value in options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, got {value!r}.")


def is_auto(name: str, value: Any) -> bool:
    """Tell whether a parameter is "auto", the only text that it takes."""
    if isinstance(value, str) and value != "auto":
        raise ValueError(f"The only text that {name} takes is 'auto', got {value!r}.")
    return isinstance(value, str)


def seed_of(random_state: Any) -> int:
    """Draw one seed, from which all of a call's random numbers follow."""
    return int(check_random_state(random_state).randint(2**31 - 1))


@dataclass(frozen=True)
class Constraints:
    """Limits on cluster sizes, which are weights, and on their number."""

    #: 1 stands for no limit, whatever the weights.
    min_size: float = 1
    max_clusters: int | None = None
    #: The size of each cluster, if the caller fixed them.
    sizes: tuple[float, ...] | None = None
    #: Only the search and the certificate use it. The quick ceilings hold without it.
    max_size: float | None = None

    @property
    def most_weight(self) -> float:
        """What a cluster's weight may not pass, with room for rounding."""
        return math.inf if self.max_size is None else self.max_size * (1 + _ROUNDING)

    @property
    def least_weight(self) -> float:
        """What a cluster's weight must reach, with room for rounding."""
        if self.min_size == 1:
            return 0.0
        return self.min_size * (1 - _ROUNDING)

    def allows(self, sizes: Any) -> bool:
        """Tell whether clusters of these sizes are within the limits."""
        return bool(self.least_weight <= min(sizes) and max(sizes) <= self.most_weight)

    def admit(self, clustering: Clustering) -> None:
        """Refuse a clustering that has no score, or that the ceiling does not hold for."""
        sizes = clustering.check_scorable().sizes
        if sizes.min() < self.least_weight:
            raise UnscorableError(
                f"The smallest cluster has {sizes.min():g} points, which is under "
                f"min_cluster_size={self.min_size:g}."
            )
        if sizes.max() > self.most_weight:
            raise UnscorableError(
                f"The largest cluster has {sizes.max():g} points, which is over "
                f"max_cluster_size={self.max_size:g}."
            )
        if self.max_clusters is not None and len(sizes) > self.max_clusters:
            raise UnscorableError(
                f"There are {len(sizes)} clusters, which is over max_clusters={self.max_clusters}."
            )


def as_min_size(size: float, relative: bool) -> float:
    """Turn a computed size into a limit: rounded up for counts, and never 1 by accident."""
    if not relative:
        return math.ceil(size * (1 - _ROUNDING))
    if size == 1:  # That would stand for no limit.
        return math.nextafter(size, 0)
    return size


def as_max_size(size: float, relative: bool) -> float:
    """Turn a computed size into an upper limit, which is rounded down for counts."""
    return size if relative else math.floor(size * (1 + _ROUNDING))


def check_min_size(value: Any, total: float) -> float:
    """Return the size that a count, or a share of `total`, asks for. Whole weights total an int."""
    return _check_size("min_cluster_size", value, total, as_min_size)


def check_max_size(value: Any, total: float) -> float | None:
    """Do as `check_min_size` does for an upper limit, where None stands for no limit."""
    return None if value is None else _check_size("max_cluster_size", value, total, as_max_size)


def _check_size(
    name: str, value: Any, total: float, as_limit: Callable[[float, bool], float]
) -> float:
    if isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) < 1:
        # np.float32(0.07) is above 0.07, but prints as that.
        share = float(str(value) if isinstance(value, np.floating) else value)
        return as_limit(share * total, isinstance(total, float))
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ParameterTypeError(
            f"{name} must be an integer of at least 1, or a share above 0 and under 1, "
            f"got {value!r}."
        )
    return int(value)


def check_constraints(
    total: float, min_cluster_size: Any, max_clusters: Any = None, cluster_sizes: Any = None
) -> Constraints:
    """Check that some clustering of points of this total weight meets the constraints."""
    min_size = check_min_size(min_cluster_size, total)
    if max_clusters is not None:
        max_clusters = check_count("max_clusters", max_clusters, 2)
    constraints = Constraints(min_size, max_clusters)
    if 2 * constraints.least_weight > total:
        raise ValueError(
            f"min_cluster_size must be from 1 to {max(total // 2, 1):.0f}, or a share of at most a "
            f"half, so that two clusters fit into n_samples={total}. It asks for {min_size:g}."
        )
    if cluster_sizes is None:
        return constraints
    return replace(constraints, sizes=_check_sizes(cluster_sizes, total, constraints))


def _check_sizes(cluster_sizes: Any, total: float, constraints: Constraints) -> tuple[float, ...]:
    """Return the sizes in rising order, as integers if the weights are counts."""
    sizes = np.array(cluster_sizes)
    are_counts = isinstance(total, int)
    most = constraints.max_clusters or math.inf
    if are_counts:  # If every point is alone, there is no silhouette.
        most = min(most, total - 1)
    is_valid = (
        sizes.ndim == 1
        and sizes.dtype.kind in "iuf"
        and 2 <= len(sizes) <= most
        and (not are_counts or (sizes == np.floor(sizes)).all())
        and sizes.min() > constraints.least_weight
        and abs(sizes.sum() - total) <= _ROUNDING * total
    )
    if not is_valid:
        kind = "whole numbers" if are_counts else "weights"
        raise ValueError(
            f"cluster_sizes must hold 2 to {most} {kind}, each at least {constraints.min_size}, "
            f"that sum to the number of points, {total}. Got {sizes}."
        )
    return tuple(sorted(sizes.astype(type(total)).tolist()))


def check_n_clusters(n_clusters: Any, least: int = 2) -> list[int]:
    """Return the numbers of clusters that an int or a range stands for, each once."""
    if isinstance(n_clusters, str) or not np.iterable(n_clusters):
        n_clusters = [n_clusters]
    counts = [check_count("n_clusters", value, least) for value in n_clusters]
    if not counts:
        raise ValueError("n_clusters is empty. Pass a number, or a range such as range(2, 11).")
    return list(dict.fromkeys(counts))
