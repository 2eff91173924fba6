"""A clustering's silhouettes beside its ceilings."""

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._core.distances import Scale
from .._core.text import (
    ceiling_text,
    clusters_text,
    cuts_off_outliers,
    family_text,
    outlier_text,
    share_text,
    space_text,
)
from .._core.types import Floats, Ints
from .._core.validation import Clustering, Problem, check_labels, check_weights
from .._stored import Result
from .measure import Scores, ratio_to_ceiling
from .widths import Widths

if TYPE_CHECKING:
    from pandas import DataFrame

    from .._baseline import Baseline

#: A silhouette this near 0 is not negative, and an ASW this near a ceiling meets it.
_ROUNDING = 1e-12
_MET = 1e-9


def _no_values() -> Any:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class PointDetails(Result):
    """What a report's tables need of each row. None stands for what is not there, or not known."""

    #: The mean distances to the own and to the neighbouring cluster, and the code of the latter.
    a: Floats | None = None
    b: Floats | None = None
    neighbors: Ints | None = None
    weights: Floats | None = None
    #: The index of the caller's frame.
    index: Any = None
    #: If only some rows were scored: the weight that each row represents in its cluster.
    stand_for: Floats | None = None
    #: The levels of labels that came as an ordered categorical.
    order: tuple | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class SilhouetteReport(Result):
    """What a clustering reached, and what no clustering can pass. Print it for a summary.

    Negative labels are noise. Noise scores 0, and the ceilings cover the clusterings of the other
    points. Ceilings other than `bound_m` hold under the constraints of the call that made the
    report.

    Attributes
    ----------
    asw : float
        The average silhouette width of all points: `clustered_asw` times `coverage`.
    clustered_asw : float
        That of the points that are not noise.
    macro_asw : float
        The mean of the cluster means, times `coverage`.
    bound : float
        The ceiling for any number of clusters.
    ratio : float
        ``asw / bound``, or NaN if the ceiling is 0.
    bound_k : float
        The ceiling for at most `n_clusters` clusters. In a verdict it is the proved ceiling, for
        exactly that many and within its limits on sizes.
    gap : float
        The shortfall ``1 - clustered_asw / bound_k``: the most by which this clustering can fall
        short of the best such one.
    bound_m : float
        The ceiling for clusters of at least `min_cluster_size` points.
    metric : str
        The name of the metric.
    space : str or None
        The steps of a pipeline after which the distances were measured, if there were any.
    n_clusters : int
        The number of clusters.
    n_groups : int or None
        In a comparison, the number of groups of clusters that are separated by gaps.
    cluster_sizes : tuple
        Their sizes, in the order of their labels.
    min_cluster_size : int or float
        The smallest of those.
    required_size : int or float
        The minimum size that the call asked for.
    coverage : float
        The share of points that are not noise.
    negative_share : float
        The share of all points with a negative silhouette.
    labels, samples, sample_bounds : ndarray of shape (n_samples,)
        Each point's label, silhouette and ceiling. They are read-only.
    name : str or None
        In a comparison, the name of the run.
    params : dict
        In a comparison, the parameters that were set for this run.
    estimator : estimator or None
        In a comparison, the fitted clone.
    fit_time : float
        In a comparison, the seconds that the fit took. NaN without a fit.
    baseline : Baseline or None
        In a comparison with ``baseline=True``, what this run reaches without structure.
    reason : str or None
        In a comparison, why the run has no score. Its figures are then NaN.

    See Also
    --------
    silhouette_report : Makes a report.
    compare_clusterings : Makes one for each run.
    """

    asw: float = math.nan
    clustered_asw: float = math.nan
    macro_asw: float = math.nan
    bound: float = math.nan
    ratio: float = math.nan
    bound_k: float = math.nan
    gap: float = math.nan
    bound_m: float = math.nan
    metric: str | None = None
    space: str | None = None
    n_clusters: int = 0
    n_groups: int | None = None
    cluster_sizes: tuple[float, ...] = ()
    min_cluster_size: float = 0
    required_size: float = 1
    coverage: float = math.nan
    negative_share: float = math.nan
    labels: NDArray[Any] = field(default_factory=_no_values, repr=False)
    samples: Floats = field(default_factory=_no_values, repr=False)
    sample_bounds: Floats = field(default_factory=_no_values, repr=False)
    name: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    estimator: Any = field(default=None, repr=False)
    fit_time: float = math.nan
    reason: str | None = None
    baseline: "Baseline | None" = field(default=None, repr=False)
    #: In a comparison: `bound_k` for each k from 2 to the largest of any run.
    _bounds_by_k: Floats | None = field(default=None, repr=False)
    #: In a comparison: the labels of the clusters that a recommendation joins into each group.
    _groups: tuple[tuple[Any, ...], ...] = field(default=(), repr=False)
    #: In a comparison: the size of each of the `n_groups` groups.
    _group_sizes: tuple[float, ...] = field(default=(), repr=False)
    #: In a comparison: whether only a discrete variable parts some pair of its clusters.
    _has_steps: bool = field(default=False, repr=False)
    _points: PointDetails = field(default=PointDetails(), repr=False)
    #: Whether `bound_k` is a verdict's, which covers no clustering with fewer clusters.
    _exactly_k: bool = field(default=False, repr=False)
    #: The greatest size of a cluster that a verdict's `bound_k` covers.
    _max_size: float | None = field(default=None, repr=False)
    #: A sentence on the fit that made the clustering.
    _note: str | None = field(default=None, repr=False)
    #: In a comparison with ``baseline=True``: why this run has none.
    _no_baseline: str | None = field(default=None, repr=False)

    def points(self) -> "DataFrame":
        """Tabulate the points. Sort by "silhouette" to see the doubtful ones. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            With the index of X, or else that of the labels: `cluster`; `neighbor`, the nearest
            other cluster; `a` and `b`, the mean distances to those two in the data's units;
            `silhouette`; and `bound`, the point's ceiling. Noise has no neighbour, a or b. In a
            verdict on large data, the table holds only the rows that were scored.
        """
        import pandas as pd

        clustering = self._clustering()
        unknown = np.full(len(self.labels), np.nan)
        neighbors = (
            np.full(len(unknown), -1) if self._points.neighbors is None else self._points.neighbors
        )
        names = clustering.names
        if (neighbors < 0).any():
            names = pd.array(names)  # Whole labels then stay whole beside missing ones.
        columns = {
            "cluster": self.labels,
            "neighbor": pd.api.extensions.take(names, neighbors, allow_fill=True),
            "a": unknown if self._points.a is None else self._points.a,
            "b": unknown if self._points.b is None else self._points.b,
            "silhouette": self.samples,
            "bound": self.sample_bounds,
        }
        table = pd.DataFrame(columns, self._points.index, copy=True)
        return table[~np.isnan(self.samples)]

    def clusters(self) -> "DataFrame":
        """Tabulate the clusters, without the noise. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            Indexed by label: `size`; the mean `silhouette`; the `negative_share` of its points;
            their commonest `neighbor`; and `medoid`, the index in X of the point with the least
            total distance to the rest.
        """
        import pandas as pd

        clustering = self._clustering()
        is_scored = ~np.isnan(self.samples[clustering.rows])
        rows = clustering.rows[is_scored]
        codes = clustering.codes[is_scored]
        weights = self._mean_weights()[rows]
        totals = np.bincount(codes, weights)
        columns: dict[str, Any] = {
            "size": clustering.sizes,
            "silhouette": np.bincount(codes, weights * self.samples[rows]) / totals,
            "negative_share": np.bincount(codes, weights * _negative(self.samples[rows])) / totals,
            "neighbor": None,
            "medoid": None,
        }
        if (
            self._points.a is not None and self._points.neighbors is not None
        ):  # Stored format 1 has neither.
            votes = pd.Series(weights).groupby([codes, self._points.neighbors[rows]]).sum()
            commonest = [other for _, other in votes.groupby(level=0).idxmax()]
            columns["neighbor"] = clustering.names[commonest]
            to_mates = pd.Series(self._points.a[rows] * clustering.mates()[is_scored])
            medoids = rows[to_mates.groupby(codes).idxmin()]
            columns["medoid"] = (
                medoids if self._points.index is None else list(self._points.index[medoids])
            )
        return pd.DataFrame(columns, pd.Index(clustering.names, name="cluster"))

    def _mean_weights(self) -> Floats:
        """Return each row's weight in a mean of silhouettes."""
        if self._points.stand_for is not None:
            return self._points.stand_for
        return check_weights(self._points.weights, len(self.labels)).values

    @property
    def _n_rows(self) -> int | None:
        """The number of clustered rows, if weights may make that of the points another."""
        return None if self._points.weights is None else self._clustering().weights.n

    @property
    def _n_scored(self) -> int | None:
        """The number of rows that were scored, if the means are estimates from them."""
        return (
            None
            if self._points.stand_for is None
            else int(np.count_nonzero(self._points.stand_for))
        )

    def _clustering(self) -> Clustering:
        if self.reason is not None:
            raise ValueError(f"This run was not scored. {self.reason}")
        weights = check_weights(self._points.weights, len(self.labels))
        return check_labels(self.labels, weights, order=self._points.order)

    def __str__(self) -> str:
        title = "" if self.name is None else f"{self.name}: "
        if self.reason is not None:
            return f"{title}not scored. {self.reason}"
        sizes = self.cluster_sizes
        estimated = f", as estimated from {self._n_scored:,} rows" if self._n_scored else ""
        lines = [
            f"{title}{clusters_text(sizes, self._n_rows)}, {space_text(self.metric, self.space)}",
            f"They reach an average silhouette width (ASW) of {self.clustered_asw:.3f}{estimated}.",
            *self._ceiling_sentences(),
        ]
        if self.coverage < 1:
            lines.append(
                f"Noise makes up {share_text(1 - self.coverage, sizes)}. With it at 0, the ASW of "
                f"all points is {self.asw:.3f}."
            )
        if cuts_off_outliers(sizes):
            lines.append(f"This clustering {outlier_text(sizes)}, which can flatter the ASW.")
        if self.negative_share:
            lines.append(
                f"For {share_text(self.negative_share, sizes)}, another cluster is on average "
                "nearer than their own."
            )
        return "\n".join(filter(None, [*lines, self._note]))

    def _ceiling_sentences(self) -> list[str]:
        if math.isnan(self.bound_k):
            return []
        points = "the clustered points" if self.coverage < 1 else "these points"
        counts = f"{'exactly' if self._exactly_k else 'at most'} {self.n_clusters}"
        family = family_text(counts, self.required_size, self.cluster_sizes, self._max_size)
        limit = f"No clustering of {points} into {family} can pass {ceiling_text(self.bound_k)}."
        if self.coverage == 1 and self.asw >= self.bound_k - _MET:
            return [
                limit,
                "This clustering meets that ceiling, so it is proved optimal among them.",
            ]
        return [limit, "That ceiling is a limit, not a target: none of them need come near it."]


