"""Ceilings that a search would otherwise compute for every candidate.

A search hands over a new X each time and its workers get new scorers, so the cache belongs to the
process and is keyed on a digest of the content. It holds results, never the data. Nobody waits
for an entry, since the wait could take the very worker that is to compute it.
"""

from dataclasses import fields
from functools import lru_cache
from typing import Any

import joblib

from .._core.validation import Data
from .ceilings import Ceilings

#: Enough for the folds of a cross-validation, which every candidate goes through in turn.
_MOST_ENTRIES = 16


@lru_cache(maxsize=_MOST_ENTRIES)
def _entry(digest: str) -> list[Ceilings]:
    """Return the same list for the same digest, for as long as the cache keeps it."""
    return []


def cache_entry(data: Data, *settings: Any) -> list[Ceilings]:
    """Return a list that holds the ceilings if they are known, and should get them if not.

    `settings` are whatever else the ceilings depend on.
    """
    # Hashing a matrix takes longer than its ceiling, and a function may change behind its name.
    if data.precomputed or callable(data.metric):
        return []
    content = [getattr(data, field.name) for field in fields(data)]
    return _entry(joblib.hash((content, settings), hash_name="sha1"))


def clear_cache() -> None:
    """Forget all ceilings, as a benchmark must."""
    _entry.cache_clear()
