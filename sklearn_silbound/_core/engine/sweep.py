"""Sweeps: passes over many distances that never hold them all.

A sweep cuts its rows into *chunks*, each of which is one task for a worker. Within a chunk the
distances are made one *block* at a time, and a function takes what it needs from each. Chunks are
sized by time, so that the workers finish together. Blocks are sized by the cache and the memory.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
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
#: A task on tiles holds this many bytes for each entry of one.
_TILE_BYTES = 32
#: Narrower tiles would save next to no memory, at a great cost in time.
_NARROWEST_TILE = 16


class Block(NamedTuple):
    """The distances from some points to all targets. It may be overwritten."""

    rows: Ints
    values: Floats


class Reducer(NamedTuple):
    """A function of blocks. All threads share it, and it may be sent to other processes."""

    #: It takes one block in `sweep_rows`, and all blocks of a chunk in `sweep_chunks`.
    function: Callable[[Any], Any]
    #: A rough time for a pair in nanoseconds.
    cost: float = 1.0
    #: The memory that making and reducing a block takes, in blocks.
    copies: float = 1.5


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
    """Return a result for all points, or for `rows`, from a function of one block."""
    results: list[Any] = []
    each_block = reducer._replace(function=partial(_reduce_each, reducer.function))
    sweep_chunks(distances, each_block, workers, rows, results.extend)
    return np.concatenate(results)


def _reduce_each(function: Callable[[Block], Any], blocks: Iterator[Block]) -> list[Any]:
    return list(map(function, blocks))


def sweep_chunks(
    distances: Distances,
    reducer: Reducer,
    workers: Workers,
    rows: Ints | None,
    collect: Callable[[Any], None],
) -> None:
    """Apply a function to the blocks of each chunk, and `collect` its results in order."""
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
    if workers.local:
        distances.arranged()  # Once, before the threads would each do so.
    task = partial(_reduce_chunk, reducer.function, height)
    workers.run(task, distances, chunks, lambda _, result: collect(result), maker.uses_blas)


def _reduce_chunk(function: Callable, height: int, distances: Distances, chunk: Ints) -> Any:
    rows = np.array(chunk)  # Other processes get their arrays read-only.
    buffer = np.empty((min(height, len(rows)), distances.n_targets))

    def blocks() -> Iterator[Block]:
        for top in range(0, len(rows), height):
            points = rows[top : top + height]
            distances.fill(points, 0, buffer[: len(points)])
            yield Block(points, buffer[: len(points)])

    return function(blocks())


def tile_shape(distances: Distances, workers: Workers) -> tuple[int, int]:
    """Return the height and width of the maker's best tile, within a block's memory and time."""
    height, width = distances.maker.tile
    most_entries = workers.share // _TILE_BYTES
    width_in_memory = max(most_entries, _NARROWEST_TILE)
    # Time narrows a tile down to a square at most, since a lower one would make slow products.
    width_in_time = max(int(_BLOCK_SECONDS / distances.maker.seconds_for(height)), height)
    width = min(width, distances.n, width_in_memory, width_in_time)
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
