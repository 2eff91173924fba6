"""Scorers for scikit-learn's searches, and the splitter that goes with them."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils.metadata_routing import MetadataRequest

from .._adapters.reading import Reader
from .._certify.certificate import Certificate
from .._core.engine.workers import get_workers
from .._core.sampling import sample_if_fewer
from .._core.types import Ints, Metric
from .._core.validation import (
    UnscorableError,
    check_choice,
    check_constraints,
    check_count,
    seed_of,
)
from .._scores.measure import measure_ceilings, measure_clustering, ratio_to_ceiling
from .._separation import separate
from .._stored import Stored

_SCORES = ("asw", "macro_asw", "bound", "ratio", "coverage", "n_clusters", "n_groups")
#: What `recommended_index` reads.
_EVIDENCE = ("asw", "n_clusters", "n_groups")
#: Settings are checked before there is any data, as if for this many points.
_ANY_NUMBER_OF_POINTS = 2**62


class SilhouetteScorer(Stored, BaseEstimator):
    """Score a clusterer or a pipeline by its silhouette. Pass it as ``scoring``.

    It is called as ``scorer(estimator, X, y=None, sample_weight=None)`` and ignores y. Negative
    labels are noise, as in :class:`SilhouetteReport`. A candidate that cannot be scored gets NaN
    under every key and a warning that says why, so it ranks last and the search goes on. See
    :doc:`/choosing`.

    Where `metric` and `space` are left as they are, a fitted search is scored in those of its own
    `SilhouetteScorer`.

    Parameters
    ----------
    score : str or tuple of str, default="ratio"
        "asw", "macro_asw", "bound", "ratio" (ASW / bound), "coverage", "n_clusters" or "n_groups",
        which is that of :func:`cluster_separation`. A tuple gives a dict.
    metric : str or callable, default="auto"
        Any metric in :ref:`inputs`. "auto" is the clusterer's own, with its parameters, or else
        Euclidean.
    metric_params : dict, default=None
        Parameters of the metric.
    min_cluster_size : int or float, default=1
        Use the ceiling for this minimum size, or share of the points if it is below 1. A
        candidate with a smaller cluster gets NaN.
    max_clusters : int, default=None
        Use the ceiling for this many clusters. A candidate with more gets NaN.
    certificate : Certificate, default=None
        Use its tight ceiling. Other data than it was made for is refused. A candidate gets NaN if
        it has noise, or is not among the clusterings that the certificate covers.
    labels : {"auto", "fitted"}, default="auto"
        The training rows are scored by ``labels_``. For other rows, "auto" uses ``predict`` where
        it can and otherwise clusters them afresh, and "fitted" raises an error.
    space : {"clusterer", "input", "rescaled"}, default="clusterer"
        Score what a pipeline's last step saw, the X that went in, or the rows as a
        :class:`FeatureWeightedKMeans` rescales them.
    sample_size : int, default=None
        Estimate from this many rows, as :func:`estimate_silhouette` does. Every candidate gets
        the same rows.
    random_state : int, RandomState instance or None, default=0
        Picks those rows, once, when the scorer is made. It also seeds the test for gaps.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.

    See Also
    --------
    WholeData : The splitter that scores a candidate on the rows that it clustered.
    compare_clusterings : Compares runs without a search.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn_silbound import SilhouetteScorer
    >>> X = [[0], [1], [3], [10], [11], [14]]
    >>> SilhouetteScorer(("asw", "ratio"))(KMeans(2, random_state=0).fit(X), X)
    {'asw': 0.771..., 'ratio': 0.931...}
    """

    #: What `set_score_request` has set.
    _weights_request: bool | str | None = True

    def __init__(
        self,
        score: str | Sequence[str] = "ratio",
        *,
        metric: Metric = "auto",
        metric_params: dict[str, Any] | None = None,
        min_cluster_size: float = 1,
        max_clusters: int | None = None,
        certificate: Certificate | None = None,
        labels: str = "auto",
        space: str = "clusterer",
        sample_size: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.score = score
        self.metric = metric
        self.metric_params = metric_params
        self.min_cluster_size = min_cluster_size
        self.max_clusters = max_clusters
        self.certificate = certificate
        self.labels = labels
        self.space = space
        self.sample_size = sample_size
        # One fixed seed gives every candidate the same rows, in whichever process it is scored.
        if not isinstance(random_state, Integral):
            random_state = seed_of(random_state)
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self._check_settings()

    def _check_settings(self) -> None:
        """A search turns a scorer's errors into NaN, so bad settings are refused at once."""
        for name in self._names:
            check_choice("score", name, _SCORES)
        self._reader()
        check_constraints(_ANY_NUMBER_OF_POINTS, self.min_cluster_size, self.max_clusters)
        if self.sample_size is not None:
            check_count("sample_size", self.sample_size, 1)
        get_workers(self.n_jobs)
        if not isinstance(self.certificate, Certificate | None):
            raise TypeError(
                f"certificate must come from certify_silhouette, got {self.certificate!r}."
            )

    def _reader(self) -> Reader:
        return Reader(self.metric, self.metric_params, self.labels, self.space)

    @property
    def __name__(self) -> str:
        """scikit-learn's displays label an axis with it."""
        return ", ".join(self._names)

    @property
    def _names(self) -> Sequence[Any]:
        if isinstance(self.score, tuple | list) and self.score:
            return self.score
        return [self.score]

    def __call__(
        self, estimator: Any, X: Any, y: Any = None, sample_weight: Any = None
    ) -> float | dict[str, float]:
        """Score a fitted estimator on X.

        Parameters
        ----------
        estimator : estimator
            A fitted clusterer, or a pipeline that ends in one.
        X : array-like or sparse matrix
            The estimator's input.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            Counts of rows, or relative weights. See :ref:`weights`.

        Returns
        -------
        float or dict
            The score, or one for each name in `score`.
        """
        try:
            scores = self._compute(estimator, X, sample_weight)
        except UnscorableError as error:
            message = f"This candidate is scored NaN. {error}"
            warnings.warn(message, UndefinedMetricWarning, stacklevel=2)
            scores = dict.fromkeys(_SCORES, math.nan)
        if isinstance(self.score, str):
            return scores[self.score]
        return {name: scores[name] for name in self.score}

    def _compute(self, estimator: Any, X: Any, sample_weight: Any) -> dict[str, float]:
        """Return at least the scores that are asked for, and compute no more than they need."""
        reading = self._reader().read(
            estimator,
            X,
            sample_weight,
            min_cluster_size=self.min_cluster_size,
            max_clusters=self.max_clusters,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        context = reading.context
        problem = context.problem.admitted()
        sample = sample_if_fewer(problem, self.sample_size, self.random_state)
        clustering = problem.clustering
        found = {"coverage": clustering.coverage, "n_clusters": clustering.n_clusters}
        if "n_groups" in self._names:
            found["n_groups"] = separate(context, hidden_gaps=False).n_groups
        needs_widths = any(name in self._names for name in ("asw", "macro_asw", "ratio"))
        needs_ceilings = any(name in self._names for name in ("bound", "ratio"))
        if self.certificate is not None:
            self.certificate._admit(problem)
            self.certificate._check_data(context, sample.rows if sample else None)
            found["bound"] = self.certificate.bound
            needs_ceilings = False

        if needs_widths:
            # Ceilings that are not yet cached come from the same pass over the distances.
            scores = measure_clustering(context, needs_ceilings, sample, cached=needs_ceilings)
            found["asw"] = scores.asw
            found["macro_asw"] = scores.macro_asw
            if needs_ceilings:
                found["bound"] = scores.ceilings.bound()
        elif needs_ceilings:
            found["bound"] = measure_ceilings(context, sample, cached=True).bound()
        if "ratio" in self._names:
            found["ratio"] = ratio_to_ceiling(found["asw"], found["bound"])
        return found

    def set_score_request(self, *, sample_weight: bool | str | None = True) -> Self:
        """Say which weights metadata routing is to pass. By default it passes `sample_weight`.

        Parameters
        ----------
        sample_weight : bool, str or None, default=True
            False for no weights, or the name under which the search gets them.

        Returns
        -------
        SilhouetteScorer
            The scorer.

        Raises
        ------
        RuntimeError
            If metadata routing is not enabled.
        """
        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "This method is only available when metadata routing is enabled. You can enable "
                "it using sklearn.set_config(enable_metadata_routing=True)."
            )
        self._weights_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        """Describe the scorer to scikit-learn's metadata routing.

        Returns
        -------
        MetadataRequest
            The request for weights.
        """
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=self._weights_request)
        return request

    def _accept_sample_weight(self) -> bool:
        """A search with weights and without routing asks this of each scorer in a dict."""
        return True

    def __sklearn_clone__(self) -> Self:
        """Keep the request for weights, and share the certificate, which may be large."""
        return copy(self)


