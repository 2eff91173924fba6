"""The block makers for sparse points. `sparse_rows` has their method and their kernels."""

from typing import NamedTuple

import numpy as np

from ..types import Floats, Ints, Matrix
from .blocks import BlockMaker
from .boolean import BooleanMetric, finish_boolean
from .bray_curtis import BrayCurtis
from .products import cancelled_pairs
from .screening import Screen
from .sparse_rows import (
    ABSOLUTE,
    NORM,
    RELATIVE,
    SQUARE,
    UNEQUAL,
    Compressed,
    Formula,
    merge_pairs,
    norms_of,
    sum_overlaps,
)

#: A block spans all targets, so that no feature's list of them is searched twice for one row.
_TILE_ROWS = 32
#: Small data gets higher blocks, of this many distances, which spend less time in calls.
_LEAST_TILE_ENTRIES = 2**14


class _Targets(NamedTuple):
    """Sparse targets, laid out for the kernels."""

    by_row: Compressed
    by_feature: Compressed
    norms: Floats


class _SparseMaker(BlockMaker):
    """A maker that finds the features that two rows share in an inverted index."""

    def __init__(self, points: Matrix, formula: Formula) -> None:
        n = points.shape[0]
        self.formula = formula
        mean_shared_features = float(((np.bincount(points.indices) / n) ** 2).sum())
        self.cost = 1.5 + mean_shared_features
        if formula.term == NORM:
            self.cost += 10 * points.nnz / n
        self.tile = (max(_TILE_ROWS, _LEAST_TILE_ENTRIES // n), n)

    def arrange(self, targets: Matrix) -> _Targets:
        by_row = Compressed.of(targets)
        norms = norms_of(self.formula, by_row, np.arange(targets.shape[0]))
        return _Targets(by_row, Compressed.of(targets.tocsc()), norms)


class SparseSums(_SparseMaker):
    """A sum over the features, from the two norms and the overlap."""

    def fill(self, points: Matrix, rows: Ints, targets: _Targets, start: int, out: Floats) -> None:
        formula = self.formula
        by_row = Compressed.of(points)
        sum_overlaps(formula, by_row, rows, targets.by_feature, start, out)
        norms = norms_of(formula, by_row, rows)
        for part, pairs in cancelled_pairs(out, norms, targets.norms[start:], formula.root):
            merge_pairs(formula, by_row, rows[part], targets.by_row, start, pairs, out[part])


class _Norms(_SparseMaker):
    """Minkowski distance for any p, from a merge of every pair."""

    def fill(self, points: Matrix, rows: Ints, targets: _Targets, start: int, out: Floats) -> None:
        by_row = Compressed.of(points)
        pairs = np.zeros((out.shape[1], 2), np.int32)
        pairs[:, 1] = np.arange(len(pairs))
        for r in range(len(rows)):
            merge_pairs(self.formula, by_row, rows[r:], targets.by_row, start, pairs, out[r:])


class _Hamming(SparseSums):
    """The features in which two rows differ, as a share of the `total` weight of all features."""

    zero_diagonal = False
    screen = Screen()

    def __init__(self, points: Matrix, weights: Floats, total: float) -> None:
        super().__init__(points, Formula(UNEQUAL, weights))
        self.total = total

    def fill(self, points: Matrix, rows: Ints, targets: _Targets, start: int, out: Floats) -> None:
        super().fill(points, rows, targets, start, out)
        with np.errstate(invalid="ignore"):
            out /= self.total


class _Boolean(_SparseMaker):
    """A `BooleanMetric`, between rows of ones. Their overlap is the weight that they share."""

    zero_diagonal = False
    screen = Screen()

    def __init__(self, points: Matrix, metric: str, weights: Floats, total: float) -> None:
        super().__init__(points, Formula(SQUARE, weights))
        self.metric = BooleanMetric[metric.upper()].value
        self.total = total

    def fill(self, points: Matrix, rows: Ints, targets: _Targets, start: int, out: Floats) -> None:
        by_row = Compressed.of(points)
        sum_overlaps(self.formula, by_row, rows, targets.by_feature, start, out)
        # Norms and overlaps are summed in the same order, so equal rows are exactly 0 apart.
        sizes = norms_of(self.formula, by_row, rows)
        target_sizes = targets.norms[start : start + out.shape[1]]
        finish_boolean(self.metric, out, sizes, target_sizes, self.total)


def sparse_minkowski_maker(points: Matrix, metric: str, p: float = 2) -> BlockMaker:
    """Return the maker for a metric of the Euclidean family. Chebyshev's has an infinite `p`."""
    weights = np.ones(points.shape[1])
    if metric in ("minkowski", "chebyshev"):
        return _Norms(points, Formula(NORM, weights, p=float(p)))
    term = ABSOLUTE if metric == "cityblock" else SQUARE
    return SparseSums(points, Formula(term, weights, root=metric == "euclidean"))


def sparse_named_maker(points: Matrix, metric: str, weights: Floats, total: float) -> BlockMaker:
    """Return the maker for one of SciPy's other metrics.

    `weights` are those of the points' columns. `total` also counts the columns that were dropped.
    """
    if metric == "braycurtis":  # It is a ratio, so the weights may be scaled to a safe size.
        return BrayCurtis(SparseSums(points, Formula(ABSOLUTE, weights / (weights.max() or 1))))
    if metric == "canberra":
        return SparseSums(points, Formula(RELATIVE, weights))
    if metric == "hamming":
        return _Hamming(points, weights, total)
    return _Boolean(points, metric, weights, total)
