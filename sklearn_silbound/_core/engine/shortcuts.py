"""Sweeps of whole rows that compute no distance twice, where that pays."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ..distances import BlockMaker, Distances, Distinct, distinct
from ..stopping import checkpoint
from ..thresholds import THRESHOLDS
from ..types import Floats, Ints
from .reducers import MergingReducer, Reducer
from .sweep import sweep_rows
from .workers import Workers

#: The nanoseconds from which a distance is faster to store and read than to compute again.
_DEAR = 6.0
_BAND = 256


def merged_if_repeated(distances: Distances, groups: Ints | None, cost: float) -> Distinct | None:
    """Merge equal points if that pays, although weights add this `cost` to each pair."""
    if distances.n < THRESHOLDS.merge_copies:
        return None
    plain = distances.maker.cost + cost / 3
    return distinct(distances, groups, 0.95 * (plain / (plain + cost)) ** 0.5)


def sweep_once(
    distances: Distances, reducer: MergingReducer, workers: Workers, rows: Ints | None = None
) -> Any:
    """Do as `sweep_rows`, with repeated points merged and dear symmetric distances stored."""
    if rows is not None:
        return sweep_rows(distances, reducer, workers, rows)
    if merged := merged_if_repeated(distances, reducer.groups, 2 * reducer.cost):
        result = _sweep_halved(merged.distances, reducer.for_distinct(merged), workers)
        return reducer.for_all(result, merged)
    return _sweep_halved(distances, reducer, workers)


def _sweep_halved(distances: Distances, reducer: Reducer, workers: Workers) -> Any:
    n, maker = distances.n, distances.maker
    fits = (
        workers.local
        and n >= THRESHOLDS.store_triangle
        and 4 * n * (n + _BAND) <= workers.memory / 2
    )
    # Sparse rows are only fast against all targets at once.
    if (
        fits
        and distances.symmetric
        and maker.cost >= _DEAR
        and not sparse.issparse(distances.points)
    ):
        distances.arranged()
        makers = workers.for_job(maker.cost * n * n / 2 * 1e-9, 1, maker.uses_blas)
        bands = makers.map(_make_band, distances, range(0, n, _BAND), maker.uses_blas)
        distances = replace(distances, points=np.arange(n), maker=_Triangle(bands))
        workers = replace(workers, n_jobs=makers.n_jobs)
    return sweep_rows(distances, reducer, workers)


def _make_band(distances: Distances, top: int) -> Floats:
    """Return the distances from all later points to those of a band, a row for each."""
    n, height = distances.n, distances.maker.tile[0]
    band = np.empty((n - top, min(_BAND, n - top)))
    for row in range(top, n, height):
        checkpoint()
        distances.fill(np.arange(row, min(row + height, n)), top, band[row - top :][:height])
    return band


class _Triangle(BlockMaker):
    """Reads runs of whole rows from the bands of a lower triangle."""

    cost, block_rows = 1.5, 64

    def __init__(self, bands: list[Floats]) -> None:
        self.bands = bands

    def fill(self, points: Ints, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        for own in range(rows[0] // _BAND, rows[-1] // _BAND + 1):
            top = own * _BAND
            first, last = max(rows[0], top), min(rows[-1] + 1, top + _BAND)
            part = out[first - rows[0] : last - rows[0]]
            for left, band in zip(range(0, top, _BAND), self.bands, strict=False):
                part[:, left : left + _BAND] = band[first - left : last - left]
            for left in range(top, out.shape[1], _BAND):
                below = self.bands[own][left - top : left - top + _BAND, first - top : last - top]
                part[:, left : left + _BAND] = below.T
