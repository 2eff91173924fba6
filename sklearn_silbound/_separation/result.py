"""`Separation`: the groups of clusters that gaps separate, and the sentences that state them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from scipy.cluster.hierarchy import DisjointSet

from .._core.text import clusters_text, figure_text, html_element, html_table, list_text, space_text
from .._core.types import Floats, Ints
from .._stored import Result
from .centres import FEWEST
from .gaps import SEPARATED, TOUCHING

if TYPE_CHECKING:
    import pandas as pd

    from .._plot import SeparationDisplay

#: A notebook shows so many of the closest pairs.
_MOST_SHOWN = 10
_COLUMNS = ("cluster", "neighbor", "status", "valley", "p_value")

#: More clusters than this are counted, and not named.
_MOST_NAMED = 8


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
        gap. Those in one group are linked by pairs that touch, or have too few points to tell.
    n_groups : int
        The number of groups.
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

    @property
    def n_groups(self) -> int:
        """The number of groups."""
        return len(self.groups)

    def pairs(self) -> "pd.DataFrame":
        """Return a table of the pairs of neighbouring clusters, from the closest on.

        Returns
        -------
        pandas.DataFrame
            `cluster` and `neighbor`; the `status`, which is "separated", "touching" or "too few";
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


def sentences_of(separation: "Separation") -> list[str]:
    """State the groups, what holds each together, and the hidden gaps."""
    n_clusters = len(separation.cluster_sizes)
    if n_clusters == 0:
        return ["All points are noise, so there are no clusters to separate."]
    if separation._is_one_point:
        return ["All points are identical, so there is no gap."]
    if n_clusters == 1:
        sentences = ["There is only one cluster, so there is no pair to separate."]
    elif all(pair.density is None for pair in separation._pairs):
        sentences = [
            f"There are too few points to tell whether gaps separate these clusters: a test needs "
            f"two clusters of {FEWEST} distinct points or more."
        ]
    elif separation.n_groups == n_clusters:
        which = "The 2" if n_clusters == 2 else f"All {n_clusters:,}"
        sentences = [f"{which} clusters are separated by {_gaps(n_clusters)}."]
    else:
        sentences = _on_groups(separation)
    if separation.splits:
        verb = "hides a gap of its own" if len(separation.splits) == 1 else "each hide a gap"
        sentences.append(f"{_clusters(separation.splits)} {verb}.")
    return sentences


def _on_groups(separation: "Separation") -> list[str]:
    """Word a result in which some group holds several clusters."""
    touching, open_pairs = _links(separation)
    n_groups = separation.n_groups
    if n_groups > 1:
        sentences = [f"{n_groups:,} groups are separated by {_gaps(n_groups)}."]
    elif not open_pairs:
        return [
            "No gap divides these clusters into groups: they touch.",
            "They may still differ, as classes that overlap do.",
        ]
    else:
        sentences = ["No gap was found that divides these clusters into groups."]
    if touching:
        sentences.append(_on_touching(touching))
    if len(open_pairs) == 1:
        which = _clusters(open_pairs[0]).replace("C", "c", 1)
        sentences.append(f"There are too few points to tell whether {which} are separated.")
    elif open_pairs:
        sentences.append(f"For {len(open_pairs):,} pairs there are too few points to tell.")
    return sentences


def _links(separation: "Separation") -> tuple[list[list[Any]], list[tuple[Any, Any]]]:
    """Return the sets of clusters that touch, and the undecided pairs that join such sets."""
    group_of = {name: i for i, group in enumerate(separation.groups) for name in group}
    sets = DisjointSet(group_of)
    links = [
        pair
        for pair in separation._pairs
        if pair.status != SEPARATED and group_of[pair.cluster] == group_of[pair.neighbor]
    ]
    for pair in links:
        if pair.status == TOUCHING:
            sets.merge(pair.cluster, pair.neighbor)
    members: dict[Any, list[Any]] = {}
    for name in group_of:
        members.setdefault(sets[name], []).append(name)
    touching = [names for names in members.values() if len(names) > 1]
    open_pairs = [(pair.cluster, pair.neighbor) for pair in links]
    open_pairs = [ends for ends in open_pairs if not sets.connected(*ends)]
    return touching, open_pairs


def _on_touching(touching: list[list[Any]]) -> str:
    n_clusters = sum(map(len, touching))
    if n_clusters > _MOST_NAMED:
        return f"{n_clusters:,} clusters touch a neighbour."
    first, *others = touching
    if not others:
        return f"{_clusters(first)} touch."
    return f"{_clusters(first)} touch, as do {', and '.join(map(_names, others))}."


def _gaps(n_parts: int) -> str:
    return "a gap" if n_parts == 2 else "gaps"


def _clusters(labels: Sequence[Any]) -> str:
    """Begin a sentence about some clusters."""
    if len(labels) > _MOST_NAMED:
        return f"{len(labels):,} clusters"
    return f"{'Cluster' if len(labels) == 1 else 'Clusters'} {_names(labels)}"


def _names(labels: Sequence[Any]) -> str:
    return list_text([repr(label) if isinstance(label, str) else str(label) for label in labels])
