"""Distances under SciPy's other metrics."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from ..jit import kernel
from ..stopping import checkpoint
from ..types import Floats, Ints, Matrix
from ..validation import Data
from .blocks import BlockMaker, Distances
from .points import as_floats, compacted, selected
from .screening import Screen
from .sparse_makers import sparse_named_maker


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


class Named(BlockMaker):
    """Any metric of `cdist`, on dense points."""

    tile = (64, 1024)
    zero_diagonal = False
    screen = Screen()

    def __init__(self, metric: str, params: dict[str, Any], n_features: int) -> None:
        self.metric, self.params = metric, params
        self.cost = 30.0 + n_features * (15 if metric == "minkowski" else 1.5)

    def fill(self, points: Matrix, rows: Ints, targets: Matrix, start: int, out: Floats) -> None:
        step = max(16, 2**17 // points.shape[1])
        for top in range(0, len(rows), step):
            A = points[rows[top : top + step]]
            for left in range(0, out.shape[1], step):
                checkpoint()
                part = out[top : top + step, left : left + step]
                B = targets[start + left : start + left + part.shape[1]]
                part[:] = self._between(A, B)

    def _between(self, A: Matrix, B: Matrix) -> Floats:
        if self.metric != "minkowski":
            return cdist(A, B, self.metric, **self.params)
        p = float(self.params["p"])
        return _minkowski(A, B, p, np.ones(A.shape[1]) * np.power(self.params.get("w", 1), 1 / p))


def prepare_named(data: Data) -> Distances:
    """Prepare one of SciPy's metrics that no scaling of X changes."""
    points, columns = compacted(selected(data))
    if sparse.issparse(points) or points.dtype != bool:
        points = as_floats(points)
        if abs(points).max() > 2.0**960:  # Or sums of a fill value would overflow.
            points *= 2.0**-60
    if sparse.issparse(points):
        weights = np.ones(points.shape[1])
        total = float(data.X.shape[1])
        if "w" in data.params:
            weights = np.array(data.params["w"], np.float64)[columns]
            total = float(np.sum(data.params["w"]))
        return Distances.of(points, sparse_named_maker(points, str(data.metric), weights, total))
    return Distances.of(points, Named(str(data.metric), data.params, points.shape[1]))
