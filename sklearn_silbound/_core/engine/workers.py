"""Who runs the chunks of a call, within the cores and the memory that it may use.

A call with `n_jobs`, or inside `joblib.parallel_config`, hands its chunks to joblib. A default call
takes one thread, or as many as BLAS would take where other libraries use BLAS. A short job stays in
the calling thread.
"""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any

import joblib
import sklearn
from joblib.parallel import ParallelBackendBase, get_active_backend
from numba.core import event

from ..jit import WhileCompiling
from ..threads import blas_threads, single_blas

#: Takes what all chunks share, and one chunk.
Task = Callable[[Any, Any], Any]

MEBIBYTE = 2**20
#: Larger blocks are no faster, whatever `working_memory` allows.
_MOST_MEMORY = 256 * MEBIBYTE
#: Starting threads takes too much of a job that is shorter than this.
_INLINE_SECONDS = 0.005
#: joblib's caller sleeps 10 ms whenever it waits, which adds a quarter to a shorter job than this.
_JOBLIB_SECONDS = 0.2


@dataclass(frozen=True)
class Workers:
    """Who does the work of one call. `get_workers` makes them."""

    n_jobs: int
    #: Whether the workers share this process's memory.
    local: bool
    #: The bytes that all workers together may hold in blocks.
    memory: float
    verbose: bool = False
    #: The threads of a job that takes the place of BLAS, if the caller left their number to us.
    default_threads: int | None = None
    through_joblib: bool = False
    #: Whether the caller named a backend, which then gets the chunks of even a short job.
    named_backend: bool = False
    #: Whether a `parallel_config` has set anything, which then governs short jobs too.
    is_configured: bool = False

    @property
    def share(self) -> int:
        """The bytes for one worker."""
        return int(min(self.memory, _MOST_MEMORY) / self.n_jobs)

    @property
    def quiet(self) -> Workers:
        """The same workers without a progress bar."""
        return replace(self, verbose=False)

    @property
    def serial(self) -> Workers:
        """The calling thread alone, for the work inside a task."""
        return Workers(n_jobs=1, local=True, memory=self.memory)

    @property
    def here(self) -> Workers:
        """The workers for tasks that must share this process's memory."""
        return self if self.local else replace(self.serial, verbose=self.verbose)

    def for_job(self, seconds: float, least_bytes: int, threaded: bool = False) -> Workers:
        """Settle the number of threads for a job this long, of which each needs this memory.

        A `threaded` job gets several threads even in a default call.
        """
        if not self.local:
            return self
        wanted = self.n_jobs
        if seconds < _INLINE_SECONDS and not self.named_backend:
            wanted = 1
        elif threaded and self.default_threads:
            wanted = self.default_threads
        n_jobs = max(1, min(wanted, int(self.memory // least_bytes)))
        through_joblib = self.through_joblib and (self.is_configured or seconds >= _JOBLIB_SECONDS)
        if (n_jobs, through_joblib) == (self.n_jobs, self.through_joblib):
            return self
        return replace(self, n_jobs=n_jobs, through_joblib=through_joblib)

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
        results = self._results(partial(task, job), chunks)
        with single_blas() if uses_blas else nullcontext(), closing(results):
            for chunk, result in zip(progress(chunks, self.verbose), results, strict=True):
                collect(chunk, result)

    def map(self, task: Task, job: Any, chunks: Sequence[Any], uses_blas: bool = False) -> list:
        """Return task(job, chunk) for each chunk."""
        results: list[Any] = []
        self.run(task, job, chunks, lambda _, result: results.append(result), uses_blas)
        return results

    def _results(self, task: Callable[[Any], Any], chunks: Sequence[Any]) -> Generator:
        if self.n_jobs == 1 and not self.through_joblib:
            yield from map(task, chunks)
            return
        task = partial(_with_config, sklearn.get_config(), task)
        if not self.through_joblib:
            # joblib's threads would fix the process's start method for multiprocessing.
            with ThreadPoolExecutor(self.n_jobs) as threads:
                yield from threads.map(task, chunks)
            return
        prefer = "threads" if self.local else "processes"
        streams = get_active_backend(prefer=prefer)[0].supports_return_generator
        parallel = joblib.Parallel(
            self.n_jobs,
            prefer=prefer,
            batch_size=1,
            pre_dispatch="all",
            return_as="generator" if streams else "list",
        )
        yield from parallel(map(joblib.delayed(task), chunks))


def _with_config(config: dict[str, Any], task: Callable[[Any], Any], chunk: Any) -> Any:
    """Run a task under its caller's scikit-learn settings.

    `sklearn.utils.parallel` also resets the filters of warnings, which all threads share.
    """
    with sklearn.config_context(**config):
        return task(chunk)


def get_workers(n_jobs: Any, verbose: Any = False, working_memory: float | None = None) -> Workers:
    """Resolve a call's settings against joblib's and scikit-learn's configuration."""
    if not (n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs != 0)):
        raise ValueError(f"n_jobs must be None or an integer other than 0, got {n_jobs!r}.")
    if working_memory is None:
        working_memory = sklearn.get_config()["working_memory"]
    memory = working_memory * MEBIBYTE
    settings = _joblib_settings()
    requested = settings.get("n_jobs") if n_jobs is None else int(n_jobs)
    # Calls in other threads, as in a server, are taken to share the cores among themselves.
    is_main = threading.current_thread() is threading.main_thread()
    default_threads = blas_threads() if requested is None and is_main else None
    if n_jobs is None and not settings:
        return Workers(1, True, memory, bool(verbose), default_threads)

    # Our kernels release the GIL, so threads are best unless the caller prefers otherwise.
    backend, _ = get_active_backend(prefer=settings.get("prefer", "threads"))
    local = getattr(backend, "supports_sharedmem", False)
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
        default_threads=default_threads,
        through_joblib=True,
        is_configured=bool(settings),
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


def progress(steps: Iterable[Any], verbose: bool, name: str = "Silhouette") -> Any:
    """Iterate over steps of about equal length, under a bar if `verbose`."""

    def under_bar() -> Iterator[Any]:
        with _bar(name, iterable=steps) as bar:
            yield from bar

    return under_bar() if verbose else steps


@contextmanager
def progress_bar(name: str, verbose: bool) -> Iterator[Callable[[str], None]]:
    """Yield a function that counts a step of open-ended work, and shows a text if `verbose`."""
    if not verbose:
        yield lambda text: None
        return
    with _bar(name) as bar:

        def show(text: str) -> None:
            bar.set_postfix_str(text, refresh=False)
            bar.update()

        yield show


@contextmanager
def _bar(name: str, **settings: Any) -> Iterator[Any]:
    from tqdm import tqdm  # Only here, so that quiet calls do not pay for the import.

    class Bar(tqdm):
        monitor_interval = 0  # The monitor is a thread that would outlive the call.

    def announce() -> str:
        before = bar.desc
        bar.set_description_str(f"{name} (compiling, which only a first call does)")
        return before

    bar = Bar(desc=name, unit="step", smoothing=0, **settings)
    notice = WhileCompiling(announce, bar.set_description_str)
    with bar, event.install_listener("numba:compile", notice):
        yield bar
