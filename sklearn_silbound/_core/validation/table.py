"""A mixed table becomes numbers, for a metric that takes text, dates and missing values.

Each column gets a `ColumnReading`, which says how its values turn into numbers. An estimator keeps
the readings, so that the rows that it meets later are put on the same scale and get the same codes.
"""

import datetime
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..types import Floats, Ints
from .frames import Column, origin_of, shifted
from .levels import Levels, is_blank, refuse_amounts, refuse_identifiers, refuse_lookalikes, tidy

#: How each column became numbers, by its position. It holds plain values, since it is pickled.
Encoding = dict[int, Any]

# The kinds of column. Stored estimators hold these words.
NUMBER = "number"
#: Dates or durations, in seconds.
TIME = "time"
#: Ordered categories, which differ by the number of steps between them.
ORDER = "order"
#: Categories that the caller named in `categorical`. They are equal or not.
LEVELS = "levels"
#: Any other categories. Among these, levels that differ only in case are refused.
TEXT = "text"
#: Yes or no, as 1 or 0. It is left out for a pair of rows that both say no.
ASYMMETRIC = "asymmetric"
#: A column of weight 0. It becomes zeros, and nothing of it is kept.
IGNORED = "ignored"

#: What an asymmetric column may hold. True and False equal 1 and 0.
_YES = (1, "1", "true", "yes", "y")
_NO = (0, "0", "false", "no", "n")


class ColumnReading(NamedTuple):
    """How one column became numbers. It is stored as a plain tuple."""

    name: Any
    kind: str
    #: The origin of numbers and times, or the levels in the order of their codes.
    detail: Any = None

    @property
    def is_category(self) -> bool:
        """Whether its numbers are only codes, so that their differences mean nothing."""
        return self.kind not in (NUMBER, TIME, ORDER)

    @property
    def is_asymmetric(self) -> bool:
        """Whether it counts only for a pair of rows in which one says yes."""
        return self.kind == ASYMMETRIC


class Table(NamedTuple):
    """An encoded table."""

    #: The numbers, with NaN for missing values.
    values: Floats
    encoding: Encoding
    #: The metric's parameters that still matter: a weight for each column.
    params: dict[str, Any]


def readings_of(encoding: Encoding) -> list[ColumnReading]:
    """Return the reading of each column."""
    return [ColumnReading(*entry) for entry in encoding.values()]


def encode_table(columns: list[Column], params: dict[str, Any], counted: Ints | None) -> Table:
    """Choose each column's reading, from the `counted` rows or else from all, and apply it."""
    names = [column.name for column in columns]
    weights = column_weights(params.get("weights"), names)
    categorical = named_columns(params, "categorical", names)
    asymmetric = named_columns(params, "asymmetric", names)
    readings = []
    for position, column in enumerate(columns):
        if weights[position] == 0:
            readings.append(ColumnReading(column.name, IGNORED))
            continue
        column.refuse_nested()
        if position in asymmetric:
            readings.append(ColumnReading(column.name, ASYMMETRIC))
        else:
            readings.append(_choose_reading(column.take(counted), position in categorical))
    values = np.column_stack(list(map(_encode, columns, readings, strict=True)))
    return Table(values, dict(enumerate(map(tuple, readings))), {"weights": weights})


def encode_later_rows(columns: list[Column], encoding: Encoding) -> Floats:
    """Encode rows as those of an earlier table were."""
    readings = readings_of(encoding)
    if len(columns) != len(readings):
        raise ValueError(f"X has {len(columns)} features, but {len(readings)} were fitted.")
    for column, reading in zip(columns, readings, strict=True):
        both_named = isinstance(column.name, str) and isinstance(reading.name, str)
        if both_named and column.name != reading.name:
            raise ValueError(
                f"The new rows have the column {column.name!r} where the first had "
                f"{reading.name!r}. Pass the same columns in the same order."
            )
        if reading.kind != IGNORED:
            column.refuse_nested()
        if reading.kind == TEXT:
            refuse_lookalikes(column.name, _levels_of(column, known=reading.detail))
    return np.column_stack(list(map(_encode, columns, readings, strict=True)))


def _choose_reading(column: Column, named_categorical: bool) -> ColumnReading:
    name = column.name
    values = column.values
    if named_categorical:
        return ColumnReading(name, LEVELS, _levels_of(column))
    if column.order is not None:
        return ColumnReading(name, ORDER, _merge_spellings(name, column.order))
    # The type of a column without values is an accident, and later rows may bring any other.
    if len(values) and not column.categorical:
        if values.dtype.kind in "mM":
            whole_seconds = values.astype(f"{values.dtype.kind}8[s]").astype(np.int64)
            return ColumnReading(name, TIME, float(np.median(whole_seconds)))
        if values.dtype.kind in "iuf":
            return ColumnReading(name, NUMBER, origin_of(values))

    levels = _levels_of(column)
    if not column.categorical:
        refuse_amounts(name, levels)
    counts = Counter(_cells(column))
    n_values = sum(count for value, count in counts.items() if not is_blank(value))
    refuse_identifiers(name, levels, n_values)
    refuse_lookalikes(name, levels)
    return ColumnReading(name, TEXT, levels)


