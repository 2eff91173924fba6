"""The parameters of Gower's distance, which pick columns by name, by position or by a mask."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..types import Floats


def column_weights(given: Any, names: list[Any]) -> Floats:
    """Return each column's weight, from a list of all or from a mapping of those that are not 1."""
    weights = np.ones(len(names))
    if isinstance(given, Mapping) or hasattr(given, "iloc"):
        for key, weight in given.items():
            weights[_position(key, names, "weights")] = weight
    elif given is not None:
        weights[:] = _one_for_each(list(given), names, "weights")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError(f"weights must be finite, 0 or more, and not all 0, got {weights}.")
    return weights


def named_columns(params: dict[str, Any], parameter: str, names: list[Any]) -> set[int]:
    """Return the positions of the columns that a parameter picks."""
    given = params.get(parameter, ())
    keys = [given] if isinstance(given, str | int | np.integer) else list(given)
    if keys and all(isinstance(key, bool | np.bool_) for key in keys):
        mask = _one_for_each(keys, names, parameter)
        return set(np.flatnonzero(mask).tolist())
    return {_position(key, names, parameter) for key in keys}


def _one_for_each(values: list[Any], names: list[Any], parameter: str) -> list[Any]:
    if len(values) != len(names):
        raise ValueError(f"{parameter} has {len(values)} entries, but X has {len(names)} columns.")
    return values


def _position(key: Any, names: list[Any], parameter: str) -> int:
    if key in names:
        return names.index(key)
    if isinstance(key, int | np.integer) and 0 <= key < len(names):
        return int(key)
    raise ValueError(f"{parameter} names the column {key!r}, but those of X are {names}.")
