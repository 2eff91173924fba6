"""SciPy's other metrics on sparse rows, from the features that two rows share."""

from typing import Any

import numpy as np

from ..jit import kernel
from ..types import Floats, Ints, Matrix
from ..validation import Data
from .blocks import BlockMaker
from .products import SparseProducts, parts_of, shared_features
from .screening import Screen

#: From the weight of the features in both rows, in only the first or second, and in all.
_BOOLEAN = {
    "dice": lambda both, a, b, total: (a + b) / (2 * both + a + b),
    "jaccard": lambda both, a, b, total: (a + b) / np.maximum(both + a + b, 1e-300),
    "rogerstanimoto": lambda both, a, b, total: 2 * (a + b) / (total + a + b),
    "russellrao": lambda both, a, b, total: (total - both) / total,
    "sokalsneath": lambda both, a, b, total: 2 * (a + b) / (both + 2 * (a + b)),
    "yule": lambda both, a, b, total: (
        2 * a * b / np.maximum(both * (total - both - a - b) + a * b, 1e-300)
    ),
}


@kernel
def _add_shared(
    points: tuple,
    targets: tuple,
    start: int,
    weights: Floats,
    relative: bool,
    both: Floats,
    apart: Floats,
) -> None:
    """Sum the weights of the shared features, and those times a relative or a 0-1 difference."""
    (pointers, features, values), (bounds, holders, held) = points, targets
    for r in range(len(both)):
        for entry in range(pointers[r], pointers[r + 1]):
            a, feature = values[entry], features[entry]
            first, weight = bounds[feature], weights[feature]
            for position in range(
                first + np.searchsorted(holders[first : bounds[feature + 1]], start),
                bounds[feature + 1],
            ):
                j, b = np.uint64(holders[position] - start), held[position]
                if j >= both.shape[1]:
                    break
                both[r, j] += weight
                apart[r, j] += weight * (abs(a - b) / (abs(a) + abs(b)) if relative else a != b)


class _Counts(BlockMaker):
    """Canberra, Hamming and the boolean metrics, in which a feature of one row alone counts 1."""

    zero_diagonal = False
    screen = Screen()

    def __init__(self, points: Matrix, metric: str, weights: Floats, total: float) -> None:
        self.metric, self.weights, self.total = metric, weights, total
        self.cost, self.tile = 5 + 2 * shared_features(points), (8, points.shape[0])
        self.block_rows = 8

    def _sizes(self, points: Matrix) -> Any:
        """Added up in the order of `_add_shared`, so that equal rows are exactly 0 apart."""
        rows = np.arange(points.shape[0]).repeat(np.diff(points.indptr))
        return np.bincount(rows, self.weights[points.indices], points.shape[0])

    def arrange(self, targets: Matrix) -> Any:
        return parts_of(targets.astype(np.float64).tocsc()), self._sizes(targets)

    def fill(self, points: Matrix, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        (columns, sizes), both, A = targets, np.zeros_like(out), points[rows].astype(np.float64)
        out[:] = 0.0
        _add_shared(parts_of(A), columns, start, self.weights, self.metric == "canberra", both, out)
        a, b = self._sizes(A)[:, None] - both, sizes[start : start + out.shape[1]] - both
        with np.errstate(invalid="ignore"):
            if self.metric in _BOOLEAN:
                out[:] = _BOOLEAN[self.metric](both, a, b, self.total)
            else:
                out += a + b
                out /= self.total if self.metric == "hamming" else 1


class _BrayCurtis(BlockMaker):
    """The cityblock distance to a row, over that to its negative."""

    zero_diagonal = False
    screen = Screen()

    def __init__(self, points: Matrix) -> None:
        self.cityblock = SparseProducts(points, "cityblock")
        self.cost, self.tile = 2 * self.cityblock.cost, self.cityblock.tile

    def arrange(self, targets: Matrix) -> Any:
        return self.cityblock.arrange(targets), self.cityblock.arrange(-targets)

    def fill(self, points: Matrix, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        self.cityblock.fill(points, rows, targets[0], start, out)
        self.cityblock.fill(points, rows, targets[1], start, sums := np.empty_like(out))
        with np.errstate(invalid="ignore", divide="ignore"):
            out /= sums


def sparse_maker(points: Matrix, data: Data, columns: Any) -> BlockMaker:
    """Return the maker for points that hold these columns of X. Float points may be changed."""
    weights, total = np.ones(points.shape[1]), float(data.X.shape[1])
    if "w" in data.params:
        weights = np.asarray(data.params["w"], np.float64)[columns]
        total = float(np.sum(data.params["w"]))
    if data.metric == "braycurtis":
        points.data *= (weights / (weights.max() or 1))[points.indices]
        return _BrayCurtis(points)
    return _Counts(points, str(data.metric), weights, total)
