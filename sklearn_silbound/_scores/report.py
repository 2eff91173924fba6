"""A clustering's silhouettes beside its ceilings."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._core.text import clusters_text, family_text, outlier_text, space_text
from .._core.types import Floats, Ints
from .._core.validation import Clustering, check_labels, check_weights
from .._stored import Result
from .measure import Scores, ratio_to_ceiling

if TYPE_CHECKING:
    from pandas import DataFrame

    from .._baseline import Baseline


def _no_values() -> Any:
    return np.empty(0)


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
        The ceiling for at most `n_clusters` clusters.
    gap : float
        ``1 - clustered_asw / bound_k``: the largest relative error beside the best such
        clustering.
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
    SilhouetteBound.evaluate : Makes a report.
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
    #: For the tables: each point's a, b and neighbouring cluster, its weight and its name.
    _a: Floats | None = field(default=None, repr=False)
    _b: Floats | None = field(default=None, repr=False)
    _neighbors: Ints | None = field(default=None, repr=False)
    _weights: Floats | None = field(default=None, repr=False)
    _index: Any = field(default=None, repr=False)

    def points(self) -> "DataFrame":
        """Tabulate the points. Sort by "silhouette" to see the doubtful ones. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            With the index of X: `cluster`; `neighbor`, the nearest other cluster; `a` and `b`,
            the mean distances to those two in the data's units; `silhouette`; and `bound`, the
            point's ceiling. Noise has no neighbour, a or b.
        """
        import pandas as pd

        clustering, unknown = self._clustering(), np.full(len(self.labels), np.nan)
        codes = np.full(len(unknown), -1) if self._neighbors is None else self._neighbors
        names = pd.array(clustering.names) if (codes < 0).any() else clustering.names
        columns = {
            "cluster": self.labels,
            "neighbor": pd.api.extensions.take(names, codes, allow_fill=True),
            "a": unknown if self._a is None else self._a,
            "b": unknown if self._b is None else self._b,
            "silhouette": self.samples,
            "bound": self.sample_bounds,
        }
        return pd.DataFrame(columns, self._index, copy=True)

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
        codes, sizes, names = clustering.codes, clustering.sizes, clustering.names
        rows = np.arange(len(self.labels)) if clustering.members is None else clustering.members
        weights = clustering.weights.values
        columns = {
            "size": sizes,
            "silhouette": np.bincount(codes, weights * self.samples[rows]) / sizes,
            "negative_share": np.bincount(codes, weights * _negative(self.samples[rows])) / sizes,
            "neighbor": None,
            "medoid": None,
        }
        if self._a is not None and self._neighbors is not None:
            votes = pd.Series(weights).groupby([codes, self._neighbors[rows]]).sum()
            columns["neighbor"] = names[[other for _, other in votes.groupby(level=0).idxmax()]]
            medoids = rows[pd.Series(self._a[rows] * clustering.mates()).groupby(codes).idxmin()]
            columns["medoid"] = medoids if self._index is None else list(self._index[medoids])
        return pd.DataFrame(columns, pd.Index(names, name="cluster"))

    def _clustering(self) -> Clustering:
        if self.reason is not None:
            raise ValueError(f"This run was not scored. {self.reason}")
        return check_labels(self.labels, check_weights(self._weights, len(self.labels)))

    def __str__(self) -> str:
        title = "" if self.name is None else f"{self.name}: "
        if self.reason is not None:
            return f"{title}not scored. {self.reason}"
        noisy = self.coverage < 1
        family = family_text(f"at most {self.n_clusters}", self.required_size)
        lines = [
            f"{title}{clusters_text(self.cluster_sizes)}, {space_text(self.metric)}",
            f"They reach an average silhouette width (ASW) of {self.clustered_asw:.3f}.",
            f"No clustering of {'the clustered points' if noisy else 'these points'} into "
            f"{family} can pass {self.bound_k:.3f}.",
        ]
        if not noisy and self.asw >= self.bound_k - 1e-9:
            lines.append("This clustering meets that ceiling, so it is proved optimal among them.")
        else:
            lines.append("That ceiling is a limit, not a target: none of them need come near it.")
        if noisy:
            lines.append(
                f"{1 - self.coverage:.1%} of the points are noise. With them at 0, the ASW of all "
                f"points is {self.asw:.3f}."
            )
        if flaw := outlier_text(self.cluster_sizes):
            lines.append(f"This clustering {flaw}, which can flatter the ASW.")
        if self.negative_share:
            lines.append(
                f"{self.negative_share:.1%} of the points are on average nearer to another "
                "cluster than to their own."
            )
        return "\n".join(lines)


def _negative(samples: Floats) -> Any:
    return samples < -1e-12


def make_report(scores: Scores, certified: float = math.inf) -> SilhouetteReport:
    """Report on a clustering that `measure_all` has measured, perhaps under a certified ceiling."""
    problem, ceilings, widths = scores.problem, scores.ceilings, scores.widths
    clustering, clustered_asw = problem.clustering, scores.mean_width()
    bound, bound_k = (min(ceilings.bound(k), certified) for k in (None, clustering.n_clusters))
    negative = clustering.weights.mean(_negative(widths.width))
    return SilhouetteReport(
        asw=scores.asw,
        clustered_asw=clustered_asw,
        macro_asw=scores.macro_asw,
        bound=bound,
        ratio=ratio_to_ceiling(scores.asw, bound),
        bound_k=bound_k,
        gap=1 - ratio_to_ceiling(clustered_asw, bound_k),
        bound_m=ceilings.by_min_size[clustering.smallest],
        metric=problem.metric_name,
        space=problem.space,
        n_clusters=clustering.n_clusters,
        cluster_sizes=tuple(clustering.sizes.tolist()),
        min_cluster_size=clustering.smallest,
        required_size=problem.constraints.min_size,
        coverage=clustering.coverage,
        negative_share=scores.with_noise(float(negative)),
        labels=clustering.labels,
        samples=problem.spread(widths.width),
        sample_bounds=problem.spread(ceilings.points),
        _a=problem.spread(scores.scale.to_data_units(widths.a), np.nan),
        _b=problem.spread(scores.scale.to_data_units(widths.b), np.nan),
        _neighbors=problem.spread(widths.neighbor, -1),
        _weights=problem.data.weights.given,
        _index=problem.row_names,
    )
