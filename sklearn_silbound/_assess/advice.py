"""The labels of a verdict, which raise the score with small changes.

The highest score is often not the truest clustering, so the advice changes only what other evidence
supports too. It has two stages, and keeps each only if it raises the score.

1. Two clusters that touch are merged while a third is split at its hidden gap. A merge alone nearly
   always raises the score, also of classes that truly differ. So the number of clusters stays, and
   the advice is among the clusterings that the ceiling covers.
2. Single points move to a neighbouring cluster.

A point moves only if two criteria agree: it is on average nearer to the other cluster than to its
own, and most of its nearest neighbours are in that cluster. The first alone is the reallocation of
Lengyel and Botta-Dukát (2019). That raises the score more, but it rounds off clusters that are long
or uneven, and on real data it often moves away from the known classes.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from .._core.context import Context
from .._core.distances import Distances, Distinct, distinct
from .._core.engine.sweep import Block, Reducer, sweep_rows
from .._core.engine.workers import Workers
from .._core.sampling import Sample, sample_rows
from .._core.types import Floats, Ints
from .._core.validation import Clustering, Constraints, check_labels
from .._scores.strata import draw_strata, represented_weights
from .._scores.widths import compute_widths, row_widths, sum_by_group
from .._separation import TOUCHING, Separation

#: Advice that gains less than this is not worth the change.
WORTHWHILE = 0.005
#: So many touching pairs and hidden gaps are combined in one round. The poorest clusters go first.
_MERGES_TRIED = 8
_SPLITS_TRIED = 4
#: Later rounds of moves add little score, and drift away from the user's clustering.
_ROUNDS_OF_MOVES = 5

#: The nearest neighbours that vote. A smaller cluster is judged by as many as it has members.
_VOTERS = 10
#: Each cluster keeps at least this share of its own points.
_KEPT = 0.5


class Regrouping(NamedTuple):
    """Cluster `freed` joins `kept`, and its name goes to the smaller side of `split`."""

    kept: int
    freed: int
    split: int


class Reference(NamedTuple):
    """The points that stand for the clusters: all points, or a sample of each cluster."""

    rows: Ints
    #: The weight that each of them stands for.
    weights: Floats


class Moves(NamedTuple):
    """Points that would rather be elsewhere, the most misplaced first."""

    rows: Ints
    targets: Ints


class Advice(NamedTuple):
    #: The cluster of each member, and the same after the merges and splits alone.
    codes: Ints
    regrouped: Ints
    gain: float
    regroupings: tuple[Regrouping, ...] = ()


@dataclass
class _Judge:
    """Scores clusterings of the same points: exactly, or by the rows of one sample."""

    distances: Distances
    workers: Workers
    sample: Sample | None

    def widths(self, candidates: list[Ints]) -> list[Floats]:
        clusterings = [check_labels(codes, self.distances.weights) for codes in candidates]
        rows = self.sample.rows if self.sample else None
        if len(clusterings) == 1:
            return [compute_widths(self.distances, clusterings[0], self.workers, rows).width]
        return [one.width for one in row_widths(self.distances, clusterings, self.workers, rows)]

    def mean(self, widths: Floats) -> float:
        return (self.sample or self.distances).weights.mean(widths)


class _State(NamedTuple):
    """A clustering with the silhouettes of the rows that are judged."""

    codes: Ints
    widths: Floats


def advise(
    context: Context,
    separation: Separation,
    widths: Floats,
    limits: Constraints,
    sample_size: int | None,
) -> Advice:
    """Propose clusters within these limits for the members of the context's clustering.

    `widths` are its silhouettes, with NaN where a row was not scored. With a `sample_size`, no more
    than so many rows are measured against all others.
    """
    problem = context.problem
    clustering = problem.clustering
    distances = context.distances
    pairs = _touching_pairs(separation, clustering, widths)
    beyond_gap, splits = _hidden_gaps(separation, context)

    # Equal rows move as one, so that counts give the same advice as repeated rows.
    if sample_size:
        distances, rows, inverse = Distinct.unmerged(distances)
    else:
        distances, rows, inverse = distinct(distances, 2 * clustering.codes + beyond_gap)
    sample = sample_rows(distances.weights, sample_size, context.seed) if sample_size else None
    judge = _Judge(distances, context.workers.quiet, sample)
    codes = clustering.codes[rows]
    start = _State(codes, judge.widths([codes])[0] if sample else widths[rows])

    regrouped, regroupings = _regroup(start, pairs, splits, beyond_gap[rows], limits, judge)
    moved = _move_points(regrouped, limits, judge, context)
    gain = judge.mean(moved.widths) - judge.mean(start.widths)
    if gain < WORTHWHILE:
        return Advice(clustering.codes, clustering.codes, 0.0)
    return Advice(moved.codes[inverse], regrouped.codes[inverse], gain, tuple(regroupings))


def _touching_pairs(
    separation: Separation, clustering: Clustering, widths: Floats
) -> list[tuple[int, int]]:
    """Return the codes of the pairs that touch, the larger cluster first and the poorest pair."""
    code_of = {name: code for code, name in enumerate(clustering.names.tolist())}
    is_scored = ~np.isnan(widths)
    scored_codes = clustering.codes[is_scored]
    means = np.bincount(scored_codes, widths[is_scored]) / np.bincount(scored_codes)
    pairs = []
    for pair in separation._pairs:
        if pair.status != TOUCHING:
            continue
        names = pair.cluster, pair.neighbor
        smaller, larger = sorted(
            (code_of[name] for name in names), key=lambda c: (clustering.sizes[c], -c)
        )
        pairs.append((larger, smaller))
    return sorted(pairs, key=lambda pair: means[list(pair)].sum())


def _hidden_gaps(separation: Separation, context: Context) -> tuple[np.ndarray, list[int]]:
    """Flag the members on the smaller side of a hidden gap, and list the clusters that have one."""
    problem = context.problem
    beyond_gap = np.zeros(problem.data.n, bool)
    for rows in separation._halves.values():
        beyond_gap[rows] = True
    beyond_gap = beyond_gap[problem.clustering.rows]
    cut_off = np.bincount(problem.clustering.codes, beyond_gap * problem.clustering.weights.values)
    largest_first = np.argsort(-cut_off, kind="stable")
    return beyond_gap, largest_first[: np.count_nonzero(cut_off)].tolist()


def _regroup(
    state: _State,
    pairs: list[tuple[int, int]],
    splits: list[int],
    beyond_gap: np.ndarray,
    limits: Constraints,
    judge: _Judge,
) -> tuple[_State, list[Regrouping]]:
    """Make the best merge with a split, again and again while that gains."""
    made: list[Regrouping] = []
    while True:
        options = {}
        for (kept, freed), split in product(pairs[:_MERGES_TRIED], splits[:_SPLITS_TRIED]):
            if split in (kept, freed):
                continue
            codes = np.where(state.codes == freed, kept, state.codes)
            codes[(state.codes == split) & beyond_gap] = freed
            if limits.allows(judge.distances.weights.by_group(codes)):
                options[Regrouping(kept, freed, split)] = codes
        if not options:
            break
        all_widths = dict(zip(options, judge.widths(list(options.values())), strict=True))
        best = max(options, key=lambda option: judge.mean(all_widths[option]))
        if judge.mean(all_widths[best]) < judge.mean(state.widths) + WORTHWHILE:
            break
        state = _State(options[best], all_widths[best])
        made.append(best)
        # What touched the freed cluster now touches the one that it joined. The two sides of the
        # split were not tested against any other cluster.
        renamed = {best.freed: best.kept}
        pairs = [
            (renamed.get(a, a), renamed.get(b, b)) for a, b in pairs if best.split not in (a, b)
        ]
        pairs = [(a, b) for a, b in pairs if a != b]
        splits = [split for split in splits if split not in best]
    return state, made


def _move_points(state: _State, limits: Constraints, judge: _Judge, context: Context) -> _State:
    """Move misplaced points, in rounds while that gains."""
    distances = judge.distances
    weights = distances.weights.values
    homes = state.codes
    for _ in range(_ROUNDS_OF_MOVES if judge.sample is None else 1):
        if judge.sample is None:
            rows = np.flatnonzero(state.widths < 0)
            reference = Reference(np.arange(distances.n), weights)
        elif (state.widths < 0).any():
            rows = np.arange(distances.n)
            reference = _sampled_reference(state.codes, judge.distances, judge.sample, context.seed)
        else:
            break
        moves = proposed_moves(distances, state.codes, rows, reference, judge.workers)
        codes = after_moves(state.codes, homes, moves, weights, limits)
        if (codes == state.codes).all():
            break
        [widths] = judge.widths([codes])
        if judge.mean(widths) <= judge.mean(state.widths):
            break
        state = _State(codes, widths)
    return state


def _sampled_reference(codes: Ints, distances: Distances, sample: Sample, seed: int) -> Reference:
    """Return the rows of the sample, with enough of each rare cluster to stand for it."""
    clustering = check_labels(codes, distances.weights)
    strata = draw_strata(clustering, sample, np.random.RandomState(seed))
    weights = represented_weights(strata, distances.n)
    rows = np.flatnonzero(weights)
    return Reference(rows, weights[rows])


def proposed_moves(
    distances: Distances, codes: Ints, rows: Ints, reference: Reference, workers: Workers
) -> Moves:
    """Return those of `rows` for which both criteria name the same other cluster."""
    if not len(rows):
        return Moves(rows, rows)
    own_columns = np.full(distances.n, -1)
    own_columns[reference.rows] = np.arange(len(reference.rows))
    criteria = _Criteria(codes, own_columns, codes[reference.rows], reference.weights)
    if len(reference.rows) < distances.n:
        distances = distances.against(distances.points[reference.rows])
    targets, ratios = sweep_rows(distances, Reducer(criteria, copies=3), workers, rows).T
    moving = np.flatnonzero(targets >= 0)
    moving = moving[np.argsort(ratios[moving], kind="stable")]
    return Moves(rows[moving], targets[moving].astype(np.intp))


@dataclass
class _Criteria:
    """Gives each row of a block its new cluster, or -1, and its b / a."""

    codes: Ints
    #: Each point's column in a block, or -1 if it is not in the reference.
    own_columns: Ints
    reference_codes: Ints
    reference_weights: Floats

    def __call__(self, block: Block) -> Floats:
        values = block.values
        everyone = np.arange(len(values))
        own = self.codes[block.rows]
        own_columns = self.own_columns[block.rows]
        inside = np.flatnonzero(own_columns >= 0)

        # The first criterion: the mean distances, without the point's own row.
        values[inside, own_columns[inside]] = 0.0
        sizes = np.bincount(self.reference_codes, self.reference_weights).astype(np.float64)
        sums = sum_by_group(values, self.reference_codes, len(sizes), self.reference_weights).T
        mates = sizes[own]
        mates[inside] -= self.reference_weights[own_columns[inside]]
        a = np.divide(sums[everyone, own], mates, out=np.zeros(len(own)), where=mates > 0)
        means = sums / sizes
        means[everyone, own] = np.inf
        targets = means.argmin(axis=1)
        b = means[everyone, targets]

        doubtful = np.flatnonzero(b < a)
        values[inside, own_columns[inside]] = np.inf
        moving = doubtful[self._vote(values[doubtful], targets[doubtful])]
        results = np.full((len(values), 2), -1.0)
        results[moving, 0] = targets[moving]
        results[moving, 1] = b[moving] / a[moving]
        return results

    def _vote(self, values: Floats, targets: Ints) -> np.ndarray:
        """Tell for each row of distances whether most of the nearest are in its target."""
        count = min(_VOTERS, values.shape[1] - 1)
        nearest = np.argpartition(values, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(values, nearest, axis=1).argsort(axis=1, kind="stable")
        nearest = np.take_along_axis(nearest, order, axis=1)
        has_a_say = np.arange(count) < np.bincount(self.reference_codes)[targets, None]
        votes = self.reference_weights[nearest] * has_a_say
        in_favour = self.reference_codes[nearest] == targets[:, None]
        return 2 * (votes * in_favour).sum(axis=1) > votes.sum(axis=1)


def after_moves(
    codes: Ints, homes: Ints, moves: Moves, weights: Floats, limits: Constraints
) -> Ints:
    """Make the moves that leave each cluster half of its points, and within the limits.

    `homes` holds each point's cluster before any move.
    """
    codes = codes.copy()
    sizes = np.bincount(codes, weights)
    at_home = np.bincount(homes, weights * (codes == homes))
    spare = at_home - _KEPT * np.bincount(homes, weights)
    for row, target in zip(moves.rows.tolist(), moves.targets.tolist(), strict=True):
        source = codes[row]
        weight = weights[row]
        leaves_home = source == homes[row]
        if leaves_home and spare[source] < weight:
            continue
        if not limits.allows([sizes[source] - weight, sizes[target] + weight]):
            continue
        if leaves_home:
            spare[source] -= weight
        sizes[source] -= weight
        sizes[target] += weight
        codes[row] = target
    return codes
