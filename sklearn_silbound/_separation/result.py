"""`Separation`: the groups of clusters that gaps separate, and the sentences that state them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from .._core.text import clusters_text, figure_text, html_element, html_table, space_text
from .._core.types import Floats, Ints
from .._stored import Result
from .pairs import DISCRETE, DOUBTFUL, SEPARATED, TOO_FEW, TOUCHING
from .sentences import joined, sentences_of, sets_of

if TYPE_CHECKING:
    import pandas as pd

    from .._plot import SeparationDisplay

#: A notebook shows so many of the closest pairs.
_MOST_SHOWN = 10
_COLUMNS = ("cluster", "neighbor", "status", "valley", "p_value")


@dataclass(frozen=True, eq=False)
class Pair(Result):
    """Two neighbouring clusters, and the outcome of their test."""

    cluster: Any
    neighbor: Any
    status: str
    valley: float = math.nan
    p_value: float = math.nan
    feature: Any = None
    #: None without features.
    feature_share: float | None = None
    #: For plots: where the valley lies, and the histogram from -0.5 to 1.5. None if not tested.
    window: tuple[float, float] | None = None
    density: Floats | None = None

    def cells(self, columns: Sequence[str]) -> list[Any]:
        """Return its row of a table."""
        return [getattr(self, name) for name in columns]

    def reversed(self) -> "Pair":
        """Return a tested pair as seen from its other end."""
        assert self.window is not None
        assert self.density is not None
        start, stop = self.window
        return replace(
            self,
            cluster=self.neighbor,
            neighbor=self.cluster,
            window=(1 - stop, 1 - start),
            density=self.density[::-1],
        )


@dataclass(frozen=True, eq=False, repr=False)
class Separation(Result):
    """Which clusters are separated by gaps. :func:`cluster_separation` makes one.

    Attributes
    ----------
    groups : tuple of tuples
        The labels of the clusters in each group. Clusters in different groups are separated by a
        gap. Those in one group are linked by pairs in which no gap was found.
    n_groups : int
        The number of groups. It is a lower limit for the number of real classes.
    labels : ndarray of shape (n_samples,)
        Each point's position in `groups`, with -1 for noise and for rows without weight.
    splits : tuple
        The labels of the clusters that hide a gap of their own.
    cluster_sizes : tuple
        The size of each cluster, in the order of their labels.
    coverage : float
        The share of the points that are not noise.
    metric : str
        The name of the metric.
    space : str or None
        The steps of a pipeline after which distances were measured.
    """

    groups: tuple[tuple[Any, ...], ...]
    labels: Ints
    splits: tuple[Any, ...]
    cluster_sizes: tuple[float, ...]
    coverage: float
    metric: str | None
    space: str | None = None
    _n_rows: int | None = None
    #: Whether all rows are equal.
    _is_one_point: bool = False
    #: A sentence on the fit that made the clustering.
    _note: str | None = field(default=None, repr=False)
    #: The pairs of neighbours, from the closest on.
    _pairs: tuple[Pair, ...] = ()
    #: For each label in `splits`, the rows of X on the smaller side of its gap.
    _halves: dict[Any, Ints] = field(default_factory=dict)
    #: The size of each group. Formats up to 3 kept none.
    _group_sizes: tuple[float, ...] = ()
    #: The columns whose spikes of equal values lie beside a gap.
    _spikes: tuple[Any, ...] = ()

    @property
    def n_groups(self) -> int:
        """The number of groups."""
        return len(self.groups)

    def pairs(self) -> "pd.DataFrame":
        """Return a table of the pairs of neighbouring clusters, from the closest on.

        Returns
        -------
        pandas.DataFrame
            `cluster` and `neighbor`; the `status`, which is "separated", "discrete", "touching" or
            "too few", as :ref:`statuses` defines them;
            the `valley`, as its density over that of the lower peak; and its `p_value`. With
            features there is also the `feature` that carries most of the squared distance between
            the two centres, and its `feature_share` of that.
        """
        import pandas as pd

        tested = self._pairs
        columns = list(_COLUMNS)
        if any(pair.feature_share is not None for pair in tested):
            columns += ["feature", "feature_share"]
        return pd.DataFrame([pair.cells(columns) for pair in tested], columns=columns)

    def plot(self, pair: tuple[Any, Any] | None = None, *, ax: Any = None) -> "SeparationDisplay":
        """Draw the density of points along the line between neighbouring clusters.

        Parameters
        ----------
        pair : tuple of two labels, default=None
            One of the pairs in :meth:`pairs`. None draws the six closest.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        SeparationDisplay
            The display.
        """
        from .._plot import SeparationDisplay

        return SeparationDisplay(self).plot(pair, ax=ax)

    def _statuses(self) -> dict[Any, str]:
        """Return each cluster's status: separated from all, or else that of its firmest link."""
        group_of = self._group_of()
        found = defaultdict(set)
        for pair in self._pairs:
            if group_of[pair.cluster] == group_of[pair.neighbor]:
                found[pair.cluster].add(pair.status)
                found[pair.neighbor].add(pair.status)
        statuses = {}
        for name, group in group_of.items():
            firmest = next((one for one in (TOUCHING, DISCRETE) if one in found[name]), TOO_FEW)
            statuses[name] = SEPARATED if len(self.groups[group]) == 1 else firmest
        return statuses

    def _group_of(self) -> dict[Any, int]:
        return {name: number for number, group in enumerate(self.groups) for name in group}

    def _likely_groups(self) -> tuple[tuple[Any, ...], ...]:
        """Return the groups, parted again at deep valleys that have too few points for a test."""
        group_of = self._group_of()
        links = [
            pair
            for pair in self._pairs
            if pair.status != SEPARATED
            and group_of[pair.cluster] == group_of[pair.neighbor]
            and not (pair.status == TOO_FEW and pair.valley <= DOUBTFUL)
        ]
        return tuple(map(tuple, sets_of(joined(group_of, links))))

    def _title(self) -> str:
        space = space_text(self.metric, self.space)
        if not self.groups:
            return f"No clusters, {space}"
        return f"{clusters_text(self.cluster_sizes, self._n_rows)}, {space}"

    def _sentences(self) -> list[str]:
        """Return the sentences that state the finding."""
        return [*sentences_of(self), *filter(None, [self._note])]

    def __repr__(self) -> str:
        return "\n".join([self._title(), *self._sentences()])

    def _repr_html_(self) -> str:
        parts = [html_element("p", self._title()), html_element("p", " ".join(self._sentences()))]
        tested = self._pairs
        if tested:
            rows = [["cluster", "neighbor", "status", "valley", "p-value"]]
            rows += [list(map(figure_text, pair.cells(_COLUMNS))) for pair in tested[:_MOST_SHOWN]]
            parts.append(html_table(rows))
        if len(tested) > _MOST_SHOWN:
            note = f"These are the closest of {len(tested):,} pairs: see .pairs()."
            parts.append(html_element("p", note))
        return f"<div>{''.join(parts)}</div>"
