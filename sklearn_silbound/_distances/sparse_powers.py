"""Chebyshev and Minkowski distance between sparse rows."""

from typing import Any

import numpy as np
from scipy import sparse

from .._base.jit import helper, kernel
from .._base.types import Floats, Ints, Matrix
from .blocks import BlockMaker
from .products import parts_of, shared_features

#: A row's largest entries have a bit each, which is set where the other row has that feature too.
_BITS = 62


@helper
def _merged(A: tuple, i: int, B: tuple, j: int, p: float, unit: float) -> float:
    """Return the largest difference, or the sum of the powers of the differences over a unit."""
    (a_pointers, a_features, a_values), (b_pointers, b_features, b_values) = A, B
    a, a_end, b, b_end, total = (
        a_pointers[i],
        a_pointers[i + 1],
        b_pointers[j],
        b_pointers[j + 1],
        0.0,
    )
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
def _fill(
    A: tuple,
    ranked_A: tuple,
    B: tuple,
    ranked_B: tuple,
    columns: tuple,
    start: int,
    p: float,
    out: Floats,
) -> None:
    """The largest difference is at a shared feature, or is a row's largest entry that is not."""
    (pointers, features, values), (a_bits, a_falling), (b_bits, b_falling) = A, ranked_A, ranked_B
    (bounds, holders, entries), width = columns, out.shape[1]
    b_pointers, b_values, a_masks, b_masks = (
        B[0],
        B[2],
        np.empty(width, np.int64),
        np.empty(width, np.int64),
    )
    for r in range(len(out)):
        for j in range(width):
            out[r, j] = a_masks[j] = b_masks[j] = 0
        for entry in range(pointers[r], pointers[r + 1]):
            first, end = bounds[features[entry]], bounds[features[entry] + 1]
            for position in range(first + np.searchsorted(holders[first:end], start), end):
                column, other = np.uint64(holders[position] - start), np.uint64(entries[position])
                if column >= width:
                    break
                out[r, column] = max(out[r, column], abs(values[entry] - b_values[other]))
                a_masks[column] |= a_bits[entry]
                b_masks[column] |= b_bits[other]
        for j in range(width):
            a = b = 0
            while a_masks[j] >> a & 1:
                a += 1
            while b_masks[j] >> b & 1:
                b += 1
            if max(a, b) == _BITS:
                out[r, j] = _merged(A, r, B, start + j, np.inf, 1.0)
            else:  # Each row's falling entries end in a 0.
                alone = (
                    a_falling[pointers[r] + r + a],
                    b_falling[b_pointers[start + j] + start + j + b],
                )
                out[r, j] = max(out[r, j], alone[0], alone[1])
            if p < np.inf and out[r, j]:  # Over the largest difference, no power leaves the range.
                out[r, j] *= _merged(A, r, B, start + j, p, out[r, j]) ** (1 / p)


def _ranked(points: Matrix) -> tuple[Ints, Floats]:
    """Return each entry's bit, and the sizes of each row's entries in falling order."""
    rows = np.arange(points.shape[0]).repeat(np.diff(points.indptr))
    order, positions = np.lexsort((-np.abs(points.data), rows)), np.arange(points.nnz)
    ranks, bits, falling = (
        positions - points.indptr[rows],
        np.empty(points.nnz, np.int64),
        np.zeros(points.nnz + points.shape[0]),
    )
    bits[order] = np.where(ranks < _BITS, 1 << np.minimum(ranks, _BITS), 0)
    falling[positions + rows] = np.abs(points.data[order])
    return bits, falling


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
        return parts_of(targets), _ranked(targets), parts_of(entries.tocsc())

    def fill(self, points: Matrix, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        A = points[rows]
        _fill(parts_of(A), _ranked(A), *targets, start, self.p, out)
