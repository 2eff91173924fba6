"""The result of a verdict."""

import math
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from .._baseline import Baseline
from .._certify.certificate import Certificate
from .._core.text import html_element, html_table
from .._core.types import Ints
from .._scores.report import SilhouetteReport
from .._separation import Separation
from .._stored import Result
from .wording import verdict_of

if TYPE_CHECKING:
    from pandas import DataFrame

    from .._plot import AssessmentDisplay


@dataclass(frozen=True)
class Change(Result):
    """A row of `Assessment.changes()`."""

    source: Any
    target: Any
    size: float
    reason: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Assessment(Result):
    """Which clusters are real, which labels we recommend, and how much is left to gain.

    Print it for the verdict. :func:`assess_clustering` makes it.

    Attributes
    ----------
    separation : Separation
        Which clusters are separated by gaps, from all rows. None in a verdict that 0.2.0 stored.
    labels : ndarray of shape (n_samples,)
        The labels that we recommend, for all rows and in your own names. With nothing worth
        changing they are yours. See :meth:`changes`.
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
        title, figures, sentences = verdict_of(self)
        width = max(len(figure.name) for figure in figures)
        digits = max(len(figure.text) for figure in figures)
        lines = []
        for figure in figures:
            note = f"  ({figure.note})" if figure.note else ""
            lines.append(f"  {figure.name:<{width}}  {figure.text:>{digits}}{note}")
        return "\n".join([title, *lines, *sentences])

    def _repr_html_(self) -> str:
        title, figures, sentences = verdict_of(self)
        table = html_table([[one.name, one.text, one.note] for one in figures], headed=False)
        return html_element("p", title) + table + html_element("p", " ".join(sentences))

    def plot(self, ax: Any = None) -> "AssessmentDisplay":
        """Draw the three figures over the silhouettes of each group of clusters.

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
