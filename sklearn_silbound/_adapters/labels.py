"""An estimator's labels for the rows at hand.

An unfitted estimator is copied and fitted on them. A fitted one gives its `labels_` for the rows
that it was fitted on, and never for others: those are predicted, or else clustered afresh.

Equal length proves nothing, since the folds of a cross-validation have equal lengths. Evidence
comes from what a clusterer stored of its training rows, or else from fitting it again. It is True,
False, or None where it does not decide.
"""

import inspect
import warnings
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.validation import check_is_fitted

from .._core.text import list_text
from .._core.validation import UnscorableError, Weights, check_labels, is_noise
from .fitting import fit, guarded_fit, steps_without_weights, transformed
from .inputs import count_rows, select_rows, takes_distances
from .steps import (
    is_frozen,
    is_kind,
    is_search,
    planned_steps_of,
    protected_call,
    resamples,
    steps_of,
    unfitted_copy,
)

#: A prediction that agrees with `labels_` on this share of the rows leaves room for doubt.
_NEARLY_ALL = 0.9
_NOISE = -1
#: Counts are written out to so many rows, or to twice the rows that there are. Ward takes 1.6 GB.
_MOST_WRITTEN_OUT = 20_000

#: These label each point by its nearest centre.
_CENTRE_BASED = (
    ("sklearn", "KMeans"),
    ("sklearn", "MiniBatchKMeans"),
    ("sklearn", "MeanShift"),
    ("sklearn", "AffinityPropagation"),
    ("kmedoids", "KMedoids"),
)
#: A pipeline's `transform` may round differently from the `fit_transform` that was stored.
_RELATIVE_ROUNDING = 1e-13
_ABSOLUTE_ROUNDING = 1e-12
#: DBSCAN's core rows may be off by the first share of `eps`, and its reach by the second.
_CORE_SLACK = 1e-4
_REACH_SLACK = 1e-6
#: Centres are as near as the nearest within the first share of its distance, plus the second share
#: of a typical distance. A fit in single precision breaks ties no better.
_TIE_SLACK = 1e-5
_TIE_SLACK_OF_TYPICAL = 1e-7

#: A fold may miss fitted clusters that hold up to this share of the training rows.
_MOST_ABSENT = 0.25


def is_fitted(estimator: Any) -> bool:
    clusterer = steps_of(estimator)[-1]
    if isinstance(getattr(clusterer, "is_fitted", None), bool):  # As sktime and aeon say it.
        return clusterer.is_fitted
    try:
        check_is_fitted(clusterer)
    except NotFittedError:
        return False
    return True


def check_clusters(clusterer: Any) -> None:
    """Refuse a last step that gives no labels."""
    name = type(clusterer).__name__
    if is_search(clusterer) and not clusterer.refit:
        raise ValueError(f"This {name} has refit=False, so it keeps no clustering. Set refit.")
    if not any(hasattr(clusterer, method) for method in ("predict", "fit_predict", "labels_")):
        raise TypeError(f"{name} does not cluster: it gives no labels.")


def fit_counted_rows(
    estimator: Any, X: Any, weights: Weights, params: dict[str, Any] | None = None
) -> Any:
    """Fit an estimator of our own, and return the labels of X.

    Rows of weight 0 are kept from the fit, and come back as noise. Counts are written out for an
    estimator with a step that takes no weights.
    """
    rows = weights.counted_rows
    if _writes_out_counts(estimator, weights):
        rows = np.arange(weights.n).repeat(weights.values.astype(np.intp))
        weights = Weights(weights.n)
    if rows is None or is_frozen(estimator):
        return fit_labels(estimator, X, weights.given, params)
    counted = select_rows(estimator, X, rows)
    found = np.asarray(fit_labels(estimator, counted, weights.take(rows).given, params))
    labels = np.full(weights.n, _NOISE, np.int64 if found.dtype.kind in "biu" else object)
    labels[rows] = found
    return labels


