"""The distances as the proof reads them: scaled rows, and a matrix that is whole or of low rank.

The factors of a low-rank matrix are not trusted. The norm of what they leave out is bounded by
power iteration from random vectors (Halko, Martinsson and Tropp, SIAM Review 53, 2011, section
4.3). That is the one step of the proof that can fail, with a chance under 1e-12.

A silhouette depends on one row alone, and not on its scale. So each row's mean is made 1.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaincinv

from ..._core.clock import Deadline
from ..._core.distances import Distances
from ..._core.engine.workers import Workers
from ..._core.types import Floats, Ints
from .family import EPSILON

#: The distances in a block. No block depends on the number of workers, so no sum does.
_BLOCK_ENTRIES = 2**20
#: A block and what is made of it take up to this many bytes for each distance.
_BYTES_PER_ENTRY = 48
#: The blocks of so many workers fit into the working memory, whatever its size.
_LEAST_WORKERS = 4

#: What the distances themselves, and so any computed ASW, may be off by.
ACCURACY = 1e-9
_CHANCE_OF_FAILURE = 1e-13
#: The random vectors, and the passes over the distances. Each pass multiplies twice. With these,
#: the bound is about 1.5 times the norm.
_PROBES = 48
_PASSES = 2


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


class Matrix(NamedTuple):
    """The weighted matrix is left @ right.T, apart from a rest whose norm is at most `error`."""

    left: Any
    #: None stands for the identity.
    right: Any = None
    error: float = 0.0

    def times(self, vectors: Any) -> Any:
        return self.left @ (vectors if self.right is None else self.right.T @ vectors)

    def transposed_times(self, vectors: Any) -> Any:
        product = self.left.T @ vectors
        return product if self.right is None else self.right @ product


def whole_matrix(rows: Rows) -> Matrix:
    """Return the matrix itself."""
    return Matrix(rows.stack(rows.weighted_block, np.empty((rows.n, rows.n))))


def low_rank_matrix(rows: Rows, left: Any, right: Any, random: np.random.Generator) -> Matrix:
    """Bound the error of any factors. They must not depend on the numbers from `random`."""
    factors = Matrix(left.astype(np.float64), right.astype(np.float64))
    first = random.normal(size=(rows.n, _PROBES))
    probes = first
    for _ in range(_PASSES):
        probes = _times_squared_rest(rows, factors, probes)

    # Along the rest's top singular vector, the squared length of the first probes is chi-squared.
    # Each product has multiplied that length by the norm.
    least_length = np.sqrt(2 * gammaincinv(_PROBES / 2, _CHANCE_OF_FAILURE))
    products = 2 * _PASSES
    norm = (np.linalg.norm(probes, 2) / least_length) ** (1 / products)

    # Above this floor, the rounding of the products changes the norm by under 1%.
    size = np.linalg.norm(factors.left) * np.linalg.norm(factors.right) + np.sqrt(rows.n) * norm
    rounding = 2 * rows.n * EPSILON * size
    floor = 100 * products * rounding * np.linalg.norm(first) / least_length
    return factors._replace(error=float(max(1.01 * norm, floor) + ACCURACY * size))


def _times_squared_rest(rows: Rows, factors: Matrix, probes: Floats) -> Floats:
    """Return E.T @ E @ probes for the rest E, from one pass over the distances."""
    images = -factors.times(probes)

    def back_and_forth(chunk: Ints) -> Floats:
        block = rows.weighted_block(chunk)
        images[chunk] += block @ probes
        return block.T @ images[chunk]

    result = rows.add_up(back_and_forth, np.zeros_like(probes))
    return result - factors.transposed_times(images)
