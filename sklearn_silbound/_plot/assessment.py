"""A verdict's figures, over the silhouettes of each cluster."""

import math
import textwrap
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._assess.clusters import KINDS, ClusterRow, rows_of
from .._assess.wording import Figure, verdict_of
from .._core.text import count_text
from .._core.validation import members_by_cluster
from .._stored import Stored
from .bands import MANY_CLUSTERS, Slots, draw_band, pick_bars, stack
from .style import COLOURS, INK, LITERAL, SHADE, add_legend, axes_for

if TYPE_CHECKING:
    from .._assess.assessment import Assessment

#: Each figure's line is this share of the height of the bands.
_LINE_HEIGHT = 0.09
_TITLE_WIDTH = 75
_INCHES_PER_CLUSTER = 0.15
#: The room between two bands, each of which has a height of 1.
_BETWEEN_BANDS = 0.25
#: A figure's name is written to its left if it lies beyond this share of the axis.
_FAR_RIGHT = 0.65
_COLOUR_OF_KIND = dict(zip(KINDS, [COLOURS[i] for i in (0, 4, 1, 5, 0, 1)], strict=True))


class AssessmentDisplay(Stored):
    """A clustering under its ceiling. :meth:`Assessment.plot` makes one.

    The three figures stand above the sorted silhouettes of each cluster, on the same axis. A
    cluster's colour tells whether it is separated and whether it is stable. Clusters of one group
    lie together, and a line parts groups that a gap separates.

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
        title, _, figures, _ = verdict_of(self.assessment)
        rows = rows_of(self.assessment)
        self.ax_ = axes_for(ax, (7.4, 4.5 + _INCHES_PER_CLUSTER * min(len(rows), MANY_CLUSTERS)))
        self.figure_ = self.ax_.figure
        slots = self._draw_clusters(rows)
        line_height = _LINE_HEIGHT * slots.end
        top = -line_height * (len(figures) + 1)
        lowest = min(np.nanmin(self.assessment.report.samples), figures[0].value, 0)
        highest = max(np.nanmax(self.assessment.report.samples), figures[-1].value)
        self.ax_.set_xlim(max(lowest - 0.05, -1), min(highest + 0.25, 1))
        self.ax_.set_ylim(slots.end, top)
        self._draw_figures(figures, line_height)
        self._shade(figures[-1].value, top, line_height)
        self.ax_.set_xlabel("Silhouette width")
        lines = [*textwrap.wrap(title, _TITLE_WIDTH), f"Ceiling for {figures[-1].note}"]
        self.ax_.set_title("\n".join(lines), loc="left", fontsize="medium", **LITERAL)
        return self

    def _draw_clusters(self, rows: list[ClusterRow]) -> Slots:
        from matplotlib.patches import Patch

        report = self.assessment.report
        clustering = report._clustering()
        weights = report._mean_weights()
        bands = []
        for positions in members_by_cluster(clustering.codes, clustering.n_clusters):
            points = clustering.rows[positions]
            points = points[weights[points] > 0]  # On large data, only some were scored.
            bands.append(points[np.argsort(-report.samples[points], kind="stable")])

        # The best group comes first, and within each group the best cluster.
        means = np.array([row.silhouette for row in rows])
        groups = np.array([row.group or 0 for row in rows])
        totals = np.bincount(groups, clustering.sizes * means)
        group_means = totals / np.bincount(groups, clustering.sizes)
        order = np.lexsort((-means, groups, -group_means[groups]))

        # All bands have one height, so that each name stands beside its own.
        slots = stack(np.ones(len(rows)), _BETWEEN_BANDS)
        n_points = sum(map(len, bands))
        self.bands_ = []
        for slot, cluster in enumerate(order):
            shown, edges = pick_bars(bands[cluster], weights[bands[cluster]], n_points)
            colour = _COLOUR_OF_KIND[rows[cluster].kind]
            self.bands_.append(
                draw_band(self.ax_, report.samples[shown], edges, slots, slot, colour)
            )

        named = np.arange(0, len(rows), math.ceil(len(rows) / MANY_CLUSTERS))
        if len(named) == len(rows):
            for slot in np.flatnonzero(np.diff(groups[order], prepend=-1)).tolist():
                self.ax_.axhline(slots.middles[slot] - slots.middles[0], color=INK, linewidth=0.4)
        texts = [f"{rows[c].cluster} ({count_text(rows[c].size)})" for c in order[named]]
        self.ax_.set_yticks(slots.middles[named], texts, fontsize="small", **LITERAL)
        self.ax_.set_ylabel("Cluster (size)")
        if self.assessment.separation is not None:
            kinds = [kind for kind in KINDS if any(row.kind == kind for row in rows)]
            entries = [(Patch(color=_COLOUR_OF_KIND[kind]), KINDS[kind]) for kind in kinds]
            add_legend(self.ax_, entries, loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=2)
        return slots

    def _draw_figures(self, figures: list[Figure], line_height: float) -> None:
        self.markers_ = {}
        left, right = self.ax_.get_xlim()
        for line, figure in enumerate(figures):
            height = line_height * (line + 0.4 - len(figures))
            [self.markers_[figure.name]] = self.ax_.plot([figure.value], [height], "o", color=INK)
            style = {"textcoords": "offset points", "va": "center", "fontsize": "small"}
            side = -1 if figure.value > left + _FAR_RIGHT * (right - left) else 1
            style["ha"] = "left" if side > 0 else "right"
            text = f"{figure.name} {figure.text}"
            self.ax_.annotate(text, (figure.value, height), (7 * side, 0), **style)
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
