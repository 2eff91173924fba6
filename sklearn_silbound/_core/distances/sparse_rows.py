"""The kernels for sparse rows, whose time follows the stored entries and not the width.

Most metrics are a weighted sum over the features of some term(a, b), such as (a - b)^2. A feature
that only one row has adds term(a, 0), and the sum of those over a whole row is its norm. So

    distance(x, y) = norm(x) + norm(y) - 2 * sum over the shared features of overlap(a, b),

where the overlap is (term(a, 0) + term(b, 0) - term(a, b)) / 2. For squares it is a * b. Sparse
rows share few features, and an inverted index finds them, as in a search engine: for each feature
of a row, it lists the targets that hold it. Where the subtraction cancels, the two rows are merged
entry by entry. Minkowski's distance, which is no such sum, looks each entry up in a dense row.

SciPy's `cdist` takes no sparse rows, and making a tile's columns dense for it spends nearly all the
time on zeros. SciPy's sparse product serves only for squares, and builds a sparse result.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..jit import helper, inlined, kernel
from ..types import Floats, Ints, Matrix
from .products import Pairs

# The terms of the sums: (a - b)^2, |a - b|, Canberra's |a - b| / (|a| + |b|), and Hamming's a != b.
SQUARE = 0
ABSOLUTE = 1
RELATIVE = 2
UNEQUAL = 3


class Compressed(NamedTuple):
    """The arrays of a CSR matrix. Those of a CSC matrix are its inverted index."""

    #: The entries of row or feature i are those from pointers[i] up to pointers[i + 1].
    pointers: Any
    #: For each entry, in rising order: its feature, or in an inverted index its target.
    indices: Any
    values: Floats

    @classmethod
    def of(cls, matrix: Matrix) -> "Compressed":
        """Return views of a matrix's arrays."""
        return cls(matrix.indptr, matrix.indices, matrix.data)


class Formula(NamedTuple):
    """A distance that is a weighted sum of one term for each feature."""

    term: int
    #: The weight of each feature.
    weights: Floats
    #: Whether the square root is taken at the end.
    root: bool = False


class Tops(NamedTuple):
    """Each row's largest magnitude, and the number of its entries that have it."""

    sizes: Floats
    counts: Ints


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


