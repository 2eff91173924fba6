"""Sweeps: chunks of rows for the workers, and within each chunk, blocks of distances."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ..distances import Distances
from ..stopping import checkpoint
from ..types import Ints
from .reducers import Block, Reducer
from .workers import Workers

_MOST_POINTS = 10_000_000
_LEAST_TASK_SECONDS, _TASK_SECONDS = 0.002, 0.5
#: Bounds the wait for Ctrl-C.
_BLOCK_SECONDS = 0.1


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
    width = distances.n_targets
    if rows is None:
        check_sweepable(math.isqrt(distances.n * width))
        rows = np.arange(distances.n)
    row_seconds = (distances.maker.cost + reducer.cost) * width * 1e-9
    row_bytes = int(8 * reducer.copies * width)
    workers = workers.for_job(row_seconds * len(rows), row_bytes, distances.maker.uses_blas)
    wanted = max(distances.maker.block_rows, min(2**17 // width, 2048))
    height = max(1, min(wanted, workers.share // row_bytes, int(_BLOCK_SECONDS / row_seconds)))
    size = math.ceil(len(rows) / _count_tasks(row_seconds * len(rows), workers))
    if size > height:
        size -= size % height
    chunks = [rows[top : top + size] for top in range(0, len(rows), size)]
    return _run(_Sweep(distances, reducer, height, width, triangle=False), rows, chunks, workers)


def sweep_triangle(distances: Distances, reducer: Reducer, workers: Workers, bounds: Ints) -> Any:
    """Reduce symmetric distances in tiles, from each few rows' own square to the right.

    `bounds` part the points into groups. A task holds whole groups, or else a part of one.
    """
    n, (height, width) = distances.n, distances.maker.tile
    check_sweepable(n)
    seconds = (distances.maker.cost + reducer.cost) * n * n / 2 * 1e-9
    workers = workers.for_job(seconds, 64 * n, distances.maker.uses_blas)
    width = min(width, n, max(16, workers.share // 32))
    height = min(height, width, max(1, workers.share // (32 * width)))
    # A task's state is as long as the data, so other processes get few tasks.
    count = _count_tasks(seconds, workers) if workers.local else 4 * workers.n_jobs
    bands = [range(*band) for band in pairwise(_band_edges(bounds, count))]
    return _run(_Sweep(distances, reducer, height, width, triangle=True), range(n), bands, workers)


def _count_tasks(seconds: float, workers: Workers) -> int:
    """Return enough tasks to balance the workers and to keep a progress bar moving."""
    each = min(1 + math.ceil(seconds / workers.n_jobs / _LEAST_TASK_SECONDS), 8)
    return max(
        math.ceil(seconds / _TASK_SECONDS), 1 if workers.n_jobs == 1 else each * workers.n_jobs
    )


def _band_edges(bounds: Ints, count: int) -> list[int]:
    """Cut the triangle's rows into bands of like area."""
    n = int(bounds[-1])
    if count == 1:
        return [0, n]
    cuts = (n * (1 - np.sqrt(1 - np.arange(1, count) / count))).astype(np.intp)
    group = np.searchsorted(bounds, cuts, side="right") - 1
    starts, ends = bounds[group], bounds[group + 1]
    small = (ends - starts) * (n - starts) <= n * n / (2 * count)
    return sorted({0, n, *starts.tolist(), *cuts[~small].tolist(), *ends[~small].tolist()})


@dataclass(frozen=True)
class _Sweep:
    distances: Distances
    reducer: Reducer
    height: int
    width: int
    triangle: bool

    def blocks(self, rows: Ints) -> Iterator[Block]:
        n, buffer = self.distances.n_targets, np.empty(min(self.height, len(rows)) * self.width)
        for top in range(0, len(rows), self.height):
            points = rows[top : top + self.height]
            for left in range(points[0] if self.triangle else 0, n, self.width):
                checkpoint()
                values = buffer[: len(points) * min(self.width, n - left)].reshape(len(points), -1)
                self.distances.fill(points, left, values)
                yield Block(points, left, values)


def _as_rows(chunk: Any) -> Ints:
    """Return a private array, since other processes get theirs read-only."""
    return np.arange(chunk.start, chunk.stop) if isinstance(chunk, range) else np.array(chunk)


def _reduce_chunk(sweep: _Sweep, chunk: Any) -> Any:
    rows = _as_rows(chunk)
    state = sweep.reducer.start(rows)
    for block in sweep.blocks(rows):
        sweep.reducer.reduce(state, block)
    return state


def _run(sweep: _Sweep, rows: Any, chunks: Sequence[Any], workers: Workers) -> Any:
    reducer, distances = sweep.reducer, sweep.distances
    total = reducer.start(_as_rows(rows))
    if workers.local:
        distances.arranged()  # Once, before the threads would each do so.
    workers.run(
        _reduce_chunk,
        sweep,
        chunks,
        lambda _, state: reducer.merge(total, state),
        distances.maker.uses_blas,
    )
    return reducer.finish(total)
