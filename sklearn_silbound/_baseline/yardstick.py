"""The baseline of a verdict: the same procedure on data without clusters, in the time given."""

from typing import NamedTuple

import numpy as np

from .._adapters.reading import Reading
from .._core.budget import Budget
from .._core.validation import is_noise
from .baseline import DRAWS, SAMPLE_SIZE, Baseline, make_baseline
from .procedures import Procedure, procedure_of
from .trials import run_trials, why_no_baseline


class Yardstick(NamedTuple):
    baseline: Baseline | None
    #: Why there is none, as the end of the sentence "There is no baseline: ...".
    reason: str | None = None
    #: The clustered share of the baseline's rows. Its figures over this are for clustered points.
    coverage: float = 1.0


def measure_yardstick(reading: Reading, budget: Budget) -> Yardstick:
    """Run the reading's clusterer, or k-means for bare labels, on data without clusters."""
    context = reading.context
    problem = context.problem
    data = problem.used
    if reason := why_no_baseline(data):
        return Yardstick(None, reason)
    coverage = 1.0
    if reading.estimator is None:
        procedure = Procedure([problem.clustering.n_clusters])
    else:
        procedure = procedure_of(reading)
        if problem.clustering.coverage < 1:
            # A clusterer is run on its noise too, since dropping the noise carves out clusters.
            usable = np.isfinite(data.X).all(axis=1) | ~is_noise(problem.clustering.labels)
            data = problem.data.take(np.flatnonzero(usable & (problem.data.weights.values > 0)))
            coverage = problem.used.weights.total / data.weights.total
    [trials] = run_trials(
        data, reading.rows, [procedure], DRAWS, SAMPLE_SIZE, context.seed, context.workers, budget
    )
    if isinstance(trials.observed, ValueError):
        cause = str(trials.observed).rstrip(".")
        return Yardstick(None, f"a new fit on {trials.sample_size:,} rows has no score. {cause}")
    return Yardstick(make_baseline(trials, procedure, problem), coverage=coverage)
