"""Distances by direct differences, which cannot cancel.

This is what SciPy's `cdist` computes, one pair at a time. Here the targets are transposed, so that
the innermost loop runs over many targets and vectorises, however few the features are.
"""

import math
from typing import Any

import numpy as np

from ..blas import product
from ..jit import inlined, summing_helper, summing_kernel
from ..types import Floats, Ints, Singles
from ..validation import Data
from .blocks import BlockMaker, Distances
from .points import as_floats, selected
from .scaling import to_safe_scale
from .screening import Screen

# The ways to fold a difference into a total. The last one skips those that are NaN.
_SQUARE = 0
_ABSOLUTE = 1
_LARGEST = 2
_SQUARE_PRESENT = 3
#: The totals of this many targets stay in the fastest cache while the features pass.
_WIDTH = 512
#: The kernel takes this many features in one step. Zeros fill up the last step.
_FEATURES_AT_ONCE = 4


@summing_helper
def _fold(kind: int, total: float, difference: float) -> float:
    if kind == _ABSOLUTE:
        return total + abs(difference)
    if kind == _LARGEST:
        return total if total > abs(difference) else abs(difference)
    if kind == _SQUARE_PRESENT and math.isnan(difference):
        difference = 0.0
    return total + difference * difference


@inlined
def _fill(kind: int, points: Floats, columns: Floats, start: int, root: bool, out: Floats) -> None:
    """Set out[r, j] to the folded differences between points[r] and columns[:, start + j].

    `kind` is the way to fold them, and `root` asks for the square root of the total. Two points
    and four features go together, so that each load serves several operations.
    """
    first_totals = np.empty(_WIDTH)
    second_totals = np.empty(_WIDTH)
    for left in range(0, out.shape[1], _WIDTH):
        width = min(_WIDTH, out.shape[1] - left)
        # With unsigned indices, Numba leaves out the check that would stop the vectorising.
        base = np.uint64(start + left)
        for first in range(0, len(points), 2):
            second = min(first + 1, len(points) - 1)  # An odd last point is paired with itself.
            for j in range(width):
                first_totals[j] = 0.0
                second_totals[j] = 0.0
            for f in range(0, points.shape[1], _FEATURES_AT_ONCE):
                a0, a1, a2, a3 = _four(points, first, f)
                b0, b1, b2, b3 = _four(points, second, f)
                for j in range(width):
                    column = base + np.uint64(j)
                    t0 = columns[f, column]
                    t1 = columns[f + 1, column]
                    t2 = columns[f + 2, column]
                    t3 = columns[f + 3, column]
                    a = _fold(kind, _fold(kind, first_totals[j], a0 - t0), a1 - t1)
                    b = _fold(kind, _fold(kind, second_totals[j], b0 - t0), b1 - t1)
                    first_totals[j] = _fold(kind, _fold(kind, a, a2 - t2), a3 - t3)
                    second_totals[j] = _fold(kind, _fold(kind, b, b2 - t2), b3 - t3)
            for row, totals in ((first, first_totals), (second, second_totals)):
                results = out[row, left:]
                for j in range(width):
                    results[j] = math.sqrt(totals[j]) if root else totals[j]


@summing_helper
def _four(points: Floats, row: int, f: int) -> tuple[float, float, float, float]:
    return points[row, f], points[row, f + 1], points[row, f + 2], points[row, f + 3]


# Each way to fold has its own kernel, with the arguments of `_fill`, so that the loop has no branch
# and a call compiles only the one that it needs.


@summing_kernel
def _squares(points: Floats, columns: Floats, start: int, root: bool, out: Floats) -> None:
    _fill(_SQUARE, points, columns, start, root, out)


@summing_kernel
def _absolutes(points: Floats, columns: Floats, start: int, root: bool, out: Floats) -> None:
    _fill(_ABSOLUTE, points, columns, start, False, out)


@summing_kernel
def _largest(points: Floats, columns: Floats, start: int, root: bool, out: Floats) -> None:
    _fill(_LARGEST, points, columns, start, False, out)


@summing_kernel
def _present_squares(points: Floats, columns: Floats, start: int, root: bool, out: Floats) -> None:
    _fill(_SQUARE_PRESENT, points, columns, start, False, out)


_KERNELS = {
    "euclidean": _squares,
    "sqeuclidean": _squares,
    "cityblock": _absolutes,
    "chebyshev": _largest,
    "nan_euclidean": _present_squares,
}


class Direct(BlockMaker):
    """One of the metrics in `_KERNELS`, on dense points."""

    def __init__(self, metric: str, n_features: int) -> None:
        self.metric = metric
        self.cost = 0.7 + n_features / 10

    def arrange(self, targets: Floats) -> Any:
        n, n_features = targets.shape
        n_padding = -n_features % _FEATURES_AT_ONCE
        columns = np.zeros((n_features + n_padding, n))
        columns[:n_features] = targets.T
        return columns

    def fill(self, points: Floats, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        padded = np.zeros((len(rows), len(targets)))
        padded[:, : points.shape[1]] = points[rows]
        _KERNELS[self.metric](padded, targets, start, self.metric == "euclidean", out)


class _NanEuclidean(Direct):
    """Euclidean distance over the features that both points have, scaled up to all features.

    scikit-learn's version expands the square into products, which cancel far from the origin.
    """

    uses_blas = True
    zero_diagonal = False
    screen = Screen()

    def __init__(self, n_features: int, root: bool) -> None:
        super().__init__("nan_euclidean", n_features)
        self.root = root
        self.cost *= 3

    def arrange(self, targets: Floats) -> Any:
        return super().arrange(targets), _present(targets)

    def fill(self, points: Floats, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        columns, present = targets
        super().fill(points, rows, columns, start, out)
        n_shared: Singles = np.empty(out.shape, np.float32)
        product(_present(points[rows]), present[start : start + out.shape[1]], n_shared)
        with np.errstate(invalid="ignore"):  # The screen refuses a pair that shares no feature.
            out /= n_shared
        out *= points.shape[1]
        if self.root:
            np.sqrt(out, out=out)


def _present(points: Floats) -> Singles:
    """Return 1 for each value and 0 for each gap. Their products are counts, and so exact."""
    return (~np.isnan(points)).astype(np.float32)


def prepare_nan_euclidean(data: Data) -> Distances:
    """Prepare scikit-learn's Euclidean distance with missing values."""
    points = as_floats(selected(data))
    squared = data.params.get("squared", False)
    scale = to_safe_scale(points, degree=2 if squared else 1)
    return Distances.of(points, _NanEuclidean(points.shape[1], root=not squared), scale)
