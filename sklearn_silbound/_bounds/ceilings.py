"""The sweep that computes all quick ceilings, its result, and the cache that searches share.

A search hands over a new X each time and its workers get new scorers, so the cache belongs to the
process and is keyed on a digest of the content. It holds results, never the data. Nobody waits
for an entry, since the wait could take the very worker that is to compute it.
"""

from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from functools import lru_cache
from typing import Any

import joblib
import numpy as np

from .._core.context import Context
from .._core.distances import Distances, Distinct
from .._core.engine.shortcuts import merged_if_repeated, sweep_once
from .._core.engine.sweep import Block, EachRow, Reducer, sweep_rows
from .._core.engine.workers import Workers
from .._core.sampling import Sample
from .._core.thresholds import THRESHOLDS
from .._core.types import Floats, Ints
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
    inverse: Any = field(default_factory=lambda: slice(None))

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


class Method(Enum):
    """How a block's rows become ceilings."""

    #: The sort-free search, once for each minimum size.
    SEARCH = auto()
    #: The same, and buckets for the table of multipliers.
    SEARCH_AND_BUCKETS = auto()
    #: One sort, which serves everything.
    SORT = auto()


@dataclass
class _Found:
    """What the rows so far have given."""

    #: For each block, an array with a row of point ceilings for each family of clusterings.
    blocks: list[Floats]
    table: EdgeTable | None
    #: For each block, the result of the function that shares the sweep.
    beside: list[Floats]


class CeilingReducer(Reducer):
    """Gives the `Ceilings` of all points, or of the rows of a `sample`.

    `with_table` keeps the table of multipliers, which gives the ceiling for any number of clusters.
    Each of `more_min_sizes` adds a family of clusterings that has no other limit. A
    function `beside` sees each block first, so that silhouettes need no sweep of their own.
    """

    def __init__(
        self,
        distances: Distances,
        constraints: Constraints,
        with_table: bool = False,
        more_min_sizes: tuple[float, ...] = (),
        sample: Sample | None = None,
        beside: EachRow | None = None,
    ) -> None:
        self.beside = beside
        weights = distances.weights
        self.points = PointCeilings(weights, distances.to_copies)
        self.constraints = constraints
        self.with_table = with_table or constraints.max_clusters is not None
        self.more_min_sizes = more_min_sizes

        families = [constraints]
        for size in more_min_sizes:
            families.append(Constraints(as_min_size(size, weights.relative)))
        #: The allowed sizes in each family. The table is for the first.
        self.spans = [self.points.spans(family) for family in families]
        #: The mean weight of a point, which is 1 unless the weights are relative.
        self.table_unit = weights.total / weights.n_points

        #: The weights of the swept rows in the means, and the same by row number.
        self.swept_weights = weights
        self.weight_of_row = weights.values
        if sample is not None:
            self.swept_weights = sample.weights
            self.weight_of_row = np.zeros(weights.n)
            self.weight_of_row[sample.rows] = sample.weights.values

        self.method = self._fastest_method()
        self._declare_costs()
        if beside:
            self.cost += beside.cost
            self.copies = max(self.copies, beside.copies)

    def _fastest_method(self) -> Method:
        if not self.points.can_skip_sort(self.constraints):
            return Method.SORT
        if len(self.spans) >= THRESHOLDS.sorted_min_sizes:
            return Method.SORT
        if not self.with_table:
            is_short = self.points.weights.is_plain and self.points.total < THRESHOLDS.sort_free
            return Method.SORT if is_short else Method.SEARCH
        if self.points.total >= THRESHOLDS.buckets:
            return Method.SEARCH_AND_BUCKETS
        return Method.SORT

    def _declare_costs(self) -> None:
        """Tell the engine the time and the memory that a block takes."""
        weights = self.points.weights
        if not weights.is_plain:  # Under any method, some rows may have to be sorted.
            self.copies += _WEIGHTED_SORT_COPIES
        if self.method is Method.SORT:
            self.cost = _SORT_COST if weights.is_plain else _WEIGHTED_SORT_COST
        else:
            self.cost = _SEARCH_COST * len(self.spans)
        if self.method is Method.SEARCH_AND_BUCKETS:
            self.cost += _BUCKET_COST
            self.copies += _BUCKET_NUMBERS / weights.n

    def start(self, rows: Ints) -> _Found:
        table = EdgeTable(self.points.total, self.table_unit) if self.with_table else None
        return _Found([], table, [])

    def reduce(self, state: _Found, block: Block) -> None:
        if self.beside:
            state.beside.append(self.beside.function(block))
        rows = block.rows
        gains = None
        if self.method is Method.SORT or self.points.has_copies_apart(rows):
            gains = self.points.sorted_gains(block.values, rows, *self.spans)
            ceilings = [gains.best(spans) for spans in self.spans]
        else:
            ceilings = [
                self.points.searched_ceilings(block.values, rows, spans) for spans in self.spans
            ]
        state.blocks.append(np.array(ceilings))

        if state.table is not None:
            if gains is None:
                gains = self.points.bucket_gains(block.values, rows, self.spans[0])
            state.table.add(gains, self.spans[0], self.weight_of_row[rows])

    def merge(self, total: _Found, state: _Found) -> None:
        total.blocks += state.blocks
        total.beside += state.beside
        if total.table is not None and state.table is not None:
            total.table.merge(state.table)

    def finish(self, total: _Found) -> tuple[Ceilings, list[Floats]]:
        weights = self.swept_weights
        points, *more_families = np.concatenate(total.blocks, axis=1)
        by_min_size = {
            size: weights.mean(ceilings)
            for size, ceilings in zip(self.more_min_sizes, more_families, strict=True)
        }
        choices = None if total.table is None else total.table.choices(weights.total)
        max_clusters = self.constraints.max_clusters
        return Ceilings(points, weights, max_clusters, by_min_size, choices), total.beside


def sweep_ceilings(
    merged: Distinct,
    constraints: Constraints,
    workers: Workers,
    sample: Sample | None = None,
    **settings: Any,
) -> tuple[Ceilings, list[Floats]]:
    """Run a `CeilingReducer` with these settings. A `sample` is one of points that are unmerged."""
    reducer = CeilingReducer(merged.distances, constraints, sample=sample, **settings)
    if sample is not None:
        return sweep_rows(merged.distances, reducer, workers, sample.rows)
    ceilings, beside = sweep_once(merged.distances, reducer, workers)
    return replace(ceilings, inverse=merged.inverse), beside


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
