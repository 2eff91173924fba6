"""The clusterer that maximises the average silhouette width."""

import warnings
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.preprocessing import OrdinalEncoder
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._adapters.fitting import transformed
from .._adapters.labels import is_fitted
from .._adapters.reading import Reading, read_clustering
from .._adapters.steps import is_kind, steps_of
from .._core.engine.workers import progress_bar
from .._core.fitted import KeepsRows
from .._core.text import points_text
from .._core.types import Floats, Ints, Matrix, Metric
from .._core.validation import (
    Clustering,
    Constraints,
    Problem,
    check_count,
    check_features,
    check_n_clusters,
    is_auto,
    is_noise,
    spec_of,
)
from .._stored import Stored
from .limits import no_way
from .partition import UNLIMITED, Effort, best_count
from .predict import FittedClusters
from .sample import are_mostly_rare
from .search import Results, Search, refine_given, search_afresh


class SilhouetteClustering(Stored, ClusterMixin, KeepsRows):
    """Find the clustering with the highest average silhouette width (ASW), under any metric.

    A local search moves points between clusters, swaps them, and splits one cluster while merging
    two others. It need not find the optimum, and a higher ASW is not always a
    truer clustering: see :doc:`/ceilings`.

    Parameters
    ----------
    n_clusters : int, range or "auto", default="auto"
        Exactly this many clusters, or the best of these numbers. "auto" is 2 to 10, as far as the
        data allows. With `init`, it is the number there, or fewer if clusters are dissolved.
    min_cluster_size : int, float or "auto", default="auto"
        The least size of a cluster, or its least share of the points if below 1. Without a
        minimum, the best ASW is often one outlier against the rest. "auto" is half of the smallest
        cluster of `init`. For fresh starts it is half of the smallest of a k-means-like
        partition, and at least a tenth of the mean size. A cluster of 10 points or more that
        stands apart from all others is exempt from "auto".
    max_cluster_size : int or float, default=None
        The greatest size of a cluster, or its greatest share of the points if below 1. Without a
        maximum, the best ASW on real data often puts nearly all points into one cluster.
    init : array-like of shape (n_samples,), clusterer or "auto", default="auto"
        Labels or a clusterer to refine, instead of fresh starts. An unfitted clusterer is cloned
        and fitted, and a pipeline is refined in the space that its last step sees. The result
        keeps the cluster numbers and the noise. Labels that are not numbers are numbered in order.
        Its ASW is never lower, unless the start breaks a limit on sizes. Clusters that are too
        large are drained. Those that are too small are filled up, or dissolved if `n_clusters`
        allows that and it scores higher.
    n_init : int or "auto", default="auto"
        The number of fresh starts. "auto" is 14, or 60 for up to 32 points, or 2 for over 500
        clusters of over 5,000 rows.
    max_iter : int, default=None
        The most batches of moves from each start.
    max_time : float, default=None
        Return the best so far after about this many seconds. One start is always made and scored
        exactly, which on large data or under a slow metric may take far longer.
    metric : str or callable, default="auto"
        Any metric in :ref:`inputs`, or "precomputed". "auto" is that of a clusterer in `init`, or
        else Euclidean.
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
        The minimum size that held for them, or the size of a smaller cluster that was exempt.
    asw_by_k_ : dict
        The best ASW found for each number of clusters. Its maximum is Kaufman and Rousseeuw's
        silhouette coefficient.
    n_iter_ : int
        The batches of moves that led to the result, with the last one that found nothing.
    timed_out_ : bool
        Whether `max_time` stopped the search, so that another fit may give another result.
    effective_metric_ : str or callable
        The metric that was used.
    effective_metric_params_ : dict
        Its parameters.
    init_steps_ : list
        The fitted transformers of a pipeline in `init`. Later rows pass through them too.
    n_features_in_ : int
        The number of features after those steps, or of points for precomputed distances.
    feature_names_in_ : ndarray of shape (n_features,)
        The column names, if X had any.

    Notes
    -----
    `predict` measures against every training row, so a fitted model holds a copy of those rows, or
    a reference to a precomputed matrix. Its pickle is as private as the data.

    References
    ----------
    M. Van der Laan, K. Pollard and J. Bryan (2003). A new partitioning around medoids algorithm.
    Journal of Statistical Computation and Simulation 73(8), 575-584.

    F. Batool and C. Hennig (2021). Clustering with the average silhouette width. Computational
    Statistics & Data Analysis 158, 107190.

    L. Lenssen and E. Schubert (2024). Medoid silhouette clustering with automatic cluster number
    selection. Information Systems 120, 102290.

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
        max_cluster_size: float | None = None,
        init: Any = "auto",
        n_init: int | str = "auto",
        max_iter: int | None = None,
        max_time: float | None = None,
        metric: Metric = "auto",
        metric_params: dict[str, Any] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.min_cluster_size = min_cluster_size
        self.max_cluster_size = max_cluster_size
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
        most_batches = UNLIMITED
        if self.max_iter is not None:
            most_batches = check_count("max_iter", self.max_iter, 0)
        n_init = None
        if not is_auto("n_init", self.n_init):
            n_init = check_count("n_init", self.n_init, 1)
        ks = None
        if not is_auto("n_clusters", self.n_clusters):
            ks = check_n_clusters(self.n_clusters, 1)
        has_automatic_minimum = is_auto("min_cluster_size", self.min_cluster_size)

        reading = read_clustering(
            X,
            None if is_auto("init", self.init) else self.init,
            metric=self.metric,
            metric_params=self.metric_params,
            sample_weight=sample_weight,
            min_cluster_size=1 if has_automatic_minimum else self.min_cluster_size,
            max_time=self.max_time,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
        )
        context = reading.context.with_max_size(self.max_cluster_size)
        problem = context.problem
        min_size = None if has_automatic_minimum else problem.constraints.min_size
        with progress_bar("Searching", self.verbose) as show:
            effort = Effort(context.deadline, most_batches, lambda asw: show(f"ASW {asw:.4f}"))
            most = problem.constraints.most_weight
            search = Search(min_size, context.seed, effort, context.workers, n_init, most)
            if problem.labelling is None:
                results = search_afresh(context, search, ks)
            else:
                results = refine_given(context, search, ks)
        if not results.found:
            raise no_way(min_size, problem.constraints.max_size)

        self.timed_out_ = context.deadline.was_hit
        self._keep_space(reading)
        self._keep_best(problem, results)
        self._label_rows_without_weight(problem)
        if has_automatic_minimum:
            self._warn_of_shrinking(problem, results)
        return self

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
        rows = self._later_rows(X)
        return self._clusters().nearest(rows)

    def score_samples(self, X: Any) -> Floats:
        """Return the silhouette that each row would have in the cluster that `predict` gives it.

        Each row joins the training rows alone. A value near 0 shows a row that fits its cluster no
        better than another, since it lies between them or far from all. A row equal to a training
        row gets that row's silhouette, which is 0 for noise.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            Features, or each row's distances to the training points.

        Returns
        -------
        ndarray of shape (n_rows,)
            The silhouettes. They are NaN if there is only one cluster.

        Examples
        --------
        >>> from sklearn_silbound import SilhouetteClustering
        >>> model = SilhouetteClustering(2).fit([[0], [1], [3], [10], [11], [14]])
        >>> model.score_samples([[2], [6], [100]]).round(2)
        array([0.86, 0.18, 0.1 ])
        """
        rows = self._later_rows(X)
        return self._clusters().silhouettes(rows)

    def _later_rows(self, X: Any) -> Matrix:
        """Check rows, and bring them into the space of the fit."""
        check_is_fitted(self)
        steps = getattr(self, "init_steps_", [])  # Release 0.2.0 stored none.
        return self._check_rows(transformed(steps, X))

    def _clusters(self) -> FittedClusters:
        context = self._context(Problem(self._data(), Constraints()))
        return FittedClusters(context, self.labels_)

    def _keep_space(self, reading: Reading) -> None:
        """Keep the rows, and what it takes to measure later ones against them."""
        space = reading.space
        self.effective_metric_ = space.metric
        self.effective_metric_params_ = dict(space.params or {})
        # A copy, since the caller may fit their pipeline again.
        self.init_steps_ = deepcopy(space.applied)
        data = reading.context.problem.data
        if reading.estimator is not None and space.metric == "hamming":
            clusterer = steps_of(reading.estimator)[-1]
            if is_kind(clusterer, "kmodes", "KModes"):
                # Its values were read as codes, which later rows must share.
                encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
                data = replace(data, X=encoder.fit_transform(space.output))
                self.init_steps_.append(encoder)
        self._keep(space.rows, data)

    def _keep_best(self, problem: Problem, results: Results) -> None:
        found = results.found
        given = problem.labelling
        coverage = 1 if given is None else given.coverage
        self.asw_by_k_ = {k: found[k].asw * coverage for k in sorted(found)}
        self.n_clusters_ = best_count(found)
        best = found[self.n_clusters_]
        self.asw_ = self.asw_by_k_[self.n_clusters_]
        self.min_cluster_size_ = best.min_size
        if results.rare is not None:
            sizes = problem.used.weights.by_group(best.labels)
            self.min_cluster_size_ = min(best.min_size, sizes[sizes > 0].min().item())
        self.n_iter_ = best.batches
        if best.batches != self.max_iter:
            self.n_iter_ += 1
        self.labels_ = problem.spread(best.labels, -1)
        if given is not None and given.labels.dtype.kind in "iuf":
            self.labels_ = _in_given_numbers(self.labels_, given)

    def _label_rows_without_weight(self, problem: Problem) -> None:
        """Give rows of weight 0 their nearest cluster, unless they are noise or unmeasurable."""
        data = problem.data
        is_dropped = data.weights.values == 0
        # An estimator that was fitted here never saw these rows, so it did not call them noise.
        was_fitted_here = hasattr(self.init, "fit") and not is_fitted(self.init)
        if problem.labelling is not None and not was_fitted_here:
            is_dropped &= ~is_noise(problem.labelling.labels)
        is_condensed = data.precomputed and data.X.ndim == 1
        if is_condensed or not is_dropped.any():
            return
        dropped = np.flatnonzero(is_dropped)
        with suppress(ValueError):
            rows = data.X[dropped]
            if not data.precomputed:
                rows = check_features(rows, data.metric, data.params, None, None)
            self.labels_[dropped] = self._clusters().nearest(rows)

    def _warn_of_shrinking(self, problem: Problem, results: Results) -> None:
        """Warn if the automatic minimum is all that kept a cluster from shrinking further."""
        best = results.found[self.n_clusters_]
        weights = problem.used.weights
        sizes = weights.by_group(best.labels)
        is_at_minimum = (sizes > 0) & (sizes < best.min_size + weights.values.min())
        if problem.labelling is not None:
            is_at_minimum &= sizes < problem.labelling.smallest
        if results.rare is not None:
            is_at_minimum &= ~are_mostly_rare(best.labels, results.rare, weights)
        if is_at_minimum.any() and self.n_clusters_ > 1:
            warnings.warn(
                f"A cluster ended at the automatic minimum of {points_text(best.min_size)}: the "
                "ASW rose by shrinking it, which need not make the clustering truer. Set "
                "min_cluster_size to the smallest cluster that you would accept.",
                stacklevel=3,
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.metric == "auto":
            tags.input_tags.sparse = spec_of("euclidean").takes_sparse
            tags.input_tags.allow_nan = spec_of("euclidean").takes_nan
        return tags


def _in_given_numbers(codes: Ints, given: Clustering) -> Ints:
    """Name the clusters as the given labels do. Rows with code -1 keep their kind of noise."""
    noise = np.minimum(given.labels.astype(np.intp), -1)
    return np.where(codes < 0, noise, given.names[codes].astype(np.intp))
