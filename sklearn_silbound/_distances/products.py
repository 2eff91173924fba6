"""Distances from |x - y|^2 = |x|^2 + |y|^2 - 2 x.y, repaired wherever that cancels."""

import math
from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from .._base.jit import kernel, summing_kernel
from .._base.types import Floats, Ints, Matrix
from .blocks import Source
from .points import centre_of

#: A result under this share of the terms that made it has lost 12 bits or more, and is redone.
_CANCELLED = 2.0**-12
_STRETCH = 256

Places = NDArray[np.int32]


@kernel
def _finish(out: Floats, left: Floats, right: Floats, root: bool, suspects: Places) -> int:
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
                suspects[count, 0], suspects[count, 1] = r, begin + j
                count, j = count + (values[j] < 0), j + 1
    return count


@summing_kernel
def _redo_dense(
    points: Floats, weights: Floats, rows: Ints, start: int, root: bool, places: Places, out: Floats
) -> None:
    """Compute (x - y)' W (x - y) at each place. One row of weights stands for a diagonal W."""
    d = points.shape[1]
    for place in range(len(places)):
        r, j = places[place, 0], places[place, 1]
        x, y, total = np.uint64(rows[r]), np.uint64(start + j), 0.0
        if len(weights) == 1:
            for f in range(d):
                difference = points[x, f] - points[y, f]
                total += weights[0, f] * difference * difference
        else:
            for g in range(d):
                difference = points[x, g] - points[y, g]
                for f in range(d if difference else 0):
                    total += difference * weights[g, f] * (points[x, f] - points[y, f])
        out[r, j] = math.sqrt(total) if root else total


@kernel
def _sparse_products(
    points: tuple, targets: tuple, rows: Ints, start: int, squared: bool, out: Floats
) -> None:
    """Sum over the features that two points share, by walking each feature's list of targets.

    Under cityblock the overlap min(|a|, |b|) of like signs plays the part of the product.
    """
    pointers, features, values = points
    bounds, holders, held = targets
    for r in range(len(rows)):
        row = out[r]
        row[:] = 0.0
        for entry in range(pointers[rows[r]], pointers[rows[r] + 1]):
            a, feature = values[entry], features[entry]
            low, high = bounds[feature], bounds[feature + 1]
            place = high
            while low < place and start > 0:  # Bisect for the first holder from start on.
                middle = (low + place) // 2
                low, place = (middle + 1, place) if holders[middle] < start else (low, middle)
            for place in range(low, high):
                j, b = holders[np.uint64(place)] - start, held[np.uint64(place)]
                if j >= len(row):
                    break
                overlap = a * b if squared else min(abs(a), abs(b)) * ((a > 0) == (b > 0))
                row[np.uint64(j)] += overlap


@kernel
def _redo_sparse(
    points: tuple, squared: bool, rows: Ints, start: int, root: bool, places: Places, out: Floats
) -> None:
    """Sum squared or absolute differences at each place, by merging its two rows."""
    pointers, features, values = points
    for place in range(len(places)):
        r, j, total = places[place, 0], places[place, 1], 0.0
        a, a_end = pointers[rows[r]], pointers[rows[r] + 1]
        b, b_end = pointers[start + j], pointers[start + j + 1]
        while a < a_end or b < b_end:
            in_a = a < a_end and (b == b_end or features[a] <= features[b])
            in_b = b < b_end and (a == a_end or features[b] <= features[a])
            difference = (values[a] if in_a else 0.0) - (values[b] if in_b else 0.0)
            total += difference * difference if squared else abs(difference)
            a, b = a + in_a, b + in_b
        out[r, j] = math.sqrt(total) if root else total


class _Products(Source):
    norms: Floats
    root: bool

    @abstractmethod
    def multiply(self, rows: Ints, start: int, out: Floats) -> None:
        """Fill the block with products."""

    @abstractmethod
    def redo(self, rows: Ints, start: int, places: Places, out: Floats) -> None:
        """Compute these places of the block by direct differences."""

    def fill(self, rows: Ints, start: int, out: Floats) -> None:
        self.multiply(rows, start, out)
        step = max(1, min(2**18 // out.shape[1], len(out) // 2))  # Bounds the list of suspects.
        suspects = np.empty((out[:step].size, 2), np.int32)
        for top in range(0, len(out), step):
            part, points = out[top : top + step], rows[top : top + step]
            count = _finish(part, self.norms[points], self.norms[start:], self.root, suspects)
            self.redo(points, start, suspects[:count], part)


class DenseProducts(_Products):
    """(x - y)' W (x - y) or its root, by one matrix product of centred points.

    `weights` is W if it is a matrix, or else W's diagonal. None stands for the identity.
    """

    uses_blas = True
    tile = (256, 2048)

    def __init__(
        self, points: Floats, n_targets: int, root: bool, weights: Floats | None = None
    ) -> None:
        self.points, self.n_targets, self.root = points, n_targets, root
        d = points.shape[1]
        self.weights = np.ones((1, d)) if weights is None else np.atleast_2d(weights)
        self.left = self.right = points - centre_of(points)
        if weights is not None:
            self.left = self.right * weights if weights.ndim == 1 else self.right @ weights
        self.norms = np.einsum("ij,ij->i", self.left, self.right)
        self.cost = 1 + d / 20
        self.block_rows = min(max(d, 64), 256)

    def multiply(self, rows: Ints, start: int, out: Floats) -> None:
        np.matmul(self.left[rows], self.right[start : start + out.shape[1]].T, out=out)

    def redo(self, rows: Ints, start: int, places: Places, out: Floats) -> None:
        _redo_dense(self.points, self.weights, rows, start, self.root, places, out)


class SparseProducts(_Products):
    """Euclidean, squared Euclidean or cityblock distance between the rows of a CSR array."""

    def __init__(self, points: Matrix, n_targets: int, metric: str) -> None:
        self.n_targets = n_targets
        self.root, self.squared = metric == "euclidean", metric != "cityblock"
        columns = points[:n_targets].tocsc()
        self.points, self.targets = _parts(points), _parts(columns)
        self.norms = abs(points).power(2 if self.squared else 1).sum(axis=1)
        overlaps = np.diff(columns.indptr)[points.indices].sum(dtype=np.float64)
        self.cost = 1.5 + float(overlaps) / (points.shape[0] * n_targets)
        self.tile = (32, n_targets)

    def multiply(self, rows: Ints, start: int, out: Floats) -> None:
        _sparse_products(self.points, self.targets, rows, start, self.squared, out)

    def redo(self, rows: Ints, start: int, places: Places, out: Floats) -> None:
        _redo_sparse(self.points, self.squared, rows, start, self.root, places, out)


def _parts(matrix: Matrix) -> tuple:
    return matrix.indptr.astype(np.intp), matrix.indices.astype(np.intp), matrix.data
