"""The reports of a comparison's runs, which share one pass over the distances."""

from dataclasses import replace

import numpy as np

from .._core.context import Context
from .._core.distances import Distances
from .._core.types import Floats
from .._core.validation import Problem, UnscorableError
from .._scores.measure import Scores, measure_all
from .._scores.report import SilhouetteReport, make_report
from .._separation import separate
from .runs import Run

#: The curve of a comparison has the ceiling for every k up to this one.
_MOST_DRAWN = 200


def report_on(runs: list[Run], context: Context, distances: Distances) -> list[SilhouetteReport]:
    """Return a report for each run. `distances` covers the members of them all."""
    problems = {}
    for row, run in enumerate(runs):
        if run.problem is None:
            continue
        try:
            problems[row] = run.problem.admitted()
        except UnscorableError as error:
            run.reason = str(error)
    all_scores = measure_all(list(problems.values()), distances, context.workers)
    scores_of = dict(zip(problems, all_scores, strict=True))
    curve = _ceilings_by_k(all_scores)

    reports = []
    for row, run in enumerate(runs):
        if row in problems:
            n_groups = _count_groups(problems[row], context, distances)
            report = replace(make_report(scores_of[row]), n_groups=n_groups, _bounds_by_k=curve)
        else:
            report = _unscored(run)
        reports.append(
            replace(
                report,
                metric=context.problem.metric_name,
                name=run.name,
                params=run.params,
                estimator=run.estimator,
                fit_time=run.fit_time,
            )
        )
    return reports


def _ceilings_by_k(all_scores: list[Scores]) -> Floats | None:
    """Return the ceilings of all points from k = 2 on, if some run has no noise and so has them."""
    whole = [scores for scores in all_scores if scores.problem.clustering.coverage == 1]
    if not whole:
        return None
    most = max(scores.problem.clustering.n_clusters for scores in all_scores)
    return np.array([whole[0].ceilings.bound(k) for k in range(2, min(most, _MOST_DRAWN) + 1)])


def _count_groups(problem: Problem, context: Context, distances: Distances) -> int:
    """Return the number of groups that `cluster_separation` finds with the same seed."""
    stage = replace(context, problem=problem, workers=context.workers.quiet, with_noise=distances)
    stage.seed = context.seed
    return separate(stage, hidden_gaps=False).n_groups


def _unscored(run: Run) -> SilhouetteReport:
    if run.problem is None:
        return SilhouetteReport(n_clusters=run.params.get("n_clusters") or 0, reason=run.reason)
    sizes = tuple(run.problem.clustering.sizes.tolist())
    return SilhouetteReport(
        n_clusters=len(sizes),
        cluster_sizes=sizes,
        min_cluster_size=min(sizes, default=0),
        labels=run.problem.clustering.labels,
        reason=run.reason,
    )
