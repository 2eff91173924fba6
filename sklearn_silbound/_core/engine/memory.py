"""Whole distance matrices, and the memory that there is for them."""

from dataclasses import replace

import numpy as np
import psutil

from ..distances import Distances, MatrixReader
from ..types import Floats
from .reducers import Block, EachRow
from .sweep import sweep_rows
from .workers import Workers


def available_memory() -> int:
    """Return the bytes of the machine's memory that are free to take."""
    return psutil.virtual_memory().available


def full_matrix(distances: Distances, workers: Workers) -> Floats:
    """Return all distances, on the scale of their blocks."""
    if not workers.local:
        return sweep_rows(distances, EachRow(_copy_of), workers)
    # Threads write into the one matrix, so that it is never held twice.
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
    return replace(distances, points=np.arange(len(matrix)), maker=MatrixReader(matrix, None))


def kept_if_slow(distances: Distances, workers: Workers) -> Distances:
    """Before several sweeps: store the results of a user's function, if they fit."""
    matrix_bytes = 8 * distances.n**2
    if distances.maker.worth_keeping and matrix_bytes <= workers.memory:
        return stored(distances, full_matrix(distances, workers))
    return distances
