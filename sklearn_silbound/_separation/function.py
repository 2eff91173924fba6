"""`cluster_separation`, and the same for a context."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_scalar

from .._adapters.reading import read_clustering
from .._core.context import Context
from .._core.discrete import FEW_VALUES
from .._core.threads import single_blas
from .._core.types import Ints, Metric
from .centres import SURROUNDING, Cells, Levels, dense
from .cloud import Cloud, cloud_of
from .contact import spread_sample
from .gaps import Finding
from .hidden import hidden_side
from .pairs import DISCRETE, SEPARATED, Decision, decide_pairs
from .prism import BINS
from .result import Pair, Separation

#: A rough time for one number of one row in one test, from which the workers are chosen.
_SECONDS_PER_ENTRY = 1e-9
#: Below this many entries, tests are mostly Python, and threads would only wait for each other.
_LEAST_SHARED_ENTRIES = 2_000_000
#: What one test holds for each row.
_BYTES_PER_ROW = 32
#: A plot shows the line from -0.5 to 1.5, and joins so many bins into one.
_JOINED_BINS = 5
#: The default level of the test.
ALPHA = 0.01
#: One value of a column is a spike if it holds this share of so many points beside a gap.
_SPIKE = 0.5
_INSPECTED = 200
#: Spikes are looked for beside so many of the closest gaps.
_MOST_GAPS = 100


def cluster_separation(
    X: Any,
    labels: Any,
    *,
    alpha: float = ALPHA,
    metric: Metric = "auto",
    metric_params: dict[str, Any] | None = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Separation:
    """Tell which clusters are separated by a gap, and which touch.

    For each pair of neighbouring clusters, it looks for a valley in the density of points along the
    line between them. It also looks for a gap inside each cluster. See :doc:`/clusters`.

    Parameters
    ----------
    X : array-like or sparse matrix
        Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
    labels : array-like of shape (n_samples,), clusterer, pipeline or fitted search
        Each point's cluster, with negative labels for noise. Noise counts in the density. An
        estimator is read as the scorers read it, after fitting a clone if it is unfitted.
    alpha : float, default=0.01
        The level of the test, up to 0.1: about the chance that one cloud is said to have a gap.
    metric : str or callable, default="auto"
        Any metric in :ref:`inputs`. "auto" is the clusterer's own, or else Euclidean.
    metric_params : dict, default=None
        Parameters of the metric.
    sample_weight : array-like of shape (n_samples,), default=None
        Counts of rows, or relative weights. They shape the density. See :ref:`weights`.
    random_state : int, RandomState instance or None, default=0
        Picks the rows that guide the search for gaps. The tests themselves count all rows.
    n_jobs : int, default=None
        The number of workers. -1 uses all cores.
    verbose : bool, default=False
        Show progress bars.

    Returns
    -------
    Separation
        The groups of clusters that gaps separate, and the test of each pair.

    See Also
    --------
    assess_clustering : Adds whether a better clustering exists, and how much is left to gain.

    References
    ----------
    A. Prékopa (1973). On logarithmic concave measures and functions. Acta Scientiarum
    Mathematicarum 34, 335-343.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_silbound import cluster_separation
    >>> X, species = load_iris(return_X_y=True)
    >>> cluster_separation(X, species).groups
    ((0,), (1, 2))
    """
    check_scalar(alpha, "alpha", Real, min_val=0, max_val=0.1, include_boundaries="right")
    if math.isnan(alpha):
        raise ValueError("alpha is NaN. Pass a level, such as 0.01.")
    reading = read_clustering(
        X,
        labels,
        metric=metric,
        metric_params=metric_params,
        sample_weight=sample_weight,
        random_state=random_state,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    return _separation_of(reading.context, True, alpha)


def separate(context: Context, hidden_gaps: bool = True) -> Separation:
    """Test the context's clustering at the default level."""
    # Other stages will visit all pairs, and a user's function must see none of them twice.
    if callable(context.problem.data.metric) and context.problem.clustering.n_clusters:
        context.keep_slow_distances()
    return _separation_of(context, hidden_gaps, ALPHA)


@single_blas()
def _separation_of(context: Context, hidden_gaps: bool, alpha: float) -> Separation:
    problem = context.problem
    clustering = problem.clustering
    names = clustering.names.tolist()
    pairs: list[Pair] = []
    halves = {}
    spikes = []
    is_one_point = False
    group_of = np.zeros(0, np.intp)
    if names:
        cells = Cells(cloud_of(context), len(names), Levels.of(alpha))
        cloud = cells.cloud
        decision = decide_pairs(cells, partial(_for_each, context))
        pairs = _pairs_of(decision, cells, problem.columns)
        group_of = decision.group_of_cluster
        is_one_point = cloud.is_one_point
        sides = _hidden_sides(context, cells) if hidden_gaps else {}
        for cluster, side in sides.items():
            halves[cluster] = np.sort(cloud.rows[np.isin(cloud.point_of_row, side)])
        spikes = [_named(j, problem.columns) for j in _spikes_of(cells, decision, sides)]

    groups: dict[int, list] = {}
    for name, group in zip(names, group_of.tolist(), strict=True):
        groups.setdefault(group, []).append(name)
    return Separation(
        groups=tuple(map(tuple, groups.values())),
        labels=problem.spread(group_of[clustering.codes], fill=-1),
        splits=tuple(names[cluster] for cluster in halves),
        cluster_sizes=tuple(clustering.sizes.tolist()),
        coverage=clustering.coverage,
        metric=problem.metric_name,
        space=problem.space,
        _n_rows=problem.used.n,
        _note=problem.note,
        _is_one_point=is_one_point,
        _pairs=tuple(
            replace(one, cluster=names[one.cluster], neighbor=names[one.neighbor]) for one in pairs
        ),
        _group_sizes=tuple(np.bincount(group_of, clustering.sizes).tolist()),
        _spikes=tuple(spikes),
        _halves={names[cluster]: rows for cluster, rows in halves.items()},
    )


