"""One certification: the search from below, one exact pass, and the ceiling from above."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._bounds import Ceilings
from .._core.context import Context
from .._core.engine.memory import full_matrix, stored
from .._core.engine.progress import progress_bar
from .._core.types import Floats, Ints
from .._core.validation import Clustering, as_min_size
from .._search import no_way
from .best import Scored, score_exactly, search_family
from .proof.family import Family
from .whole import Best, Limits, has_converged, lower_ceiling, most_points, written_out

#: The search's share of the time, where the tuning gets the rest.
_SEARCH_SHARE = 0.3
#: The exact pass cannot be left out, so it is charged for no more than this share.
_PASS_SHARE = 0.1
#: From so many nanoseconds for a pair, as on wide data, no distance is computed twice.
_DEAR = 50


class Request(NamedTuple):
    """What to certify, and when to stop."""

    #: The numbers of clusters, in rising order.
    ks: list[int]
    #: Cluster codes for the search to start from, with -1 for noise.
    start: Ints | None
    #: The quick ceilings under these limits, if the caller has swept for them.
    swept: Ceilings | None
    tol: float
    most_rounds: float


class Outcome(NamedTuple):
    """What a certification found."""

    best: Clustering
    asw: float
    search_finished: bool
    #: The quick ceilings.
    ceilings: Ceilings
    #: The silhouettes by which the data is known again.
    probe: Floats
    status: str
    #: The seconds since the start, and the proved ceiling then. The first is the quick one.
    history: list[tuple[float, float]]


def run_certification(context: Context, request: Request) -> Outcome:
    """Certify the clusterings of the problem's members."""
    budget = context.budget
    with budget.uncharged():
        context = _with_dear_distances_stored(context)
    counts = _copies_of_rows(context)
    can_tighten = counts is not None and counts.sum() <= most_points(budget.left, context.workers)

    with progress_bar("Certifying", context.workers.verbose) as show:
        for_search = context.within(budget.share(_SEARCH_SHARE if can_tighten else 1))
        candidates = search_family(for_search, request.ks, request.start, show)
        if not candidates.labellings:
            raise no_way(context.problem.constraints.min_size)
        with budget.uncharged(beyond=_PASS_SHARE * budget.seconds):
            scored = score_exactly(context, candidates.labellings, request.ks[-1], request.swept)

        history = []

        def record(bound: float) -> None:
            history.append((budget.elapsed, bound))
            show(f"found {scored.asw:.4f}, proved {bound:.4f}")

        quick = scored.ceilings.bound(request.ks[-1])
        record(quick)
        if has_converged(scored.asw, quick, request.tol):
            status = "converged"
        elif counts is not None and can_tighten:
            status = _tighten(context, request, counts, scored, record)
        else:
            status = "too large"
    return Outcome(
        best=scored.best,
        asw=scored.asw,
        search_finished=candidates.finished,
        ceilings=scored.ceilings,
        probe=scored.probe,
        status=status,
        history=history,
    )


def _with_dear_distances_stored(context: Context) -> Context:
    """The search, the exact pass and the proof each visit all pairs, and some do so often."""
    context = context.within(context.budget)
    context.keep_slow_distances()
    distances = context.distances
    if distances.maker.cost >= _DEAR and 8 * distances.n**2 <= context.workers.memory / 2:
        context.distances = stored(distances, full_matrix(distances, context.workers.quiet))
    return context


def _copies_of_rows(context: Context) -> Floats | None:
    """Return the number of points in each row, or None if the weights stand for no points."""
    weights = context.distances.weights
    if not weights.relative:
        return weights.values
    # Equal relative weights give the unweighted silhouettes.
    are_equal = weights.values.min() == weights.values.max()
    return np.ones(weights.n) if are_equal else None


def _tighten(
    context: Context,
    request: Request,
    counts: Floats,
    scored: Scored,
    record: Callable[[float], None],
) -> str:
    """Lower the quick ceiling, and return the status."""
    distances = context.distances
    rows = np.arange(distances.n).repeat(counts.astype(np.intp))
    points_per_weight = len(rows) / distances.weights.total
    least = context.problem.constraints.least_weight * points_per_weight
    min_size = max(int(as_min_size(least, relative=False)), 1)
    family = Family(len(rows), request.ks[0], request.ks[-1], min_size)
    sizes = tuple(round(size * points_per_weight) for size in scored.best.sizes.tolist())
    limits = Limits(request.tol, request.most_rounds, context.budget)
    D = written_out(distances, rows, context.workers)
    quick = scored.ceilings.bound(request.ks[-1])
    best = Best(scored.asw, sizes)
    return lower_ceiling(D, family, best, quick, limits, context.workers, record)[1]
