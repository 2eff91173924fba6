"""The table of runs that a comparison returns."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from .._core.text import (
    family_text,
    figure_text,
    html_element,
    html_table,
    outlier_text,
    sizes_text,
    space_text,
    tiny_sizes,
)
from .._scores.report import SilhouetteReport

if TYPE_CHECKING:
    from .._plot import SilhouetteCurveDisplay

_COLUMNS = (
    "name",
    "n_clusters",
    "asw",
    "macro_asw",
    "bound",
    "ratio",
    "bound_k",
    "gap",
    "bound_m",
    "min_cluster_size",
    "coverage",
    "negative_share",
    "fit_time",
    "reason",
    "clustered_asw",
)
_CHANCE = {"chance": "high", "p_value": "p_value"}


class Comparison(Sequence[SilhouetteReport]):
    """The result of :func:`compare_clusterings`: a sequence of reports that prints as a table.

    Parameters
    ----------
    reports : iterable of SilhouetteReport
        One for each run and setting. ``comparison["name"]`` is the comparison of one run.

    See Also
    --------
    SilhouetteCurveDisplay : The picture of a comparison.
    """

    def __init__(self, reports: Iterable[SilhouetteReport]) -> None:
        self.reports = tuple(reports)

    def __len__(self) -> int:
        return len(self.reports)

    def __getitem__(self, key: Any) -> Any:
        """Return reports by position, or the `Comparison` of the run with this name."""
        if not isinstance(key, str):
            return self.reports[key]
        if not (reports := [report for report in self if report.name == key]):
            names = list(dict.fromkeys(report.name for report in self))
            raise KeyError(f"There is no run {key!r}. The runs are {names}.")
        return Comparison(reports)

    @property
    def best(self) -> SilhouetteReport:
        """The report with the highest ASW, the first of equals. Raises if no run was scored."""
        best = _best_of(self)
        if best is None:
            raise ValueError("No run could be scored.\n" + "\n".join(map(str, self)))
        return best

    @property
    def best_balanced(self) -> SilhouetteReport | None:
        """The best report with no cluster under a tenth of the mean size, if there is one."""
        return _best_of(report for report in self if not tiny_sizes(report.cluster_sizes))

    def to_frame(self) -> Any:
        """Tabulate every figure. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            One row for each report, with a column for each parameter that was varied.
        """
        import pandas as pd

        columns = {name: [getattr(report, name) for report in self] for name in _COLUMNS}
        if any(report.baseline for report in self):
            for heading, name in _CHANCE.items():
                columns[heading] = [getattr(report.baseline, name, math.nan) for report in self]
        for name in self._param_names():
            heading = f"param_{name}" if name in columns else name
            columns[heading] = [report.params.get(name) for report in self]
        return pd.DataFrame(columns)

    def plot(self, ax: Any = None, *, x: str | None = None) -> "SilhouetteCurveDisplay":
        """Draw the ASW against k or a parameter, under the ceiling and over any baseline.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.
        x : str, default=None
            The parameter on the axis. None is the number of clusters. Labellings that were given
            in a dict are placed by its keys, under any name.

        Returns
        -------
        SilhouetteCurveDisplay
            The display.
        """
        from .._plot import SilhouetteCurveDisplay

        return SilhouetteCurveDisplay.from_comparison(self, x=x, ax=ax)

    def _param_names(self) -> list[str]:
        """Return the parameters of the runs, apart from the number of clusters."""
        names = dict.fromkeys(name for report in self for name in report.params)
        return [name for name in names if name != "n_clusters"]

    def _cells(self) -> list[list[str]]:
        """Return the headings, then a row of text for each report."""
        params, noisy = self._param_names(), any(report.coverage < 1 for report in self)
        figures = ["asw", *(["coverage", "clustered_asw"] if noisy else []), "bound_k", "gap"]
        chance = _CHANCE if any(report.baseline for report in self) else {}
        rows, notes = [["run", *params, "k", *figures, *chance, "sizes", ""]], self._notes()
        for report in self:
            cells = [
                report.name,
                *(_setting_text(report.params.get(name, "")) for name in params),
                report.n_clusters,
                *(getattr(report, name) for name in figures),
                *(getattr(report.baseline, name, math.nan) for name in chance.values()),
                sizes_text(report.cluster_sizes, " / "),
                report.reason or notes.get(id(report), ""),
            ]
            rows.append(list(map(figure_text, cells)))
        return rows

    def _notes(self) -> dict[int, str]:
        if (best := _best_of(self)) is None:
            return {}
        flaw = outlier_text(best.cluster_sizes)
        notes = {id(best): f"best, but {flaw}" if flaw else "best"}
        winners = [best]
        if flaw and (balanced := self.best_balanced) is not None:
            notes[id(balanced)] = "best with no cluster under a tenth of the mean size"
            winners.append(balanced)
        for winner in winners:
            tried = {report.n_clusters for report in self if report.name == winner.name}
            if len(tried) > 1 and winner.n_clusters == max(tried):
                notes[id(winner)] += "; at the top of the range of k, so try more"
        return notes

    def _caption(self) -> str:
        if (best := _best_of(self)) is None:
            return "No run could be scored."
        points = "a run's clustered points" if any(r.coverage < 1 for r in self) else "these points"
        return (
            f"Under {space_text(best.metric)}, no clustering of {points} into "
            f"{family_text('at most k', best.required_size)} can pass bound_k."
        ) + any(report.baseline for report in self) * (
            "\nWithout structure, 95% of a row's ASWs stay under its chance. Its p_value does not "
            "allow for picking the best row."
        )

    def __repr__(self) -> str:
        rows = self._cells()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = (
            "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), note]).rstrip()
            for name, *figures, note in rows
        )
        return "\n".join([*lines, self._caption()])

    def _repr_html_(self) -> str:
        return html_table(self._cells()) + html_element("p", self._caption())


def _best_of(reports: Iterable[SilhouetteReport]) -> SilhouetteReport | None:
    scored = (report for report in reports if report.reason is None)
    return max(scored, key=lambda report: report.asw, default=None)


def _setting_text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
