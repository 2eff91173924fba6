"""Part of the proof: the most that the term in the clustering's projector Z can be."""

import numpy as np

from ..._core.types import Floats


def spectral_terms(D: Floats, V: Floats, U: Floats, most: int) -> tuple[Floats, float]:
    """Return the maximum of -<B, Z> for 1 to `most` clusters, and the scale of its rounding."""
    n, penalties = len(D), U.sum(axis=1)[:, None]
    B = U.T @ D
    scale = sum(float(np.linalg.norm(part)) for part in (B, V, penalties * D))
    B = V + penalties * D - B
    B = (B + B.T) / 2
    constant = -B.sum() / n
    # A Householder reflection turns the constant vector into the first axis, which is left out.
    normal = np.ones(n)
    normal[0] += np.sqrt(n)
    normal *= np.sqrt(2) / np.linalg.norm(normal)
    B -= np.outer(normal, normal @ B)
    B -= np.outer(B @ normal, normal)
    falling = -np.linalg.eigvalsh(B[1:, 1:])
    return constant + np.cumsum(np.append(0, falling[: most - 1])), scale
