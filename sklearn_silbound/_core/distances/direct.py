"""Distances by direct differences, which cannot cancel."""

import math
from typing import Any

import numpy as np

from ..blas import product
from ..jit import inlined, summing_helper, summing_kernel
from ..types import Floats, Ints
from ..validation import Data
from .blocks import BlockMaker, Distances
from .points import as_floats, selected
from .scaling import to_safe_scale
from .screening import Screen

_SQUARE, _ABSOLUTE, _LARGEST, _SQUARE_PRESENT = range(4)
_WIDTH = 512


@summing_helper
def _fold(kind: int, total: float, difference: float) -> float:
    if kind == _ABSOLUTE:
        return total + abs(difference)
    if kind == _LARGEST:
        return total if total > abs(difference) else abs(difference)
    if kind == _SQUARE_PRESENT:
        difference = difference if difference == difference else 0.0
    return total + difference * difference


@inlined
def _fill(kind: int, A: Floats, T: Floats, start: int, root: bool, out: Floats) -> None:
    """Fold the differences between the rows of A and the columns of T.

    Two rows and four features go together, so that each load serves several operations.
    """
    first, second = np.empty(_WIDTH), np.empty(_WIDTH)
    for left in range(0, out.shape[1], _WIDTH):
        width = min(_WIDTH, out.shape[1] - left)
        base = np.uint64(start + left)
        for r in range(0, len(A), 2):
            s = min(r + 1, len(A) - 1)
            for j in range(width):
                first[j] = second[j] = 0.0
            for f in range(0, A.shape[1], 4):
                a0, a1, a2, a3 = A[r, f], A[r, f + 1], A[r, f + 2], A[r, f + 3]
                b0, b1, b2, b3 = A[s, f], A[s, f + 1], A[s, f + 2], A[s, f + 3]
                for j in range(width):
                    c = base + np.uint64(j)
                    t0, t1, t2, t3 = T[f, c], T[f + 1, c], T[f + 2, c], T[f + 3, c]
                    a = _fold(kind, _fold(kind, first[j], a0 - t0), a1 - t1)
                    b = _fold(kind, _fold(kind, second[j], b0 - t0), b1 - t1)
                    first[j] = _fold(kind, _fold(kind, a, a2 - t2), a3 - t3)
                    second[j] = _fold(kind, _fold(kind, b, b2 - t2), b3 - t3)
            for row, totals in ((r, first), (s, second)):
                target = out[row, left:]
                for j in range(width):
                    target[j] = math.sqrt(totals[j]) if root else totals[j]


@summing_kernel
def _squares(A: Floats, T: Floats, start: int, root: bool, out: Floats) -> None:
    _fill(_SQUARE, A, T, start, root, out)


@summing_kernel
def _absolutes(A: Floats, T: Floats, start: int, root: bool, out: Floats) -> None:
    _fill(_ABSOLUTE, A, T, start, False, out)


@summing_kernel
def _largest(A: Floats, T: Floats, start: int, root: bool, out: Floats) -> None:
    _fill(_LARGEST, A, T, start, False, out)


@summing_kernel
def _present_squares(A: Floats, T: Floats, start: int, root: bool, out: Floats) -> None:
    _fill(_SQUARE_PRESENT, A, T, start, False, out)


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
        self.metric, self.cost = metric, 0.7 + n_features / 10

    def arrange(self, targets: Floats) -> Any:
        n, d = targets.shape
        columns = np.zeros((d + -d % 4, n))
        columns[:d] = targets.T
        return columns

    def fill(self, points: Floats, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        A = np.zeros((len(rows), len(targets)))
        A[:, : points.shape[1]] = points[rows]
        _KERNELS[self.metric](A, targets, start, self.metric == "euclidean", out)


class _NanEuclidean(Direct):
    """Euclidean distance over the features that both points have, scaled up to all features."""

    uses_blas = True
    zero_diagonal = False
    screen = Screen()

    def __init__(self, n_features: int, root: bool) -> None:
        super().__init__("nan_euclidean", n_features)
        self.root, self.cost = root, 3 * self.cost

    def arrange(self, targets: Floats) -> Any:
        return super().arrange(targets), _present(targets)

    def fill(self, points: Floats, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        columns, present = targets
        super().fill(points, rows, columns, start, out)
        n_shared = np.empty(out.shape, np.float32)
        product(_present(points[rows]), present[start : start + out.shape[1]], n_shared)
        with np.errstate(invalid="ignore"):
            out /= n_shared
        out *= points.shape[1]
        if self.root:
            np.sqrt(out, out=out)


def _present(points: Floats) -> Any:
    return (points == points).astype(np.float32)


def prepare_nan_euclidean(data: Data) -> Distances:
    """Prepare scikit-learn's Euclidean distance with missing values."""
    points, root = as_floats(selected(data)), not data.params.get("squared", False)
    scale = to_safe_scale(points, 1 if root else 2)
    return Distances.of(points, _NanEuclidean(points.shape[1], root), scale)
