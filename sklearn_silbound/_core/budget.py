"""Time: the one module that reads the clock.

The clock stands still while Numba compiles or loads a kernel. So a first call does as much work in
its `max_time` as a later one, and no plan is misled by a step that seemed slow.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .stopping import checkpoint


class _Pauses(NamedTuple):
    #: The seconds of all pauses that have ended.
    total: float = 0.0
    #: When the current pause began, if there is one.
    since: float | None = None


# Replaced as a whole, so that other threads can read it without a lock.
_pauses = _Pauses()


def pause_clock() -> None:
    """Stop the clock of every budget. Only the thread that compiles may call this."""
    global _pauses
    _pauses = _Pauses(_pauses.total, since=time.perf_counter())


def resume_clock() -> None:
    """End the pause."""
    global _pauses
    _pauses = _Pauses(total=time.perf_counter() - _now())


def _now() -> float:
    total, since = _pauses
    return (time.perf_counter() if since is None else since) - total


class Stopwatch:
    """Measures the time from its making."""

    def __init__(self) -> None:
        self._started = _now()

    @property
    def elapsed(self) -> float:
        return _now() - self._started


class Budget(Stopwatch):
    """The seconds that a call, or one of its stages, may take."""

    def __init__(self, seconds: float = math.inf) -> None:
        super().__init__()
        self.seconds = seconds

    @property
    def left(self) -> float:
        return max(self.seconds - self.elapsed, 0.0)

    @property
    def over(self) -> bool:
        """Whether the time is up. Asking is also a checkpoint for Ctrl-C."""
        return not self.allows(0.0)

    def allows(self, seconds: float) -> bool:
        """Tell whether a step this long would end in time."""
        checkpoint()
        return seconds < self.left

    def share(self, share: float) -> "Budget":
        """Return the budget of a stage that may take this share of the time that is left."""
        return Budget(share * self.left)

    def saving(self, seconds: float) -> "Budget":
        """Return the budget of a stage that must leave these seconds for later."""
        return Budget(max(self.left - seconds, 0.0))

    @contextmanager
    def uncharged(self, beyond: float = 0.0) -> Iterator[None]:
        """Do not charge a step that cannot be left out for its time `beyond` these seconds."""
        stopwatch = Stopwatch()
        yield
        self.seconds += max(stopwatch.elapsed - beyond, 0.0)
