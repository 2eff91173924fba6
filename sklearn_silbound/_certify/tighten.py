"""The upper figure of a certificate: rounds of tuning until the ceiling meets the best found."""

from collections.abc import Callable
from typing import NamedTuple

from .._core.context import Context
from .._core.threads import blas_guard
from .._core.types import Floats
from .proof.family import Family
from .proof.matrix import ACCURACY
from .proof.rows import OutOfTimeError, Rows
from .tuning.branching import Branching
from .tuning.plan import Plan
from .tuning.preparation import prepare_subject
from .tuning.relaxation import Relaxation

#: A rough time, which decides whether threads pay.
_ROUND_SECONDS_PER_ROW = 1e-4


class Goal(NamedTuple):
    """The best clustering found, and when the ceiling is near enough to it."""

    asw: float
    sizes: Floats
    #: The ceiling that is already known.
    quick: float
    tol: float
    most_rounds: float

    @property
    def enough(self) -> float:
        """The ceiling at which the gap is closed."""
        return max(self.asw / (1 - self.tol), self.asw + 10 * ACCURACY)

    def check(self, bound: float) -> None:
        """Make sure that the best found does not beat a ceiling."""
        if not bound >= self.asw - ACCURACY:
            raise RuntimeError(
                f"A clustering with an ASW of {self.asw} beats the ceiling of {bound}. This is a "
                "bug in sklearn_silbound, or the metric gives other distances from call to call."
            )


@blas_guard()
def tighten(
    context: Context, family: Family, plan: Plan, goal: Goal, record: Callable[[float], None]
) -> str:
    """Lower the quick ceiling, `record` it after each round, and return the status."""
    budget = context.budget
    workers = context.workers.here.quiet
    if not goal.most_rounds:
        return "limit"
    rows = Rows(context.distances, workers, budget)
    try:
        subject = prepare_subject(rows, family, plan, context.seed)
    except OutOfTimeError:
        return "limit"
    relaxation = Relaxation(subject, plan, goal.sizes)
    threads = workers.for_job(rows.n * _ROUND_SECONDS_PER_ROW, 1, threaded=True)
    branching = Branching(relaxation, goal.quick, threads)

    rounds = 0
    while rounds < goal.most_rounds and branching.has_time(budget):
        branching.advance(goal.enough, budget)
        rounds += 1
        goal.check(branching.ceiling_at(goal.sizes.max()))
        record(branching.bound)
        if branching.bound <= goal.enough:
            return "converged"
        if branching.has_stalled:
            return "stalled"
    return "limit"
