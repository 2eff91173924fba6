"""The rows that a baseline works on, and the single clouds that are drawn after them.

A draw has as many rows as the sample, with the same weights. Where the sample's rows repeat for
another reason than chance, those of a draw repeat alike. So counts and repeated rows, which have
one score, also have the same draws.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._core.sampling import sample_rows
from .._core.types import Floats, Ints
from .._core.validation import Data, readings_of, take_rows
from .imitation import Imitation, count_levels, keeps_values
from .native import as_native

#: Discrete rows repeat by more than chance if a draw has this many times as many distinct ones.
_BEYOND_CHANCE = 2


class NoBaselineError(ValueError):
    """Its message ends the sentence "There is no baseline: ..."."""


def check_imitable(data: Data) -> None:
    """Refuse data of which no single cloud can be drawn."""
    if data.precomputed:
        raise NoBaselineError(
            "distances alone do not show what data without clusters would look like"
        )
    if sparse.issparse(data.X):
        raise NoBaselineError("the references cannot imitate sparse data")
    if data.X.ndim != 2 or data.X.dtype.kind not in "biuf":
        raise NoBaselineError("the references cannot imitate objects such as series or strings")
    if callable(data.metric) and _holds_row_numbers(data.X):
        raise NoBaselineError(
            "X seems to hold row numbers for the metric to look up, which cannot be imitated"
        )


def _holds_row_numbers(X: Any) -> bool:
    """Tell whether X is one column of distinct whole numbers, or has one that numbers its rows."""
    if X.dtype == bool:
        return False
    if X.shape[1] > 1:
        X = X[:, X.max(axis=0) - X.min(axis=0).astype(float) == len(X) - 1]
    return any(
        (column == column.round()).all() and len(np.unique(column)) == len(X) for column in X.T
    )


class Repeats(NamedTuple):
    """The rows that are drawn once, and where their copies stand."""

    #: The first of each set of copies, in order.
    firsts: Ints
    #: For each row of the sample, the position of its first copy in `firsts`.
    pattern: Ints
    #: The weight of each set of copies.
    weights: Floats


class Sample:
    """Up to `size` of the rows in use of `data`, of which X is the caller's form."""

    def __init__(self, data: Data, X: Any, size: int, seed: int) -> None:
        #: The positions of the sample's rows in X.
        self.rows = np.arange(data.n) if data.index is None else data.index
        #: The number of rows that it was drawn from.
        self.population = data.n
        self.is_whole = size >= data.n
        weights = data.weights
        if not self.is_whole:
            drawn = sample_rows(weights, size, seed)
            self.rows = self.rows[drawn.rows]
            weights = drawn.weights
        self.data = Data(data.X[self.rows], data.metric, data.params, weights, data.encoding)
        self.native = take_rows(X, self.rows)
        self.seed = seed

    @cached_property
    def repeats(self) -> Repeats:
        weights = self.data.weights.values
        _, firsts, inverse = np.unique(self._values, axis=0, return_index=True, return_inverse=True)
        if len(firsts) == self.data.n or self._repeat_by_chance(len(firsts)):
            return Repeats(np.arange(self.data.n), np.arange(self.data.n), weights)
        firsts, pattern = np.unique(firsts[inverse.ravel()], return_inverse=True)
        return Repeats(firsts, pattern, np.bincount(pattern, weights).astype(np.float64))

    @cached_property
    def imitation(self) -> Imitation:
        repeats = self.repeats
        return Imitation(self._values[repeats.firsts], repeats.weights, self._is_category)

    def draw(self, reference: int, number: int) -> Data:
        """Return one of a reference's draws, which is the same whoever asks and whenever."""
        random = np.random.default_rng([self.seed, reference, number])
        values = self.imitation.draw(reference, random)[self.repeats.pattern]
        dtype = self.data.X.dtype
        # The caller's own metric may need integers, as for indices or bits.
        if dtype.kind == "b" or (dtype.kind in "iu" and callable(self.data.metric)):
            values = values.clip(self._values.min(), self._values.max()).round().astype(dtype)
        return replace(self.data, X=values)

    def as_native(self, data: Data) -> Any:
        """Return the sample's own data, or a draw, in the caller's form."""
        if data is self.data:
            return self.native
        return as_native(data.X, self.native, self.data.X, self.data.spec.takes_tables)

    @cached_property
    def _values(self) -> Floats:
        return self.data.X.astype(np.float64)

    @cached_property
    def _is_category(self) -> NDArray[np.bool_]:
        spec = self.data.spec
        if spec.takes_tables:
            return np.array([reading.is_category for reading in readings_of(self.data.encoding)])
        sees_only_equality = spec.degree == 0
        return np.full(self._values.shape[1], sees_only_equality)

    def _repeat_by_chance(self, n_distinct: int) -> bool:
        """Tell whether the draws will have about as many equal rows of their own accord."""
        n_levels = count_levels(self._values)
        is_continuous = ~keeps_values(n_levels, self._is_category) & (2 * n_levels > n_distinct)
        if is_continuous.any():
            return False
        if _BEYOND_CHANCE * n_distinct >= self.data.n:
            return True
        imitation = Imitation(self._values, self.data.weights.values, self._is_category)
        drawn = imitation.draw(0, np.random.default_rng(self.seed))
        return len(np.unique(drawn, axis=0)) <= _BEYOND_CHANCE * n_distinct
