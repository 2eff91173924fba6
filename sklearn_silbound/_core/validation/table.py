"""A mixed table becomes numbers, for a metric that takes text, categories, dates and gaps."""

import datetime
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ..types import Floats
from .columns import Column, origin_of, shifted

#: How a column is compared. Levels and codes are equal or not. The others differ by an amount.
NUMBER, TIME, ORDER, LEVELS, CODES = "number", "time", "order", "levels", "codes"
#: Levels that may be numbers or dates which were not parsed.
DOUBTFUL = "doubtful"
_NUMBER = r"[-+$€£]?[\d,.']*\d(?:[eE][-+]?\d+)?\s?%?"
_DATE = r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?:[ T].*)?"
_UNPARSED = re.compile(rf"\s*(?:{_NUMBER}|{_DATE})\s*")


class Reading(NamedTuple):
    """How one column became numbers. It is stored as a plain tuple."""

    name: Any
    kind: str
    #: The origin of numbers, or the levels in the order of their codes.
    detail: Any

    @property
    def is_category(self) -> bool:
        return self.kind in (LEVELS, CODES, DOUBTFUL)


def readings_of(encoding: dict[int, Any]) -> list[Reading]:
    return [Reading(*entry) for entry in encoding.values()]


def encode_table(columns: list[Column], encoding: dict[int, Any] | None) -> tuple[Floats, dict]:
    """Return the table as numbers with NaN for gaps. Later rows follow an earlier encoding."""
    if encoding and len(encoding) != len(columns):
        raise ValueError(f"X has {len(columns)} features, but {len(encoding)} were fitted.")
    readings = readings_of(encoding) if encoding else list(map(_choose_reading, columns))
    matrix = np.column_stack(list(map(_encode, columns, readings)))
    return matrix, dict(enumerate(map(tuple, readings)))


def _choose_reading(column: Column) -> Reading:
    values, kind = column.values, column.values.dtype.kind
    if column.order is not None:
        return Reading(column.name, ORDER, column.order)
    if kind in "mM" and not column.categorical:
        return Reading(column.name, TIME, _seconds(values)[0])
    if kind in "iuf" and not column.categorical:
        return Reading(column.name, NUMBER, origin_of(values))
    try:
        levels = tuple(dict.fromkeys(values.tolist()))
    except TypeError:
        raise ValueError(f"Column {column.name!r} of X holds lists or the like. Drop it.") from None
    unparsed = sum(map(_is_amount, levels))
    doubtful = not column.categorical and len(levels) > 2 and 2 * unparsed > len(levels)
    return Reading(column.name, DOUBTFUL if doubtful else LEVELS, levels)


def _is_amount(level: Any) -> bool:
    if isinstance(level, str):
        return bool(_UNPARSED.fullmatch(level))
    return isinstance(level, Real | datetime.date | datetime.time) or hasattr(level, "ordinal")


def _seconds(values: Any, origin: float | None = None) -> tuple[float, Floats]:
    """Return whole seconds near the values, and the values in seconds from there."""
    unit, second = f"{values.dtype.kind}8[s]", np.timedelta64(1, "s")
    whole = values.astype(unit)
    counts = whole.astype(np.int64)
    if origin is None:
        origin = float(np.median(counts)) if len(counts) else 0.0
    return origin, (counts - origin) + (values - whole) / second


def _encode(column: Column, reading: Reading) -> Floats:
    values = column.values
    if not len(values):
        return column.filled([])
    if reading.kind == TIME and values.dtype.kind in "mM":
        return column.filled(_seconds(values, reading.detail)[1])
    if reading.kind in (NUMBER, CODES) and values.dtype.kind in "biuf":
        return column.filled(shifted(values, reading.detail))
    if reading.kind in (ORDER, LEVELS, DOUBTFUL):
        codes = {level: code for code, level in enumerate(reading.detail)}
        numbers = [codes.setdefault(value, len(codes)) for value in values.tolist()]
        if reading.kind != ORDER or len(codes) == len(reading.detail):
            return column.filled(numbers)
    raise ValueError(f"Column {column.name!r} of X holds another kind of values than in the fit.")


def settle_table(encoding: dict[int, Any], params: dict[str, Any]) -> tuple[dict, dict[str, Any]]:
    """Apply `categorical` to the encoding, and turn `weights` into one for each column."""
    readings, named = readings_of(encoding), params.get("categorical", ())
    names = [reading.name for reading in readings]
    named = [named] if isinstance(named, str | int) else list(named)
    if named and all(isinstance(flag, bool | np.bool_) for flag in named):
        named = [
            name
            for name, flag in zip(names, _each(named, names, "categorical"), strict=True)
            if flag
        ]
    for j in (_position(key, names, "categorical") for key in named):
        kind = {NUMBER: CODES, ORDER: LEVELS, DOUBTFUL: LEVELS}.get(readings[j].kind)
        if readings[j].kind == TIME:
            raise ValueError(
                f"Column {names[j]!r} holds times. Turn them into text to use them as categories."
            )
        readings[j] = readings[j]._replace(kind=kind or readings[j].kind)
    weights, given = np.ones(len(names)), params.get("weights", {})
    if isinstance(given, Mapping) or hasattr(given, "iloc"):
        for key, weight in given.items():
            weights[_position(key, names, "weights")] = weight
    else:
        weights[:] = _each(list(given), names, "weights")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError(f"weights must be finite, 0 or more, and not all 0, got {weights}.")
    for reading, weight in zip(readings, weights, strict=True):
        if reading.kind == DOUBTFUL and weight:
            odd = [level for level in reading.detail if not _is_amount(level)][:2]
            raise ValueError(
                f"Column {reading.name!r} of X holds numbers or dates as text, or among other "
                f"values: {[*reading.detail[:2], *odd]}. Convert it, with NaN for gaps, or if "
                f"these are categories pass metric_params={{'categorical': [{reading.name!r}]}}."
            )
    return dict(enumerate(map(tuple, readings))), {"weights": weights}


def _each(values: list[Any], names: list[Any], what: str) -> list[Any]:
    if len(values) != len(names):
        raise ValueError(f"{what} has {len(values)} entries, but X has {len(names)} columns.")
    return values


def _position(key: Any, names: list[Any], what: str) -> int:
    if key in names:
        return names.index(key)
    if isinstance(key, int | np.integer) and 0 <= key < len(names):
        return int(key)
    raise ValueError(f"{what} names the column {key!r}, but those of X are {names}.")