def _writes_out_counts(estimator: Any, weights: Weights) -> bool:
    """Tell whether to fit on repeated rows. Refuse if the clusterer would need too many."""
    if weights.relative or not weights.copies.any() or not steps_without_weights(estimator):
        return False
    if weights.total <= max(_MOST_WRITTEN_OUT, 2 * weights.n):
        return True
    clusterer = planned_steps_of(estimator)[-1]
    if steps_without_weights(clusterer):
        raise UnscorableError(
            f"{type(clusterer).__name__} takes no weights, and {weights.total:,} points are too "
            "many to write out. Use a clusterer that takes weights, such as KMeans, or fit this "
            "one yourself and pass its labels."
        )
    return False


def note_on_weights(estimator: Any, weights: Weights) -> str | None:
    """Return a sentence on the steps that `fit_counted_rows` has fitted without their weights."""
    counted = weights.take(weights.counted_rows).values
    if np.ptp(counted) == 0 or _writes_out_counts(estimator, weights):
        return None
    names = dict.fromkeys(type(step).__name__ for step in steps_without_weights(estimator))
    if not names:
        return None
    return f"The fit of {list_text(list(names))} took no weights. The scores do."


def fit_labels(
    estimator: Any, X: Any, weights: Any = None, params: dict[str, Any] | None = None
) -> Any:
    """Fit an estimator of our own on all rows of X, and return their labels."""
    fits_other_rows = is_frozen(estimator) or resamples(estimator)
    # The fit_predict of some packages does not take the parameters of their fit.
    is_plain = weights is None and not params
    if hasattr(estimator, "fit_predict") and is_plain and not fits_other_rows:
        return guarded_fit(estimator, "fit_predict", X, {})
    fit(estimator, X, weights, params or {})
    *transformers, clusterer = steps_of(estimator)
    if hasattr(clusterer, "labels_") and not fits_other_rows:
        return clusterer.labels_
    if not hasattr(clusterer, "predict") and not fits_other_rows:
        check_clusters(clusterer)
        return guarded_fit(estimator, "fit_predict", X, {})
    return labels_for(clusterer, transformed(transformers, X), weights=weights)


def labels_for(clusterer: Any, X: Any, only_fitted: bool = False, weights: Any = None) -> Any:
    """Return a fitted clusterer's labels for X. With `only_fitted`, refuse all but its own rows."""
    check_clusters(clusterer)
    name = type(clusterer).__name__
    fitted = getattr(clusterer, "labels_", None)
    if only_fitted and fitted is None:
        raise ValueError(
            f"labels='fitted' reads labels_, which this {name} does not have. Fit it first, or "
            "use labels='auto'."
        )
    rows = _Rows(clusterer, X, weights)
    if fitted is not None and rows.are_training_rows():
        return fitted
    if only_fitted:
        raise ValueError(
            f"labels='fitted' needs the training rows, but the {len(clusterer.labels_)} labels "
            f"for {rows.n} rows were found on other rows. In a search, use cv=WholeData(), or "
            "labels='auto'."
        )
    if can_predict(clusterer):
        check_representative(clusterer, rows.prediction)
        return rows.prediction
    if fitted is not None:
        warnings.warn(
            f"{name} cannot predict, so these rows were clustered afresh and the score says "
            "nothing of the fitted clustering. In a search, use cv=WholeData().",
            stacklevel=6,
        )
    return rows.fresh_labels


