"""The sentences that state a separation. Each says only what the tests have shown."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from scipy.cluster.hierarchy import DisjointSet

from .._core.text import label_text, labels_text, list_text
from .centres import FEWEST
from .pairs import DISCRETE, SEPARATED, TOO_FEW, TOUCHING

if TYPE_CHECKING:
    from .result import Pair, Separation

#: A sentence names so many pairs, or sets of clusters, and counts the rest.
_MOST_NAMED = 3
#: The search for a single link takes quadratic time, so it stops after so many of them.
_MOST_LINKS_TRIED = 300
#: A group's size is given if it holds over this share of the points, and so many times the mean.
_MOST_POINTS = 0.5
_LOPSIDED = 1.5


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
        sentences = list(_on_groups(separation))
    if separation.splits:
        verb = "hides a gap of its own" if len(separation.splits) == 1 else "each hide a gap"
        sentences.append(f"{labels_text('Cluster', separation.splits)} {verb}.")
    if separation._spikes:
        sentences.append(
            f"Many rows have one and the same value in {labels_text('column', separation._spikes)}"
            ", and such a spike makes a gap by itself."
        )
    return sentences


def _on_groups(separation: "Separation") -> Iterator[str]:
    """Word a result in which some group holds several clusters."""
    group_of = separation._group_of()
    inner = [one for one in separation._pairs if group_of[one.cluster] == group_of[one.neighbor]]
    links = [pair for pair in inner if pair.status != SEPARATED]
    gaps = [pair for pair in inner if pair.status == SEPARATED]
    touching = joined(group_of, [pair for pair in links if pair.status == TOUCHING])

    if separation.n_groups > 1:
        yield _on_count(separation)
        yield from _on_touching(touching)
    elif touching.n_subsets == 1 and not gaps:
        yield "No gap was found between these clusters."
        yield "They may still differ, as classes that overlap do."
        return
    else:
        yield "No gap was found that divides these clusters into groups."
        yield from _on_touching(touching)

    # A pair that is also joined through clusters that touch does not change the groups.
    deciding = [pair for pair in links if not touching.connected(pair.cluster, pair.neighbor)]
    yield from _on_discrete([pair for pair in deciding if pair.status == DISCRETE])
    undecided = [pair for pair in deciding if pair.status == TOO_FEW]
    if undecided:
        yield f"The test cannot tell whether a gap separates {_pairs_text(undecided)}."
    yield from _on_single_link(group_of, links, gaps)


def joined(names: Iterable[Any], links: Iterable["Pair"]) -> DisjointSet:
    """Return the sets of clusters that some pairs link."""
    sets = DisjointSet(names)
    for pair in links:
        sets.merge(pair.cluster, pair.neighbor)
    return sets


def sets_of(sets: DisjointSet) -> list[list[Any]]:
    """List the sets in the order of their clusters, which SciPy's own listing loses."""
    members: dict[Any, list[Any]] = {}
    for name in sets:
        members.setdefault(sets[name], []).append(name)
    return list(members.values())


def _on_count(separation: "Separation") -> str:
    n_groups = separation.n_groups
    sentence = f"At least {n_groups:,} groups are separated by {_gaps(n_groups)}"
    sizes = separation._group_sizes
    if not sizes:
        return f"{sentence}."
    share = max(sizes) / sum(sizes)
    largest = separation.groups[sizes.index(max(sizes))]
    if share <= max(_MOST_POINTS, _LOPSIDED / n_groups) or len(largest) == 1:
        return f"{sentence}."
    return (
        f"{sentence}, but one of them holds {min(share, 0.99):.0%} of the clustered points, in "
        f"{len(largest):,} clusters."
    )


def _on_touching(touching: DisjointSet) -> Iterator[str]:
    sets = sorted((names for names in sets_of(touching) if len(names) > 1), key=len, reverse=True)
    if not sets:
        return
    first, *others = sets
    sentence = f"{labels_text('Cluster', first)} touch"
    if others:
        named = [labels_text("", names) for names in others[: _MOST_NAMED - 1]]
        sentence += f", as do {', and '.join(named)}"
    yield f"{sentence}{', among others: see .pairs()' if len(sets) > _MOST_NAMED else ''}."


def _on_discrete(pairs: Sequence["Pair"]) -> Iterator[str]:
    if not pairs:
        return
    columns = list(dict.fromkeys(pair.feature for pair in pairs if pair.feature is not None))
    cause = "one discrete variable"
    if columns:
        cause = f"{'' if len(columns) == 1 else 'one of the '}{labels_text('column', columns)}"
    yield f"Only a step in {cause} parts {_pairs_text(pairs)}, which does not count as a gap."


def _on_single_link(names: Iterable[Any], links: list["Pair"], gaps: list["Pair"]) -> Iterator[str]:
    """Name the pair that alone chains together the most clusters with a gap between them."""
    if not gaps:
        return
    chains = []
    for link in links[-_MOST_LINKS_TRIED:]:
        rest = joined(names, (pair for pair in links if pair is not link))
        ends = {rest[link.cluster], rest[link.neighbor]}
        if len(ends) == 2 and any({rest[gap.cluster], rest[gap.neighbor]} == ends for gap in gaps):
            chains.append((sorted(len(rest.subset(end)) for end in ends), link))
    if chains:
        (fewer, more), link = max(chains, key=lambda chain: chain[0])
        if fewer > 1:
            yield (
                f"Only the pair of {_pairs_text([link])} chains a set of {fewer:,} clusters to one "
                f"of {more:,}. Elsewhere a gap parts them."
            )


def _pairs_text(pairs: Sequence["Pair"]) -> str:
    ends = [(pair.cluster, pair.neighbor) for pair in pairs[:_MOST_NAMED]]
    if len(pairs) == 1:
        return labels_text("cluster", ends[0])
    named = [f"({label_text(first)}, {label_text(second)})" for first, second in ends]
    if len(pairs) > _MOST_NAMED:
        named.append(f"{len(pairs) - _MOST_NAMED:,} more in .pairs()")
    return f"the clusters of the pairs {list_text(named)}"


def _gaps(n_parts: int) -> str:
    return "a gap" if n_parts == 2 else "gaps"
