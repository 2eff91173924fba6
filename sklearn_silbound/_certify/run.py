"""One certification: the search from below, one exact pass, and the ceiling from above."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._bounds import Ceilings
from .._core.clock import now
from .._core.context import Context
from .._core.engine.shortcuts import full_matrix, stored
from .._core.engine.workers import progress_bar
from .._core.threads import single_blas
from .._core.types import Floats, Ints
from .._core.validation import Clustering, Constraints, Weights, check_labels
from .._scores.measure import widths_and_ceilings
from .._scores.widths import compute_widths, mean_width
from .._search import Effort, Search, fits_memory, no_way
from .proof.family import Family
from .proof.matrix import ACCURACY, OutOfTimeError, Rows
from .tuning.branching import Branching
from .tuning.relaxation import Relaxation, prepare_subject
from .tuning.settings import SETTINGS, count_steps, make_plan

#: From so many nanoseconds for a pair, as on wide data, no distance is computed twice.
_EXPENSIVE = 32
#: Scores that agree to these decimals are a tie, which the earlier labelling wins.
_DECIMALS = 10
#: A proof takes about as long as so many steps of the tuning.
_STEPS_PER_PROOF = 10


class Limits(NamedTuple):
    """When the tuning stops, apart from the deadline."""

    #: The shortfall that is small enough.
    tol: float = 0.005
    rounds: float = math.inf
    #: In the unit of `count_steps`.
    work: float = math.inf


@dataclass
class Certification:
    """The best clustering that was found, and the ceilings as they fall."""

    best: Clustering
    asw: float
    #: Whether the search ended by itself, and not by the clock.
    search_finished: bool
    #: The quick ceilings.
    ceilings: Ceilings
    #: The silhouettes of `probe_clustering`.
    probe: Floats
    #: The seconds since the start, and the proved ceiling then. The first is the quick one.
    history: list[tuple[float, float]]
    status: str = "limit"
    #: Whether there was the memory to search for each number of clusters.
    has_searched: bool = True

    def check(self, bound: float) -> None:
        """Make sure that the best found does not beat a ceiling."""
        if not bound >= self.asw - ACCURACY:
            raise RuntimeError(
                f"A clustering with an ASW of {self.asw} beats the ceiling of {bound}. This is a "
                "bug in sklearn_silbound, or the metric gives other distances from call to call."
            )


def probe_clustering(weights: Weights) -> Clustering:
    """Return a fixed split. Every distance enters its silhouettes, so they identify the data."""
    return check_labels(np.random.RandomState(0).permutation(weights.n) % 2, weights)


def run_certification(
    context: Context, ks: list[int], start: Ints | None, swept: Ceilings | None, limits: Limits
) -> Certification:
    """Certify the clusterings of the problem's members into these rising numbers of clusters.

    `start` holds cluster codes for the search, with -1 for noise. `swept` are the quick ceilings
    under the same constraints, if the caller has them.
    """
    context = _with_expensive_distances_stored(context)
    with progress_bar("Certifying", context.workers.verbose) as show:
        searched = [k for k in ks if fits_memory(context, k, is_fresh=True)]
        if start is not None:
            searched = [k for k in searched if fits_memory(context, k, is_fresh=False)]
        if searched:
            labels = _search(context, searched, start, lambda asw: show(f"found {asw:.4f}"))
        else:
            labels = _without_search(context, ks[0], start)
        found = _score(context, labels, ks[-1], swept)
        found.has_searched = searched == ks

        def record(bound: float) -> None:
            found.history.append((now() - context.deadline.start, bound))
            show(f"found {found.asw:.4f}, proved {bound:.4f}")

        quick = found.ceilings.bound(ks[-1])
        found.check(quick)
        record(quick)
        found.status = tighten(context, _family_of(context, ks), found, limits, record)
    return found


def _with_expensive_distances_stored(context: Context) -> Context:
    """The search, the exact pass and the proof each visit all pairs, and some do so often."""
    context = context.limited_to(context.problem.constraints)
    context.keep_slow_distances()
    distances = context.distances
    if distances.maker.cost >= _EXPENSIVE and 8 * distances.n**2 <= context.workers.memory / 2:
        context.distances = stored(distances, full_matrix(distances, context.workers.quiet))
    return context


def _search(
    context: Context, ks: list[int], start: Ints | None, show: Callable[[float], None]
) -> Ints:
    """Return the best labels from the caller's start and from fresh ones."""
    distances = context.distances
    limits = context.problem.constraints
    effort = Effort(context.deadline, show=show)
    search = Search(limits.min_size, context.seed, effort, context.workers, most=limits.most_weight)
    results = []
    if start is not None and start.max() < ks[-1]:
        results.append(search.refine(distances, search.completed(distances, start)))
    if not (any(results) and context.deadline.has_passed()):
        results += search.fresh(distances, ks).values()
    best = max(filter(None, results), key=lambda one: round(one.asw, _DECIMALS), default=None)
    if best is None:
        raise no_way(limits.min_size, limits.max_size)
    return best.labels


