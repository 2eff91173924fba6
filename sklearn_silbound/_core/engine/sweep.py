"""Sweeps: passes over many distances that never hold them all.

A sweep cuts its rows into *chunks*, each of which is one task for a worker. Within a chunk the
distances are made one *block* at a time, and a `Reducer` takes what it needs from each. Chunks are
sized by time, so that the workers finish together. Blocks are sized by the cache and the memory.

A reducer is shared by all threads and sent to other processes, so it changes nothing but the states
that it hands out.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..distances import Distances
from ..distances.blocks import NANOSECOND
from ..types import Floats, Ints
from .workers import Workers

#: All pairs of more points would take days.
_MOST_POINTS = 10_000_000
#: Handing out a shorter task takes too much of its time.
_SHORTEST_TASK_SECONDS = 0.005
#: Longer tasks would stall a progress bar.
_LONGEST_TASK_SECONDS = 0.5
#: So many tasks for each worker even out the workers' speeds.
_TASKS_PER_THREAD = 8
#: Each task takes the data to another process, so those get fewer.
_TASKS_PER_PROCESS = 4
#: The time of one block bounds the wait for Ctrl-C.
_BLOCK_SECONDS = 0.1
#: A block of this many distances, which is 1 MiB, stays in a core's cache.
CACHED_DISTANCES = 2**17
#: Short rows get no faster in higher blocks.
_MOST_BLOCK_ROWS = 2048
#: A task on the triangle holds this many bytes for each point, and this many for a tile's entry.
_BAND_BYTES = 64
_TILE_BYTES = 32
#: Narrower tiles would save next to no memory, at a great cost in time.
_NARROWEST_TILE = 16

Chunk = Ints | range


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


def check_sweepable(n: int) -> None:
    """Refuse to visit all pairs of so many points that it would take days."""
    if n > _MOST_POINTS:
        raise ValueError(
            f"An exact result visits all pairs of {n:,} points, which is refused above "
            f"{_MOST_POINTS:,}. Use estimate_silhouette, whose cost is linear in n."
        )


def sweep_rows(
    distances: Distances, reducer: Reducer, workers: Workers, rows: Ints | None = None
) -> Any:
    """Reduce the distances from all points, or from `rows`, to all targets, in whole rows."""
    maker = distances.maker
    width = distances.n_targets
    if rows is None:
        check_sweepable(math.isqrt(distances.n * width))
        rows = np.arange(distances.n)
    row_seconds = (maker.cost + reducer.cost) * width * NANOSECOND
    row_bytes = int(8 * reducer.copies * width)
    seconds = row_seconds * len(rows)
    workers = workers.for_job(seconds, row_bytes, maker.threaded)

    cached_height = min(CACHED_DISTANCES // width, _MOST_BLOCK_ROWS)
    fastest_height = max(maker.block_rows, cached_height)
    allowed_height = min(workers.share // row_bytes, int(_BLOCK_SECONDS / row_seconds))
    height = max(1, min(fastest_height, allowed_height))

    chunk_size = math.ceil(len(rows) / count_tasks(seconds, workers))
    if chunk_size > height:  # A chunk of whole blocks ends in no low, slow one.
        chunk_size -= chunk_size % height
    chunks = [rows[top : top + chunk_size] for top in range(0, len(rows), chunk_size)]
    sweep = _Sweep(distances, reducer, height, width, triangle=False)
    return _run(sweep, rows, chunks, workers)


def sweep_triangle(distances: Distances, reducer: Reducer, workers: Workers, bounds: Ints) -> Any:
    """Reduce symmetric distances in tiles, from each few rows' own square to the right.

    Group g holds the points from bounds[g] to bounds[g + 1]. A task, or *band* of rows, holds
    whole groups, or else a part of one.
    """
    n = distances.n
    maker = distances.maker
    check_sweepable(n)
    seconds = (maker.cost + reducer.cost) * n * n / 2 * NANOSECOND
    workers = workers.for_job(seconds, _BAND_BYTES * n, maker.threaded)
    height, width = tile_shape(distances, workers)
    n_bands = count_tasks(seconds, workers)
    bands = [range(top, bottom) for top, bottom in pairwise(_band_edges(bounds, n_bands))]
    sweep = _Sweep(distances, reducer, height, width, triangle=True)
    return _run(sweep, range(n), bands, workers)


def tile_shape(distances: Distances, workers: Workers) -> tuple[int, int]:
    """Return the height and width of the maker's best tile, within a block's memory and time."""
    height, width = distances.maker.tile
    most_entries = workers.share // _TILE_BYTES
    width_in_memory = max(most_entries, _NARROWEST_TILE)
    # Time narrows a tile down to a square at most, since a lower one would make slow products.
    width_in_time = max(int(_BLOCK_SECONDS / distances.maker.seconds_for(height)), height)
    width = min(width, distances.n, width_in_memory, width_in_time)
    # The first tile of some rows must hold their whole square, so it is no higher than wide.
    return min(height, width, max(1, most_entries // width)), width


def count_tasks(seconds: float, workers: Workers) -> int:
    """Return enough tasks to balance the workers and to keep a progress bar moving."""
    if not workers.local:
        return _TASKS_PER_PROCESS * workers.n_jobs
    for_progress = max(math.ceil(seconds / _LONGEST_TASK_SECONDS), 1)
    if workers.n_jobs == 1:
        return for_progress
    worthwhile = 1 + math.ceil(seconds / workers.n_jobs / _SHORTEST_TASK_SECONDS)
    for_balance = min(worthwhile, _TASKS_PER_THREAD) * workers.n_jobs
    return max(for_progress, for_balance)


def _band_edges(bounds: Ints, n_bands: int) -> list[int]:
    """Cut the triangle's rows into about this many bands of like area."""
    n = int(bounds[-1])
    if n_bands == 1:
        return [0, n]
    cuts = _first_row_of(np.arange(1, n_bands) / n_bands, n).clip(max=n - 1)

    # A cut moves up to the start of its group. A group with the area of some bands is cut into
    # that many equal parts, since a sliver would read all targets for a few rows.
    edges = {0, n}
    for group in np.unique(np.searchsorted(bounds, cuts, side="right") - 1):
        start, stop = bounds[group : group + 2].tolist()
        from_start = (1 - start / n) ** 2
        from_stop = (1 - stop / n) ** 2
        n_parts = round((from_start - from_stop) * n_bands)
        edges.add(start)
        if n_parts:
            edges.update(_first_row_of(np.linspace(from_start, from_stop, n_parts + 1), n).tolist())
    return sorted(edges)


