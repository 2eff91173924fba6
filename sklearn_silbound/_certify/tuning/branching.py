"""A ceiling for each size of the largest cluster, and the choice of which to lower next.

The sizes are cut into narrow intervals, the leaves. The first rounds tune multipliers that serve
all of them, at the root. Each later round tunes the leaves with the highest ceilings, starting from
the multipliers that gave those ceilings, and proves the result for a window of leaves around each.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._core.clock import Deadline
from ..._core.engine.workers import Workers
from ..._core.types import Floats, Ints
from ..proof.ceiling import prove
from ..proof.family import Intervals
from .hints import HintMaker
from .lbfgs import Descent
from .objective import Objective
from .relaxation import Job, Relaxation, Start
from .settings import SETTINGS
from .variables import ANY_SIZE, first_variables

#: Stands for the root, where a leaf is expected.
_ROOT = -1
#: A round has gained if it closes this share of a leaf's shortfall, and no less than `_LEAST_GAIN`.
_GAIN_SHARE = 0.01
_LEAST_GAIN = 2e-5
#: The lowest temperature of a leaf, and that from which it counts as cool, in such gains.
_COLDEST = 2
_COOL = 8
#: Borrowed multipliers start at this temperature at least, unless little is left to gain.
_REHEATED = 0.0015
#: A proof's intervals are evenly spaced in this power of the distance from the tuned size.
_WINDOW_POWER = 0.7

#: A size that is visited again aims this far under the ceiling that is enough.
_SAFETY = 2e-3
#: The proof pays up to so many times the error of a low-rank matrix, which the tuning does not see.
_COST_OF_ERROR = 10


class _Result(NamedTuple):
    following: Job
    #: Some leaves, and their new ceilings.
    window: Ints
    ceilings: Floats


class Branching:
    """Lowers the highest ceiling, round by round. No result depends on the number of workers."""

    def __init__(self, relaxation: Relaxation, ceiling: float, workers: Workers) -> None:
        """`ceiling` is one that is already known."""
        family = relaxation.subject.family
        self.relaxation = relaxation
        self.family = family
        self.workers = workers
        self.known = ceiling

        self.leaves = family.largest_sizes(SETTINGS.leaves)
        self.places = family.log_odds(self.leaves.lows)
        self.ceilings = np.full(len(self.places), np.inf)
        #: By leaf: the leaf whose multipliers suit it best, and its last rounds without a gain.
        self.sources = np.full(len(self.places), _ROOT)
        self.idle_rounds = np.zeros(len(self.places), np.intp)
        #: For some leaves that were tuned, the job that would follow.
        self.following: dict[int, Job] = {}

        start = Start(first_variables(relaxation.subject, ANY_SIZE))
        self.root = Job(ANY_SIZE, start, SETTINGS.first_temperature, SETTINGS.first_steps)
        # With two clusters, the root is only a stopgap: knowing the size gains far more.
        self.root_rounds = 1 if family.most == 2 else SETTINGS.root_rounds

    @property
    def bound(self) -> float:
        return min(float(self.ceilings.max()), self.known)

    def ceiling_at(self, largest: float) -> float:
        """Return the ceiling for this size of the largest cluster."""
        return float(self.ceilings[self._leaf_of(largest)])

    @property
    def has_stalled(self) -> bool:
        return bool(self.idle_rounds[self.ceilings.argmax()] >= SETTINGS.patience)

    def advance(self, enough: float, deadline: Deadline) -> int:
        """Tune and prove once, towards a ceiling that is `enough`. Return the steps allowed."""
        jobs = [self.root] if self.root_rounds else self._choose(enough)
        inner = self._workers_of_each(len(jobs))

        def work(_: None, job: Job) -> _Result | None:
            if job is not jobs[0] and deadline.has_passed():
                return None
            return self._prove(tune(self.relaxation, job, enough, deadline, inner), enough, inner)

        outer = self.workers if len(jobs) > 1 else self.workers.serial
        before = self.ceilings.copy()
        for result in filter(None, outer.map(work, None, jobs)):
            self._take(result, before, enough)
        return max(job.steps for job in jobs)

    def _leaf_of(self, largest: float) -> int:
        return int(np.searchsorted(self.leaves.highs[:-1], largest))

    def _workers_of_each(self, n_jobs: int) -> Workers:
        """Return the threads among which each job of a round shares its rows."""
        threads = self.workers.n_jobs // n_jobs
        if threads <= 1 or self.relaxation.subject.summary.n < SETTINGS.shared_rows:
            return self.workers.serial
        # Thousands of steps would each pay for a dispatch by joblib.
        return replace(self.workers.serial, n_jobs=threads)

    def _prove(self, job: Job, enough: float, workers: Workers) -> _Result:
        """Prove the job's multipliers on a window of leaves, merged into wider intervals."""
        is_open = self.ceilings >= enough
        offsets = self.places
        if job.largest != ANY_SIZE:
            offsets = self.places - self.places[self._leaf_of(job.largest)]
            is_open &= np.abs(offsets) < SETTINGS.window
            offsets = np.sign(offsets) * np.abs(offsets) ** _WINDOW_POWER
        first, last = np.flatnonzero(is_open)[[0, -1]]
        window = np.arange(first, last + 1)

        # An interval of two clusters costs little, since it has no knots and no other sizes.
        count = SETTINGS.intervals * (2 if self.family.most == 2 else 1)
        count = round(count * self.relaxation.grid_refinement(job.temperature))
        groups = window
        if len(window) > count:
            groups = np.floor(count * offsets[window] / (offsets[last] - offsets[first]))
        _, starts, groups = np.unique(groups, return_index=True, return_inverse=True)
        ends = np.append(starts[1:], len(window)) - 1
        merged = Intervals(self.leaves.lows[window[starts]], self.leaves.highs[window[ends]])
        ceilings = prove_job(self.relaxation, job, merged, workers)
        return _Result(job, window, ceilings[groups])

    def _take(self, result: _Result, before: Floats, enough: float) -> None:
        """Lower the ceilings that the result improves, and keep its job for later."""
        job = result.following
        is_lower = result.ceilings < self.ceilings[result.window]
        lowered = result.window[is_lower]
        self.ceilings[lowered] = result.ceilings[is_lower]
        if job.largest == ANY_SIZE:
            self.root = job
            self.root_rounds -= 1
            left = self.ceilings.max() - enough
            if not left < (1 - SETTINGS.root_gain) * (before.max() - enough):
                self.root_rounds = 0
            return

        leaf = self._leaf_of(job.largest)
        self.sources[lowered] = leaf
        self.sources[leaf] = leaf
        # While the ceiling is far above `enough`, fine work is idle.
        least_gain = max(_GAIN_SHARE * (min(self.ceilings[leaf], 1) - enough), _LEAST_GAIN)
        if self.ceilings[leaf] < before[leaf] - least_gain:
            self.idle_rounds[leaf] = 0
        elif job.temperature < _COOL * least_gain:
            self.idle_rounds[leaf] += 1
        self.following[leaf] = job._replace(temperature=max(job.temperature, _COLDEST * least_gain))
        if len(self.following) > self.relaxation.plan.kept:
            del self.following[min(self.following, key=lambda other: self.ceilings[other])]

    def _choose(self, enough: float) -> list[Job]:
        """Return jobs for the leaves with the highest ceilings."""
        # No work on a leaf under one that has stalled can lower the highest ceiling.
        stalled = self.ceilings[self.idle_rounds >= SETTINGS.patience].max(initial=-np.inf)
        waiting = self.ceilings >= max(enough, stalled)
        jobs: list[Job] = []
        while len(jobs) < self.relaxation.plan.side_by_side and waiting.any():
            leaf = int(np.where(waiting, self.ceilings, -np.inf).argmax())
            jobs.append(self._job(leaf, enough))
            # The first multipliers for a region lower all of their window.
            apart = SETTINGS.window if self.sources[leaf] == _ROOT else SETTINGS.apart
            waiting &= np.abs(self.places - self.places[leaf]) > apart
        return jobs

    def _job(self, leaf: int, enough: float) -> Job:
        """Return the job for a leaf, which starts from the best multipliers at hand."""
        near = int(self.sources[leaf])
        source = self.following.get(near)
        if source is not None and near == leaf:
            return source
        middle = (self.leaves.lows[leaf] + self.leaves.highs[leaf]) / 2
        largest = float(np.ceil(middle) if self.family.whole else middle)
        if source is None:
            return self._first_job(largest)

        # Start at a higher temperature when the borrowed multipliers fit this size badly.
        misfit = self.ceilings[leaf] - max(self.ceilings[near], enough)
        left = self.ceilings[leaf] - enough
        temperature = float(max(misfit / 3, min(left / 4, _REHEATED), source.temperature))
        if temperature > SETTINGS.first_temperature / 3:
            temperature = min(temperature, SETTINGS.first_temperature)
            return Job(largest, source.start, temperature, SETTINGS.first_steps)
        steps = max(source.steps - SETTINGS.more_steps, SETTINGS.first_steps + SETTINGS.more_steps)
        return Job(largest, source.start, temperature, steps)

    def _first_job(self, largest: float) -> Job:
        """Start from the root. Of two clusters, the size tells so much that a guess is better."""
        temperature = SETTINGS.first_temperature
        if self.family.most > 2:
            start = self.root.start
            temperature /= SETTINGS.cooling
        else:
            start = Start(first_variables(self.relaxation.subject, largest))
        return Job(largest, start, temperature, SETTINGS.first_steps)


def tune(
    relaxation: Relaxation, job: Job, enough: float, deadline: Deadline, workers: Workers
) -> Job:
    """Take some steps, until the ceiling is about `enough`. Return the job that would follow."""
    n = relaxation.subject.summary.n
    objective = Objective(relaxation, job, workers)
    descent = Descent(objective, objective.x, relaxation.plan.history)
    # The exact ceiling is mostly lower than the smooth one, so a first visit stops early.
    goal = enough + job.temperature if job.steps == SETTINGS.first_steps else enough - _SAFETY
    goal -= _COST_OF_ERROR * relaxation.subject.matrix.error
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
