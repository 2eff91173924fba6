"""Splitting one cluster while merging two others, which no moves of single points can do.

PAMSIL (Van der Laan, Pollard and Bryan, 2003) gets this effect by moving a medoid, and scores every
such swap exactly. Here a few merges and splits are proposed, each pair of them is rated from the
sums of distances, and only the most promising are climbed.
"""

import math
from typing import NamedTuple

import numpy as np

from .._core.types import Floats, Ints
from .partition import Effort, Partition, within_limits
from .starts import DECIMALS, add_columns, is_below, means_like, rounded
from .state import State, asw_of, stale_scores

#: Merges and splits are proposed for this many clusters each, so that many clusters cost no more.
_MOST_CLUSTERS = 16
#: Each of the best so many merges is paired with each of the best so many splits.
_PAIRED = 4
#: How many pairs are climbed in a small space, and in a large one, where each costs more.
_CLIMBED = 4
_CLIMBED_IF_LARGE = 2
#: In a large space, a pair must show its gain within this many rounds of blocks.
_TRIAL_ROUNDS = 2
#: A split is worked out on this many of a cluster's points.
_SPLIT_SAMPLE = 96
#: A climb seldom makes up for more ASW than this.
_REACH = 0.04
#: In a large space, only pairs that lose less than this over the number of clusters are climbed.
_REACH_IF_LARGE = 0.01


class _Merge(NamedTuple):
    kept: int
    #: The lighter cluster, whose number becomes free.
    freed: int


class _Split(NamedTuple):
    cluster: int
    #: The points that leave, and an estimate of every point's sum of distances to them.
    points: Ints
    sums: Floats


class _Proposal(NamedTuple):
    labels: Ints
    #: An estimate, before any climb.
    asw: float


def regrouped(
    best: Partition, least: float, effort: Effort, random: np.random.Generator
) -> Partition:
    """Return the best partition that repeated splits and merges lead to."""
    while best.batches < effort.most_batches and not effort.over:
        better = _first_better(best, least, effort, random)
        if better is None:
            break
        best = better
    return best


def _first_better(
    best: Partition, least: float, effort: Effort, random: np.random.Generator
) -> Partition | None:
    """Climb from the most promising proposals, and return the first result that beats `best`."""
    is_small = best.space.is_small
    n_climbed = _CLIMBED if is_small else _CLIMBED_IF_LARGE
    for proposal in _propose(best, least, random)[:n_climbed]:
        trial = within_limits(best.relabelled(proposal.labels), least)
        if trial is None:
            continue
        trial.batches = best.batches + 1
        trial.climb(least, effort, _TRIAL_ROUNDS)
        if trial.beats(best):
            return trial if is_small else trial.climb(least, effort)
    return None


def _propose(best: Partition, least: float, random: np.random.Generator) -> list[_Proposal]:
    """Return the pairs of a merge and a split that a climb may bring above `best`, best first."""
    merges = _merges(best)
    splits = []
    scatter = np.bincount(best.labels, best.space.weights * best.widths.a)
    for cluster in _highest(scatter):
        splits += _splits(best, cluster, least, random)

    # Two clusters have one merge, which has no ASW by itself.
    if best.n_clusters > 2:
        merges.sort(key=lambda merge: -_rate(best, merge, None).asw)
        splits.sort(key=lambda split: -_rate(best, None, split).asw)
        merges = sorted(merges[:_PAIRED])
        splits = splits[:_PAIRED]

    proposals = [_rate(best, merge, split) for merge in merges for split in splits]
    proposals.sort(key=lambda proposal: -proposal.asw)
    reach = _REACH if best.space.is_small else _REACH_IF_LARGE / best.n_clusters
    return [proposal for proposal in proposals if proposal.asw > best.asw - reach]


def _highest(values: np.ndarray) -> list[int]:
    """Return the clusters with the highest values."""
    return np.argsort(-rounded(values), kind="stable")[:_MOST_CLUSTERS].tolist()


