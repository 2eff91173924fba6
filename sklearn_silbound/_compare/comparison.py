"""The result of a comparison: a report for each run, and the table that it prints."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from .._adapters.steps import passes_through, planned_steps_of
from .._core.text import (
    are_relative,
    ceiling_text,
    family_text,
    figure_text,
    html_element,
    html_table,
    list_text,
    outlier_text,
    points_text,
    sizes_text,
    space_text,
)
from .._scores.report import SilhouetteReport
from .._stored import Stored
from .recommendation import Recommendation, Reports, balanced, best_of, recommend, setting_text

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

#: A column's heading, and what gives a report's cell in it.
Column = tuple[str, Callable[[SilhouetteReport], Any]]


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
        return max(self._scored(), key=lambda report: report.asw)

    def _scored(self) -> Reports:
        scored = [report for report in self if report.reason is None]
        if not scored:
            raise ValueError("No run could be scored.\n" + "\n".join(map(str, self)))
        return scored

    @property
    def best_balanced(self) -> SilhouetteReport | None:
        """The best report with no cluster under a tenth of the mean size, if there is one."""
        return best_of(balanced(self))

    @property
    def recommendation(self) -> Recommendation:
        """The clustering to take, by the scores and the gaps. Raises if no run was scored.

        :ref:`which-k` has the rule.
        """
        return recommend(self._scored())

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
        if _have_baselines(self):
            baselines = [report.baseline for report in self]
            columns["chance"] = [getattr(found, "high", math.nan) for found in baselines]
            columns["p_value"] = [getattr(found, "p_value", math.nan) for found in baselines]
        for name in param_names(self):
            heading = f"param_{name}" if name in columns else name
            columns[heading] = [report.params.get(name) for report in self]
        return pd.DataFrame(columns)

    def plot(self, ax: Any = None, *, x: str | None = None) -> "SilhouetteCurveDisplay":
        """Draw the ASW against k or a parameter, with the groups and the recommendation.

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


def param_names(reports: Reports) -> list[str]:
    """Return the parameters of the runs, apart from the number of clusters."""
    names = dict.fromkeys(name for report in reports for name in report.params)
    return [name for name in names if name != "n_clusters"]


def cells_of(reports: Reports) -> list[list[str]]:
    """Return the headings, then a row of text for each report. Its last cell is a note."""
    columns = _columns(reports)
    notes = _notes(reports)
    rows = [[heading for heading, _ in columns] + [""]]
    for report in reports:
        cells = [cell_of(report) for _, cell_of in columns]
        note = report.reason or notes.get(report, "")
        rows.append([figure_text(cell) for cell in (*cells, note)])
    return rows


def plain_table(rows: list[list[str]]) -> str:
    """Lay out cells with the names to the left, the figures to the right, and then the notes."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for name, *figures, note in rows:
        cells = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:-1], strict=True), note]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def _columns(reports: Reports) -> list[Column]:
    columns: list[Column] = [("run", lambda report: report.name)]
    columns += [(name, partial(_setting_text, name)) for name in param_names(reports)]
    columns.append(("k", lambda report: report.n_clusters))
    if _have_groups(reports):
        columns.append(("n_groups", lambda report: report.n_groups or ""))
    columns.append(("asw", lambda report: report.asw))
    if _have_noise(reports):
        columns.append(("coverage", lambda report: report.coverage))
        columns.append(("clustered_asw", lambda report: report.clustered_asw))
    columns.append(("bound_k", lambda report: ceiling_text(report.bound_k)))
    columns.append(("shortfall", lambda report: ceiling_text(report.gap)))
    if _have_baselines(reports):
        columns.append(("chance", lambda report: getattr(report.baseline, "high", math.nan)))
        columns.append(("p_value", lambda report: getattr(report.baseline, "p_value", math.nan)))
    is_relative = any(are_relative(report.cluster_sizes) for report in reports)
    heading = "weights" if is_relative else "sizes"
    columns.append((heading, lambda report: sizes_text(report.cluster_sizes, " / ")))
    return columns


def _setting_text(name: str, report: SilhouetteReport) -> str:
    return setting_text(report.params.get(name, ""))


def _have_groups(reports: Reports) -> bool:
    """Comparisons that earlier releases stored have none."""
    return any(report.n_groups is not None for report in reports)


def _have_baselines(reports: Reports) -> bool:
    """Tell whether baselines were asked for."""
    return any(report.baseline or report._no_baseline for report in reports)


def _have_noise(reports: Reports) -> bool:
    return any(report.coverage < 1 for report in reports)


def _notes(reports: Reports) -> dict[SilhouetteReport, str]:
    """Mark the recommendation and the highest ASW, also without tiny clusters if it has one."""
    best = best_of(reports)
    if best is None:
        return {}
    notes = {best: "best"}
    flaw = outlier_text(best.cluster_sizes)
    if flaw:
        notes[best] = f"best, but {flaw}"
        best_balanced = best_of(balanced(reports))
        if best_balanced is not None:
            notes[best_balanced] = "best with no cluster under a tenth of the mean size"
    for winner in notes:
        tried = {report.n_clusters for report in reports if report.name == winner.name}
        if len(tried) > 1 and winner.n_clusters == max(tried):
            notes[winner] += "; at the top of the range of k, so try more"
    recommended = recommend(reports).run
    notes[recommended] = "; ".join(filter(None, ["recommended", notes.get(recommended)]))
    return notes


def caption_of(reports: Reports) -> list[str]:
    """Return the sentences that say where the runs were scored, and what the columns mean."""
    scored = [report for report in reports if report.reason is None]
    if not scored:
        return ["No run could be scored."]
    best = best_of(scored)
    assert best is not None
    # A comparison that was put together from others may have several metrics.
    spaces = dict.fromkeys(space_text(report.metric, report.space) for report in scored)
    points = "a run's clustered points" if _have_noise(scored) else "these points"
    family = family_text("at most k", best.required_size, best.cluster_sizes)
    sentences = [
        f"Under {list_text(list(spaces), 'or')}, no clustering of {points} into {family} can pass "
        "bound_k."
    ]
    if any(_transforms(report.estimator) for report in scored):
        sentences.append("All runs are scored on X as it was given, before any pipeline's steps.")
    weights = best._points.weights
    if weights is not None and not are_relative(best.cluster_sizes):
        n_rows = len(weights.nonzero()[0])
        points = points_text(int(weights.sum()))
        sentences.append(f"The weights count rows: {points} in {n_rows:,} rows.")
    if _have_groups(scored):
        sentences.append("n_groups counts the groups of a run's clusters that gaps separate.")
    sentences += dict.fromkeys(report._note for report in scored if report._note)
    return [*sentences, *_on_baselines(scored), recommend(scored).reason]


def _transforms(estimator: Any) -> bool:
    return not all(map(passes_through, planned_steps_of(estimator)[:-1]))


def _on_baselines(scored: Reports) -> list[str]:
    p_values = [report.baseline.p_value for report in scored if report.baseline]
    sentences = []
    if p_values:
        sentences.append("On simulated single clouds, 95% of a row's ASWs stay under its chance.")
    if not all(map(math.isnan, p_values)):
        sentences.append("Its p_value does not allow for picking the best row.")
    if any(map(math.isnan, p_values)):
        sentences.append("Given labels have the chance of k-means, and no p_value.")
    for report in scored:
        if report._no_baseline:
            sentences.append(f"Where {report.name!r} has no chance, {report._no_baseline}.")
    return list(dict.fromkeys(sentences))
