"""Metrics between rows of yes and no. Each follows from the features that two rows share.

Dense rows are packed into words of 64 bits, so that one operation compares as many features.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..jit import helper, kernel
from ..types import Floats, Ints, Matrix
from .blocks import BlockMaker, Screen

Words = NDArray[np.uint64]

#: In place of a divisor of 0, where SciPy gives the distance 0.
_TINY = 1e-300
#: The counts for this many targets stay in the fastest cache while the words pass.
_WIDTH = 512


class BooleanMetric(IntEnum):
    """The metrics, under SciPy's names."""

    DICE = 0
    HAMMING = 1
    JACCARD = 2
    ROGERSTANIMOTO = 3
    RUSSELLRAO = 4
    SOKALSNEATH = 5
    YULE = 6


@helper
def _fraction(metric: int, both: float, a: float, b: float, total: float) -> tuple[float, float]:
    """Return a distance's numerator and divisor.

    The others are the weights of the features in both rows, in only the first, in only the second,
    and of all features.
    """
    unshared = a + b
    if metric == BooleanMetric.DICE:
        return unshared, 2 * both + unshared
    if metric == BooleanMetric.HAMMING:
        return unshared, total
    if metric == BooleanMetric.JACCARD:
        return unshared, max(both + unshared, _TINY)
    if metric == BooleanMetric.ROGERSTANIMOTO:
        return 2 * unshared, total + unshared
    if metric == BooleanMetric.RUSSELLRAO:
        return total - both, total
    if metric == BooleanMetric.SOKALSNEATH:
        return 2 * unshared, both + 2 * unshared
    neither = total - both - unshared
    return 2 * a * b, max(both * neither + a * b, _TINY)


@kernel
def finish_boolean(
    metric: int, out: Floats, row_sizes: Floats, column_sizes: Floats, total: float
) -> None:
    """Turn the weight that two rows share, in `out`, into their distance under a `BooleanMetric`.

    A row's size is the weight of its features, and `total` is that of all features.
    """
    for r in range(len(out)):
        size = row_sizes[r]
        for j in range(out.shape[1]):
            both = out[r, j]
            numerator, divisor = _fraction(metric, both, size - both, column_sizes[j] - both, total)
            out[r, j] = numerator / divisor


@helper
def _count_bits(word: np.uint64) -> np.uint64:
    """Add up pairs of bits, then fours, then bytes. LLVM turns this into one instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@kernel
def _count_shared(points: Words, by_word: Words, start: int, out: Floats) -> None:
    """Set out[r, j] to the number of bits that points[r] shares with by_word[:, start + j]."""
    counts = np.empty(_WIDTH, np.uint64)
    for left in range(0, out.shape[1], _WIDTH):
        width = min(_WIDTH, out.shape[1] - left)
        for r in range(len(points)):
            counts[:] = 0
            for position, word in enumerate(points[r]):
                others = by_word[position, start + left :]
                for j in range(width):
                    counts[j] += _count_bits(word & others[j])
            results = out[r, left:]
            for j in range(width):
                results[j] = counts[j]


class _Packed(NamedTuple):
    words: Words
    #: The number of features that each row has.
    sizes: Floats


def _packed(rows: Matrix) -> _Packed:
    n, n_features = rows.shape
    words = np.zeros((n, -(-n_features // 64)), np.uint64)
    as_bytes = np.packbits(rows, axis=1)
    words.view(np.uint8)[:, : as_bytes.shape[1]] = as_bytes
    return _Packed(words, np.bitwise_count(words).sum(axis=1, dtype=np.float64))


class DenseBoolean(BlockMaker):
    """A `BooleanMetric`, between dense rows whose features have no weights."""

    tile = (64, 2048)
    zero_diagonal = False
    screen = Screen()

    def __init__(self, metric: str, n_features: int) -> None:
        self.metric = BooleanMetric[metric.upper()].value
        self.cost = 1 + n_features / 500

    def arrange(self, targets: Matrix) -> _Packed:
        """Transpose the words, so that the innermost loop runs over the targets and vectorises."""
        words, sizes = _packed(targets)
        return _Packed(np.ascontiguousarray(words.T), sizes)

    def fill(self, points: Matrix, rows: Ints, targets: _Packed, start: int, out: Floats) -> None:
        words, sizes = _packed(points[rows])
        _count_shared(words, targets.words, start, out)
        target_sizes = targets.sizes[start : start + out.shape[1]]
        finish_boolean(self.metric, out, sizes, target_sizes, float(points.shape[1]))
