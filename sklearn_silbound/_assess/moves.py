"""Which single points should move to a neighbouring cluster.

A point moves only if two criteria agree: it is on average nearer to the other cluster than to its
own, and most of its nearest neighbours are in that cluster. The first alone is the reallocation of
Lengyel and Botta-Dukát (2019). That raises the score more, but it rounds off clusters that are long
or uneven, and on real data it often moves away from the known classes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core.distances import Distances
from .._core.engine.reducers import Block, EachRow
from .._core.engine.sweep import sweep_rows
from .._core.engine.workers import Workers
from .._core.types import Floats, Ints
from .._scores.widths import sum_by_group

#: The nearest neighbours that vote. A smaller cluster is judged by as many as it has members.
_VOTERS = 10
#: Each cluster keeps at least this share of its own points.
_KEPT = 0.5


class Reference(NamedTuple):
    """The points that stand for the clusters: all points, or a sample of each cluster."""

    rows: Ints
    #: The weight that each of them stands for.
    weights: Floats


class Moves(NamedTuple):
    """Points that would rather be elsewhere, the most misplaced first."""

    rows: Ints
    targets: Ints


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
    targets, ratios = sweep_rows(distances, EachRow(criteria, copies=3), workers, rows).T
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


def after_moves(codes: Ints, homes: Ints, moves: Moves, weights: Floats, least: float) -> Ints:
    """Make the moves that leave each cluster half of its points, and a weight of `least`.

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
        if sizes[source] - weight < least or (leaves_home and spare[source] < weight):
            continue
        if leaves_home:
            spare[source] -= weight
        sizes[source] -= weight
        sizes[target] += weight
        codes[row] = target
    return codes