class _Rows:
    """Rows that are put to a fitted clusterer. It predicts them, or is refitted, at most once."""

    def __init__(self, clusterer: Any, X: Any, weights: Any) -> None:
        self.clusterer = clusterer
        self.X = X
        self.weights = weights
        self.n = count_rows(clusterer, X)

    @cached_property
    def prediction(self) -> Any:
        return predicted(self.clusterer, self.X)

    @cached_property
    def _copy(self) -> Any:
        return unfitted_copy(self.clusterer)

    @cached_property
    def fresh_labels(self) -> Any:
        return fit_labels(self._copy, self.X, self.weights)

    def are_training_rows(self) -> bool:
        """Weigh the evidence, the cheapest first. Refuse if none is decisive."""
        clusterer = self.clusterer
        n_fitted = len(clusterer.labels_)
        is_condensed = getattr(self.X, "shape", None) == (n_fitted * (n_fitted - 1) // 2,)
        if n_fitted != self.n and not is_condensed:
            return False
        if not hasattr(clusterer, "fit"):  # It only holds labels.
            return True
        predicts = can_predict(clusterer)
        if predicts and same_partition(self.prediction, clusterer.labels_):
            return True
        evidence = stored_evidence(clusterer, self.X)
        if evidence is None:
            evidence = refit_evidence(clusterer, self._copy, self.fresh_labels)
        if evidence is not None:
            return evidence
        if predicts and not _nearly_agree(self.prediction, clusterer.labels_):
            return False
        raise UnscorableError(
            f"Cannot tell whether these are the rows that this {type(clusterer).__name__} was "
            "fitted on: a new fit on them gives other labels, which its random state or its fit "
            "parameters may explain. Give it a fixed random_state, or score its labels_ directly."
        )


def _nearly_agree(prediction: Any, fitted: Any) -> bool:
    agreeing = (prediction == fitted) | is_noise(np.asarray(fitted))
    return bool(agreeing.mean() >= _NEARLY_ALL)


def same_partition(first: Any, second: Any) -> bool:
    """Tell whether two labellings have the same clusters and noise, under whatever names."""
    if np.array_equal(first, second):  # The usual case. Encoding is 8% of a small score.
        return True
    one = check_labels(first)
    other = check_labels(second)
    if not np.array_equal(is_noise(one.labels), is_noise(other.labels)):
        return False
    n_pairings = len(np.unique(one.codes * other.n_clusters + other.codes))
    return n_pairings == one.n_clusters == other.n_clusters


def stored_evidence(clusterer: Any, X: Any) -> bool | None:
    """Tell from what the clusterer stored whether its labels are those of X."""
    if is_kind(clusterer, "sklearn_silbound", "SilhouetteClustering"):
        return clusterer._keeps(X)
    if is_kind(clusterer, "sklearn", "DBSCAN") and len(clusterer.core_sample_indices_):
        return _fits_cores(clusterer, X)
    if any(is_kind(clusterer, *kind) for kind in _CENTRE_BASED):
        return _fits_centres(clusterer, X)
    return None


def refit_evidence(clusterer: Any, refitted: Any, labels: Any) -> bool | None:
    """Tell from a new fit on X, which gave `labels`, whether the clusterer was fitted on X."""
    if same_partition(labels, clusterer.labels_):
        return True
    if hasattr(clusterer, "affinity_matrix_"):
        return _equal(clusterer.affinity_matrix_, refitted.affinity_matrix_)
    # Another result shows other rows only if nothing else can have changed it.
    is_seeded = isinstance(getattr(clusterer, "random_state", 0), Integral)
    fit_parameters = set(inspect.signature(clusterer.fit).parameters) - {"X", "y"}
    if is_seeded and not fit_parameters:
        return False
    return None


def _equal(stored: Any, X: Any, tolerance: float = _ABSOLUTE_ROUNDING) -> bool:
    if stored.shape != np.shape(X):
        return False
    if sparse.issparse(stored) or sparse.issparse(X):
        differences = sparse.csr_array(stored) - sparse.csr_array(X)
        return bool(abs(differences).max() <= tolerance)
    X = np.asarray(X, np.float64)
    return np.allclose(stored, X, rtol=_RELATIVE_ROUNDING, atol=tolerance, equal_nan=True)


def _fits_cores(dbscan: Any, X: Any) -> bool:
    """DBSCAN stores its core rows. Any other row has the label of a core within reach, if any."""
    X = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)
    cores = dbscan.core_sample_indices_
    labels = dbscan.labels_
    if not _equal(dbscan.components_, X[cores], _CORE_SLACK * dbscan.eps):
        return False
    others = np.setdiff1d(np.arange(len(labels)), cores)
    if takes_distances(dbscan) or not len(others):
        return True

    search = NearestNeighbors(
        algorithm=dbscan.algorithm,
        metric=dbscan.metric,
        metric_params=dbscan.metric_params,
        p=dbscan.p,
    ).fit(dbscan.components_)

    def cores_within(radius: float) -> Any:
        return search.radius_neighbors(X[others], radius, return_distance=False)

    surely_reached = cores_within(dbscan.eps * (1 - _REACH_SLACK))
    maybe_reached = cores_within(dbscan.eps * (1 + _REACH_SLACK))
    for label, surely, maybe in zip(labels[others], surely_reached, maybe_reached, strict=True):
        if label < 0 and len(surely):
            return False
        if label >= 0 and label not in labels[cores[maybe]]:
            return False
    return True


