"""Distances from |x - y|^2 = |x|^2 + |y|^2 - 2 x.y, repaired wherever that cancels.

One matrix product gives x.y for a whole block, which is by far the fastest way for many features.
scikit-learn stops there, and so loses the digits of points that are close to each other and far
from the origin. Here the points are centred first, and each pair whose result is still small beside
its terms is computed again from direct differences.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..jit import kernel, summing_kernel
from ..threads import product
from ..types import Floats, Ints
from .blocks import BlockMaker

#: A result under this share of the terms that made it has lost 12 bits or more, and is redone.
_CANCELLED = 2.0**-12
#: Cancelled results are counted in stretches of this length, and sought only where there are any.
_STRETCH = 256
#: The list of cancelled pairs has room for about this many.
_MOST_PAIRS = 2**18

#: Entries of a block, each as its row and its column.
Pairs = NDArray[np.int32]


@kernel
def _finish(out: Floats, row_norms: Floats, column_norms: Floats, root: bool, pairs: Pairs) -> int:
    """Turn the products in `out` into squared distances, or with `root` into distances.

    The norms are squared ones. The entries that cancelled go to the start of `pairs`, and their
    number is returned.
    """
    n_listed = 0
    for r in range(len(out)):
        for begin in range(0, out.shape[1], _STRETCH):
            values = out[r, begin : begin + _STRETCH]
            norms = column_norms[begin:]
            own_norm = row_norms[r]
            # This loop only marks and counts, so that it has no branch and vectorises.
            n_cancelled = 0
            for j in range(len(values)):
                both_norms = own_norm + norms[j]
                square = both_norms - 2.0 * values[j]
                cancelled = square < _CANCELLED * both_norms
                n_cancelled += cancelled
                values[j] = -1.0 if cancelled else (math.sqrt(square) if root else square)
            # Each entry is written to the list, and stays there only if it was marked.
            n_wanted = n_listed + n_cancelled
            j = 0
            while n_listed < n_wanted:
                pairs[n_listed, 0] = r
                pairs[n_listed, 1] = begin + j
                n_listed += values[j] < 0
                j += 1
    return n_listed


def cancelled_pairs(
    out: Floats, row_norms: Floats, column_norms: Floats, root: bool
) -> Iterator[tuple[slice, Pairs]]:
    """Turn products into distances a few rows at a time. Yield those rows and the pairs to redo."""
    step = max(1, min(_MOST_PAIRS // out.shape[1], len(out) // 2))
    pairs = np.empty((out[:step].size, 2), np.int32)
    for top in range(0, len(out), step):
        part = slice(top, top + step)
        n_pairs = _finish(out[part], row_norms[part], column_norms, root, pairs)
        yield part, pairs[:n_pairs]


@summing_kernel
def _redo(
    points: Floats,
    rows: Ints,
    targets: Floats,
    factor: Floats,
    root: bool,
    pairs: Pairs,
    out: Floats,
) -> None:
    """For each (r, j) in `pairs`, set out[r, j] to |F (points[rows[r]] - targets[j])|^2.

    `root` asks for its root. `factor` is F. If it has one row, that is the diagonal of F.
    """
    n_features = points.shape[1]
    for pair in range(len(pairs)):
        # With unsigned indices, Numba leaves out its check for negative ones.
        r = np.uint64(pairs[pair, 0])
        j = np.uint64(pairs[pair, 1])
        i = np.uint64(rows[r])
        total = 0.0
        if len(factor) == 1:
            for f in range(n_features):
                total += (factor[0, f] * (points[i, f] - targets[j, f])) ** 2
        else:
            # Most such pairs are a point with itself or its twin, and need no product.
            apart = 0.0
            for f in range(n_features):
                apart += abs(points[i, f] - targets[j, f])
            if apart:
                for axis in range(len(factor)):
                    along_axis = 0.0
                    for f in range(n_features):
                        along_axis += factor[axis, f] * (points[i, f] - targets[j, f])
                    total += along_axis * along_axis
        out[r, j] = math.sqrt(total) if root else total


@summing_kernel
def _centre(points: Floats, rows: Ints, centre: Floats, stretches: Floats, out: Floats) -> Floats:
    """Set out[r] to (points[rows[r]] - centre) * stretches, and return the squared norms."""
    squared_norms = np.empty(len(rows))
    for r in range(len(rows)):
        point = points[rows[r]]
        total = 0.0
        for f in range(len(point)):
            value = (point[f] - centre[f]) * stretches[f]
            out[r, f] = value
            total += value * value
        squared_norms[r] = total
    return squared_norms


class _Arranged(NamedTuple):
    """Points in the two forms that are needed."""

    #: As they were given, for direct differences.
    original: Floats
    #: Less the centre and times the factor, for the product.
    centred: Floats
    squared_norms: Floats


class DenseProducts(BlockMaker):
    """|(x - y) F| if `root` is set, or else its square, by one matrix product of centred points.

    `factor` is F if it is a matrix, or else F's diagonal. None stands for the identity.
    """

    uses_blas = True
    threaded = True

    def __init__(self, centre: Floats, root: bool, factor: Floats | None = None) -> None:
        self.centre = centre
        self.root = root
        self.factor = factor
        n_features = len(centre)
        if factor is None:
            self.factor_rows = np.ones((1, n_features))
        else:
            self.factor_rows = np.atleast_2d(factor.T).copy()
        self.cost = 0.6 + n_features / 32
        # A product reads all targets once for each block, so wider points need taller blocks.
        self.block_rows = min(max(n_features, 64), 256)

    def arrange(self, targets: Floats) -> _Arranged:
        return _Arranged(targets, *self._centred(targets, np.arange(len(targets))))

    def fill(self, points: Floats, rows: Ints, targets: _Arranged, start: int, out: Floats) -> None:
        centred, squared_norms = self._centred(points, rows)
        columns = slice(start, start + out.shape[1])
        product(centred, targets.centred[columns], out)
        originals = targets.original[columns]
        norms = targets.squared_norms[columns]
        for part, pairs in cancelled_pairs(out, squared_norms, norms, self.root):
            _redo(points, rows[part], originals, self.factor_rows, self.root, pairs, out[part])

    def _centred(self, points: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """Return some points less the centre and times the factor, and their squared norms."""
        centred = np.empty((len(rows), len(self.centre)))
        if self.factor is None or self.factor.ndim == 1:
            return centred, _centre(points, rows, self.centre, self.factor_rows[0], centred)
        _centre(points, rows, self.centre, np.ones(len(self.centre)), centred)
        mixed = centred @ self.factor_rows.T
        return mixed, np.einsum("ij,ij->i", mixed, mixed)
