"""The weights of rows: none, counts, or relative weights.

Whole weights are counts. A row of weight 3 is three equal points, so each has two copies among its
mates. If any weight is not whole, they are all relative: a row is one point, however heavy, and is
never its own mate. Which of the two holds is decided once, on the weights as the caller gave them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..types import Floats, Ints
from .frames import refuse_container, without_dictionaries

#: Between these, sums of weights stay exact counts and their products with distances stay in range.
_LIGHTEST = 1e-100
_HEAVIEST = 1e15


@dataclass(frozen=True, eq=False)
class Weights:
    """The weight of each of n rows."""

    n: int
    #: None if each row counts once. That is the form for kernels and for scikit-learn.
    given: Floats | None = None
    relative: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether each row counts once."""
        return self.given is None

    @property
    def values(self) -> Floats:
        """Each row's weight."""
        return np.ones(self.n) if self.given is None else self.given

    @property
    def own(self) -> Floats:
        """The part of each row's weight that is the point itself, and so no mate of it."""
        return self.values if self.relative else np.minimum(self.values, 1)

    @property
    def copies(self) -> Floats:
        """The number of each point's copies within its row."""
        return self.values - self.own

    @property
    def total(self) -> float:
        """The sum of the weights, which is an int unless they are relative."""
        if self.given is None:
            return self.n
        total = self.given.sum()
        return float(total) if self.relative else int(total)

    @property
    def n_points(self) -> int:
        """The number of points that the rows stand for."""
        if self.relative:
            return int(np.count_nonzero(self.values))
        return int(self.total)

    @property
    def counted_rows(self) -> Ints | None:
        """The rows that a weight of 0 does not drop. None stands for all."""
        if self.given is None or self.given.all():
            return None
        return np.flatnonzero(self.given)

    def take(self, rows: Ints | None) -> Weights:
        """Select or reorder rows. None selects all."""
        if rows is None:
            return self
        if self.given is None:
            return Weights(len(rows))
        return Weights(len(rows), self.given[rows], self.relative)

    def with_new_rows(self, count: int) -> Weights:
        """Return the weights of these rows, followed by `count` rows of one typical point each."""
        if self.given is None:
            return Weights(self.n + count)
        typical = self.total / self.n_points
        return Weights(self.n + count, np.append(self.given, [typical] * count), self.relative)

    def mean(self, values: Any) -> float:
        """Return the weighted mean of one value for each row."""
        if self.given is None:
            return float(values.mean())
        return float(np.average(values, weights=self.given))

    def by_group(self, groups: Ints, n_groups: int = 0) -> NDArray[Any]:
        """Return the weight of each group of rows, as integers unless the weights are relative."""
        sizes = np.bincount(groups, self.given, n_groups)
        return sizes if self.relative else sizes.astype(np.int64, copy=False)


def check_weights(sample_weight: Any, n: int) -> Weights:
    """Return a checked copy of the weights of n rows."""
    if sample_weight is None:
        return Weights(n)
    refuse_container(sample_weight, "sample_weight")
    sample_weight = without_dictionaries(sample_weight)
    try:
        values = np.ma.filled(np.ma.array(sample_weight, np.float64, copy=True), np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold a number for each row: {error}") from None
    if values.shape not in ((), (n,), (n, 1)):
        raise ValueError(
            f"sample_weight must hold one weight for each of the {n} rows, but has shape "
            f"{values.shape}."
        )
    values = np.full(n, values.ravel())
    in_range = (values == 0) | ((values >= _LIGHTEST) & (values <= _HEAVIEST))
    if not in_range.all():
        row = in_range.argmin()
        raise ValueError(
            f"sample_weight holds {values[row]} in row {row}. A weight cannot be negative or NaN: "
            f"it is 0, or from {_LIGHTEST} to {_HEAVIEST:g}."
        )
    if not values.any():
        raise ValueError("sample_weight is all zero. At least one weight must be non-zero.")
    if (values == 1).all():
        return Weights(n)
    return Weights(n, values, relative=bool((values != np.floor(values)).any()))
