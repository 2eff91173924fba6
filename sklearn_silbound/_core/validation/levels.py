"""Which values are the same category.

People and file readers write one category in several ways. Spaces and the form of Unicode never
tell two levels apart. Nor does the type: `read_csv` gives the text "1" if its column also holds an
"X", and the number 1 if it does not.
"""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

#: The zero-width space and the byte order mark, which come with pasted text.
_INVISIBLE = dict.fromkeys([0x200B, 0xFEFF])
#: East Asian keyboards type a wide form of each ASCII character.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_PLAIN_FORMS = _INVISIBLE | _FULL_WIDTH


def tidy(value: Any) -> Any:
    """Return text in one Unicode form, with single spaces between its words and none around."""
    if not isinstance(value, str):
        return value
    return " ".join(unicodedata.normalize("NFC", value).translate(_PLAIN_FORMS).split())


def is_blank(value: Any) -> bool:
    """Tell whether a value is text that shows nothing, as an empty cell does."""
    return isinstance(value, str) and not tidy(value)


def lookalikes(levels: Iterable[Any]) -> tuple[str, str] | None:
    """Return two of these distinct levels that differ only in case or a final period, if any do."""
    spellings: dict[str, str] = {}
    for level in levels:
        if isinstance(level, str):
            first = spellings.setdefault(tidy(level.casefold()).removesuffix("."), level)
            if first != level:
                return first, level
    return None


def _meaning(value: Any) -> Any:
    """Return what a value has in common with its text: "01", "1.0" and 1 all give 1."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = tidy(value).lower()
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text


class Levels:
    """The categories of one column, each under the first spelling that was seen.

    `place` names the column in messages. The `known` levels keep their positions as their codes.
    """

    def __init__(self, place: str, known: Iterable[Any] = ()) -> None:
        self.place = place
        self.values: list[Any] = []
        self._codes: dict[Any, int] = {}
        #: The codes of the levels with each meaning. It is filled only where types are mixed.
        self._by_meaning: dict[Any, list[int]] = {}
        self._n_with_meaning = 0
        self._has_text = False
        self._has_others = False
        for level in known:
            self._add(level)

    def __contains__(self, value: Any) -> bool:
        return value in self._codes

    def code(self, value: Any) -> int:
        """Return the position of a value's level. A value that has none becomes a new level."""
        if value in self._codes:
            return self._codes[value]
        code = self._codes.get(tidy(value))
        if code is None:
            code = self._code_under_another_type(value)
        if code is None:
            code = self._add(value)
        return code

    def _add(self, level: Any) -> int:
        code = len(self.values)
        self.values.append(level)
        self._codes[level] = code
        self._codes.setdefault(tidy(level), code)
        if isinstance(level, str):
            self._has_text = True
        else:
            self._has_others = True
        return code

    def _code_under_another_type(self, value: Any) -> int | None:
        """Match text to a number or a boolean, or the reverse. "1" and "01" stay two levels."""
        is_text = isinstance(value, str)
        if not (self._has_others if is_text else self._has_text):
            return None
        for code in range(self._n_with_meaning, len(self.values)):
            self._by_meaning.setdefault(_meaning(self.values[code]), []).append(code)
        self._n_with_meaning = len(self.values)

        alike = self._by_meaning.get(_meaning(value), [])
        matches = [code for code in alike if isinstance(self.values[code], str) != is_text]
        if len(matches) > 1:
            first, second = (self.values[code] for code in matches[:2])
            raise ValueError(
                f"{self.place} holds {value!r}, which may be the category {first!r} or {second!r}. "
                "Read the column as text, as with read_csv(..., dtype=str)."
            )
        return matches[0] if matches else None
