"""The ceiling as a scikit-learn transformer."""

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ._base.types import Floats, Matrix, Metric
from ._bound import compute_ceilings, joining_ceilings
from ._engine.workers import get_workers
from ._measure.cache import cached_ceilings
from ._report import SilhouetteReport, make_reports
from ._validation import (
    Constraints,
    Data,
    as_matrix,
    check_choice,
    check_constraints,
    check_data,
    check_features,
    check_labels,
    refuse_non_finite,
    spec_of,
)


class SilhouetteBound(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fit the ceiling on the average silhouette width of every clustering of X.

    By default :meth:`transform` returns X untouched, so the step can sit anywhere in a pipeline.
    The fitted estimator keeps a copy of the features, or a reference to a precomputed matrix.

    Parameters
    ----------
    metric : str or callable, default="euclidean"
        Any metric of :func:`sklearn.metrics.pairwise_distances`, or "precomputed".
    metric_params : dict, default=None
        Parameters of the metric.
    min_cluster_size : int, default=1
        Consider only clusterings with no cluster under this size, at most n / 2.
    max_clusters : int, default=None
        Consider only clusterings with at most this many clusters, at least 2. This lowers
        `upper_bound_`, not the ceilings of single points.
    output : {"passthrough", "bounds"}, default="passthrough"
        Whether :meth:`transform` returns X, or each row's ceiling as one column.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    upper_bound_ : float
        The ceiling on the average silhouette width.
    sample_bounds_ : ndarray of shape (n_samples,)
        The ceiling on each training point's silhouette.
    n_features_in_ : int
        The number of features, or of points for precomputed distances.
    feature_names_in_ : ndarray of shape (n_features,)
        The column names, if X had any.

    Examples
    --------
    >>> from sklearn_silbound import SilhouetteBound
    >>> bound = SilhouetteBound().fit([[0], [1], [3], [10], [11], [14]])
    >>> round(bound.upper_bound_, 3)
    0.828
    >>> print(bound.evaluate([0, 0, 0, 1, 1, 1]))
    2 clusters reach an average silhouette width (ASW) of 0.771.
    No clustering of these points into at most 2 clusters can pass 0.771.
    This clustering meets that ceiling, so it is proved optimal among them.
    """

    def __init__(
        self,
        *,
        metric: Metric = "euclidean",
        metric_params: dict[str, Any] | None = None,
        min_cluster_size: int = 1,
        max_clusters: int | None = None,
        output: str = "passthrough",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.metric = metric
        self.metric_params = metric_params
        self.min_cluster_size = min_cluster_size
        self.max_clusters = max_clusters
        self.output = output
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Compute the ceilings.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
        y : None
            Ignored.

        Returns
        -------
        SilhouetteBound
            The fitted estimator.
        """
        check_choice("output", self.output, ("passthrough", "bounds"))
        workers = get_workers(self.n_jobs, self.verbose)
        data = check_data(X, self.metric, self.metric_params)
        constraints = check_constraints(data.n, self.min_cluster_size, self.max_clusters)
        ceilings = cached_ceilings(data, constraints, workers)
        validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = data.n if data.precomputed else data.X.shape[1]
        self.upper_bound_, self.sample_bounds_ = ceilings.bound(), ceilings.samples
        # Plain values only, so that a pickle names no private class.
        self._fit_X = data.X if data.precomputed else data.X.copy()
        self._fit_metric = data.metric, data.params
        self._fit_constraints = constraints.min_size, constraints.max_clusters
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and return what :meth:`transform` would.

        Parameters
        ----------
        X : array-like or sparse matrix
            As in :meth:`fit`.
        y : None
            Ignored.

        Returns
        -------
        array-like or sparse matrix
            X, or `sample_bounds_` as one column.
        """
        self.fit(X)
        return self.sample_bounds_[:, None].copy() if self.output == "bounds" else self._pass(X)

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
        rows, workers = self._check_rows(X, swept=True), get_workers(self.n_jobs, self.verbose)
        min_size = self._fit_constraints[0]
        return joining_ceilings(self._data(), self.sample_bounds_, rows, min_size, workers)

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
        data, constraints = self._data(), Constraints(*self._fit_constraints)
        clustering = constraints.admit(check_labels(labels, noise=True).check_length(data.n))
        if data.precomputed:
            self._check_unchanged(data)
        [report] = make_reports(
            data, [clustering], constraints, get_workers(self.n_jobs, self.verbose)
        )
        return report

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

    def _data(self) -> Data:
        check_is_fitted(self)
        return Data(self._fit_X, *self._fit_metric, len(self.sample_bounds_))

    def _check_rows(self, X: Any, swept: bool) -> Matrix:
        """Check rows against the fit. Distances that will be `swept` are checked then."""
        data = self._data()
        rows = as_matrix(X, data.metric)
        if rows.ndim == 1:
            if rows.shape != data.X.shape:
                raise ValueError(
                    f"Expected a row of distances for each point, but X has shape {rows.shape}. "
                    "Reshape your data with X.reshape(1, -1) if it holds a single point."
                )
            return rows  # A condensed vector, like that of the fit.
        validate_data(self, X, reset=False, skip_check_array=True, ensure_2d=False)
        if data.precomputed and not swept:
            refuse_non_finite(rows)
        if rows.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return rows if data.precomputed else check_features(rows, data.metric, data.params)

    def _pass(self, X: Any) -> Any:
        if not hasattr(X, "columns"):
            return X if hasattr(X, "shape") else as_matrix(X, self.metric)
        if np.array_equal(X.columns, self.get_feature_names_out()):
            return X
        # set_output would rename the caller's columns in place. Names that the fit did not see
        # are dropped, as the later steps did not see them either.
        return as_matrix(X, self.metric) if isinstance(X.columns[0], str) else copy(X)

    def _check_unchanged(self, data: Data) -> None:
        """Catch a matrix that a later step overwrote, by computing a few ceilings again."""
        rows = np.arange(0, data.n, max(1, data.n // 16))
        now = compute_ceilings(data, Constraints(self._fit_constraints[0]), get_workers(1), rows)
        if not np.allclose(now.samples, self.sample_bounds_[rows], rtol=0, atol=1e-9):
            raise ValueError(
                "The distance matrix was changed in place after fit, as HDBSCAN does unless it "
                "has copy=True. Fit again on the true distances."
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.sparse = spec_of(self.metric).takes_sparse
        tags.input_tags.allow_nan = spec_of(self.metric).takes_nan
        if self.output == "passthrough":
            tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
