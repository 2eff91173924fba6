"""The ceilings of single points: which sizes their clusters may have, and the best gain there."""

import math

import numpy as np

from .._core.types import Floats, Ints
from .._core.validation import Constraints, Weights
from .buckets import bucket_gains
from .gains import Gains, plain_gains
from .sort_free import search_ceilings
from .weighted import weighted_gains

#: Sums of counts are exact up to here.
_LARGEST_EXACT = 2**53
#: Other sizes are widened by this share, which is what a given size may be off by, and by this much
#: more for each row, which is more than adding its weight can round.
_SLACK = 1e-12
_SLACK_PER_ROW = 2.0**-51
#: Without a sort, sums are subtracted. A light row would vanish in the rounding of a total that is
#: many more times its count.
_MOST_UNEVEN = 2**30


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
