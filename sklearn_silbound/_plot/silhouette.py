"""The classic silhouette plot, with each point's ceiling behind its bar."""

from typing import Any, Self

import numpy as np

from .._adapters.reading import Reader
from .._core.context import Context, make_context
from .._core.text import ceiling_text, count_text
from .._core.types import Floats, Ints, Metric
from .._core.validation import check_labels, check_weights, declared_order, members_by_cluster
from .._scores.measure import measure_clustering
from .._stored import Stored
from .bands import MANY_CLUSTERS, Slots, draw_band, name_bands, pick_bars, stack, stack_by_size
from .style import COLOURS, INK, LITERAL, add_legend, axes_for

#: More names of points than this cannot be read.
_MOST_NAMES = 300
_INCHES_PER_NAME = 0.105
_INCHES_PER_CLUSTER = 0.17


class SilhouetteDisplay(Stored):
    """Sorted silhouettes for each cluster, each in front of its point's ceiling.

    Make one with :meth:`from_estimator` or :meth:`from_labels`. More than 25 clusters are sorted
    by their mean silhouettes, and only the best and the worst are named.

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
        The silhouettes and the ceilings of each cluster, from the top down.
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
    #: The levels of labels that came as an ordered categorical.
    _order: tuple | None = None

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
        self._order = declared_order(labels)
        self.point_names = _check_names(point_names, len(self.samples))
        members = clustering.rows
        self.asw = clustering.weights.mean(self.samples[members]) * clustering.coverage
        if bound is None:
            bound = clustering.weights.mean(self.sample_bounds[members])
        self.bound = bound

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
        reading = reader.read(
            estimator,
            X,
            sample_weight,
            min_cluster_size=min_cluster_size,
            max_clusters=max_clusters,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        return cls._from_context(reading.context, point_names).plot(ax)

    @classmethod
    def _from_context(cls, context: Context, point_names: Any) -> Self:
        problem = context.problem
        point_names = _check_names(point_names, problem.data.n)
        scores = measure_clustering(context, with_ceilings=True)
        display = cls(
            samples=problem.spread(scores.widths.width),
            sample_bounds=problem.spread(scores.ceilings.points),
            labels=problem.clustering.labels,
            bound=scores.ceilings.bound(),
            point_names=point_names,
            sample_weight=problem.data.weights.given,
        )
        display._order = problem.clustering.order
        return display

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
        clustering = check_labels(self.labels, weights, order=self._order)
        members = clustering.rows
        means = np.bincount(clustering.codes, clustering.weights.values * self.samples[members])
        means = means / clustering.sizes
        is_many = clustering.n_clusters > MANY_CLUSTERS
        # The clusters from the top down, and the points of each from its highest silhouette down.
        clusters = np.argsort(-means, kind="stable") if is_many else np.arange(len(means))
        by_cluster = members_by_cluster(clustering.codes, clustering.n_clusters)
        bands = [members[by_cluster[cluster]] for cluster in clusters]
        bands = [rows[np.argsort(-self.samples[rows], kind="stable")] for rows in bands]
        self.order_ = np.concatenate(bands)

        noise = clustering.sizes.sum() * (1 / clustering.coverage - 1)
        slots = self._lay_out(ax, bands, clustering.sizes[clusters], noise)
        self._draw_bands(bands, slots, weights.values)
        texts = [f"{clustering.names[c]} ({count_text(clustering.sizes[c])})" for c in clusters]
        if is_many:
            texts = [f"{text}: {means[c]:.2f}" for text, c in zip(texts, clusters, strict=True)]
        self.noise_band_ = None
        if noise:
            texts.append(f"noise ({count_text(round(noise, 6))})")
            [self.noise_band_] = self.ax_.barh(
                slots.middles[-1],
                width=0.02,
                height=slots.heights[-1],
                left=-0.01,
                color=(INK, 0.6),
            )
        axis = self._name_points(bands, slots)
        name_bands(self.ax_, axis, slots, texts, only_ends=is_many)
        axis.set_label_text("Best and worst clusters (size): mean" if is_many else "Cluster (size)")

        self.asw_line_ = self.ax_.axvline(self.asw, color=INK, linestyle="--", linewidth=1.2)
        self.bound_line_ = self.ax_.axvline(self.bound, color=INK, linewidth=1.2)
        is_singleton = np.bincount(clustering.codes, clustering.mates()) == 0
        self._add_legend(slots.middles[np.flatnonzero(is_singleton[clusters])], clustering.coverage)
        return self

    def _lay_out(self, ax: Any, bands: list[Ints], sizes: Floats, noise: float) -> Slots:
        """Set the axes up, with a slot for each cluster and a last one for any noise."""
        if self.point_names is None:
            # The band of the noise is narrowed to no more than the clusters take.
            slots = stack_by_size(np.append(sizes, min(noise, sizes.sum())) if noise else sizes)
            inches = _INCHES_PER_CLUSTER * min(len(bands), MANY_CLUSTERS)
        else:
            heights = [len(rows) for rows in bands] + ([2] if noise else [])
            slots = stack(np.array(heights, float), gap=1)
            inches = _INCHES_PER_NAME * slots.end
        self.ax_ = axes_for(ax, (6.4, max(4.4, 1.2 + inches)))
        self.figure_ = self.ax_.figure
        self.ax_.axvline(0, color=INK, linewidth=0.6)
        self.ax_.set_xlim(min(-0.1, self.samples.min() - 0.05), 1.005)
        self.ax_.set_ylim(slots.end, 0)
        self.ax_.set_xlabel("Silhouette width")
        return slots

    def _draw_bands(self, bands: list[Ints], slots: Slots, weights: Floats) -> None:
        self.bands_ = []
        self.ceilings_ = []
        colours = COLOURS if len(bands) <= len(COLOURS) else COLOURS[:2]
        if self.point_names is not None:  # Each name needs the same room.
            weights = np.ones(len(weights))
        for slot, rows in enumerate(bands):
            shown, edges = pick_bars(rows, weights[rows], len(self.order_))
            colour = colours[slot % len(colours)]
            ceilings = self.sample_bounds[shown]
            self.ceilings_.append(draw_band(self.ax_, ceilings, edges, slots, slot, (colour, 0.22)))
            self.bands_.append(draw_band(self.ax_, self.samples[shown], edges, slots, slot, colour))

    def _name_points(self, bands: list[Ints], slots: Slots) -> Any:
        """Write any names of points on the left. Return the axis that is free for the clusters."""
        if self.point_names is None:
            return self.ax_.yaxis
        places = [
            middle + np.arange(len(rows)) - (len(rows) - 1) / 2
            for rows, middle in zip(bands, slots.middles, strict=False)
        ]
        names = self.point_names[self.order_]
        self.ax_.set_yticks(np.concatenate(places), names, fontsize=7, **LITERAL)
        self.ax_.tick_params(axis="y", length=0)
        return self.ax_.secondary_yaxis("right").yaxis

    def _add_legend(self, singletons: Floats, coverage: float) -> None:
        entries = [
            (self.asw_line_, f"ASW {self.asw:.3f}"),
            (self.bound_line_, f"Ceiling {ceiling_text(self.bound)}"),
            (self.ceilings_[0], "Each point's ceiling"),
        ]
        if len(singletons):
            [marks] = self.ax_.plot(
                np.zeros(len(singletons)), singletons, "D", color=INK, markersize=4
            )
            entries.append((marks, "Singleton, scores 0"))
        if coverage < 1:
            entries.append((self.noise_band_, f"Noise, scores 0: {1 - coverage:.1%}"))
        add_legend(self.ax_, entries, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)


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
