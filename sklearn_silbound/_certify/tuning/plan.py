"""How much the tuning may keep, so that it fits into the time and the working memory."""

from collections.abc import Iterator
from typing import NamedTuple

from ..._core.context import Context
from ..._core.distances.blocks import NANOSECOND
from ..proof.family import Family
from .points import LANES
from .settings import SETTINGS

#: Single precision cannot follow a point with a smaller share of the weight.
_LIGHTEST_SHARE = 1e-12
#: The rest of the working memory is left for blocks of distances and for passing arrays.
_MEMORY_SHARE = 0.7
#: A first round must fit into this share of the time, since the search comes before it.
_TIME_SHARE = 0.8
#: So short a first round is always tried.
_BRIEF_SECONDS = 0.5
#: The steps after which a ceiling is usually under the quick one.
_LEAST_STEPS = 20
#: How much faster a first round is on several threads. Its eigenvalues take only one.
_SPEED_UP = 1.5

# Rough times on one thread. A wrong one changes whether a ceiling is tried, and never its truth.
#: The passes over the distances before the first step, and the nanoseconds that they spend on each
#: pair beside its distance: for the whole matrix, and for one of low rank.
_WHOLE_PASSES = 2
_WHOLE_PAIR_COST = 12
_LOW_RANK_PASSES = 5
_LOW_RANK_PAIR_COST = 40
#: The seconds of a step for each row: by itself, for each cell, for each eigenvector, and for each
#: pair of those.
_STEP_ROW = 6e-6
_STEP_CELL = 5e-8
_STEP_VECTOR = 2.5e-7
_STEP_VECTOR_PAIR = 3e-9
#: The seconds of a proof for each row: by itself, for each cell, and for eigenvalues of low rank.
_PROOF_ROW = 6e-5
_PROOF_CELL = 5e-7
_PROOF_LOW_RANK = 6e-5
#: Those of the whole matrix take this, times the cube of its rows.
_PROOF_WHOLE = 4e-11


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
    """Return the most generous plan that fits, or None if the data is too large."""
    weights = context.distances.weights
    if weights.own.min() < _LIGHTEST_SHARE * family.total:
        return None
    memory = _MEMORY_SHARE * context.workers.memory
    fitting = (plan for plan in _plans(weights.n) if _bytes(plan, weights.n, family) <= memory)
    plan = next(fitting, None)
    if plan is None:
        return None
    seconds = _first_round_seconds(plan, context, family)
    return plan if seconds <= max(_TIME_SHARE * context.budget.left, _BRIEF_SECONDS) else None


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


def proof_seconds(plan: Plan, n: int) -> float:
    """Estimate the time of a proof on one thread."""
    eigenvalues = _PROOF_WHOLE * n**3 if plan.rank is None else _PROOF_LOW_RANK * n
    return eigenvalues + n * (_PROOF_ROW + _PROOF_CELL * plan.n_cells)


def _count_vectors(family: Family, n: int) -> int:
    """Return the most eigenvectors that are tracked."""
    return min(family.most + SETTINGS.spare_vectors, n)


def _first_round_seconds(plan: Plan, context: Context, family: Family) -> float:
    """Estimate the time for the passes over the distances, a few steps and a proof."""
    n = context.distances.n
    distance_cost = context.distances.maker.cost
    if plan.rank is None:
        pair_cost = _WHOLE_PASSES * distance_cost + _WHOLE_PAIR_COST
    else:
        pair_cost = _LOW_RANK_PASSES * distance_cost + _LOW_RANK_PAIR_COST
    passes = pair_cost * n**2 * NANOSECOND

    vectors = _count_vectors(family, n)
    for_vectors = _STEP_VECTOR * vectors + _STEP_VECTOR_PAIR * vectors**2
    step = n * (_STEP_ROW + _STEP_CELL * plan.n_cells + for_vectors)
    seconds = passes + _LEAST_STEPS * step + proof_seconds(plan, n)
    threads = context.workers.here.for_job(seconds, 1, threaded=True).n_jobs
    return seconds / min(threads, _SPEED_UP)
