"""Distances from |x - y|^2 = |x|^2 + |y|^2 - 2 x.y, repaired wherever that cancels."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..blas import product
from ..jit import kernel, summing_kernel
from ..types import Floats, Ints
from .blocks import BlockMaker

#: A result under this share of the terms that made it has lost 12 bits or more, and is redone.
_CANCELLED = 2.0**-12
_STRETCH = 256

Pairs = NDArray[np.int32]


@kernel
def _finish(out: Floats, left: Floats, right: Floats, root: bool, pairs: Pairs) -> int:
    """Turn products into distances, and list the row and column of each that cancelled.

    `left` and `right` hold the norms of the rows and of the columns.
    """
    count = 0
    for r in range(len(out)):
        for begin in range(0, out.shape[1], _STRETCH):
            values, norms = out[r, begin : begin + _STRETCH], right[begin:]
            own, found = left[r], 0
            for j in range(len(values)):
                both = own + norms[j]
                square = both - 2.0 * values[j]
                cancelled = square < _CANCELLED * both
                found += cancelled
                values[j] = -1.0 if cancelled else (math.sqrt(square) if root else square)
            j, found = 0, count + found
            while count < found:
                pairs[count, 0], pairs[count, 1] = r, begin + j
                count, j = count + (values[j] < 0), j + 1
    return count


@summing_kernel
def _redo_dense(
    A: Floats, B: Floats, factor: Floats, root: bool, pairs: Pairs, out: Floats
) -> None:
    """Compute |F (x - y)| ** 2 for each pair. A factor F of one row stands for a diagonal one."""
    for pair in range(len(pairs)):
        r, j, total = np.uint64(pairs[pair, 0]), np.uint64(pairs[pair, 1]), 0.0
        if len(factor) == 1:
            for f in range(A.shape[1]):
                total += (factor[0, f] * (A[r, f] - B[j, f])) ** 2
        else:
            apart = 0.0  # Most such pairs are a point with itself or its twin.
            for f in range(A.shape[1]):
                apart += abs(A[r, f] - B[j, f])
            for g in range(len(factor) if apart else 0):
                part = 0.0
                for f in range(A.shape[1]):
                    part += factor[g, f] * (A[r, f] - B[j, f])
                total += part * part
        out[r, j] = math.sqrt(total) if root else total


def cancelled_pairs(
    out: Floats, left: Floats, right: Floats, root: bool
) -> Iterator[tuple[slice, Pairs]]:
    """Turn products into distances, a few rows at a time, and yield the pairs to redo in them."""
    step = max(1, min(2**18 // out.shape[1], len(out) // 2))  # Bounds the list of pairs.
    pairs = np.empty((out[:step].size, 2), np.int32)
    for top in range(0, len(out), step):
        part = slice(top, top + step)
        yield part, pairs[: _finish(out[part], left[part], right, root, pairs)]


class DenseProducts(BlockMaker):
    """|(x - y) F| or its square, by one matrix product of centred points.

    `factor` is F if it is a matrix, or else F's diagonal. None stands for the identity.
    """

    uses_blas = True

    def __init__(self, centre: Floats, root: bool, factor: Floats | None = None) -> None:
        self.centre, self.root, self.factor = centre, root, factor
        d = len(centre)
        self.factor_rows = np.ones((1, d)) if factor is None else np.atleast_2d(factor.T).copy()
        self.cost = 1 + d / 20
        self.block_rows = min(max(d, 64), 256)

    def arrange(self, targets: Floats) -> Any:
        centred = targets - self.centre
        if self.factor is not None and self.factor.ndim == 1:
            centred *= self.factor
        elif self.factor is not None:
            unmixed = centred
            centred = np.empty((len(targets), len(self.factor_rows)))
            product(unmixed, self.factor_rows, centred)
        return targets, centred, np.einsum("ij,ij->i", centred, centred)

    def fill(self, points: Floats, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        A, left, left_norms = self.arrange(points[rows])
        B, right, right_norms = (part[start : start + out.shape[1]] for part in targets)
        product(left, right, out)
        for part, pairs in cancelled_pairs(out, left_norms, right_norms, self.root):
            _redo_dense(A[part], B, self.factor_rows, self.root, pairs, out[part])
