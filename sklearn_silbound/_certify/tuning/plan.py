"""How much the tuning may keep in the working memory, and how many steps it may take."""

from collections.abc import Iterator
from typing import NamedTuple

from ..._core.context import Context
from ..proof.family import Family
from .points import LANES
from .settings import SETTINGS

#: Single precision cannot follow a point with a smaller share of the weight.
_LIGHTEST_SHARE = 1e-12
#: The rest of the working memory is left for blocks of distances and for passing arrays.
_MEMORY_SHARE = 0.7
#: What a step costs beside its rows, as a number of rows. The same for its eigenvectors.
_FIXED_ROWS = 300
_FIXED_VECTORS = 50
#: The passes over the distances take as long as one step for so many rows.
_ROWS_PER_STEP_OF_PASSES = 500


class Plan(NamedTuple):
    """The sizes of what the tuning keeps."""

    n_cells: int
    #: The rank of the matrix of distances. None stands for the whole matrix.
    rank: int | None
    #: The steps that L-BFGS remembers, and the multipliers that are kept as starts.
    history: int
    kept: int
    #: The jobs of a round.
    side_by_side: int
    #: The most by which options and grids grow finer as the temperature falls.
    refinement: float


def make_plan(context: Context, family: Family) -> Plan | None:
    """Return the most generous plan that fits into the working memory, if any does."""
    weights = context.distances.weights
    if weights.own.min() < _LIGHTEST_SHARE * family.total:
        return None
    memory = _MEMORY_SHARE * context.workers.memory
    fitting = (plan for plan in _plans(weights.n) if _bytes(plan, weights.n, family) <= memory)
    return next(fitting, None)


def count_steps(work: float, n: int, family: Family) -> float:
    """Return the steps that an amount of work buys. Its unit is one eigenvector of one row."""
    step = (n + _FIXED_ROWS) * (_count_vectors(family, n) + _FIXED_VECTORS)
    return work / step - n / _ROWS_PER_STEP_OF_PASSES


def _plans(n: int) -> Iterator[Plan]:
    """Yield ever more frugal plans. What costs the ceiling least is given up first."""
    per_row = SETTINGS.entries // n
    least = SETTINGS.least_cells
    n_cells = n if per_row >= n else max(per_row // LANES * LANES, least)
    rank = None if n <= SETTINGS.whole_matrix else SETTINGS.rank
    plan = Plan(min(n_cells, n), rank, history=8, kept=16, side_by_side=2, refinement=3.0)
    yield plan
    plan = plan._replace(history=5, kept=6, refinement=1.5)
    yield plan
    plan = plan._replace(n_cells=min(least // 2, n), rank=min(SETTINGS.rank * 5 // 8, n))
    yield plan
    plan = plan._replace(side_by_side=1)
    yield plan
    yield plan._replace(n_cells=min(least // 4, n), history=3, kept=3, refinement=1.0)


def _bytes(plan: Plan, n: int, family: Family) -> float:
    """Estimate the peak memory. The figures are bytes for each row."""
    many = family.most > 2
    tangents = max(plan.n_cells, SETTINGS.least_tangents)
    variables = 4 * (3 if many else 2) * plan.n_cells
    shared = 28 * plan.n_cells + 16 * tangents + plan.kept * variables
    vectors = _count_vectors(family, n)

    # A job tunes first, and then proves.
    tuning: float = (12 + 2 * plan.history) * variables + 60 * vectors
    proving: float = 10 * variables + 64 * SETTINGS.intervals * plan.refinement
    if many:
        tuning += 1500 * plan.refinement**1.5
        proving += 5000 * plan.refinement**2
    if plan.rank is None:
        shared += 12 * n
        proving += 32 * n
    else:
        shared += 24 * plan.rank
        proving += 24 * (plan.rank + plan.n_cells + vectors)
    return n * (shared + plan.side_by_side * max(tuning, proving))


def _count_vectors(family: Family, n: int) -> int:
    """Return the most eigenvectors that are tracked."""
    return min(family.most + SETTINGS.spare_vectors, n)
