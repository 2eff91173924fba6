"""The sentences that state a separation. They stay short however many clusters there are."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from scipy.cluster.hierarchy import DisjointSet

from .._core.text import list_text
from .centres import FEWEST
from .gaps import SEPARATED, TOUCHING

if TYPE_CHECKING:
    from .result import Separation

#: More clusters than this are counted, and not named.
_MOST_NAMED = 8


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
