"""Estimates from sampled rows, each of which is exact against all points."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ._base.types import Floats, Ints, Metric
from ._bound import Request, compute_ceilings
from ._engine.workers import get_workers
from ._measure.intervals import mean_limits
from ._measure.scores import measure, share_of
from ._validation import check_constraints, check_count, check_data, check_labels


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
class SilhouetteEstimate:
    """The result of :func:`estimate_silhouette`.

    Attributes
    ----------
    bound : Interval
        The ceiling.
    asw, ratio : Interval or None
        The average silhouette width and its share of the ceiling, if labels were given.
    sample_size : int
        The number of rows that were computed.
    confidence : float
        The least probability that each interval holds its true value.
    """

    bound: Interval
    asw: Interval | None
    ratio: Interval | None
    sample_size: int
    confidence: float

    def __str__(self) -> str:
        parts = {"bound": self.bound, "asw": self.asw, "ratio": self.ratio}
        lines = [f"{name:<6}{part}" for name, part in parts.items() if part is not None]
        title = f"From {self.sample_size:,} rows, with {100 * self.confidence:g}% intervals:"
        return "\n".join([title, *lines])


def sample_rows(n: int, members: Ints | None, size: int | None, random_state: Any) -> Ints | None:
    """Draw places among the members, in random order. None stands for all of them.

    The draw is over all n points, so that one seed picks the same ones whatever else is noise.
    """
    if size is None or size >= (n if members is None else len(members)):
        return None
    order = check_random_state(random_state).permutation(n)
    if members is None:
        return order[:size].astype(np.intp)
    return np.searchsorted(members, order[np.isin(order, members)][:size])


def estimate_silhouette(
    X: Any,
    labels: Any = None,
    *,
    sample_size: int = 2000,
    confidence: float = 0.95,
    random_state: Any = None,
    metric: Metric = "euclidean",
    min_cluster_size: int = 1,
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
        Any metric of :func:`sklearn.metrics.pairwise_distances`.
    min_cluster_size : int, default=1
        Consider only clusterings with no cluster under this size.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.
    **kwds
        Parameters of the metric.

    Returns
    -------
    SilhouetteEstimate
        `bound`, and with labels also `asw` and `ratio`, each with `value`, `low` and `high`.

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
    workers = get_workers(n_jobs, verbose, kwds.pop("working_memory", None))
    clustering = None if labels is None else check_labels(labels, noise=True)
    data = check_data(X, metric, kwds, clustering)
    constraints = check_constraints(data.n, min_cluster_size)
    if clustering is None:
        rows = sample_rows(data.n, None, size, random_state)
        tops = compute_ceilings(data, constraints, workers, rows).samples
        return SilhouetteEstimate(_mean(tops, data.n, 0, risk), None, None, len(tops), confidence)

    rows = sample_rows(data.n, constraints.admit(clustering).members, size, random_state)
    data = data.take(clustering.members)
    [samples], ceilings = measure(data, [clustering], Request(constraints), workers, rows)
    tops, coverage = ceilings.samples, clustering.coverage
    # The ratio's limits rest on two intervals, so each may take only half the risk.
    ratio = _ratio(_mean(samples, data.n, -1, risk / 2), _mean(tops, data.n, 0, risk / 2))
    return SilhouetteEstimate(
        bound=_mean(tops, data.n, 0, risk),
        asw=_times(_mean(samples, data.n, -1, risk), coverage),
        ratio=_times(ratio, coverage),
        sample_size=len(tops),
        confidence=confidence,
    )


def _mean(values: Floats, n: int, least: float, risk: float) -> Interval:
    mean = float(values.mean())
    low, high = (mean, mean) if len(values) == n else mean_limits(values, n, least, risk)
    return Interval(mean, low, high)


def _ratio(asw: Interval, bound: Interval) -> Interval:
    value = share_of(asw.value, bound.value)
    if math.isnan(value):
        return Interval(value, value, value)
    ceilings = bound.high, max(bound.low, 1e-300)
    low, high = min(asw.low / top for top in ceilings), max(asw.high / top for top in ceilings)
    return Interval(value, min(low, value), min(high, 1.0))


def _times(interval: Interval, factor: float) -> Interval:
    return Interval(interval.value * factor, interval.low * factor, interval.high * factor)