def _without_search(context: Context, n_clusters: int, start: Ints | None) -> Ints:
    """Return the caller's start if it is covered, or else even slices of the data."""
    distances = context.distances
    limits = context.problem.constraints

    def is_covered(labels: Ints) -> bool:
        return limits.allows(distances.weights.by_group(labels))

    if start is not None and start.min() >= 0 and is_covered(start):
        return start
    order = np.argsort(distances.between(np.array([0]), np.arange(distances.n))[0], kind="stable")
    labels = np.empty(distances.n, np.intp)
    labels[order] = np.arange(distances.n) * n_clusters // distances.n
    if not is_covered(labels):
        raise no_way(limits.min_size, limits.max_size)
    return labels


def _score(
    context: Context, labels: Ints, most_clusters: int, ceilings: Ceilings | None
) -> Certification:
    """Score the labels in one pass, which also finds the quick `ceilings` if none are given."""
    distances = context.distances
    workers = context.workers.quiet
    best = check_labels(labels, distances.weights)
    clusterings = [best, probe_clustering(distances.weights)]
    if ceilings is None:
        family = Constraints(context.problem.constraints.min_size, most_clusters)
        (widths, probe), ceilings = widths_and_ceilings(distances, clusterings, family, workers)
    else:
        widths, probe = (compute_widths(distances, one, workers) for one in clusterings)
    asw = mean_width(widths.width, best)
    return Certification(best, asw, not context.deadline.was_hit, ceilings, probe.width, [])


def _family_of(context: Context, ks: list[int]) -> Family:
    """Return the clusterings to cover. No cluster is lighter than the lightest point."""
    weights = context.distances.weights
    least = context.problem.constraints.least_weight
    max_size = context.problem.constraints.most_weight
    if weights.relative:
        min_size = max(least, weights.values.min())
    else:
        max_size = float(np.floor(max_size))
        min_size = max(math.ceil(least), 1)
    total = math.fsum(weights.values)
    return Family(total, ks[0], ks[-1], float(min_size), not weights.relative, max_size)


@single_blas()
def tighten(
    context: Context,
    family: Family,
    found: Certification,
    limits: Limits,
    record: Callable[[float], None],
) -> str:
    """Lower the last ceiling of `found`, `record` it after each round, and return the status."""
    _, quick = found.history[-1]
    enough = max(found.asw / (1 - limits.tol), found.asw + 10 * ACCURACY)
    if quick <= enough:
        return "converged"
    plan = make_plan(context, family, limits.work)
    steps_left = count_steps(limits.work, context.distances.n, family, plan) if plan else 0
    if plan is None or steps_left < SETTINGS.first_steps:
        return "too large"
    if not limits.rounds:
        return "limit"

    # All passes over the distances come first. A round then takes time linear in the rows.
    deadline = context.deadline
    workers = context.workers.here.quiet
    try:
        rows = Rows(context.distances, workers, deadline)
        subject = prepare_subject(rows, family, plan, context.seed)
    except OutOfTimeError:
        return "limit"
    relaxation = Relaxation(subject, plan, found.best.sizes.astype(float))
    branching = Branching(relaxation, quick, workers.for_job(math.inf, 1, threaded=True))

    while len(found.history) <= limits.rounds and steps_left > 0 and not deadline.has_passed():
        steps_left -= branching.advance(enough, deadline) + _STEPS_PER_PROOF
        found.check(branching.ceiling_at(found.best.sizes.max()))
        record(branching.bound)
        if branching.bound <= enough:
            return "converged"
        if branching.has_stalled:
            return "stalled"
    return "limit"
