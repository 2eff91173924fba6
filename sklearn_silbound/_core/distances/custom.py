"""Distances under the user's own function. metric(x, y) is the dissimilarity from x.

The function may be slow, and need not be symmetric. So it is called in both directions, but never
twice for the same ordered pair in a sweep, and for a point with itself only if that has copies.

A call from Python costs far more than a small function does, so the loop over the pairs is compiled
too. The objects may differ in length. They are laid end to end in one array, and the function gets
slices of it.
"""

import inspect
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numba.extending import is_jitted
from scipy import sparse

from ..jit import uncached_kernel
from ..types import Floats, Ints
from ..validation import Data, judge_entries
from .blocks import BlockMaker, Distances, Screen
from .points import as_floats, selected

#: From this cost on, storing a distance and reading it back beats computing it again.
_WORTH_KEEPING = 16.0


@lru_cache(maxsize=16)
def _kernel_for(metric: Any) -> Any:
    """Return a kernel that has the function as a constant, so that it can be inlined."""

    def fill(
        values: Any, bounds: Ints, rows: Ints, columns: Ints, arguments: tuple, out: Floats
    ) -> None:
        """Set out[r, j] to the distance from object rows[r] to object columns[j].

        Object i is values[bounds[i] : bounds[i + 1]]. `arguments` are the function's others.
        """
        for r in range(len(rows)):
            own = rows[r]
            x = values[bounds[own] : bounds[own + 1]]
            for j in range(len(columns)):
                # With an unsigned index, Numba leaves out its check for negative ones.
                column = np.uint64(columns[j])
                y = values[bounds[column] : bounds[column + np.uint64(1)]]
                # The user's function may not expect a point to be measured against itself.
                out[r, j] = 0.0 if columns[j] == own else metric(x, y, *arguments)

    return uncached_kernel(fill)


def are_alike_arrays(objects: list[Any]) -> bool:
    """Tell whether the objects can be laid end to end in one array of numbers."""
    if not all(isinstance(one, np.ndarray) and one.ndim for one in objects):
        return False
    kinds = {(one.dtype, one.shape[1:]) for one in objects}
    return len(kinds) == 1 and objects[0].dtype.kind in "biufc"


class Compiled(BlockMaker):
    """Its points are positions among the objects."""

    block_rows = 1
    zero_diagonal = False

    def __init__(self, objects: list[Any], metric: Any, params: dict[str, Any]) -> None:
        self.metric = metric
        self.values = np.concatenate(objects)
        self.bounds = np.cumsum([0, *map(len, objects)])
        # Its time is unknown. Reading two objects is the least, and a warping takes far longer.
        self.cost = 3.0 + self.values.size / len(objects)
        self.worth_keeping = self.cost > _WORTH_KEEPING
        # A kernel cannot pass keywords, so the parameters are put in the function's own order.
        call = inspect.signature(metric.py_func).bind(None, None, **params)
        call.apply_defaults()
        self.arguments = call.args[2:]

        # One row of distances shows on what scale the distances are.
        everyone = np.arange(len(objects))
        first_row = np.empty((1, len(objects)))
        self.fill(everyone, everyone[:1], everyone, 0, first_row)
        self.screen = Screen.for_typical(*judge_entries(first_row[0]))

    def fill(self, points: Ints, rows: Ints, targets: Ints, start: int, out: Floats) -> None:
        columns = targets[start : start + out.shape[1]]
        kernel = _kernel_for(self.metric)
        kernel(self.values, self.bounds, points[rows], columns, self.arguments, out)

    def to_themselves(self, points: Ints) -> Floats:
        objects = (self.values[self.bounds[i] : self.bounds[i + 1]] for i in points)
        return np.array([self.metric(x, x, *self.arguments) for x in objects], np.float64)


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
