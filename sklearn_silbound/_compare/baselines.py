"""The baseline of each run in a comparison. All runs share one subsample and its null samples."""

import math
from dataclasses import replace
from typing import Any

from .._adapters.steps import candidates_of
from .._baseline.baseline import DRAWS, SAMPLE_SIZE, make_baseline
from .._baseline.subsample import NoBaselineError, Subsample
from .._baseline.trials import Procedure, Trial, null_scores, small_fits
from .._core.context import Context
from .._scores.report import SilhouetteReport
from .runs import Run

#: A new fit is like a run if their ASWs differ by at most the first, or by that share.
_ALIKE_WITHIN = 0.03
_ALIKE_WITHIN_SHARE = 0.1


@small_fits()
def with_baselines(
    reports: list[SilhouetteReport], runs: list[Run], X: Any, context: Context
) -> list[SilhouetteReport]:
    """Return the reports with a baseline for each run that can have one."""
    subsample = Subsample(context.problem.used, X, SAMPLE_SIZE, context.seed)
    trial = Trial(subsample, subsample.data, context.workers.serial)
    scored = [row for row, report in enumerate(reports) if report.reason is None]
    procedures = {row: _procedure_of(runs[row], reports[row]) for row in scored}
    observed = {row: _observe(trial, procedures[row], reports[row]) for row in scored}
    rows = [row for row in scored if not math.isnan(observed[row])]
    reports = list(reports)
    for row in set(scored).difference(rows):
        reason = f"its fit on a sample of {subsample.data.n:,} rows is unlike that on all rows"
        reports[row] = replace(reports[row], _no_baseline=reason)
    if not rows:
        return reports

    # Given labellings with the same number of clusters have one procedure, which runs once.
    distinct = []
    for row in rows:
        if procedures[row] not in distinct:
            distinct.append(procedures[row])
    all_scores = null_scores(subsample, distinct, DRAWS, context.workers)

    for row in rows:
        procedure = procedures[row]
        scores = all_scores[distinct.index(procedure)]
        is_given = runs[row].estimator is None
        try:
            found = make_baseline(
                observed[row], scores, procedure, subsample, context.problem, is_given
            )
            reports[row] = replace(reports[row], baseline=found)
        except NoBaselineError:
            reports[row] = replace(reports[row], _no_baseline="it fails on the simulated clouds")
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
    """Return the ASW to set against the null samples, or NaN if a subsample changes the run."""
    if report.estimator is None or trial.subsample.population is None:
        return report.asw
    try:
        refit = trial.score(procedure)
        own = trial.score_labels(report.labels[trial.subsample.rows])
    except ValueError:
        return math.nan
    # Equal labels would be too much to ask: in a single cloud, k-means cuts each sample elsewhere.
    is_alike = abs(refit - own) <= max(_ALIKE_WITHIN, _ALIKE_WITHIN_SHARE * abs(own))
    return refit if is_alike else math.nan
