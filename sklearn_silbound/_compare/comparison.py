"""The result of a comparison: a report for each run."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from .._core.text import html_element, html_table
from .._scores.report import SilhouetteReport
from .._stored import Stored
from .table import best_balanced_of, best_of, caption_of, cells_of, param_names, plain_table

if TYPE_CHECKING:
    from .._plot import SilhouetteCurveDisplay

#: The attributes of a report that `to_frame` tabulates.
_COLUMNS = (
    "name",
    "n_clusters",
    "n_groups",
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


class Comparison(Stored, Sequence[SilhouetteReport]):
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
        reports = [report for report in self if report.name == key]
        if not reports:
            names = list(dict.fromkeys(report.name for report in self))
            raise KeyError(f"There is no run {key!r}. The runs are {names}.")
        return Comparison(reports)

    @property
    def best(self) -> SilhouetteReport:
        """The report with the highest ASW, the first of equals. Raises if no run was scored."""
        best = best_of(self)
        if best is None:
            raise ValueError("No run could be scored.\n" + "\n".join(map(str, self)))
        return best

    @property
    def best_balanced(self) -> SilhouetteReport | None:
        """The best report with no cluster under a tenth of the mean size, if there is one."""
        return best_balanced_of(self)

    def to_frame(self) -> Any:
        """Tabulate every figure. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            One row for each report, with a column for each parameter that was varied.
        """
        import pandas as pd

        columns: dict[str, Any] = {
            name: [getattr(report, name) for report in self] for name in _COLUMNS
        }
        columns["n_groups"] = pd.array(columns["n_groups"], dtype="Int64")
        if any(report.baseline for report in self):
            baselines = [report.baseline for report in self]
            columns["chance"] = [getattr(found, "high", math.nan) for found in baselines]
            columns["p_value"] = [getattr(found, "p_value", math.nan) for found in baselines]
        for name in param_names(self):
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

    def __repr__(self) -> str:
        return "\n".join([plain_table(cells_of(self)), *caption_of(self)])

    def _repr_html_(self) -> str:
        return html_table(cells_of(self)) + html_element("p", " ".join(caption_of(self)))
