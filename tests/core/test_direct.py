"""Direct differences are right for every place of a block among its panels."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from sklearn_silbound._core.distances.direct import Direct

METRICS = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "canberra", "hamming"]
MARGIN = 16


def block_of(metric, X, rows, start, width):
    """Fill a block in the middle of a buffer, and check that nothing around it was written."""
    buffer = np.full(len(rows) * width + 2 * MARGIN, -1.0)
    block = buffer[MARGIN:-MARGIN].reshape(len(rows), width)
    maker = Direct(metric, X.shape[1])
    maker.fill(X, rows, maker.arrange(X), start, block)
    assert_array_equal(buffer[:MARGIN], -1)
    assert_array_equal(buffer[-MARGIN:], -1)
    return block


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("d", [1, 5, 3000])
def test_a_block_is_exactly_its_part_of_the_matrix(metric, d, rng):
    X = rng.normal(size=(27, d)).round(1)  # With ties, and zeros.
    matrix = block_of(metric, X, np.arange(27), 0, 27)
    assert_allclose(matrix, cdist(X, X, metric), rtol=1e-13)
    assert_array_equal(matrix, matrix.T)
    for height, start, width in product((0, 1, 6, 7), (0, 3, 8, 10), (0, 1, 5, 8, 9, 17)):
        rows = rng.integers(27, size=height)
        expected = matrix[rows, start : start + width]
        assert_array_equal(block_of(metric, X, rows, start, width), expected)
