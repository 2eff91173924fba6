"""The samples of a verdict on data that is too large for a pass over all pairs."""

from dataclasses import replace

import numpy as np

from .._core.context import Context
from .._core.sampling import sample_rows
from .._core.types import Ints
from .._core.validation import (
    Constraints,
    Weights,
    as_max_size,
    as_min_size,
    check_labels,
    members_by_cluster,
)
from .._scores.report import SilhouetteReport, report_on_widths
from .._scores.strata import draw_strata, represented_weights, widths_of_some

#: So many rows are assessed whole. Beyond that, the search and the ceiling take the second number.
MOST_ROWS = 25_000
_SEARCHED_ROWS = 10_000
#: The rows that are scored against all others: as many as one core manages in about these seconds,
#: by the metric's stated cost. The fewest put the score within about 0.01.
_SCORING_SECONDS = 4
_FEWEST_SCORED = 1500
#: The advice takes several passes, and compares clusterings on the same rows, so it needs fewer.
ADVICE_ROWS = 1000
#: The mean distance to fewer rows of a cluster is mostly chance.
_FEWEST_IN_CLUSTER = 5


def estimated_report(context: Context) -> SilhouetteReport:
    """Report on all rows, from the exact silhouettes of some rows of each cluster."""
    clustering = context.problem.clustering
    affordable = _SCORING_SECONDS / context.distances.maker.seconds_for(context.distances.n)
    size = int(min(max(affordable, _FEWEST_SCORED), MOST_ROWS / 2))
    random = np.random.RandomState(context.seed)
    strata = draw_strata(clustering, sample_rows(clustering.weights, size, random), random)
    stand_for = represented_weights(strata, clustering.weights.n)
    widths = widths_of_some(context, np.flatnonzero(stand_for))
    return report_on_widths(context.problem, widths, context.distances.scale, stand_for)


def sampled_context(context: Context, advised: Ints) -> tuple[Ints, Context, Ints]:
    """Take some members, with the same share of each cluster.

    Return their rows, their context, and their clusters in the advice. Each cluster of the user's
    and of the advice is in the sample.
    """
    problem = context.problem
    clustering = problem.clustering
    random = np.random.RandomState(context.seed)
    is_taken = np.zeros(len(advised), bool)
    for members in members_by_cluster(clustering.codes, clustering.n_clusters):
        count = max(
            round(min(_SEARCHED_ROWS, MOST_ROWS / 2) * len(members) / len(advised)),
            _FEWEST_IN_CLUSTER,
        )
        is_taken[members[sample_rows(Weights(len(members)), count, random).rows]] = True
    for members in members_by_cluster(advised, clustering.n_clusters):
        if np.count_nonzero(is_taken[members]) < _FEWEST_IN_CLUSTER:
            few = sample_rows(Weights(len(members)), _FEWEST_IN_CLUSTER, random)
            is_taken[members[few.rows]] = True
    taken = np.flatnonzero(is_taken)
    rows = clustering.rows[taken]

    part = replace(problem, data=problem.data.take(rows), row_names=None)
    labelling = check_labels(clustering.labels[rows], part.data.weights, order=clustering.order)
    part = replace(part, labelling=labelling)
    weights = part.clustering.weights
    # The limits shrink with the sample, and make room for both clusterings of it.
    share = weights.total / clustering.weights.total
    sizes = np.append(part.clustering.sizes, weights.by_group(advised[taken]))
    least = float(min(problem.constraints.least_weight * share, sizes.min()))
    most = problem.constraints.max_size
    constraints = Constraints(
        as_min_size(least, weights.relative) if least else 1,
        max_size=most and as_max_size(float(max(most * share, sizes.max())), weights.relative),
    )
    return rows, context.on(replace(part, constraints=constraints)), advised[taken]