def _pairs_of(decision: Decision, cells: Cells, columns: Sequence[Any] | None) -> list[Pair]:
    """Return what a result keeps of each pair, with the clusters still by their numbers."""
    pairs = []
    for (a, b), status in decision.statuses.items():
        finding = decision.findings.get((a, b))
        if finding is None:
            pairs.append(Pair(a, b, status))
            continue
        valley = finding.valley
        pairs.append(
            Pair(
                cluster=a,
                neighbor=b,
                status=status,
                valley=valley.ratio,
                p_value=valley.p_value,
                window=(valley.start, valley.stop),
                density=_density_of(finding),
            )
        )
    if cells.cloud.sources is None:
        return pairs
    return [_with_feature(pair, cells, columns) for pair in pairs]


def _density_of(finding: Finding) -> np.ndarray:
    """Return the shares of the prism's weight in the bins of a plot."""
    shown = finding.profile.weights[BINS // 2 : -BINS // 2].reshape(-1, _JOINED_BINS).sum(axis=1)
    return shown / (shown.sum() or 1)


def _with_feature(pair: Pair, cells: Cells, columns: Sequence[Any] | None) -> Pair:
    """Add the column that carries most of the squared distance between the two centres."""
    first, second = dense(cells.cluster_means[[pair.cluster, pair.neighbor]])
    assert cells.cloud.sources is not None
    offsets = first - second
    squares = np.bincount(cells.cloud.sources, offsets**2)
    if not squares.any():
        return replace(pair, feature_share=math.nan)
    column = int(squares.argmax())
    if pair.status == DISCRETE:  # The column must be one of the variable that parts them.
        is_part = cells.cloud.variables == cells.cloud.largest_step(offsets).variable
        column = int(np.bincount(cells.cloud.sources, offsets**2 * is_part).argmax())
    share = float(squares[column] / squares.sum())
    return replace(pair, feature=_named(column, columns), feature_share=share)


def _named(column: int, columns: Sequence[Any] | None) -> Any:
    return column if columns is None else columns[column]


def _hidden_sides(context: Context, cells: Cells) -> dict[int, Ints]:
    """Return, for each cluster that hides a gap, the points on its smaller side."""
    sides = _for_each(context, cells, hidden_side, range(cells.n_cells))
    clusters = zip(cells.clusters.tolist(), sides, strict=True)
    return {cluster: side for cluster, side in clusters if side is not None}


def _spikes_of(cells: Cells, decision: Decision, hidden_sides: dict[int, Ints]) -> list[int]:
    """Return the columns whose spikes of equal values lie beside the gaps that were found."""
    cloud = cells.cloud
    if cloud.sources is None or cloud.mixing is not None or sparse.issparse(cloud.points):
        return []
    groups = decision.group_of_cluster
    gaps = [
        (cells.points_of(a), cells.points_of(b))
        for (a, b), status in decision.statuses.items()
        if status == SEPARATED and groups[a] != groups[b]
    ][:_MOST_GAPS]
    for cluster, side in hidden_sides.items():
        gaps.append((side, np.setdiff1d(cells.points_of(cluster), side, assume_unique=True)))
    spikes = (_spike_between(cloud, *sides) for sides in gaps)
    return sorted({int(cloud.sources[column]) for column in spikes if column is not None})


def _spike_between(cloud: Cloud, *sides: Ints) -> int | None:
    """Return the column that most parts two sides, if one has a spike and the other a spread."""
    first, second = (cloud.points[spread_sample(side, _INSPECTED)] for side in sides)
    column = int(np.abs(first.mean(axis=0) - second.mean(axis=0)).argmax())
    counts = [np.unique(side[:, column], return_counts=True)[1] for side in (first, second)]
    spike, spread = sorted(counts, key=lambda own: -own.max() / own.sum())
    return column if spike.max() >= _SPIKE * spike.sum() and len(spread) > FEW_VALUES else None


def _for_each(context: Context, cells: Cells, test: Callable, items: Sequence[Any]) -> list:
    """Run a test on each item, in threads, which share the points."""
    points = cells.cloud.points
    entries = points.size * min(SURROUNDING / max(cells.n_cells, 1), 1)
    seconds = 0.0
    if entries >= _LEAST_SHARED_ENTRIES:
        seconds = entries * len(items) * _SECONDS_PER_ENTRY
    workers = context.workers.here.for_job(seconds, _BYTES_PER_ROW * points.shape[0], threaded=True)
    return workers.map(test, cells, items)
