"""From a metric's row in the table to its distances."""

from dataclasses import replace

from ..validation import Data
from . import angular, custom, direct, external, gower, minkowski, precomputed, whitening
from .blocks import Distances

#: For each family in the table of metrics, the function that prepares its points.
_PREPARERS = {
    "angular": angular.prepare,
    "custom": custom.prepare,
    "gower": gower.prepare,
    "minkowski": minkowski.prepare,
    "nan_euclidean": direct.prepare_nan_euclidean,
    "precomputed": precomputed.prepare,
    "scipy": external.prepare_named,
    "whitening": whitening.prepare,
}


def prepare(data: Data) -> Distances:
    """Prepare the distances between the points in use. A call does this once."""
    distances = _PREPARERS[data.spec.family](data)
    distances = replace(distances, symmetric=data.spec.symmetric, index=data.index)
    return distances.with_weights(data.weights)