def _negative(samples: Floats) -> Any:
    return samples < -_ROUNDING


def make_report(scores: Scores, certified: float = math.inf) -> SilhouetteReport:
    """Report on a measured clustering, perhaps under a certified ceiling for all that are allowed.

    Ceilings must come from `measure_all`. If none were measured, they are NaN.
    """
    report = report_on_widths(scores.problem, scores.widths, scores.scale)
    if scores.found_ceilings is None:
        return report
    ceilings = scores.ceilings
    bound = min(ceilings.bound(), certified)
    bound_k = min(ceilings.bound(report.n_clusters), certified)
    return replace(
        report,
        bound=bound,
        ratio=ratio_to_ceiling(report.asw, bound),
        bound_k=bound_k,
        gap=1 - ratio_to_ceiling(report.clustered_asw, bound_k),
        bound_m=ceilings.by_min_size[report.min_cluster_size],
        sample_bounds=scores.problem.spread(ceilings.points),
    )


def report_on_widths(
    problem: Problem, widths: Widths, scale: Scale, stand_for: Floats | None = None
) -> SilhouetteReport:
    """Report on the members' silhouettes, without ceilings.

    If only some were scored, the others are NaN, and `stand_for` holds the weight that each
    member represents in its cluster.
    """
    clustering = problem.clustering
    weights = clustering.weights.values if stand_for is None else stand_for
    totals = np.bincount(clustering.codes, weights * np.nan_to_num(widths.width))
    total_weight = clustering.sizes.sum()
    clustered_asw = float(totals.sum() / total_weight)
    negative_share = float(weights[_negative(widths.width)].sum() / total_weight)
    return SilhouetteReport(
        asw=clustered_asw * clustering.coverage,
        clustered_asw=clustered_asw,
        macro_asw=float((totals / clustering.sizes).mean()) * clustering.coverage,
        metric=problem.metric_name,
        space=problem.space,
        n_clusters=clustering.n_clusters,
        cluster_sizes=tuple(clustering.sizes.tolist()),
        min_cluster_size=clustering.smallest,
        required_size=problem.constraints.min_size,
        coverage=clustering.coverage,
        negative_share=negative_share * clustering.coverage,
        labels=clustering.labels,
        samples=problem.spread(widths.width),
        sample_bounds=np.full(problem.data.n, np.nan),
        _note=problem.note,
        _points=PointDetails(
            a=problem.spread(scale.to_data_units(widths.a), np.nan),
            b=problem.spread(scale.to_data_units(widths.b), np.nan),
            neighbors=problem.spread(widths.neighbor, -1),
            weights=problem.data.weights.given,
            index=problem.row_names,
            stand_for=None if stand_for is None else problem.spread(stand_for),
            order=clustering.order,
        ),
    )