def _fits_centres(clusterer: Any, X: Any) -> bool | None:
    """Each row has a nearest centre as its label, and noise is farther from it than the rest."""
    distances = _to_centres(clusterer, X)
    if distances is None:
        return None
    labels = np.asarray(clusterer.labels_).astype(np.intp)
    is_clustered = labels >= 0
    nearest = distances.min(axis=1)
    slack = _TIE_SLACK * nearest + _TIE_SLACK_OF_TYPICAL * np.median(distances)
    own = distances[np.arange(len(labels)), labels]
    labels_are_nearest = (own <= nearest + slack)[is_clustered].all()
    farthest_clustered = (nearest - slack)[is_clustered].max(initial=0)
    noise_is_farther = (nearest[~is_clustered] >= farthest_clustered).all()
    return bool(labels_are_nearest and noise_is_farther)


def _to_centres(clusterer: Any, X: Any) -> Any:
    """Return each row's distance to each centre, or None if the fit left no centres."""
    if takes_distances(clusterer):
        return np.asarray(X)[:, clusterer.medoid_indices_]
    if not len(getattr(clusterer, "cluster_centers_", ())):
        return None
    metric = getattr(clusterer, "metric", "euclidean")
    if metric == "euclidean" and not sparse.issparse(X):
        metric = "minkowski"  # The same, by differences that do not cancel.
    return pairwise_distances(X, clusterer.cluster_centers_, metric=metric)


def can_predict(clusterer: Any) -> bool:
    """A clusterer of distances would need those to its training rows, which are not at hand."""
    return hasattr(clusterer, "predict") and not takes_distances(clusterer)


def predicted(clusterer: Any, X: Any) -> Any:
    """Return the clusterer's prediction, in the numbers of its `labels_`."""
    if is_kind(clusterer, "kmodes", "KPrototypes"):
        return _predicted_by_prototypes(clusterer, X)
    labels = np.asarray(protected_call(clusterer.predict, X))
    if is_kind(clusterer, "kmedoids", "KMedoids"):  # It predicts the row number of the medoid.
        medoids = clusterer.medoid_indices_
        if np.isin(labels, medoids).all():
            return (labels[:, None] == medoids).argmax(axis=1)
    return labels


def _predicted_by_prototypes(clusterer: Any, X: Any) -> Any:
    """KPrototypes hides its categorical columns. We take the text, or else whole numbers."""
    columns = list(enumerate(np.asarray(X, object).T))
    categorical = [j for j, values in columns if any(isinstance(one, str) for one in values)]
    categorical = categorical or [j for j, values in columns if not (values % 1).any()]
    try:
        return np.asarray(protected_call(clusterer.predict, X, categorical=categorical))
    except AssertionError, IndexError, TypeError, ValueError:
        raise ValueError(
            f"KPrototypes does not show its categorical columns, and they are not {categorical}. "
            "Give it those columns as text, or pass its labels_ in place of the estimator."
        ) from None


def check_representative(clusterer: Any, prediction: Any) -> None:
    """Refuse a prediction that misses too much of the fitted clustering, as a sorted fold does."""
    if getattr(clusterer, "labels_", None) is not None:
        names, sizes = np.unique(clusterer.labels_, return_counts=True)
    elif hasattr(clusterer, "weights_"):
        sizes = clusterer.weights_
        if hasattr(clusterer, "mean_precision_"):  # A Bayesian mixture's weights hold its prior.
            sizes = clusterer.mean_precision_ - clusterer.mean_precision_prior_
        names = np.arange(len(sizes))
    else:
        return
    is_absent = ~np.isin(names, prediction) & ~is_noise(names)
    absent_share = sizes[is_absent].sum() / sizes.sum()
    if absent_share > _MOST_ABSENT:
        raise UnscorableError(
            "These rows do not represent the fitted clustering: the clusters absent from them "
            f"hold {absent_share:.0%} of the training rows. Use cv=WholeData(), or shuffled folds."
        )
