"""The one protocol through which distances become results."""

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
    """Runs several reducers on the same blocks. Only the first has groups, and only the last
    may overwrite the blocks.
    """

    def __init__(self, *parts: Any) -> None:
        self.parts = parts
        self.cost = sum(part.cost for part in parts)
        self.copies, self.groups = max(part.copies for part in parts), parts[0].groups

    def for_distinct(self, merged: Distinct) -> Reducer:
        return Together(*(part.for_distinct(merged) for part in self.parts))

    def for_all(self, result: list, merged: Distinct) -> list:
        return [part.for_all(own, merged) for part, own in zip(self.parts, result, strict=True)]

    def start(self, rows: Ints) -> list:
        return [part.start(rows) for part in self.parts]

    def reduce(self, state: list, block: Block) -> None:
        for part, own in zip(self.parts, state, strict=True):
            part.reduce(own, block)

    def merge(self, total: list, state: list) -> None:
        for part, own_total, own in zip(self.parts, total, state, strict=True):
            part.merge(own_total, own)

    def finish(self, total: list) -> list:
        return [part.finish(own) for part, own in zip(self.parts, total, strict=True)]
