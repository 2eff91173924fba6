"""A ceiling for each size of the largest cluster, and the choice of which to lower next."""

from typing import Any, NamedTuple

import numpy as np

from ..._core.budget import Budget, Stopwatch
from ..._core.engine.workers import Workers
from ..._core.types import Floats, Ints
from ..proof.ceiling import prove
from ..proof.family import Family
from .objective import Job, Start
from .tune import FIRST_HEAT, FIRST_STEPS, tune
from .variables import constant_variables, first_variables, multipliers_of

#: In log odds of the largest cluster's share: how far multipliers are tried in a proof, how far
#: from their first guess they serve as a start, and how far apart two sizes that are tuned side by
#: side must be.
_WINDOW, _WARM, _APART = 0.45, 0.5, 0.12
#: A size has stalled after this many rounds without a gain.
_PATIENCE = 3
#: Up to this many points, two sizes are tuned side by side. With more, the rows are shared out.
_PAIRED = 768
#: The bytes for each pair of points: at work, for a step that L-BFGS remembers, and for a start.
_WORKING, _REMEMBERED, _KEPT = 100, 24, 12
LEAST_BYTES = _WORKING + 3 * _REMEMBERED + 2 * _KEPT


class _Result(NamedTuple):
    following: Job
    window: Ints
    ceilings: Floats
    seconds: float


