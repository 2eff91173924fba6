"""The rows of distances as the proof reads them: weights are shares, and each row's mean is 1.

A silhouette depends on one row alone, and not on its scale.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..._core.clock import Deadline
from ..._core.distances import Distances
from ..._core.engine.workers import Workers
from ..._core.types import Floats, Ints

#: The distances in a block. No block depends on the number of workers, so no sum does.
_BLOCK_ENTRIES = 2**20
#: A block and what is made of it take up to this many bytes for each distance.
_BYTES_PER_ENTRY = 48
#: The blocks of so many workers fit into the working memory, whatever its size.
_LEAST_WORKERS = 4


class OutOfTimeError(Exception):
    """The deadline passed in the middle of a pass over the distances."""


@dataclass
class Rows:
    """The scaled rows of some distances."""

    distances: Distances
    workers: Workers
    deadline: Deadline

    @property
    def n(self) -> int:
        return self.distances.n

    @cached_property
    def total(self) -> float:
        """The sum of the weights, correctly rounded."""
        return math.fsum(self.distances.weights.values)

    @cached_property
    def shares(self) -> Floats:
        """Each row's share of the weight."""
        return self.distances.weights.values / self.total

    @cached_property
    def own_shares(self) -> Floats:
        """The share of one point of each row."""
        return self.distances.weights.own / self.total

    @cached_property
    def copy_shares(self) -> Floats:
        """The share of that point's copies."""
        return self.distances.weights.copies / self.total

    def block(self, rows: Ints) -> Floats:
        """Return these rows. The entry of a row with itself is its distance to its copies."""
        block = np.empty((len(rows), self.n))
        self.distances.fill(rows, 0, block)
        # Dividing by the largest entry first keeps the mean from underflowing.
        to_copies = self.distances.to_copies[rows]
        largest = np.maximum(block.max(axis=1), to_copies)
        largest[largest == 0] = 1
        block /= largest[:, None]
        to_copies = to_copies / largest

        means = np.einsum("ij,j->i", block, self.shares) + to_copies * self.copy_shares[rows]
        means[means == 0] = 1
        block[np.arange(len(rows)), rows] = to_copies
        block /= means[:, None]
        return block

    def weighted_block(self, rows: Ints) -> Floats:
        """Return these rows of the matrix that acts on vectors with one entry for each row."""
        block = self.block(rows)
        block[np.arange(len(rows)), rows] *= self.copy_shares[rows] / self.shares[rows]
        roots = np.sqrt(self.shares)
        block *= roots
        block *= roots[rows, None]
        return block

    def sweep(self, task: Callable[[Ints], Any], collect: Callable[[Ints, Any], None]) -> None:
        """Call collect(rows, task(rows)) for all blocks of rows, in order."""
        memory = self.workers.memory
        entries = min(_BLOCK_ENTRIES, memory / _BYTES_PER_ENTRY / _LEAST_WORKERS)
        height = max(int(entries / self.n), 1)
        chunks = np.array_split(np.arange(self.n), math.ceil(self.n / height))
        seconds = self.distances.maker.seconds_for(self.n**2)
        workers = self.workers.for_job(seconds, _BYTES_PER_ENTRY * height * self.n, threaded=True)
        self.distances.arranged()  # Once, before the threads would each do so.
        workers.run(partial(_in_time, self.deadline), task, chunks, collect, uses_blas=True)

    def stack(self, task: Callable[[Ints], Any], out: Any) -> Any:
        """Fill each block of rows of `out` with task(rows), and return it."""
        self.sweep(task, out.__setitem__)
        return out

    def add_up(self, task: Callable[[Ints], Any], out: Any) -> Any:
        """Add task(rows) to `out` for each block of rows, and return it."""
        self.sweep(task, lambda _, part: np.add(out, part, out=out))
        return out


def _in_time(deadline: Deadline, task: Callable[[Ints], Any], rows: Ints) -> Any:
    if deadline.has_passed():
        raise OutOfTimeError
    return task(rows)
