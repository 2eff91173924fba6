"""Moves that split one cluster while they merge two others, which no single points can make."""

from typing import NamedTuple

import numpy as np

from .._core.types import Floats, Ints
from .moves import total_width
from .partition import Effort, Partition
from .repair import repaired
from .starts import means_like

#: How many clusters are looked at, how many merges and splits are paired, and how many climbed.
_MOST_CLUSTERS, _PAIRED, _CLIMBED = 16, 4, 4
#: A split is worked out on this many of a cluster's points.
_SAMPLE = 96
#: A climb seldom makes up for more ASW than this.
_REACH = 0.04


class _Split(NamedTuple):
    cluster: int
    #: The points that leave, and an estimate of every point's sum of distances to them.
    points: Ints
    sums: Floats


def regrouped(
    best: Partition, least: float, effort: Effort, random: np.random.Generator
) -> Partition:
    """Return the best partition that repeated splits and merges lead to."""
    large = best.space.all_columns is None
    while not effort.over and best.batches < effort.most_batches:
        for labels in _proposals(best, least, random)[: 2 if large else _CLIMBED]:
            if (trial := with_min_size(best.relabelled(labels), least)) is None:
                continue
            trial.batches = best.batches + 1
            if trial.climb(least, effort, rounds=2).beats(best):
                best = trial.climb(least, effort) if large else trial
                break
        else:
            break
    return best


def with_min_size(partition: Partition, least: float) -> Partition | None:
    """Return the partition, repaired if it has to be, or None if that fails."""
    if partition.sizes.min() >= least:
        return partition
    means = partition.sums / partition.sizes[:, None]
    labels = repaired(partition.labels, means, partition.space.weights, least)
    return None if labels is None else partition.relabelled(labels)


def _proposals(best: Partition, least: float, random: np.random.Generator) -> list[Ints]:
    """Return new labels, the most promising first."""
    labels, weights, (a, _, neighbors, widths) = best.labels, best.space.weights, best.parts
    merges: set[tuple[int, ...]] = set()
    for c in _highest(-np.bincount(labels, weights * widths) / best.sizes):
        partner = int(np.bincount(neighbors[labels == c].astype(np.intp)).argmax())
        merges.add(tuple(sorted((c, partner), key=lambda c: (-best.sizes[c], c))))
    splits = [
        split
        for c in _highest(np.bincount(labels, weights * a / (a.max() or 1)))
        for split in _splits(best, c, least, random)
    ]
    if best.n_clusters > 2:
        merges = set(sorted(sorted(merges), key=lambda pair: -_rate(best, pair, None)[0])[:_PAIRED])
        splits = sorted(splits, key=lambda split: -_rate(best, None, split)[0])[:_PAIRED]
    rated = [_rate(best, pair, split) for pair in sorted(merges) for split in splits]
    reach = _REACH if best.space.all_columns is not None else _REACH / best.n_clusters / 4
    return [new for asw, new in sorted(rated, key=lambda item: -item[0]) if asw > best.asw - reach]


def _highest(values: np.ndarray) -> list[int]:
    return np.argsort(-values.round(9), kind="stable")[:_MOST_CLUSTERS].tolist()


def _splits(
    best: Partition, cluster: int, least: float, random: np.random.Generator
) -> list[_Split]:
    """Return a cluster's lighter half, and the smallest allowed group around its remotest point."""
    space, members = best.space, np.flatnonzero(best.labels == cluster)
    if len(members) < 2:
        return []
    weights, within = space.weights[members], best.parts[0, members]
    remotest = members[(within / (within.max() or 1)).round(9).argmax()]
    around = space.columns(np.array([remotest]))[0, members]
    order = np.argsort(
        (around / (around.max() or 1)).round(9) - (members == remotest), kind="stable"
    )
    groups = [members[order[: np.searchsorted(np.cumsum(weights[order]), least) + 1]]]
    if best.n_clusters > 2:
        sample = np.sort(random.permutation(len(members))[:_SAMPLE])
        columns = space.columns(members[sample])[:, members]
        halves = means_like(columns[:, sample].copy(), weights[sample], random.random(2))[0]
        first, second = (
            np.average(columns[halves == h], 0, weights[sample][halves == h]) for h in (0, 1)
        )
        groups.append(min(members[first < second], members[first >= second], key=len))
    splits = []
    for points in groups:
        if 0 < len(points) < len(members):
            few = points[:: -(-len(points) // _SAMPLE)]
            means = space.means(few, np.zeros(len(few), np.intp), 1)[0]
            splits.append(_Split(cluster, points, means * space.weights[points].sum()))
    return splits


def _rate(
    best: Partition, merge: tuple[int, ...] | None, split: _Split | None
) -> tuple[float, Ints]:
    """Estimate the ASW after a merge, a split or both, and return it with the labels."""
    labels, weights, new = best.labels.copy(), best.space.weights, best.n_clusters
    sums = np.vstack([best.sums, np.zeros(len(labels))])
    if split is not None:
        sums[new], sums[split.cluster] = split.sums, np.maximum(sums[split.cluster] - split.sums, 0)
        labels[split.points] = new
    if merge is not None:
        kept, freed = merge
        sums[kept] += sums[freed]
        sums[freed], sums[new] = sums[new], 0.0
        labels[labels == freed] = kept
        labels[labels == new] = freed
    sizes = np.bincount(labels, weights, new + 1)
    total = total_width(sums, sizes, labels, best.space.masses, np.empty((4, len(labels))))
    return round(total / sizes.sum(), 9), labels
