"""The term in Z as a smooth sum of the largest eigenvalues, which are tracked from step to step.

SciPy's lobpcg starts afresh, checks and warns on every call, where one cheap improvement of the
last step's vectors is all that is needed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit

from ..._core.types import Floats, Singles
from .settings import SETTINGS

_MOST_NEWTON_STEPS = 50
#: A value this many temperatures from the level is surely chosen, or surely not.
_SURE = 20


def soft_largest(
    values: Any, weights: Floats, amount: float, temperature: float
) -> tuple[float, Floats]:
    """Bound the weighted sum of the largest values, of this total weight, smoothly from above.

    Return it with each value's chance of being chosen.
    """
    values = values.astype(np.float64)
    low = values.min() - _SURE * temperature
    high = values.max() + _SURE * temperature
    order = np.argsort(-values)
    last = np.searchsorted(weights[order].cumsum(), amount)
    level = values[order[last : last + 2]].mean() if last < len(values) else low
    for _ in range(_MOST_NEWTON_STEPS):
        chances = expit((values - level) / temperature)
        surplus = weights @ chances - amount
        if abs(surplus) < 1e-7:
            break
        if surplus > 0:
            low = level
        else:
            high = level
        level += temperature * surplus / (weights @ (chances * (1 - chances)) + 1e-30)
        if not low < level < high:
            level = (low + high) / 2
    excess = temperature * np.logaddexp(0, (values - level) / temperature)
    return level * amount + weights @ excess, chances


def improve_eigenpairs(
    times_M: Callable[[Singles], Singles], constant: Singles, guess: Singles
) -> tuple[Singles, Singles]:
    """Improve a guess at M's top eigenvectors beside the `constant` one, by block Lanczos steps.

    Return rising eigenvalues and their vectors.
    """
    basis = np.hstack([constant, guess])
    images = block_images = times_M(guess)
    for _ in range(SETTINGS.krylov_depth - 1):
        block = orthonormal(block_images, basis)
        if not block.size:
            break
        block_images = times_M(block)
        basis = np.hstack([basis, block])
        images = np.hstack([images, block_images])
    basis = basis[:, 1:]
    values, vectors = np.linalg.eigh(basis.T @ images)
    width = guess.shape[1]
    return values[-width:], basis @ vectors[:, -width:]


def orthonormal(block: Singles, basis: Singles) -> Singles:
    """Return orthonormal columns for what a block adds to an orthonormal basis."""
    # Rounding leaves about this much of a column that lies in the basis.
    noise = 1e-11 * float(np.einsum("ij,ij->j", block, block).max())
    for least in (noise, 0.25):
        block = block - basis @ (basis.T @ block)
        squares, axes = np.linalg.eigh((block.T @ block).astype(np.float64))
        kept = squares > max(least, 1e-6 * squares.max(initial=0))
        block = block @ (axes[:, kept] / np.sqrt(squares[kept])).astype(np.float32)
    return block
