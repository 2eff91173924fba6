"""The ceiling that a new point would have on joining a data set.

A new row that equals a fitted row, or lies at distance 0 from one, is that point. Any other is one
point more, so its row of distances gets a column for itself.
"""

import numpy as np

from .._core.distances import join
from .._core.engine.reducers import Block, EachRow
from .._core.engine.sweep import sweep_rows
from .._core.engine.workers import Workers
from .._core.types import Floats, Matrix
from .._core.validation import Constraints, Data
from .points import PointCeilings

#: In a given row, a distance under this share of the median is the row's distance to itself.
_ROUNDING = 1e-5


def joining_ceilings(
    fitted: Data, known: Floats, X: Matrix, constraints: Constraints, workers: Workers
) -> Floats:
    """Return the ceiling of each row of X. `known` holds those of the fitted points."""
    distances, twins = join(fitted, X)
    ceilings = known[twins]
    without_twin = np.flatnonzero(twins < 0)
    if len(without_twin):
        reducer = EachRow(_JoiningCeilings(fitted, constraints), cost=3, copies=3)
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
