"""The sweep that computes all quick ceilings, its result, and the cache that searches share.

A search hands over a new X each time and its workers get new scorers, so the cache belongs to the
process and is keyed on a digest of the content. It holds results, never the data. Nobody waits
for an entry, since the wait could take the very worker that is to compute it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any, NamedTuple

import joblib
import numpy as np

from .._core.context import Context
from .._core.distances import Distinct
from .._core.engine.shortcuts import merged_if_repeated, with_stored_triangle
from .._core.engine.sweep import Block, Reducer, sweep_chunks
from .._core.engine.workers import Workers
from .._core.sampling import Sample
from .._core.thresholds import THRESHOLDS
from .._core.types import Floats
from .._core.validation import Constraints, Data, Weights, as_min_size
from .buckets import N_BUCKETS
from .multipliers import Choices, EdgeTable
from .points import PointCeilings

#: Rough nanoseconds for one distance, from which tasks are sized.
_SEARCH_COST = 1.0
_BUCKET_COST = 2.0
_SORT_COST = 5.0
_WEIGHTED_SORT_COST = 25.0
#: What weights add to a distance, under a typical method.
WEIGHT_COST = 4.0
#: Sorting with weights holds this many more arrays as large as the block.
_WEIGHTED_SORT_COPIES = 3
#: The buckets take about this many numbers for a row: edges, masses, sizes, gains and tallies.
_BUCKET_NUMBERS = 5 * N_BUCKETS

#: Enough for the folds of a cross-validation, which every candidate goes through in turn.
_MOST_ENTRIES = 16


@dataclass(frozen=True)
class Ceilings:
    """The ceilings that a sweep found. Means over sampled rows are estimates."""

    #: Each swept point's ceiling, and its weight in the mean. Copies may be merged into one.
    swept: Floats
    weights: Weights
    #: The limit on the number of clusters among the sweep's constraints.
    max_clusters: int | None
    #: The ceiling on the ASW for each further minimum size that was asked for.
    by_min_size: dict[float, float]
    #: What gives the ceiling for any number of clusters, if the sweep kept a table.
    choices: Choices | None = field(repr=False)
    #: The position among the swept points of each row.
    inverse: Any

    @property
    def points(self) -> Floats:
        """Each row's ceiling."""
        return self.swept[self.inverse]

    def bound(self, max_clusters: int | None = None) -> float:
        """Return the ceiling on the ASW under the sweep's constraints, or for this many at most."""
        for_any_number = self.weights.mean(self.swept)
        max_clusters = max_clusters or self.max_clusters
        if max_clusters is None:
            return for_any_number
        if self.choices is None:
            raise RuntimeError("A ceiling for a number of clusters needs a sweep `with_table`.")
        return min(for_any_number, self.choices.bound(max_clusters))

    def macro_bound(self, sizes: tuple[float, ...]) -> float:
        """Return the ceiling on the mean of cluster means, for clusters of these rising sizes."""
        # The highest ceilings are dealt to the smallest clusters, where a point counts most.
        order = np.argsort(-self.swept)
        weights = self.weights.values[order]
        dealt_weight = np.cumsum(np.append(0, weights))
        dealt_ceilings = np.cumsum(np.append(0, weights * self.swept[order]))
        # A cluster may end inside a row, and then takes a part of its weight.
        cluster_ends = np.cumsum([0, *sizes])
        cluster_sums = np.diff(np.interp(cluster_ends, dealt_weight, dealt_ceilings))
        return float((cluster_sums / sizes).mean())


class _Found(NamedTuple):
    """What the rows of a chunk have given."""

    #: For each block, an array with a row of point ceilings for each family of clusterings.
    blocks: list[Floats]
    #: For each block, the result of the function that shares the sweep.
    beside: list[Floats]
    table: EdgeTable | None


