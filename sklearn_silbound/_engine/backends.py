"""Tasks on joblib's threads, and on its other backends."""

import threading
import time
from collections.abc import Callable, Generator, Sequence
from typing import Any

import joblib
from joblib.parallel import get_active_backend

from .._base.stopping import checkpoint, given_up
from .._base.threads import claim_cores

#: Takes what all tasks share, and one chunk.
Task = Callable[[Any, Any], Any]

#: How long a call that is given up waits for its threads to reach a checkpoint.
_PATIENCE = 0.5
_MOST_RESENDS = 3


def in_threads(task: Task, job: Any, chunks: Sequence[Any], n_jobs: int) -> Generator:
    """Yield the results in order. Closing the generator stops the threads."""
    stop, threads = threading.Event(), set()

    def run_one(chunk: Any) -> Any:
        threads.add(threading.current_thread())
        token = given_up.set(stop)
        try:
            checkpoint()
            return task(job, chunk)
        finally:
            given_up.reset(token)

    with claim_cores(n_jobs) as count:
        # scikit-learn's Parallel resets the process's warning filters in each thread, which is
        # not safe. Tasks read no configuration, so joblib's own serves.
        parallel = joblib.Parallel(count, require="sharedmem", return_as="generator")
        try:
            yield from parallel(joblib.delayed(run_one)(chunk) for chunk in chunks)
        finally:
            stop.set()
            deadline = time.monotonic() + _PATIENCE
            for thread in threads - {threading.current_thread()}:  # joblib does not wait for them.
                thread.join(max(deadline - time.monotonic(), 0))


def in_processes(task: Task, job: Any, chunks: Sequence[Any], n_jobs: int) -> Generator:
    """Yield the results in order, from the active backend."""
    backend, _ = get_active_backend()
    return_as = "generator" if backend.supports_return_generator else "list"

    def run(shared: Any) -> Any:
        parallel = joblib.Parallel(n_jobs, batch_size=1, return_as=return_as)
        return parallel(joblib.delayed(task)(shared, chunk) for chunk in chunks)

    if not hasattr(backend, "client"):
        yield from run(job)
        return
    # dask drops the spare copies of scattered data, and cannot make the last one again when its
    # worker is lost. The tasks that are left then run on a new copy.
    for resends in range(_MOST_RESENDS + 1):
        [copy] = backend.client.scatter([job], broadcast=True, hash=False)
        try:
            for result in run(copy):
                chunks = chunks[1:]
                yield result
            return
        except Exception:
            if copy.status == "finished" or resends == _MOST_RESENDS:
                raise
