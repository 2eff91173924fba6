"""Checks of plain parameters."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from ..types import Floats

#: Sums of weights stay exact counts, and their products with distances stay in range.
_LIGHTEST, _HEAVIEST = 1e-100, 1e15


class ParameterTypeError(TypeError, ValueError):
    """A parameter has the wrong type. Like scikit-learn's error for that, it is both kinds."""


def check_count(name: str, value: Any, least: int) -> int:
    """Return a whole-number parameter as an int."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ParameterTypeError(f"{name} must be an integer of at least {least}, got {value!r}.")
    return int(check_scalar(value, name, Integral, min_val=least))


def check_amount(name: str, value: Any) -> float:
    """Return a parameter such as a time, which is 0 or more. None stands for no limit."""
    if value is None:
        return math.inf
    if math.isnan(check_scalar(value, name, Real, min_val=0)):
        raise ValueError(f"{name} must be a number of 0 or more, got NaN.")
    return float(value)


def check_choice(name: str, value: Any, options: Collection[str]) -> None:
    """Refuse a parameter that is none of the options."""
    if not (isinstance(value, str) and value in options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, got {value!r}.")


def is_auto(name: str, value: Any) -> bool:
    """Tell whether a parameter is "auto", the only text that it takes."""
    if isinstance(value, str) and value != "auto":
        raise ValueError(f"The only text that {name} takes is 'auto', got {value!r}.")
    return isinstance(value, str)


def check_weights(sample_weight: Any, n: int) -> Floats | None:
    """Return a copy of the weights, or None if every row counts once."""
    if sample_weight is None:
        return None
    try:
        weights = np.ma.filled(np.ma.array(sample_weight, np.float64, copy=True), np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold a number for each row: {error}") from None
    if weights.shape not in ((), (n,), (n, 1)):
        raise ValueError(
            f"sample_weight must hold one weight for each of the {n} rows, but has shape "
            f"{weights.shape}."
        )
    weights = np.full(n, weights.ravel())
    if not (good := (weights == 0) | ((weights >= _LIGHTEST) & (weights <= _HEAVIEST))).all():
        raise ValueError(
            f"sample_weight holds {weights[good.argmin()]} in row {good.argmin()}. A weight counts "
            f"rows, so it cannot be negative or NaN: it is 0, or from {_LIGHTEST} to {_HEAVIEST:g}."
        )
    if not weights.any():
        raise ValueError("sample_weight is all zero. At least one weight must be non-zero.")
    return None if (weights == 1).all() else weights


def are_whole(weights: Floats | None) -> bool:
    """Tell whether the weights can be written out as repeated rows."""
    return weights is None or bool((weights == np.floor(weights)).all())


def seed_of(random_state: Any) -> int:
    """Draw one seed, from which all of a call's random numbers follow."""
    return int(check_random_state(random_state).randint(2**31 - 1))
