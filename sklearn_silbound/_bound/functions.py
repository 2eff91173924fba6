"""The public functions for ceilings."""

from typing import Any

import numpy as np

from .._base.types import Floats, Metric
from .._engine.workers import get_workers
from .._validation import check_choice, check_constraints, check_data
from .ceilings import compute_ceilings


def silhouette_bound_samples(
    X: Any,
    *,
    metric: Metric = "euclidean",
    min_cluster_size: int = 1,
    cluster_sizes: Any = None,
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
        Any metric of :func:`sklearn.metrics.pairwise_distances`.
    min_cluster_size : int, default=1
        Consider only clusterings with no cluster under this size, at most n / 2.
    cluster_sizes : array-like of int, default=None
        Consider only clusterings with exactly these sizes.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.
    **kwds
        Parameters of the metric.

    Returns
    -------
    ndarray of shape (n_samples,)
        Each point's ceiling, from 0 to 1.

    Examples
    --------
    >>> from sklearn_silbound import silhouette_bound_samples
    >>> silhouette_bound_samples([[0], [1], [5]])
    array([0.8 , 0.75, 0.2 ])
    """
    workers = get_workers(n_jobs, verbose, kwds.pop("working_memory", None))
    data = check_data(X, metric, kwds)
    constraints = check_constraints(data.n, min_cluster_size, None, cluster_sizes)
    return compute_ceilings(data, constraints, workers).samples


def silhouette_bound(
    X: Any,
    *,
    metric: Metric = "euclidean",
    min_cluster_size: int = 1,
    max_clusters: int | None = None,
    cluster_sizes: Any = None,
    average: str = "micro",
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
        Any metric of :func:`sklearn.metrics.pairwise_distances`.
    min_cluster_size : int, default=1
        Consider only clusterings with no cluster under this size, at most n / 2.
    max_clusters : int, default=None
        Consider only clusterings with at most this many clusters, at least 2.
    cluster_sizes : array-like of int, default=None
        Consider only clusterings with exactly these sizes.
    average : {"micro", "macro"}, default="micro"
        Bound the mean over points, or the mean of the cluster means. "macro" needs
        `cluster_sizes`.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.
    **kwds
        Parameters of the metric.

    Returns
    -------
    float
        The ceiling, from 0 to 1.

    References
    ----------
    H. Sträng and T. Dinh, "An upper bound on the silhouette evaluation metric for clustering",
    Pattern Recognition 178:113402, 2026. The ceiling for `max_clusters` is this project's: see
    :doc:`/proofs`.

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
    workers = get_workers(n_jobs, verbose, kwds.pop("working_memory", None))
    data = check_data(X, metric, kwds)
    constraints = check_constraints(data.n, min_cluster_size, max_clusters, cluster_sizes)
    ceilings = compute_ceilings(data, constraints, workers)
    if average == "micro":
        return ceilings.bound()
    # The highest ceilings go to the smallest clusters, where a point weighs most.
    sizes = np.array(constraints.sizes)[::-1]
    return float(np.average(np.sort(ceilings.samples), weights=np.repeat(1 / sizes, sizes)))
