"""The baseline of each run in a comparison. All runs share one sample and its draws."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .._adapters.searches import candidates_of
from .._baseline.baseline import DRAWS, SAMPLE_SIZE, make_baseline
from .._baseline.procedures import Procedure, Trial
from .._baseline.sample import NoBaselineError, Sample
from .._baseline.trials import are_alike, score_draws, small_fits
from .._core.context import Context
from .._scores.report import SilhouetteReport
from .runs import Run


def with_baselines(
    reports: list[SilhouetteReport], runs: list[Run], X: Any, context: Context
) -> list[SilhouetteReport]:
    """Return the reports with a baseline for each run that can have one."""
    sample = Sample(context.problem.used, X, SAMPLE_SIZE, context.seed)
    trial = Trial(sample, sample.data, context.workers.serial)
    procedures = {
        row: _procedure_of(run, report)
        for row, (run, report) in enumerate(zip(runs, reports, strict=True))
        if report.reason is None
    }
    with small_fits():
        observed = {row: _observe(trial, procedures[row], reports[row]) for row in procedures}
        rows = [row for row in procedures if not math.isnan(observed[row])]
        if not rows:
            return reports
        # Given labellings with the same number of clusters have one procedure, which runs once.
        distinct = []
        for row in rows:
            if procedures[row] not in distinct:
                distinct.append(procedures[row])
        all_scores = score_draws(sample, distinct, DRAWS, context.workers, context.budget)

    reports = list(reports)
    for row in rows:
        procedure = procedures[row]
        scores = all_scores[distinct.index(procedure)]
        is_given = runs[row].estimator is None
        with suppress(NoBaselineError):
            found = make_baseline(
                observed[row], scores, procedure, sample, context.problem, is_given
            )
            reports[row] = replace(reports[row], baseline=found)
    return reports


def _procedure_of(run: Run, report: SilhouetteReport) -> Procedure:
    if run.estimator is None:
        return Procedure([report.n_clusters])
    # The sample has other rows than the caller's, and weights of its own.
    params = {
        name: value for name, value in run.fit_params.items() if not name.endswith("sample_weight")
    }
    return Procedure(candidates_of(run.estimator), params)


def _observe(trial: Trial, procedure: Procedure, report: SilhouetteReport) -> float:
    """Return the ASW to set against the draws, or NaN if the sample cannot stand for the run."""
    if report.estimator is None or trial.sample.is_whole:
        return report.asw
    try:
        refit = trial.score(procedure)
        own = trial.score_labels(report.labels[trial.sample.rows])
    except ValueError:
        return math.nan
    return refit if are_alike(refit, own) else math.nan
