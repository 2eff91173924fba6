"""One call that says whether clusters are real, whether better ones exist, and what is left.

The separation, the sizes and the recommended labels always cover all rows. Where a pass over all
pairs would take too long, the silhouettes are estimated from some rows against all others, and the
search and the ceiling work on a sample.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .._adapters.reading import read_clustering, varied_space
from .._certify.certificate import Certificate, certify
from .._certify.run import Limits
from .._core.context import Context
from .._core.types import Ints, Metric
from .._core.validation import (
    Clustering,
    Constraints,
    as_min_size,
    check_min_size,
    is_auto,
)
from .._scores.measure import Scores, measure_all, ratio_to_ceiling
from .._scores.report import make_report
from .._search import half_of
from .._separation import separate
from . import large
from .advice import Advice, advise
from .assessment import Assessment, Change
from .matching import in_own_names, matched_codes

#: The tuning of ``max_time="auto"``, which is a few seconds on two cores.
_AUTOMATIC_WORK = 1.2e7
_REASONS = ("merged", "split", "moved")


def assess_clustering(
    X: Any,
    labels: Any,
    *,
    min_cluster_size: float | str = "auto",
    max_time: float | str | None = "auto",
    metric: Metric = "auto",
    metric_params: dict[str, Any] | None = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Assessment:
    """Tell which clusters are real, whether better labels exist, and how much is left to gain.

    The clustering is judged among those with exactly as many clusters. Where there is noise, the
    figures are those of the clustered points. On more than 25,000 rows, the search and the ceiling
    use a sample. See :doc:`/guide`.

    Parameters
    ----------
    X : array-like or sparse matrix
        Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
    labels : array-like of shape (n_samples,), clusterer, pipeline or fitted search
        Each point's cluster, with negative labels for noise. An estimator is read as the scorers
        read it, after fitting a clone if it is unfitted.
    min_cluster_size : int, float or "auto", default="auto"
        Judge it among the clusterings with no cluster under this size, or under this share of
        the clustered points. "auto" is half of its own smallest cluster, or less if the
        recommended labels have a smaller one.
    max_time : float, "auto" or None, default="auto"
        "auto" is a fixed amount of work, and gives the same verdict each time. A number lets the
        search and the tuning of the ceiling go on until so many seconds of the call have passed.
        It cuts nothing else short.
    metric : str or callable, default="auto"
        Any metric in :ref:`inputs`. "auto" is the clusterer's own, or else Euclidean.
    metric_params : dict, default=None
        Parameters of the metric.
    sample_weight : array-like of shape (n_samples,), default=None
        Counts of rows, or relative weights. See :ref:`weights`.
    random_state : int, RandomState instance or None, default=0
        Picks the samples and the search's starts.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show progress bars.

    Returns
    -------
    Assessment
        The verdict and the recommended labels. Print it or plot it.

    See Also
    --------
    cluster_separation, certify_silhouette : Its parts, with more settings.
    compare_clusterings : Compares many clusterings.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn_silbound import assess_clustering
    >>> X, _ = make_blobs(100, centers=[[0, 0], [9, 9]], random_state=0)
    >>> print(assess_clustering(X, KMeans(2, random_state=0), max_time=None))
    2 clusters of 50 and 50 points, Euclidean distance
      this clustering  0.856
      best found       0.856
      proved ceiling   0.85...  (2 clusters of 25 points or more)
    The 2 clusters are separated by a gap.
    This clustering is proved near the best: at most 0.00... is left to gain with 2 clusters of...
    """
    has_automatic_time = is_auto("max_time", max_time)
    reading = read_clustering(
        X,
        labels,
        metric=metric,
        metric_params=metric_params,
        sample_weight=sample_weight,
        max_time=None if has_automatic_time else max_time,
        random_state=random_state,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    context = reading.context
    clustering = context.problem.clustering.check_scorable()
    is_automatic = is_auto("min_cluster_size", min_cluster_size)
    if is_automatic:
        family = Constraints(half_of(clustering.smallest, clustering.weights))
    else:
        family = Constraints(check_min_size(min_cluster_size, clustering.weights.total))
    family.admit(clustering)

    # Is it real, and can it be mended? No deadline cuts these answers short.
    is_large = context.distances.n > large.MOST_ROWS
    context.keep_slow_distances()
    context = context.limited_to(family)
    separation = separate(context)
    if is_large:
        report = large.estimated_report(context)
    else:
        scores = _measure(context)
        report = make_report(scores)
    advice = advise(
        context,
        separation,
        widths=report.samples[clustering.rows],
        least=0.0 if is_automatic else family.least_weight,
        sample_size=large.ADVICE_ROWS if is_large else None,
    )

    # How much is left? The ceiling must cover the advice, whose split may make a smaller cluster.
    smallest = clustering.weights.by_group(advice.codes).min().item()
    if smallest < family.least_weight:
        context = context.limited_to(
            Constraints(as_min_size(smallest, clustering.weights.relative))
        )
    rows = None
    start = advice.codes
    if is_large:
        rows, context, start = large.sampled_context(context, advice.codes)
        scores = _measure(context)
    elif context.problem.constraints != family:
        scores = _measure(context)
        report = make_report(scores)
    limits = Limits(work=_AUTOMATIC_WORK if has_automatic_time else math.inf)
    certificate = _certify(context, limits, start, scores)
    if is_large:
        certificate = replace(certificate, _sample_of=len(clustering.labels))
    else:
        gap = 1 - ratio_to_ceiling(report.clustered_asw, certificate.bound)
        report = replace(report, bound_k=certificate.bound, gap=gap, _exactly_k=True)

    names = clustering.names.tolist()
    return Assessment(
        separation=separation,
        labels=in_own_names(clustering, advice.codes),
        report=report,
        certificate=certificate,
        rows=rows,
        n_rows=len(clustering.labels),
        _searched_asw=scores.mean_width(),
        _advised_gain=advice.gain,
        _changes=_changes(clustering, advice),
        _regroupings=tuple(tuple(names[code] for code in one) for one in advice.regroupings),
        _varied_space=tuple(varied_space(reading.estimator)),
    )


def _measure(context: Context) -> Scores:
    [scores] = measure_all([context.problem], context.distances, context.workers)
    return scores


def _certify(context: Context, limits: Limits, start: Ints, scores: Scores) -> Certificate:
    """Certify as many clusters as the user's, and give the best found the user's names."""
    clustering = context.problem.clustering
    certificate = certify(context, [clustering.n_clusters], limits, start, scores.ceilings)[0]
    codes = certificate.labels[clustering.rows]
    if certificate._has_searched:  # Otherwise they are the start's.
        codes = matched_codes(clustering, codes)
    sizes = tuple(clustering.weights.by_group(codes).tolist())
    return replace(certificate, labels=in_own_names(clustering, codes), cluster_sizes=sizes)


def _changes(clustering: Clustering, advice: Advice) -> tuple[Change, ...]:
    """Return the rows of `Assessment.changes()`."""
    changed = np.flatnonzero(advice.codes != clustering.codes)
    sources = clustering.codes[changed]
    targets = advice.codes[changed]
    # A point that is where the merges and splits alone put it went there with its cluster.
    reasons = np.full(len(changed), _REASONS.index("moved"))
    is_regrouped = targets == advice.regrouped[changed]
    reasons[is_regrouped] = _REASONS.index("merged")
    for _, freed, split in advice.regroupings:
        reasons[is_regrouped & (sources == split) & (targets == freed)] = _REASONS.index("split")
    kinds, kind_of = np.unique(
        np.column_stack([reasons, sources, targets]), axis=0, return_inverse=True
    )
    sizes = clustering.weights.take(changed).by_group(kind_of.ravel()).tolist()
    names = clustering.names.tolist()
    return tuple(
        Change(names[source], names[target], size, _REASONS[reason])
        for (reason, source, target), size in zip(kinds.tolist(), sizes, strict=True)
    )
