"""Silhouettes and ceilings from one sweep, and how the two relate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._base.types import Floats, Ints
from .._bound import Ceilings, Request
from .._distances import make_source
from .._engine.sweep import Blocks, all_rows, sweep
from .._engine.workers import Workers
from .._silhouette import RowSilhouettes
from .._validation import Clustering, Data


@dataclass(frozen=True)
class _Both:
    silhouettes: RowSilhouettes
    request: Request

    def __call__(self, blocks: Blocks) -> tuple:
        parts = []

        def passed_on() -> Blocks:
            for rows, block in blocks:
                parts.append(self.silhouettes(rows, block))  # First, since ceilings may sort it.
                yield rows, block

        ceilings = self.request(passed_on())
        return np.concatenate(parts), ceilings


def measure(
    data: Data,
    clusterings: Sequence[Clustering],
    request: Request,
    workers: Workers,
    rows: Ints | None = None,
) -> tuple[Floats, Ceilings]:
    """Return a row of silhouettes for each clustering of `data`, and the ceilings."""
    rows = all_rows(data.n) if rows is None else rows
    silhouettes, ceilings = RowSilhouettes(clusterings), Ceilings(request, data.n)
    parts = []

    def collect(chunk: tuple) -> None:
        parts.append(chunk[0])
        ceilings.collect(chunk[1])

    reduce, cost = _Both(silhouettes, request), silhouettes.cost + request.cost
    sweep(make_source(data), rows, reduce, collect, workers, cost=cost, copies=silhouettes.copies)
    return np.concatenate(parts).T.copy(), ceilings


def share_of(asw: float, ceiling: float) -> float:
    """Return asw / ceiling, which rounding may not lift above 1, or NaN for a ceiling of 0."""
    return min(asw / ceiling, 1.0) if ceiling > 1e-12 else math.nan


def with_noise(values: Floats, clustering: Clustering) -> Floats:
    """Return the members' values in a new array over all points, with 0 for noise."""
    spread = np.zeros(len(clustering.labels))
    spread[slice(None) if clustering.members is None else clustering.members] = values
    return spread
