"""Measuring silhouettes and ceilings together, so that they share one pass over the distances."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._bounds.ceilings import WEIGHT_COST, Ceilings, cache_entry, compute_ceilings, sweep_ceilings
from .._core.context import Context
from .._core.distances import Distances, Distinct, Scale
from .._core.engine.shortcuts import kept_if_slow, merged_if_repeated
from .._core.engine.workers import Workers
from .._core.sampling import Sample
from .._core.validation import Clustering, Constraints, Problem
from .widths import Widths, compute_widths, mean_width
from .widths.sums import RowWidths, find_cells

#: A ceiling under this is 0 but for rounding.
_ZERO = 1e-12


def ratio_to_ceiling(asw: float, ceiling: float) -> float:
    """Return asw / ceiling, which rounding may not lift above 1, or NaN for a ceiling of 0."""
    if ceiling <= _ZERO:
        return math.nan
    return min(asw / ceiling, 1.0)


@dataclass(frozen=True)
class Scores:
    """What was measured of one clustering. Noise scores 0, and is left out of the ceilings."""

    problem: Problem
    widths: Widths
    scale: Scale
    found_ceilings: Ceilings | None = None
    sample: Sample | None = None

    @property
    def ceilings(self) -> Ceilings:
        assert self.found_ceilings is not None
        return self.found_ceilings

    def mean_width(self, macro: bool = False) -> float:
        """Return the average over the clustered points."""
        return mean_width(self.widths.width, self.problem.clustering, macro, self.sample)

    def with_noise(self, mean: float) -> float:
        """Turn a mean over the clustered points into one over all points."""
        return mean * self.problem.clustering.coverage

    @property
    def asw(self) -> float:
        return self.with_noise(self.mean_width())

    @property
    def macro_asw(self) -> float:
        return self.with_noise(self.mean_width(macro=True))


def widths_and_ceilings(
    distances: Distances,
    clusterings: Sequence[Clustering],
    constraints: Constraints,
    workers: Workers,
    sample: Sample | None = None,
    **settings: Any,
) -> tuple[list[Widths], Ceilings]:
    """Sweep once for both. The settings are those of `sweep_ceilings`."""
    merged = Distinct.unmerged(distances)
    if sample is None:
        merged = merged_if_repeated(distances, find_cells(clusterings), WEIGHT_COST)
    of_distinct = [one.merged(merged.rows, merged.distances.weights) for one in clusterings]
    of_rows = RowWidths(merged.distances, of_distinct)
    ceilings, blocks = sweep_ceilings(
        merged, constraints, workers, sample, beside=of_rows.reducer, **settings
    )
    all_widths = of_rows.widths(np.concatenate(blocks), sample.rows if sample else slice(None))
    return [widths.take(merged.inverse) for widths in all_widths], ceilings


def measure_ceilings(
    context: Context, sample: Sample | None = None, cached: bool = False
) -> Ceilings:
    """Return the ceilings of the members, or of a sample of them."""
    problem = context.problem
    known = []
    if cached and not context.workers.verbose:  # A caller who asks for a bar expects a sweep.
        known = cache_entry(problem.used, problem.constraints, sample)
    if not known:
        known.append(compute_ceilings(context, sample))
    return known[0]


def measure_clustering(
    context: Context, with_ceilings: bool, sample: Sample | None = None, cached: bool = False
) -> Scores:
    """Return the scores of the problem's clustering, over its members or a sample of them."""
    problem = context.problem.admitted()
    distances = context.distances
    rows = sample.rows if sample else None
    known = cache_entry(problem.used, problem.constraints, sample) if cached else []
    if with_ceilings and not known:
        [widths], ceilings = widths_and_ceilings(
            distances, [problem.clustering], problem.constraints, context.workers, sample
        )
        known.append(ceilings)
    else:
        widths = compute_widths(distances, problem.clustering, context.workers, rows)
    return Scores(problem, widths, distances.scale, known[0] if known else None, sample)


def measure_all(
    problems: Sequence[Problem], distances: Distances, workers: Workers
) -> list[Scores]:
    """Return the scores and every kind of ceiling for admitted clusterings of one data set.

    `distances` covers the members of them all. Those with the same members share one sweep.
    """
    by_members = defaultdict(list)
    for position, problem in enumerate(problems):
        key = None if problem.members is None else problem.members.tobytes()
        by_members[key].append(position)
    if len(by_members) > 1:
        distances = kept_if_slow(distances, workers)

    scores = {}
    for positions in by_members.values():
        group = [problems[position] for position in positions]
        part = distances.among(group[0].members)
        clusterings = [problem.clustering for problem in group]
        smallest_sizes = tuple({clustering.smallest for clustering in clusterings})
        settings: Any = {"with_table": True, "more_min_sizes": smallest_sizes}
        all_widths, ceilings = widths_and_ceilings(
            part, clusterings, group[0].constraints, workers, **settings
        )
        for position, widths in zip(positions, all_widths, strict=True):
            scores[position] = Scores(problems[position], widths, distances.scale, ceilings)
    return [scores[position] for position in range(len(problems))]
