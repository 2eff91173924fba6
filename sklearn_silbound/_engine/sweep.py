"""The row sweep: chunks of rows for joblib, and within each chunk, blocks of distances."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._base.types import Floats, Ints
from .._distances import Source
from .workers import Checkpoint, Workers

#: Each item is some points and their distances to all targets. The block may be overwritten.
Blocks = Iterator[tuple[Ints, Floats]]

_MOST_POINTS = 10_000_000
_TASK_SECONDS = 0.5
#: Bounds the wait for Ctrl-C.
_BLOCK_SECONDS = 0.25


def check_sweepable(n: int) -> None:
    """Refuse to visit all pairs of so many points that it would take days."""
    if n > _MOST_POINTS:
        raise ValueError(
            f"An exact result visits all pairs of {n:,} points, which is refused above "
            f"{_MOST_POINTS:,}. Use estimate_silhouette, whose cost is linear in n."
        )


def all_rows(n: int) -> Ints:
    """Return the rows of a sweep over all pairs."""
    check_sweepable(n)
    return np.arange(n)


def count_tasks(seconds: float, workers: Workers) -> int:
    """Return enough tasks to balance the workers and to keep a progress bar moving."""
    return max(math.ceil(seconds / _TASK_SECONDS), 1 if workers.n_jobs == 1 else 8 * workers.n_jobs)


@dataclass(frozen=True)
class _Job:
    source: Source
    reduce: Callable[[Blocks], Any]
    block_rows: int


def sweep(
    source: Source,
    rows: Ints,
    reduce: Callable[[Blocks], Any],
    collect: Callable[[Any], None],
    workers: Workers,
    *,
    cost: float,
    copies: float = 1.5,
) -> None:
    """Reduce the distances from `rows` to all targets, chunk by chunk, and collect in order.

    `cost` is the reducer's rough time for a pair in nanoseconds. `copies` is the memory that
    making and reducing a block takes, in blocks.
    """
    row_seconds = (source.cost + cost) * source.n_targets * 1e-9
    row_bytes = int(8 * copies * source.n_targets)
    workers = workers.fit(row_seconds * len(rows), row_bytes)
    wanted = max(source.block_rows, min(2**17 // source.n_targets, 2048))
    block_rows = max(1, min(wanted, workers.share // row_bytes, int(_BLOCK_SECONDS / row_seconds)))
    chunk_rows = math.ceil(len(rows) / count_tasks(row_seconds * len(rows), workers))
    if chunk_rows > block_rows:
        chunk_rows -= chunk_rows % block_rows
    chunks = [rows[top : top + chunk_rows] for top in range(0, len(rows), chunk_rows)]
    job = _Job(source, reduce, block_rows)
    workers.run(_reduce_chunk, job, chunks, lambda _, result: collect(result), source.uses_blas)


def _reduce_chunk(job: _Job, rows: Ints, checkpoint: Checkpoint) -> Any:
    def blocks() -> Blocks:
        buffer = np.empty((min(job.block_rows, len(rows)), job.source.n_targets))
        for top in range(0, len(rows), job.block_rows):
            checkpoint()
            points = np.array(rows[top : top + job.block_rows])
            job.source.fill(points, 0, buffer[: len(points)])
            yield points, buffer[: len(points)]

    return job.reduce(blocks())


def map_rows(
    source: Source,
    rows: Ints,
    reduce_block: Callable[[Ints, Floats], Floats],
    workers: Workers,
    *,
    cost: float,
    copies: float = 1.5,
) -> Floats:
    """Sweep with a reducer that gives one result for each row of a block."""
    parts: list[Floats] = []
    sweep(source, rows, _EachBlock(reduce_block), parts.append, workers, cost=cost, copies=copies)
    return np.concatenate(parts)


@dataclass(frozen=True)
class _EachBlock:
    reduce_block: Callable[[Ints, Floats], Floats]

    def __call__(self, blocks: Blocks) -> Floats:
        return np.concatenate([self.reduce_block(rows, block) for rows, block in blocks])


def full_matrix(source: Source, workers: Workers) -> Floats:
    """Return all true distances, for a clusterer that needs them."""
    matrix = np.empty((source.n_targets, source.n_targets))

    def store(blocks: Blocks) -> None:
        for rows, block in blocks:
            np.ldexp(block, source.exponent, out=matrix[rows[0] : rows[-1] + 1])

    here = workers if workers.local else replace(workers, n_jobs=1, local=True)
    sweep(source, np.arange(len(matrix)), store, lambda _: None, here, cost=3)
    return matrix
