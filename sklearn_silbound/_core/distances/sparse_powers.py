"""Chebyshev and Minkowski distance between sparse rows."""

from typing import Any

import numpy as np
from scipy import sparse

from ..jit import helper, kernel
from ..types import Floats, Ints, Matrix
from .blocks import BlockMaker
from .products import parts_of, shared_features

#: A row's largest entries have a bit each, which is set where the other row has that feature too.
_BITS = 62


@helper
def _run_of_ones(mask: int) -> int:
    """Count the set bits under the lowest clear one, from the exponent of that bit as a float."""
    return int(np.float64(~mask & (mask + 1)).view(np.int64) >> 52) - 1023


@helper
def _merged(A: tuple, i: int, B: tuple, j: int, p: float, unit: float) -> float:
    """Return the largest difference, or the sum of the powers of the differences over a unit."""
    (a_pointers, a_features, a_values), (b_pointers, b_features, b_values) = A, B
    a = a_pointers[i]
    a_end = a_pointers[i + 1]
    b = b_pointers[j]
    b_end = b_pointers[j + 1]
    total = 0.0
    while a < a_end or b < b_end:
        in_a = a < a_end and (b == b_end or a_features[a] <= b_features[b])
        in_b = b < b_end and (a == a_end or b_features[b] <= a_features[a])
        step = abs((a_values[a] if in_a else 0.0) - (b_values[b] if in_b else 0.0)) / unit
        total = (
            max(total, step)
            if p == np.inf
            else total + (step ** int(p) if p == int(p) else step**p)
        )
        a, b = a + in_a, b + in_b
    return total


@kernel
def _largest(A: tuple, ranked_A: tuple, targets: tuple, start: int, out: Floats) -> None:
    """The largest difference is at a shared feature, or is a row's largest entry that is not.

    A pair that shares more of its largest entries than there are bits gets -1.
    """
    (pointers, features, values), (a_bits, a_falling, a_starts) = A, ranked_A
    (bounds, holders, held, b_bits, b_falling, b_starts), width = targets, out.shape[1]
    a_masks, b_masks = np.empty(width, np.int64), np.empty(width, np.int64)
    for r in range(len(out)):
        for j in range(width):
            out[r, j] = a_masks[j] = b_masks[j] = 0
        for entry in range(pointers[r], pointers[r + 1]):
            a = values[entry]
            bit = a_bits[entry]
            first = bounds[features[entry]]
            end = bounds[features[entry] + 1]
            for position in range(first + np.searchsorted(holders[first:end], start), end):
                other = np.uint64(position)
                column = np.uint64(holders[other] - start)
                if column >= width:
                    break
                step, known = abs(a - held[other]), out[r, column]
                out[r, column] = step if step > known else known
                a_masks[column] |= bit
                b_masks[column] |= b_bits[other]
        for j in range(width):
            first, second = _run_of_ones(a_masks[j]), _run_of_ones(b_masks[j])
            a = a_falling[np.uint64(a_starts[r] + first)]
            b = b_falling[np.uint64(b_starts[start + j] + second)]
            a = a if a > b else b
            out[r, j] = -1.0 if max(first, second) == _BITS else a if a > out[r, j] else out[r, j]


@kernel
def _finish(A: tuple, B: tuple, start: int, p: float, out: Floats) -> None:
    """Mend the largest differences, and sum the powers of shares of them, which stay in range."""
    for r in range(len(out)):
        for j in range(out.shape[1]):
            if out[r, j] < 0:
                out[r, j] = _merged(A, r, B, start + j, np.inf, 1.0)
            if p < np.inf and out[r, j]:
                out[r, j] *= _merged(A, r, B, start + j, p, out[r, j]) ** (1 / p)


def _ranked(points: Matrix) -> tuple[Ints, Floats, Ints]:
    """Return each entry's bit, each row's magnitudes falling to a 0, and where those start."""
    rows = np.arange(points.shape[0]).repeat(np.diff(points.indptr))
    order, positions = np.lexsort((-np.abs(points.data), rows)), np.arange(points.nnz)
    ranks = positions - points.indptr[rows]
    bits = np.empty(points.nnz, np.int64)
    falling = np.zeros(points.nnz + points.shape[0])
    bits[order] = np.where(ranks < _BITS, 1 << np.minimum(ranks, _BITS), 0)
    falling[positions + rows] = np.abs(points.data[order])
    return bits, falling, points.indptr[:-1] + np.arange(points.shape[0])


class SparsePowers(BlockMaker):
    """Minkowski distance for any p, which is infinite for Chebyshev's."""

    def __init__(self, points: Matrix, p: float) -> None:
        self.p, self.tile = float(p), (32, points.shape[0])
        self.cost = (
            4 + 2 * shared_features(points) + (p < np.inf) * 20 * points.nnz / points.shape[0]
        )

    def arrange(self, targets: Matrix) -> Any:
        entries = sparse.csr_array(
            (np.arange(targets.nnz), targets.indices, targets.indptr), targets.shape
        )
        (bounds, holders, order), (bits, *falling) = parts_of(entries.tocsc()), _ranked(targets)
        return parts_of(targets), (bounds, holders, targets.data[order], bits[order], *falling)

    def fill(self, points: Matrix, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        A, (B, by_feature) = points[rows], targets
        _largest(parts_of(A), _ranked(A), by_feature, start, out)
        if self.p < np.inf or out.min() < 0:
            _finish(parts_of(A), B, start, self.p, out)