def _first_row_of(areas: Floats, n: int) -> Ints:
    """Return the rows from which on the triangle has these shares of its area."""
    return np.rint(n * (1 - np.sqrt(areas))).astype(np.intp)


@dataclass(frozen=True)
class _Sweep:
    """What every task of a sweep needs."""

    distances: Distances
    reducer: Reducer
    #: The shape of a full block.
    height: int
    width: int
    #: Whether the blocks of some rows begin at their own square, and not at the first target.
    triangle: bool

    def blocks(self, rows: Ints) -> Iterator[Block]:
        """Yield the blocks of these rows, from left to right and then down, all in one buffer."""
        n_targets = self.distances.n_targets
        buffer = np.empty(min(self.height, len(rows)) * self.width)
        for top in range(0, len(rows), self.height):
            points = rows[top : top + self.height]
            first_target = points[0] if self.triangle else 0
            for left in range(first_target, n_targets, self.width):
                width = min(self.width, n_targets - left)
                values = buffer[: len(points) * width].reshape(len(points), width)
                self.distances.fill(points, left, values)
                yield Block(points, left, values)


def _as_rows(chunk: Chunk) -> Ints:
    """Return a private array, since other processes get theirs read-only."""
    if isinstance(chunk, range):
        return np.arange(chunk.start, chunk.stop)
    return np.array(chunk)


def _reduce_chunk(sweep: _Sweep, chunk: Chunk) -> Any:
    rows = _as_rows(chunk)
    state = sweep.reducer.start(rows)
    for block in sweep.blocks(rows):
        sweep.reducer.reduce(state, block)
    return state


def _run(sweep: _Sweep, rows: Chunk, chunks: Sequence[Chunk], workers: Workers) -> Any:
    reducer = sweep.reducer
    total = reducer.start(_as_rows(rows))

    def collect(_: Chunk, state: Any) -> None:
        reducer.merge(total, state)

    if workers.local:
        sweep.distances.arranged()  # Once, before the threads would each do so.
    workers.run(_reduce_chunk, sweep, chunks, collect, sweep.distances.maker.uses_blas)
    return reducer.finish(total)
