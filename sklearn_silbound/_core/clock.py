"""The one module that reads the clock. Nothing is planned from it: it only stops loops.

The clock stands still while Numba compiles or loads a kernel, so that a first call does as much
work in its `max_time` as a later one.
"""

import math
import time

from numba.core import event

_compiling = event.TimingListener()
event.register("numba:compiler_lock", _compiling)


def now() -> float:
    """Return the seconds since some fixed moment, without those of the compiler."""
    return time.perf_counter() - (_compiling.duration if _compiling.done else 0.0)


class Deadline:
    """The end of a call's `max_time`."""

    def __init__(self, seconds: float = math.inf) -> None:
        self.seconds = seconds
        self.start = now()
        #: Whether it has cut any work short.
        self.was_hit = False

    def has_passed(self) -> bool:
        """Tell whether the time is up. Ask only where there is work left to skip."""
        self.was_hit = self.was_hit or now() - self.start >= self.seconds
        return self.was_hit
