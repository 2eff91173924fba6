"""Whole distance matrices, and the memory that there is for them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from ..distances import Distances, Stored
from ..types import Floats
from .reducers import Block, EachRow
from .sweep import sweep_rows
from .workers import Workers

#: Where Linux states a container's limit, under cgroups 2 and 1. psutil sees only the machine.
_LIMIT_FILES = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)


def available_memory() -> int:
    """Return the bytes that this process can still take."""
    limits = (path.read_text().strip() for path in _LIMIT_FILES if path.exists())
    used = psutil.Process().memory_info().rss
    left = [max(int(limit) - used, 0) for limit in limits if limit.isdigit()]
    return min([psutil.virtual_memory().available, *left])


def full_matrix(distances: Distances, workers: Workers) -> Floats:
    """Return all distances, on the scale of their blocks."""
    if not workers.local:
        return sweep_rows(distances, EachRow(_copy_of), workers)
    matrix = np.empty((distances.n, distances.n_targets))

    def store(block: Block) -> Floats:
        matrix[block.rows[0] : block.rows[-1] + 1] = block.values
        return np.empty(0)

    sweep_rows(distances, EachRow(store, cost=2), workers)
    return matrix


def _copy_of(block: Block) -> Floats:
    return block.values.copy()


def stored(distances: Distances, matrix: Floats) -> Distances:
    """Return the same distances, read from their `full_matrix`."""
    return replace(distances, points=np.arange(len(matrix)), maker=Stored(matrix, None))


def kept_if_slow(distances: Distances, workers: Workers) -> Distances:
    """Before several sweeps: store the results of a user's function, if they fit."""
    if distances.maker.worth_keeping and 8 * distances.n**2 <= workers.memory:
        return stored(distances, full_matrix(distances, workers))
    return distances
