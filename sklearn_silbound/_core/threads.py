"""What the calls of one process share: BLAS's thread limit and the cores.

BLAS's threads spin while they wait for each other, which on a busy machine makes small products
many times slower. So we run products on threads of our own, and hold BLAS to one meanwhile.

That limit belongs to the whole process, and scikit-learn sets it too. A fit in another thread would
note our limit as the original, and put it back for good after we have lifted it. So the limit is
set only while no other thread is at work. This is the one module that sets it.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

import joblib
from threadpoolctl import ThreadpoolController

count_cores = cache(joblib.cpu_count)
#: The thread that looks after joblib's idle processes. It runs nobody's code.
_LOKY_THREAD = "ExecutorManagerThread"


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _libraries() -> list:
    return _controller().select(user_api="blas").lib_controllers


class _Usage:
    """Counters of the running calls. The lock is never held while work runs."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        #: The calls inside `blas_guard`, and those of them that hold BLAS to one thread.
        self.guards = 0
        self.limits = 0
        #: Each library's threads before the first of those calls.
        self.original: list[int] = []
        self.busy_cores = 0

    def set_blas(self) -> None:
        for library, original in zip(_libraries(), self.original, strict=False):
            if original == 1:  # It may be the passing limit of other code, which will lift it.
                continue
            # From version 3.8, threadpoolctl ignores all but the thread that last set OpenBLAS's
            # limit, until that is cleared. Our last call out need not be the first one in.
            clear = getattr(library, "clear_controlling_thread", lambda force: None)
            clear(force=True)
            library.set_num_threads(1 if self.limits else original)
            clear(force=True)


_usage = _Usage()


def _is_alone() -> bool:
    """Tell whether this is the main thread, beside none but daemons such as a notebook's."""
    this = threading.current_thread()
    if this is not threading.main_thread():
        return False
    others = (thread for thread in threading.enumerate() if thread is not this)
    return all(thread.daemon or thread.name == _LOKY_THREAD for thread in others)


@contextmanager
def blas_guard(single: bool = True) -> Iterator[None]:
    """Hold BLAS to one thread where that is safe, and leave it as it was after the last call.

    Without `single`, it only does the latter. That is for other people's fits, whose own limits
    restore each other's values where they overlap.
    """
    if single and not _is_alone():
        yield
        return
    usage = _usage
    libraries = _libraries()
    with usage.lock:
        if not usage.guards:
            usage.original = [library.num_threads for library in libraries]
        usage.guards += 1
        usage.limits += single
    try:
        if single:
            with usage.lock:
                usage.set_blas()
        yield
    finally:
        with usage.lock:
            usage.guards -= 1
            usage.limits -= single
            usage.set_blas()


def blas_is_serial() -> bool:
    """Tell whether BLAS has one thread just now."""
    return _usage.limits > 0 or all(library.num_threads == 1 for library in _libraries())


def blas_threads() -> int:
    """Return the threads that BLAS is allowed, by OMP_NUM_THREADS, threadpoolctl or joblib."""
    libraries = _libraries()
    with _usage.lock:
        allowed = _usage.original if _usage.guards else [lib.num_threads for lib in libraries]
    return min(allowed, default=count_cores())


def single_openmp() -> AbstractContextManager:
    """Hold OpenMP to one thread, for small fits. Its limit belongs to the calling thread alone."""
    return _controller().select(user_api="openmp").limit(limits=1)


@contextmanager
def claim_cores(wanted: int, exactly: bool) -> Iterator[int]:
    """Yield how many threads to run: `exactly` those wanted, or as many as cores are free."""
    usage = _usage
    cores = count_cores()
    with usage.lock:
        free = max(cores - usage.busy_cores, 1)
        granted = wanted if exactly else min(wanted, free)
        usage.busy_cores += granted
    try:
        yield granted
    finally:
        with usage.lock:
            usage.busy_cores -= granted


def _reset_in_child() -> None:
    """Forget the running calls, whose threads do not exist after a fork."""
    global _usage
    inherited = _usage
    _usage = _Usage()
    if inherited.guards:
        _usage.original = inherited.original
        _usage.set_blas()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_in_child)
