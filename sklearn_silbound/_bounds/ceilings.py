"""The reducer for all ceilings, and its result."""

from dataclasses import dataclass, field, replace

import numpy as np

from .._core.context import Context
from .._core.distances import Distances, Distinct
from .._core.engine.reducers import Block, MergingReducer
from .._core.engine.shortcuts import sweep_once
from .._core.sampling import Sample
from .._core.thresholds import THRESHOLDS
from .._core.types import Floats, Ints
from .._core.validation import Constraints, Weights
from .buckets import bucket_gains
from .gains import Gains, plain_gains
from .multipliers import add_hulls, best_multiplier_bound, by_multiplier, new_table
from .sort_free import search_ceilings
from .weighted import weighted_gains

#: Fractional sizes are widened by this share, which is more than their sums can round.
_SLACK = 1e-12
#: So many minimum sizes are faster with a sort.
_SORTED_SIZES = 4


class PointCeilings:
    """Computes the ceilings of rows of distances to n points with these weights."""

    def __init__(self, weights: Weights, to_copies: Floats) -> None:
        self.weights = weights
        self.to_copies = to_copies
        self.whole = not weights.relative
        self.total = float(weights.total)
        #: What the lightest possible cluster weighs.
        self.lightest = float(weights.own.min())

    def spans(self, constraints: Constraints) -> Floats:
        """Return the ends of each stretch of sizes that a cluster may have, in rising order."""
        least = max(constraints.min_size if self.whole else constraints.least_weight, self.lightest)
        fixed = sorted(set(constraints.sizes or ()))
        spans = np.array([(size, size) for size in fixed] or [(least, self.total - least)], float)
        return spans if self.whole else spans * [1 - _SLACK, 1 + _SLACK]

    def gains(self, block: Floats, own: Ints, *spans: Floats) -> Gains:
        """Return the gains of the points in columns `own`. The block is overwritten."""
        if self.weights.is_plain:
            return plain_gains(block)
        cuts = np.unique(np.concatenate(spans))
        return weighted_gains(block, own, self.weights, self.to_copies[own], cuts)

    def has_copies_apart(self, own: Ints) -> bool:
        """Tell whether some point is at a distance from its own copies, as under russellrao."""
        return bool(self.to_copies[own].any())

    def best(self, block: Floats, own: Ints, spans: Floats) -> Floats:
        """Return each row's highest gain, without a sort where that is possible."""
        apart = self.has_copies_apart(own)
        if len(spans) > 1 or spans.sum() != self.total or not self.whole or apart:
            return self.gains(block, own, spans).best(spans)
        ceilings = search_ceilings(block, self.weights.given, self.total, spans[0, 0])
        if (unresolved := np.isnan(ceilings)).any():
            ceilings[unresolved] = self.gains(block[unresolved], own[unresolved], spans).best(spans)
        return ceilings


@dataclass(frozen=True)
class Ceilings:
    """The ceilings that a sweep found. Those of sampled rows are estimates."""

    #: Each swept point's ceiling, and its weight in the mean.
    points: Floats
    weights: Weights
    max_clusters: int | None
    #: The paper's UB_m for each further minimum size that was asked for.
    by_min_size: dict[float, float]
    #: The table of multipliers, if one was asked for, and the weight that it is a sum over.
    table: Floats | None = field(repr=False)
    total: float

    def bound(self, max_clusters: int | None = None) -> float:
        """Return the ceiling on the ASW under the sweep's constraints, or at this K."""
        plain = self.weights.mean(self.points)
        if (max_clusters := max_clusters or self.max_clusters) is None:
            return plain
        if self.table is None:
            raise RuntimeError("A ceiling for a number of clusters needs a sweep `with_table`.")
        return min(plain, best_multiplier_bound(self.table, self.total, max_clusters))

    def macro_bound(self, sizes: tuple[float, ...]) -> float:
        """Return the ceiling on the mean of cluster means, for clusters of these rising sizes.

        The highest ceilings go to the smallest clusters, where a point counts most.
        """
        order = np.argsort(-self.points)
        weights = self.weights.values[order]
        dealt = np.cumsum([0, *sizes])
        gained = np.cumsum(np.append(0, weights * self.points[order]))
        totals = np.diff(np.interp(dealt, np.cumsum(np.append(0, weights)), gained))
        return float((totals / sizes).mean())