@dataclass(frozen=True)
class _ChunkCeilings:
    """Turns the blocks of a chunk into what they give."""

    points: PointCeilings
    #: The allowed sizes in each family. The table is for the first.
    spans: list[Floats]
    #: Whether one sort serves everything. If not, each family gets a sort-free search, and the
    #: table gets buckets.
    sorts: bool
    #: The weight of each row in the table, or None if there is no table.
    table_weights: Floats | None
    beside: Reducer | None

    def __call__(self, blocks: Iterable[Block]) -> _Found:
        points = self.points
        table = None if self.table_weights is None else EdgeTable(points.weights)
        found = _Found([], [], table)
        for block in blocks:
            rows, values = block
            if self.beside:
                found.beside.append(self.beside.function(block))
            gains = None
            if self.sorts or points.has_copies_apart(rows):
                gains = points.sorted_gains(values, rows, *self.spans)
                ceilings = [gains.best(spans) for spans in self.spans]
            else:
                ceilings = [points.searched_ceilings(values, rows, spans) for spans in self.spans]
            found.blocks.append(np.array(ceilings))
            if table is not None and self.table_weights is not None:
                gains = gains or points.bucket_gains(values, rows, self.spans[0])
                table.add(gains, self.spans[0], self.table_weights[rows])
        return found

    def reducer(self) -> Reducer:
        """Tell the engine the time and the memory that a block takes."""
        weights = self.points.weights
        cost = _SEARCH_COST * len(self.spans)
        # Under any method, some rows with weights may have to be sorted.
        copies = 1.5 if weights.is_plain else 1.5 + _WEIGHTED_SORT_COPIES
        if self.sorts:
            cost = _SORT_COST if weights.is_plain else _WEIGHTED_SORT_COST
        elif self.table_weights is not None:
            cost += _BUCKET_COST
            copies += _BUCKET_NUMBERS / weights.n
        if self.beside:
            return Reducer(self, cost + self.beside.cost, max(copies, self.beside.copies))
        return Reducer(self, cost, copies)


def sweep_ceilings(
    merged: Distinct,
    constraints: Constraints,
    workers: Workers,
    sample: Sample | None = None,
    with_table: bool = False,
    more_min_sizes: tuple[float, ...] = (),
    beside: Reducer | None = None,
) -> tuple[Ceilings, list[Floats]]:
    """Return the ceilings of all points, or of a `sample` of points that are unmerged.

    `with_table` keeps the table of multipliers, which gives the ceiling for any number of clusters.
    Each of `more_min_sizes` adds a family of clusterings that has no other limit. A function
    `beside` sees each block first, so that silhouettes need no sweep of their own. Its results are
    returned too.
    """
    distances = merged.distances
    weights = distances.weights
    points = PointCeilings(weights, distances.to_copies)
    more = [Constraints(as_min_size(size, weights.relative)) for size in more_min_sizes]
    spans = [points.spans(family) for family in (constraints, *more)]

    # Short rows are faster to sort, and so are rows that serve many families.
    with_table = with_table or constraints.max_clusters is not None
    is_short = weights.is_plain and points.total < THRESHOLDS.sort_free
    if with_table:
        is_short = points.total < THRESHOLDS.buckets
    serves_many = len(spans) >= THRESHOLDS.sorted_min_sizes
    sorts = is_short or serves_many or not points.can_skip_sort(constraints)

    if sample is None:
        rows = None
        weight_of_row = weights.values
        distances, workers = with_stored_triangle(distances, workers)
    else:
        rows = sample.rows
        weights = sample.weights
        weight_of_row = np.bincount(rows, weights.values, distances.n).astype(np.float64)
    of_chunk = _ChunkCeilings(points, spans, sorts, weight_of_row if with_table else None, beside)
    total = of_chunk([])

    def collect(found: _Found) -> None:
        total.blocks.extend(found.blocks)
        total.beside.extend(found.beside)
        if total.table is not None and found.table is not None:
            total.table.edges += found.table.edges

    sweep_chunks(distances, of_chunk.reducer(), workers, rows, collect)
    swept, *of_more = np.concatenate(total.blocks, axis=1)
    by_min_size = dict(zip(more_min_sizes, map(weights.mean, of_more), strict=True))
    choices = None if total.table is None else total.table.choices(weights.total)
    most = constraints.max_clusters
    return Ceilings(swept, weights, most, by_min_size, choices, merged.inverse), total.beside


def compute_ceilings(context: Context, sample: Sample | None = None) -> Ceilings:
    """Sweep the members, or a sample of them, for ceilings alone."""
    merged = Distinct.unmerged(context.distances)
    if sample is None:
        merged = merged_if_repeated(context.distances, None, WEIGHT_COST)
    return sweep_ceilings(merged, context.problem.constraints, context.workers, sample)[0]


@lru_cache(maxsize=_MOST_ENTRIES)
def _entry(digest: str) -> list[Ceilings]:
    """Return the same list for the same digest, for as long as the cache keeps it."""
    return []


def cache_entry(data: Data, *settings: Any) -> list[Ceilings]:
    """Return a list that holds the ceilings if they are known, and should get them if not.

    `settings` are whatever else the ceilings depend on.
    """
    # Hashing a matrix takes longer than its ceiling, and a function may change behind its name.
    if data.precomputed or callable(data.metric):
        return []
    content = [getattr(data, field.name) for field in fields(data)]
    return _entry(joblib.hash((content, settings), hash_name="sha1"))


def clear_cache() -> None:
    """Forget all ceilings, as a benchmark must."""
    _entry.cache_clear()
