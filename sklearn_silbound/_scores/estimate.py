"""Estimates from sampled rows, each of which is exact against all points."""

import math
from dataclasses import astuple, dataclass
from numbers import Real
from typing import Any

from .._core.context import make_context
from .._core.sampling import sample_if_fewer
from .._core.text import clusters_text, family_text, space_text
from .._core.types import Floats, Metric
from .._core.validation import check_count
from .._stored import Result
from .intervals import mean_limits
from .measure import measure_ceilings, measure_clustering, ratio_to_ceiling


@dataclass(frozen=True)
class Interval:
    """An estimate with its confidence limits.

    Attributes
    ----------
    value, low, high : float
        The estimate and its limits. All three are equal for an exact result.
    """

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


@dataclass(frozen=True)
class SilhouetteEstimate(Result):
    """The result of :func:`estimate_silhouette`.

    Attributes
    ----------
    bound : Interval
        The ceiling for the clusterings of the points that are not noise, with no cluster under
        `required_size`.
    asw, ratio : Interval or None
        The average silhouette width and its share of the ceiling, if labels were given.
    sample_size : int
        The number of rows that were computed.
    confidence : float
        The least probability that each interval holds its true value.
    clustered_asw : Interval or None
        The average silhouette width without the noise, if labels were given.
    metric : str
        The name of the metric.
    cluster_sizes : tuple
        The sizes of the clusters, if labels were given.
    required_size : int or float
        The minimum size that the call asked for.
    """

    bound: Interval
    asw: Interval | None
    ratio: Interval | None
    sample_size: int
    confidence: float
    clustered_asw: Interval | None = None
    metric: str | None = None
    cluster_sizes: tuple[float, ...] = ()
    #: None in a stored estimate of format 1, which did not record it.
    required_size: float | None = None

    def __str__(self) -> str:
        noisy = self.clustered_asw not in (None, self.asw)
        family = "the clusterings that its call allowed"
        if self.required_size is not None:
            family = family_text(None, self.required_size)
        title = [clusters_text(self.cluster_sizes)] if self.cluster_sizes else []
        lines = [
            ", ".join([*title, space_text(self.metric)]),
            f"Estimated from {self.sample_size:,} rows, with {100 * self.confidence:g}% intervals:",
            f"bound {self.bound}  for {family}{', without the noise' if noisy else ''}",
        ]
        if noisy:
            lines += [
                f"asw   {self.clustered_asw}  without the noise",
                f"asw   {self.asw}  with the noise at 0",
            ]
        elif self.asw is not None:
            lines.append(f"asw   {self.asw}")
        return "\n".join(lines if self.ratio is None else [*lines, f"ratio {self.ratio}"])


def estimate_silhouette(
    X: Any,
    labels: Any = None,
    *,
    sample_size: int = 2000,
    confidence: float = 0.95,
    random_state: Any = None,
    metric: Metric = "euclidean",
    metric_params: dict[str, Any] | None = None,
    min_cluster_size: float = 1,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    verbose: bool = False,
    **kwds: Any,
) -> SilhouetteEstimate:
    """Estimate the ceiling and the average silhouette width of a large data set.

    Sampled rows are computed exactly against all points, so both means are unbiased and the cost
    is ``sample_size * n``. An estimate is not a guarantee: a clustering can pass an estimated
    ceiling.

    Parameters
    ----------
    X : array-like or sparse matrix
        Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
    labels : array-like of shape (n_samples,), default=None
        Each point's cluster. Negative labels are noise, as in :class:`SilhouetteReport`.
    sample_size : int, default=2000
        The number of rows to compute. With n or more the result is exact.
    confidence : float, default=0.95
        The least probability that each interval holds its true value, at any sample size.
    random_state : int, RandomState instance or None, default=None
        Picks the rows.
    metric : str or callable, default="euclidean"
        Any metric in :ref:`inputs`.
    metric_params : dict, default=None
        Parameters of the metric.
    min_cluster_size : int or float, default=1
        Consider only clusterings with no cluster under this size, or under this share of the
        points if it is below 1. It can be at most half of them.
    sample_weight : array-like of shape (n_samples,), default=None
        Counts of rows, or relative weights. See :ref:`weights`.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.
    **kwds
        More parameters of the metric, and `working_memory` in MiB in place of scikit-learn's.

    Returns
    -------
    SilhouetteEstimate
        `bound`, and with labels also `asw` and `ratio`, each with `value`, `low` and `high`.

    See Also
    --------
    silhouette_score, silhouette_bound : The exact figures.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn_silbound import estimate_silhouette
    >>> X, y = make_blobs(20_000, 8, random_state=0)
    >>> estimate = estimate_silhouette(X, y, random_state=0)
    >>> estimate.asw.low < estimate.asw.value < estimate.asw.high < estimate.bound.low
    True
    """
    size = check_count("sample_size", sample_size, 1)
    if not (isinstance(confidence, Real) and 0 < confidence < 1):
        raise ValueError(f"confidence must be above 0 and under 1, got {confidence!r}.")
    risk = 1 - float(confidence)
    context = make_context(
        X,
        labels,
        min_cluster_size=min_cluster_size,
        metric=metric,
        metric_params=metric_params,
        keywords=kwds,
        sample_weight=sample_weight,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    problem = context.problem
    sample, weights = sample_if_fewer(problem, size, random_state), problem.used.weights

    def mean(values: Floats, least: float, risk: float) -> Interval:
        if sample is None:
            return Interval(*[weights.mean(values)] * 3)
        drawn, n = values[sample.draws], sample.population
        return Interval(float(drawn.mean()), *mean_limits(drawn, n, least, risk))

    facts: dict[str, Any] = {
        "sample_size": size if sample else problem.used.n,
        "confidence": confidence,
        "metric": problem.metric_name,
        "required_size": problem.constraints.min_size,
    }
    if labels is None:
        tops = measure_ceilings(context, sample).points
        return SilhouetteEstimate(mean(tops, 0, risk), None, None, **facts)
    scores = measure_clustering(context, True, sample)
    widths, tops = scores.widths.width, scores.ceilings.points
    clustered = mean(widths, -1, risk)
    # The ratio's limits rest on two intervals, so each may take only half the risk.
    ratio = _ratio(mean(widths, -1, risk / 2), mean(tops, 0, risk / 2))
    asw, ratio = (Interval(*map(scores.with_noise, astuple(part))) for part in (clustered, ratio))
    facts |= {"clustered_asw": clustered, "cluster_sizes": tuple(problem.clustering.sizes.tolist())}
    return SilhouetteEstimate(mean(tops, 0, risk), asw, ratio, **facts)


def _ratio(asw: Interval, bound: Interval) -> Interval:
    value = ratio_to_ceiling(asw.value, bound.value)
    if math.isnan(value):
        return Interval(value, value, value)
    ceilings = bound.high, max(bound.low, 1e-300)
    low, high = min(asw.low / top for top in ceilings), max(asw.high / top for top in ceilings)
    return Interval(value, min(low, value), min(high, 1.0))