@dataclass
class _State:
    rows: Ints
    columns: list[Floats]
    table: Floats | None


class CeilingReducer(MergingReducer):
    """Gives the `Ceilings` of all points, or their estimates from the rows of a `sample`."""

    def __init__(
        self,
        distances: Distances,
        constraints: Constraints,
        with_table: bool = False,
        more_min_sizes: tuple[float, ...] = (),
        sample: Sample | None = None,
    ) -> None:
        weights = distances.weights
        self.points = PointCeilings(weights, distances.to_copies)
        self.max_clusters = constraints.max_clusters
        self.with_table, self.more_min_sizes = with_table or bool(self.max_clusters), more_min_sizes
        self.constraints = constraints
        families = [constraints, *(Constraints(size) for size in more_min_sizes)]
        self.spans = [self.points.spans(family) for family in families]
        #: The weights of the swept rows in the means, and the same by row number.
        self.swept = weights if sample is None else sample.weights
        self.shares = weights.values
        if sample is not None:
            self.shares = np.zeros(weights.n)
            self.shares[sample.rows] = sample.weights.values
        # The table's grid suits sizes from 1 on, so the heaviest relative weight is its unit.
        self.unit = float(weights.own.max())
        one_span, whole = not constraints.sizes, self.points.whole
        self.buckets = (
            self.with_table and one_span and whole and self.points.total >= THRESHOLDS.buckets
        )
        self.sorts = not (one_span and whole and len(self.spans) < _SORTED_SIZES)
        self.sorts |= self.with_table and not self.buckets
        self.cost = (
            (5.0 if weights.is_plain else 25.0)
            if self.sorts
            else len(self.spans) + 2.0 * self.buckets
        )
        self.copies = (1.5 if weights.is_plain else 4.5) + self.buckets * 4000 / weights.n

    def for_distinct(self, merged: Distinct) -> "CeilingReducer":
        return CeilingReducer(
            merged.distances, self.constraints, self.with_table, self.more_min_sizes
        )

    def for_all(self, result: Ceilings, merged: Distinct) -> Ceilings:
        return replace(result, points=result.points[merged.inverse], weights=self.swept)

    def start(self, rows: Ints) -> _State:
        return _State(
            rows, [], new_table(self.points.total / self.unit) if self.with_table else None
        )

    def reduce(self, state: _State, block: Block) -> None:
        values, rows, gains = block.values, block.rows, None
        apart = self.points.has_copies_apart(rows)
        if self.buckets and not apart:
            gains = bucket_gains(
                values, rows, self.points.weights.given, self.points.total, self.spans[0]
            )
        if self.sorts or apart:
            exact = self.points.gains(values, rows, *self.spans)
            state.columns.append(np.array([exact.best(spans) for spans in self.spans]))
            gains = gains or exact
        else:
            state.columns.append(
                np.array([self.points.best(values, rows, spans) for spans in self.spans])
            )
        if state.table is not None and gains is not None:
            add_hulls(*gains, self.spans[0], self.unit, self.shares[rows], state.table)

    def merge(self, total: _State, state: _State) -> None:
        total.columns += state.columns
        if total.table is not None and state.table is not None:
            total.table += state.table

    def finish(self, total: _State) -> Ceilings:
        points, *more = np.concatenate(total.columns, axis=1)
        means = [self.swept.mean(column) for column in more]
        weight, table = self.points.total / self.unit, total.table
        if table is not None:
            table = by_multiplier(table) * (weight / self.swept.total)
        by_min_size = dict(zip(self.more_min_sizes, means, strict=True))
        return Ceilings(points, self.swept, self.max_clusters, by_min_size, table, weight)


def compute_ceilings(context: Context, sample: Sample | None = None) -> Ceilings:
    """Sweep the members, or a sample of them, for ceilings alone."""
    reducer = CeilingReducer(context.distances, context.problem.constraints, sample=sample)
    return sweep_once(context.distances, reducer, context.workers, sample.rows if sample else None)
