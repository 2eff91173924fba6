"""One job: tune the multipliers for one size of the largest cluster, and prove what they give."""

from ..._core.clock import Deadline
from ..._core.engine.workers import Workers
from ..._core.types import Floats
from ..proof.ceiling import prove
from ..proof.family import Intervals
from .hints import HintMaker
from .lbfgs import Descent
from .objective import Objective
from .relaxation import Job, Relaxation
from .settings import SETTINGS
from .variables import ANY_SIZE

#: A size that is visited again aims this far under the ceiling that is enough.
_SAFETY = 2e-3


def tune(
    relaxation: Relaxation, job: Job, enough: float, deadline: Deadline, workers: Workers
) -> Job:
    """Take some steps, until the ceiling is about `enough`. Return the job that would follow."""
    n = relaxation.subject.summary.n
    objective = Objective(relaxation, job, workers)
    descent = Descent(objective, objective.x, relaxation.plan.history)
    # The exact ceiling is mostly lower than the smooth one, so a first visit stops early.
    goal = enough + job.temperature if job.steps == SETTINGS.first_steps else enough - _SAFETY
    values = [descent.value / n]
    while len(values) <= job.steps and values[-1] > goal and not deadline.has_passed():
        descent.step()
        values.append(descent.value / n)

    reached = objective.reached()
    if job.largest == ANY_SIZE and relaxation.subject.family.most > 2:
        # No point was inside the largest cluster, so that side takes the curves of the other.
        reached.variables.curves[:, 0] = reached.variables.curves[:, 1]
    temperature = job.temperature
    if values[len(values) // 2] - values[-1] < SETTINGS.settled * temperature:
        temperature /= SETTINGS.cooling
    steps = min(job.steps + SETTINGS.more_steps, SETTINGS.most_steps)
    return Job(job.largest, reached, temperature, steps)


def prove_job(relaxation: Relaxation, job: Job, largest: Intervals, workers: Workers) -> Floats:
    """Return the ceilings that the start of a job proves for these sizes of the largest cluster."""
    hints = HintMaker(relaxation, job, workers).hints_for(largest)
    return prove(relaxation.subject, job.start.variables.multipliers(), hints, workers)
