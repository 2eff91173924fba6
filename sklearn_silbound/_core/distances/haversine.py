"""The angle between points on a sphere, which are given as latitude and longitude.

This is the haversine formula, as in scikit-learn's `haversine_distances`. Here each latitude's
cosine is taken once and not for every pair, and blocks are filled in place.
"""

import math

import numpy as np

from ..jit import kernel
from ..types import Floats, Ints
from ..validation import Data
from .blocks import BlockMaker, Distances
from .points import as_floats, selected

# The columns of a prepared point.
_LATITUDE = 0
_LONGITUDE = 1
_COSINE = 2


@kernel
def _arcs(points: Floats, targets: Floats, out: Floats) -> None:
    """Set out[r, j] to the angle between points[r] and targets[j]."""
    for r in range(len(points)):
        for j in range(out.shape[1]):
            north = math.sin((points[r, _LATITUDE] - targets[j, _LATITUDE]) / 2)
            east = math.sin((points[r, _LONGITUDE] - targets[j, _LONGITUDE]) / 2)
            haversine = north * north + points[r, _COSINE] * targets[j, _COSINE] * east * east
            # Between opposite points, rounding can pass 1.
            out[r, j] = 2 * math.asin(math.sqrt(min(haversine, 1.0)))


class _Haversine(BlockMaker):
    cost = 40.0

    def fill(self, points: Floats, rows: Ints, targets: Floats, start: int, out: Floats) -> None:
        _arcs(points[rows], targets[start:], out)


def prepare(data: Data) -> Distances:
    """Prepare the haversine distance."""
    points = as_floats(selected(data))
    # A rounded latitude may lie just beyond a pole, where its cosine is negative.
    cosines = np.abs(np.cos(points[:, _LATITUDE]))
    return Distances.of(np.column_stack([points, cosines]), _Haversine())