asw_scorer = SilhouetteScorer("asw")
ratio_scorer = SilhouetteScorer("ratio")
asw_and_ratio_scorer = SilhouetteScorer(("asw", "bound", "ratio"))
asw_and_groups_scorer = SilhouetteScorer(_EVIDENCE)


def recommended_index(cv_results: Mapping[str, Any]) -> int:
    """Pick a search's candidate by its ASW and the gaps. Pass it as ``refit``.

    It takes the highest ASW among the candidates that have at least as many clusters as any
    candidate has groups. Candidates that failed are skipped. See :ref:`which-k`.

    Parameters
    ----------
    cv_results : dict
        The ``cv_results_`` of a search with ``scoring=asw_and_groups_scorer``.

    Returns
    -------
    int
        The position of the candidate.

    See Also
    --------
    compare_clusterings : Its recommendation can also join clusters, and so does better.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn_silbound import WholeData, asw_and_groups_scorer, recommended_index
    >>> X, _ = make_blobs(400, centers=[[0, 0], [0, 9], [60, 0], [60, 9]], random_state=0)
    >>> search = GridSearchCV(
    ...     KMeans(n_init=5, random_state=0),
    ...     {"n_clusters": range(2, 7)},
    ...     scoring=asw_and_groups_scorer,
    ...     refit=recommended_index,
    ...     cv=WholeData(),
    ... )
    >>> search.fit(X).best_params_
    {'n_clusters': 4}
    """
    keys = [f"mean_test_{name}" for name in _EVIDENCE]
    if not all(key in cv_results for key in keys):
        raise ValueError(
            f"recommended_index needs the scores {_EVIDENCE}. Pass scoring=asw_and_groups_scorer, "
            "or a SilhouetteScorer that has them."
        )
    asw, n_clusters, n_groups = (np.asarray(cv_results[key], np.float64) for key in keys)
    is_scored = np.isfinite(asw + n_clusters + n_groups)
    if not is_scored.any():
        raise ValueError("No candidate could be scored. The search's warnings say why.")
    is_fine_enough = is_scored & (n_clusters >= n_groups[is_scored].max())
    return int(np.where(is_fine_enough, asw, -np.inf).argmax())


class WholeData(Stored, BaseCrossValidator):
    """One split, in which both the training and the test rows are all rows.

    A silhouette describes a clustering of the data at hand, so a search should fit and score each
    candidate on all of it.

    See Also
    --------
    SilhouetteScorer : The scorers that it is for.

    Examples
    --------
    >>> from sklearn_silbound import WholeData
    >>> list(WholeData().split([[0], [1], [5]]))
    [(array([0, 1, 2]), array([0, 1, 2]))]
    """

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield the one split.

        Parameters
        ----------
        X : array-like or sparse matrix
            The data.
        y, groups : None
            Ignored.

        Yields
        ------
        train, test : ndarray
            All row numbers.
        """
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        yield np.arange(n_rows), np.arange(n_rows)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the splits.

        Parameters
        ----------
        X, y, groups : None
            Ignored.

        Returns
        -------
        int
            Always 1.
        """
        return 1
