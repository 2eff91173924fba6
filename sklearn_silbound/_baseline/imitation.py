"""The references that suit some rows, with what their draws must keep of them."""

import numpy as np
from numpy.typing import NDArray

from .._core.types import Floats, Ints
from .constraints import OneHotBlocks, RowTotals
from .copula import Copula
from .references import Box, Components, PrincipalAxes, Reference

#: A column of up to this many values keeps them.
_FEW_VALUES = 12
#: Rows with weights are written out as about this many points, or as two for each row.
_POINTS = 1000
#: How often a draw is put on the rows' sum or length, and then restored to its reference's shape.
_TURNS = 3


class Imitation:
    """Draws single clouds like these rows. Each row of a draw has the weight of its original."""

    def __init__(self, values: Floats, weights: Floats, is_category: NDArray[np.bool_]) -> None:
        n_levels = count_levels(values)
        has_gaps = np.isnan(values).any(axis=0)
        kept = keeps_values(n_levels, is_category)
        self.blocks = OneHotBlocks(values, (n_levels == 2) & ~has_gaps & ~is_category)
        # Scaling a row would take its entries off their few values.
        is_discrete = kept.all() or bool(self.blocks.blocks)
        self.totals = RowTotals() if is_discrete else RowTotals.of(values)

        encoded = self.blocks.encoded
        points = encoded.repeat(_counts_like(weights), axis=0)
        copula = Copula(points, self.blocks.extend(kept), weights, np.isnan(encoded))
        self.references: list[Reference] = [copula]

        # The other references mix the columns, which makes no sense for categories or gaps.
        has_categories = bool(self.blocks.blocks) or (is_category & (n_levels > 1)).any()
        if has_categories or has_gaps.any() or n_levels.max() <= 2:
            return
        principal = PrincipalAxes.of(points)
        self.references.append(Box(principal, len(values)))
        if len(principal.axes) > 1:
            self.references.append(Components(principal, weights))

    def draw(self, reference: int, random: np.random.Generator) -> Floats:
        source = self.references[reference]
        drawn = source.draw(random)
        if isinstance(source, Copula | Components) and self.totals != RowTotals():
            # Scaling the rows thins the tails and shortens the long axes. Turns meet both demands.
            for _ in range(_TURNS):
                drawn = source.restore(self.totals.impose(drawn))
        return self.totals.impose(self.blocks.decode(drawn))


def count_levels(values: Floats) -> Ints:
    """Return the number of distinct values in each column, apart from NaN."""
    ordered = np.sort(values, axis=0)
    return 1 + np.count_nonzero(ordered[1:] > ordered[:-1], axis=0)


def keeps_values(n_levels: Ints, is_category: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Flag the discrete columns, whose values are not smoothed."""
    return is_category | (n_levels <= _FEW_VALUES)


def _counts_like(weights: Floats) -> Ints:
    """Return how often to write out each row, so that plain points stand for the weights."""
    if np.ptp(weights) == 0:
        return np.ones(len(weights), np.intp)
    n_points = max(_POINTS, 2 * len(weights))
    if weights.sum() <= n_points and (weights == weights.round()).all():
        return weights.astype(np.intp)
    ends = np.rint(weights.cumsum() / weights.sum() * n_points).astype(np.intp)
    return np.diff(ends, prepend=0)
