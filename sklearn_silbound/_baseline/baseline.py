"""What the same way of clustering reaches where there are no clusters."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._adapters.labels import note_on_weights
from .._adapters.reading import read_clustering, read_space
from .._core.text import points_text, space_text
from .._core.types import Floats, Metric
from .._core.validation import Problem, check_count, check_n_clusters
from .._stored import Result
from .subsample import NoBaselineError, Subsample
from .trials import Procedure, Trial, null_scores, procedure_of, small_fits

#: With the data as one more, that is 40 sets, so one draw may pass the data at p = 0.05.
DRAWS = 39
#: More rows than this are sampled.
SAMPLE_SIZE = 1000
#: A p-value up to this counts as evidence.
LEVEL = 0.05
#: ASWs that differ by less are equal.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Baseline(Result):
    """The average silhouette width (ASW) that chance gives. Print it for a summary.

    :func:`silhouette_baseline` makes it, from simulated single clouds. They come from up to three
    null models, and `mean`, `high` and `p_value` are each the largest of any model.

    Attributes
    ----------
    observed : float
        The ASW of the procedure on X, or on the sample of X. Noise scores 0. For labels that were
        given, it is their own ASW.
    mean : float
        The procedure's mean ASW on single clouds of that size.
    high : float
        The ASW that 95% of those stay under.
    p_value : float
        The share of those sets, with X among them, that reach `observed`. It is at least
        ``1 / (n_draws + 1)``. It is NaN for labels that were given, since the method that made
        them was not run on the clouds.
    procedure : str
        What was run.
    metric : str
        The metric's name.
    n_draws : int
        The number of sets from each null model.
    sample_size : int
        The rows in each set.
    space : str or None
        The steps of a pipeline that made the rows, if any did.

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
    #: The number of rows that the sample was drawn from, if it does not hold them all.
    _population: int | None = field(default=None, repr=False)
    #: The sample's total weight, if it has weights. It is an int if they are counts.
    _weight: float | None = field(default=None, repr=False)
    #: A sentence on the fits.
    _note: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        subject = "these labels" if math.isnan(self.p_value) else "this data"
        lines = [
            f"{self.procedure} on {self._rows_text()}, {space_text(self.metric, self.space)}",
            f"  no structure  {self.mean:.3f}  (95% stay under {self.high:.3f})",
            f"  {subject:<12}  {self.observed:.3f}",
            self._sentence(),
        ]
        return "\n".join(filter(None, [*lines, self._note]))

    def _rows_text(self) -> str:
        rows = f"{self.sample_size:,} rows"
        if self._population is not None:
            by_weight = "" if self._weight is None else " by weight"
            return f"{rows} drawn{by_weight} from {self._population:,}"
        if self._weight is None:
            return points_text(self.sample_size)
        if isinstance(self._weight, float):
            return f"{rows} of {points_text(self._weight)}"
        return f"{points_text(self._weight)} in {rows}"

    def _sentence(self) -> str:
        clouds = "simulated single clouds of the same shape"
        if math.isnan(self.p_value):
            higher = "higher" if self.observed > self.high else "no higher"
            return (
                f"These labels score {higher} than {self.procedure} can on {clouds}. Their own "
                "method was not run there, so there is no p-value."
            )
        if self.p_value <= LEVEL:
            return f"It scores higher here than on {clouds} (p = {self.p_value:.3f})."
        return f"It does not score clearly higher here than on {clouds} (p = {self.p_value:.3f})."

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def make_baseline(
    observed: float,
    scores: Floats,
    procedure: Procedure,
    subsample: Subsample,
    problem: Problem,
    is_given: bool = False,
) -> Baseline:
    """Sum up a procedure's ASWs as [null model, draw]. Labels that were given get no p-value."""
    # A pipeline that takes logarithms, for example, fails on the negative values of the box.
    is_usable = np.isnan(scores).mean(axis=1) <= 0.5
    if not is_usable.any():
        raise NoBaselineError("the clusterer or the metric fails on simulated rows")
    scores = np.sort(np.nan_to_num(scores[is_usable]), axis=1)
    n_draws = scores.shape[1]
    n_reached = np.count_nonzero(scores >= observed - _ROUNDING, axis=1).max()
    # The ASW to beat is that of the draw above which the p-value is at most LEVEL.
    rank_from_top = max(math.floor(LEVEL * (n_draws + 1)), 1)
    weights = subsample.data.weights
    first = procedure.candidates[0]
    return Baseline(
        observed=observed,
        mean=float(scores.mean(axis=1).max()),
        high=float(scores[:, -rank_from_top].max()),
        p_value=math.nan if is_given else float(1 + n_reached) / (1 + n_draws),
        procedure=procedure.describe(problem.data),
        metric=str(problem.metric_name),
        n_draws=n_draws,
        sample_size=subsample.data.n,
        space=problem.space,
        _population=subsample.population,
        _weight=None if weights.is_plain else weights.total,
        _note=None if isinstance(first, int) else note_on_weights(first, weights),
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

    Every clusterer finds clusters, and some positive average silhouette width (ASW), in any data.
    This runs it on X and on simulated single clouds, to show what its ASW is worth. To learn
    whether clusters are real, use :func:`cluster_separation`. See :ref:`baseline`.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Features. Distances alone, sparse data and objects have no baseline.
    clusterer : estimator, int or range
        It is cloned and fitted to each set. A number stands for k-means, or under other metrics
        for a k-means-like partition. Of a pipeline, the last step is run on what the others make
        of X. With a range or a search, each set takes its best.
    n_draws : int, default=39
        The number of sets from each of up to three null models, which are ways to simulate.
    sample_size : int, default=1000
        Use this many rows of X, if it has more.
    metric : str or callable, default="auto"
        Any metric in :ref:`inputs`. "auto" is that of a search's scorer, or the clusterer's own,
        or else Euclidean.
    metric_params : dict, default=None
        Parameters of the metric.
    sample_weight : array-like of shape (n_samples,), default=None
        Counts of rows, or relative weights. The sets carry them too. See :ref:`weights`.
    random_state : int, RandomState instance or None, default=0
        Picks the sample and the sets, and seeds a clusterer that has no seed.
    n_jobs : int, default=None
        The number of threads. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    Baseline
        The ASW on X and on the single clouds, and a p-value.

    See Also
    --------
    cluster_separation : Tells which clusters are separated by a gap.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_silbound import silhouette_baseline
    >>> baseline = silhouette_baseline(load_iris().data, 2)
    >>> round(baseline.observed, 2), baseline.p_value
    (0.68, 0.025)
    """
    n_draws = check_count("n_draws", n_draws, 1)
    sample_size = check_count("sample_size", sample_size, 3)
    settings: dict[str, Any] = {
        "metric": metric,
        "metric_params": metric_params,
        "sample_weight": sample_weight,
        "random_state": random_state,
        "n_jobs": n_jobs,
        "verbose": verbose,
    }
    if hasattr(clusterer, "fit"):
        reading = read_space(X, clusterer, **settings)
        procedure = procedure_of(reading)
    else:
        procedure = Procedure(list(check_n_clusters(clusterer)))
        reading = read_clustering(X, None, **settings)

    context = reading.context
    problem = context.problem
    with small_fits():
        subsample = Subsample(problem.used, reading.space.rows, sample_size, context.seed)
        try:
            observed = Trial(subsample, subsample.data, context.workers.serial).score(procedure)
        except ValueError as error:
            raise ValueError(
                f"The clusterer has no score on {subsample.data.n:,} rows of X. {error}"
            ) from None
        [scores] = null_scores(subsample, [procedure], n_draws, context.workers)
    return make_baseline(observed, scores, procedure, subsample, problem)
