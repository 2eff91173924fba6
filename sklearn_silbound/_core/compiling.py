"""What happens while Numba compiles or loads a kernel: the clock stands still, and a fork waits.

Numba holds a lock then. A child that was forked meanwhile would inherit the lock without the thread
that is to release it, and hang at its first new kernel. Numba's event API announces each use of
its lock, so we hold one of our own around it, and a fork waits for that one.
"""

import os
import threading

from numba.core import event

from .budget import pause_clock, resume_clock


class _Watcher(event.Listener):
    def __init__(self) -> None:
        self.lock = threading.RLock()
        #: Kernels compile the kernels that they call, so each thread counts how deep it is.
        self.thread = threading.local()

    def on_start(self, _: event.Event) -> None:
        depth = getattr(self.thread, "depth", 0)
        if depth == 0:
            self.lock.acquire()
            pause_clock()
        self.thread.depth = depth + 1

    def on_end(self, _: event.Event) -> None:
        depth = getattr(self.thread, "depth", 0)
        if depth == 0:  # It began before we were imported.
            return
        self.thread.depth = depth - 1
        if depth == 1:
            resume_clock()
            self.lock.release()


def watch_compiler() -> None:
    """Start to listen. `jit` does this once, before any kernel exists."""
    watcher = _Watcher()
    event.register("numba:compiler_lock", watcher)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=watcher.lock.acquire,
            after_in_parent=watcher.lock.release,
            after_in_child=watcher.lock.release,
        )
