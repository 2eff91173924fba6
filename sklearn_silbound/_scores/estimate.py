"""Estimates from sampled rows, each of which is exact against all points.

The confidence limits are the betting interval of Waudby-Smith and Ramdas, "Estimating means of
bounded random variables by betting" (2024). A gambler bets that each next value is above the mean
that a hypothesis leaves for the values not yet drawn. If the hypothesis is true the game is fair,
and by Ville's inequality the capital reaches 1 / risk with probability at most risk. Stakes follow
the variance seen so far, so the width does too, as an empirical Bernstein interval's does.
"""

import math
import sys
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils import check_random_state

from .._core.context import Context, make_context
from .._core.sampling import Sample, sample_if_fewer
from .._core.text import ceiling_text, clusters_text, family_text, space_text
from .._core.types import Floats, Metric
from .._core.validation import check_count, members_by_cluster
from .._stored import Result
from .measure import measure_ceilings, measure_clustering, ratio_to_ceiling
from .strata import Stratum, draw_strata, widths_of_some

if TYPE_CHECKING:
    from pandas import DataFrame

#: The least that a silhouette and a point's ceiling can be. Both are at most 1.
_LEAST_WIDTH = -1
_LEAST_CEILING = 0

#: The most of the capital that one bet may put at risk.
_MOST_AT_RISK = 0.9
#: Halving the unit interval so often settles a limit to 2e-10.
_BISECTIONS = 32


@dataclass(frozen=True)
class Interval(Result):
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


@dataclass(frozen=True, eq=False)
class ScoredCluster(Result):
    """The silhouettes of a cluster's scored rows, and their mean."""

    label: Any
    widths: Floats
    mean: float
    #: The number of points that they were drawn from, or None if they are the whole cluster.
    population: int | None

    def limits(self, risk: float) -> tuple[float, float]:
        """Return the confidence limits of the cluster's mean."""
        if self.population is None:
            return self.mean, self.mean
        return mean_limits(self.widths, self.population, _LEAST_WIDTH, risk)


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
        The number of rows that were drawn.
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
    #: The number of clustered rows, and whether the weights are relative.
    _n_rows: int | None = field(default=None, repr=False)
    _relative: bool = field(default=False, repr=False)
    _strata: tuple[ScoredCluster, ...] = field(default=(), repr=False, compare=False)

    def clusters(self) -> "DataFrame":
        """Tabulate the clusters, without the noise. This needs labels and pandas.

        Returns
        -------
        pandas.DataFrame
            Indexed by label: the true `size`, and the mean `silhouette` with its limits `low` and
            `high`. Small clusters are scored whole, so that these three are equal.
        """
        import pandas as pd

        if not self._strata:
            raise ValueError("This estimate has no clusters. Call estimate_silhouette with labels.")
        rows = [
            (size, one.mean, *one.limits(1 - self.confidence))
            for size, one in zip(self.cluster_sizes, self._strata, strict=True)
        ]
        index = pd.Index([one.label for one in self._strata], name="cluster")
        return pd.DataFrame(rows, index, ["size", "silhouette", "low", "high"])

    def __str__(self) -> str:
        title = space_text(self.metric)
        if self.cluster_sizes:
            title = f"{clusters_text(self.cluster_sizes, self._n_rows)}, {title}"
        family = "the clusterings that its call allowed"
        if self.required_size is not None:
            family = family_text(None, self.required_size, [1.0] if self._relative else [])
        has_noise = self.clustered_asw not in (None, self.asw)
        if has_noise:
            family += ", without the noise"
        # The upper limit of a ceiling is rounded up, as a ceiling is.
        value, high = ceiling_text(self.bound.value), ceiling_text(self.bound.high)
        lines = [
            title,
            f"Estimated from {self.sample_size:,} rows, with {100 * self.confidence:g}% intervals:",
            f"bound {value} ({self.bound.low:.3f} to {high})  for {family}",
        ]
        if has_noise:
            lines.append(f"asw   {self.clustered_asw}  without the noise")
            lines.append(f"asw   {self.asw}  with the noise at 0")
        elif self.asw is not None:
            lines.append(f"asw   {self.asw}")
        if self.ratio is not None:
            lines.append(f"ratio {self.ratio}")
        return "\n".join(lines)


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
        The number of rows to draw. With n or more the result is exact. Rare clusters get more
        rows on top, for :meth:`SilhouetteEstimate.clusters`.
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
    random = check_random_state(random_state)
    sample = sample_if_fewer(problem, size, random)
    weights = problem.used.weights

    def mean(values: Floats, least: float, risk: float) -> Interval:
        if sample is None:
            exact = weights.mean(values)
            return Interval(exact, exact, exact)
        drawn = values[sample.draws]
        return Interval(float(drawn.mean()), *mean_limits(drawn, sample.population, least, risk))

    facts: dict[str, Any] = {
        "sample_size": size if sample else weights.n,
        "confidence": confidence,
        "metric": problem.metric_name,
        "required_size": problem.constraints.min_size,
        "_n_rows": weights.n,
        "_relative": weights.relative,
    }
    if labels is None:
        ceilings = measure_ceilings(context, sample).points
        return SilhouetteEstimate(mean(ceilings, _LEAST_CEILING, risk), None, None, **facts)

    scores = measure_clustering(context, with_ceilings=True, sample=sample)
    widths = scores.widths.width
    ceilings = scores.ceilings.points
    clustered_asw = mean(widths, _LEAST_WIDTH, risk)
    # The ratio's limits rest on two intervals, so each may take only half the risk.
    ratio = _ratio(mean(widths, _LEAST_WIDTH, risk / 2), mean(ceilings, _LEAST_CEILING, risk / 2))
    coverage = problem.clustering.coverage
    return SilhouetteEstimate(
        bound=mean(ceilings, _LEAST_CEILING, risk),
        asw=_scaled(clustered_asw, coverage),
        ratio=_scaled(ratio, coverage),
        clustered_asw=clustered_asw,
        cluster_sizes=tuple(problem.clustering.sizes.tolist()),
        _strata=_score_strata(context, sample, widths, random),
        **facts,
    )


