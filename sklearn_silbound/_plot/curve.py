"""The ASW against the number of clusters or a parameter, between chance and its ceilings."""

from collections.abc import Iterable
from itertools import cycle
from numbers import Real
from typing import Any, Self

import numpy as np

from .._core.types import Floats
from .._scores.report import SilhouetteReport
from .series import read_comparison, read_search
from .style import CHANCE, COLOURS, INK, LITERAL, SHADE, add_legend, axes_for

_MARKERS = "os^Dv<>"
_MOST_NOTES = 16
Entries = list[tuple[Any, str]]


class SilhouetteCurveDisplay:
    """One line of ASW against k for each algorithm, with the unreachable region shaded.

    Make one with :meth:`from_search` or :meth:`Comparison.plot`. Each array has one entry for
    each run. NaN is left out.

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

    Attributes
    ----------
    lines_ : list of matplotlib Line2D
        The ASW of each name.
    bound_lines_ : list of matplotlib Line2D
        The one ceiling, or that of each name.
    bound_k_line_ : matplotlib Line2D or None
        The ceiling at each k.
    unreachable_, chance_ : matplotlib collection
        The shaded regions. `chance_` is None without a baseline.
    best_marker_, tiny_markers_ : matplotlib Line2D
        The ring around the winner, and the crosses on runs with a tiny cluster.
    ax_ : matplotlib Axes
        The axes.
    figure_ : matplotlib Figure
        The figure.

    See Also
    --------
    compare_clusterings : Makes the runs to draw.
    """

    #: The defaults of what stored format 1 lacks.
    x: Any = None
    param_name: Any = None
    bounds_by_k: Any = None
    chance: Any = None
    tiny: Any = None
    notes: Any = None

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
    ) -> None:
        self.asw = np.asarray(asw, np.float64)
        if np.isnan(self.asw).all():
            raise ValueError("No run was scored, so there is nothing to plot.")
        if n_clusters is None and param_name is None:
            n_clusters, x = np.array(x, np.float64), None
        self.n_clusters: Any = None if n_clusters is None else np.asarray(n_clusters)
        self.bound = np.full(self.asw.shape, bound, np.float64)
        self.bound_k = None if bound_k is None else np.asarray(bound_k, np.float64)
        self.names = np.full(self.asw.shape, "ASW" if names is None else names, object)
        self.best_index = int(np.nanargmax(self.asw)) if best_index is None else best_index
        self.x, self.param_name, self.bounds_by_k = x, param_name, bounds_by_k
        self.chance, self.tiny, self.notes = chance, tiny, notes

    @classmethod
    def from_search(cls, search: Any, *, param_name: str | None = None, ax: Any = None) -> Self:
        """Plot a fitted search, with the ceiling that it recorded and the winner that it picked.

        Parameters
        ----------
        search : fitted search, such as GridSearchCV
            Its scorer must record "asw" and "bound", as :data:`asw_and_ratio_scorer` does. Each
            combination of its other parameters gets a line.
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
        ax = self.ax_ = axes_for(ax, (8, 4.4))
        self.figure_ = ax.figure
        self._lay_out_axis()
        entries = (
            self._draw_runs() + self._draw_marks() + self._draw_ceilings() + self._draw_chance()
        )
        ax.set_ylabel("Average silhouette width (ASW)")
        add_legend(ax, entries, loc="upper left", bbox_to_anchor=(1.01, 1))
        return self

    def _lay_out_axis(self) -> None:
        """Find each run's place. Values that are not numbers are spaced evenly."""
        from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

        ax, values = self.ax_, list(self.n_clusters if self.x is None else self.x)
        ticks = []
        if not all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
            ticks = list(dict.fromkeys(str(value) for value in values if value == value))
            values = [ticks.index(str(value)) if value == value else np.nan for value in values]
            ax.set_xticks(range(len(ticks)), ticks, **LITERAL)
        self._places = np.array(values, np.float64)
        scored = self._places[np.isfinite(self.asw + self._places)]
        low, high, whole = scored.min(), scored.max(), (scored == scored.round()).all()
        margin = max(0.03 * (high - low), 0.4 * whole) or 0.1 * abs(high)
        if self.param_name and high > 30 * low > 0:
            ax.set(xscale="log", xlim=(low / 1.2, high * 1.2))
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1e3 * low else (1,)))
            ax.xaxis.set_major_formatter("{x:g}")
            ax.xaxis.set_minor_formatter(NullFormatter())
        else:
            ax.set_xlim(low - margin, high + margin)
            if whole and not ticks:
                ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        ax.set_xlabel(self.param_name or "Number of clusters, k", **LITERAL)

    def _curve(self, values: Floats, runs: Any = True) -> tuple[Floats, Floats]:
        """Return each place of these runs with its highest value."""
        kept = np.isfinite(values + self._places) & runs
        places = np.unique(self._places[kept])
        return places, np.array([values[kept & (self._places == at)].max() for at in places])

    def _draw_runs(self) -> Entries:
        ax, names, self.lines_ = self.ax_, list(dict.fromkeys(self.names)), []
        for name, colour, marker in zip(names, cycle(COLOURS), cycle(_MARKERS)):
            own = self.names == name
            places, values = self._curve(self.asw, own)
            if not len(places) and np.isfinite(self.asw[own]).any():
                self.lines_.append(ax.axhline(np.nanmax(self.asw[own]), color=colour, linewidth=1))
                continue
            style = {"marker": marker, "color": colour, "zorder": 3}
            line = "-" if len(places) > 1 else ""
            self.lines_ += ax.plot(places, values, markersize=5, linestyle=line, **style)
            ax.plot(self._places[own], self.asw[own], markersize=3, linestyle="", **style)
        return list(zip(self.lines_, map(str, names), strict=True))

    def _draw_marks(self) -> Entries:
        ax, best, places = self.ax_, self.best_index, self._places
        [self.best_marker_] = ax.plot(
            places[[best]],
            self.asw[[best]],
            "o",
            color=INK,
            fillstyle="none",
            markersize=13,
            zorder=4,
        )
        notes = ["" for _ in places] if self.notes is None else self.notes
        winner = (
            f"{notes[best] or self.names[best]},\n" if len(self.lines_) > 1 or notes[best] else ""
        )
        where = (
            ""
            if self.x is None or np.isnan(places[best])
            else f"{self.param_name} = {self.x[best]}, "
        )
        where += "" if self.n_clusters is None else f"k = {self.n_clusters[best]:g}, "
        entries = [(self.best_marker_, f"Best: {winner}{where}ASW {self.asw[best]:.3f}")]
        tiny = np.zeros(len(places), bool) if self.tiny is None else np.asarray(self.tiny, bool)
        [self.tiny_markers_] = ax.plot(
            places[tiny], self.asw[tiny], "x", color=INK, markersize=8, zorder=5
        )
        if sum(map(bool, notes)) <= _MOST_NOTES:
            for note, place, asw in zip(notes, places, self.asw, strict=True):
                if note:
                    style = {"textcoords": "offset points", "ha": "center", "fontsize": "x-small"}
                    ax.annotate(note, (place, asw), (0, 8), **style, **LITERAL)
        flaw = "Has a cluster under a\ntenth of the mean size"
        return entries + [(self.tiny_markers_, flaw)] * bool(tiny.any())

    def _draw_ceilings(self) -> Entries:
        from matplotlib.lines import Line2D

        ax, highest = self.ax_, np.nanmax(self.bound)
        by_k = self.bound_k is not None and np.isfinite(self.bound_k).any()
        if highest - np.nanmin(self.bound) < 1e-9:
            style = {"linestyle": ":" if by_k else "-", "linewidth": 1.2}
            self.bound_lines_ = [ax.axhline(highest, color=INK, **style)]
            entries = [(self.bound_lines_[0], f"Ceiling{' for any k,' * bool(by_k)} {highest:.3f}")]
            places, edge = np.zeros(1) + ax.get_xlim()[0], np.array([highest])
        else:
            self.bound_lines_ = []
            for name, line in zip(dict.fromkeys(self.names), self.lines_, strict=True):
                curve = self._curve(self.bound, self.names == name)
                self.bound_lines_ += ax.plot(*curve, "_:", color=line.get_color())
            entries = [(Line2D([], [], color=INK, linestyle=":"), "Each line's ceiling")]
            places, edge = self._curve(self.bound)
        self.bound_k_line_ = None
        if by_k and self.param_name is None:
            places, edge = self._ceiling_at_each_k(highest)
            [self.bound_k_line_] = ax.plot(places, edge, color=INK, linewidth=1.2)
            entries.append((self.bound_k_line_, "Ceiling for at most k"))
        elif by_k and self.bound_k is not None:
            [self.bound_k_line_] = ax.plot(
                *self._curve(self.bound_k), "_", color=INK, markersize=10
            )
            entries.append((self.bound_k_line_, "Ceiling for that run's k"))
        top = min(1.0, highest + 0.08) + 0.01
        self.unreachable_ = self._shade(places, edge, top, SHADE)
        ax.set_ylim(min(0.0, np.nanmin(self.asw) - 0.03), top)
        return [*entries, (self.unreachable_, "Unreachable")]

    def _ceiling_at_each_k(self, highest: float) -> tuple[Floats, Floats]:
        """The ceiling rises with k. So where it is not known, only a later value is sure."""
        assert self.bound_k is not None
        ks, ceilings = self._curve(self.bound_k)
        every = np.arange(np.nanmin(self._places), np.nanmax(self._places) + 1)
        edge = np.append(ceilings, highest)[np.searchsorted(ks, every)]
        if self.bounds_by_k is not None:
            known = np.asarray(self.bounds_by_k)[int(every[0]) - 2 :][: len(every)]
            edge[: len(known)] = known
        return every, edge

    def _draw_chance(self) -> Entries:
        """Chance differs by algorithm. The band is that of the best run that lies on a line."""
        self.chance_, chance = None, np.full(self.asw.shape, self.chance, np.float64)
        if not len(known := np.flatnonzero(np.isfinite(chance + self._places))):
            return []
        name = self.names[
            max(known, key=lambda i: ((self.names == self.names[i]).sum() > 1, self.asw[i]))
        ]
        self.chance_ = self._shade(
            *self._curve(chance, self.names == name), self.ax_.get_ylim()[0], CHANCE
        )
        entries = [(self.chance_, "Within chance (95%)" + f"\nfor {name}" * (len(self.lines_) > 1))]
        if (within := self.asw <= chance).any():
            style = {"color": INK, "markerfacecolor": "white", "markersize": 6, "zorder": 3.5}
            [marks] = self.ax_.plot(self._places[within], self.asw[within], "o", **style)
            entries.append((marks, "Within its own chance"))
        return entries

    def _shade(self, places: Floats, edge: Floats, to: float, colour: str) -> Any:
        left, right = self.ax_.get_xlim()
        places, edge = np.r_[left, places, right], np.r_[edge[0], edge, edge[-1]]
        return self.ax_.fill_between(places, edge, to, color=colour, linewidth=0, zorder=0)
