"""The ceiling that a new point would have on joining a data set."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from .._distances import Precomputed, make_source
from .._input import Data, diagonal_of
from .._sweep import map_rows
from .._types import Floats, Ints, Matrix
from .._workers import Workers
from .ceilings import point_ceilings


def joining_ceilings(
    fitted: Data, known: Floats, X: Matrix, min_size: int, workers: Workers
) -> Floats:
    """Return the ceiling of each row of X. `known` holds those of the fitted points."""
    n, m = fitted.n, X.shape[0]
    if fitted.precomputed:
        source = Precomputed(X, n, foreign=X.ndim == 2)
        reduce = partial(_reduce, np.maximum(diagonal_of(fitted.X), 0), min_size)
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
        reduce = partial(_reduce, np.zeros(n), min_size)
        ceilings[new] = map_rows(joined, n + new, reduce, workers, cost=3, copies=3)
    return ceilings


def _contents(X: Matrix) -> Iterator[bytes]:
    if not sparse.issparse(X):
        return (row.tobytes() for row in X + X.dtype.type(0))  # The sum turns -0.0 into 0.0.
    spans = map(slice, X.indptr[:-1], X.indptr[1:])
    return (X.indices[span].tobytes() + X.data[span].tobytes() for span in spans)


def _reduce(diagonal: Floats, min_size: int, rows: Ints, block: Floats) -> Floats:
    """A point is the fitted point j if it is at distance 0 from j, or at j's own distance."""
    ceilings = np.empty(len(block))
    matches = (block == diagonal) | (block == 0)
    inside = matches.any(axis=1)
    if inside.any():
        own = np.where(matches[inside], block[inside], -1).argmax(axis=1)
        block[np.flatnonzero(inside), own] = 0.0
        ceilings[inside] = point_ceilings(block[inside], min_size)
    if not inside.all():
        ceilings[~inside] = point_ceilings(np.pad(block[~inside], ((0, 0), (1, 0))), min_size)
    return ceilings
