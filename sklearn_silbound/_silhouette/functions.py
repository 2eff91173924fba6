"""Replacements for scikit-learn's silhouette functions."""

from dataclasses import replace
from typing import Any

from sklearn.utils import check_random_state

from .._base.types import Floats, Metric
from .._engine.workers import get_workers
from .._validation import check_choice, check_count, check_data, check_labels
from .methods import compute_silhouettes
from .widths import average_width


def silhouette_samples(
    X: Any,
    labels: Any,
    *,
    metric: Metric = "euclidean",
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
        Any metric of :func:`sklearn.metrics.pairwise_distances`.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.
    **kwds
        Parameters of the metric.

    Returns
    -------
    ndarray of shape (n_samples,)
        Each point's silhouette, from -1 to 1.

    Examples
    --------
    >>> from sklearn_silbound import silhouette_samples
    >>> silhouette_samples([[0], [1], [5]], [0, 0, 1])
    array([0.8 , 0.75, 0.  ])
    """
    workers = get_workers(n_jobs, verbose, kwds.pop("working_memory", None))
    clustering = check_labels(labels)
    data = check_data(X, metric, kwds, clustering)
    return compute_silhouettes(data, clustering.check_scorable(), workers)


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: Metric = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    average: str = "micro",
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
        Any metric of :func:`sklearn.metrics.pairwise_distances`.
    sample_size : int, default=None
        Score a random subset as a data set of its own, as scikit-learn does.
        :func:`estimate_silhouette` estimates the score of the whole instead.
    random_state : int, RandomState instance or None, default=None
        Picks the subset.
    average : {"micro", "macro"}, default="micro"
        The mean over points, or the mean of the cluster means.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.
    **kwds
        Parameters of the metric.

    Returns
    -------
    float
        The average silhouette width, from -1 to 1.

    Examples
    --------
    >>> from sklearn_silbound import silhouette_score
    >>> round(silhouette_score([[0], [1], [3], [10], [11], [14]], [0, 0, 0, 1, 1, 1]), 3)
    0.771
    """
    check_choice("average", average, ("micro", "macro"))
    workers = get_workers(n_jobs, verbose, kwds.pop("working_memory", None))
    clustering = check_labels(labels)
    data = check_data(X, metric, kwds, clustering)
    if sample_size is not None:
        size = check_count("sample_size", sample_size, 1)
        rows = check_random_state(random_state).permutation(data.n)[:size]
        data = data.take(rows) if data.precomputed else replace(data, X=data.X[rows], n=len(rows))
        clustering = check_labels(clustering.codes[rows])
    samples = compute_silhouettes(data, clustering.check_scorable(), workers)
    return average_width(samples, clustering, macro=average == "macro")