def _cells(column: Column) -> list[Any]:
    """Return the present values as Python's objects."""
    values = column.values
    if values.dtype.kind in "mM":  # NumPy would turn nanoseconds into integers.
        values = values.astype(f"{values.dtype.kind}8[us]")
    return values.tolist()


def _levels_of(column: Column, known: tuple = ()) -> tuple:
    """Return the known levels, followed by the column's others."""
    distinct = list(dict.fromkeys(_cells(column)))
    if column.values.dtype.kind in "iuf":
        distinct.sort()
    return _merge_spellings(column.name, distinct, known)


def _merge_spellings(name: Any, values: Any, known: tuple = ()) -> tuple:
    levels = Levels(f"Column {name!r} of X", known)
    for value in values:
        if not is_blank(value):
            levels.code(value)
    return tuple(levels.values)


def _encode(column: Column, reading: ColumnReading) -> Floats:
    values = column.values
    if reading.kind == IGNORED:
        return np.zeros(len(column.missing))
    if reading.kind == ASYMMETRIC:
        cells = _cells(column)
        answers = {value: _yes_or_no(column.name, value) for value in dict.fromkeys(cells)}
        return column.filled([answers[value] for value in cells])
    if reading.kind == TIME and values.dtype.kind in "mM":
        return column.filled(_seconds_since(reading.detail, values))
    if reading.kind == NUMBER and values.dtype.kind in "biuf":
        return column.filled(shifted(values, reading.detail))
    if reading.kind in (ORDER, LEVELS, TEXT):
        return column.filled(_codes(column, reading))
    for value in _cells(column):
        if not is_blank(value):
            raise _changed_kind(reading, value)
    return column.filled(np.nan)


def _yes_or_no(name: Any, value: Any) -> float:
    if is_blank(value):
        return np.nan
    answer = tidy(value).lower() if isinstance(value, str) else value
    if answer not in _YES + _NO:
        raise ValueError(
            f"Column {name!r} of X is named in asymmetric, but holds {value!r}, which is neither "
            "yes nor no. Convert it to booleans, with True for what is present."
        )
    return float(answer in _YES)


def _seconds_since(origin: float, values: NDArray[Any]) -> Floats:
    """Whole seconds and their fractions are taken apart, so that no nanosecond is rounded off."""
    whole = values.astype(f"{values.dtype.kind}8[s]")
    fractions = (values - whole) / np.timedelta64(1, "s")
    return (whole.astype(np.int64) - origin) + fractions


def _codes(column: Column, reading: ColumnReading) -> list[float]:
    """Return the code of each present value. A level that the reading lacks gets a new one."""
    cells = _cells(column)
    levels = Levels(f"Column {column.name!r} of X", reading.detail)
    has_dates = {isinstance(level, datetime.date) for level in reading.detail}
    code_of: dict[Any, float] = {}
    for value in dict.fromkeys(cells):
        if value not in levels and is_blank(value):
            code_of[value] = np.nan
            continue
        code_of[value] = levels.code(value)
        if code_of[value] < len(reading.detail):
            continue
        if reading.kind == ORDER:
            raise ValueError(
                f"Column {column.name!r} of X holds {value!r}, which has no place among the "
                f"ordered levels {list(reading.detail)}. Replace it, or fit with all the levels."
            )
        # A date and its text would pass for two levels.
        if has_dates and isinstance(value, datetime.date) not in has_dates:
            raise _changed_kind(reading, value)
    return [code_of[value] for value in cells]


def _changed_kind(reading: ColumnReading, value: Any) -> ValueError:
    if reading.kind == NUMBER:
        fitted = "numbers"
    elif reading.kind == TIME:
        fitted = "dates or durations"
    else:
        fitted = f"categories such as {reading.detail[0]!r}"
    return ValueError(
        f"Column {reading.name!r} of X holds another kind of values than in the fit: {value!r}, "
        f"where there were {fitted}. Convert it to the type that it had then."
    )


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
    if isinstance(given, Mapping) or _is_mask_with_names(given):
        return {_position(key, names, parameter) for key, is_picked in given.items() if is_picked}
    keys = [given] if isinstance(given, str | int | np.integer) else list(given)
    if keys and all(isinstance(key, bool | np.bool_) for key in keys):
        mask = _one_for_each(keys, names, parameter)
        return set(np.flatnonzero(mask).tolist())
    if set(keys) <= {0, 1} and len(set(keys)) < len(keys):
        raise ValueError(
            f"{parameter}={keys} names a column twice. For a mask, pass booleans. Otherwise list "
            "each column once."
        )
    return {_position(key, names, parameter) for key in keys}


def _is_mask_with_names(given: Any) -> bool:
    """Tell a pandas series of flags from one that lists columns."""
    if not hasattr(given, "iloc"):
        return False
    return given.dtype.kind == "b" or (given.index.dtype.kind not in "iu" and set(given) <= {0, 1})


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