class Branching:
    """Lowers the highest ceiling, round by round. No result depends on the number of workers."""

    def __init__(
        self, D: Floats, family: Family, ceiling: float, natural: tuple[int, ...], workers: Workers
    ) -> None:
        """`D` is overwritten. `ceiling` is known, and `natural` has a good clustering's sizes."""
        # A silhouette sees only one row, and not its scale.
        D /= np.where(D.any(axis=1), D.mean(axis=1), 1)[:, None]
        self.D, self.family, n = D, family, family.n
        self.workers = workers.here.quiet.for_job(n * n * 1e-5, 1, uses_blas=True)
        if self.workers.n_jobs == 1:  # Thousands of steps would each pay for a dispatch.
            self.workers = workers.serial
        self.width = 2 if n <= _PAIRED and workers.memory > 2 * LEAST_BYTES * n * n else 1
        spare = max(workers.memory / n**2 / self.width - LEAST_BYTES, 0)
        self.memory = 3 + min(int(spare / 2 / _REMEMBERED), 7)
        self.most_kept = 2 + min(int(spare / 2 / _KEPT), 30)
        self.largest = family.largest_sizes()
        self.places = self._place(self.largest)
        #: By index into `largest`: the jobs that would follow, and the last rounds without a gain.
        self.following: dict[int, Job] = {}
        self.idle_rounds = np.zeros(len(self.largest), np.intp)
        self.root = Job(0, Start(first_variables(family, 0), 0), FIRST_HEAT, FIRST_STEPS, natural)
        self.root_rounds = 0 if family.most == 2 else 1 if n <= _PAIRED else 2
        self.known, stopwatch = ceiling, Stopwatch()
        plain = multipliers_of(constant_variables(n, 0, 0, 0), D, family, self.largest, knots=2)
        self.ceilings = prove(D, family, self.largest, plain, self.workers)
        self.proof_seconds = stopwatch.elapsed * (5 if self.root_rounds else 2)

    @property
    def bound(self) -> float:
        return min(float(self.ceilings.max()), self.known)

    def ceiling_at(self, largest: int) -> float:
        return float(self.ceilings[np.searchsorted(self.largest, largest)])

    @property
    def has_stalled(self) -> bool:
        return bool(self.idle_rounds[self.ceilings.argmax()] >= _PATIENCE)

    def advance(self, enough: float, budget: Budget) -> None:
        """Tune and prove once, towards a ceiling that is `enough`."""
        jobs, before = self._choose(enough), self.ceilings.copy()
        alone = len(jobs) == 1
        inner = self.workers if alone and self.family.n > _PAIRED else self.workers.serial

        def work(_: None, job: Job) -> _Result:
            for_tuning = budget.saving(self.proof_seconds)
            following = tune(self.D, self.family, job, enough, for_tuning, self.memory, inner)
            stopwatch, window = Stopwatch(), self._window(job.largest, enough)
            multipliers = multipliers_of(
                following.start.variables, self.D, self.family, self.largest[window], job.largest
            )
            ceilings = prove(self.D, self.family, self.largest[window], multipliers, inner)
            return _Result(following, window, ceilings, stopwatch.elapsed)

        if alone or self.workers.n_jobs == 1:
            results = [
                work(None, job)
                for job in jobs
                if job is jobs[0] or budget.allows(self.proof_seconds)
            ]
        else:
            results = self.workers.map(work, None, jobs)
        for following, window, ceilings, _ in results:
            self.ceilings[window] = np.fmin(self.ceilings[window], ceilings)
            self._keep(following, before, enough)
        # A window takes a part of the time that all sizes took.
        part = 0.6 if jobs[0].largest == self.root_rounds == 0 else 1.2
        self.proof_seconds = part * max(result.seconds for result in results)

    def _place(self, largest: Any) -> Any:
        return np.log(largest / (self.family.n - largest + 2))

    def _window(self, largest: int, enough: float) -> Ints:
        near = np.abs(self.places - self._place(largest or 1)) < _WINDOW
        return np.flatnonzero((near | (largest == 0)) & (self.ceilings >= enough))

    def _keep(self, following: Job, before: Floats, enough: float) -> None:
        if not following.largest:
            self.root, self.root_rounds = following, self.root_rounds - 1
            return
        index = int(np.searchsorted(self.largest, following.largest))
        # While the ceiling is far above `enough`, fine work is idle.
        least_gain = max((self.ceilings[index] - enough) / 100, 2e-5)
        idle = before[index] - self.ceilings[index] < least_gain
        self.idle_rounds[index] = self.idle_rounds[index] + 1 if idle else 0
        self.following[index] = following._replace(heat=max(following.heat, 2 * least_gain))
        if len(self.following) > self.most_kept:
            del self.following[min(self.following, key=lambda other: self.ceilings[other])]

    def _choose(self, enough: float) -> list[Job]:
        if self.root_rounds:
            return [self.root]
        jobs: list[Job] = []
        waiting = self.ceilings >= max(
            enough, self.ceilings[self.idle_rounds >= _PATIENCE].max(initial=-1)
        )
        while len(jobs) < self.width and waiting.any():
            index = int(np.where(waiting, self.ceilings, -np.inf).argmax())
            jobs.append(self._job(index, enough))
            waiting &= np.abs(self.places - self.places[index]) > _APART
        return jobs

    def _job(self, index: int, enough: float) -> Job:
        """Start from the nearest size that was tuned, as hot as its multipliers are poor here."""
        if index in self.following:
            return self.following[index]
        largest, distances = int(self.largest[index]), np.abs(self.places - self.places[index])
        job = self.root._replace(largest=largest, heat=FIRST_HEAT, steps=FIRST_STEPS)
        kin = [
            other
            for other, last in self.following.items()
            if abs(self._place(last.start.origin) - self.places[index]) < _WARM
        ]
        near = min(
            kin, key=lambda other: distances[other] + 10 * self.following[other].heat, default=None
        )
        if near is not None:
            excess = self.ceilings[index] - max(self.ceilings[near], enough)
            last = self.following[near]
            heat = max(excess / 3, min((self.ceilings[index] - enough) / 4, 0.0015), last.heat)
            steps = FIRST_STEPS if heat > FIRST_HEAT / 3 else max(last.steps - 20, 50)
            return job._replace(start=last.start, heat=min(float(heat), FIRST_HEAT), steps=steps)
        if self.family.most > 2 and 2 * largest < self.family.n:
            return job._replace(start=job.start._replace(origin=largest))
        return job._replace(start=Start(first_variables(self.family, largest), largest))
