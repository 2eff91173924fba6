"""The ceiling as a scikit-learn transformer."""

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from .._bounds import compute_ceilings, joining_ceilings
from .._certify.certificate import certify
from .._certify.run import Limits
from .._core.context import make_context
from .._core.fitted import KeepsRows
from .._core.sampling import sample_rows
from .._core.types import Floats, Metric
from .._core.validation import (
    Constraints,
    Problem,
    Weights,
    as_matrix,
    check_choice,
    row_names,
)
from .._scores.measure import measure_all, measure_ceilings
from .._scores.report import SilhouetteReport, make_report
from .._stored import Stored

#: The ceilings of so many rows are computed again, to see that a matrix is as it was.
_CHECKED_ROWS = 16


class SilhouetteBound(Stored, OneToOneFeatureMixin, TransformerMixin, KeepsRows):
    """Fit the ceiling on the average silhouette width of every clustering of X.

    By default :meth:`transform` returns X untouched, so the step can sit anywhere in a pipeline.
    The fitted estimator keeps a copy of the features, or a reference to a precomputed matrix.

    Parameters
    ----------
    metric : str or callable, default="euclidean"
        Any metric in :ref:`inputs`, or "precomputed".
    metric_params : dict, default=None
        Parameters of the metric.
    min_cluster_size : int or float, default=1
        Consider only clusterings with no cluster under this size, or under this share of the
        points if it is below 1. It can be at most half of them.
    max_clusters : int, default=None
        Consider only clusterings with at most this many clusters, at least 2. This lowers
        `upper_bound_`, not the ceilings of single points.
    max_time : float, default=0
        With `max_clusters`, spend up to this many seconds on the far tighter ceiling of
        :func:`certify_silhouette`.
    random_state : int, RandomState instance or None, default=0
        Picks the starts of its search.
    output : {"passthrough", "bounds"}, default="passthrough"
        Whether :meth:`transform` returns X, or each row's ceiling as one column.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    upper_bound_ : float
        The ceiling on the average silhouette width of the clusterings of all points that meet
        `min_cluster_size` and `max_clusters`. Leaving points out as noise can pass it.
    certificate_ : Certificate or None
        With `max_time`, the certificate whose ceiling is `upper_bound_`.
    sample_bounds_ : ndarray of shape (n_samples,)
        The ceiling on each training point's silhouette.
    n_features_in_ : int
        The number of features, or of points for precomputed distances.
    feature_names_in_ : ndarray of shape (n_features,)
        The column names, if X had any.

    See Also
    --------
    silhouette_bound : The ceiling from a function.
    certify_silhouette : The tight ceiling, with the best clustering found.

    Examples
    --------
    >>> from sklearn_silbound import SilhouetteBound
    >>> bound = SilhouetteBound().fit([[0], [1], [3], [10], [11], [14]])
    >>> round(bound.upper_bound_, 3)
    0.828
    >>> print(bound.evaluate([0, 0, 0, 1, 1, 1]))
    2 clusters of 3 and 3 points, Euclidean distance
    They reach an average silhouette width (ASW) of 0.771.
    No clustering of these points into at most 2 clusters can pass 0.772.
    This clustering meets that ceiling, so it is proved optimal among them.
    """

    def __init__(
        self,
        *,
        metric: Metric = "euclidean",
        metric_params: dict[str, Any] | None = None,
        min_cluster_size: float = 1,
        max_clusters: int | None = None,
        max_time: float | None = 0,
        random_state: Any = 0,
        output: str = "passthrough",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.metric = metric
        self.metric_params = metric_params
        self.min_cluster_size = min_cluster_size
        self.max_clusters = max_clusters
        self.max_time = max_time
        self.random_state = random_state
        self.output = output
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Compute the ceilings.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            Counts of rows, or relative weights. See :ref:`weights`.

        Returns
        -------
        SilhouetteBound
            The fitted estimator.
        """
        check_choice("output", self.output, ("passthrough", "bounds"))
        context = make_context(
            X,
            metric=self.metric,
            metric_params=self.metric_params,
            sample_weight=sample_weight,
            min_cluster_size=self.min_cluster_size,
            max_clusters=self.max_clusters,
            max_time=self.max_time,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        problem = context.problem
        max_clusters = problem.constraints.max_clusters
        if context.deadline.seconds == 0:
            ceilings = measure_ceilings(context, cached=True)
            self.certificate_ = None
            self.upper_bound_ = ceilings.bound()
        elif max_clusters is None:
            raise ValueError("max_time is for the tight ceiling, which needs max_clusters too.")
        else:
            counts = list(range(2, min(max_clusters, problem.data.n) + 1))
            self.certificate_, work = certify(context, counts, Limits())
            ceilings = work.ceilings
            self.upper_bound_ = self.certificate_.bound
        self.sample_bounds_ = problem.spread(ceilings.points)
        self._keep(X, problem.data)
        self._fit_constraints = problem.constraints.min_size, max_clusters
        self._fit_names = problem.metric_name, problem.row_names
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit, and return what :meth:`transform` would.

        Parameters
        ----------
        X : array-like or sparse matrix
            As in :meth:`fit`.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            Counts of rows, or relative weights. See :ref:`weights`.

        Returns
        -------
        array-like or sparse matrix
            X, or `sample_bounds_` as one column.
        """
        self.fit(X, sample_weight=sample_weight)
        if self.output == "bounds":
            return self.sample_bounds_[:, None].copy()
        return self._pass(X)

    def transform(self, X: Any) -> Any:
        """Return X untouched, or with ``output="bounds"`` its rows' ceilings.

        Parameters
        ----------
        X : array-like or sparse matrix
            As in :meth:`score_samples`.

        Returns
        -------
        array-like or sparse matrix
            X, or the result of :meth:`score_samples` as one column.
        """
        if self.output == "bounds":
            return self.score_samples(X)[:, None]
        self._check_rows(X, swept=False)
        return self._pass(X)

    def score_samples(self, X: Any) -> Floats:
        """Compute the ceiling that each row would have on joining the training set alone.

        A row that coincides with a training row is that row. Given distances, that is one whose
        distance to a training point is within 1e-5 of its median distance.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            Features, or each row's distances to the training points.

        Returns
        -------
        ndarray of shape (n_rows,)
            The ceilings.
        """
        rows = self._check_rows(X)
        problem = self._point_problem()
        workers = self._context(problem, self.verbose).workers
        known = self._bounds_of_members(problem)
        return joining_ceilings(problem.used, known, rows, problem.constraints, workers)

    def evaluate(self, labels: Any) -> SilhouetteReport:
        """Set a clustering of the training rows against the ceilings.

        Parameters
        ----------
        labels : array-like of shape (n_samples,)
            Each training row's cluster. Negative labels are noise. A clustering outside
            `min_cluster_size` or `max_clusters` is refused.

        Returns
        -------
        SilhouetteReport
            The scores and the ceilings. Print it for a summary.
        """
        data = self._data()
        metric_name, index = self._fit_names
        if index is None:
            index = row_names(labels)
        problem = Problem(data, Constraints(*self._fit_constraints), None, metric_name, index)
        problem = problem.labelled(labels).admitted()
        context = self._context(problem, self.verbose)
        if problem.data.precomputed:
            self._check_unchanged()
        [scores] = measure_all([problem], context.distances, context.workers)
        # A certificate does not cover the clusterings of only a part of the points.
        if self.certificate_ is not None and problem.clustering.coverage == 1:
            return make_report(scores, certified=self.upper_bound_)
        return make_report(scores)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the columns of the output.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of the input columns.

        Returns
        -------
        ndarray of str
            The input names, or ``["silhouette_bound"]`` with ``output="bounds"``.
        """
        names = super().get_feature_names_out(input_features)
        return np.array(["silhouette_bound"], object) if self.output == "bounds" else names

    def _renew_ceilings(self) -> None:
        """Compute the quick ceilings of the kept rows again."""
        problem = Problem(self._data(), Constraints(*self._fit_constraints))
        ceilings = compute_ceilings(self._context(problem))
        self.sample_bounds_ = problem.spread(ceilings.points)
        self.upper_bound_ = ceilings.bound()

    def _point_problem(self) -> Problem:
        """Return the problem whose point ceilings are `sample_bounds_`."""
        return Problem(self._data(), Constraints(self._fit_constraints[0]))

    def _bounds_of_members(self, problem: Problem) -> Floats:
        if problem.members is None:
            return self.sample_bounds_
        return self.sample_bounds_[problem.members]

    def _as_array(self, X: Any) -> Any:
        """Return the values as they are: only our own copy is shifted or encoded."""
        if callable(self.metric) and self._fit_X.ndim != 2:
            return X
        if self._fit_X.dtype == object:
            return np.asarray(X, object)
        return as_matrix(X, self.metric, {})[0]

    def _pass(self, X: Any) -> Any:
        """Return X for the next step: itself wherever scikit-learn allows that."""
        if not hasattr(X, "columns"):
            return X if hasattr(X, "shape") else self._as_array(X)
        if np.array_equal(X.columns, self.get_feature_names_out()):
            return X
        if isinstance(X.columns[0], str):
            # The fit did not see these names, so the later steps did not see them either.
            return self._as_array(X)
        return copy(X)  # set_output would rename the caller's columns in place.

    def _check_unchanged(self) -> None:
        """Catch a matrix that a later step overwrote, by computing a few ceilings again."""
        problem = self._point_problem()
        sample = sample_rows(Weights(problem.used.n), _CHECKED_ROWS, random_state=0)
        before = self._bounds_of_members(problem)[sample.rows]
        now = compute_ceilings(self._context(problem), sample).points
        if not np.allclose(now, before, rtol=0, atol=1e-9):
            raise ValueError(
                "The distance matrix was changed in place after fit, as HDBSCAN does unless it "
                "has copy=True. Fit again on the true distances."
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.output == "passthrough":
            tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
