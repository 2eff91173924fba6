"""Gower's distance (1971): the weighted mean difference over the columns that both rows have."""

from typing import Any

import numpy as np

from ..jit import summing_kernel
from ..types import Floats, Ints
from ..validation import Data, readings_of
from .blocks import BlockMaker, Distances
from .points import as_floats, selected

_WIDTH = 512


@summing_kernel
def _fill(
    A: Floats, T: Floats, start: int, weights: Floats, caps: Floats, gaps: Any, out: Floats
) -> bool:
    """Rows of A meet columns of T. Return whether every pair had a column in common."""
    totals, counted, shared = np.empty(_WIDTH), np.empty(_WIDTH), 0
    for left in range(0, out.shape[1], _WIDTH):
        width, base = min(_WIDTH, out.shape[1] - left), np.uint64(start + left)
        for r in range(len(A)):
            always = 0.0
            for j in range(width):
                totals[j] = counted[j] = 0.0
            for f in range(A.shape[1]):
                a, weight, cap = A[r, f], weights[f], caps[f]
                if a != a:
                    continue
                if gaps[f]:
                    for j in range(width):
                        step = abs(a - T[f, base + np.uint64(j)])
                        totals[j] += weight * (step if step < cap else cap) if step == step else 0.0
                        counted[j] += weight if step == step else 0.0
                else:
                    always += weight
                    for j in range(width):
                        step = abs(a - T[f, base + np.uint64(j)])
                        totals[j] += weight * (step if step < cap else cap)
            for j in range(width):
                out[r, np.uint64(left + j)] = totals[j] / (counted[j] + always)
                shared += counted[j] + always > 0
    return shared == out.size


class _Gower(BlockMaker):
    """Amounts are in units of their range, and categories are codes whose difference is capped."""

    def __init__(self, weights: Floats, caps: Floats, names: list[Any]) -> None:
        self.weights, self.caps, self.names = weights, caps, names
        self.cost = 1 + len(weights) / 5

    def arrange(self, targets: Floats) -> Any:
        return np.ascontiguousarray(targets.T), np.isnan(targets).any(axis=0)

    def fill(self, points: Floats, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        columns, gaps = targets
        if not _fill(points[rows], columns, start, self.weights, self.caps, gaps, out):
            r, j = np.argwhere(np.isnan(out))[0]
            first, second = (
                [name for name, value in zip(self.names, row, strict=True) if value == value]
                for row in (points[rows[r]], columns[:, start + j])
            )
            raise ValueError(
                f"Two rows have no column in common, and so no Gower distance: one has only "
                f"{first}, and the other only {second}. Drop or fill in such rows."
            )


def prepare(data: Data) -> Distances:
    """Prepare a table that validation has encoded. The ranges are those of all fitted rows."""
    readings, weights = readings_of(data.encoding), data.params["weights"]
    points, reference = as_floats(selected(data)), data.reference()[0]
    for j, reading in enumerate(readings):
        column, known = points[:, j], reference[:, j][~np.isnan(reference[:, j])]
        if reading.is_category:
            column[:] = np.where(
                np.isnan(column), np.nan, np.unique(column, return_inverse=True)[1]
            )
        elif len(known) and (half_range := known.max() / 2 - known.min() / 2):
            # From the median, so that an outlier costs the other differences no digits.
            column[:] = (column / 2 - np.median(known / 2)) / half_range
        else:
            column *= 0
    kept = np.flatnonzero(weights)
    caps = np.array([1.0 if readings[j].is_category else np.inf for j in kept])
    maker = _Gower(weights[kept] / weights.max(), caps, [readings[j].name for j in kept])
    return Distances.of(np.ascontiguousarray(points[:, kept]), maker)
