"""From distances within and between clusters to silhouettes, and from those to an average."""

import numpy as np

from .._base.types import Floats, Ints
from .._validation import Clustering


def widths(own_sums: Floats, nearest: Floats, own_sizes: Ints) -> Floats:
    """Return (b - a) / max(a, b), or 0 in a singleton and where a = b = 0.

    `own_sums` is each point's total distance to its cluster, and `nearest` is b.
    """
    within = own_sums / np.maximum(own_sizes - 1, 1)
    scale = np.maximum(within, nearest)
    defined = (own_sizes > 1) & (scale > 0)
    return np.divide(nearest - within, scale, out=np.zeros_like(scale), where=defined)


def average_width(
    samples: Floats, clustering: Clustering, macro: bool = False, rows: Ints | None = None
) -> float:
    """Average the silhouettes of all members, or of those in `rows`. Noise counts as 0."""
    if not macro:
        return float(samples.mean()) * clustering.coverage
    codes = clustering.codes if rows is None else clustering.codes[rows]
    return float(np.average(samples, weights=1 / clustering.sizes[codes])) * clustering.coverage
