"""Distances between sparse rows, whose time follows the stored entries and not the width.

Most metrics are a weighted sum over the features of some term(a, b), such as (a - b)^2. A feature
that only one row has adds term(a, 0), and the sum of those over a whole row is its norm. So

    distance(x, y) = norm(x) + norm(y) - 2 * sum over the shared features of overlap(a, b),

where the overlap is (term(a, 0) + term(b, 0) - term(a, b)) / 2. For squares it is a * b. Sparse
rows share few features, and an inverted index finds them, as in a search engine: for each feature
of a row, it lists the targets that hold it. Where the subtraction cancels, the two rows are merged
entry by entry. Minkowski's distance, which is no such sum, merges every pair.

SciPy's `cdist` takes no sparse rows, and making a tile's columns dense for it spends nearly all the
time on zeros. SciPy's sparse product serves only for squares, and builds a sparse result.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..jit import bisect, helper, kernel
from ..types import Floats, Ints, Matrix
from .blocks import BlockMaker, BrayCurtis, Screen
from .boolean import BooleanMetric, finish_boolean
from .products import Pairs, cancelled_pairs

# The terms of the sums: (a - b)^2, |a - b|, Canberra's |a - b| / (|a| + |b|), and Hamming's a != b.
SQUARE = 0
ABSOLUTE = 1
RELATIVE = 2
UNEQUAL = 3
#: No sum, but the p-norm of the differences.
NORM = 4

#: Small data gets higher blocks, of this many distances, which spend less time in calls.
_LEAST_TILE_ENTRIES = 2**14


class Compressed(NamedTuple):
    """The arrays of a CSR matrix. Those of a CSC matrix are its inverted index."""

    #: The entries of row or feature i are those from pointers[i] up to pointers[i + 1].
    pointers: Any
    #: For each entry, in rising order: its feature, or in an inverted index its target.
    indices: Any
    values: Floats

    @classmethod
    def of(cls, matrix: Matrix) -> Compressed:
        """Return views of a matrix's arrays."""
        return cls(matrix.indptr, matrix.indices, matrix.data)


class Formula(NamedTuple):
    """A distance that is a weighted sum of one term for each feature."""

    term: int
    #: The weight of each feature.
    weights: Floats
    #: Whether the square root is taken at the end.
    root: bool = False
    #: For `NORM`. It is infinite for Chebyshev distance.
    p: float = 2.0


@helper
def _term(term: int, a: float, b: float) -> float:
    difference = abs(a - b)
    if term == SQUARE:
        return difference * difference
    if term == ABSOLUTE or difference == 0:
        return difference
    if term == RELATIVE:
        return difference / (abs(a) + abs(b))
    return 1.0


@helper
def _overlap(term: int, a: float, b: float) -> float:
    if term == SQUARE:
        return a * b
    if term == ABSOLUTE:
        return min(abs(a), abs(b)) * ((a > 0) == (b > 0))
    alone = int(a != 0) + int(b != 0)  # Against zero, either of the other terms is 1.
    return (alone - _term(term, a, b)) / 2


@kernel
def norms_of(formula: Formula, points: Compressed, rows: Ints) -> Floats:
    """Return the distance of these rows from zero, before any root."""
    pointers, features, values = points
    norms = np.zeros(len(rows))
    for r in range(len(rows)):
        for entry in range(pointers[rows[r]], pointers[rows[r] + 1]):
            norms[r] += formula.weights[features[entry]] * _term(formula.term, values[entry], 0.0)
    return norms


@kernel
def sum_overlaps(
    formula: Formula, points: Compressed, rows: Ints, index: Compressed, start: int, out: Floats
) -> None:
    """Set out[r, j] to the weighted overlap of point rows[r] with target start + j.

    `index` is the inverted index of all targets. For `NORM`, the overlap is the largest difference
    in a shared feature.
    """
    weights = formula.weights
    term = formula.term
    pointers, features, values = points
    bounds, holders, held = index
    for r in range(len(rows)):
        row = out[r]
        row[:] = 0.0
        for entry in range(pointers[rows[r]], pointers[rows[r] + 1]):
            a = values[entry]
            feature = features[entry]
            weight = weights[feature]
            end = bounds[feature + 1]
            first = bisect(holders, bounds[feature], end, start) if start else bounds[feature]
            for position in range(first, end):
                # With unsigned indices, Numba leaves out its check for negative ones.
                j = holders[np.uint64(position)] - start
                if j >= len(row):
                    break
                b = held[np.uint64(position)]
                if term == NORM:
                    row[np.uint64(j)] = max(row[np.uint64(j)], abs(a - b))
                else:
                    row[np.uint64(j)] += weight * _overlap(term, a, b)


