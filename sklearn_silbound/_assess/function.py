"""One call that says whether clusters are real, whether better ones exist, and what is left.

The separation, the stability, the sizes and the labels always cover all rows. Where a pass over all
pairs would take too long, the silhouettes are estimated from some rows against all others, and the
search and the ceiling work on a sample.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .._adapters.reading import Reader, read_clustering, varied_space
from .._certify.certificate import Certificate, certify
from .._certify.run import Limits
from .._core.context import Context
from .._core.types import Floats, Ints, Metric
from .._core.validation import (
    Clustering,
    Constraints,
    as_max_size,
    as_min_size,
    check_max_size,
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
from .features import features_of
from .matching import in_own_names, matched_codes
from .stability import N_DRAWS, stability_of

#: The tuning of ``max_time="auto"``, which is a few seconds on two cores.
_AUTOMATIC_WORK = 8e6
#: An automatic maximum is so many times the largest cluster.
_ROOM_TO_GROW = 1.5
_REASONS = ("merged", "split", "moved")


def assess_clustering(
    X: Any,
    labels: Any,
    *,
    min_cluster_size: float | str = "auto",
    max_cluster_size: float | str | None = "auto",
    max_time: float | str | None = "auto",
    metric: Metric = "auto",
    metric_params: dict[str, Any] | None = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Assessment:
    """Tell which clusters to believe, whether better labels exist, and how much is left to gain.

    The clustering is judged among those with exactly as many clusters. Where there is noise, the
    figures are those of the clustered points. On more than 25,000 rows, the search and the ceiling
    use a sample. See :doc:`/guide`.

    Parameters
    ----------
    X : array-like or sparse matrix
        Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
    labels : array-like of shape (n_samples,), clusterer, pipeline or fitted search
        Each point's cluster, with negative labels for noise. An estimator is read as the scorers
        read it, after fitting a clone if it is unfitted. It is also refitted to ten halves of the
        rows, as :func:`cluster_stability` does. To skip that, pass its labels.
    min_cluster_size : int, float or "auto", default="auto"
        Judge it among the clusterings with no cluster under this size, or under this share of
        the clustered points. "auto" is half of its own smallest cluster, or less if
        `labels` of the result have a smaller one.
    max_cluster_size : int, float, "auto" or None, default="auto"
        The same for the largest cluster. "auto" is one and a half times its own largest, and at
        most halfway from that to all points, or more if `labels` of the result have a larger one.
        None sets no limit.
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
        Picks the samples, the halves and the search's starts.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show progress bars.

    Returns
    -------
    Assessment
        The verdict. Print it, plot it, or read its ``clusters()``.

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
    The 2 clusters are separated and stable.
      this clustering  0.856
      best found       0.856
      proved ceiling   0.85...  (2 clusters of 25 to 75 points)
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
    asked, family = _limits_of(clustering, min_cluster_size, max_cluster_size)

    # Is it real, and can it be mended? No deadline cuts these answers short.
    is_large = context.distances.n > large.MOST_ROWS
    context.keep_slow_distances()
    context = whole = context.limited_to(family)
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
        limits=asked,
        sample_size=large.ADVICE_ROWS if is_large else None,
    )

    # How much is left? The ceiling must cover the advice, which may have other sizes.
    sizes = clustering.weights.by_group(advice.codes)
    if not family.allows(sizes):
        context = context.limited_to(_widened(family, sizes, clustering.weights.relative))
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
        report = replace(
            report,
            bound_k=certificate.bound,
            gap=gap,
            _exactly_k=True,
            _max_size=certificate.max_cluster_size,
        )

    # The refits come last, so that they take nothing from a max_time.
    reader = Reader(metric, metric_params)
    stability, no_stability = _stability(whole, X, reader, reading.estimator, n_jobs)
    names = clustering.names.tolist()
    return Assessment(
        separation=separation,
        labels=in_own_names(clustering, advice.codes),
        report=report,
        certificate=certificate,
        rows=rows,
        n_rows=len(clustering.labels),
        _stability=stability,
        _no_stability=no_stability,
        _features=features_of(whole.problem),
        _searched_asw=scores.mean_width(),
        _advised_gain=advice.gain,
        _changes=_changes(clustering, advice),
        _regroupings=tuple(tuple(names[code] for code in one) for one in advice.regroupings),
        _varied_space=tuple(varied_space(reading.estimator)),
    )


def _limits_of(clustering: Clustering, least: Any, most: Any) -> tuple[Constraints, Constraints]:
    """Return the limits on sizes that the caller set, and the same with the automatic ones."""
    weights = clustering.weights
    asked = Constraints()
    if not is_auto("min_cluster_size", least):
        asked = replace(asked, min_size=check_min_size(least, weights.total))
    if not is_auto("max_cluster_size", most):
        asked = replace(asked, max_size=check_max_size(most, weights.total))
    asked.admit(clustering)

    family = asked
    if least == "auto":
        family = replace(family, min_size=half_of(clustering.smallest, weights))
    if most == "auto":
        largest = float(clustering.sizes.max())
        size = min(_ROOM_TO_GROW * largest, (largest + weights.total) / 2)
        family = replace(family, max_size=as_max_size(size, weights.relative))
    return asked, family


def _widened(family: Constraints, sizes: Floats, relative: bool) -> Constraints:
    """Return limits that also allow these sizes."""
    if sizes.min() < family.least_weight:
        family = replace(family, min_size=as_min_size(sizes.min().item(), relative))
    if sizes.max() > family.most_weight:
        family = replace(family, max_size=sizes.max().item())
    return family


def _stability(
    whole: Context, X: Any, reader: Reader, estimator: Any, n_jobs: Any
) -> tuple[tuple[float, ...], str | None]:
    """Return each cluster's stability, or else why there is none."""
    if estimator is None:
        return (), "To learn which clusters are stable, pass the clusterer in place of its labels."
    X = reader.input_of(estimator, X, whole.problem.data.weights.given, n_jobs)
    try:
        return tuple(stability_of(whole, estimator, X, N_DRAWS, n_jobs).tolist()), None
    except ValueError as error:
        return (), f"The stability is not known. {error}"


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
