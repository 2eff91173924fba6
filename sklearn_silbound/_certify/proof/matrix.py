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

#: Products take square tiles. Whole rows of large data are too few at once for BLAS to be fast.
_TILE_SIDE = 360
#: What the distances themselves, and so any computed ASW, may be off by.
ACCURACY = 1e-9
_CHANCE_OF_FAILURE = 1e-13
#: The random vectors, and the rounds, each of which multiplies by the rest and by its transpose.
#: With these, the bound is about 1.5 times the norm.
_PROBES = 48
_ROUNDS = 2


class OutOfTimeError(Exception):
    """The deadline passed in the middle of a pass over the distances."""


class Units(NamedTuple):
    """Each row's largest distance, and its mean in that unit, in which it cannot underflow."""

    largest: Floats
    means: Floats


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

    @cached_property
    def units(self) -> Units:
        """What each row is divided by, from one pass."""
        largest, means = self.stack(self._units_of, np.empty((self.n, 2))).T
        return Units(largest, means)

    def _units_of(self, rows: Ints) -> Floats:
        block = self._unscaled(rows)
        largest = block.max(axis=1)
        largest[largest == 0] = 1
        block /= largest[:, None]
        block[np.arange(len(rows)), rows] *= self.copy_shares[rows] / self.shares[rows]
        means = np.einsum("ij,j->i", block, self.shares)
        means[means == 0] = 1
        return np.column_stack([largest, means])

    def _unscaled(self, rows: Ints) -> Floats:
        block = np.empty((len(rows), self.n))
        self.distances.fill(rows, 0, block)
        block[np.arange(len(rows)), rows] = self.distances.to_copies[rows]
        return block

    def block(self, rows: Ints) -> Floats:
        """Return these rows. The entry of a row with itself is its distance to its copies."""
        block = self._unscaled(rows)
        for divisors in self.units:
            block /= divisors[rows, None]
        return block

    @cached_property
    def diagonal(self) -> Floats:
        """That of the weighted matrix, which acts on vectors with one entry for each row."""
        largest, means = self.units
        return self.distances.to_copies / largest / means * self.copy_shares

    def times(self, vectors: Any, transposed: bool = False) -> Any:
        """Multiply by the weighted matrix or its transpose, in the vectors' precision."""
        largest, means = self.units
        roots = np.sqrt(self.shares)[:, None]
        by_row = roots / means[:, None]
        before, after = (by_row, roots) if transposed else (roots, by_row)
        scaled = (before * vectors).astype(vectors.dtype)
        spans = np.array_split(np.arange(self.n), math.ceil(self.n / _TILE_SIDE))

        def part_of_product(span: Ints) -> Any:
            part = np.zeros_like(scaled[span])
            for other in spans:
                rows, columns = (other, span) if transposed else (span, other)
                tile: Any = np.empty((len(rows), len(columns)))
                self.distances.fill(rows, columns[0], tile)
                tile /= largest[rows, None]
                tile = tile.astype(vectors.dtype, copy=False)
                part += (tile.T if transposed else tile) @ scaled[other]
            return part

        product = np.empty_like(scaled)
        self._run(part_of_product, spans, product.__setitem__, _TILE_SIDE**2)
        return (after * product + self.diagonal[:, None] * vectors).astype(vectors.dtype)

    def sweep(self, task: Callable[[Ints], Any], collect: Callable[[Ints, Any], None]) -> None:
        """Call collect(rows, task(rows)) for all blocks of rows, in order."""
        memory = self.workers.memory
        entries = min(_BLOCK_ENTRIES, memory / _BYTES_PER_ENTRY / _LEAST_WORKERS)
        height = max(int(entries / self.n), 1)
        chunks = np.array_split(np.arange(self.n), math.ceil(self.n / height))
        self._run(task, chunks, collect, height * self.n)

    def _run(self, task: Callable, chunks: list[Ints], collect: Callable, entries: int) -> None:
        seconds = self.distances.maker.seconds_for(self.n**2)
        workers = self.workers.for_job(seconds, _BYTES_PER_ENTRY * entries, threaded=True)
        self.distances.arranged()  # Once, before the threads would each do so.
        workers.run(partial(_in_time, self.deadline), task, chunks, collect, uses_blas=True)

    def stack(self, task: Callable[[Ints], Any], out: Any) -> Any:
        """Fill each block of rows of `out` with task(rows), and return it."""
        self.sweep(task, out.__setitem__)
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
    matrix = rows.stack(rows.block, np.empty((rows.n, rows.n)))
    roots = np.sqrt(rows.shares)
    matrix *= roots
    matrix *= roots[:, None]
    np.fill_diagonal(matrix, rows.diagonal)
    return Matrix(matrix)


def low_rank_matrix(rows: Rows, left: Any, right: Any, random: np.random.Generator) -> Matrix:
    """Bound the error of any factors. They must not depend on the numbers from `random`."""
    factors = Matrix(left.astype(np.float64), right.astype(np.float64))
    first = random.normal(size=(rows.n, _PROBES))
    probes = first
    for _ in range(_ROUNDS):
        images = rows.times(probes) - factors.times(probes)
        probes = rows.times(images, transposed=True) - factors.transposed_times(images)

    # Along the rest's top singular vector, the squared length of the first probes is chi-squared.
    # Each product has multiplied that length by the norm.
    least_length = np.sqrt(2 * gammaincinv(_PROBES / 2, _CHANCE_OF_FAILURE))
    products = 2 * _ROUNDS
    norm = (np.linalg.norm(probes, 2) / least_length) ** (1 / products)

    # Above this floor, the rounding of the products changes the norm by under 1%.
    size = np.linalg.norm(factors.left) * np.linalg.norm(factors.right) + np.sqrt(rows.n) * norm
    rounding = 2 * rows.n * EPSILON * size
    floor = 100 * products * rounding * np.linalg.norm(first) / least_length
    return factors._replace(error=float(max(1.01 * norm, floor) + ACCURACY * size))
