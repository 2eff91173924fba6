"""Fit many clusterers and score them all in one space."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from sklearn.utils import get_tags

from ._adapters.fitting import unfitted_copy
from ._adapters.labels import fit_labels
from ._adapters.metrics import refuse_similarities, takes_distances
from ._adapters.steps import is_frozen, steps_of
from ._base.types import Floats, Metric
from ._comparison import Comparison
from ._distances import Distances, prepare
from ._engine.memory import available_memory, full_matrix
from ._engine.sweep import check_sweepable
from ._engine.workers import Workers, get_workers, progress
from ._measure.scores import measure_all
from ._report import SilhouetteReport, make_report
from ._validation import Data, Problem, UnscorableError, as_matrix, check_count, check_problem


@dataclass
class _Run:
    """One row of a comparison, on its way to a report."""

    name: str
    estimator: Any = None
    asked_k: int = 0
    problem: Problem | None = None
    fit_time: float = float("nan")
    reason: str | None = None


def compare_clusterings(
    X: Any,
    runs: Mapping[Any, Any],
    *,
    n_clusters: int | Iterable[int] | None = None,
    metric: Metric = "euclidean",
    metric_params: dict[str, Any] | None = None,
    min_cluster_size: int = 1,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Comparison:
    """Fit several clusterers over a range of k, and score every run against the ceilings.

    All runs are scored in the space and metric of X, and share the distance work. A run that
    fails or cannot be scored keeps its row, with NaN and the reason.

    Parameters
    ----------
    X : array-like or sparse matrix
        Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
    runs : dict
        Maps a name to an estimator, a pipeline or an array of labels. Estimators are cloned. One
        with ``metric="precomputed"`` is given the distance matrix, which is built once.
    n_clusters : int or iterable of int, default=None
        Fit each estimator once for each of these values of its ``n_clusters``, or of a mixture's
        ``n_components``. With None, or with neither parameter, it is fitted once as it is.
    metric : str or callable, default="euclidean"
        Any metric of :func:`sklearn.metrics.pairwise_distances`.
    metric_params : dict, default=None
        Parameters of the metric.
    min_cluster_size : int, default=1
        Use the ceilings for this minimum size. A run with a smaller cluster is not scored.
    n_jobs : int, default=None
        The number of workers for distances and scores. Fits run one after another.
    verbose : bool, default=False
        Show progress bars.

    Returns
    -------
    Comparison
        One :class:`SilhouetteReport` for each run and k.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_silbound import compare_clusterings
    >>> X, y = load_iris(return_X_y=True)
    >>> runs = {"k-means": KMeans(n_init=10, random_state=0), "species": y}
    >>> best = compare_clusterings(X, runs, n_clusters=range(2, 5)).best
    >>> best.name, best.n_clusters, round(best.asw, 3)
    ('k-means', 2, 0.681)
    """
    if not (isinstance(runs, Mapping) and runs):
        raise TypeError(
            "runs must be a dict that maps at least one name to an estimator or labels."
        )
    workers = get_workers(n_jobs, verbose)
    problem = check_problem(X, metric, metric_params, min_cluster_size=min_cluster_size)
    data = problem.data
    check_sweepable(data.n)
    ks = _check_ks(n_clusters)
    rows = [row for name, run in runs.items() for row in _plan(str(name), run, ks, problem)]
    to_fit = [row for row in rows if row.estimator is not None]
    matrix = None
    if any(_wants_matrix(row.estimator) for row in to_fit):
        matrix = _distance_matrix(data, workers)
        data = Data(matrix, "precomputed", {}, data.n)
    for row in progress(to_fit, verbose, "Fitting"):
        if _wants_matrix(row.estimator):
            _fit(row, matrix, problem)
        else:  # A pipeline may pick columns by name. KMedoids cannot index a data frame.
            _fit(
                row, X if len(steps_of(row.estimator)) > 1 else as_matrix(X, metric, {})[0], problem
            )
    return Comparison(_score(rows, prepare(data), workers))


def _check_ks(n_clusters: Any) -> list[int]:
    if n_clusters is None:
        return []
    values = [n_clusters] if isinstance(n_clusters, Integral | float) else list(n_clusters)
    if not values:
        raise ValueError("n_clusters is empty. Pass None to fit each estimator as it is.")
    return [check_count("Each value of n_clusters", k, 1) for k in values]


def _plan(name: str, run: Any, ks: list[int], problem: Problem) -> list[_Run]:
    if not hasattr(run, "fit"):
        try:
            return [_Run(name, problem=problem.labelled(run))]
        except ValueError as error:
            raise ValueError(f"Run {name!r}: {error}") from None
    template = unfitted_copy(run)
    clusterer = steps_of(template)[-1]
    refuse_similarities(clusterer)
    if problem.data.precomputed and not _wants_matrix(template):
        raise ValueError(
            f"Run {name!r} needs features, but X is a distance matrix. Give it "
            "metric='precomputed', or pass its labels instead."
        )
    params = clusterer.get_params(deep=False)
    knob = next((key for key in ("n_clusters", "n_components") if key in params), None)
    if (
        not ks
        or knob is None
        or is_frozen(template)
        or params.get("distance_threshold") is not None
    ):
        return [_Run(name, template)]
    rows = [_Run(name, unfitted_copy(template), k) for k in ks]
    for row in rows:
        steps_of(row.estimator)[-1].set_params(**{knob: row.asked_k})
    return rows


def _wants_matrix(estimator: Any) -> bool:
    *transformers, clusterer = steps_of(estimator)
    return takes_distances(clusterer) and all(get_tags(t).input_tags.pairwise for t in transformers)


def _distance_matrix(data: Data, workers: Workers) -> Floats:
    X = data.X
    if data.precomputed and X.ndim == 2 and X.dtype in ("float32", "float64") and X.min() >= 0:
        return X  # Anything else, negative rounding included, some clusterers would refuse.
    needed, available = 8 * data.n**2, available_memory()
    if needed > available:
        raise ValueError(
            f"An estimator with metric='precomputed' needs the {data.n:,} x {data.n:,} distance "
            f"matrix, which takes {needed / 1e9:,.1f} GB of memory, but {available / 1e9:,.1f} GB "
            "is available. Leave that run out, or compare on a sample."
        )
    distances = prepare(data)
    matrix = full_matrix(distances, workers)
    return distances.scale.to_data_units(matrix, out=matrix)


def _fit(row: _Run, X: Any, problem: Problem) -> None:
    start = time.perf_counter()
    try:
        row.problem = problem.labelled(fit_labels(row.estimator, X))
    except ValueError as error:
        row.reason = str(error)
    row.fit_time = time.perf_counter() - start


def _score(rows: list[_Run], distances: Distances, workers: Workers) -> list[SilhouetteReport]:
    admitted = []
    for row in rows:
        try:
            if row.problem is not None:
                admitted.append(row.problem.admitted())
        except UnscorableError as error:
            row.reason = str(error)
    scored = map(make_report, measure_all(admitted, distances, workers))
    return [
        replace(
            next(scored) if row.reason is None else _unscored(row),
            name=row.name,
            estimator=row.estimator,
            fit_time=row.fit_time,
        )
        for row in rows
    ]


def _unscored(row: _Run) -> SilhouetteReport:
    if row.problem is None:
        return SilhouetteReport(n_clusters=row.asked_k, reason=row.reason)
    sizes = row.problem.clustering.sizes
    return SilhouetteReport(
        n_clusters=len(sizes),
        min_cluster_size=int(sizes.min()) if len(sizes) else 0,
        labels=row.problem.clustering.labels,
        reason=row.reason,
    )
