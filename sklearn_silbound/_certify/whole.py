"""Certifying a distance matrix: rounds of branching until the ceiling meets the best found."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._core.budget import Budget
from .._core.distances import Distances
from .._core.engine.memory import full_matrix
from .._core.engine.workers import Workers
from .._core.threads import blas_guard
from .._core.types import Floats, Ints
from .proof.ceiling import ACCURACY
from .proof.family import Family
from .tuning.branching import LEAST_BYTES, Branching

#: The seconds for each pair of points that it takes to get well under UB_K.
_SECONDS = 1.2e-5
#: So few points are never too many for the time.
_FEW = 300


class Limits(NamedTuple):
    tol: float
    most_rounds: float
    budget: Budget


class Best(NamedTuple):
    """The ASW of a clustering of the family, and the sizes of its clusters."""

    asw: float
    sizes: tuple[int, ...]


def most_points(seconds: float, workers: Workers) -> float:
    """Return how many points can be certified in this time and the working memory."""
    by_time = max(math.sqrt(max(seconds, 0) / _SECONDS), _FEW)
    return min(by_time, math.sqrt(workers.memory / LEAST_BYTES))


def written_out(distances: Distances, rows: Ints, workers: Workers) -> Floats:
    """Return the matrix of these rows, which may repeat."""
    points, inverse = np.unique(rows, return_inverse=True)
    part = distances.take(points)
    matrix = full_matrix(part, workers.quiet)
    np.fill_diagonal(matrix, part.to_copies)  # Repeating a row spreads this over its copies.
    matrix = matrix[np.ix_(inverse, inverse)]
    np.fill_diagonal(matrix, 0)
    return matrix


def _check_holds(asw: float, bound: float) -> None:
    if not bound >= asw - ACCURACY:
        raise RuntimeError(
            f"A clustering with an ASW of {asw} beats the ceiling of {bound}. This is a bug in "
            "sklearn_silbound, or the metric gives other distances from call to call."
        )


def has_converged(asw: float, bound: float, tol: float) -> bool:
    """Tell whether the gap is closed, after making sure that the ceiling holds."""
    _check_holds(asw, bound)
    return bound <= _enough(asw, tol)


def _enough(asw: float, tol: float) -> float:
    return max(asw / (1 - tol), asw + 10 * ACCURACY)


@blas_guard()
def lower_ceiling(
    D: Floats,
    family: Family,
    best: Best,
    ceiling: float,
    limits: Limits,
    workers: Workers,
    record: Callable[[float], None] = lambda bound: None,
) -> tuple[float, str]:
    """Return a bound at or under a known `ceiling`, and the status. `D` is overwritten."""
    branching, rounds = Branching(D, family, ceiling, best.sizes, workers), 0
    while True:
        _check_holds(best.asw, branching.ceiling_at(max(best.sizes)))
        record(bound := branching.bound)
        if has_converged(best.asw, bound, limits.tol):
            return bound, "converged"
        if branching.has_stalled:
            return bound, "stalled"
        late = not limits.budget.allows(1.5 * branching.proof_seconds)
        if late or rounds >= limits.most_rounds:
            return bound, "limit"
        branching.advance(_enough(best.asw, limits.tol), limits.budget)
        rounds += 1
