"""Distances under the user's own function. metric(x, y) is the dissimilarity from x.

The function may be slow, and need not be symmetric. So it is called in both directions, but never
twice for the same ordered pair in a sweep, and for a point with itself only if that has copies.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import is_jitted
from scipy import sparse

from ..types import Floats, Ints
from ..validation import Data, judge_entries
from .blocks import BlockMaker, Distances
from .compiled import Compiled, are_alike_arrays
from .points import as_floats, selected
from .screening import Screen


class _Custom(BlockMaker):
    """Its points are positions in a list of the user's objects."""

    cost = 5000.0
    block_rows = 1
    worth_keeping = True
    zero_diagonal = False

    def __init__(
        self,
        objects: list[Any],
        metric: Callable[..., float],
        params: dict[str, Any],
    ) -> None:
        self.objects = objects
        self.metric = metric
        self.params = params
        n = len(objects)
        # The first row sets the scale. It is kept, so that no pair is computed twice.
        self.first_row = np.array(self._row(0, list(range(n))), np.float64).reshape(n)
        self.screen = Screen.for_typical(*judge_entries(self.first_row))

    def _row(self, i: int, columns: list[int]) -> list[Any]:
        """Return the distances from object i to these objects."""
        x = self.objects[i]
        return [0.0 if j == i else self.metric(x, self.objects[j], **self.params) for j in columns]

    def fill(self, points: Ints, rows: Ints, targets: Ints, start: int, out: Floats) -> None:
        columns = targets[start : start + out.shape[1]].tolist()
        for r, i in enumerate(points[rows].tolist()):
            if i == 0:
                out[r] = self.first_row[columns]
            else:
                out[r] = self._row(i, columns)

    def to_themselves(self, points: Ints) -> Floats:
        objects = (self.objects[i] for i in points)
        return np.array([self.metric(x, x, **self.params) for x in objects], np.float64).ravel()


def prepare(data: Data) -> Distances:
    """Prepare a callable metric."""
    assert callable(data.metric)
    # The function gets a copy, in which integers stay integers: they may be row numbers or codes.
    X = selected(data)
    X = as_floats(X) if X.dtype.kind == "f" else X.copy()
    if sparse.issparse(X):
        X = sparse.csr_matrix(X)  # Its rows are 2-D, as those that scikit-learn passes are.
    objects = list(X)

    maker: BlockMaker
    if is_jitted(data.metric) and are_alike_arrays(objects):
        maker = Compiled(objects, data.metric, data.params)
    else:
        maker = _Custom(objects, data.metric, data.params)
    assert maker.screen is not None
    return Distances.of(np.arange(data.n), maker, maker.screen.scale)
