"""The numbers that steer the tuning, and what it may keep. None can make a ceiling wrong.

They were chosen on the data of benchmarks/certify.py, by the ceiling that a given time reaches.
Temperatures are in units of the ASW. Distances between sizes are in log odds of a size's share.
Tests lower the first group, to send a few points down the paths for many, so read a setting when it
is needed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..._core.context import Context
from ..proof.family import Family
from .mates import LANES

#: Single precision cannot follow a point with a smaller share of the weight.
_LIGHTEST_SHARE = 1e-12
#: The rest of the working memory is left for blocks of distances and for passing arrays.
_MEMORY_SHARE = 0.7
#: The unit of work is one cell of one row in one step. A step costs so many beside its rows.
_WORK_PER_STEP = 20_000
#: That of one pair of rows in the passes over the distances.
_WORK_PER_PAIR = 0.05
#: A cell costs this much where there are only two clusters.
_WORK_OF_TWO = 0.25
#: Where the work is too little for so many steps, fewer cells gain more.
_WANTED_STEPS = 250


@dataclass
class Settings:
    """Each setting, with what it does."""

    # Where the paths for large data begin.

    #: The pairs of a row and a cell. Up to its root, each row is a cell of its own, which closes
    #: the last percent of a shortfall. Beyond it, more steps gain more than more cells do.
    entries: int = 400_000
    #: The cells of large data, if the memory allows. Half as many save a quarter of a step's time,
    #: and lose a tenth of its gain.
    least_cells: int = 128
    #: Up to so many rows, the matrix of distances is kept whole. Its eigenvalues take cubic time.
    whole_matrix: int = 2000
    #: The rank that stands for a larger matrix. The ceiling pays for the rest: half of this rank
    #: costs twice as much.
    rank: int = 256
    #: The tangents that bound u, for each row. There are as many as cells, but no fewer than this.
    least_tangents: int = 96
    #: The intervals of the largest cluster's size that have a ceiling of their own.
    leaves: int = 2000
    #: The intervals into which a first proof merges them. Other clusters get twice as many.
    intervals: int = 60
    #: From so many rows, a job that has several threads shares its rows among them.
    shared_rows: int = 500

    # The smoothing, and how it shrinks.

    #: Lower first temperatures make the first steps too short.
    first_temperature: float = 0.015
    #: The temperature falls by this factor after a round that has settled: one whose second half
    #: gained less than `settled` temperatures. Slower cooling leaves higher ceilings.
    cooling: float = 2.2
    settled: float = 2.0
    #: The steps of a size's first round, how many more each later round takes, and the most.
    first_steps: int = 30
    more_steps: int = 20
    most_steps: int = 130
    #: The smoothing of the choice of mates adds up to so many temperatures to a point's term.
    mate_smoothing: float = 1.2
    #: The error in the weight of the mates at which Newton's method makes its last correction.
    precision: float = 0.1

    # A point's options. With too few, the multipliers learn to leave loopholes between them.

    #: The sizes from the least to the greatest possible, and the knots of delta, at first.
    sizes: int = 16
    knots: int = 7
    #: Their numbers grow as this power of the cooling so far.
    refinement: float = 0.25
    #: An option that is more than so many temperatures behind is left out of the sums.
    margin: float = 6.0

    # The eigenvalues.

    #: The vectors that are tracked beyond one for each cluster. Near the optimum, many eigenvalues
    #: tie with the last that counts.
    spare_vectors: int = 16
    #: If even the last of them has this chance of counting, the tuning would stall on eigenvalues
    #: that it does not see. Their number then doubles, up to the plan's.
    crowded: float = 0.02
    most_spare_vectors: int = 128
    #: The products with the matrix in a step. A third one gains no more than its time would.
    krylov_depth: int = 2

    # The proof's grid at the first temperature, which is finer than the options.

    grid_spacing: float = 0.25
    grid_sizes: int = 20
    grid_knots: int = 12
    #: It and the intervals grow finer as this power of the cooling so far.
    grid_refinement: float = 0.4

    # The branching on the size of the largest cluster.

    #: The root goes on while a round closes this share of the shortfall, for so many rounds at
    #: most.
    root_gain: float = 0.04
    root_rounds: int = 4
    #: How far from the tuned size its multipliers are proved. Farther off they are of no use.
    window: float = 0.45
    #: How far apart two sizes that are tuned in one round must be.
    apart: float = 0.12
    #: A size has stalled after so many cool rounds without a gain.
    patience: int = 3


SETTINGS = Settings()


def cooling_so_far(temperature: float) -> float:
    """Return the factor by which this temperature is under the first."""
    return SETTINGS.first_temperature / temperature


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
    #: The most eigenvectors that are tracked beyond one for each cluster.
    spare_vectors: int


def make_plan(context: Context, family: Family, work: float) -> Plan | None:
    """Return the most generous plan that fits into the working memory, if any does."""
    weights = context.distances.weights
    if weights.own.min() < _LIGHTEST_SHARE * family.total:
        return None
    memory = _MEMORY_SHARE * context.workers.memory
    entries = int(min(SETTINGS.entries, work / _WANTED_STEPS))
    fitting = (
        plan for plan in _plans(weights.n, entries) if _bytes(plan, weights.n, family) <= memory
    )
    return next(fitting, None)


def count_steps(work: float, n: int, family: Family, plan: Plan) -> float:
    """Return the steps that an amount of work buys."""
    cells = plan.n_cells * (1 if family.most > 2 else _WORK_OF_TWO)
    step = n * (cells + min(family.most + SETTINGS.spare_vectors, n)) + _WORK_PER_STEP
    return (work - _WORK_PER_PAIR * n**2) / step


def _plans(n: int, entries: int) -> Iterator[Plan]:
    """Yield ever more frugal plans. What costs the ceiling least is given up first."""
    per_row = entries // n
    least = SETTINGS.least_cells
    fewest = least if entries == SETTINGS.entries else least // 2
    n_cells = n if per_row >= n else max(per_row // LANES * LANES, fewest)
    rank = None if n <= SETTINGS.whole_matrix else SETTINGS.rank
    plan = Plan(
        min(n_cells, n),
        rank,
        history=8,
        kept=16,
        side_by_side=2,
        refinement=3.0,
        spare_vectors=SETTINGS.most_spare_vectors,
    )
    yield plan
    plan = plan._replace(spare_vectors=SETTINGS.spare_vectors)
    yield plan
    plan = plan._replace(history=5, kept=6, refinement=1.5)
    yield plan
    plan = plan._replace(n_cells=min(least // 2, n), rank=min(SETTINGS.rank * 5 // 8, n))
    yield plan
    plan = plan._replace(side_by_side=1)
    yield plan
    plan = plan._replace(n_cells=min(least // 4, n), history=3, kept=3, refinement=1.0)
    yield plan
    yield plan._replace(rank=min(SETTINGS.rank // 4, n))


def _bytes(plan: Plan, n: int, family: Family) -> float:
    """Estimate the peak memory. The figures are bytes for each row."""
    many = family.most > 2
    tangents = max(plan.n_cells, SETTINGS.least_tangents)
    variables = 4 * (3 if many else 2) * plan.n_cells
    shared = 28 * plan.n_cells + 16 * tangents + plan.kept * variables
    vectors = min(family.most + plan.spare_vectors, n)
    shared += 4 * plan.kept * vectors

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
