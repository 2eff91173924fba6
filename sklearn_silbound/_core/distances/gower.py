"""Gower's distance: the weighted mean difference over the columns that both rows have.

Amounts are divided by their range. Categories are whole codes, whose difference is capped at 1. So
one loop serves both kinds of column. An asymmetric column, such as a symptom, is left out for a
pair that both lack it, as in Gower's paper and in R's `daisy`.

J. C. Gower (1971), "A general coefficient of similarity and some of its properties", Biometrics 27.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..jit import kernel
from ..types import Floats, Ints
from ..validation import Data, readings_of
from .blocks import BlockMaker, Distances
from .points import as_floats, selected

#: The sums for this many targets stay in the fastest cache while the columns pass.
_WIDTH = 512


class _Features(NamedTuple):
    """How each column counts."""

    weights: Floats
    #: The largest difference: 1 for categories, and inf for amounts, which new rows may exceed.
    caps: Floats
    #: Whether it holds 0 and 1, and is left out for a pair of zeros.
    asymmetric: NDArray[np.bool_]


class _Targets(NamedTuple):
    """The targets, transposed so that the innermost loop runs over them and vectorises."""

    by_feature: Floats
    #: For each feature, whether it may be left out for some target.
    may_be_missing: NDArray[np.bool_]


@kernel
def _fill(points: Floats, targets: _Targets, start: int, features: _Features, out: Floats) -> bool:
    """Set out[r, j] to the distance from points[r] to target start + j.

    Return whether some column counted for every pair. A pair for which none did gets NaN. The
    arithmetic is strict, so that both directions of a pair agree to the last bit.
    """
    by_feature = targets.by_feature
    totals = np.empty(_WIDTH)
    counted = np.empty(_WIDTH)
    n_defined = 0
    for left in range(0, out.shape[1], _WIDTH):
        width = min(_WIDTH, out.shape[1] - left)
        # With unsigned indices, Numba leaves out the check that would stop the vectorising.
        base = np.uint64(start + left)
        for r in range(len(points)):
            # The weight of the columns that count for all targets is summed once, not for each.
            counted_for_all = 0.0
            for j in range(width):
                totals[j] = 0.0
                counted[j] = 0.0
            for f in range(points.shape[1]):
                value = points[r, f]
                weight = features.weights[f]
                cap = features.caps[f]
                if np.isnan(value):
                    continue
                if targets.may_be_missing[f]:
                    # A "no" counts only where the target differs from it. NaN never counts.
                    least_step = 1.0 if features.asymmetric[f] and value == 0 else 0.0
                    for j in range(width):
                        step = abs(value - by_feature[f, base + np.uint64(j)])
                        counts = step >= least_step
                        totals[j] += weight * (step if step < cap else cap) if counts else 0.0
                        counted[j] += weight if counts else 0.0
                else:
                    counted_for_all += weight
                    for j in range(width):
                        step = abs(value - by_feature[f, base + np.uint64(j)])
                        totals[j] += weight * (step if step < cap else cap)
            for j in range(width):
                pair_weight = counted[j] + counted_for_all
                out[r, np.uint64(left + j)] = totals[j] / pair_weight
                n_defined += pair_weight > 0
    return n_defined == out.size


class _Gower(BlockMaker):
    """Its points hold only the columns that have weight, whose `names` serve for messages."""

    def __init__(self, features: _Features, names: list[Any]) -> None:
        self.features = features
        self.names = names
        self.cost = 0.5 + len(names) / 9

    def arrange(self, targets: Floats) -> _Targets:
        may_be_missing: Any = np.isnan(targets).any(axis=0) | self.features.asymmetric
        return _Targets(np.ascontiguousarray(targets.T), may_be_missing)

    def fill(self, points: Floats, rows: Ints, targets: _Targets, start: int, out: Floats) -> None:
        if _fill(points[rows], targets, start, self.features, out):
            return
        # No column counted for some pairs. Those that say no to all that they share are equal, as
        # under Jaccard's distance. The others share nothing.
        undefined = np.isnan(out)
        by_feature = targets.by_feature[:, start : start + out.shape[1]]
        for f in np.flatnonzero(self.features.asymmetric):
            undefined &= np.isnan(points[rows, f])[:, None] | np.isnan(by_feature[f])
            if not undefined.any():
                np.nan_to_num(out, copy=False)
                return
        r, j = np.argwhere(undefined)[0]
        first = self._names_present(points[rows[r]])
        second = self._names_present(by_feature[:, j])
        raise ValueError(
            f"Two rows have no column in common, and so no Gower distance: one has only "
            f"{first}, and the other only {second}. Drop or fill in such rows."
        )

    def _names_present(self, point: Floats) -> list[Any]:
        return [self.names[f] for f in np.flatnonzero(~np.isnan(point))]


def prepare(data: Data) -> Distances:
    """Prepare a table that validation has encoded. The ranges are those of all fitted rows."""
    weights = data.params["weights"]
    kept = np.flatnonzero(weights)
    all_readings = readings_of(data.encoding)
    readings = [all_readings[position] for position in kept]
    points = as_floats(selected(data)[:, kept])
    reference, _ = data.reference()

    caps = np.ones(len(kept))
    for f, reading in enumerate(readings):
        if reading.is_category:
            continue
        known = reference[:, kept[f]]
        if not _has_range(known) and data.params.get("ranges_of_all_rows"):
            known = points[:, f]
        if _has_range(known):
            points[:, f] = _in_ranges(points[:, f], known)
            caps[f] = np.inf
        else:  # A value off a constant column is a full difference, as another category is.
            points[:, f] = np.sign(points[:, f] - np.fmax.reduce(known))
    asymmetric = np.array([reading.is_asymmetric for reading in readings])
    features = _Features(weights[kept] / weights.max(), caps, asymmetric)
    return Distances.of(points, _Gower(features, [reading.name for reading in readings]))


def _has_range(values: Floats) -> bool:
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def _in_ranges(values: Floats, reference: Floats) -> Floats:
    """Return amounts in units of the reference's range."""
    # The range of the halves cannot overflow.
    halves = reference[~np.isnan(reference)] / 2
    # Measured from the median, so that an outlier costs the other differences no digits.
    return (values / 2 - np.median(halves)) / (halves.max() - halves.min())
