"""Who runs the tasks of a call, within the cores and the memory that it may use."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import joblib
import sklearn
from joblib.parallel import get_active_backend

from ..threads import blas_guard, blas_threads
from .backends import Task, in_processes, in_threads

#: Larger blocks are no faster, whatever `working_memory` allows.
_MOST_MEMORY = 256 * 2**20
#: Starting threads takes too much of a shorter job.
_INLINE_SECONDS = 0.003


@dataclass(frozen=True)
class Workers:
    """Who does the work of one call."""

    n_jobs: int
    #: Whether the workers share this process's memory.
    local: bool
    #: The bytes that all workers together may hold in blocks.
    memory: float
    verbose: bool
    #: Whether the caller named no number of jobs, which leaves BLAS's threads free to use.
    default: bool = False

    @property
    def share(self) -> int:
        """The bytes for one worker."""
        return int(min(self.memory, _MOST_MEMORY) / self.n_jobs)

    @property
    def quiet(self) -> "Workers":
        return replace(self, verbose=False)

    @property
    def here(self) -> "Workers":
        """The workers for tasks that must share this process's memory."""
        return self if self.local else replace(self, n_jobs=1, local=True)

    def fit(self, seconds: float, least_bytes: int, uses_blas: bool = False) -> "Workers":
        """Settle the threads for a job this long, and this hungry for memory.

        By default, matrix products get the threads that BLAS would take. They are our own, which
        unlike BLAS's do not spin while they wait.
        """
        if not self.local:
            return self
        if seconds < _INLINE_SECONDS:
            return self if self.n_jobs == 1 else replace(self, n_jobs=1)
        wanted = blas_threads() if self.default and uses_blas else self.n_jobs
        return replace(self, n_jobs=max(1, min(wanted, int(self.memory // least_bytes))))

    def run(
        self,
        task: Task,
        job: Any,
        chunks: Sequence[Any],
        collect: Callable[[Any, Any], None],
        uses_blas: bool = False,
    ) -> None:
        """Call collect(chunk, task(job, chunk)) for each chunk, in order."""
        if self.n_jobs == 1:
            results = (task(job, chunk) for chunk in chunks)
        else:
            results = (in_threads if self.local else in_processes)(task, job, chunks, self.n_jobs)
        with blas_guard() if uses_blas else nullcontext():
            try:
                for chunk, result in zip(progress(chunks, self.verbose), results, strict=True):
                    collect(chunk, result)
            except BaseException as error:
                results.throw(error)  # Stops the workers, then raises the error again.

    def map(self, task: Task, job: Any, chunks: Sequence[Any], uses_blas: bool = False) -> list:
        """Return task(job, chunk) for each chunk."""
        results: list[Any] = []
        self.run(task, job, chunks, lambda _, result: results.append(result), uses_blas)
        return results


def get_workers(n_jobs: Any, verbose: Any = False, working_memory: float | None = None) -> Workers:
    """Resolve a call's settings against joblib's and scikit-learn's configuration."""
    if not (n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs != 0)):
        raise ValueError(f"n_jobs must be None or an integer other than 0, got {n_jobs!r}.")
    backend, _ = get_active_backend(prefer="threads")
    local = getattr(backend, "supports_sharedmem", False)
    count = int(joblib.effective_n_jobs(n_jobs))
    if local and backend.nesting_level:
        # Inside a parallel search, joblib has limited BLAS to this worker's share of the cores.
        count = min(count, blas_threads())
    if working_memory is None:
        working_memory = sklearn.get_config()["working_memory"]
    return Workers(
        count, local, working_memory * 2**20, bool(verbose), n_jobs is None and count == 1
    )


def progress(steps: Iterable[Any], verbose: bool, name: str = "Silhouette") -> Any:
    """Iterate over steps of about equal length, under a bar if `verbose`."""
    return _bar(name, iterable=steps) if verbose else steps


@contextmanager
def progress_bar(name: str, verbose: bool) -> Iterator[Callable[[str], None]]:
    """Yield a function that counts a step of open-ended work, and shows a text if `verbose`."""
    if not verbose:
        yield lambda text: None
        return
    with _bar(name) as bar:
        yield lambda text: (bar.set_postfix_str(text, refresh=False), bar.update())[0]


def _bar(name: str, **settings: Any) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):
        monitor_interval = 0  # The monitor is a thread that would outlive the call.

    return Bar(desc=name, unit="step", smoothing=0, **settings)
