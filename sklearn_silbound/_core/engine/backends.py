"""Tasks on threads, and on joblib's other backends."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any

import joblib
from joblib.parallel import get_active_backend

from ..stopping import checkpoint, given_up
from ..threads import claim_cores

#: Takes what all tasks share, and one chunk.
Task = Callable[[Any, Any], Any]

#: How long a call that is given up waits for its threads to reach a checkpoint.
_PATIENCE = 0.5
_GLANCE = 0.05
_MOST_RESENDS = 3


def in_threads(task: Task, job: Any, chunks: Sequence[Any], n_jobs: int) -> Generator:
    """Yield the results in order. Closing the generator stops the threads.

    joblib's own threads are polled every 10 ms, which is longer than many calls take.
    """
    stop, threads = threading.Event(), []

    def start_thread() -> None:
        threads.append(threading.current_thread())
        given_up.set(stop)

    def run_one(chunk: Any) -> Any:
        checkpoint()
        return task(job, chunk)

    with claim_cores(n_jobs) as count:
        # concurrent.futures would refuse the calls of a thread that outlives the main one.
        pool = ThreadPool(count, start_thread)
        try:
            results = deque(pool.apply_async(run_one, (chunk,)) for chunk in chunks)
            while results:
                results[0].wait(_GLANCE)  # An endless wait would miss a Ctrl-C in another thread.
                if results[0].ready():
                    yield results.popleft().get()
        finally:
            stop.set()
            pool.terminate()
            deadline = time.monotonic() + _PATIENCE
            for thread in threads:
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
