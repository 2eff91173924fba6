"""The ceilings of single points, also of new ones that would join a data set.

A new row that equals a fitted row, or lies at distance 0 from one, is that point. Any other is one
point more, so its row of distances gets a column for itself.
"""

import math

import numpy as np

from .._core.distances import join
from .._core.engine.sweep import Block, Reducer, sweep_rows
from .._core.engine.workers import Workers
from .._core.types import Floats, Ints, Matrix
from .._core.validation import Constraints, Data, Weights
from .buckets import bucket_gains
from .gains import Gains, plain_gains, weighted_gains
from .sort_free import search_ceilings

#: Sums of counts are exact up to here.
_LARGEST_EXACT = 2**53
#: Other sizes are widened by this share, which is what a given size may be off by, and by this much
#: more for each row, which is more than adding its weight can round.
_SLACK = 1e-12
_SLACK_PER_ROW = 2.0**-51
#: Without a sort, sums are subtracted. A light row would vanish in the rounding of a total that is
#: many more times its count.
_MOST_UNEVEN = 2**30

#: In a given row, a distance under this share of the median is the row's distance to itself.
_ROUNDING = 1e-5


class PointCeilings:
    """Computes the ceilings of rows of distances to n points with these weights.

    Its methods take a `block` of whole rows, and in `own` the column of each row's own point.
    """

    def __init__(self, weights: Weights, to_copies: Floats) -> None:
        self.weights = weights
        self.to_copies = to_copies
        self.total = float(weights.total)
        self.has_exact_sizes = not weights.relative and self.total <= _LARGEST_EXACT
        #: What the lightest possible cluster weighs.
        self.lightest = float(weights.own.min())
        self.lightest_row = float(weights.values.min())

    def spans(self, constraints: Constraints) -> Floats:
        """Return the ends of each stretch of sizes that a cluster may have, in rising order."""
        if constraints.sizes:
            spans = np.array([(size, size) for size in sorted(set(constraints.sizes))], float)
        else:
            least = max(constraints.least_weight, self.lightest)
            if not self.weights.relative:
                least = math.ceil(least)
            # Some other cluster takes at least as much.
            spans = np.array([(least, self.total - least)], float)
        if self.has_exact_sizes:
            return spans
        slack = _SLACK + _SLACK_PER_ROW * self.weights.n
        return spans * [1 - slack, 1 + slack]

    def can_skip_sort(self, constraints: Constraints) -> bool:
        """Tell whether the sort-free search and the buckets apply, which both count points."""
        if constraints.sizes or not self.has_exact_sizes:
            return False
        return self.total <= _MOST_UNEVEN * max(self.lightest_row, constraints.min_size)

    def has_copies_apart(self, own: Ints) -> bool:
        """Tell whether some point is at a distance from its own copies, as under russellrao.

        Only sorted rows take that into account.
        """
        return bool(self.to_copies[own].any())

    def sorted_gains(self, block: Floats, own: Ints, *all_spans: Floats) -> Gains:
        """Return the exact gains, which serve each of these spans. The block is overwritten."""
        if self.weights.is_plain:
            return plain_gains(block)
        cuts = np.unique(np.concatenate(all_spans))
        return weighted_gains(block, own, self.weights, self.to_copies[own], cuts)

    def bucket_gains(self, block: Floats, own: Ints, spans: Floats) -> Gains:
        """Return upper bounds on the gains, where the sort can be skipped."""
        return bucket_gains(block, own, self.weights.given, self.total, spans)

    def searched_ceilings(self, block: Floats, own: Ints, spans: Floats) -> Floats:
        """Return each row's highest gain, where the sort can be skipped."""
        [(min_size, _)] = spans
        ceilings = search_ceilings(block, self.weights.given, self.total, min_size)
        unsettled = np.isnan(ceilings)
        if unsettled.any():
            gains = self.sorted_gains(block[unsettled], own[unsettled], spans)
            ceilings[unsettled] = gains.best(spans)
        return ceilings

    def ceilings(self, block: Floats, own: Ints, constraints: Constraints) -> Floats:
        """Return each row's highest gain in the fastest way. The block may be overwritten."""
        spans = self.spans(constraints)
        if self.can_skip_sort(constraints) and not self.has_copies_apart(own):
            return self.searched_ceilings(block, own, spans)
        return self.sorted_gains(block, own, spans).best(spans)


def joining_ceilings(
    fitted: Data, known: Floats, X: Matrix, constraints: Constraints, workers: Workers
) -> Floats:
    """Return the ceiling of each row of X. `known` holds those of the fitted points."""
    distances, twins = join(fitted, X)
    ceilings = known[twins]
    without_twin = np.flatnonzero(twins < 0)
    if len(without_twin):
        reducer = Reducer(_JoiningCeilings(fitted, constraints), cost=3, copies=3)
        ceilings[without_twin] = sweep_rows(distances, reducer, workers, without_twin)
    return ceilings


class _JoiningCeilings:
    """Turns a block of distances from new rows to the fitted points into ceilings."""

    def __init__(self, fitted: Data, constraints: Constraints) -> None:
        self.constraints = constraints
        self.precomputed = fitted.precomputed
        self.of_fitted = PointCeilings(fitted.weights, np.zeros(fitted.n))
        new_point_first = np.roll(np.arange(fitted.n + 1), 1)
        weights = fitted.weights.with_new_rows(1).take(new_point_first)
        self.of_new = PointCeilings(weights, np.zeros(fitted.n + 1))

    def __call__(self, block: Block) -> Floats:
        values = block.values
        if self.precomputed:
            _zero_rounded_entries(values)
        is_fitted = values.min(axis=1) == 0
        ceilings = np.empty(len(values))
        if is_fitted.any():
            rows = values[is_fitted]
            own = rows.argmin(axis=1)
            ceilings[is_fitted] = self.of_fitted.ceilings(rows, own, self.constraints)
        if not is_fitted.all():
            rows = np.pad(values[~is_fitted], ((0, 0), (1, 0)))
            own = np.zeros(len(rows), np.intp)
            ceilings[~is_fitted] = self.of_new.ceilings(rows, own, self.constraints)
        return ceilings


def _zero_rounded_entries(values: Floats) -> None:
    """Set each row's least entry to 0, if only the caller's rounding has kept it above that."""
    least = values.min(axis=1)
    # The maximum rules out most rows, and is faster to find than the median.
    suspects = (least > 0) & (least <= _ROUNDING * values.max(axis=1))
    for r in np.flatnonzero(suspects):
        if least[r] <= _ROUNDING * np.median(values[r]):
            values[r, values[r].argmin()] = 0.0
