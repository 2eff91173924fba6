"""Run tasks through joblib, within the cores and the memory that a call may use."""

import os
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral
from typing import Any

import joblib
import sklearn
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

#: A task calls this between blocks. It raises once the call has been given up.
Checkpoint = Callable[[], None]
Task = Callable[[Any, Any, Checkpoint], Any]

#: Larger blocks are no faster, whatever `working_memory` allows.
_MOST_MEMORY = 256 * 2**20
#: joblib polls for results every 10 ms, so threads cannot speed up a shorter job.
_INLINE_SECONDS = 0.025


@dataclass(frozen=True)
class Workers:
    """Who does the work of one call."""

    n_jobs: int
    #: Whether the workers share this process's memory.
    local: bool
    #: The bytes that all workers together may hold in blocks.
    memory: float
    verbose: bool

    @property
    def share(self) -> int:
        """The bytes for one worker."""
        return int(min(self.memory, _MOST_MEMORY) / self.n_jobs)

    def fit(self, seconds: float, least_bytes: int) -> "Workers":
        """Drop the threads that a job this short, or this hungry for memory, cannot use."""
        if not self.local:
            return self
        most = 1 if seconds < _INLINE_SECONDS else max(1, int(self.memory // least_bytes))
        return replace(self, n_jobs=min(self.n_jobs, most))

    def run(
        self,
        task: Task,
        job: Any,
        chunks: Sequence[Any],
        collect: Callable[[Any, Any], None],
        uses_blas: bool = False,
    ) -> None:
        """Call collect(chunk, task(job, chunk, checkpoint)) for each chunk, in order."""
        if self.n_jobs == 1:
            results = (task(job, chunk, _carry_on) for chunk in chunks)
        else:
            results = (self._in_threads if self.local else self._in_processes)(task, job, chunks)
        with _blas.shared_by(self.n_jobs) if uses_blas and self.local else nullcontext():
            try:
                for chunk, result in zip(progress(chunks, self.verbose), results, strict=True):
                    collect(chunk, result)
            except BaseException as error:
                results.throw(error)  # Stops the workers, then raises the error again.

    def _in_threads(self, task: Task, job: Any, chunks: Sequence[Any]) -> Generator:
        given_up, threads = threading.Event(), set()

        def checkpoint() -> None:
            if given_up.is_set():
                raise InterruptedError

        def run_one(chunk: Any) -> Any:
            threads.add(threading.current_thread())
            with _cores():
                checkpoint()
                return task(job, chunk, checkpoint)

        # scikit-learn's Parallel resets the process's warning filters in each thread, which is
        # not safe. Tasks read no configuration, so joblib's own serves.
        parallel = joblib.Parallel(self.n_jobs, prefer="threads", return_as="generator")
        try:
            yield from parallel(joblib.delayed(run_one)(chunk) for chunk in chunks)
        finally:
            given_up.set()
            for thread in threads - {threading.current_thread()}:
                thread.join(timeout=5)  # joblib does not wait for them.

    def _in_processes(self, task: Task, job: Any, chunks: Sequence[Any]) -> Generator:
        backend, _ = get_active_backend()
        if hasattr(backend, "client"):
            # joblib would scatter the job to one dask worker, and lose it with that worker.
            [job] = backend.client.scatter([job], broadcast=True, hash=False)
        return_as = "generator" if backend.supports_return_generator else "list"
        parallel = joblib.Parallel(self.n_jobs, batch_size=1, return_as=return_as)
        yield from parallel(joblib.delayed(task)(job, chunk, _carry_on) for chunk in chunks)


def get_workers(n_jobs: Any, verbose: Any = False, working_memory: float | None = None) -> Workers:
    """Resolve a call's settings against joblib's and scikit-learn's configuration."""
    if not (n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs != 0)):
        raise ValueError(f"n_jobs must be None or an integer other than 0, got {n_jobs!r}.")
    backend, _ = get_active_backend(prefer="threads")
    local = getattr(backend, "supports_sharedmem", False)
    count = int(joblib.effective_n_jobs(n_jobs))
    if local and backend.nesting_level:
        # Inside a parallel search, where joblib puts a worker's share of the cores here.
        count = min(count, int(os.environ.get("OMP_NUM_THREADS", "1").partition(",")[0] or 1))
    if working_memory is None:
        working_memory = sklearn.get_config()["working_memory"]
    return Workers(count, local, working_memory * 2**20, bool(verbose))


def progress(steps: Sequence[Any], verbose: bool, name: str = "Silhouette") -> Any:
    """Iterate over steps of about equal length, under a bar if `verbose`."""
    if not verbose:
        return steps
    from tqdm import tqdm

    class Bar(tqdm):
        monitor_interval = 0  # The monitor is a thread that would outlive the call.

    return Bar(steps, desc=name, unit="step", smoothing=0)


def _carry_on() -> None:
    """The checkpoint of a task that is stopped from outside."""


@cache
def _cores() -> threading.Semaphore:
    """One seat for each core, for which the threads of all concurrent calls queue."""
    return threading.Semaphore(joblib.cpu_count())


class _Blas:
    """Holds BLAS to one thread while several of our threads use it.

    The users are counted, since two overlapping limits would restore each other's values.
    """

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._limit: Any = None

    @contextmanager
    def shared_by(self, threads: int) -> Iterator[None]:
        try:
            with self._lock:
                self._users += threads
                if self._users > 1 and self._limit is None:
                    self._limit = _thread_pools().limit(limits=1)
            yield
        finally:
            with self._lock:
                self._users -= threads
                if self._users == 0 and self._limit is not None:
                    self._limit.restore_original_limits()
                    self._limit = None


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


_blas = _Blas()
