"""Who runs the chunks of a call, within the cores and the memory that it may use.

A call with `n_jobs`, or inside `joblib.parallel_config`, hands its chunks to joblib. A default call
runs them itself. It takes one thread, or as many as BLAS would take where other libraries use BLAS.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import joblib
import sklearn
from joblib.parallel import ParallelBackendBase, get_active_backend

from ..threads import blas_guard, blas_threads, claim_cores
from .backends import Results, Task, on_joblib_processes, on_joblib_threads, on_own_threads
from .progress import progress

_MEBIBYTE = 2**20
#: Larger blocks are no faster, whatever `working_memory` allows.
_MOST_MEMORY = 256 * _MEBIBYTE
#: Starting threads takes too much of a job that is shorter than this.
_INLINE_SECONDS = 0.005


@dataclass(frozen=True)
class Workers:
    """Who does the work of one call. `get_workers` makes them."""

    n_jobs: int
    #: Whether the workers share this process's memory.
    local: bool
    #: The bytes that all workers together may hold in blocks.
    memory: float
    verbose: bool = False
    #: The caller's `n_jobs`, or that of joblib's configuration. None leaves the number to us.
    requested: int | None = 1
    through_joblib: bool = False
    #: Whether the caller named a backend, which then gets the chunks of even a short job.
    named_backend: bool = False

    @property
    def share(self) -> int:
        """The bytes for one worker."""
        return int(min(self.memory, _MOST_MEMORY) / self.n_jobs)

    @property
    def quiet(self) -> "Workers":
        """The same workers without a progress bar."""
        return replace(self, verbose=False)

    @property
    def serial(self) -> "Workers":
        """The calling thread alone, for the work inside a task."""
        return Workers(n_jobs=1, local=True, memory=self.memory)

    @property
    def here(self) -> "Workers":
        """The workers for tasks that must share this process's memory."""
        return self if self.local else replace(self.serial, verbose=self.verbose)

    def for_job(self, seconds: float, least_bytes: int, threaded: bool = False) -> "Workers":
        """Settle the number of threads for a job this long, of which each needs this memory.

        A `threaded` job gets several threads even in a default call.
        """
        if not self.local:
            return self
        if seconds < _INLINE_SECONDS and not self.named_backend:
            wanted = 1
        elif self.requested is None and threaded:
            # Our threads take the place of BLAS's, which spin while they wait for each other.
            wanted = blas_threads()
        else:
            wanted = self.n_jobs
        n_jobs = max(1, min(wanted, int(self.memory // least_bytes)))
        return self if n_jobs == self.n_jobs else replace(self, n_jobs=n_jobs)

    def run(
        self,
        task: Task,
        job: Any,
        chunks: Sequence[Any],
        collect: Callable[[Any, Any], None],
        uses_blas: bool = False,
    ) -> None:
        """Call collect(chunk, task(job, chunk)) for each chunk.

        The results are collected in order, so that no sum depends on which worker was faster.
        """
        with ExitStack() as stack:
            if uses_blas:
                stack.enter_context(blas_guard())
            results = stack.enter_context(closing(self._results(task, job, chunks)))
            finished: dict[int, Any] = {}
            for position, chunk in enumerate(progress(chunks, self.verbose)):
                while position not in finished:
                    finished.update([next(results)])
                collect(chunk, finished.pop(position))
            next(results, None)  # Lets the workers end in good order.

    def map(self, task: Task, job: Any, chunks: Sequence[Any], uses_blas: bool = False) -> list:
        """Return task(job, chunk) for each chunk."""
        results: list[Any] = []
        self.run(task, job, chunks, lambda _, result: results.append(result), uses_blas)
        return results

    def _results(self, task: Task, job: Any, chunks: Sequence[Any]) -> Results:
        if not self.local:
            yield from on_joblib_processes(task, job, chunks, self.n_jobs)
        elif self.n_jobs == 1 and not self.through_joblib:
            for position, chunk in enumerate(chunks):
                yield position, task(job, chunk)
        else:
            # "All cores" means those that other calls leave free. A count is taken at its word.
            exactly = self.requested is not None and self.requested > 0
            on_threads = on_joblib_threads if self.through_joblib else on_own_threads
            with claim_cores(self.n_jobs, exactly) as n_threads:
                yield from on_threads(task, job, chunks, n_threads)


def get_workers(n_jobs: Any, verbose: Any = False, working_memory: float | None = None) -> Workers:
    """Resolve a call's settings against joblib's and scikit-learn's configuration."""
    if not (n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs != 0)):
        raise ValueError(f"n_jobs must be None or an integer other than 0, got {n_jobs!r}.")
    if working_memory is None:
        working_memory = sklearn.get_config()["working_memory"]
    memory = working_memory * _MEBIBYTE
    settings = _joblib_settings()
    if n_jobs is None and not settings:
        return Workers(1, local=True, memory=memory, verbose=bool(verbose), requested=None)

    # Our kernels release the GIL, so threads are best unless the caller prefers otherwise.
    backend, _ = get_active_backend(prefer=settings.get("prefer", "threads"))
    local = getattr(backend, "supports_sharedmem", False)
    requested = settings.get("n_jobs") if n_jobs is None else int(n_jobs)
    if local and backend.effective_n_jobs(2) == 1:  # The sequential backend.
        requested = 1
    count = backend.effective_n_jobs(backend.default_n_jobs if requested is None else requested)
    is_nested = local and bool(backend.nesting_level)
    if is_nested:
        # Inside a parallel search, joblib has limited BLAS to this worker's share of the cores.
        count = min(count, blas_threads())
    return Workers(
        n_jobs=int(count),
        local=local,
        memory=memory,
        verbose=bool(verbose),
        requested=requested,
        through_joblib=True,
        named_backend="backend" in settings and not is_nested,
    )


def _joblib_settings() -> dict[str, Any]:
    """Return what an enclosing `parallel_config` has set. The rest holds placeholders or None."""
    with joblib.parallel_config() as settings:
        return {
            name: value
            for name, value in settings.items()
            if isinstance(value, Integral | str | ParallelBackendBase)
        }
