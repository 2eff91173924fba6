"""Distances by direct differences, which cannot cancel."""

import math

import numpy as np

from .._base.jit import inlined, kernel, summing_helper, summing_kernel
from .._base.types import Floats, Ints
from .blocks import Source
from .screening import screen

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


class Direct(Source):
    """One of the metrics in `_KERNELS`, on dense points."""

    def __init__(self, points: Floats, n_targets: int, metric: str) -> None:
        self.points, self.n_targets, self.metric = points, n_targets, metric
        d = points.shape[1]
        self.targets = np.zeros((d + -d % 4, n_targets))
        self.targets[:d] = points[:n_targets].T
        self.cost = 0.7 + d / 10

    def fill(self, rows: Ints, start: int, out: Floats) -> None:
        A = np.zeros((len(rows), len(self.targets)))
        A[:, : self.points.shape[1]] = self.points[rows]
        _KERNELS[self.metric](A, self.targets, start, self.metric == "euclidean", out)


class NanEuclidean(Direct):
    """Euclidean distance over the features that both points have, scaled up to all features."""

    uses_blas = True

    def __init__(self, points: Floats, n_targets: int, root: bool, index: Ints | None) -> None:
        super().__init__(points, n_targets, "nan_euclidean")
        self.root, self.index = root, index
        self.present = (points == points).astype(np.float32)
        self.cost *= 3

    def fill(self, rows: Ints, start: int, out: Floats) -> None:
        super().fill(rows, start, out)
        with np.errstate(invalid="ignore"):
            out /= self.present[rows] @ self.present[start : start + out.shape[1]].T
        out *= self.points.shape[1]
        if self.root:
            np.sqrt(out, out=out)
        self.zero_own(rows, start, out)
        screen(out, rows, start, self.index, rescale=False)


@kernel
def _arcs(A: Floats, B: Floats, out: Floats) -> None:
    """Rows hold a latitude, a longitude and the latitude's cosine."""
    for r in range(len(A)):
        for j in range(out.shape[1]):
            north, east = math.sin((A[r, 0] - B[j, 0]) / 2), math.sin((A[r, 1] - B[j, 1]) / 2)
            square = north * north + A[r, 2] * B[j, 2] * east * east
            out[r, j] = 2 * math.asin(math.sqrt(min(square, 1.0)))


class Haversine(Source):
    """The angle between points on a sphere, which are given as latitude and longitude."""

    cost = 40.0

    def __init__(self, points: Floats, n_targets: int) -> None:
        self.points = np.column_stack([points, np.abs(np.cos(points[:, 0]))])
        self.n_targets = n_targets

    def fill(self, rows: Ints, start: int, out: Floats) -> None:
        _arcs(self.points[rows], self.points[start:], out)
