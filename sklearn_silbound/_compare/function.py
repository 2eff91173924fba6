"""Fit many clusterers and score them all in one space."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._adapters.inputs import wants_matrix, with_matrix
from .._baseline.subsample import check_simulable
from .._core.context import Context, make_context
from .._core.distances import Distances
from .._core.engine.sweep import check_sweepable
from .._core.engine.workers import progress
from .._core.types import Floats, Metric
from .._core.validation import (
    Problem,
    UnscorableError,
    check_members,
    check_n_clusters,
    column_names,
)
from .._scores.measure import Scores, measure_all
from .._scores.report import SilhouetteReport, make_report
from .._separation import DISCRETE, Separation, separate
from .baselines import with_baselines
from .comparison import Comparison
from .runs import Run, plan_runs

#: The curve of a comparison has the ceiling for every k up to this one.
_MOST_DRAWN = 200


def compare_clusterings(
    X: Any,
    runs: Any,
    *,
    n_clusters: int | Iterable[int] | None = None,
    metric: Metric = "euclidean",
    metric_params: dict[str, Any] | None = None,
    min_cluster_size: float = 1,
    param_grid: Mapping[Any, Any] | None = None,
    fit_params: Mapping[Any, Mapping[str, Any]] | None = None,
    sample_weight: Any = None,
    baseline: bool = False,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Comparison:
    """Fit several clusterers over ranges of parameters, and score every run against a ceiling.

    All runs are scored in the space and metric of X, and share the distance work. A run that
    fails or cannot be scored keeps its row, with NaN and the reason.

    Each row also has `n_groups`: the number of groups of its clusters that are separated by gaps,
    as :func:`cluster_separation` finds them. :attr:`Comparison.recommendation` weighs those and the
    scores, and says which clustering to take.

    Parameters
    ----------
    X : array-like or sparse matrix
        Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
    runs : dict or data frame
        Maps a name to an estimator, a pipeline, an array of labels, or a dict from a parameter's
        values to labels. A frame holds labels in each column. Estimators are cloned. One with
        ``metric="precomputed"`` is given the distance matrix, which is built once.
    n_clusters : int or iterable of int, default=None
        Fit each estimator once for each of these values of its ``n_clusters``, or of a mixture's
        ``n_components``. With None, or with neither parameter, it is fitted once as it is.
    metric : str or callable, default="euclidean"
        Any metric in :ref:`inputs`.
    metric_params : dict, default=None
        Parameters of the metric.
    min_cluster_size : int or float, default=1
        Use the ceilings for this minimum size, or share of the points if it is below 1. A run
        with a smaller cluster is not scored.
    param_grid : dict, default=None
        Maps a run's name to its grid, as in ``{"dbscan": {"eps": [0.5, 1]}}``. In a pipeline, a
        bare name is a parameter of the last step.
    fit_params : dict, default=None
        Maps a run's name to the arguments of its ``fit``, which are named likewise.
    sample_weight : array-like of shape (n_samples,), default=None
        Counts of rows, or relative weights. Every score counts them, and so does every fit that
        takes weights. See :ref:`weights`.
    baseline : bool, default=False
        Also run each setting on data without clusters, as :func:`silhouette_baseline` does. That
        takes up to 118 more fits for each, on up to 1,000 rows. Given labels are set against what
        k-means reaches there, and get no p-value.
    random_state : int, RandomState instance or None, default=0
        Picks the baseline's sample and its sets without clusters, and seeds the test for gaps.
    n_jobs : int, default=None
        The number of workers for distances, scores and baselines. Other fits run in turn.
    verbose : bool, default=False
        Show progress bars.

    Returns
    -------
    Comparison
        One :class:`SilhouetteReport` for each run and setting.

    See Also
    --------
    assess_clustering : A verdict on one clustering.
    SilhouetteScorer : The same scores inside scikit-learn's searches.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_silbound import compare_clusterings
    >>> X, y = load_iris(return_X_y=True)
    >>> runs = {"k-means": KMeans(n_init=10, random_state=0), "species": y}
    >>> best = compare_clusterings(X, runs, n_clusters=range(2, 5)).best
    >>> best.name, best.n_clusters, round(best.asw, 3)
    ('k-means', 2, 0.681)
    """
    context = make_context(
        X,
        metric=metric,
        metric_params=metric_params,
        sample_weight=sample_weight,
        min_cluster_size=min_cluster_size,
        labels_follow=True,
        random_state=random_state,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    problem = context.problem
    check_sweepable(problem.data.n)
    if baseline:
        check_simulable(problem.data)
    counts = [] if n_clusters is None else check_n_clusters(n_clusters, least=1)
    planned = plan_runs(runs, counts, param_grid, fit_params, problem)

    to_fit = [run for run in planned if run.estimator is not None]
    on_matrix = [run.estimator for run in to_fit if wants_matrix(run.estimator)]
    matrix = None
    if on_matrix:
        check_members(problem, problem.data.weights.counted_rows, column_names(X))
        distances, matrix = with_matrix(problem.data, context.workers, on_matrix)
    else:
        # Both the scores and the groups read the distances.
        context.keep_slow_distances()
        distances = context.distances
    for run in progress(to_fit, verbose, "Fitting"):
        run.fit(X, matrix, problem)
    if not any(run.problem for run in planned):  # A missing value may be what stopped all fits.
        check_members(problem, problem.data.weights.counted_rows, column_names(X))

    reports = report_on(planned, context, distances)
    if baseline:
        reports = with_baselines(reports, planned, X, context)
    return Comparison(reports)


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
            separation = _separation_of(problems[row], context, distances)
            report = replace(
                make_report(scores_of[row]),
                n_groups=separation.n_groups,
                _groups=separation._likely_groups(),
                _group_sizes=separation._group_sizes,
                _has_steps=any(pair.status == DISCRETE for pair in separation._pairs),
                _bounds_by_k=curve,
            )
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


def _separation_of(problem: Problem, context: Context, distances: Distances) -> Separation:
    """Return the groups that `cluster_separation` finds with the same seed."""
    stage = replace(context, problem=problem, workers=context.workers.quiet, with_noise=distances)
    stage.seed = context.seed
    return separate(stage, hidden_gaps=False)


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
