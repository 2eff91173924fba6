"""One certification: the search from below, one exact pass, and the ceiling from above."""

import math
from typing import NamedTuple

from .._bounds import Ceilings
from .._core.context import Context
from .._core.engine.memory import full_matrix, stored
from .._core.engine.progress import progress_bar
from .._core.types import Floats, Ints
from .._core.validation import Clustering
from .._search import no_way
from .best import score_exactly, search_family
from .proof.family import Family
from .tighten import Goal, tighten
from .tuning.plan import make_plan

#: The search's share of the time, where the tuning gets the rest.
_SEARCH_SHARE = 0.3
#: The exact pass cannot be left out, so it is charged for no more than this share.
_PASS_SHARE = 0.1
#: From so many nanoseconds for a pair, as on wide data, no distance is computed twice.
_DEAR = 32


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
    family = _family_of(context, request.ks)
    plan = make_plan(context, family)

    with progress_bar("Certifying", context.workers.verbose) as show:
        for_search = context.within(budget.share(1 if plan is None else _SEARCH_SHARE))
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
        sizes = scored.best.sizes.astype(float)
        goal = Goal(scored.asw, sizes, quick, request.tol, request.most_rounds)
        goal.check(quick)
        if quick <= goal.enough:
            status = "converged"
        elif plan is None:
            status = "too large"
        else:
            status = tighten(context, family, plan, goal, record)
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


def _family_of(context: Context, ks: list[int]) -> Family:
    """Return the clusterings to cover. No cluster is lighter than the lightest point."""
    weights = context.distances.weights
    least = context.problem.constraints.least_weight
    if weights.relative:
        min_size = max(least, weights.values.min())
    else:
        min_size = max(math.ceil(least), 1)
    total = math.fsum(weights.values)
    return Family(total, ks[0], ks[-1], float(min_size), whole=not weights.relative)
