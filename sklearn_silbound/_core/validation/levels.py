"""Which values are the same category, and which text only passes for categories.

People and file readers write one category in several ways. Spaces and the form of Unicode never
tell two levels apart. Nor does the type: `read_csv` gives the text "1" if its column also holds an
"X", and the number 1 if it does not.

Under Gower's distance, two rows either share a category or differ fully. So dates and amounts in
text would lose their order, a misspelt level would split in two, and an ID would add the same to
every distance. Each is refused, since only the caller knows the format or the intent. The patterns
here only recognise such text. They parse nothing.
"""

import datetime
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

#: The zero-width space and the byte order mark, which come with pasted text.
_INVISIBLE = dict.fromkeys([0x200B, 0xFEFF])
#: East Asian keyboards type a wide form of each ASCII character.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_PLAIN_FORMS = _INVISIBLE | _FULL_WIDTH

#: So many levels are enough to tell what a column holds.
_LEVELS_SEEN = 1000
#: In fewer rows, a true category may well differ in all of them.
_LEAST_ID_ROWS = 20
#: A few repeated rows do not stop a column from being an ID.
_ID_SHARE = 0.99

_CURRENCY = (
    r"(?:[A-Z]{0,2}[$¢-¥\u20a0-\u20c0]"
    r"|(?:USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|INR|BRL|SEK|NOK|DKK|PLN|kr|Rs|Fr)\.?)"
)
_SIGN = r"[-+\u2212<>~]"
_NUMBER = r"[.,]?\d++(?:[,.'\u2019 ]\d++)*+(?:[eE][-+]?\d++)?+"
# Straight after a number, "st" makes a rank and most single letters make a code, such as "2B".
_RANK_OR_CODE = r"(?:st|nd|rd|th|(?![ghkmsKM])[A-Za-z])(?![A-Za-z])"
_UNIT = rf"(?: |(?!{_RANK_OR_CODE}))(?:[^\W\d]|[%‰°/'\"$¢-¥\u20a0-\u20c0])++\.?"
#: "12", "-1.234,5", "(300)", "$ 12", "6027 €", "12kg" or "1 h 30 min".
_AMOUNT = re.compile(
    rf"['(]?{_SIGN}? ?(?:{_CURRENCY} ?)?{_SIGN}?(?:{_NUMBER}(?:{_UNIT})? ?)++[-)]?"
)
_WORD = r"[^\W\d]{3,10}\.?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTH_END = r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_DATE_OR_TIME = re.compile(
    "|".join(
        [
            r"^\d{1,4}([-/.]) ?\d{1,2}\1 ?\d{1,4}(?:$|[ T,])",  # 2020-02-21 and 21/2/20
            rf"\b{_DAY}[-/. ]+{_WORD}[-/, ]+{_YEAR}\b",  # 21 février 2020
            rf"\b{_MONTH}{_MONTH_END}[-/.,' ]+\d",  # Feb 21, 2020 and Feb-20
            rf"\d(?:st|nd|rd|th)?[-/. ]*{_MONTH}(?:{_MONTH_END}|\d)",  # 21-Feb and 21FEB2020
            rf"^{_YEAR}[-/ ]?[QWM]\d\d?$|^{_YEAR}[-/](?:0?\d|1[0-2])$",  # 2020Q1 and 2020-02
            rf"^Q?\d\d?[-/ ]{_YEAR}$",  # Q1 2020 and 02/2020
            r"(?:^|[ T])\d+:\d\d(?::\d\d|$| ?[ap]\.?m)",  # 12:30
            r"^\d{8}T\d{4}",  # 20200221T1230
        ]
    ),
    re.IGNORECASE,
)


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


def refuse_amounts(name: Any, levels: Sequence[Any]) -> None:
    """Refuse a column whose levels are mostly numbers, dates or times."""
    if len(levels) <= 2:  # Two values are as far apart as categories as they are as amounts.
        return
    seen = levels[:_LEVELS_SEEN]
    others = [level for level in seen if not _is_amount(level)]
    if 2 * len(others) >= len(seen):
        return
    examples = list(dict.fromkeys([*seen[:2], *others[:2]]))
    raise ValueError(
        f"Column {name!r} of X holds numbers or dates as text, or among other values: {examples}. "
        "Convert it to numbers, dates or durations, with NaN for missing values. If these are "
        f"categories, pass {_as_categorical(name)}. {_how_to_ignore(name)}"
    )


def _is_amount(level: Any) -> bool:
    if isinstance(level, str):
        text = tidy(level)
        return bool(_AMOUNT.fullmatch(text) or _DATE_OR_TIME.search(text))
    is_period = hasattr(level, "ordinal")
    return is_period or isinstance(level, Real | datetime.date | datetime.time)


def refuse_lookalikes(name: Any, levels: Sequence[Any]) -> None:
    """Refuse levels such as "Lund" and "lund", or "M" and "m", which may or may not be one."""
    pair = lookalikes(levels)
    if pair:
        raise ValueError(
            f"Column {name!r} of X has the levels {pair[0]!r} and {pair[1]!r}, which differ only "
            "in case or a final period. If they are one category, spell them alike. If they are "
            f"two, pass {_as_categorical(name)}."
        )


def refuse_identifiers(name: Any, levels: Sequence[Any], n_values: int) -> None:
    """Refuse a column in which the rows all differ."""
    if n_values >= _LEAST_ID_ROWS and len(levels) > _ID_SHARE * n_values:
        raise ValueError(
            f"Column {name!r} of X has {len(levels):,} different values in {n_values:,} rows, as "
            "an ID has. It would add the same to every distance, and so lower every score. "
            f"{_how_to_ignore(name)} To keep it, pass {_as_categorical(name)}."
        )


def _as_categorical(name: Any) -> str:
    return f"metric_params={{'categorical': [{name!r}]}}"


def _how_to_ignore(name: Any) -> str:
    return f"To leave it out, drop it or pass metric_params={{'weights': {{{name!r}: 0}}}}."
