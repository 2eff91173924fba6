"""The table of runs that a comparison returns."""

import html
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ._report import SilhouetteReport

if TYPE_CHECKING:
    from ._displays import SilhouetteCurveDisplay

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
)
#: The columns that are printed, with their headings.
_PRINTED = {
    "n_clusters": "k",
    "asw": "asw",
    "bound": "bound",
    "ratio": "ratio",
    "bound_k": "bound_k",
    "gap": "gap",
    "min_cluster_size": "smallest",
    "coverage": "coverage",
}


class Comparison(Sequence[SilhouetteReport]):
    """The result of :func:`compare_clusterings`: a sequence of reports that prints as a table.

    Parameters
    ----------
    reports : iterable of SilhouetteReport
        One for each run and k.
    """

    def __init__(self, reports: Iterable[SilhouetteReport]) -> None:
        self.reports = tuple(reports)

    def __len__(self) -> int:
        return len(self.reports)

    def __getitem__(self, place: Any) -> Any:
        return self.reports[place]

    @property
    def best(self) -> SilhouetteReport:
        """The report with the highest ASW, the first of equals. Raises if no run was scored."""
        best = self._find_best()
        if best is None:
            raise ValueError("No run could be scored.\n" + "\n".join(map(str, self)))
        return best

    def _find_best(self) -> SilhouetteReport | None:
        scored = (report for report in self if report.reason is None)
        return max(scored, key=lambda report: report.asw, default=None)

    def to_frame(self) -> Any:
        """Tabulate every figure. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            One row for each report.
        """
        import pandas as pd

        return pd.DataFrame({name: [getattr(report, name) for report in self] for name in _COLUMNS})

    def plot(self, ax: Any = None) -> "SilhouetteCurveDisplay":
        """Draw the ASW against k, under the ceilings.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        SilhouetteCurveDisplay
            The display.
        """
        from ._displays import SilhouetteCurveDisplay

        return SilhouetteCurveDisplay.from_comparison(self, ax=ax)

    def _cells(self) -> list[list[str]]:
        """Return the headings, then a row of text for each report."""
        best = self._find_best()
        rows = [["run", *_PRINTED.values(), ""]]
        for report in self:
            note = "best" if report is best else report.reason or ""
            figures = [_format(getattr(report, name)) for name in _PRINTED]
            rows.append([" ".join(str(report.name).split()), *figures, " ".join(note.split())])
        return rows

    def __repr__(self) -> str:
        rows = self._cells()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(
            "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), note]).rstrip()
            for name, *figures, note in rows
        )

    def _repr_html_(self) -> str:
        def line(cells: list[str], tag: str) -> str:
            # The classes stop a notebook from reading "$" in a name as mathematics.
            opening = f'<{tag} class="tex2jax_ignore mathjax_ignore">'
            return f"<tr>{''.join(f'{opening}{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        headings, *rows = self._cells()
        body = "".join(line(row, "td") for row in rows)
        return f"<table><thead>{line(headings, 'th')}</thead><tbody>{body}</tbody></table>"


def _format(value: float) -> str:
    if isinstance(value, int):
        return str(value)
    return "NaN" if math.isnan(value) else f"{value:.3f}"