def _merges(best: Partition) -> list[_Merge]:
    """Pair each of the worst clusters with the commonest neighbour of its points."""
    mean_widths = np.bincount(best.labels, best.space.weights * best.widths.width) / best.sizes
    merges = set()
    for cluster in _highest(-mean_widths):
        neighbor = int(np.bincount(best.widths.neighbor[best.labels == cluster]).argmax())
        heavier_first = sorted((cluster, neighbor), key=lambda c: (-best.sizes[c], c))
        merges.add(_Merge(*heavier_first))
    return sorted(merges)


def _splits(
    best: Partition, cluster: int, least: float, random: np.random.Generator
) -> list[_Split]:
    """Return the ways to split a cluster."""
    space = best.space
    members = np.flatnonzero(best.labels == cluster)
    if len(members) < 2:
        return []
    groups = [_outskirt(best, members, least)]
    for points in space.rare_under(least):
        if (best.labels[points] == cluster).all():
            groups.append(points)
    # Halving one of two clusters after merging them is what every fresh start has done.
    if best.n_clusters > 2:
        groups.append(_smaller_half(best, members, random))

    splits = []
    for points in groups:
        if 0 < len(points) < len(members):
            few = points[:: math.ceil(len(points) / _SPLIT_SAMPLE)]
            means = space.means(few, np.zeros(len(few), np.intp), 1)[0]
            splits.append(_Split(cluster, points, means * space.weights[points].sum()))
    return splits


def _outskirt(best: Partition, members: Ints, least: float) -> Ints:
    """Return the member farthest from the others, and its nearest ones up to the weight `least`."""
    space = best.space
    remotest = rounded(best.widths.a[members]).argmax()
    to_remotest = rounded(space.columns(members[[remotest]])[0, members])
    to_remotest[remotest] = -1  # It comes before its copies.
    nearest_first = members[np.argsort(to_remotest, kind="stable")]
    count = np.searchsorted(np.cumsum(space.weights[nearest_first]), least) + 1
    return nearest_first[:count]


def _smaller_half(best: Partition, members: Ints, random: np.random.Generator) -> Ints:
    """Part a sample of the members as k-means would, and return the smaller part of them all."""
    sample = np.sort(random.permutation(len(members))[:_SPLIT_SAMPLE])
    weights = best.space.weights[members[sample]]
    columns = best.space.columns(members[sample]).take(members, axis=1)
    [halves] = means_like(columns.take(sample, axis=1), weights, random.random((1, 2)))
    sums = np.zeros((2, len(members)))
    add_columns(columns, halves, weights, sums)
    to_first, to_second = sums / np.bincount(halves, weights)[:, None]
    in_first = is_below(to_first, to_second)
    return min(members[in_first], members[~in_first], key=len)


def _rate(best: Partition, merge: _Merge | None, split: _Split | None) -> _Proposal:
    """Estimate the ASW after a merge, a split or both."""
    labels = best.labels.copy()
    # The points that split off get a spare cluster, until a merge frees a number for them.
    spare = best.n_clusters
    sums = np.vstack([best.sums, np.zeros(len(labels))])
    if split is not None:
        labels[split.points] = spare
        sums[spare] = split.sums
        sums[split.cluster] = np.maximum(sums[split.cluster] - split.sums, 0)
    if merge is not None:
        labels[labels == merge.freed] = merge.kept
        labels[labels == spare] = merge.freed
        sums[merge.kept] += sums[merge.freed]
        sums[merge.freed] = sums[spare]
        sums[spare] = 0.0

    # An empty cluster is at a mean distance of NaN, and so nobody's neighbour.
    sizes = best.space.sizes(labels, spare + 1)
    state = State(sums, sizes, labels, best.space.masses)
    return _Proposal(labels, round(asw_of(state, stale_scores(state)), DECIMALS))
