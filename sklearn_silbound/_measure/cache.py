"""Ceilings that a search would otherwise compute for every candidate.

A search hands over a new X each time and its workers get new scorers, so the cache belongs to the
process and is keyed on a digest of the content. It holds results, never the data.
"""

import threading
from functools import lru_cache

import joblib

from .._base.types import Ints
from .._bound import Ceilings, compute_ceilings
from .._engine.workers import Workers
from .._validation import Constraints, Data


class _Slot:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.ceilings: Ceilings | None = None


@lru_cache(maxsize=16)
def _slot(digest: str) -> _Slot:
    return _Slot()


_slots_lock = threading.Lock()


def is_cacheable(data: Data) -> bool:
    """Tell whether a digest is cheap and settles the result.

    Hashing a matrix takes longer than its ceiling, and a function may change behind its name.
    """
    return not (data.precomputed or callable(data.metric))


def cached_ceilings(
    data: Data, constraints: Constraints, workers: Workers, rows: Ints | None = None
) -> Ceilings:
    """Compute the ceilings, unless this process has just done so. Threads wait for each other."""
    if workers.verbose or not is_cacheable(data):
        return compute_ceilings(data, constraints, workers, rows)
    digest = joblib.hash((vars(data), constraints, rows), hash_name="sha1")
    with _slots_lock:
        slot = _slot(digest)
    with slot.lock:
        if slot.ceilings is None:
            slot.ceilings = compute_ceilings(data, constraints, workers, rows)
        return slot.ceilings


def clear_cache() -> None:
    """Forget all ceilings, as a benchmark must."""
    _slot.cache_clear()
