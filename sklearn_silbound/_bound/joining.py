"""The ceiling that a new point would have on joining a data set."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from .._base.types import Floats, Ints, Matrix
from .._distances import Precomputed, make_source
from .._engine.sweep import map_rows
from .._engine.workers import Workers
from .._validation import ROUNDING, Data
from .ceilings import point_ceilings


def joining_ceilings(
    fitted: Data, known: Floats, X: Matrix, min_size: int, workers: Workers
) -> Floats:
    """Return the ceiling of each row of X. `known` holds those of the fitted points."""
    n, m = fitted.n, X.shape[0]
    if fitted.precomputed:
        source = Precomputed(X, n, foreign=X.ndim == 2)
        reduce = partial(_reduce_given, fitted.X, min_size)
        return map_rows(
            source, np.arange(m if X.ndim == 2 else n), reduce, workers, cost=3, copies=3
        )
    if sparse.issparse(fitted.X):
        both = sparse.vstack([fitted.X, sparse.csr_array(X)], "csr")
    else:
        both = np.concatenate([fitted.X, X.toarray() if sparse.issparse(X) else X])
    # Equal rows are matched by content, as not every metric puts them at distance 0.
    first: dict[bytes, int] = {}
    twins = np.array([first.setdefault(key, i) for i, key in enumerate(_contents(both))])[n:]
    ceilings, new = known[np.minimum(twins, n - 1)], np.flatnonzero(twins >= n)
    if len(new):
        joined = make_source(replace(fitted, X=both, n=n + m), n)
        reduce = partial(_reduce, min_size)
        ceilings[new] = map_rows(joined, n + new, reduce, workers, cost=3, copies=3)
    return ceilings


def _contents(X: Matrix) -> Iterator[bytes]:
    if not sparse.issparse(X):
        return (row.tobytes() for row in X + X.dtype.type(0))  # The sum turns -0.0 into 0.0.
    spans = map(slice, X.indptr[:-1], X.indptr[1:])
    return (X.indices[span].tobytes() + X.data[span].tobytes() for span in spans)


def _reduce_given(D: Matrix, min_size: int, rows: Ints, block: Floats) -> Floats:
    """Reduce precomputed rows, in which a point's distance to itself may be off by rounding."""
    if D.ndim == 2:
        diagonal = D.diagonal().astype(np.float64)
        for r, j in zip(*np.nonzero((block == diagonal) & (diagonal > 0)), strict=True):
            if np.array_equal(block[r], np.maximum(D[j], 0)):
                block[r, j] = 0.0
    least = block.min(axis=1)
    for r in np.flatnonzero((least > 0) & (least <= ROUNDING * block.max(axis=1))):
        if least[r] <= ROUNDING * np.median(block[r]):  # The largest may be an outlier's.
            block[r, block[r].argmin()] = 0.0
    return _reduce(min_size, rows, block)


def _reduce(min_size: int, rows: Ints, block: Floats) -> Floats:
    """A point at distance 0 from a fitted point is that point. Any other gets a column."""
    ceilings, inside = np.empty(len(block)), block.min(axis=1) == 0
    ceilings[inside] = point_ceilings(block[inside], min_size)
    ceilings[~inside] = point_ceilings(np.pad(block[~inside], ((0, 0), (1, 0))), min_size)
    return ceilings
