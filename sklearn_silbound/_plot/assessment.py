"""The figures of an assessment on one axis."""

import textwrap
from typing import TYPE_CHECKING, Any, Self

from .._assess.wording import figures_of, title_of
from .style import CHANCE, COLOURS, INK, LITERAL, SHADE, axes_for

if TYPE_CHECKING:
    from .._assess.assessment import Assessment


class AssessmentDisplay:
    """A clustering between chance and the ceiling. :meth:`Assessment.plot` makes one.

    Parameters
    ----------
    assessment : Assessment
        The result of :func:`assess_clustering`.

    Attributes
    ----------
    markers_ : dict of matplotlib Line2D
        The mark of each figure, by its name.
    chance_ : matplotlib patch or None
        What 95% of the data without structure stay under.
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
        figures, ax = figures_of(self.assessment), axes_for(ax, (7.4, 2.9))
        self.ax_, self.figure_, self.markers_, self.chance_ = ax, ax.figure, {}, None
        values = [figure.high or figure.value for figure in figures] + [
            figure.value for figure in figures
        ]
        margin = 0.16 * max(max(values) - min(0, *values), 0.1)
        left, right = min(0, min(values) - margin / 4), max(values) + margin
        self.unreachable_ = ax.axvspan(figures[-1].value, right, color=SHADE, linewidth=0)
        self._write("Unreachable", right, "right")
        for row, (name, value, _, high) in enumerate(figures):
            if high is not None:
                self.chance_ = ax.axvspan(left, high, color=CHANCE, linewidth=0)
                self._write("Within chance (95%)", left, "left")
            style = {"color": COLOURS[0] if name == "this clustering" else INK}
            [self.markers_[name]] = ax.plot([value], [row], "o", **style)
            ax.annotate(
                f"{value:.3f}", (value, row), (7, 0), textcoords="offset points", va="center"
            )
        ax.set_yticks(range(len(figures)), [figure.name for figure in figures])
        ax.tick_params(axis="y", length=0)
        ax.set(
            xlim=(left, right),
            ylim=(len(figures) - 0.5, -1),
            xlabel="Average silhouette width (ASW)",
        )
        title = [*textwrap.wrap(title_of(self.assessment), 80), f"Ceiling for {figures[-1].note}"]
        ax.set_title("\n".join(title), loc="left", fontsize="medium", **LITERAL)
        return self

    def _write(self, text: str, x: float, side: str) -> None:
        self.ax_.text(x, -0.7, f" {text} ", ha=side, va="center", fontsize="small", color=INK)
