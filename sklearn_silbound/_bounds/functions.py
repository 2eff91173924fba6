"""The public functions for ceilings."""

from typing import Any

from .._core.context import make_context
from .._core.types import Floats, Metric
from .._core.validation import check_choice
from .ceilings import compute_ceilings


def silhouette_bound_samples(
    X: Any,
    *,
    metric: Metric = "euclidean",
    metric_params: dict[str, Any] | None = None,
    min_cluster_size: float = 1,
    cluster_sizes: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    verbose: bool = False,
    **kwds: Any,
) -> Floats:
    """Compute the silhouette that each point cannot pass in any clustering.

    Parameters
    ----------
    X : array-like or sparse matrix
        Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
    metric : str or callable, default="euclidean"
        Any metric in :ref:`inputs`.
    metric_params : dict, default=None
        Parameters of the metric.
    min_cluster_size : int or float, default=1
        Consider only clusterings with no cluster under this size, or under this share of the
        points if it is below 1. It can be at most half of them.
    cluster_sizes : array-like of int, default=None
        Consider only clusterings with exactly these sizes.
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
        Each point's ceiling, from 0 to 1.

    See Also
    --------
    silhouette_bound : The ceiling on the average.

    Examples
    --------
    >>> from sklearn_silbound import silhouette_bound_samples
    >>> silhouette_bound_samples([[0], [1], [5]])
    array([0.8 , 0.75, 0.2 ])
    """
    context = make_context(
        X,
        min_cluster_size=min_cluster_size,
        cluster_sizes=cluster_sizes,
        metric=metric,
        metric_params=metric_params,
        keywords=kwds,
        sample_weight=sample_weight,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    return context.problem.spread(compute_ceilings(context).points)


def silhouette_bound(
    X: Any,
    *,
    metric: Metric = "euclidean",
    metric_params: dict[str, Any] | None = None,
    min_cluster_size: float = 1,
    max_clusters: int | None = None,
    cluster_sizes: Any = None,
    average: str = "micro",
    sample_weight: Any = None,
    n_jobs: int | None = None,
    verbose: bool = False,
    **kwds: Any,
) -> float:
    """Compute a ceiling on the average silhouette width of every clustering of X.

    Each constraint narrows the clusterings that the ceiling holds for, and so lowers it. No
    clustering need reach the ceiling.

    Parameters
    ----------
    X : array-like or sparse matrix
        Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
    metric : str or callable, default="euclidean"
        Any metric in :ref:`inputs`.
    metric_params : dict, default=None
        Parameters of the metric.
    min_cluster_size : int or float, default=1
        Consider only clusterings with no cluster under this size, or under this share of the
        points if it is below 1. It can be at most half of them.
    max_clusters : int, default=None
        Consider only clusterings with at most this many clusters, at least 2.
    cluster_sizes : array-like of int, default=None
        Consider only clusterings with exactly these sizes.
    average : {"micro", "macro"}, default="micro"
        Bound the mean over points, or the mean of the cluster means. "macro" needs
        `cluster_sizes`.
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
        The ceiling, from 0 to 1.

    References
    ----------
    H. Sträng and T. Dinh, "An upper bound on the silhouette evaluation metric for clustering",
    Pattern Recognition 178:113402, 2026. The ceiling for `max_clusters` is this project's: see
    :doc:`/proofs`.

    See Also
    --------
    silhouette_bound_samples : Each point's ceiling.
    certify_silhouette : A far tighter ceiling, for more time.

    Examples
    --------
    >>> from sklearn_silbound import silhouette_bound
    >>> X = [[0], [1], [3], [10], [11], [14]]
    >>> round(silhouette_bound(X), 3), round(silhouette_bound(X, max_clusters=2), 3)
    (0.828, 0.771)
    """
    check_choice("average", average, ("micro", "macro"))
    if average == "macro" and cluster_sizes is None:
        raise ValueError(
            "average='macro' needs cluster_sizes, since the sizes decide each point's weight."
        )
    context = make_context(
        X,
        min_cluster_size=min_cluster_size,
        max_clusters=max_clusters,
        cluster_sizes=cluster_sizes,
        metric=metric,
        metric_params=metric_params,
        keywords=kwds,
        sample_weight=sample_weight,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    ceilings = compute_ceilings(context)
    if average == "macro":
        return ceilings.macro_bound(context.problem.constraints.sizes or ())
    return ceilings.bound()
