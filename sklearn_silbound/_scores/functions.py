"""Replacements for scikit-learn's silhouette functions, and the report."""

from dataclasses import replace
from typing import Any

from .._adapters.reading import read_clustering
from .._core.context import Context, make_context
from .._core.sampling import sample_rows
from .._core.types import Floats, Ints, Metric
from .._core.validation import Problem, Weights, check_choice, check_count
from .measure import measure_all, measure_clustering
from .report import SilhouetteReport, make_report
from .widths.methods import compute_widths
from .widths.sums import mean_width


def silhouette_samples(
    X: Any,
    labels: Any,
    *,
    metric: Metric = "euclidean",
    metric_params: dict[str, Any] | None = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    verbose: bool = False,
    **kwds: Any,
) -> Floats:
    """Compute each point's silhouette, as :func:`sklearn.metrics.silhouette_samples` does.

    Parameters
    ----------
    X : array-like or sparse matrix
        Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
    labels : array-like of shape (n_samples,)
        Each point's cluster. -1 is a label like any other.
    metric : str or callable, default="euclidean"
        Any metric in :ref:`inputs`.
    metric_params : dict, default=None
        Parameters of the metric.
    sample_weight : array-like of shape (n_samples,), default=None
        Counts of rows, or relative weights. See :ref:`weights`.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.
    **kwds
        More parameters of the metric, and `working_memory` in MiB in place of scikit-learn's.

    Returns
    -------
    ndarray of shape (n_samples,)
        Each point's silhouette, from -1 to 1.

    See Also
    --------
    silhouette_score : Their mean.
    silhouette_bound_samples : Each point's ceiling.

    Examples
    --------
    >>> from sklearn_silbound import silhouette_samples
    >>> silhouette_samples([[0], [1], [5]], [0, 0, 1])
    array([0.8 , 0.75, 0.  ])
    """
    context = make_context(
        X,
        labels,
        noise=False,
        metric=metric,
        metric_params=metric_params,
        keywords=kwds,
        sample_weight=sample_weight,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    return context.problem.spread(_widths(context))


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: Metric = "euclidean",
    metric_params: dict[str, Any] | None = None,
    sample_size: int | None = None,
    random_state: Any = None,
    average: str = "micro",
    sample_weight: Any = None,
    n_jobs: int | None = None,
    verbose: bool = False,
    **kwds: Any,
) -> float:
    """Compute the average silhouette width, as :func:`sklearn.metrics.silhouette_score` does.

    Parameters
    ----------
    X : array-like or sparse matrix
        Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
    labels : array-like of shape (n_samples,)
        Each point's cluster. -1 is a label like any other.
    metric : str or callable, default="euclidean"
        Any metric in :ref:`inputs`.
    metric_params : dict, default=None
        Parameters of the metric.
    sample_size : int, default=None
        Score a random subset as a data set of its own, as scikit-learn does.
        :func:`estimate_silhouette` estimates the score of the whole instead.
    random_state : int, RandomState instance or None, default=None
        Picks the subset.
    average : {"micro", "macro"}, default="micro"
        The mean over points, or the mean of the cluster means.
    sample_weight : array-like of shape (n_samples,), default=None
        Counts of rows, or relative weights. See :ref:`weights`.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.
    **kwds
        More parameters of the metric, and `working_memory` in MiB in place of scikit-learn's.

    Returns
    -------
    float
        The average silhouette width, from -1 to 1.

    See Also
    --------
    silhouette_samples : Each point's silhouette.
    assess_clustering : Says what the score is worth.

    References
    ----------
    P. J. Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and validation of
    cluster analysis. Journal of Computational and Applied Mathematics 20, 53-65.

    Examples
    --------
    >>> from sklearn_silbound import silhouette_score
    >>> round(silhouette_score([[0], [1], [3], [10], [11], [14]], [0, 0, 0, 1, 1, 1]), 3)
    0.771
    """
    check_choice("average", average, ("micro", "macro"))
    context = make_context(
        X,
        labels,
        noise=False,
        metric=metric,
        metric_params=metric_params,
        keywords=kwds,
        sample_weight=sample_weight,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    if sample_size is not None:
        size = check_count("sample_size", sample_size, 1)
        # Rows are drawn evenly, as in scikit-learn, and keep their weights.
        sample = sample_rows(Weights(context.problem.data.n), size, random_state)
        n_clusters = context.problem.admitted().clustering.n_clusters
        context = context.on(_subset(context.problem, sample.rows))
        if context.problem.clustering.n_clusters < 2:
            raise ValueError(
                f"The rows that sample_size={size} drew are all in one of the {n_clusters} "
                "clusters. Use estimate_silhouette, which measures its sample against all rows."
            )
    return mean_width(_widths(context), context.problem.clustering, macro=average == "macro")


def silhouette_report(
    X: Any,
    labels: Any,
    *,
    bounds: bool = True,
    metric: Metric = "auto",
    metric_params: dict[str, Any] | None = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> SilhouetteReport:
    """Score a clustering, with tables of its points and clusters, beside the quick ceilings.

    Parameters
    ----------
    X : array-like or sparse matrix
        Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
    labels : array-like of shape (n_samples,), clusterer, pipeline or fitted search
        Each point's cluster, with negative labels for noise. An estimator is read as the scorers
        read it, after fitting a clone if it is unfitted.
    bounds : bool, default=True
        Whether to compute the ceilings. Without them they are NaN, and the report takes no longer
        than :func:`silhouette_samples`.
    metric : str or callable, default="auto"
        Any metric in :ref:`inputs`. "auto" is the clusterer's own, or else Euclidean.
    metric_params : dict, default=None
        Parameters of the metric.
    sample_weight : array-like of shape (n_samples,), default=None
        Counts of rows, or relative weights. See :ref:`weights`.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    SilhouetteReport
        Print it for a summary, or see its `points()` and `clusters()`.

    See Also
    --------
    assess_clustering : Also says whether the clusters are real, and whether better ones exist.

    Examples
    --------
    >>> from sklearn_silbound import silhouette_report
    >>> report = silhouette_report([[0], [1], [3], [10], [11], [14]], list("aaabbb"))
    >>> report.clusters()["silhouette"].round(2).to_dict()
    {'a': 0.8, 'b': 0.74}
    """
    context = read_clustering(
        X,
        labels,
        metric=metric,
        metric_params=metric_params,
        sample_weight=sample_weight,
        n_jobs=n_jobs,
        verbose=verbose,
    ).context
    if not bounds:
        return make_report(measure_clustering(context, with_ceilings=False))
    [scores] = measure_all([context.problem.admitted()], context.distances, context.workers)
    return make_report(scores)


def _widths(context: Context) -> Floats:
    clustering = context.problem.admitted().clustering
    return compute_widths(context.distances, clustering, context.workers).width


def _subset(problem: Problem, rows: Ints) -> Problem:
    """Return some rows as a problem of their own. As in scikit-learn, V and VI come from them."""
    data = problem.data.take(rows)
    if "V" in (data.spec.parameters or ()):
        data = replace(data, X=data.X[rows], row_weights=data.weights, index=None)
    return replace(problem, data=data).labelled(problem.clustering.labels[rows], noise=False)
