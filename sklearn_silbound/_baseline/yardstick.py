"""The baseline of a verdict: the same procedure on single clouds, in the time given.

The procedure is first tried on samples of rising size. That shows what a draw will cost, and
whether a fit on a sample is like the caller's clustering. DBSCAN's is not, for example: with fewer
points, it finds noise where there were clusters. Such a procedure is run on all rows or not at all.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._adapters.reading import Reading
from .._core.budget import Budget, Stopwatch
from .._core.validation import Data, Problem, UnscorableError, is_noise
from .baseline import DRAWS, SAMPLE_SIZE, Baseline, make_baseline
from .copula import Copula
from .imitation import count_levels, keeps_values
from .procedures import Procedure, Trial, procedure_of
from .sample import NoBaselineError, Sample, check_imitable
from .trials import LEAST_DRAWS, OutOfTimeError, are_alike, score_draws, small_fits, within

#: The smaller samples, for when the time is short.
_SMALL_SIZES = (250, 500)
#: A sample must have this many rows for each cluster.
_ROWS_PER_CLUSTER = 5
#: No more rows than this are ever simulated. Each draw takes a pass over all of its pairs.
_MOST_ROWS = 10_000
#: From so many columns on, the time to smooth them is estimated beforehand, from the first few.
_WIDE = 1000
_TIMED_COLUMNS = 50
#: The most references that a sample has.
_REFERENCES = 3


class Yardstick(NamedTuple):
    baseline: Baseline | None
    #: Why there is none, as the end of the sentence "There is no baseline: ...".
    reason: str | None = None
    #: The clustered share of the baseline's rows. Its figures over this are for clustered points.
    coverage: float = 1.0


def measure_yardstick(reading: Reading, budget: Budget) -> Yardstick:
    """Run the reading's clusterer on single clouds, or k-means for bare labels.

    The baseline's `observed` is the ASW of the reading's own labels, except on a sample, where it
    is that of a new fit. Bare labels have no p-value, and always their own ASW.
    """
    try:
        with small_fits():
            return _measure(reading, budget)
    except NoBaselineError as error:
        return Yardstick(None, str(error))


def _measure(reading: Reading, budget: Budget) -> Yardstick:
    problem = reading.context.problem
    check_imitable(problem.data)
    is_given = reading.estimator is None
    if is_given:
        procedure = Procedure([problem.clustering.n_clusters])
        data = problem.used
    else:
        procedure = procedure_of(reading)
        data = _with_noise(problem)

    with within(budget):
        if not budget.allows(_seconds_to_smooth(data)):
            raise OutOfTimeError
        probe = _Planner(reading, procedure, data, budget).choose()
    [scores] = score_draws(probe.sample, [procedure], DRAWS, reading.context.workers, budget)
    # On all rows, the caller's own fit is the run of the procedure that the verdict is about.
    observed = probe.own if is_given or probe.sample.is_whole else probe.refit
    baseline = make_baseline(observed, scores, procedure, probe.sample, problem, is_given)
    return Yardstick(baseline, coverage=problem.used.weights.total / data.weights.total)


def _seconds_to_smooth(data: Data) -> float:
    """Estimate what the copula's columns take. On wide data, that is more than all the fits."""
    n_columns = data.X.shape[1]
    if n_columns < _WIDE:
        return 0.0
    some = data.X[:SAMPLE_SIZE, :_TIMED_COLUMNS].astype(np.float64)
    some[np.isinf(some)] = np.nan
    kept = keeps_values(count_levels(some), np.zeros(_TIMED_COLUMNS, bool))
    stopwatch = Stopwatch()
    Copula(some, kept, np.ones(len(some)))
    return stopwatch.elapsed * n_columns / _TIMED_COLUMNS


def _with_noise(problem: Problem) -> Data:
    """Return the rows that the clusterer saw. Dropping its noise would carve out clusters."""
    data = problem.data
    if problem.clustering.coverage == 1:
        return problem.used
    # Some clusterers label a row as noise because it cannot be measured.
    is_measurable = np.isfinite(data.X).all(axis=1) | ~is_noise(problem.clustering.labels)
    return data.take(np.flatnonzero(is_measurable & (data.weights.values > 0)))


