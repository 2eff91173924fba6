"""A verdict's figures, over the silhouettes of each group of clusters."""

import textwrap
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._assess.wording import Figure, verdict_of
from .._core.text import count_text
from .._core.types import Ints
from .._core.validation import members_by_cluster
from .._stored import Stored
from .bands import MANY_CLUSTERS, Slots, draw_band, name_bands, pick_bars, stack_by_size
from .style import COLOURS, INK, LITERAL, SHADE, axes_for

if TYPE_CHECKING:
    from .._assess.assessment import Assessment

#: Each figure's line is this share of the height of the bands.
_LINE_HEIGHT = 0.09
_TITLE_WIDTH = 85


class AssessmentDisplay(Stored):
    """A clustering under its ceiling. :meth:`Assessment.plot` makes one.

    The three figures stand above the sorted silhouettes of each cluster, on the same axis. Clusters
    of one group share a colour and lie together, and a line parts groups that a gap separates.

    Parameters
    ----------
    assessment : Assessment
        The result of :func:`assess_clustering`.

    Attributes
    ----------
    markers_ : dict of matplotlib Line2D
        The mark of each figure, by its name.
    bands_ : list of matplotlib StepPatch
        The silhouettes of each cluster, from the top down.
    chance_ : None
        A verdict has no baseline to shade.
    unreachable_ : matplotlib patch
        The region beyond the ceiling.
    ax_ : matplotlib Axes
        The axes.
    figure_ : matplotlib Figure
        The figure.

    See Also
    --------
    SilhouetteDisplay : The silhouettes of the single points.
    """

    chance_ = None

    def __init__(self, assessment: "Assessment") -> None:
        self.assessment = assessment

    def plot(self, ax: Any = None) -> Self:
        """Draw the plot.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        AssessmentDisplay
            The display.
        """
        title, figures, _ = verdict_of(self.assessment)
        self.ax_ = axes_for(ax, (7.4, 6))
        self.figure_ = self.ax_.figure
        slots = self._draw_clusters()
        line_height = _LINE_HEIGHT * slots.end
        top = -line_height * (len(figures) + 1)
        lowest = min(np.nanmin(self.assessment.report.samples), figures[0].value, 0)
        highest = max(np.nanmax(self.assessment.report.samples), figures[-1].value)
        self.ax_.set_xlim(lowest - 0.05, highest + 0.35 * (highest - lowest) + 0.05)
        # The room on the right is for the figures' names. No silhouette passes 1.
        left, right = self.ax_.get_xlim()
        self.ax_.set_xticks(
            [tick for tick in self.ax_.get_xticks() if left <= tick < min(right, 1.01)]
        )
        self.ax_.set_ylim(slots.end, top)
        self._draw_figures(figures, line_height)
        self._shade(figures[-1].value, top, line_height)
        self.ax_.set_xlabel("Silhouette width")
        lines = [*textwrap.wrap(title, _TITLE_WIDTH), f"Ceiling for {figures[-1].note}"]
        self.ax_.set_title("\n".join(lines), loc="left", fontsize="medium", **LITERAL)
        return self

    def _draw_clusters(self) -> Slots:
        report = self.assessment.report
        clustering = report._clustering()
        weights = report._mean_weights()
        members = clustering.rows
        bands = []
        for positions in members_by_cluster(clustering.codes, clustering.n_clusters):
            rows = members[positions]
            rows = rows[weights[rows] > 0]  # On large data, only some were scored.
            bands.append(rows[np.argsort(-report.samples[rows], kind="stable")])
        means = np.array(
            [np.average(report.samples[rows], weights=weights[rows]) for rows in bands]
        )

        # The best group comes first, and within each group the best cluster.
        groups = self._groups(clustering.names.tolist())
        totals = np.bincount(groups, clustering.sizes * means)
        group_means = totals / np.bincount(groups, clustering.sizes)
        order = np.lexsort((-means, groups, -group_means[groups]))
        starts_group = np.diff(groups[order], prepend=-1) != 0
        colours = (np.cumsum(starts_group) - 1) % len(COLOURS)

        slots = stack_by_size(clustering.sizes[order])
        n_points = sum(map(len, bands))
        self.bands_ = []
        for slot, cluster in enumerate(order):
            shown, edges = pick_bars(bands[cluster], weights[bands[cluster]], n_points)
            colour = COLOURS[colours[slot]]
            self.bands_.append(
                draw_band(self.ax_, report.samples[shown], edges, slots, slot, colour)
            )
        is_many = clustering.n_clusters > MANY_CLUSTERS
        if not is_many:
            tops = slots.middles - slots.heights / 2
            for top in tops[starts_group] - tops[0]:
                self.ax_.axhline(top, color=INK, linewidth=0.4)
        texts = [f"{clustering.names[c]} ({count_text(clustering.sizes[c])})" for c in order]
        name_bands(self.ax_, self.ax_.yaxis, slots, texts, only_ends=is_many)
        self.ax_.set_ylabel("Cluster (size), coloured by group")
        return slots

    def _groups(self, names: list[Any]) -> Ints:
        separation = self.assessment.separation
        if separation is None:
            return np.zeros(len(names), np.intp)
        group_of = {name: group for group, own in enumerate(separation.groups) for name in own}
        return np.array([group_of[name] for name in names])

    def _draw_figures(self, figures: list[Figure], line_height: float) -> None:
        self.markers_ = {}
        for line, figure in enumerate(figures):
            height = line_height * (line + 0.4 - len(figures))
            [self.markers_[figure.name]] = self.ax_.plot([figure.value], [height], "o", color=INK)
            style = {"textcoords": "offset points", "va": "center", "fontsize": "small"}
            self.ax_.annotate(
                f"{figure.name} {figure.text}", (figure.value, height), (7, 0), **style
            )
        self.ax_.axvline(self.assessment.report.clustered_asw, color=INK, linestyle="--", lw=0.8)

    def _shade(self, ceiling: float, top: float, line_height: float) -> None:
        """Shade the figures' part only. A single point can pass what limits the average."""
        _, right = self.ax_.get_xlim()
        bottom = self.ax_.get_ylim()[0]
        span = {"ymin": bottom / (bottom - top), "linewidth": 0, "zorder": 0}
        style = {"va": "center", "fontsize": "small", "color": INK}
        height = top + line_height / 2
        self.unreachable_ = self.ax_.axvspan(ceiling, right, color=SHADE, **span)
        where = "" if self.assessment.rows is None else " in the sample"
        self.ax_.text(right, height, f"Unreachable{where} ", ha="right", **style)
