"""Distances under SciPy's other metrics, or under the user's own function."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from .._base.jit import kernel
from .._base.types import Floats, Ints, Matrix
from .blocks import Source
from .screening import screen


@kernel
def _minkowski(A: Floats, B: Floats, p: float, scales: Floats) -> Floats:
    """Powers are taken of shares of a pair's largest difference, so that none leaves the range."""
    out, differences = np.empty((len(A), len(B))), np.empty(A.shape[1])
    for r in range(len(A)):
        for j in range(len(B)):
            top = total = 0.0
            for f in range(len(differences)):
                differences[f] = abs(A[r, f] - B[j, f]) * scales[f]
                top = max(top, differences[f])
            for f in range(len(differences) if top else 0):
                share = differences[f] / top
                total += share ** int(p) if p == int(p) else share**p
            out[r, j] = top * total ** (1 / p)
    return out


class Named(Source):
    """Any metric of `cdist`. Sparse points are made dense a few at a time."""

    tile = (64, 1024)

    def __init__(
        self,
        points: Matrix,
        n_targets: int,
        metric: str,
        params: dict[str, Any],
        index: Ints | None,
    ) -> None:
        self.points, self.n_targets, self.index = points, n_targets, index
        self.metric, self.params = metric, params
        self.cost = 30.0 + points.shape[1] * (15 if metric == "minkowski" else 1.5)

    def fill(self, rows: Ints, start: int, out: Floats) -> None:
        step = max(16, 2**17 // self.points.shape[1])
        for top in range(0, len(rows), step):
            A = self._dense(rows[top : top + step])
            for left in range(0, out.shape[1], step):
                part = out[top : top + step, left : left + step]
                B = self._dense(slice(start + left, start + left + part.shape[1]))
                part[:] = self._between(A, B)
        self.zero_own(rows, start, out)
        screen(out, rows, start, self.index, rescale=False)

    def _between(self, A: Matrix, B: Matrix) -> Floats:
        if self.metric != "minkowski":
            return cdist(A, B, self.metric, **self.params)
        p = float(self.params["p"])
        return _minkowski(A, B, p, np.ones(A.shape[1]) * np.power(self.params.get("w", 1), 1 / p))

    def _dense(self, rows: Ints | slice) -> Matrix:
        points = self.points[rows]
        return points.toarray() if sparse.issparse(points) else points


class Custom(Source):
    """metric(x, y) is the dissimilarity from x. Nothing says that it is symmetric."""

    cost = 5000.0
    block_rows = 1

    def __init__(
        self,
        points: Matrix,
        n_targets: int,
        metric: Callable[..., float],
        params: dict[str, Any],
        index: Ints | None,
    ) -> None:
        self.n_targets, self.metric, self.params, self.index = n_targets, metric, params, index
        if sparse.issparse(points):
            points = sparse.csr_matrix(points)  # Its rows stay two-dimensional.
        self.points = list(points)

    def fill(self, rows: Ints, start: int, out: Floats) -> None:
        metric, params = self.metric, self.params
        targets = self.points[start : start + out.shape[1]]
        for r, i in enumerate(rows):
            x = self.points[i]
            out[r] = [0.0 if y is x else metric(x, y, **params) for y in targets]
        screen(out, rows, start, self.index, rescale=True)
