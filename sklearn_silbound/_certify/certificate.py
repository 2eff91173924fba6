"""A proved ceiling close to the best clustering."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._adapters.reading import read_clustering
from .._bounds import Ceilings
from .._core.context import Context
from .._core.text import (
    are_relative,
    ceiling_text,
    clusters_text,
    family_text,
    outlier_text,
    points_text,
    space_text,
)
from .._core.types import Floats, Ints, Metric
from .._core.validation import (
    Constraints,
    Problem,
    UnscorableError,
    check_amount,
    check_count,
    check_n_clusters,
    is_auto,
)
from .._scores.measure import ratio_to_ceiling
from .._scores.widths import compute_widths
from .._search import allowed_counts
from .._stored import Result
from .run import Certification, Limits, probe_clustering, run_certification

#: Two runs on the same distances give silhouettes that agree to this.
_SAME_SILHOUETTE = 1e-8
#: The work of ``max_time="auto"``, which is about half a minute on two cores.
_AUTOMATIC_WORK = 1.3e8
_ENDINGS = {
    "converged": "The two figures meet within the tolerance: there is no need to search further.",
    "stalled": "The tuning has stopped gaining. The best clustering may lie anywhere between them.",
    "limit": "The work stopped at its limit. A higher max_time may lower the ceiling.",
    "too large": "A tighter proof needs more max_time or working_memory.",
}
NO_SEARCH = "The search was left out where so many clusters would not fit into working_memory."
TIMED_OUT = "max_time stopped the work, so another run may end at other figures."


@dataclass(frozen=True, eq=False)
class Certificate(Result):
    """The best clustering that was found, and a proved ceiling on all of its kind.

    Print it for a summary. :func:`certify_silhouette` makes it.

    Attributes
    ----------
    asw : float
        The highest average silhouette width that was found.
    labels : ndarray of shape (n_samples,)
        The clustering that has it. A row of weight 0 has -1.
    bound : float
        No clustering of all points that meets `n_clusters` and the limits on sizes can pass this.
        It is always proved.
    gap : float
        The shortfall ``1 - asw / bound``, or NaN for a ceiling of 0 or less.
    status : {"converged", "stalled", "limit", "too large"}
        Whether the shortfall fell to `tol`, the tuning stopped gaining, `max_time` or `max_iter`
        ended it, or `bound` is only `bound_k`.
    history : ndarray of shape (n_rounds, 2)
        The seconds since the start, and the bound then.
    bound_k : float
        UB_K, the quick ceiling that the work starts from.
    estimated_bound : float or None
        None, except in a certificate that 0.2.0 stored. There it may hold an estimate from
        samples, which is **no ceiling**: a single outlier can defeat it.
    n_clusters : tuple of int
        The numbers of clusters that are covered.
    min_cluster_size : int or float
        The least size of a cluster that is covered.
    max_cluster_size : int, float or None
        The greatest size of a cluster that is covered, if there is a limit.
    cluster_sizes : tuple
        The sizes of the clusters in `labels`.
    metric : str
        The metric's name.
    space : str or None
        The steps of a pipeline after which the distances were measured, if there were any.

    See Also
    --------
    certify_silhouette : Makes a certificate.
    SilhouetteScorer : Divides by its ceiling in a search.
    """

    asw: float
    labels: Ints = field(repr=False)
    bound: float
    gap: float
    status: str
    history: Floats = field(repr=False)
    bound_k: float
    n_clusters: tuple[int, ...]
    min_cluster_size: float
    cluster_sizes: tuple[float, ...] = field(repr=False)
    metric: str
    #: The silhouettes of `probe_clustering`, by which the data is known again.
    _probe: Floats = field(repr=False)
    estimated_bound: float | None = field(default=None, repr=False)
    space: str | None = None
    max_cluster_size: float | None = None
    #: Whether the search ended by itself and not by the clock.
    _search_finished: bool = field(default=False, repr=False)
    #: Whether the clock cut any work short.
    _timed_out: bool = field(default=False, repr=False)
    #: Whether there was the memory for a search.
    _has_searched: bool = field(default=True, repr=False)
    #: In a verdict on large data: the number of rows that its own were drawn from.
    _sample_of: int | None = field(default=None, repr=False)

    def __str__(self) -> str:
        sizes = self.cluster_sizes
        caveat = "  (a quick ceiling, which is often loose)" if self._is_loose else ""
        lines = [
            f"Clusterings of {self._data_text} into {self._family_text}, {self._space_text}",
            f"  best found         {self.asw:.3f}  ({clusters_text(sizes)})",
            f"  proved ceiling     {ceiling_text(self.bound)}{caveat}",
            self._gain_text,
            _ENDINGS[self.status],
        ]
        if self._sample_of is not None:
            lines[0] = f"In a sample: {lines[0]}"
            lines[2] = lines[2].replace("proved ceiling  ", "sample's ceiling")
            lines[3:] = [f"These figures are no proof for all {self._sample_of:,} rows."]
        if not self._has_searched:
            lines.append(NO_SEARCH)
        if self._timed_out:
            lines.append(TIMED_OUT)
        flaw = outlier_text(sizes)
        if flaw:
            verb = "Set" if self.min_cluster_size == 1 else "Raise"
            lines.append(f"The best found {flaw}. {verb} min_cluster_size to rule that out.")
        return "\n".join(lines)

    @property
    def _data_text(self) -> str:
        """Spell the amount of data, as in "1,000 points in 178 rows"."""
        sizes = self.cluster_sizes
        n_rows = len(self._probe)
        total = points_text(sum(sizes))
        if are_relative(sizes):
            return f"{n_rows:,} rows of total {total}"
        return total if sum(sizes) == n_rows else f"{total} in {n_rows:,} rows"

    @property
    def _family_text(self) -> str:
        sizes = self.cluster_sizes
        return family_text(self.n_clusters, self.min_cluster_size, sizes, self.max_cluster_size)

    @property
    def _space_text(self) -> str:
        return space_text(self.metric, self.space)

    @property
    def _gain_text(self) -> str:
        most = f"At most {ceiling_text(self.bound - self.asw)} is left to gain"
        if math.isnan(self.gap):
            return f"{most}."
        return f"{most}, a shortfall of {self.gap:.1%}."

    @property
    def _is_loose(self) -> bool:
        """Whether the ceiling is only the quick one, and leaves a shortfall."""
        return self.bound >= self.bound_k and self.status != "converged"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _admit(self, problem: Problem) -> None:
        """Refuse a clustering that the ceiling does not hold for."""
        clustering = problem.clustering
        if clustering.coverage < 1:
            raise UnscorableError(
                "It leaves points as noise, which the certificate does not cover."
            )
        if clustering.n_clusters not in self.n_clusters:
            family = family_text(self.n_clusters, 1)
            raise UnscorableError(
                f"It has {clustering.n_clusters} clusters, and the certificate covers {family}."
            )
        Constraints(self.min_cluster_size, max_size=self.max_cluster_size).admit(clustering)

    def _check_data(self, context: Context, rows: Ints | None) -> None:
        """Refuse distances other than those that were certified, judging by these rows."""
        if not self._is_for(context, rows):
            raise ValueError(
                f"The certificate is for other data: {self._data_text} under {self._space_text}. "
                "Score the same rows in the same order, with cv=WholeData(), the same weights and "
                "metric, and after the same pipeline steps."
            )

    def _is_for(self, context: Context, rows: Ints | None) -> bool:
        weights = context.problem.used.weights
        if weights.n != len(self._probe):
            return False
        if not math.isclose(weights.total, sum(self.cluster_sizes)):
            return False
        found = compute_widths(context.distances, probe_clustering(weights), context.workers, rows)
        expected = self._probe if rows is None else self._probe[rows]
        return np.allclose(found.width, expected, rtol=0, atol=_SAME_SILHOUETTE)


def certify_silhouette(
    X: Any,
    n_clusters: Any,
    *,
    min_cluster_size: float = 1,
    max_cluster_size: float | None = None,
    init: Any = None,
    tol: float = 0.005,
    max_iter: int | None = None,
    max_time: float | str | None = "auto",
    metric: Metric = "auto",
    metric_params: dict[str, Any] | None = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Certificate:
    """Find the best clustering, and prove how much better any other can be.

    A search raises the best average silhouette width (ASW) found, and a relaxation lowers a
    ceiling towards it. The defaults give a tight ceiling for up to about 20,000 rows, and more
    `max_time` and scikit-learn's `working_memory` allow more. See :doc:`/ceilings`.

    Parameters
    ----------
    X : array-like or sparse matrix
        Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
    n_clusters : int or range
        Cover clusterings with exactly this many clusters, or with any of these numbers.
    min_cluster_size : int or float, default=1
        Cover only clusterings with no cluster under this size, or under this share of the points
        if it is below 1.
    max_cluster_size : int or float, default=None
        Cover only clusterings with no cluster over this size, or over this share of the points
        if it is below 1. That rules out those which put nearly all points into one cluster.
    init : array-like of shape (n_samples,), clusterer, pipeline or fitted search, default=None
        One more start for the search. Its noise joins the nearest clusters. An estimator is read
        as the scorers read it, so the certificate holds in the space that it clusters.
    tol : float, default=0.005
        Stop at this shortfall, from 0 to under 1.
    max_iter : int, default=None
        The most rounds of tuning.
    max_time : float, "auto" or None, default="auto"
        "auto" is a fixed amount of work, about half a minute at most, and gives the same result
        each time. A number stops the work after so many seconds. One start of the search, one
        pass over the distances, the last proof and the first compile come on top.
    metric : str or callable, default="auto"
        Any metric in :ref:`inputs`, or "precomputed". "auto" is that of an estimator in `init`, or
        else Euclidean.
    metric_params : dict, default=None
        Parameters of the metric.
    sample_weight : array-like of shape (n_samples,), default=None
        Counts of rows, or relative weights. See :ref:`weights`.
    random_state : int, RandomState instance or None, default=0
        Picks the starts of the search, and the random vectors of the proof on large data.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show both figures as they move.

    Returns
    -------
    Certificate
        The best clustering found and the ceiling. Print it for a summary.

    See Also
    --------
    silhouette_bound : Looser ceilings, at the cost of one pass over the distances.
    assess_clustering : Sets your own clustering beside a certificate.

    Examples
    --------
    >>> from sklearn_silbound import certify_silhouette
    >>> certificate = certify_silhouette([[0], [1], [3], [10], [11], [14]], range(2, 4))
    >>> round(certificate.asw, 2), certificate.bound < 0.78
    (0.77, True)
    """
    if check_amount("tol", 1 if tol is None else tol) >= 1:
        raise ValueError(f"tol is a shortfall, from 0 to under 1, got {tol!r}.")
    rounds = math.inf if max_iter is None else check_count("max_iter", max_iter, 0)
    is_automatic = is_auto("max_time", max_time)
    limits = Limits(tol, rounds, _AUTOMATIC_WORK if is_automatic else math.inf)
    ks = check_n_clusters(n_clusters)
    context = read_clustering(
        X,
        init,
        metric=metric,
        metric_params=metric_params,
        sample_weight=sample_weight,
        min_cluster_size=min_cluster_size,
        max_time=None if is_automatic else max_time,
        random_state=random_state,
        n_jobs=n_jobs,
        verbose=verbose,
    ).context
    given = context.problem.labelling
    if given is not None and given.n_clusters not in ks:
        raise ValueError(f"init has {given.n_clusters} clusters, but n_clusters={n_clusters!r}.")

    # The certificate covers all points, even those that `init` leaves as noise.
    all_points = context.on(replace(context.problem, labelling=None))
    all_points = all_points.with_max_size(max_cluster_size)
    return certify(all_points, ks, limits, _start_of(context.problem))[0]


def _start_of(problem: Problem) -> Ints | None:
    """Return the cluster code of each row that has weight, with -1 for noise."""
    if problem.labelling is None:
        return None
    codes = problem.spread(problem.labelling.codes, -1)
    counted = problem.data.weights.counted_rows
    return codes if counted is None else codes[counted]


def certify(
    context: Context,
    ks: list[int],
    limits: Limits,
    start: Ints | None = None,
    swept: Ceilings | None = None,
) -> tuple[Certificate, Certification]:
    """Certify the problem's members, whose quick ceilings the caller may have `swept` for."""
    problem = context.problem
    ks = allowed_counts(problem.used, ks, problem.constraints, strict=False)
    found = run_certification(context, ks, start, swept, limits)

    history = np.array(found.history)
    bounds = history[:, 1].tolist()
    # The two figures may cross by rounding. More than that has raised an error.
    asw = min(found.asw, bounds[-1])
    sizes = problem.used.weights.by_group(found.best.codes)
    certificate = Certificate(
        asw=asw,
        labels=problem.spread(found.best.codes, -1),
        bound=bounds[-1],
        gap=1 - ratio_to_ceiling(asw, bounds[-1]),
        status=found.status,
        history=history,
        bound_k=bounds[0],
        n_clusters=tuple(ks),
        min_cluster_size=problem.constraints.min_size,
        max_cluster_size=problem.constraints.max_size,
        cluster_sizes=tuple(sizes.tolist()),
        metric=str(problem.metric_name),
        space=problem.space,
        _probe=found.probe,
        _search_finished=found.search_finished,
        _has_searched=found.has_searched,
        _timed_out=context.deadline.was_hit,
    )
    return certificate, found
