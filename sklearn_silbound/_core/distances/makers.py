"""From a metric's row in the table to its distances."""

from dataclasses import replace
from pkgutil import resolve_name

from ..validation import Data
from .blocks import Distances


def prepare(data: Data) -> Distances:
    """Prepare the distances between the points in use. A call does this once."""
    spec = data.spec
    distances = resolve_name(f"{__package__}.{spec.maker}")(data)
    return replace(distances, symmetric=spec.symmetric, weights=data.weights, index=data.index)