def _score_strata(context: Context, sample: Sample | None, known: Floats, random: Any) -> tuple:
    """Return `SilhouetteEstimate._strata`. `known` holds the widths of the sample, or of all."""
    clustering = context.problem.clustering
    if sample is None:
        widths = known
        all_members = members_by_cluster(clustering.codes, clustering.n_clusters)
        strata = [Stratum(rows, clustering.weights.take(rows).values, None) for rows in all_members]
    else:
        strata = draw_strata(clustering, sample, random)
        wanted = np.concatenate([stratum.rows for stratum in strata])
        widths = widths_of_some(context, np.setdiff1d(wanted, sample.rows)).width
        widths[sample.rows] = known
    return tuple(
        ScoredCluster(name, widths[rows], float(np.average(widths[rows], 0, weights)), population)
        for name, (rows, weights, population) in zip(clustering.names.tolist(), strata, strict=True)
    )


def _scaled(interval: Interval, factor: float) -> Interval:
    return Interval(interval.value * factor, interval.low * factor, interval.high * factor)


def _ratio(asw: Interval, bound: Interval) -> Interval:
    """Return the interval that holds asw / bound wherever the two lie within theirs."""
    value = ratio_to_ceiling(asw.value, bound.value)
    if math.isnan(value):
        return Interval(value, value, value)
    # The ASW may be negative, so either end of the ceiling's interval can give either limit.
    ceilings = bound.high, max(bound.low, sys.float_info.min)
    low = min(asw.low / ceiling for ceiling in ceilings)
    high = max(asw.high / ceiling for ceiling in ceilings)
    return Interval(value, min(low, value), min(high, 1.0))


def mean_limits(values: Floats, n: int, least: float, risk: float) -> tuple[float, float]:
    """Bound the mean of n numbers in [least, 1], of which `values` were drawn in random order."""
    span = 1 - least
    in_unit = np.clip((values - least) / span, 0, 1)
    low = least + span * _lower_limit(in_unit, n, risk / 2)
    # An upper limit on the mean is a lower one on that of the complements.
    high = 1 - span * _lower_limit(1 - in_unit, n, risk / 2)
    mean = float(values.mean())
    return min(low, mean), max(high, mean)


def _lower_limit(values: Floats, n: int, risk: float) -> float:
    """Return the highest mean of numbers in [0, 1] that the gambler refutes."""
    # A stake may depend only on earlier draws. The running mean and variance start from one
    # made-up draw of 1/2 with the greatest possible variance.
    n_before = np.arange(len(values))
    sum_before = np.cumsum(values) - values
    running_means = (0.5 + sum_before + values) / (n_before + 2)
    squares = (values - running_means) ** 2
    variances = (0.25 + np.cumsum(squares) - squares) / (n_before + 1)
    stakes = np.sqrt(-2 * math.log(risk) / (len(values) * variances))

    # The capital falls as the hypothesis rises, so bisect. The numbers not drawn are at least 0.
    refuted = float(values.sum()) / n
    possible = 1.0
    for _ in range(_BISECTIONS):
        hypothesis = (refuted + possible) / 2
        mean_left = np.maximum((n * hypothesis - sum_before) / (n - n_before), 1e-300)
        safe_stakes = np.minimum(stakes, _MOST_AT_RISK / mean_left)
        log_capital = np.cumsum(np.log1p(safe_stakes * (values - mean_left)))
        if log_capital.max() >= -math.log(risk):
            refuted = hypothesis
        else:
            possible = hypothesis
    return refuted
