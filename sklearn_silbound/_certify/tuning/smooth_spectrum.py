"""Tuning: a smooth sum of the largest eigenvalues, tracked from one step to the next."""

import numpy as np
from scipy.special import expit

from ..._core.types import Singles

_DEPTH = 3


def soft_largest(values: Singles, count: int, heat: float) -> tuple[float, Singles]:
    """Return a smooth upper bound on the sum of the `count` largest, and each one's share in it."""
    values = values.astype(np.float64)
    if count >= len(values):
        return float(values.sum()), np.ones(len(values))
    under, over = np.partition(values, [-count - 1, -count])[[-count - 1, -count]]
    low, high, level = under - 20 * heat, over + 20 * heat, (under + over) / 2
    for _ in range(50):
        shares = expit((values - level) / heat)
        if abs(excess := shares.sum() - count) < 1e-6:
            break
        low, high = (level, high) if excess > 0 else (low, level)
        level += heat * excess / (shares @ (1 - shares) + 1e-30)
        level = level if low < level < high else (low + high) / 2
    return level * count + heat * np.logaddexp(0, (values - level) / heat).sum(), shares


def top_eigenpairs(M: Singles, guess: Singles, rounds: int = 1) -> tuple[Singles, Singles]:
    """Improve a guess of M's top eigenvectors among those that sum to 0, by block Lanczos steps."""
    n, width = guess.shape
    for _ in range(rounds):
        if n <= (_DEPTH + 1) * width:
            basis = _orthonormal(np.full((n, 1), n**-0.5, M.dtype), np.eye(n, n - 1, dtype=M.dtype))
            images = M @ basis
        else:
            basis = np.column_stack([np.full(n, n**-0.5, M.dtype), guess])
            images = M @ guess
            for _ in range(_DEPTH - 1):
                block = _orthonormal(basis, images[:, -width:])
                basis, images = np.hstack([basis, block]), np.hstack([images, M @ block])
            basis = basis[:, 1:]
        values, vectors = np.linalg.eigh(basis.T @ images)
        guess = basis @ vectors[:, -width:]
    return values[-width:], guess


def _orthonormal(basis: Singles, block: Singles) -> Singles:
    """Return orthonormal columns for what a block adds to a basis."""
    block = block - basis @ (basis.T @ block)
    block = np.linalg.qr(block)[0]
    return block - basis @ (basis.T @ block)