@helper
def _bisect(holders: Any, low: int, high: int, start: int) -> int:
    """Return the first position from `low` up to `high` whose holder is `start` or later."""
    while low < high and start > 0:
        middle = (low + high) // 2
        if holders[middle] < start:
            low = middle + 1
        else:
            high = middle
    return low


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

    `index` is the inverted index of all targets.
    """
    # Each term gets a loop of its own, in which it is a constant.
    if formula.term == SQUARE:
        _walk(SQUARE, formula.weights, points, rows, index, start, out)
    elif formula.term == ABSOLUTE:
        _walk(ABSOLUTE, formula.weights, points, rows, index, start, out)
    elif formula.term == RELATIVE:
        _walk(RELATIVE, formula.weights, points, rows, index, start, out)
    else:
        _walk(UNEQUAL, formula.weights, points, rows, index, start, out)


@inlined
def _walk(
    term: int,
    weights: Floats,
    points: Compressed,
    rows: Ints,
    index: Compressed,
    start: int,
    out: Floats,
) -> None:
    """Do the work of `sum_overlaps`, for the formula with this term and these weights."""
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
            for position in range(_bisect(holders, bounds[feature], end, start), end):
                # With unsigned indices, Numba leaves out its check for negative ones.
                j = holders[np.uint64(position)] - start
                if j >= len(row):
                    break
                row[np.uint64(j)] += weight * _overlap(term, a, held[np.uint64(position)])


@kernel
def tops_of(points: Compressed, rows: Ints) -> Tops:
    """Return the largest magnitude of each of these rows, and how many entries have it."""
    pointers, _, values = points
    tops = Tops(np.zeros(len(rows)), np.zeros(len(rows), np.intp))
    for r in range(len(rows)):
        entries = values[pointers[rows[r]] : pointers[rows[r] + 1]]
        for value in entries:
            tops.sizes[r] = max(tops.sizes[r], abs(value))
        for value in entries:
            tops.counts[r] += abs(value) == tops.sizes[r]
    return tops


@kernel
def largest_differences(
    points: Compressed, rows: Ints, index: Compressed, target_tops: Tops, start: int, out: Floats
) -> None:
    """Set out[r, j] to the Chebyshev distance from point rows[r] to target start + j, or to inf.

    `index` is the inverted index of all targets. The largest difference lies at a shared feature,
    or is the larger of the two tops, unless every entry of that size is shared. Such a pair gets
    inf.
    """
    pointers, features, values = points
    bounds, holders, held = index
    tops = tops_of(points, rows)
    target_sizes = target_tops.sizes[start:]
    target_counts = target_tops.counts[start:]
    # For each target: the entries of the two rows that have the larger top and are not shared.
    n_unshared = np.empty(out.shape[1], np.intp)
    for r in range(len(rows)):
        row = out[r]
        size = tops.sizes[r]
        count = tops.counts[r]
        for j in range(len(row)):
            other = target_sizes[j]
            row[j] = max(size, other)
            n_unshared[j] = count * (size >= other) + target_counts[j] * (other >= size)
        for entry in range(pointers[rows[r]], pointers[rows[r] + 1]):
            a = values[entry]
            feature = features[entry]
            end = bounds[feature + 1]
            first = _bisect(holders, bounds[feature], end, start)
            for position in range(np.uint64(first), np.uint64(end)):
                column = np.uint64(holders[position] - start)
                if column >= np.uint64(len(row)):
                    break
                b = held[position]
                top = max(size, target_sizes[column])
                n_unshared[column] -= int(abs(a) == top) + int(abs(b) == top)
                if abs(a - b) > top:  # That takes opposite signs.
                    row[column] = max(row[column], abs(a - b))
        for j in range(len(row)):
            row[j] = row[j] if n_unshared[j] else np.inf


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
        total = 0.0
        while a < a_end or b < b_end:
            # The next feature is in one of the rows, or in both.
            in_a = a < a_end and (b == b_end or a_features[a] <= b_features[b])
            in_b = b < b_end and (a == a_end or b_features[b] <= a_features[a])
            feature = a_features[a] if in_a else b_features[b]
            a_value = a_values[a] if in_a else 0.0
            b_value = b_values[b] if in_b else 0.0
            total += formula.weights[feature] * _term(formula.term, a_value, b_value)
            a += in_a
            b += in_b
        out[r, j] = math.sqrt(total) if formula.root else total


@kernel
def fill_in_norms(
    p: float,
    width: int,
    points: Compressed,
    rows: Ints,
    targets: Compressed,
    start: int,
    out: Floats,
) -> None:
    """Where out[r, j] is inf, set it to the p-norm of point rows[r] less target start + j.

    `width` is the number of features. Unlike a merge, these loops have no branch to mispredict.
    """
    pointers, features, values = points
    target_pointers, target_features, target_values = targets
    target_pointers = target_pointers[start:]
    # The current row, with its zeros.
    dense = np.zeros(width)
    # For each feature, the last target that was seen to have it.
    last_seen_in = np.full(width, -1)
    differences = np.empty(2 * width)
    for r in range(len(rows)):
        entries = range(np.uint64(pointers[rows[r]]), np.uint64(pointers[rows[r] + 1]))
        for entry in entries:
            dense[np.uint64(features[entry])] = values[entry]
        for j in range(out.shape[1]):
            if out[r, j] != np.inf:
                continue
            count = np.uint64(0)
            for entry in range(np.uint64(target_pointers[j]), np.uint64(target_pointers[j + 1])):
                feature = np.uint64(target_features[entry])
                last_seen_in[feature] = j
                differences[count] = abs(dense[feature] - target_values[entry])
                count += np.uint64(1)
            # A shared feature is counted already, and the next one takes its place.
            for entry in entries:
                differences[count] = abs(values[entry])
                count += np.uint64(last_seen_in[np.uint64(features[entry])] != j)
            out[r, j] = _norm(differences, count, p)
        for entry in entries:
            dense[np.uint64(features[entry])] = 0.0


@helper
def _norm(terms: Floats, n_terms: np.uint64, p: float) -> float:
    """Return the p-norm of the first `n_terms` terms, which are not negative."""
    # Floats from 0 on are ordered as their bits are, and only an integer's maximum vectorises.
    largest_bits = np.int64(0)
    for t in range(n_terms):
        largest_bits = max(largest_bits, np.float64(terms[t]).view(np.int64))
    largest = np.int64(largest_bits).view(np.float64)
    if p == np.inf or largest == 0:
        return largest
    # Powers of shares of the largest term cannot leave the range of floats.
    total = 0.0
    for t in range(n_terms):
        share = terms[t] / largest
        total += share ** int(p) if p == int(p) else share**p
    return largest * total ** (1 / p)