class _Probe(NamedTuple):
    """One run of the procedure on a sample."""

    sample: Sample
    #: The ASWs on its rows, of the new fit and of the caller's labels. NaN stands for none.
    refit: float
    own: float
    #: The time of the fit with its score, which each draw will take too.
    seconds: float
    #: Why the fit has no score, if it has none.
    failure: str | None


@dataclass
class _Planner:
    """Finds the sample to make the baseline on."""

    reading: Reading
    procedure: Procedure
    data: Data
    budget: Budget

    def choose(self) -> _Probe:
        """Return the largest sample that has time for all draws, or else the smallest."""
        smallest, *larger = self._sizes()
        probe = self._first_probe(smallest)
        faithful = [probe] if self._is_faithful(probe) else []
        for size in larger:
            # Only while the last sample was affordable, so that no probe takes much of the time.
            if not self._affords(LEAST_DRAWS, probe.seconds):
                break
            probe = self._probe(size)
            # If a larger sample is unlike the clustering, a smaller one was like it by luck.
            faithful = [*faithful, probe] if self._is_faithful(probe) else []
        if not faithful:
            faithful = [self._probe_whole(probe)]

        for probe in reversed(faithful):
            if self._affords(DRAWS, probe.seconds):
                return probe
        # The sample may have a single reference, and then the draws' own pace will tell.
        if self.budget.allows(LEAST_DRAWS * faithful[0].seconds):
            return faithful[0]
        raise OutOfTimeError

    def _sizes(self) -> list[int]:
        sizes = [min(SAMPLE_SIZE, self.data.n)]
        if self.budget.seconds < math.inf:
            sizes = [size for size in _SMALL_SIZES if size < self.data.n] + sizes
        least = _ROWS_PER_CLUSTER * self.reading.context.problem.clustering.n_clusters
        sizes = [size for size in sizes if size >= min(least, self.data.n)]
        if not sizes:
            raise NoBaselineError(f"{SAMPLE_SIZE:,} rows are too few to simulate so many clusters")
        return sizes

    def _affords(self, n_draws: int, seconds_each: float) -> bool:
        return self.budget.allows(_REFERENCES * n_draws * seconds_each)

    def _is_faithful(self, probe: _Probe) -> bool:
        if probe.failure is not None or math.isnan(probe.own):
            return False
        is_given = self.reading.estimator is None
        return is_given or probe.sample.is_whole or are_alike(probe.refit, probe.own)

    def _first_probe(self, size: int) -> _Probe:
        """A first fit also loads code and finds thread pools. If it seems slow, time another."""
        probe = self._probe(size)
        is_cheap_to_repeat = self.budget.allows(4 * probe.seconds)
        if is_cheap_to_repeat and not self._affords(DRAWS, probe.seconds):
            return self._probe(size)
        return probe

    def _probe_whole(self, last: _Probe) -> _Probe:
        """Try all rows, after the `last` sample has failed to stand for them."""
        whole = last
        if not last.sample.is_whole:
            n = self.data.n
            if math.isnan(last.own):
                cause = f"a sample of {last.sample.data.n:,} rows does not show these clusters"
            else:
                cause = f"a new fit on {last.sample.data.n:,} rows is unlike this clustering"
            if n > _MOST_ROWS:
                raise NoBaselineError(f"{cause}, and all {n:,} rows are too many to simulate")
            no_time = NoBaselineError(f"{cause}, and max_time is too short for all {n:,} rows")
            # The time grows at least in step with the rows.
            if not self._affords(LEAST_DRAWS, last.seconds * n / last.sample.data.n):
                raise no_time
            whole = self._probe(n)
            if not self._affords(LEAST_DRAWS, whole.seconds):
                raise no_time
        if whole.failure is not None:
            raise NoBaselineError(f"a new fit on the same rows has no score. {whole.failure}")
        return whole

    def _probe(self, size: int) -> _Probe:
        context = self.reading.context
        sample = Sample(self.data, self.reading.rows, size, context.seed)
        trial = Trial(sample, sample.data, context.workers.serial)
        failure = None
        stopwatch = Stopwatch()
        try:
            refit = trial.score(self.procedure)
        except ValueError as error:
            refit = math.nan
            failure = str(error).rstrip(".")
        seconds = stopwatch.elapsed
        try:
            own = trial.score_labels(context.problem.clustering.labels[sample.rows])
        except UnscorableError:
            own = math.nan
        return _Probe(sample, refit, own, seconds, failure)
