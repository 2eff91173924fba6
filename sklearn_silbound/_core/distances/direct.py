"""Distances by direct differences, which cannot cancel.

This is what SciPy's `cdist` computes, one pair at a time. Here a few points meet a *panel* of eight
targets at once, one target in each lane, and their totals stay in registers while the features
pass. Each pair sums its features in their order, so its place in a block does not change it.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .. import lanes
from ..jit import Kernel, helper, kernel
from ..lanes import N_LANES, Lanes
from ..types import Floats, Ints, Singles
from ..validation import Data
from .blocks import BlockMaker, Distances, Screen
from .points import as_floats, selected, to_safe_scale

# The ways to fold a difference into a total.
_SQUARE = 0
_ABSOLUTE = 1
_LARGEST = 2
#: Skips those that are NaN.
_SQUARE_PRESENT = 3
#: Canberra's |a - b| / (|a| + |b|), and Hamming's a != b.
_RELATIVE = 4
_UNEQUAL = 5
#: So many points go together. Fewer would wait for their own sums, and the totals of more would
#: not fit the registers of AVX2.
_POINTS_AT_ONCE = 6
#: Panels with this many coordinates stay in the cache while all points of a block pass.
_CACHED_COORDINATES = 2**14
#: The nanoseconds to finish and store a pair, and to scale one up for its missing features.
_PAIR_COST = 0.15
_SCALING_COST = 1.85


def _as_panels(targets: Floats) -> Floats:
    """Return a row for each panel, with its targets' first features, then their second, and so on.

    Zeros fill up the last panel.
    """
    n, n_features = targets.shape
    padded = np.zeros((-(-n // N_LANES) * N_LANES, n_features))
    padded[:n] = targets
    panels = padded.reshape(-1, N_LANES, n_features).swapaxes(1, 2)
    return np.ascontiguousarray(panels).reshape(len(panels), -1)


@helper
def _fold(kind: int, totals: Lanes, targets: Lanes, value: float) -> Lanes:
    """Fold in the differences between one feature of a panel and a point's value of it."""
    values = lanes.spread(value)
    if kind == _UNEQUAL:
        return lanes.add(totals, lanes.unequal(targets, values))
    differences = lanes.subtract(targets, values)
    if kind == _RELATIVE:
        sizes = lanes.add(lanes.absolute(targets), lanes.absolute(values))
        shares = lanes.divide(lanes.absolute(differences), sizes)
        return lanes.add(totals, lanes.nan_to_zero(shares))  # Two zeros do not differ.
    if kind == _ABSOLUTE:
        return lanes.add(totals, lanes.absolute(differences))
    if kind == _LARGEST:
        return lanes.maximum(totals, lanes.absolute(differences))
    if kind == _SQUARE_PRESENT:
        differences = lanes.nan_to_zero(differences)
    return lanes.multiply_add(differences, differences, totals)


