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
