"""What the same way of clustering reaches where there are no clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._adapters.reading import read_clustering, read_space
from .._core.text import space_text
from .._core.types import Metric
from .._core.validation import Problem, check_count, check_n_clusters
from .._stored import Result
from .procedures import Procedure, procedure_of
from .trials import Trials, run_trials, why_no_baseline

DRAWS, SAMPLE_SIZE = 39, 1000
#: A p-value up to this counts as evidence.
LEVEL = 0.05


@dataclass(frozen=True)
class Baseline(Result):
    """The average silhouette width (ASW) that chance gives. Print it for a summary.

    :func:`silhouette_baseline` makes it. `mean`, `high` and `p_value` are each the larger of two
    references' values.

    Attributes
    ----------
    observed : float
        The ASW of the procedure on X, or on the sample of X. Noise scores 0.
    mean : float
        Its mean ASW on sets of that size without clusters.
    high : float
        The ASW that 95% of those stay under.
    p_value : float
        The share of those sets, with X among them, that reach `observed`. It is at least
        ``1 / (n_draws + 1)``.
    procedure : str
        What was run.
    metric : str
        The metric's name.
    n_draws : int
        The number of sets from each reference.
    sample_size : int
        The rows in each set.

    See Also
    --------
    silhouette_baseline : Makes a baseline.
    """

    observed: float
    mean: float
    high: float
    p_value: float
    procedure: str
    metric: str
    n_draws: int
    sample_size: int
    space: str | None = None

    def __str__(self) -> str:
        return (
            f"{self.procedure} on {self.sample_size:,} points, "
            f"{space_text(self.metric, self.space)}\n"
            f"  no structure  {self.mean:.3f}  (95% stay under {self.high:.3f})\n"
            f"  this data     {self.observed:.3f}\n{self._verdict()}"
        )

    def _verdict(self) -> str:
        if self.p_value <= LEVEL:
            return f"The data has more structure than chance gives (p = {self.p_value:.3f})."
        return f"There is no evidence of more structure than chance gives (p = {self.p_value:.3f})."

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def make_baseline(trials: Trials, procedure: Procedure, problem: Problem) -> Baseline:
    """Sum up a procedure's trials, or raise the reason why it has no score on the data."""
    observed, drawn, size = trials
    if isinstance(observed, ValueError):
        raise ValueError(f"The clusterer has no score on {size:,} rows of X. {observed}")
    reached = np.count_nonzero(drawn >= observed - 1e-12, axis=1).max()
    return Baseline(
        observed=observed,
        mean=float(drawn.mean(axis=1).max()),
        high=float(np.quantile(drawn, 0.95, axis=1, method="higher").max()),
        p_value=float(1 + reached) / (1 + drawn.shape[1]),
        procedure=procedure.describe(problem.data),
        metric=str(problem.metric_name),
        n_draws=drawn.shape[1],
        sample_size=size,
        space=problem.space,
    )


def silhouette_baseline(
    X: Any,
    clusterer: Any,
    *,
    n_draws: int = DRAWS,
    sample_size: int = SAMPLE_SIZE,
    metric: Metric = "auto",
    metric_params: dict[str, Any] | None = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Baseline:
    """Find what a clusterer reaches on data of the same shape that has no clusters.

    Every clusterer finds clusters, and some positive average silhouette width, in any data. This
    runs it on X and on sets drawn from two references without clusters. See :ref:`baseline`.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Features. Distances alone, sparse data and objects have no baseline.
    clusterer : estimator, int or range
        It is cloned and fitted to each set. A number stands for k-means, or under other metrics
        for a k-means-like partition. Of a pipeline, the last step is run on what the others make
        of X. With a range or a search, each set takes its best.
    n_draws : int, default=39
        The number of sets from each reference.
    sample_size : int, default=1000
        Use this many rows of X, if it has more.
    metric : str or callable, default="auto"
        Any metric in :ref:`inputs`. "auto" is that of a search's scorer, or the clusterer's own,
        or else Euclidean.
    metric_params : dict, default=None
        Parameters of the metric.
    sample_weight : array-like of shape (n_samples,), default=None
        Counts of rows, or relative weights. Rows are sampled by it. See :ref:`weights`.
    random_state : int, RandomState instance or None, default=0
        Picks the sample and the sets, and seeds a clusterer that has no seed.
    n_jobs : int, default=None
        The number of threads. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    Baseline
        The ASW with and without structure, and a p-value.

    See Also
    --------
    assess_clustering : Adds the best clustering found and a proved ceiling.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_silbound import silhouette_baseline
    >>> baseline = silhouette_baseline(load_iris().data, 2)
    >>> round(baseline.observed, 2), baseline.p_value
    (0.68, 0.025)
    """
    n_draws, size = check_count("n_draws", n_draws, 1), check_count("sample_size", sample_size, 3)
    is_estimator = hasattr(clusterer, "fit")
    read = read_space if is_estimator else read_clustering
    reading = read(
        X,
        clusterer if is_estimator else None,
        metric=metric,
        metric_params=metric_params,
        sample_weight=sample_weight,
        random_state=random_state,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    procedure = procedure_of(reading) if is_estimator else Procedure(check_n_clusters(clusterer))
    context = reading.context
    X = reading.rows
    problem = context.problem
    if reason := why_no_baseline(problem.data):
        raise ValueError(f"There is no baseline, as {reason}. Pass dense features.")
    [trials] = run_trials(
        problem.used, X, [procedure], n_draws, size, context.seed, context.workers, context.budget
    )
    return make_baseline(trials, procedure, problem)