@cache
def _kernel_for(kind: int) -> Kernel:
    """Return the kernel for one way to fold. As a constant, that costs its loop no branch."""

    def fill(points: Floats, panels: Floats, start: int, root: bool, out: Floats) -> None:
        """Set out[r, j] to the folded differences between points[r] and target start + j.

        `root` asks for the square root of the total.
        """
        n_features = points.shape[1]
        width = out.shape[1]
        first_panel = start // N_LANES
        end_panel = -(-(start + width) // N_LANES)
        n_cached = 1 + _CACHED_COORDINATES // panels.shape[1]
        for first_cached in range(first_panel, end_panel, n_cached):
            for top in range(0, len(points), _POINTS_AT_ONCE):
                rows = _rows_from(top, len(points))
                for panel in range(first_cached, min(first_cached + n_cached, end_panel)):
                    a = b = c = d = e = f = lanes.spread(0.0)
                    for feature in range(n_features):
                        targets = lanes.load(panels, panel, feature * N_LANES)
                        a = _fold(kind, a, targets, points[rows[0], feature])
                        b = _fold(kind, b, targets, points[rows[1], feature])
                        c = _fold(kind, c, targets, points[rows[2], feature])
                        d = _fold(kind, d, targets, points[rows[3], feature])
                        e = _fold(kind, e, targets, points[rows[4], feature])
                        f = _fold(kind, f, targets, points[rows[5], feature])

                    left = panel * N_LANES - start
                    for position, totals in enumerate((a, b, c, d, e, f)):
                        results = lanes.sqrt(totals) if root and kind == _SQUARE else totals
                        if 0 <= left <= width - N_LANES:
                            lanes.store(out, rows[position], left, results)
                            continue
                        # This panel juts out of the block.
                        for j in range(max(left, 0), min(left + N_LANES, width)):
                            out[rows[position], j] = lanes.pick(results, j - left)

    fill.__qualname__ += str(kind)  # Each gets its own files in the cache.
    return kernel(fill)


@helper
def _rows_from(top: int, n_rows: int) -> tuple[np.uint64, ...]:
    """Return the rows that go together. The last row stands in for those that do not exist."""
    last = n_rows - 1
    return (
        np.uint64(top),
        np.uint64(min(top + 1, last)),
        np.uint64(min(top + 2, last)),
        np.uint64(min(top + 3, last)),
        np.uint64(min(top + 4, last)),
        np.uint64(min(top + 5, last)),
    )


class _Method(NamedTuple):
    fill: Kernel
    #: The nanoseconds for one feature of a pair.
    feature_cost: float


# The kernels are made at import, so that their names in the cache match the source that was loaded.
_METHODS = {
    "euclidean": _Method(_kernel_for(_SQUARE), 0.02),
    "sqeuclidean": _Method(_kernel_for(_SQUARE), 0.02),
    "cityblock": _Method(_kernel_for(_ABSOLUTE), 0.03),
    "chebyshev": _Method(_kernel_for(_LARGEST), 0.03),
    "nan_euclidean": _Method(_kernel_for(_SQUARE_PRESENT), 1 / 15),
    "canberra": _Method(_kernel_for(_RELATIVE), 0.14),
    "hamming": _Method(_kernel_for(_UNEQUAL), 0.03),
}


class Direct(BlockMaker):
    """One of the metrics in `_METHODS`, on dense points."""

    # Both heights are multiples of `_POINTS_AT_ONCE`.
    block_rows = 24
    tile = (240, 2048)

    def __init__(self, metric: str, n_features: int) -> None:
        self.metric = metric
        self.threaded = metric.endswith("euclidean")
        self.cost = _PAIR_COST + _METHODS[metric].feature_cost * n_features

    def arrange(self, targets: Floats) -> Any:
        return _as_panels(targets)

    def fill(self, points: Floats, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        root = self.metric == "euclidean"
        _METHODS[self.metric].fill(points.take(rows, axis=0), targets, start, root, out)
        if self.metric == "hamming":  # It is the share of the features that differ.
            out /= points.shape[1]


class _NanEuclidean(Direct):
    """Euclidean distance over the features that both points have, scaled up to all features.

    scikit-learn's version expands the square into products, which cancel far from the origin.
    """

    uses_blas = True
    zero_diagonal = False
    screen = Screen()

    def __init__(self, n_features: int, root: bool) -> None:
        super().__init__("nan_euclidean", n_features)
        self.root = root
        self.cost += _SCALING_COST

    def arrange(self, targets: Floats) -> Any:
        return super().arrange(targets), _present(targets)

    def fill(self, points: Floats, rows: Ints, targets: Any, start: int, out: Floats) -> None:
        panels, present = targets
        super().fill(points, rows, panels, start, out)
        n_shared = _present(points[rows]) @ present[start : start + out.shape[1]].T
        with np.errstate(invalid="ignore"):  # The screen refuses a pair that shares no feature.
            out /= n_shared
        out *= points.shape[1]
        if self.root:
            np.sqrt(out, out=out)


def _present(points: Floats) -> Singles:
    """Return 1 for each value and 0 for each missing one. Their products are exact counts."""
    return (~np.isnan(points)).astype(np.float32)


def prepare_nan_euclidean(data: Data) -> Distances:
    """Prepare scikit-learn's Euclidean distance with missing values."""
    points = as_floats(selected(data))
    squared = data.params.get("squared", False)
    scale = to_safe_scale(points, degree=2 if squared else 1)
    return Distances.of(points, _NanEuclidean(points.shape[1], root=not squared), scale)
