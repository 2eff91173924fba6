"""Distances under a function that the user compiled with Numba, called from a kernel of ours.

A call from Python costs far more than a small function does, so the loop over the pairs is compiled
too. The objects may differ in length. They are laid end to end in one array, and the function gets
slices of it.
"""

import inspect
from functools import lru_cache
from typing import Any

import numpy as np

from ..jit import uncached_kernel
from ..types import Floats, Ints
from ..validation import judge_entries
from .blocks import BlockMaker
from .screening import Screen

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
