"""k-means with feature weights for each cluster, as a scikit-learn estimator."""

import math
import warnings
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import kmeans_plusplus
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core.engine.workers import get_workers
from .._core.types import Floats, Ints
from .._core.validation import check_count, check_weights, seed_of
from .._stored import Stored
from .lloyd import Clusters, assign, run_start

#: A rough time for a start, in seconds for each point, cluster and feature.
_SECONDS = 1e-8
#: Costs that differ by less than this share are equal.
_SAME_COST = 1e-6


class FeatureWeightedKMeans(Stored, ClusterMixin, BaseEstimator):
    """k-means in which each cluster learns which features matter to it.

    Columns of noise lead the silhouette to the wrong k. Scoring the rows of :meth:`rescale` resists
    that, with ``SilhouetteScorer(space="rescaled")``. First centre each column and divide it by its
    range. See :doc:`/choosing` for why, and for when it helps.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    beta : float, default=3
        Above 1. Near 1, each cluster uses only its tightest feature. High values weigh all alike.
    n_init : int, default=10
        The number of starts, from k-means++. The one with the least `inertia_` is kept.
    max_iter : int, default=100
        The most rounds of each start.
    random_state : int, RandomState instance or None, default=None
        Picks the starts.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each point's cluster.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres, in the units of X.
    feature_weights_ : ndarray of shape (n_clusters, n_features)
        Each cluster's weights, which sum to 1. A constant column has 0, unless all are constant.
    inertia_ : float
        The sum of the squared differences from the centres, each times its weight ** `beta`.
    n_iter_ : int
        The rounds of the start that was kept.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of shape (n_features,)
        The column names, if X had any.

    References
    ----------
    R. C. de Amorim and C. Hennig (2015). Recovering the number of clusters in data sets with noise
    features using feature rescaling factors. Information Sciences 324, 126-145.

    Examples
    --------
    >>> from sklearn_silbound import FeatureWeightedKMeans
    >>> X = [[0, 0], [0.1, 2], [0, 4], [9, 0], [9.1, 2], [9, 4]]
    >>> model = FeatureWeightedKMeans(2, random_state=0).fit(X)
    >>> model.feature_weights_.round(2)
    array([[0.93, 0.07],
           [0.93, 0.07]])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        beta: float = 3,
        n_init: int = 10,
        max_iter: int = 100,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.beta = beta
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the clusters and their weights.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Dense features.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            Counts of rows, or relative weights. See :ref:`weights`.

        Returns
        -------
        FeatureWeightedKMeans
            The fitted estimator.
        """
        n_clusters = check_count("n_clusters", self.n_clusters, 1)
        check_scalar(
            self.beta, "beta", Real, min_val=1, max_val=np.inf, include_boundaries="neither"
        )
        X = validate_data(self, X, dtype=np.float64, order="C")
        weights = check_weights(sample_weight, len(X))
        if weights.n_points < n_clusters:
            raise ValueError(f"n_samples={weights.n_points} is under n_clusters={n_clusters}.")

        # Sorted, distinct rows make the result the same for counts as for repeated rows.
        counted = weights.values > 0
        points, inverse = np.unique(X[counted], axis=0, return_inverse=True)
        point_weights = np.bincount(inverse.ravel(), weights.values[counted]).astype(np.float64)
        # A constant column is the tightest of all, and yet tells no clusters apart.
        varies = np.ptp(points, axis=0) > 0
        if not varies.any():
            varies[:] = True
        unit = _unit_of(points[:, varies])
        scaled = np.ascontiguousarray(points[:, varies] / unit)
        best = self._best_start(scaled, point_weights, n_clusters)

        self.cluster_centers_ = np.tile(points[0], (n_clusters, 1))
        self.cluster_centers_[:, varies] = best.centres * unit
        self.feature_weights_ = np.zeros(self.cluster_centers_.shape)
        self.feature_weights_[:, varies] = best.feature_weights
        self.inertia_ = best.cost * unit * unit
        self.n_iter_ = best.rounds
        self.labels_ = self._nearest(X)
        n_found = len(np.unique(self.labels_[counted]))
        if n_found < n_clusters:
            warnings.warn(
                f"Only {n_found} of the {n_clusters} clusters have points. X has {len(points)} "
                "distinct rows.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _best_start(self, points: Floats, weights: Floats, n_clusters: int) -> Clusters:
        max_iter = check_count("max_iter", self.max_iter, 1)
        random = check_random_state(self.random_state)
        seeds = [seed_of(random) for _ in range(check_count("n_init", self.n_init, 1))]
        centred = points - points.mean(axis=0)  # k-means++ loses digits to an offset.

        def start(_: None, seed: int) -> Clusters:
            n_distinct = min(n_clusters, len(points))
            _, rows = kmeans_plusplus(centred, n_distinct, sample_weight=weights, random_state=seed)
            return run_start(
                points, weights, points[np.resize(rows, n_clusters)], self.beta, max_iter
            )

        seconds = _SECONDS * points.size * n_clusters * len(seeds)
        workers = get_workers(None).here.for_job(seconds, least_bytes=1, threaded=True)
        found = workers.map(start, None, seeds, uses_blas=True)
        # Starts often end in the same clusters under other numbers. Rounding may not pick one.
        least = min(one.cost for one in found)
        return next(one for one in found if one.cost <= least * (1 + _SAME_COST))

    def predict(self, X: Any) -> Ints:
        """Give each row the cluster at the least weighted distance.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Dense features.

        Returns
        -------
        ndarray of shape (n_rows,)
            The labels.
        """
        return self._nearest(self._check_rows(X))

    def rescale(self, X: Any) -> Floats:
        """Multiply each row by the feature weights of the cluster that :meth:`predict` gives it.

        This pulls the clusters apart, so the result has gaps even where X has none.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Dense features.

        Returns
        -------
        ndarray of shape (n_rows, n_features)
            The rescaled rows.
        """
        X = self._check_rows(X)
        return X * self.feature_weights_[self._nearest(X)]

    def _check_rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=np.float64, order="C")

    def _nearest(self, X: Floats) -> Ints:
        unit = _unit_of(self.cluster_centers_)
        centres = self.cluster_centers_ / unit
        return assign(X / unit, np.ones(len(X)), centres, self.feature_weights_, self.beta).labels


def _unit_of(points: Floats) -> float:
    """Return a power of two near the widest range, in which no square overflows or vanishes."""
    _, exponent = math.frexp(np.ptp(points / 2, axis=0).max())
    return 2.0**exponent
