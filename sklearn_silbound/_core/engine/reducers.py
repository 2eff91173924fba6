"""The one protocol through which distances become results.

A sweep hands blocks of distances to a reducer, which keeps only what its result needs. A reducer
is shared by all threads and sent to other processes, so it changes nothing but the states that it
hands out.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..distances import Distinct
from ..types import Floats, Ints


class Block(NamedTuple):
    """The distances from some points to the targets from `start` on. It may be overwritten."""

    rows: Ints
    start: int
    #: values[r, j] is the distance from point rows[r] to target start + j.
    values: Floats


class Reducer(ABC):
    """Each task reduces its blocks into a state. The states are merged in order, then finished."""

    #: A rough time for a pair in nanoseconds.
    cost = 1.0
    #: The memory that making and reducing a block takes, in blocks.
    copies = 1.5

    @abstractmethod
    def start(self, rows: Ints) -> Any:
        """Return the empty state of a task over these rows, or of the whole sweep."""

    @abstractmethod
    def reduce(self, state: Any, block: Block) -> None:
        """Add a block to a task's state."""

    @abstractmethod
    def merge(self, total: Any, state: Any) -> None:
        """Add the state of the next task to that of the sweep."""

    @abstractmethod
    def finish(self, total: Any) -> Any:
        """Return the result of the sweep."""


class MergingReducer(Reducer):
    """Can work on the distinct points alone, each with the weight of its copies."""

    #: Equal points merge only within a group. None stands for one group.
    groups: Ints | None = None

    @abstractmethod
    def for_distinct(self, merged: Distinct) -> Reducer:
        """Return the same reducer for the distinct points."""

    @abstractmethod
    def for_all(self, result: Any, merged: Distinct) -> Any:
        """Turn that reducer's result into this one's."""


@dataclass
class EachRow(Reducer):
    """Gives a result for each row, from a function of a block."""

    function: Callable[[Block], Any]
    cost: float = 1.0
    copies: float = 1.5

    def start(self, rows: Ints) -> list:
        return []

    def reduce(self, state: list, block: Block) -> None:
        state.append(self.function(block))

    def merge(self, total: list, state: list) -> None:
        total += state

    def finish(self, total: list) -> Any:
        return np.concatenate(total)


class Together(MergingReducer):
    """Runs several reducers on the same blocks, and gives a list of their results.

    Only the first may have groups, and only the last may overwrite the blocks.
    """

    def __init__(self, *reducers: Any) -> None:
        self.reducers = reducers
        self.groups = reducers[0].groups
        self.cost = sum(reducer.cost for reducer in reducers)
        # They take turns, so the memory of one is free again for the next.
        self.copies = max(reducer.copies for reducer in reducers)

    def for_distinct(self, merged: Distinct) -> Reducer:
        return Together(*(reducer.for_distinct(merged) for reducer in self.reducers))

    def for_all(self, result: list, merged: Distinct) -> list:
        pairs = zip(self.reducers, result, strict=True)
        return [reducer.for_all(own_result, merged) for reducer, own_result in pairs]

    def start(self, rows: Ints) -> list:
        return [reducer.start(rows) for reducer in self.reducers]

    def reduce(self, state: list, block: Block) -> None:
        for reducer, own_state in zip(self.reducers, state, strict=True):
            reducer.reduce(own_state, block)

    def merge(self, total: list, state: list) -> None:
        for reducer, own_total, own_state in zip(self.reducers, total, state, strict=True):
            reducer.merge(own_total, own_state)

    def finish(self, total: list) -> list:
        pairs = zip(self.reducers, total, strict=True)
        return [reducer.finish(own_total) for reducer, own_total in pairs]
