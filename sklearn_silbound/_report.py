"""A clustering's silhouettes beside its ceilings."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._base.types import Floats
from ._measure.scores import Scores, ratio_to_ceiling


def _no_values() -> Floats:
    return np.empty(0)


@dataclass(frozen=True, eq=False, kw_only=True)
class SilhouetteReport:
    """What a clustering reached, and what no clustering can pass. Print it for a summary.

    Negative labels are noise. Noise scores 0, and the ceilings are those of the other points.
    Ceilings other than `bound_m` hold under the constraints of the call that made the report.

    Attributes
    ----------
    asw : float
        The average silhouette width: that of the clustered points, times `coverage`.
    macro_asw : float
        The mean of the cluster means, times `coverage`.
    bound : float
        The ceiling.
    ratio : float
        ``asw / bound``, or NaN if the ceiling is 0.
    bound_k : float
        The ceiling for at most `n_clusters` clusters.
    gap : float
        ``1 - asw / bound_k``: the largest relative error beside the best such clustering.
    bound_m : float
        The ceiling for clusters of at least `min_cluster_size` points.
    n_clusters : int
        The number of clusters.
    min_cluster_size : int
        The size of the smallest one.
    required_size : int
        The minimum size that the call asked for.
    coverage : float
        The share of points that are not noise.
    negative_share : float
        The share of all points with a negative silhouette.
    labels, samples, sample_bounds : ndarray of shape (n_samples,)
        Each point's label, silhouette and ceiling. They are read-only.
    name : str or None
        In a comparison, the name of the run.
    estimator : estimator or None
        In a comparison, the fitted clone.
    fit_time : float
        In a comparison, the seconds that the fit took. NaN without a fit.
    reason : str or None
        In a comparison, why the run has no score. Its figures are then NaN.
    """

    asw: float = math.nan
    macro_asw: float = math.nan
    bound: float = math.nan
    ratio: float = math.nan
    bound_k: float = math.nan
    gap: float = math.nan
    bound_m: float = math.nan
    n_clusters: int = 0
    min_cluster_size: float = 0
    required_size: float = 1
    coverage: float = math.nan
    negative_share: float = math.nan
    labels: NDArray[Any] = field(default_factory=_no_values, repr=False)
    samples: Floats = field(default_factory=_no_values, repr=False)
    sample_bounds: Floats = field(default_factory=_no_values, repr=False)
    name: str | None = None
    estimator: Any = field(default=None, repr=False)
    fit_time: float = math.nan
    reason: str | None = None

    def __post_init__(self) -> None:
        for values in (self.labels, self.samples, self.sample_bounds):
            values.flags.writeable = False

    def __str__(self) -> str:
        title = "" if self.name is None else f"{self.name}: "
        if self.reason is not None:
            return f"{title}not scored. {self.reason}"
        noisy = self.coverage < 1
        family = f"at most {self.n_clusters} clusters"
        if self.required_size > 1:
            family += f" of {self.required_size} points or more"
        lines = [
            f"{title}{self.n_clusters} clusters reach an average silhouette width (ASW) of "
            f"{self.asw:.3f}.",
            f"No clustering of {'the clustered points' if noisy else 'these points'} into "
            f"{family} can pass {self.bound_k:.3f}.",
        ]
        if noisy:
            lines.insert(1, f"{1 - self.coverage:.1%} of the points are noise and score 0.")
        if not noisy and self.asw >= self.bound_k - 1e-9:
            lines.append("This clustering meets that ceiling, so it is proved optimal among them.")
        else:
            lines.append("That ceiling is a limit, not a target: none of them need come near it.")
        if self.negative_share:
            lines.append(
                f"{self.negative_share:.1%} of the points are on average nearer to another "
                "cluster than to their own."
            )
        return "\n".join(lines)


def make_report(scores: Scores) -> SilhouetteReport:
    """Report on a clustering that `measure_all` has measured."""
    problem, ceilings, width = scores.problem, scores.ceilings, scores.widths.width
    clustering, asw = problem.clustering, scores.asw
    bound, bound_k = ceilings.bound(), ceilings.bound(clustering.n_clusters)
    return SilhouetteReport(
        asw=asw,
        macro_asw=scores.macro_asw,
        bound=bound,
        ratio=ratio_to_ceiling(asw, bound),
        bound_k=bound_k,
        gap=1 - ratio_to_ceiling(asw, bound_k),
        bound_m=ceilings.by_min_size[clustering.smallest],
        n_clusters=clustering.n_clusters,
        min_cluster_size=clustering.smallest,
        required_size=problem.constraints.min_size,
        coverage=clustering.coverage,
        negative_share=scores.with_noise(
            float(np.average(width < -1e-12, weights=clustering.weights))
        ),
        labels=clustering.labels,
        samples=problem.spread(width),
        sample_bounds=problem.spread(ceilings.points),
    )
