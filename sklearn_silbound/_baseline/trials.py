"""Running procedures on a sample of the data, and on the single clouds that are drawn after it."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .._adapters.fitting import FitError
from .._core.budget import Budget
from .._core.engine.workers import Workers
from .._core.stopping import checkpoint, stoppable
from .._core.threads import blas_guard
from .._core.types import Floats
from .._core.validation import UnscorableError
from .procedures import Procedure, Trial
from .sample import NoBaselineError, Sample

#: Short of time, the draws are cut down to this many, which can still show p = 0.05.
LEAST_DRAWS = 19
#: The pace of the draws is judged once this many are done. The first are often slower.
_WARM_UP = 6
#: A new fit is like a clustering if their ASWs differ by at most the first, or by that share.
_ALIKE_WITHIN = 0.03
_ALIKE_WITHIN_SHARE = 0.1


class OutOfTimeError(NoBaselineError):
    def __init__(self) -> None:
        super().__init__("it would take more time than max_time allows")


@contextmanager
def small_fits() -> Iterator[None]:
    """Run many fits on one BLAS thread each. Their warnings would be about data that nobody has."""
    with blas_guard(), warnings.catch_warnings(action="ignore"):
        yield


class _Deadline(NamedTuple):
    """A budget in the form of the event that `stoppable` watches."""

    budget: Budget

    def is_set(self) -> bool:
        return self.budget.left == 0


@contextmanager
def within(budget: Budget) -> Iterator[None]:
    """End the work at its first checkpoint after the time is up, with an `OutOfTimeError`."""
    if budget.seconds == math.inf:
        yield
        return
    deadline: Any = _Deadline(budget)
    try:
        with stoppable(deadline):
            checkpoint()
            yield
    except InterruptedError:
        if not deadline.is_set():
            raise
        raise OutOfTimeError from None


def are_alike(refit_asw: float, own_asw: float) -> bool:
    """Tell whether a new fit on a sample can stand for a clustering, by their ASWs on its rows.

    Equal labels would be too much to ask: in a single cloud, k-means cuts each sample elsewhere.
    """
    return abs(refit_asw - own_asw) <= max(_ALIKE_WITHIN, _ALIKE_WITHIN_SHARE * abs(own_asw))


def score_draws(
    sample: Sample,
    procedures: list[Procedure],
    n_draws: int,
    workers: Workers,
    budget: Budget,
) -> Floats:
    """Return the ASWs as [procedure, reference, draw], with NaN where a fit or a metric failed.

    There are fewer draws if the time runs out, but never fewer than `LEAST_DRAWS`.
    """
    with within(budget):
        n_references = len(sample.imitation.references)
    n_needed = min(n_draws, LEAST_DRAWS) * n_references
    job = _Draws(sample, procedures, workers.serial, budget.share(1), n_references, n_needed)
    # The references take turns, so that they have equal numbers whenever the time runs out.
    scores = workers.here.map(_score_draw, job, range(n_draws * n_references))
    n_done = scores.index(None) if None in scores else len(scores)
    if n_done < n_needed:
        raise OutOfTimeError
    n_done -= n_done % n_references
    return np.reshape(scores[:n_done], (-1, n_references, len(procedures))).T


@dataclass
class _Draws:
    """What the tasks of `score_draws` share."""

    sample: Sample
    procedures: list[Procedure]
    workers: Workers
    budget: Budget
    n_references: int
    #: The tasks that must finish for there to be a baseline.
    n_needed: int
    is_given_up: bool = field(default=False, init=False)

    def gives_up_at(self, position: int) -> bool:
        """Stop as soon as the pace so far shows that the needed tasks cannot finish."""
        if _WARM_UP <= position < self.n_needed:
            seconds_each = self.budget.elapsed / position
            self.is_given_up |= not self.budget.allows(seconds_each * (self.n_needed - position))
        return self.is_given_up


def _score_draw(job: _Draws, position: int) -> list[float] | None:
    """Return each procedure's ASW on one draw, or None if there is no time for it."""
    if job.gives_up_at(position):
        return None
    number, reference = divmod(position, job.n_references)
    try:
        with within(job.budget):
            trial = Trial(job.sample, job.sample.draw(reference, number), job.workers)
            return [_score_simulated(trial, procedure) for procedure in job.procedures]
    except OutOfTimeError:
        return None


def _score_simulated(trial: Trial, procedure: Procedure) -> float:
    """Return the ASW, 0 if the procedure finds no clusters, or NaN if it fails."""
    try:
        return trial.score(procedure)
    except FitError:
        return math.nan
    except UnscorableError:
        return 0.0
    except InterruptedError:
        raise
    except Exception as error:
        # The caller's own metric may fail in any way on rows that it was not written for.
        if isinstance(error, ValueError) or callable(trial.data.metric):
            return math.nan
        raise


def usable_scores(scores: Floats) -> Floats:
    """Return one procedure's ASWs without the references on which it mostly fails.

    A pipeline that takes logarithms, for example, fails on the negative values of the box.
    """
    is_usable = np.isnan(scores).mean(axis=1) <= 0.5
    if not is_usable.any():
        raise NoBaselineError("the clusterer or the metric fails on simulated rows")
    return np.nan_to_num(scores[is_usable])
