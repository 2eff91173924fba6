"""Distances under a function that the user compiled with Numba, called from a kernel of ours."""

import inspect
from functools import lru_cache
from typing import Any

import numpy as np

from ..budget import Stopwatch
from ..jit import uncached_kernel
from ..types import Floats, Ints
from ..validation import judge_entries
from .blocks import BlockMaker
from .screening import Screen


@lru_cache(maxsize=16)
def _kernel_for(metric: Any) -> Any:
    """The function is a constant of its kernel, so that it can be inlined."""

    def fill(
        values: Any,
        ends: Ints,
        rows: Ints,
        columns: Ints,
        extras: tuple,
        skipped: Ints,
        out: Floats,
    ) -> None:
        for r in range(len(rows)):
            x = values[ends[rows[r]] : ends[rows[r] + 1]]
            for j in range(len(columns)):
                c = np.uint64(columns[j])
                y = values[ends[c] : ends[c + np.uint64(1)]]
                out[r, j] = 0.0 if columns[j] == skipped[r] else metric(x, y, *extras)

    return uncached_kernel(fill)


def are_alike_arrays(objects: list[Any]) -> bool:
    """Tell whether the objects can be laid end to end in one array of numbers."""
    if not all(isinstance(one, np.ndarray) and one.ndim for one in objects):
        return False
    kinds = {(one.dtype, one.shape[1:]) for one in objects}
    return len(kinds) == 1 and objects[0].dtype.kind in "biufc"


class Compiled(BlockMaker):
    """Its points are positions among arrays that may differ in length."""

    block_rows = 1
    zero_diagonal = False

    def __init__(self, objects: list[Any], metric: Any, params: dict[str, Any]) -> None:
        self.values, self.ends = np.concatenate(objects), np.cumsum([0, *map(len, objects)])
        arguments = inspect.signature(metric.py_func).bind(None, None, **params)
        arguments.apply_defaults()
        self.metric, self.extras, everyone = metric, arguments.args[2:], np.arange(len(objects))
        stopwatch, first_row = Stopwatch(), np.empty((1, len(objects)))
        self.fill(everyone, everyone[:1], everyone, 0, first_row)
        self.cost = max(stopwatch.elapsed * 1e9 / len(objects), 3.0)
        self.worth_keeping = self.cost > 50
        self.screen = Screen.for_typical(*judge_entries(first_row[0]))

    def fill(self, points: Ints, rows: Ints, targets: Ints, start: int, out: Floats) -> None:
        rows, columns = points[rows], targets[start : start + out.shape[1]]
        # No point is measured against itself, which the user's function may not expect.
        _kernel_for(self.metric)(self.values, self.ends, rows, columns, self.extras, rows, out)

    def to_themselves(self, points: Ints) -> Floats:
        objects = (self.values[self.ends[i] : self.ends[i + 1]] for i in points)
        return np.array([self.metric(x, x, *self.extras) for x in objects], np.float64)
