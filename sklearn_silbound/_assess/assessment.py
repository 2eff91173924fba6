"""The result of a verdict."""

import math
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from .._baseline import Baseline
from .._certify.certificate import Certificate
from .._core.text import figure_text, html_element, html_table
from .._core.types import Ints
from .._scores.report import SilhouetteReport
from .._separation import Separation
from .._stored import Result
from .clusters import ClusterRow, rows_of
from .wording import verdict_of

if TYPE_CHECKING:
    from pandas import DataFrame

    from .._plot import AssessmentDisplay

#: A notebook shows the rows of so many clusters.
_MOST_SHOWN = 30


@dataclass(frozen=True)
class Change(Result):
    """A row of `Assessment.changes()`."""

    source: Any
    target: Any
    size: float
    reason: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Assessment(Result):
    """Which clusters to believe, and how much is left to gain.

    Print it for the verdict. :func:`assess_clustering` makes it.

    Attributes
    ----------
    separation : Separation
        Which clusters are separated by gaps, from all rows. None in a verdict that 0.2.0 stored.
    labels : ndarray of shape (n_samples,)
        Your labels after small changes that raise the score, which need not make them truer.
        They cover all rows, in your own names. See :meth:`changes`.
    max_gain : float
        The proved ceiling less this clustering's score. NaN if the ceiling is a sample's.
    report : SilhouetteReport
        The clustering's own scores. ``report.points()`` shows the doubtful points. On large data
        its sizes are those of all rows, and its means are estimates for all rows.
    baseline : Baseline or None
        None, except in a verdict that 0.2.0 or 0.3.0 stored. See :func:`silhouette_baseline`.
    certificate : Certificate
        The highest score found for the clustered points, with its labels in your own names, and
        the ceiling.
    rows : ndarray or None
        If the data was too large: the positions of the rows that the certificate is for.
    n_rows : int
        The number of rows in X.

    See Also
    --------
    assess_clustering : Makes an assessment.
    """

    separation: Separation | None = None
    labels: NDArray[Any]
    report: SilhouetteReport
    baseline: Baseline | None = None
    certificate: Certificate
    rows: Ints | None
    n_rows: int
    #: This clustering's score on the rows of the certificate.
    _searched_asw: float
    #: For each cluster, in the order of the labels. They are empty where nothing is known.
    _stability: tuple[float, ...] = ()
    _features: tuple[str, ...] = ()
    #: Why there is no stability. Formats up to 3 have neither.
    _no_stability: str | None = None
    #: By how much `labels` raise the score, and the rows of `changes()`.
    _advised_gain: float = 0.0
    _changes: tuple[Change, ...] = ()
    #: For each merge with a split: the cluster that is kept, the one that joins it, the one split.
    _regroupings: tuple[tuple[Any, ...], ...] = ()
    #: The parameters of the user's search that changed the space of its scores.
    _varied_space: tuple[str, ...] = ()

    @property
    def max_gain(self) -> float:
        if self.rows is not None:
            return math.nan
        return max(self.certificate.bound - self.report.clustered_asw, 0.0)

    def clusters(self) -> "DataFrame":
        """Tabulate what is known of each cluster. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            The table of :meth:`SilhouetteReport.clusters`, with four more columns. `group` is the
            cluster's position in ``separation.groups``. `status` is "separated" if gaps part it
            from all neighbours, and otherwise "touching", "discrete" or "too few". `stability` is
            that of :func:`cluster_stability`, or NaN for bare labels. `features` names up to three
            columns in which its mean is half a deviation or more from that of the other points.
        """
        table = self.report.clusters()
        _, _, _, groups, statuses, stability, features = zip(*rows_of(self), strict=True)
        return table.assign(group=groups, status=statuses, stability=stability, features=features)

    def changes(self) -> "DataFrame":
        """Tabulate what `labels` change. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            One row for each kind of change, and none if the labels are your own: the label that
            points go `from` and `to`, their `size`, and the `reason`. That is "merged" for a
            cluster that joins one that it touches, "split" for one side of a hidden gap, and
            "moved" for points that are nearer to a neighbouring cluster.
        """
        import pandas as pd

        return pd.DataFrame(map(astuple, self._changes), columns=["from", "to", "size", "reason"])

    def __repr__(self) -> str:
        title, lead, figures, sentences = verdict_of(self)
        width = max(len(figure.name) for figure in figures)
        digits = max(len(figure.text) for figure in figures)
        lines = []
        for figure in figures:
            note = f"  ({figure.note})" if figure.note else ""
            lines.append(f"  {figure.name:<{width}}  {figure.text:>{digits}}{note}")
        return "\n".join([title, *lead, *lines, *sentences])

    def _repr_html_(self) -> str:
        title, lead, figures, sentences = verdict_of(self)
        rows = rows_of(self)
        cells = [list(map(figure_text, row)) for row in rows[:_MOST_SHOWN]]
        if len(rows) > _MOST_SHOWN:
            lead = [*lead, f"The table has the first {_MOST_SHOWN} clusters, and .clusters() all."]
        parts = [
            html_element("p", title),
            html_element("p", " ".join(lead)),
            html_table([ClusterRow._fields, *cells]),
            html_element("p", "The average silhouette width:"),
            html_table([[one.name, one.text, one.note] for one in figures], headed=False),
            html_element("p", " ".join(sentences)),
        ]
        return "".join(parts)

    def plot(self, ax: Any = None) -> "AssessmentDisplay":
        """Draw the three figures over each cluster's silhouettes, gaps and stability.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        AssessmentDisplay
            The display.
        """
        from .._plot import AssessmentDisplay

        return AssessmentDisplay(self).plot(ax)
