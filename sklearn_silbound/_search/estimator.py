"""The clusterer that maximises the average silhouette width."""

import math
import warnings
from contextlib import suppress
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from .._adapters.labels import given_labels
from .._core.context import Context, make_context
from .._core.engine.progress import progress_bar
from .._core.fitted import KeepsRows
from .._core.text import points_text
from .._core.types import Ints, Metric
from .._core.validation import (
    Constraints,
    Problem,
    check_count,
    check_features,
    check_labels,
    check_n_clusters,
    is_auto,
    is_noise,
)
from .._stored import Stored
from .effort import Effort
from .found import Found
from .limits import allowed_counts, no_way
from .predict import nearest_clusters
from .search import Search


class SilhouetteClustering(Stored, ClusterMixin, KeepsRows):
    """Find the clustering with the highest average silhouette width (ASW), under any metric.

    A local search moves points between clusters, swaps them, and splits one cluster while merging
    two others. It need not find the optimum, and a higher ASW is not always a truer clustering:
    see :doc:`/pitfalls`. It keeps the distance matrix if that fits in scikit-learn's
    `working_memory`, and otherwise gets the same result in memory linear in n.

    Parameters
    ----------
    n_clusters : int, range or "auto", default="auto"
        Exactly this many clusters, or the best of these numbers. "auto" is the number in `init`,
        or else 2 to 10, as far as the data allows.
    min_cluster_size : int, float or "auto", default="auto"
        The least size of a cluster, or its least share of the points if below 1. Without a
        minimum, the best ASW is often one outlier against the rest. "auto" is half of the smallest
        cluster of `init`. For fresh starts it is half of the smallest of a k-means-like
        partition, and at least a tenth of the mean size.
    init : array-like of shape (n_samples,), clusterer or "auto", default="auto"
        Labels or a clusterer to refine, instead of fresh starts. An unfitted clusterer is cloned
        and fitted. The result keeps the cluster numbers and the noise, and is never lower, unless
        the start breaks `min_cluster_size`. Labels that are not numbers are numbered in order.
    n_init : int or "auto", default="auto"
        The number of fresh starts. "auto" is 13, or 60 for up to 32 points.
    max_iter : int, default=None
        The most batches of moves from each start.
    max_time : float, default=None
        Return the best so far after this many seconds. One exact pass over the distances comes
        before, and one after. A search that the clock stops may not repeat.
    metric : str or callable, default="euclidean"
        Any metric in :ref:`inputs`, or "precomputed".
    metric_params : dict, default=None
        Parameters of the metric.
    random_state : int, RandomState instance or None, default=None
        Picks the starts. The result is the same for any `n_jobs`.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show the ASW as it rises.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each point's cluster.
    asw_ : float
        Their ASW, with noise at 0. NaN for one cluster.
    n_clusters_ : int
        The number of clusters.
    min_cluster_size_ : int or float
        The minimum size that held for them.
    asw_by_k_ : dict
        The best ASW found for each number of clusters. Its maximum is Kaufman and Rousseeuw's
        silhouette coefficient.
    n_iter_ : int
        The batches of moves that led to the result, with the last one that found nothing.
    n_features_in_ : int
        The number of features, or of points for precomputed distances.
    feature_names_in_ : ndarray of shape (n_features,)
        The column names, if X had any.

    See Also
    --------
    certify_silhouette : Proves how much the search can have missed.
    assess_clustering : Sets your own clustering beside the best found.

    Examples
    --------
    >>> from sklearn_silbound import SilhouetteClustering
    >>> model = SilhouetteClustering(random_state=0).fit([[0], [1], [3], [10], [11], [14]])
    >>> model.n_clusters_, round(model.asw_, 3)
    (2, 0.771)
    """

    def __init__(
        self,
        n_clusters: Any = "auto",
        *,
        min_cluster_size: float | str = "auto",
        init: Any = "auto",
        n_init: int | str = "auto",
        max_iter: int | None = None,
        max_time: float | None = None,
        metric: Metric = "euclidean",
        metric_params: dict[str, Any] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.min_cluster_size = min_cluster_size
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.max_time = max_time
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Search for the best clustering.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            Counts of rows, or relative weights. A row of weight 0 gets its nearest cluster. See
            :ref:`weights`.

        Returns
        -------
        SilhouetteClustering
            The fitted estimator.
        """
        batches = 2**62 if self.max_iter is None else check_count("max_iter", self.max_iter, 0)
        n_init = None if is_auto("n_init", self.n_init) else check_count("n_init", self.n_init, 1)
        automatic = is_auto("min_cluster_size", self.min_cluster_size)
        start = None if is_auto("init", self.init) else given_labels(self.init, X, sample_weight)
        context = make_context(
            X,
            start,
            metric=self.metric,
            metric_params=self.metric_params,
            sample_weight=sample_weight,
            min_cluster_size=1 if automatic else self.min_cluster_size,
            max_time=self.max_time,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
        )
        problem = context.problem
        min_size = None if automatic else problem.constraints.min_size
        with progress_bar("Searching", self.verbose) as show:
            effort = Effort(context.budget, batches, lambda asw: show(f"ASW {asw:.4f}"))
            search = Search(min_size, context.seed, effort, context.workers, n_init)
            found = self._search(context, search)
        if not found:
            raise no_way(min_size)
        self._keep(X, problem.data)
        self._keep_best(problem, found)
        if automatic:
            self._warn_of_shrinking(problem)
        return self

    def _search(self, context: Context, search: Search) -> dict[int, Found]:
        problem = context.problem
        data, min_size, given = problem.used, problem.constraints.min_size, problem.labelling
        ks = (
            None if is_auto("n_clusters", self.n_clusters) else check_n_clusters(self.n_clusters, 1)
        )
        if given is not None:
            k = given.check_scorable().n_clusters
            if ks is not None and k not in ks:
                raise ValueError(
                    f"init has {k} clusters, and refining keeps their number, but "
                    f"n_clusters={self.n_clusters!r}. Leave n_clusters at 'auto'."
                )
            allowed_counts(data, [k], min_size, strict=True)
            found = search.refine(context.distances, given.codes)
            return {k: found} if found else {}
        ks = allowed_counts(data, ks or list(range(2, 11)), min_size, strict=ks is not None)
        if ks == [1]:
            return {1: Found(np.zeros(data.n, np.intp), math.nan, min_size, 0)}
        return search.fresh(context.distances, [k for k in ks if k > 1])

    def _keep_best(self, problem: Problem, found: dict[int, Found]) -> None:
        given, coverage = problem.labelling, problem.labelling.coverage if problem.labelling else 1
        self.asw_by_k_ = {k: found[k].asw * coverage for k in sorted(found)}
        self.n_clusters_ = max(self.asw_by_k_, key=lambda k: round(found[k].asw, 10))
        best = found[self.n_clusters_]
        self.asw_, self.min_cluster_size_ = self.asw_by_k_[self.n_clusters_], best.min_size
        self.n_iter_ = best.batches + (best.batches != self.max_iter)
        self.labels_ = problem.spread(best.labels, -1)
        if given is not None and given.labels.dtype.kind in "iuf":
            kept = np.minimum(given.labels.astype(np.intp), -1)
            self.labels_ = np.where(
                self.labels_ < 0, kept, given.names[self.labels_].astype(np.intp)
            )
        if not (weights := problem.data.weights.values).all():
            self._label_dropped(
                np.flatnonzero(
                    (weights == 0) & (True if given is None else ~is_noise(given.labels))
                )
            )

    def _label_dropped(self, rows: Ints) -> None:
        """Give rows of weight 0 their nearest cluster, unless they cannot be measured."""
        data = self._data()
        if len(rows) and (data.X.ndim == 2 or not data.precomputed):
            with suppress(ValueError):
                X = data.X[rows]
                self.labels_[rows] = self._nearest(
                    X
                    if data.precomputed
                    else check_features(X, data.metric, data.params, None, None)
                )

    def _warn_of_shrinking(self, problem: Problem) -> None:
        clustering = problem.labelled(self.labels_).clustering
        step = clustering.weights.values.min()
        shrunk = problem.labelling is None or clustering.smallest < problem.clustering.smallest
        if shrunk and self.n_clusters_ > 1 and clustering.smallest < self.min_cluster_size_ + step:
            minimum = points_text(self.min_cluster_size_)
            warnings.warn(
                f"A cluster ended at the automatic minimum of {minimum}: the ASW rose by shrinking "
                "it, which need not make the clustering truer. Set min_cluster_size to the "
                "smallest cluster that you would accept.",
                stacklevel=3,
            )

    def predict(self, X: Any) -> Ints:
        """Give each row the cluster at the smallest mean distance.

        A row equal to a training row gets the label of the first such row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            Features, or each row's distances to the training points.

        Returns
        -------
        ndarray of shape (n_rows,)
            The labels.
        """
        return self._nearest(self._check_rows(X))

    def _nearest(self, rows: Any) -> Ints:
        problem = Problem(self._data(), Constraints())
        labels = self.labels_[slice(None) if problem.members is None else problem.members]
        clustering = check_labels(labels, problem.used.weights)
        workers = self._context(problem).workers
        return nearest_clusters(problem.used, labels, clustering, rows, workers)