@helper
def add_to_norm(largest: float, total: float, term: float, p: float) -> tuple[float, float]:
    """Add a term to the p-norm largest * total ** (1 / p), and return the new two parts.

    Powers of shares of the largest term cannot leave the range of floats.
    """
    if p == np.inf:
        return max(largest, term), 1.0
    if term == 0:
        return largest, total
    share = min(term, largest) / max(term, largest)
    power = share ** int(p) if p == int(p) else share**p
    return (term, total * power + 1) if term > largest else (largest, total + power)


@kernel
def merge_pairs(
    formula: Formula,
    points: Compressed,
    rows: Ints,
    targets: Compressed,
    start: int,
    pairs: Pairs,
    out: Floats,
) -> None:
    """For each (r, j) in `pairs`, set out[r, j] to the distance from rows[r] to target start + j.

    The two rows' entries are walked in the order of their features, so nothing can cancel.
    """
    a_pointers, a_features, a_values = points
    b_pointers, b_features, b_values = targets
    for pair in range(len(pairs)):
        r = pairs[pair, 0]
        j = pairs[pair, 1]
        a = a_pointers[rows[r]]
        a_end = a_pointers[rows[r] + 1]
        b = b_pointers[start + j]
        b_end = b_pointers[start + j + 1]
        largest = total = 0.0
        while a < a_end or b < b_end:
            # The next feature is in one of the rows, or in both.
            in_a = a < a_end and (b == b_end or a_features[a] <= b_features[b])
            in_b = b < b_end and (a == a_end or b_features[b] <= a_features[a])
            feature = a_features[a] if in_a else b_features[b]
            a_value = a_values[a] if in_a else 0.0
            b_value = b_values[b] if in_b else 0.0
            if formula.term == NORM:
                largest, total = add_to_norm(largest, total, abs(a_value - b_value), formula.p)
            else:
                total += formula.weights[feature] * _term(formula.term, a_value, b_value)
            a += in_a
            b += in_b
        if formula.term == NORM:
            total = largest * total ** (1 / formula.p)
        out[r, j] = math.sqrt(total) if formula.root else total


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
        if formula.term == NORM and formula.p < np.inf:
            self.cost += 10 * points.nnz / n
        # A block spans all targets, so that no feature's list of them is searched twice for a row.
        self.tile = (max(self.block_rows, _LEAST_TILE_ENTRIES // n), n)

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


class _Chebyshev(_SparseMaker):
    """The largest difference: in a shared feature, or else the largest entry of either row.

    That fails only if the other row has the feature of such an entry too. Those pairs are merged.
    """

    block_rows = 128  # Marking a block's rows takes several of SciPy's calls.

    def arrange(self, targets: Matrix) -> _Targets:
        marked, largest = _with_largest_as(-np.inf, targets)
        return _Targets(Compressed.of(targets), Compressed.of(marked.tocsc()), largest)

    def fill(self, points: Matrix, rows: Ints, targets: _Targets, start: int, out: Floats) -> None:
        marked, largest = _with_largest_as(np.inf, points[rows])
        own_rows = np.arange(len(rows))
        sum_overlaps(self.formula, Compressed.of(marked), own_rows, targets.by_feature, start, out)
        np.maximum(out, largest[:, None], out=out)
        np.maximum(out, targets.norms[start : start + out.shape[1]], out=out)
        pairs = np.column_stack(np.divmod(np.flatnonzero(out == np.inf), out.shape[1]))
        by_row = Compressed.of(points)
        merge_pairs(self.formula, by_row, rows, targets.by_row, start, pairs.astype(np.int32), out)


def _with_largest_as(mark: float, points: Matrix) -> tuple[Matrix, Floats]:
    """Return a copy with a mark in place of each row's largest entry, and the sizes of those."""
    marked = points.copy()
    largest = abs(points).max(axis=1).toarray()
    row_of_entry = points.tocoo().row
    at_top = np.flatnonzero(abs(points.data) == largest[row_of_entry])
    marked.data[at_top[np.unique(row_of_entry[at_top], return_index=True)[1]]] = mark
    return marked, largest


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
        maker = _Norms if metric == "minkowski" else _Chebyshev
        return maker(points, Formula(NORM, weights, p=float(p)))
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
    if metric == "hamming":  # It is the share of the weight of the features that differ.
        return SparseSums(points, Formula(UNEQUAL, weights / total))
    return _Boolean(points, metric, weights, total)
