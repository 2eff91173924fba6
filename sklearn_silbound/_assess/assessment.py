"""One call that says whether a clustering is real, good, and worth more work."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._adapters.reading import read_clustering
from .._baseline.baseline import Baseline
from .._baseline.yardstick import measure_yardstick
from .._certify.certificate import Certificate, certify
from .._core.budget import Budget
from .._core.distances import Distances
from .._core.engine.workers import Workers
from .._core.sampling import sample_rows
from .._core.text import html_element, html_table
from .._core.types import Ints, Metric
from .._core.validation import (
    Constraints,
    Problem,
    Weights,
    as_min_size,
    check_min_size,
    is_auto,
)
from .._scores.measure import measure_all
from .._scores.report import SilhouetteReport, make_report
from .._search import Effort, Search, half_of
from .._stored import Result
from .wording import NEGLIGIBLE, figures_of, sentences_of, title_of

if TYPE_CHECKING:
    from .._plot import AssessmentDisplay

#: Up to this many rows are assessed whole in 10 seconds, and more in a sample of half as many.
_MOST_ROWS = 25_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Assessment(Result):
    """A clustering between chance and the best possible. Print it for the verdict.

    :func:`assess_clustering` makes it.

    Attributes
    ----------
    report : SilhouetteReport
        The clustering's own scores. ``report.points()`` shows the doubtful points.
    baseline : Baseline or None
        What chance gives. None for distances alone, sparse data and objects.
    certificate : Certificate
        The best clustering found of the clustered points, and the ceiling.
    rows : ndarray or None
        If the data was too large: the positions of the rows that were sampled. The report and
        the certificate then hold for those rows alone.
    n_rows : int
        The number of rows in X.

    See Also
    --------
    assess_clustering : Makes an assessment.
    """

    report: SilhouetteReport
    baseline: Baseline | None
    certificate: Certificate
    rows: Ints | None
    n_rows: int
    #: Why there is no baseline, and the share of the baseline's rows that are clustered.
    _no_baseline: str | None
    _baseline_coverage: float
    #: If the best found shrinks a cluster to the minimum: the best ASW that shrinks none.
    _unshrunk: float | None

    def __repr__(self) -> str:
        figures = figures_of(self)
        width = max(len(figure.name) for figure in figures)
        lines = [
            f"  {name:<{width}}  {value:.3f}" + (note and f"  ({note})")
            for name, value, note, _ in figures
        ]
        return "\n".join([title_of(self), *lines, *sentences_of(self)])

    def _repr_html_(self) -> str:
        rows = [[name, f"{value:.3f}", note] for name, value, note, _ in figures_of(self)]
        title = html_element("p", title_of(self))
        verdict = html_element("p", " ".join(sentences_of(self)))
        return title + html_table(rows, headed=False) + verdict

    def plot(self, ax: Any = None) -> "AssessmentDisplay":
        """Draw the figures on one axis.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        AssessmentDisplay
            The display.
        """
        from .._plot import AssessmentDisplay

        return AssessmentDisplay(self).plot(ax)


def assess_clustering(
    X: Any,
    labels: Any,
    *,
    min_cluster_size: float | str = "auto",
    max_time: float | None = 10,
    metric: Metric = "auto",
    metric_params: dict[str, Any] | None = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Assessment:
    """Tell whether a clustering beats chance, whether a better one exists, and what is left.

    It is judged among the clusterings with exactly as many clusters. Where there is noise, the
    figures are those of the clustered points. See :doc:`/guide`.

    Parameters
    ----------
    X : array-like or sparse matrix
        Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
    labels : array-like of shape (n_samples,), clusterer, pipeline or fitted search
        Each point's cluster, with negative labels for noise. An estimator is read as the scorers
        read it, after fitting a clone if it is unfitted. The baseline runs its last step again,
        with each setting of a search. For bare labels, the baseline runs k-means.
    min_cluster_size : int, float or "auto", default="auto"
        Judge it among the clusterings with no cluster under this size, or under this share of
        the clustered points. "auto" is half of its own smallest cluster.
    max_time : float or None, default=10
        The seconds for the baseline and the certificate together. One exact pass over the
        distances, the first compile and a slow clusterer's fits come on top. With the default,
        more than 25,000 rows are sampled.
    metric : str or callable, default="auto"
        Any metric in :ref:`inputs`. "auto" is the clusterer's own, or else Euclidean.
    metric_params : dict, default=None
        Parameters of the metric.
    sample_weight : array-like of shape (n_samples,), default=None
        Counts of rows, or relative weights. See :ref:`weights`.
    random_state : int, RandomState instance or None, default=0
        Picks the samples, the baseline's sets and the search's starts.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show progress bars.

    Returns
    -------
    Assessment
        The four figures and the verdict. Print it or plot it.

    See Also
    --------
    silhouette_baseline, certify_silhouette : Its parts, with more settings.
    compare_clusterings : Compares many clusterings.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn_silbound import assess_clustering
    >>> X, _ = make_blobs(100, centers=[[0, 0], [9, 9]], random_state=0)
    >>> print(assess_clustering(X, KMeans(2, random_state=0), max_time=None))
    2 clusters of 50 and 50 points, Euclidean distance
      no structure     0.554  (KMeans: 95% stay under 0.604)
      this clustering  0.856
      best found       0.856
      proved ceiling   0.856  (2 clusters of 25 points or more)
    The data has more structure than chance gives (p = 0.025).
    This clustering is proved near the best: at most 0.000 is left to gain.
    """
    reading = read_clustering(
        X,
        labels,
        metric=metric,
        metric_params=metric_params,
        sample_weight=sample_weight,
        max_time=max_time,
        random_state=random_state,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    context = reading.context
    seconds, seed, workers = context.budget.seconds, context.seed, context.workers
    whole = _with_min_size(context.problem, min_cluster_size)
    problem, rows = _sampled(whole, seconds, seed)
    context = context.on(problem)
    context.keep_slow_distances()
    distances = context.distances
    [scores] = measure_all([problem], distances, workers)
    budget = Budget(seconds)
    yardstick = measure_yardstick(reading, budget.share(0.45))
    seconds = max(budget.left, 0.4 * seconds)
    clustering = problem.clustering
    stage = context.within(Budget(0.95 * seconds))
    certificate = certify(stage, [clustering.n_clusters], clustering.codes, scores.ceilings)[0]
    return Assessment(
        report=make_report(scores),
        certificate=certificate,
        rows=rows,
        n_rows=whole.data.n,
        _unshrunk=_unshrunk(
            problem, distances, certificate, scores.mean_width(), seconds / 10, seed, workers
        ),
        baseline=yardstick.baseline,
        _no_baseline=yardstick.reason,
        _baseline_coverage=yardstick.coverage,
    )


def _with_min_size(problem: Problem, min_cluster_size: Any) -> Problem:
    clustering = problem.clustering.check_scorable()
    if is_auto("min_cluster_size", min_cluster_size):
        min_size = half_of(clustering.smallest, clustering.weights)
    else:
        min_size = check_min_size(min_cluster_size, problem.used.weights.total)
    return replace(problem, constraints=Constraints(min_size)).admitted()


def _sampled(problem: Problem, seconds: float, seed: int) -> tuple[Problem, Ints | None]:
    """Return the problem, or that of some rows with the same share of each cluster and of noise."""
    data = problem.data
    clustering = problem.clustering
    most = _MOST_ROWS * math.sqrt(max(seconds / 10, 1))
    if problem.used.n <= most:
        return problem, None
    codes = problem.spread(clustering.codes, -1) + 1
    random = np.random.RandomState(seed)
    parts = []
    for members in np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1]):
        count = math.ceil(max(len(members) * most / 2 / problem.used.n, 2))
        parts.append(members[sample_rows(Weights(len(members)), count, random).rows])
    rows = np.sort(np.concatenate(parts))
    names = rows if problem.row_names is None else problem.row_names[rows]
    part = Problem(data.take(rows), Constraints(), None, problem.metric_name, names).labelled(
        clustering.labels[rows]
    )
    if least := problem.constraints.least_weight:
        size = as_min_size(
            least * part.used.weights.total / problem.used.weights.total, part.used.weights.relative
        )
        part = replace(part, constraints=Constraints(min(size, part.clustering.smallest)))
    return part, rows


def _unshrunk(
    problem: Problem,
    distances: Distances,
    certificate: Certificate,
    own: float,
    seconds: float,
    seed: int,
    workers: Workers,
) -> float | None:
    clustering, smallest = problem.clustering, min(certificate.cluster_sizes)
    step = np.median(clustering.weights.values)
    at_minimum = smallest < min(1.1 * certificate.min_cluster_size + step, clustering.smallest)
    if certificate.asw - own < NEGLIGIBLE or not at_minimum:
        return None
    min_size = as_min_size(clustering.smallest, clustering.weights.relative)
    search = Search(min_size, seed, Effort(Budget(seconds)), workers.quiet)
    found = search.refine(distances, clustering.codes)
    return own if found is None else found.asw
