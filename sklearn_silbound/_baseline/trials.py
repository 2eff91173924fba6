"""Running procedures on a sample of the data, and on the sets that are drawn after it."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._core.budget import Budget, Stopwatch
from .._core.engine.workers import Workers
from .._core.threads import blas_guard, single_openmp
from .._core.types import Floats
from .._core.validation import Data
from .procedures import Procedure, Trial
from .sample import Sample

#: Short of time, the sample and then the draws are cut down to these. 19 draws can show p = 0.05.
_LEAST_SIZE, _LEAST_DRAWS = 250, 19


class Trials(NamedTuple):
    """One procedure's ASW on the sample, or why it has none, and on each reference's draws."""

    observed: float | ValueError
    drawn: Floats
    sample_size: int


def why_no_baseline(data: Data) -> str | None:
    if data.precomputed:
        return "distances alone do not show what data without clusters would look like"
    if sparse.issparse(data.X):
        return "the references cannot imitate sparse data"
    if data.X.ndim != 2 or data.X.dtype.kind not in "biuf":
        return "the references cannot imitate objects such as series or strings"
    return None


@blas_guard()
def run_trials(
    data: Data,
    X: Any,
    procedures: list[Procedure],
    n_draws: int,
    size: int,
    seed: int,
    workers: Workers,
    budget: Budget,
) -> list[Trials]:
    """Run the procedures on the rows in use of `data`, of which X is the caller's form."""
    alone = workers.serial

    def scores(sample: Sample, key: tuple[int, int] | None) -> list[float | ValueError]:
        random = np.random.default_rng([seed, *(key or ())])
        trial = Trial(sample, sample.draw(key[0], random) if key else sample.data, seed, alone)
        results: list[float | ValueError] = []
        for procedure in procedures:
            try:
                with single_openmp():
                    results.append(trial.score(procedure))
            except ValueError as error:
                results.append(0.0 if key else error)
        return results

    with warnings.catch_warnings(action="ignore"):  # They would be about data that nobody has.
        while True:
            sample = Sample(data, X, size, seed)
            observed, count = scores(sample, None), len(sample.references)
            stopwatch = Stopwatch()
            first = scores(sample, (0, 0))
            affordable = budget.left / max(count * stopwatch.elapsed, 1e-9)
            if affordable >= n_draws or (size := sample.data.n // 2) < _LEAST_SIZE:
                break
        n_draws = n_draws if affordable >= n_draws else min(n_draws, _LEAST_DRAWS)
        keys = [(reference, draw) for reference in range(count) for draw in range(n_draws)]
        drawn = np.array([first, *workers.here.map(scores, sample, keys[1:])], float)
    by_procedure = drawn.T.reshape(len(procedures), count, n_draws)
    return [Trials(*pair, sample.data.n) for pair in zip(observed, by_procedure, strict=True)]
