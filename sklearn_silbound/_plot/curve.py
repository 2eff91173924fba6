"""The ASW against the number of clusters or a parameter, between chance and its ceilings."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any, Self

import numpy as np

from .._core.text import ceiling_text
from .._core.types import Floats
from .._scores.report import SilhouetteReport
from .._stored import Stored
from .series import read_comparison, read_search
from .style import CHANCE, COLOURS, INK, LITERAL, SHADE, add_legend, axes_for, lay_out_x_axis

_MARKERS = "os^Dv<>"
#: With more runs than this, their names would cover each other.
_MOST_NOTES = 16
#: A ceiling is shown if it is no farther above the curves than they are above the bottom.
_MOST_ROOM = 1.0
#: The room under a negative ASW, and that over the highest line as a share of the height.
_MARGIN = 0.03
_HEADROOM = 0.1
#: Ceilings that differ by less are one.
_SAME = 1e-9
#: The left, bottom, width and height of the panel of the groups, in those of the main axes.
_GROUPS_PANEL = (0, 1.05, 1, 0.3)
Entries = list[tuple[Any, str]]


class SilhouetteCurveDisplay(Stored):
    """One line of ASW against k for each algorithm, with the unreachable region shaded.

    Make one with :meth:`from_search` or :meth:`Comparison.plot`. Each array has one entry for
    each run. NaN is left out. A ceiling that is far above the lines is only named in a note, so
    that it does not flatten them.

    Parameters
    ----------
    n_clusters, asw : array-like of shape (n_runs,)
        Each run's k and its average silhouette width.
    bound : float or array-like of shape (n_runs,)
        Each run's ceiling. Where ceilings differ, each line gets its own.
    bound_k : array-like of shape (n_runs,), default=None
        The ceiling for at most that run's k.
    names : array-like of str of shape (n_runs,), default=None
        Runs of one name form a line, through the best at each place.
    best_index : int, default=None
        The run to mark. None marks the highest ASW.
    x : array-like of shape (n_runs,), default=None
        Each run's place on the axis, in place of `n_clusters`. A run without one is a level line.
    param_name : str, default=None
        The name of `x`, unless it is the number of clusters.
    bounds_by_k : array-like, default=None
        The ceilings for at most 2, 3 and more clusters, which fill in between the runs.
    chance : array-like of shape (n_runs,), default=None
        The ASW that each run stays under on 95% of data without structure.
    tiny : array-like of bool of shape (n_runs,), default=None
        The runs to mark for having a tiny cluster.
    notes : array-like of str of shape (n_runs,), default=None
        A text to write at each run.
    score_name : str, default="ASW"
        What `asw` holds.
    n_groups : array-like of shape (n_runs,), default=None
        The number of groups that gaps separate in each run. They get a panel above the curves.
    recommended_index : int, default=None
        The run to mark as recommended.

    Attributes
    ----------
    lines_ : list of matplotlib Line2D
        The ASW of each name.
    bound_lines_ : list of matplotlib Line2D
        The one ceiling, or that of each name.
    bound_k_line_ : matplotlib Line2D or None
        The ceiling at each k.
    unreachable_, chance_ : matplotlib collection
        The shaded regions. They are None without a ceiling, and without a baseline.
    best_marker_, tiny_markers_ : matplotlib Line2D
        The ring around the winner, and the crosses on runs with a tiny cluster.
    recommended_marker_ : matplotlib Line2D or None
        The star on the recommended run.
    group_lines_ : list of matplotlib Line2D
        The number of groups of each name.
    ax_, groups_ax_ : matplotlib Axes
        The axes of the curves, and those of the groups or None.
    figure_ : matplotlib Figure
        The figure.

    See Also
    --------
    compare_clusterings : Makes the runs to draw.
    """

    #: The defaults of what earlier stored formats lack.
    x: Any = None
    param_name: Any = None
    bounds_by_k: Any = None
    chance: Any = None
    tiny: Any = None
    notes: Any = None
    score_name = "ASW"
    n_groups: Any = None
    recommended_index: int | None = None

    def __init__(
        self,
        *,
        n_clusters: Any = None,
        asw: Any,
        bound: Any,
        bound_k: Any = None,
        names: Any = None,
        best_index: int | None = None,
        x: Any = None,
        param_name: str | None = None,
        bounds_by_k: Any = None,
        chance: Any = None,
        tiny: Any = None,
        notes: Any = None,
        score_name: str = "ASW",
        n_groups: Any = None,
        recommended_index: int | None = None,
    ) -> None:
        self.asw = np.asarray(asw, np.float64)
        if np.isnan(self.asw).all():
            raise ValueError("No run was scored, so there is nothing to plot.")
        if n_clusters is None and param_name is None:  # Then x holds the numbers of clusters.
            n_clusters = np.array(x, np.float64)
            x = None
        self.n_clusters: Any = None if n_clusters is None else np.asarray(n_clusters)
        self.bound = np.full(self.asw.shape, bound, np.float64)
        self.bound_k = None if bound_k is None else np.asarray(bound_k, np.float64)
        self.names = np.full(self.asw.shape, "ASW" if names is None else names, object)
        self.best_index = int(np.nanargmax(self.asw)) if best_index is None else best_index
        self.x = x
        self.param_name = param_name
        self.bounds_by_k = bounds_by_k
        self.chance = chance
        self.tiny = tiny
        self.notes = notes
        self.score_name = score_name
        self.n_groups = n_groups
        self.recommended_index = recommended_index

    @classmethod
    def from_search(cls, search: Any, *, param_name: str | None = None, ax: Any = None) -> Self:
        """Plot a fitted search, with the ceiling that it recorded and the winner that it picked.

        Parameters
        ----------
        search : fitted search, such as GridSearchCV
            Its scorer must record the ASW or the ratio. The ceiling is drawn over the ASW if both
            were recorded. Each combination of the other parameters gets a line.
        param_name : str, default=None
            The parameter on the axis. None finds the clusterer's ``n_clusters`` or
            ``n_components``, or else the only parameter.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        SilhouetteCurveDisplay
            The display.
        """
        return cls(**read_search(search, param_name)).plot(ax)

    @classmethod
    def from_comparison(
        cls, comparison: Iterable[SilhouetteReport], *, x: str | None = None, ax: Any = None
    ) -> Self:
        """Plot a comparison.

        A run with noise has the ceilings of its clustered points. They are drawn only if every
        run has noise.

        Parameters
        ----------
        comparison : Comparison
            The result of :func:`compare_clusterings`.
        x : str, default=None
            The parameter on the axis. None is the number of clusters.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        SilhouetteCurveDisplay
            The display.
        """
        return cls(**read_comparison(comparison, x)).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the plot.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        SilhouetteCurveDisplay
            The display.
        """
        self.ax_ = axes_for(ax, (8, 4.4 if self.n_groups is None else 5.4))
        self.figure_ = self.ax_.figure
        values = self.n_clusters if self.x is None else self.x
        self._places = lay_out_x_axis(
            self.ax_, list(values), np.isfinite(self.asw), self.param_name
        )
        self._lay_out_y_axis()
        self._above_the_plot: list[str] = []
        entries = [
            *self._draw_runs(),
            *self._draw_marks(),
            *self._draw_ceilings(),
            *self._draw_chance(),
        ]
        add_legend(self.ax_, entries, loc="upper left", bbox_to_anchor=(1.01, 1))
        if self._above_the_plot:
            note = f"Above the plot: {'; '.join(self._above_the_plot)}"
            self.ax_.annotate(
                note, (0.01, 0.99), xycoords="axes fraction", va="top", size="x-small"
            )
        self._draw_groups()
        return self

    def _draw_groups(self) -> None:
        """Draw the groups in a panel of their own, since they have another unit."""
        from matplotlib.ticker import MaxNLocator

        self.groups_ax_ = None
        self.group_lines_ = []
        n_groups = np.full(self.asw.shape, self.n_groups, np.float64)
        if np.isnan(n_groups + self._places).all():
            return
        ax = self.groups_ax_ = self.ax_.inset_axes(_GROUPS_PANEL, sharex=self.ax_)
        for name, line in zip(dict.fromkeys(self.names), self.lines_, strict=True):
            style = {"color": line.get_color(), "marker": line.get_marker(), "markersize": 4}
            self.group_lines_ += ax.plot(*self._curve(n_groups, self.names == name), **style)
        ax.set(ylabel="Groups", ylim=(0, 1.15 * np.nanmax(n_groups) + 0.5))
        ax.yaxis.set_major_locator(MaxNLocator(3, integer=True))
        ax.tick_params(which="both", labelbottom=False)
        ax.spines[["top", "right"]].set_visible(False)

    def _lay_out_y_axis(self) -> None:
        """Show the ceilings, unless they are so far up that they would flatten the curves."""
        highest = np.nanmax(self.asw)
        bottom = min(0.0, np.nanmin(self.asw) - _MARGIN)
        reach = highest + _MOST_ROOM * max(highest - bottom, _MARGIN)
        ceilings = self.bound if self.bound_k is None else np.append(self.bound, self.bound_k)
        shown = np.append(self._chances(), ceilings[ceilings <= reach])
        top = np.nanmax(shown, initial=highest)
        top += _HEADROOM * (top - bottom) + _MARGIN / 3
        self.ax_.set_ylim(bottom, min(top, 1 + _MARGIN))
        self.ax_.set_ylabel(self.score_name.replace("ASW", "Average silhouette width (ASW)"))

    def _chances(self) -> Floats:
        return np.full(self.asw.shape, self.chance, np.float64)  # None becomes NaN.

    def _curve(self, values: Floats, runs: Any = True) -> tuple[Floats, Floats]:
        """Return each place of these runs with its highest value."""
        kept = np.isfinite(values + self._places) & runs
        places = np.unique(self._places[kept])
        return places, np.array([values[kept & (self._places == at)].max() for at in places])

    def _draw_runs(self) -> Entries:
        ax = self.ax_
        names = list(dict.fromkeys(self.names))
        self.lines_ = []
        for name, colour, marker in zip(names, cycle(COLOURS), cycle(_MARKERS)):
            own = self.names == name
            places, values = self._curve(self.asw, own)
            if not len(places) and np.isfinite(self.asw[own]).any():
                # These runs lack the parameter on the axis.
                self.lines_.append(ax.axhline(np.nanmax(self.asw[own]), color=colour, linewidth=1))
                continue
            style = {"marker": marker, "color": colour, "zorder": 3}
            linestyle = "-" if len(places) > 1 else ""
            self.lines_ += ax.plot(places, values, markersize=5, linestyle=linestyle, **style)
            ax.plot(self._places[own], self.asw[own], markersize=3, linestyle="", **style)
        entries = zip(self.lines_, map(str, names), strict=True)
        return [(line, name) for line, name in entries if len(line.get_xdata())]

    def _mark(self, runs: Any, marker: str, **style: Any) -> Any:
        [marks] = self.ax_.plot(self._places[runs], self.asw[runs], marker, color=INK, **style)
        return marks

    def _draw_marks(self) -> Entries:
        notes = [""] * len(self.asw) if self.notes is None else self.notes
        if sum(map(bool, notes)) <= _MOST_NOTES:
            style = {"textcoords": "offset points", "ha": "center", "fontsize": "x-small"}
            for note, place, asw in zip(notes, self._places, self.asw, strict=True):
                if note:
                    self.ax_.annotate(note, (place, asw), (0, 8), **style, **LITERAL)
        best = self.best_index
        self.best_marker_ = self._mark([best], "o", fillstyle="none", markersize=13, zorder=4)
        entries = self._entry(self.best_marker_, self._run_text("Best", best, notes[best]))
        self.recommended_marker_ = None
        run = self.recommended_index
        if run is not None:
            self.recommended_marker_ = self._mark([run], "*", mfc="white", ms=11, zorder=4.5)
            text = self._run_text("Recommended", run, notes[run])
            entries += self._entry(self.recommended_marker_, text)
        tiny = np.full(self.asw.shape, self.tiny, bool)  # None becomes False.
        self.tiny_markers_ = self._mark(tiny, "x", markersize=8, zorder=5)
        text = "Has a cluster under a\ntenth of the mean size"
        return entries + self._entry(self.tiny_markers_, text)

    @staticmethod
    def _entry(marks: Any, text: str) -> Entries:
        """Return an entry of the legend, unless none of the marks has a place on the axis."""
        return [(marks, text)] if np.isfinite(marks.get_xdata()).any() else []

    def _run_text(self, title: str, run: int, note: str) -> str:
        text = f"{title}: "
        if note or len(self.lines_) > 1:
            text += f"{note or self.names[run]},\n"
        if self.x is not None and not np.isnan(self._places[run]):
            text += f"{self.param_name} = {self.x[run]}, "
        if self.n_clusters is not None:
            text += f"k = {self.n_clusters[run]:g}, "
        return f"{text}{self.score_name} {self.asw[run]:.3f}"

    def _draw_ceilings(self) -> Entries:
        self.bound_lines_: list[Any] = []
        self.bound_k_line_ = None
        self.unreachable_ = None
        if np.isnan(self.bound).all():  # A search that recorded only the ASW.
            return []
        bound_k = np.full(self.asw.shape, self.bound_k, np.float64)
        has_bound_k = bool(np.isfinite(bound_k).any())
        entries = self._draw_ceiling_for_any_k(has_bound_k)
        places, edge = self._curve(self.bound)
        if has_bound_k and self.param_name is None:
            places, edge = self._ceiling_at_each_k(bound_k)
            [self.bound_k_line_] = self.ax_.plot(places, edge, color=INK, linewidth=1.2)
            entries += self._if_shown(self.bound_k_line_, "Ceiling for at most k", edge)
        elif has_bound_k:
            [self.bound_k_line_] = self.ax_.plot(
                *self._curve(bound_k), "_", color=INK, markersize=10
            )
            entries += self._if_shown(self.bound_k_line_, "Ceiling for that run's k", bound_k)
        if not len(edge):  # Only runs without a place on the axis have a ceiling.
            return entries
        top = self.ax_.get_ylim()[1]
        self.unreachable_ = self._shade(places, edge, max(top, edge.max()), SHADE)
        if edge.min() < top:
            entries.append((self.unreachable_, "Unreachable"))
        return entries

    def _draw_ceiling_for_any_k(self, has_bound_k: bool) -> Entries:
        from matplotlib.lines import Line2D

        highest = np.nanmax(self.bound)
        if highest - np.nanmin(self.bound) < _SAME:
            linestyle = ":" if has_bound_k else "-"
            line = self.ax_.axhline(highest, color=INK, linestyle=linestyle, linewidth=1.2)
            self.bound_lines_ = [line]
            name = "Ceiling for any k," if has_bound_k else "Ceiling"
            text = f"{name} {ceiling_text(highest)}"
            if highest <= self.ax_.get_ylim()[1]:
                return [(line, text)]
            self._above_the_plot.append(text.lower())
            return []
        for name, line in zip(dict.fromkeys(self.names), self.lines_, strict=True):
            curve = self._curve(self.bound, self.names == name)
            self.bound_lines_ += self.ax_.plot(*curve, "_:", color=line.get_color())
        sample = Line2D([], [], color=INK, linestyle=":")
        return self._if_shown(sample, "Each line's ceiling", self.bound)

    def _if_shown(self, line: Any, text: str, ceilings: Floats) -> Entries:
        """Return the entry of a line of ceilings, or note their range if none is in the plot."""
        lowest, highest = np.nanmin(ceilings), np.nanmax(ceilings)
        if lowest <= self.ax_.get_ylim()[1]:
            return [(line, text)]
        span = " to ".join(dict.fromkeys(map(ceiling_text, (lowest, highest))))
        self._above_the_plot.append(f"{text.lower()}, {span}")
        return []

    def _ceiling_at_each_k(self, bound_k: Floats) -> tuple[Floats, Floats]:
        """The ceiling rises with k. So where it is not known, only a later value is sure."""
        known_ks, ceilings = self._curve(bound_k)
        ks = np.arange(np.nanmin(self._places), np.nanmax(self._places) + 1)
        edge = np.append(ceilings, np.nanmax(self.bound))[np.searchsorted(known_ks, ks)]
        if self.bounds_by_k is not None:
            first = int(ks[0]) - 2  # They start at k = 2.
            known = np.asarray(self.bounds_by_k)[first : first + len(ks)]
            edge[: len(known)] = known
        return ks, edge

    def _draw_chance(self) -> Entries:
        """Chance differs by algorithm. The band is that of the best run that lies on a line."""
        self.chance_ = None
        chances = self._chances()
        known = np.flatnonzero(np.isfinite(chances + self._places))
        if not len(known):
            return []

        def rank(run: int) -> tuple[Any, float]:
            return np.count_nonzero(self.names == self.names[run]) > 1, self.asw[run]

        name = self.names[max(known.tolist(), key=rank)]
        places, edge = self._curve(chances, self.names == name)
        self.chance_ = self._shade(places, edge, self.ax_.get_ylim()[0], CHANCE)
        text = "Within chance (95%)"
        if len(self.lines_) > 1:
            text += f"\nfor {name}"
        entries = [(self.chance_, text)]
        within = self.asw <= chances
        if within.any():
            marks = self._mark(within, "o", markerfacecolor="white", markersize=6, zorder=3.5)
            entries.append((marks, "Within its own chance"))
        return entries

    def _shade(self, places: Floats, edge: Floats, to: float, colour: str) -> Any:
        """Fill from a curve to a level, over the whole width of the plot."""
        left, right = self.ax_.get_xlim()
        places = np.r_[left, places, right]
        edge = np.r_[edge[0], edge, edge[-1]]
        return self.ax_.fill_between(places, edge, to, color=colour, linewidth=0, zorder=0)
