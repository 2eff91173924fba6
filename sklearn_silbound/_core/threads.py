"""What the calls of one process share: BLAS's thread limit and the cores.

This is the one place that sets a thread limit. Its lock guards a few counters, and is never held
while work runs.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

import joblib
from threadpoolctl import ThreadpoolController

count_cores = cache(joblib.cpu_count)


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _libraries() -> list:
    return _controller().select(user_api="blas").lib_controllers


def single_openmp() -> AbstractContextManager:
    """Hold OpenMP to one thread, for small fits. Its limit belongs to the calling thread alone."""
    return _controller().select(user_api="openmp").limit(limits=1)


class _Usage:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        #: The calls inside `blas_guard`, and those of them that want one thread.
        self.guards = self.limits = 0
        #: Each library's threads before the first of those calls.
        self.original: list[int] = []
        self.busy_cores = 0

    def set_blas(self) -> None:
        for library, threads in zip(_libraries(), self.original, strict=False):
            if threads > 1:  # A 1 may be the passing limit of other code, which will lift it.
                # threadpoolctl 3.8 ignores all but the thread that last set OpenBLAS's limit, until
                # that is cleared. Our last call out may be in another thread than the first in.
                clear = getattr(library, "clear_controlling_thread", lambda force: None)
                clear(force=True)
                library.set_num_threads(1 if self.limits else threads)
                clear(force=True)


_usage = _Usage()


@contextmanager
def blas_guard(single: bool = True) -> Iterator[None]:
    """Hold BLAS to one thread if `single`, and leave it as it was once the last call is out.

    BLAS's threads spin while they wait for each other, which on a busy machine makes small
    products many times slower. Calls are counted, since limits that overlap would restore each
    other's values. That goes for the limits inside other people's fits too.
    """
    usage, libraries = _usage, _libraries()
    with usage.lock:
        if not usage.guards:
            usage.original = [library.num_threads for library in libraries]
        usage.guards, usage.limits = usage.guards + 1, usage.limits + single
    try:
        with usage.lock:
            usage.set_blas()
        yield
    finally:
        with usage.lock:
            usage.guards, usage.limits = usage.guards - 1, usage.limits - single
            usage.set_blas()


def blas_threads() -> int:
    """Return the threads that BLAS is allowed, by OMP_NUM_THREADS, threadpoolctl or joblib."""
    libraries = _libraries()
    with _usage.lock:
        allowed = _usage.original if _usage.guards else [lib.num_threads for lib in libraries]
    return min(allowed, default=count_cores())


@contextmanager
def claim_cores(wanted: int, exactly: bool) -> Iterator[int]:
    """Yield how many threads to run: `exactly` those wanted, or as many as cores are free."""
    usage, cores = _usage, count_cores()
    with usage.lock:
        granted = wanted if exactly else max(1, min(wanted, cores - usage.busy_cores))
        usage.busy_cores += granted
    try:
        yield granted
    finally:
        with usage.lock:
            usage.busy_cores -= granted


def _reset_in_child() -> None:
    """The threads that were in a call do not exist after a fork."""
    global _usage
    inherited, _usage = _usage, _Usage()
    if inherited.guards:
        _usage.original = inherited.original
        _usage.set_blas()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_in_child)
