"""Ways to compute no distance twice, where that pays and the memory allows.

A ceiling needs a point's whole row at once, so a plain sweep computes every pair twice, and again
for each copy of a point. There are two shortcuts. Equal points are merged into one with a weight.
And slow symmetric distances are computed once into a stored triangle, from which rows are read.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import psutil
from scipy import sparse

from ..distances import BlockMaker, Distances, Distinct, MatrixReader, distinct
from ..thresholds import THRESHOLDS
from ..types import Floats, Ints
from .sweep import Block, Reducer, sweep_rows
from .workers import Workers

#: Merging takes time of its own, so it must leave at most this share of the rows that break even.
_MARGIN = 0.95
#: Reducing a pair without weights takes about this share of the time that weights add.
_UNWEIGHTED_SHARE = 1 / 3


def available_memory() -> int:
    """Return the bytes of the machine's memory that are free to take."""
    return psutil.virtual_memory().available


def full_matrix(distances: Distances, workers: Workers) -> Floats:
    """Return all distances, on the scale of their blocks."""
    if not workers.local:
        return sweep_rows(distances, Reducer(_copy_of), workers)
    # Threads write into the one matrix, so that it is never held twice.
    matrix = np.empty((distances.n, distances.n_targets))

    def store(block: Block) -> Floats:
        matrix[block.rows[0] : block.rows[-1] + 1] = block.values
        return np.empty(0)

    sweep_rows(distances, Reducer(store, cost=2), workers)
    return matrix


def _copy_of(block: Block) -> Floats:
    return block.values.copy()


def stored(distances: Distances, matrix: Floats) -> Distances:
    """Return the same distances, read from their `full_matrix`."""
    return replace(distances, points=np.arange(len(matrix)), maker=MatrixReader(matrix, None))


def kept_if_slow(distances: Distances, workers: Workers) -> Distances:
    """Before several sweeps: store the results of a user's function, if they fit."""
    matrix_bytes = 8 * distances.n**2
    if distances.maker.worth_keeping and matrix_bytes <= workers.memory:
        return stored(distances, full_matrix(distances, workers))
    return distances


def merged_if_repeated(distances: Distances, groups: Ints | None, cost: float) -> Distinct:
    """Merge the equal points of each group, if that pays.

    It leaves fewer pairs, but the weights add `cost` nanoseconds to each.
    """
    if distances.n < THRESHOLDS.merge_copies:
        return Distinct.unmerged(distances)
    unweighted = distances.maker.cost + _UNWEIGHTED_SHARE * cost
    weighted = unweighted + THRESHOLDS.cost_of_weights * cost
    # The time goes with the square of the number of rows.
    break_even = math.sqrt(unweighted / weighted)
    return distinct(distances, groups, _MARGIN * break_even)


def with_stored_triangle(distances: Distances, workers: Workers) -> tuple[Distances, Workers]:
    """Before a sweep of all rows: store slow symmetric distances. Also return who reads them."""
    n = distances.n
    maker = distances.maker
    width = THRESHOLDS.triangle_band
    is_slow = n >= THRESHOLDS.store_triangle and maker.cost >= THRESHOLDS.slow_distance
    fits = workers.local and 8 * n * (n + width) <= workers.memory
    # Sparse distances are only fast against all targets.
    if not (is_slow and fits and distances.symmetric) or sparse.issparse(distances.points):
        return distances, workers
    distances.arranged()  # Once, before the threads would each do so.
    band_workers = workers.for_job(maker.seconds_for(n * n / 2), 1, maker.threaded)
    columns = [range(left, min(left + width, n)) for left in range(0, n, width)]
    bands = band_workers.map(_make_band, distances, columns, maker.uses_blas)
    stored = replace(distances, points=np.arange(n), maker=_StoredTriangle(bands))
    # Reading uses no BLAS, but keeps the threads that a default call took in its place.
    return stored, replace(workers, n_jobs=band_workers.n_jobs)


class _Band(NamedTuple):
    """Some columns of the distance matrix, from the row of their first point down."""

    first: int
    values: Floats


def _make_band(distances: Distances, columns: range) -> _Band:
    n = distances.n
    first = columns.start
    height = distances.maker.tile[0]
    values = np.empty((n - first, len(columns)))
    for top in range(first, n, height):
        bottom = min(top + height, n)
        distances.fill(np.arange(top, bottom), first, values[top - first : bottom - first])
    return _Band(first, values)


class _StoredTriangle(BlockMaker):
    """Reads runs of whole rows from the bands of a lower triangle."""

    cost = 1.5
    block_rows = 64

    def __init__(self, bands: list[_Band]) -> None:
        self.bands = bands
        self.width = bands[0].values.shape[1]

    def fill(self, points: Ints, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        width = self.width
        for position in range(rows[0] // width, rows[-1] // width + 1):
            # These are the rows whose points are also the columns of one band.
            own_band = self.bands[position]
            top = max(rows[0], own_band.first)
            bottom = min(rows[-1] + 1, own_band.first + width)
            part = out[top - rows[0] : bottom - rows[0]]

            # Left of the diagonal, the earlier bands hold their distances as rows.
            for left, values in self.bands[:position]:
                part[:, left : left + width] = values[top - left : bottom - left]

            # From there on, their own band holds them as columns. Squares transpose fastest.
            columns = own_band.values[:, top - own_band.first : bottom - own_band.first]
            rest = part[:, own_band.first :]
            for left in range(0, len(columns), width):
                rest[:, left : left + width] = columns[left : left + width].T
