"""Tuning the multipliers for one size of the largest cluster, at one heat."""

from ..._core.budget import Budget, Stopwatch
from ..._core.engine.workers import Workers
from ..._core.types import Floats
from ..proof.family import Family
from .lbfgs import Descent
from .objective import Job, Objective

FIRST_HEAT, FIRST_STEPS = 0.015, 30
_COOLING, _MOST_STEPS = 2.2, 130


def tune(
    D: Floats,
    family: Family,
    job: Job,
    enough: float,
    budget: Budget,
    memory: int,
    workers: Workers,
) -> Job:
    """Take some steps, until the ceiling is about `enough`. Return the job that would follow."""
    objective = Objective(D, family, job, workers)
    stopwatch, descent = Stopwatch(), Descent(objective, objective.x, memory)
    values = [descent.value / family.n]
    # The exact ceiling is mostly lower than the smooth one. If not, later visits aim lower.
    goal = enough + job.heat if job.steps == FIRST_STEPS else enough - 2e-3
    while len(values) <= job.steps and values[-1] > goal:
        if not budget.allows(stopwatch.elapsed / len(values)):
            break
        descent.step()
        values.append(descent.value / family.n)
    del descent
    settled = values[len(values) // 2] - values[-1] < job.heat / 5
    reached = objective.reached()
    if not job.largest:  # No point was inside the largest cluster.
        reached.variables.bends[:, 0] = reached.variables.bends[:, 1]
    heat, steps = job.heat / _COOLING if settled else job.heat, min(job.steps + 20, _MOST_STEPS)
    return job._replace(start=reached, heat=heat, steps=steps)
