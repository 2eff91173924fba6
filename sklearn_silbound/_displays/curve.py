"""The ASW against the number of clusters, under its ceilings."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._base.types import Floats
from .._report import SilhouetteReport
from .style import COLOURS, INK, SHADE, add_legend, axes_for

_MARKERS = "os^Dv<>"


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
        Runs of one name form a line.
    best_index : int, default=None
        The run to mark. None marks the highest ASW.

    Attributes
    ----------
    lines_ : list of matplotlib Line2D
        The ASW of each name.
    bound_lines_ : list of matplotlib Line2D
        The one ceiling, or that of each name.
    bound_k_line_ : matplotlib Line2D or None
        The ceiling at each k.
    unreachable_ : matplotlib collection
        The shaded region.
    best_marker_ : matplotlib Line2D
        The ring around the winner.
    ax_ : matplotlib Axes
        The axes.
    figure_ : matplotlib Figure
        The figure.
    """

    def __init__(
        self,
        *,
        n_clusters: Any,
        asw: Any,
        bound: Any,
        bound_k: Any = None,
        names: Any = None,
        best_index: int | None = None,
    ) -> None:
        self.n_clusters, self.asw = np.asarray(n_clusters), np.asarray(asw, np.float64)
        if np.isnan(self.asw).all():
            raise ValueError("No run was scored, so there is nothing to plot.")
        self.bound = np.full(self.asw.shape, bound, np.float64)
        self.bound_k = None if bound_k is None else np.asarray(bound_k, np.float64)
        self.names = np.full(self.asw.shape, "ASW" if names is None else names, object)
        self.best_index = int(np.nanargmax(self.asw)) if best_index is None else best_index

    @classmethod
    def from_search(cls, search: Any, *, param_name: str | None = None, ax: Any = None) -> Self:
        """Plot a fitted search, with the ceiling that it recorded and the winner that it picked.

        Parameters
        ----------
        search : fitted search, such as GridSearchCV
            Its scorer must record "asw" and "bound", as :data:`asw_and_ratio_scorer` does. Each
            combination of its other parameters gets a line.
        param_name : str, default=None
            The parameter that holds k. None finds ``n_clusters``, or else ``n_components``.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        SilhouetteCurveDisplay
            The display.
        """
        check_is_fitted(search, "cv_results_")
        results = search.cv_results_
        if not {"mean_test_asw", "mean_test_bound"} <= results.keys():
            raise ValueError(
                "The search did not record 'asw' and 'bound'. Use scoring=asw_and_ratio_scorer."
            )
        ks, names = [], []
        for params in results["params"]:
            others = dict(params)
            ks.append(others.pop(_key_of_k(params, param_name)))
            names.append(", ".join(_describe(*item) for item in others.items()) or "ASW")
        return cls(
            n_clusters=np.array(ks, np.float64),
            asw=results["mean_test_asw"],
            bound=results["mean_test_bound"],
            names=names,
            best_index=getattr(search, "best_index_", None),
        ).plot(ax)

    @classmethod
    def from_comparison(cls, comparison: Iterable[SilhouetteReport], *, ax: Any = None) -> Self:
        """Plot a comparison.

        A run with noise has the ceilings of its clustered points. They are drawn only if every
        run has noise.

        Parameters
        ----------
        comparison : Comparison
            The result of :func:`compare_clusterings`.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        SilhouetteCurveDisplay
            The display.
        """
        reports = [report for report in comparison if report.reason is None]
        whole = np.array([report.coverage == 1 for report in reports], bool)
        return cls(
            n_clusters=[report.n_clusters for report in reports],
            asw=[report.asw for report in reports],
            bound=np.where(whole | ~whole.any(), [report.bound for report in reports], np.nan),
            bound_k=np.where(whole, [report.bound_k for report in reports], np.nan),
            names=[
                report.name if is_whole else f"{report.name} ({1 - report.coverage:.0%} noise)"
                for report, is_whole in zip(reports, whole, strict=True)
            ],
        ).plot(ax)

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
        from matplotlib.ticker import MaxNLocator

        ax = self.ax_ = axes_for(ax, (7.4, 4.2))
        self.figure_ = ax.figure
        scored = self.n_clusters[np.isfinite(self.asw + self.n_clusters)]
        margin = max(0.4, 0.03 * np.ptp(scored))
        span = scored.min() - margin, scored.max() + margin
        entries = self._draw_runs()
        entries += self._draw_ceilings(span)
        ax.set(xlim=span, xlabel="Number of clusters, k", ylabel="Average silhouette width (ASW)")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        add_legend(ax, entries, loc="upper left", bbox_to_anchor=(1.01, 1))
        return self

    def _curve(self, values: Floats, runs: Any = True) -> tuple[Floats, Floats]:
        """Return each k of these runs with its highest value."""
        kept = np.isfinite(values + self.n_clusters) & runs
        ks = np.unique(self.n_clusters[kept])
        return ks, np.array([values[kept & (self.n_clusters == k)].max() for k in ks])

    def _draw_runs(self) -> list[tuple[Any, str]]:
        names, self.lines_ = list(dict.fromkeys(self.names)), []
        for name, colour, marker in zip(names, cycle(COLOURS), cycle(_MARKERS)):
            ks, values = self._curve(self.asw, self.names == name)
            style = {"marker": marker, "markersize": 5, "linestyle": "-" if len(ks) > 1 else ""}
            self.lines_ += self.ax_.plot(ks, values, color=colour, zorder=3, **style)
        k, asw = self.n_clusters[self.best_index], self.asw[self.best_index]
        [self.best_marker_] = self.ax_.plot(
            [k], [asw], "o", color=INK, fillstyle="none", markersize=13, zorder=4
        )
        winner = f"{self.names[self.best_index]},\n" if len(names) > 1 else ""
        best = self.best_marker_, f"Best: {winner}k = {k:g}, ASW {asw:.3f}"
        return [*zip(self.lines_, map(str, names), strict=True), best]

    def _draw_ceilings(self, span: tuple[float, float]) -> list[tuple[Any, str]]:
        from matplotlib.lines import Line2D

        ax, highest = self.ax_, np.nanmax(self.bound)
        if highest - np.nanmin(self.bound) < 1e-9:
            self.bound_lines_ = [ax.axhline(highest, color=INK, linewidth=1.2)]
            entries = [(self.bound_lines_[0], f"Ceiling {highest:.3f}")]
        else:
            self.bound_lines_ = [
                ax.plot(*self._curve(self.bound, self.names == name), "_:", color=line.get_color())[
                    0
                ]
                for name, line in zip(dict.fromkeys(self.names), self.lines_, strict=True)
            ]
            entries = [(Line2D([], [], color=INK, linestyle=":"), "Each line's ceiling")]
        ks, edge = self._curve(self.bound)
        self.bound_k_line_ = None
        if self.bound_k is not None and np.isfinite(self.bound_k).any():
            ks, edge = self._curve(self.bound_k)
            [self.bound_k_line_] = ax.plot(ks, edge, ".--", color=INK, linewidth=1.2)
            entries.append((self.bound_k_line_, "Ceiling for at most k"))
        # The ceiling rises with k. So between two known values only the later one is sure, and
        # after the last only the ceiling for any k.
        end = ks[-1] + 0.5
        xs = np.unique([span[0], *ks, *(ks[:-1] + 1), end, end + 1e-6, max(span[1], end)])
        ys = np.append(edge, [edge[-1], highest])[np.searchsorted([*ks, end], xs)]
        top = min(1.0, highest + 0.08) + 0.01
        self.unreachable_ = ax.fill_between(xs, ys, top, color=SHADE, linewidth=0)
        ax.set_ylim(min(0.0, np.nanmin(self.asw) - 0.03), top)
        return [*entries, (self.unreachable_, "Unreachable")]


def _key_of_k(params: dict[str, Any], param_name: str | None) -> str:
    for wanted in [param_name] if param_name else ["n_clusters", "n_components"]:
        keys = [key for key in params if wanted in (key, key.rpartition("__")[2])]
        if len(keys) == 1:
            return keys[0]
    raise ValueError(
        f"Cannot tell which of {sorted(params)} is the number of clusters. Name it in param_name."
    )


def _describe(key: str, value: Any) -> str:
    return type(value).__name__ if hasattr(value, "fit") else f"{key.rpartition('__')[2]}={value}"
