"""The lower figure of a certificate: the best clustering that a search finds, scored exactly."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._bounds import CeilingReducer, Ceilings
from .._core.context import Context
from .._core.engine.reducers import Together
from .._core.engine.shortcuts import sweep_once
from .._core.types import Floats, Ints
from .._core.validation import Clustering, Constraints, Weights, check_labels
from .._scores.widths import RowWidths, mean_width
from .._search import Effort, Search

#: A search of all points makes at least this many passes over their distances.
_LEAST_PASSES = 3
#: So short a search is always made, even if no time is given.
_BRIEF_SECONDS = 0.5
#: Scores that agree to these decimals are a tie, which the earlier labelling wins.
_DECIMALS = 10


class Candidates(NamedTuple):
    """Labellings in the family, which are not yet scored exactly."""

    labellings: list[Ints]
    #: Whether the search saw all points, and ended by itself and not by the clock.
    finished: bool


class Scored(NamedTuple):
    """What one exact pass over the distances gives."""

    best: Clustering
    asw: float
    #: The quick ceilings.
    ceilings: Ceilings
    #: The silhouettes of `probe_clustering`.
    probe: Floats


def probe_clustering(weights: Weights) -> Clustering:
    """Return a fixed split. Every distance enters its silhouettes, so they identify the data."""
    return check_labels(np.random.RandomState(0).permutation(weights.n) % 2, weights)


def seconds_of_a_pass(context: Context) -> float:
    """Estimate the time that a pass over all distances takes."""
    distances = context.distances
    return distances.maker.seconds_for(distances.n**2)


def search_family(
    context: Context, ks: list[int], start: Ints | None, show: Callable[[str], None]
) -> Candidates:
    """Search within the context's budget. `start` holds cluster codes, and -1 for noise."""
    distances = context.distances
    one_pass = seconds_of_a_pass(context)
    first_half = context.budget.share(0.5)
    # The search ends with a pass that scores its result.
    effort = Effort(context.budget.saving(one_pass), show=lambda asw: show(f"found {asw:.4f}"))
    search = _search_of(context, effort)
    starts = [] if start is None else search.completed(distances, start)

    if _LEAST_PASSES * one_pass > max(context.budget.seconds, _BRIEF_SECONDS):
        sketches = _search_of(context, Effort(first_half)).sketch(distances, ks)
        return Candidates(starts + sketches, finished=False)

    # The caller's start must leave time for fresh ones.
    hurried = replace(effort, budget=first_half.saving(one_pass))
    found = [_search_of(context, hurried).refine(distances, labels) for labels in starts]
    if not (starts and effort.over):
        found += search.fresh(distances, ks).values()
    finished = not (hurried.interrupted or effort.interrupted)

    best = max(filter(None, found), key=lambda one: round(one.asw, _DECIMALS), default=None)
    return Candidates([best.labels] if best else [], finished)


def _search_of(context: Context, effort: Effort) -> Search:
    min_size = context.problem.constraints.min_size
    return Search(min_size, context.seed, effort, context.workers.quiet)


def score_exactly(
    context: Context, labellings: list[Ints], most_clusters: int, ceilings: Ceilings | None
) -> Scored:
    """Score the labellings in one pass, which also finds the quick `ceilings` if none are given."""
    distances = context.distances
    workers = context.workers.quiet
    clusterings = [check_labels(labels, distances.weights) for labels in labellings]
    of_widths = RowWidths(distances, [*clusterings, probe_clustering(distances.weights)])
    if ceilings is None:
        constraints = Constraints(context.problem.constraints.min_size, most_clusters)
        of_both = Together(of_widths, CeilingReducer(distances, constraints))
        all_widths, ceilings = sweep_once(distances, of_both, workers)
    else:
        all_widths = sweep_once(distances, of_widths, workers)

    *own_widths, probe = all_widths
    scores = [
        mean_width(widths.width, clustering)
        for widths, clustering in zip(own_widths, clusterings, strict=True)
    ]
    return Scored(clusterings[np.argmax(scores)], max(scores), ceilings, probe.width)
