"""The classic silhouette plot, with each point's ceiling behind its bar."""

from typing import Any, Self

import numpy as np

from .._adapters.candidate import Reader
from .._core.context import Context, make_context
from .._core.text import count_text
from .._core.types import Floats, Ints, Metric
from .._core.validation import Clustering, check_labels, check_weights
from .._scores.measure import measure_clustering
from .style import COLOURS, INK, LITERAL, add_legend, axes_for

#: More bars than this cannot be told apart on paper, so evenly spaced ones stand for the rest.
_MOST_BARS = 2000
_MOST_NAMES = 300
_MOST_TICKS = 60


class SilhouetteDisplay:
    """Sorted silhouettes for each cluster, each in front of its point's ceiling.

    Make one with :meth:`from_estimator` or :meth:`from_labels`.

    Parameters
    ----------
    samples, sample_bounds : array-like of shape (n_samples,)
        Each point's silhouette and ceiling.
    labels : array-like of shape (n_samples,)
        Each point's cluster. Negative labels are noise.
    bound : float, default=None
        The ceiling on the average. None takes the mean ceiling of the clustered points.
    point_names : array-like of shape (n_samples,), default=None
        A name to write beside each bar, for up to 300 points.
    sample_weight : array-like of shape (n_samples,), default=None
        Counts of rows, or relative weights. A bar without a name is that thick.

    Attributes
    ----------
    asw : float
        The average silhouette width, with noise at 0.
    order_ : ndarray
        The clustered points, from the top bar down.
    bands_, ceilings_ : list of matplotlib StepPatch
        The silhouettes and the ceilings of each cluster.
    noise_band_ : matplotlib patch or None
        The band of the noise, which scores 0.
    asw_line_, bound_line_ : matplotlib Line2D
        The two vertical lines.
    ax_ : matplotlib Axes
        The axes.
    figure_ : matplotlib Figure
        The figure.

    See Also
    --------
    SilhouetteReport.points : The same figures as a table.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_silbound import SilhouetteDisplay
    >>> display = SilhouetteDisplay.from_labels(*load_iris(return_X_y=True))
    >>> round(display.asw, 3), len(display.bands_)
    (0.503, 3)
    """

    #: Stored format 1 has no weights.
    sample_weight: Any = None

    def __init__(
        self,
        *,
        samples: Any,
        sample_bounds: Any,
        labels: Any,
        bound: float | None = None,
        point_names: Any = None,
        sample_weight: Any = None,
    ) -> None:
        self.samples = np.asarray(samples, np.float64)
        self.sample_bounds = np.asarray(sample_bounds, np.float64)
        weights = check_weights(sample_weight, len(self.samples))
        self.sample_weight = weights.given
        clustering = check_labels(labels, weights)
        self.labels = clustering.labels
        self.point_names = _check_names(point_names, len(self.samples))
        members = _members(clustering)
        asw, mean_bound = (
            clustering.weights.mean(values[members])
            for values in (self.samples, self.sample_bounds)
        )
        self.asw, self.bound = asw * clustering.coverage, mean_bound if bound is None else bound

    @classmethod
    def from_labels(
        cls,
        X: Any,
        labels: Any,
        *,
        metric: Metric = "euclidean",
        metric_params: dict[str, Any] | None = None,
        min_cluster_size: float = 1,
        max_clusters: int | None = None,
        point_names: Any = None,
        sample_weight: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        ax: Any = None,
    ) -> Self:
        """Plot a clustering that is given by its labels.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, or distances if ``metric="precomputed"``. See :ref:`inputs`.
        labels : array-like of shape (n_samples,)
            Each point's cluster. Negative labels are noise.
        metric, metric_params, min_cluster_size, max_clusters, n_jobs, verbose
            As in :class:`SilhouetteBound`.
        point_names : array-like of shape (n_samples,), default=None
            A name to write beside each bar, for up to 300 points.
        sample_weight : array-like of shape (n_samples,), default=None
            Counts of rows, or relative weights. See :ref:`weights`.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        SilhouetteDisplay
            The display.
        """
        context = make_context(
            X,
            labels,
            metric=metric,
            metric_params=metric_params,
            sample_weight=sample_weight,
            min_cluster_size=min_cluster_size,
            max_clusters=max_clusters,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        return cls._from_context(context, point_names).plot(ax)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        *,
        metric: Metric = "auto",
        metric_params: dict[str, Any] | None = None,
        min_cluster_size: float = 1,
        max_clusters: int | None = None,
        labels: str = "auto",
        space: str = "clusterer",
        point_names: Any = None,
        sample_weight: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        ax: Any = None,
    ) -> Self:
        """Plot a fitted estimator's clustering of X.

        Parameters
        ----------
        estimator : estimator
            A fitted clusterer, or a pipeline that ends in one.
        X : array-like or sparse matrix
            The estimator's input.
        metric, metric_params, min_cluster_size, max_clusters, labels, space, n_jobs, verbose
            As in :class:`SilhouetteScorer`.
        point_names : array-like of shape (n_samples,), default=None
            A name to write beside each bar, for up to 300 points.
        sample_weight : array-like of shape (n_samples,), default=None
            Counts of rows, or relative weights. See :ref:`weights`.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        SilhouetteDisplay
            The display.
        """
        reader = Reader(metric, metric_params, labels, space)
        context = reader.read(
            estimator,
            X,
            sample_weight,
            min_cluster_size=min_cluster_size,
            max_clusters=max_clusters,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        return cls._from_context(context, point_names).plot(ax)

    @classmethod
    def _from_context(cls, context: Context, point_names: Any) -> Self:
        problem = context.problem
        point_names = _check_names(point_names, problem.data.n)
        scores = measure_clustering(context, with_ceilings=True)
        return cls(
            samples=problem.spread(scores.widths.width),
            sample_bounds=problem.spread(scores.ceilings.points),
            labels=problem.clustering.labels,
            bound=scores.ceilings.bound(),
            point_names=point_names,
            sample_weight=problem.data.weights.given,
        )

    def plot(self, ax: Any = None) -> Self:
        """Draw the plot.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure, as tall as the clusters and names need.

        Returns
        -------
        SilhouetteDisplay
            The display.
        """
        weights = check_weights(self.sample_weight, len(self.samples))
        clustering = check_labels(self.labels, weights)
        members, counts = _members(clustering), np.bincount(clustering.codes)
        self.order_ = members[np.lexsort((-self.samples[members], clustering.codes))]
        named, sizes, k = self.point_names is not None, clustering.sizes, len(counts)
        total, noise = sizes.sum(), sizes.sum() * (1 / clustering.coverage - 1)
        # The band of a very small cluster is widened, so that it shows and has room for its tick.
        # That of the noise is narrowed to no more than the clusters take.
        heights = np.append(counts, 2.0) if named else np.append(sizes, min(noise, total))
        heights = heights.clip(0 if named else 0.6 * total / max(k, 25))[: k + (noise > 0)]
        room = heights + (1 if named else total / (6 * max(k, 10)))
        middles = np.cumsum(room) - room / 2
        height = 0.105 * room.sum() if named else 0.17 * min(k, _MOST_TICKS)
        ax = self.ax_ = axes_for(ax, (6.4, max(4.4, 1.2 + height)))
        self.figure_, self.noise_band_ = ax.figure, None
        self._draw_bands(np.split(self.order_, np.cumsum(counts)[:-1]), middles, heights)
        if noise:
            [self.noise_band_] = ax.barh(
                middles[-1], 0.02, heights[-1], -0.01, color=INK, alpha=0.6
            )
        self._label_bars(clustering, counts, middles, noise)
        self.asw_line_ = ax.axvline(self.asw, color=INK, linestyle="--", linewidth=1.2)
        self.bound_line_ = ax.axvline(self.bound, color=INK, linewidth=1.2)
        ax.axvline(0, color=INK, linewidth=0.6)
        ax.set_xlim(min(-0.1, self.samples.min() - 0.05), 1.005)
        ax.set_ylim(room.sum(), 0)
        ax.set_xlabel("Silhouette width")
        self._add_legend(clustering, middles[:k])
        return self

    def _draw_bands(self, clusters: list[Ints], middles: Floats, heights: Floats) -> None:
        from matplotlib.patches import StepPatch

        def draw(values: Floats, edges: Floats, colour: Any) -> Any:
            patch = StepPatch(
                values, edges, orientation="horizontal", facecolor=colour, linewidth=0
            )
            return self.ax_.add_artist(patch)

        self.bands_, self.ceilings_ = [], []
        colours = COLOURS if len(clusters) <= len(COLOURS) else COLOURS[:2]
        for index, points in enumerate(clusters):
            size = len(points)
            bars = min(size, max(20, _MOST_BARS * size // len(self.order_)))
            even = self.sample_weight is None or self.point_names is not None
            ends = np.arange(1, size + 1) if even else self.sample_weight[points].cumsum()
            shown, shares = points, np.append(0, ends / ends[-1])
            if bars < size:
                shown = points[np.searchsorted(ends, np.linspace(0, ends[-1], bars))]
                shares = np.linspace(0, 1, bars + 1)
            edges = middles[index] + heights[index] * (shares - 0.5)
            colour = colours[index % len(colours)]
            self.ceilings_.append(draw(self.sample_bounds[shown], edges, (colour, 0.22)))
            self.bands_.append(draw(self.samples[shown], edges, colour))

    def _label_bars(
        self, clustering: Clustering, counts: Ints, middles: Floats, noise: float
    ) -> None:
        sizes, axis = clustering.sizes, self.ax_.yaxis
        if self.point_names is not None:
            tops = np.repeat(middles[: len(counts)] + counts / 2 - np.cumsum(counts), counts)
            places = tops + np.arange(counts.sum()) + 0.5
            axis.set_ticks(places, self.point_names[self.order_], fontsize=7, **LITERAL)
            axis.set_tick_params(length=0)
            axis = self.ax_.secondary_yaxis("right").yaxis
        inches = (
            self.ax_.get_position().height * self.ax_.get_figure().bbox.height / self.figure_.dpi
        )
        step = -(-len(sizes) // max(int(7 * inches), 1))
        ticks = list(zip(middles, clustering.names, sizes, strict=False))[::step]
        ticks += [(middles[-1], "noise", round(noise, 6))] * bool(noise)
        texts = [f"{name} ({count_text(size)})" for _, name, size in ticks]
        axis.set_ticks([tick[0] for tick in ticks], texts, fontsize="small", **LITERAL)
        axis.set_tick_params(length=0)
        axis.set_label_text("Cluster (size)")

    def _add_legend(self, clustering: Clustering, middles: Floats) -> None:
        entries = [
            (self.asw_line_, f"ASW {self.asw:.3f}"),
            (self.bound_line_, f"Ceiling {self.bound:.3f}"),
            (self.ceilings_[0], "Each point's ceiling"),
        ]
        alone = middles[np.bincount(clustering.codes, clustering.mates()) == 0]
        if len(alone):
            [marks] = self.ax_.plot(np.zeros(len(alone)), alone, "D", color=INK, markersize=4)
            entries.append((marks, "Singleton, scores 0"))
        if clustering.coverage < 1:
            entries.append((self.noise_band_, f"Noise, scores 0: {1 - clustering.coverage:.1%}"))
        add_legend(self.ax_, entries, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)


def _members(clustering: Clustering) -> Ints:
    return np.arange(len(clustering.labels)) if clustering.members is None else clustering.members


def _check_names(point_names: Any, n: int) -> Any:
    if point_names is None:
        return None
    names = np.array([str(name) for name in point_names])
    if len(names) != n or n > _MOST_NAMES:
        raise ValueError(
            f"point_names needs one name for each point, and at most {_MOST_NAMES} can be read. "
            f"Got {len(names)} names for {n} points."
        )
    return names
