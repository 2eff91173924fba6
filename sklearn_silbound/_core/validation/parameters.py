"""Checks of plain parameters."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from sklearn.utils import check_random_state, check_scalar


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


def seed_of(random_state: Any) -> int:
    """Draw one seed, from which all of a call's random numbers follow."""
    return int(check_random_state(random_state).randint(2**31 - 1))
