"""The angle between points on a sphere, which are given as latitude and longitude."""

import math

import numpy as np

from ..jit import kernel
from ..types import Floats, Ints
from ..validation import Data
from .blocks import BlockMaker, Distances
from .points import as_floats, selected


@kernel
def _arcs(A: Floats, B: Floats, out: Floats) -> None:
    """Rows hold a latitude, a longitude and the latitude's cosine."""
    for r in range(len(A)):
        for j in range(out.shape[1]):
            north, east = math.sin((A[r, 0] - B[j, 0]) / 2), math.sin((A[r, 1] - B[j, 1]) / 2)
            square = north * north + A[r, 2] * B[j, 2] * east * east
            out[r, j] = 2 * math.asin(math.sqrt(min(square, 1.0)))


class _Haversine(BlockMaker):
    cost = 40.0

    def fill(self, points: Floats, rows: Ints, targets: Floats, start: int, out: Floats) -> None:
        _arcs(points[rows], targets[start:], out)


def prepare(data: Data) -> Distances:
    """Prepare the haversine distance."""
    points = as_floats(selected(data))
    return Distances.of(np.column_stack([points, np.abs(np.cos(points[:, 0]))]), _Haversine())
