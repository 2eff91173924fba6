"""The ceiling that a new point would have on joining a data set."""

import numpy as np

from .._core.distances import join
from .._core.engine.reducers import Block, EachRow
from .._core.engine.sweep import sweep_rows
from .._core.engine.workers import Workers
from .._core.types import Floats, Matrix
from .._core.validation import Constraints, Data
from .ceilings import PointCeilings

#: In a given row, a distance under this share of the median is the row's distance to itself.
_ROUNDING = 1e-5


def joining_ceilings(
    fitted: Data, known: Floats, X: Matrix, constraints: Constraints, workers: Workers
) -> Floats:
    """Return the ceiling of each row of X. `known` holds those of the fitted points."""
    distances, twins = join(fitted, X)
    ceilings, new = known[twins], np.flatnonzero(twins < 0)
    if len(new):
        reducer = EachRow(_Joining(fitted, constraints), cost=3, copies=3)
        ceilings[new] = sweep_rows(distances, reducer, workers, new)
    return ceilings


class _Joining:
    """A point at distance 0 from a fitted point is that point. Any other gets a column."""

    def __init__(self, fitted: Data, constraints: Constraints) -> None:
        weights, self.constraints, self.given = fitted.weights, constraints, fitted.precomputed
        self.inside = PointCeilings(weights, np.zeros(fitted.n))
        # The new point takes the first column.
        order = np.roll(np.arange(fitted.n + 1), 1)
        self.outside = PointCeilings(weights.with_new_rows(1).take(order), np.zeros(fitted.n + 1))

    def __call__(self, block: Block) -> Floats:
        values = block.values
        own, least = values.argmin(axis=1), values.min(axis=1)
        if self.given:
            for r in np.flatnonzero((least > 0) & (least <= _ROUNDING * values.max(axis=1))):
                if least[r] <= _ROUNDING * np.median(values[r]):
                    least[r] = values[r, own[r]] = 0.0
        ceilings = np.empty(len(values))
        for points, rows, padding in ((self.inside, least == 0, 0), (self.outside, least > 0, 1)):
            if rows.any():
                padded = np.pad(values[rows], ((0, 0), (padding, 0)))
                columns = own[rows] * (1 - padding)
                ceilings[rows] = points.best(padded, columns, points.spans(self.constraints))
        return ceilings
