"""Each cluster's mean silhouette in large data, from some of its rows against all points.

An even sample of the whole holds few rows of a rare cluster, or none. So each cluster is a stratum
of its own. The smallest are scored whole, and the others keep their part of the even sample unless
that is too few.
"""

from typing import Any, NamedTuple

import numpy as np

from .._core.context import Context
from .._core.sampling import Sample, sample_rows
from .._core.types import Floats, Ints
from .._core.validation import Clustering, members_by_cluster
from .widths import Widths, compute_widths

#: A cluster of up to this many rows is scored whole, while all such take no more than the sample.
_SMALL = 200
#: Any other gets at least this many draws, or fewer where that would take over half a sample more.
_ENOUGH_DRAWS = 100


class Stratum(NamedTuple):
    """What is scored of one cluster."""

    #: Positions among the members, in the order of the draws. They may repeat.
    rows: Ints
    #: The weight that each of them stands for.
    weights: Floats
    #: The number of points that they were drawn from, or None if they are the whole cluster.
    population: int | None


def draw_strata(clustering: Clustering, sample: Sample, random: Any) -> list[Stratum]:
    """Extend an even sample of the members, so that it represents each cluster."""
    k = clustering.n_clusters
    drawn = sample.rows[sample.draws]
    all_members = members_by_cluster(clustering.codes, k)
    all_draws = members_by_cluster(clustering.codes[drawn], k)
    quota = max(min(_ENOUGH_DRAWS, len(drawn) // (2 * k)), 2)

    counts = np.bincount(clustering.codes)
    smallest_first = np.argsort(counts, kind="stable")
    is_whole = counts <= quota
    is_whole[smallest_first] |= counts[smallest_first].cumsum() <= len(drawn)
    is_whole &= counts <= _SMALL

    strata = []
    for cluster, members in enumerate(all_members):
        weights = clustering.weights.take(members)
        if is_whole[cluster]:
            strata.append(Stratum(members, weights.values, None))
            continue
        rows = drawn[all_draws[cluster]]
        if len(rows) < quota:
            own = sample_rows(weights, quota, random)
            rows = members[own.rows[own.draws]]
        # Relative weights are drawn with replacement, as if from a population without end.
        population = sample.population if weights.relative else weights.n_points
        strata.append(Stratum(rows, np.full(len(rows), weights.total / len(rows)), population))
    return strata


def represented_weights(strata: list[Stratum], n: int) -> Floats:
    """Return the weight that each of n members stands for. That is 0 unless it is scored."""
    rows = np.concatenate([stratum.rows for stratum in strata])
    weights = np.concatenate([stratum.weights for stratum in strata])
    return np.bincount(rows, weights, n).astype(np.float64)


def widths_of_some(context: Context, rows: Ints) -> Widths:
    """Return the widths of all members, with NaN for all but these rising rows."""
    n = context.distances.n
    widths = Widths(
        a=np.full(n, np.nan),
        b=np.full(n, np.nan),
        neighbor=np.full(n, -1),
        width=np.full(n, np.nan),
    )
    if len(rows):
        found = compute_widths(context.distances, context.problem.clustering, context.workers, rows)
        for everyone, values in zip(widths, found, strict=True):
            everyone[rows] = values
    return widths
