"""The classic silhouette plot, with each point's ceiling behind its bar."""

from typing import Any, Self

import numpy as np

from .._adapters.candidate import Reader
from .._base.types import Floats, Ints, Metric
from .._engine.workers import Workers, get_workers
from .._measure.scores import measure_clustering
from .._validation import Clustering, Problem, check_labels, check_problem
from .style import COLOURS, INK, LITERAL, SHADE, add_legend, axes_for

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

    Attributes
    ----------
    asw : float
        The average silhouette width, with noise at 0.
    order_ : ndarray
        The clustered points, from the top bar down.
    bands_, ceilings_ : list of matplotlib StepPatch
        The silhouettes and the ceilings of each cluster.
    asw_line_, bound_line_ : matplotlib Line2D
        The two vertical lines.
    ax_ : matplotlib Axes
        The axes.
    figure_ : matplotlib Figure
        The figure.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_silbound import SilhouetteDisplay
    >>> display = SilhouetteDisplay.from_labels(*load_iris(return_X_y=True))
    >>> round(display.asw, 3), len(display.bands_)
    (0.503, 3)
    """

    def __init__(
        self,
        *,
        samples: Any,
        sample_bounds: Any,
        labels: Any,
        bound: float | None = None,
        point_names: Any = None,
    ) -> None:
        self.samples = np.asarray(samples, np.float64)
        self.sample_bounds = np.asarray(sample_bounds, np.float64)
        clustering = check_labels(labels, len(self.samples))
        self.labels = clustering.labels
        self.point_names = _check_names(point_names, len(self.samples))
        members = _members(clustering)
        self.asw = float(self.samples[members].sum() / len(self.samples))
        self.bound = float(self.sample_bounds[members].mean()) if bound is None else bound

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
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        SilhouetteDisplay
            The display.
        """
        limits: dict[str, Any] = {
            "min_cluster_size": min_cluster_size,
            "max_clusters": max_clusters,
        }
        problem = check_problem(X, metric, metric_params, labels=labels, **limits)
        return cls._from_problem(problem, point_names, get_workers(n_jobs, verbose)).plot(ax)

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
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        SilhouetteDisplay
            The display.
        """
        limits: dict[str, Any] = {
            "min_cluster_size": min_cluster_size,
            "max_clusters": max_clusters,
        }
        problem = Reader(metric, metric_params, labels, space).read(estimator, X, **limits)
        return cls._from_problem(problem, point_names, get_workers(n_jobs, verbose)).plot(ax)

    @classmethod
    def _from_problem(cls, problem: Problem, point_names: Any, workers: Workers) -> Self:
        point_names = _check_names(point_names, problem.data.n)
        scores = measure_clustering(problem, workers, with_ceilings=True)
        return cls(
            samples=problem.spread(scores.widths.width),
            sample_bounds=problem.spread(scores.ceilings.points),
            labels=problem.clustering.labels,
            bound=scores.ceilings.bound(),
            point_names=point_names,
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
        clustering = check_labels(self.labels)
        members, sizes = _members(clustering), clustering.sizes
        self.order_ = members[np.lexsort((-self.samples[members], clustering.codes))]
        named, n, k = self.point_names is not None, len(members), len(sizes)
        # The band of a very small cluster is widened, so that it shows and has room for its tick.
        heights = np.maximum(sizes, 1.0 if named else 0.6 * n / max(k, 25), dtype=np.float64)
        room = heights + (1 if named else n / (6 * max(k, 10)))
        middles = np.cumsum(room) - room / 2
        height = 0.105 * room.sum() if named else 0.17 * min(k, _MOST_TICKS)
        ax = self.ax_ = axes_for(ax, (6.4, max(4.4, 1.2 + height)))
        self.figure_ = ax.figure
        self._draw_bands(np.split(self.order_, np.cumsum(sizes)[:-1]), middles, heights)
        self._label_bars(clustering, middles)
        self.asw_line_ = ax.axvline(self.asw, color=INK, linestyle="--", linewidth=1.2)
        self.bound_line_ = ax.axvline(self.bound, color=INK, linewidth=1.2)
        ax.axvline(0, color=INK, linewidth=0.6)
        ax.set_xlim(min(-0.1, self.samples.min() - 0.05), 1.005)
        ax.set_ylim(room.sum(), 0)
        ax.set_xlabel("Silhouette width")
        self._add_legend(clustering, middles)
        return self

    def _draw_bands(self, clusters: list[Ints], middles: Floats, heights: Floats) -> None:
        from matplotlib.patches import StepPatch

        def draw(values: Floats, edges: Floats, colour: str) -> Any:
            patch = StepPatch(
                values, edges, orientation="horizontal", facecolor=colour, linewidth=0
            )
            return self.ax_.add_artist(patch)

        self.bands_, self.ceilings_ = [], []
        colours = COLOURS if len(clusters) <= len(COLOURS) else COLOURS[:2]
        for place, points in enumerate(clusters):
            size = len(points)
            bars = min(size, max(20, _MOST_BARS * size // len(self.order_)))
            shown = points[np.linspace(0, size - 1, bars).round().astype(np.intp)]
            edges = middles[place] + heights[place] * np.linspace(-0.5, 0.5, bars + 1)
            self.ceilings_.append(draw(self.sample_bounds[shown], edges, SHADE))
            self.bands_.append(draw(self.samples[shown], edges, colours[place % len(colours)]))

    def _label_bars(self, clustering: Clustering, middles: Floats) -> None:
        sizes, axis = clustering.sizes, self.ax_.yaxis
        if self.point_names is not None:
            tops = np.repeat(middles + sizes / 2 - np.cumsum(sizes), sizes)
            places = tops + np.arange(sizes.sum()) + 0.5
            axis.set_ticks(places, self.point_names[self.order_], fontsize=7, **LITERAL)
            axis.set_tick_params(length=0)
            axis = self.ax_.secondary_yaxis("right").yaxis
        step = -(-len(sizes) // _MOST_TICKS)
        texts = [f"{name} ({size:,})" for name, size in zip(clustering.names, sizes, strict=True)]
        axis.set_ticks(middles[::step], texts[::step], fontsize="small", **LITERAL)
        axis.set_tick_params(length=0)
        axis.set_label_text("Cluster (size)")

    def _add_legend(self, clustering: Clustering, middles: Floats) -> None:
        from matplotlib.patches import Patch

        entries = [
            (self.asw_line_, f"ASW {self.asw:.3f}"),
            (self.bound_line_, f"Ceiling {self.bound:.3f}"),
            (self.ceilings_[0], "Each point's ceiling"),
        ]
        alone = middles[clustering.sizes == 1]
        if len(alone):
            [marks] = self.ax_.plot(np.zeros(len(alone)), alone, "D", color=INK, markersize=4)
            entries.append((marks, "Singleton, scores 0"))
        if clustering.coverage < 1:
            entries.append(
                (Patch(visible=False), f"Noise, scores 0: {1 - clustering.coverage:.1%}")
            )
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
