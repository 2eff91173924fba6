"""The matrix of distances as the term in Z needs it: whole, or of low rank with a proved error.

The factors of a low-rank matrix are not trusted. The norm of what they leave out is bounded by
power iteration from random vectors (Halko, Martinsson and Tropp, SIAM Review 53, 2011, section
4.3). That is the one step of the proof that can fail, with a chance under 1e-12.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaincinv

from ..._core.types import Floats, Ints
from .family import EPSILON
from .rows import Rows

#: What the distances themselves, and so any computed ASW, may be off by.
ACCURACY = 1e-9
_CHANCE_OF_FAILURE = 1e-13
#: The random vectors, and the passes over the distances. Each pass multiplies twice. With these,
#: the bound is about 1.5 times the norm.
_PROBES = 48
_PASSES = 2


class Matrix(NamedTuple):
    """The weighted matrix is left @ right.T, apart from a rest whose norm is at most `error`."""

    left: Any
    #: None stands for the identity.
    right: Any = None
    error: float = 0.0

    def times(self, vectors: Any) -> Any:
        return self.left @ (vectors if self.right is None else self.right.T @ vectors)

    def transposed_times(self, vectors: Any) -> Any:
        product = self.left.T @ vectors
        return product if self.right is None else self.right @ product


def whole_matrix(rows: Rows) -> Matrix:
    """Return the matrix itself."""
    return Matrix(rows.stack(rows.weighted_block, np.empty((rows.n, rows.n))))


def low_rank_matrix(rows: Rows, left: Any, right: Any, random: np.random.Generator) -> Matrix:
    """Bound the error of any factors. They must not depend on the numbers from `random`."""
    factors = Matrix(left.astype(np.float64), right.astype(np.float64))
    first = random.normal(size=(rows.n, _PROBES))
    probes = first
    for _ in range(_PASSES):
        probes = _times_squared_rest(rows, factors, probes)

    # Along the rest's top singular vector, the squared length of the first probes is chi-squared.
    # Each product has multiplied that length by the norm.
    least_length = np.sqrt(2 * gammaincinv(_PROBES / 2, _CHANCE_OF_FAILURE))
    products = 2 * _PASSES
    norm = (np.linalg.norm(probes, 2) / least_length) ** (1 / products)

    # Above this floor, the rounding of the products changes the norm by under 1%.
    size = np.linalg.norm(factors.left) * np.linalg.norm(factors.right) + np.sqrt(rows.n) * norm
    rounding = 2 * rows.n * EPSILON * size
    floor = 100 * products * rounding * np.linalg.norm(first) / least_length
    return factors._replace(error=float(max(1.01 * norm, floor) + ACCURACY * size))


def _times_squared_rest(rows: Rows, factors: Matrix, probes: Floats) -> Floats:
    """Return E.T @ E @ probes for the rest E, from one pass over the distances."""
    images = -factors.times(probes)

    def back_and_forth(chunk: Ints) -> Floats:
        block = rows.weighted_block(chunk)
        images[chunk] += block @ probes
        return block.T @ images[chunk]

    result = rows.add_up(back_and_forth, np.zeros_like(probes))
    return result - factors.transposed_times(images)
