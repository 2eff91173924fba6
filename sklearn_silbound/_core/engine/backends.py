"""Running one task on many chunks: on threads of our own, or through joblib.

Each function here yields (position, result) as the chunks finish, in any order. Closing it stops
the work that is left.
"""

import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import joblib
import sklearn
from joblib.parallel import get_active_backend

from ..stopping import checkpoint, stoppable

#: Takes what all tasks share, and one chunk.
Task = Callable[[Any, Any], Any]
Results = Generator[tuple[int, Any], None, None]

#: The longest single wait, in seconds. An endless one would miss a Ctrl-C sent to another thread.
_WAIT = 0.05
#: The seconds that a call which is given up waits for each thread to reach a checkpoint.
_PATIENCE = 0.5
#: How often the data is sent to a dask cluster again, after the loss of its last copy.
_MOST_RESENDS = 3


@dataclass(eq=False)  # dask hashes it.
class _Call:
    """A task that runs under its caller's scikit-learn settings, wherever it is sent."""

    task: Task
    settings: dict[str, Any] = field(default_factory=sklearn.get_config)

    def __call__(self, job: Any, position: int, chunk: Any) -> tuple[int, Any]:
        if sklearn.get_config() == self.settings:  # As usual. Setting them holds the GIL longer.
            return position, self.task(job, chunk)
        with sklearn.config_context(**self.settings):
            return position, self.task(job, chunk)


@contextmanager
def _stopped_on_error(task: Task) -> Iterator[Task]:
    """Yield the task in a form that ends at its next checkpoint if the block is left early."""
    given_up = threading.Event()
    caller = threading.current_thread()
    threads = set()

    def watched(job: Any, chunk: Any) -> Any:
        thread = threading.current_thread()
        if thread is caller:  # joblib runs a single job in the calling thread.
            return task(job, chunk)
        threads.add(thread)
        with stoppable(given_up):
            checkpoint()
            return task(job, chunk)

    try:
        yield watched
    except BaseException:
        given_up.set()
        for thread in list(threads):
            thread.join(_PATIENCE)
        raise


def on_own_threads(task: Task, job: Any, chunks: Sequence[Any], n_threads: int) -> Results:
    """Run a default call's chunks, and leave the process as it was.

    joblib and multiprocessing's ThreadPool fix the process's start method and need semaphores.
    concurrent.futures refuses the calls of a thread that outlives the main one.
    """
    waiting = deque(enumerate(chunks))
    outcomes: queue.SimpleQueue = queue.SimpleQueue()

    def work(call: _Call) -> None:
        while True:
            try:
                position, chunk = waiting.popleft()
            except IndexError:
                return
            try:
                outcomes.put(call(job, position, chunk))
            except BaseException as error:
                outcomes.put(error)
                return

    with _stopped_on_error(task) as watched:
        threads = [
            threading.Thread(target=work, args=[_Call(watched)], daemon=True)
            for _ in range(n_threads)
        ]
        for thread in threads:
            thread.start()
        for _ in chunks:
            yield _next_outcome(outcomes)
        for thread in threads:
            thread.join()


def _next_outcome(outcomes: queue.SimpleQueue) -> tuple[int, Any]:
    while True:
        checkpoint()
        try:
            outcome = outcomes.get(timeout=_WAIT)
        except queue.Empty:
            continue
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome


def on_joblib_threads(task: Task, job: Any, chunks: Sequence[Any], n_jobs: int) -> Results:
    """Run the chunks on the active joblib backend, which shares this process's memory."""
    with _stopped_on_error(task) as watched:
        yield from _through_joblib(watched, job, dict(enumerate(chunks)), n_jobs, "threads")


def on_joblib_processes(task: Task, job: Any, chunks: Sequence[Any], n_jobs: int) -> Results:
    """Run the chunks on the active joblib backend, which sends them to other processes."""
    left = dict(enumerate(chunks))
    backend, _ = get_active_backend()
    client: Any = getattr(backend, "client", None)
    if type(client).__module__.partition(".")[0] != "distributed":
        yield from _through_joblib(task, job, left, n_jobs, "processes")
        return
    # dask gets the data once, and not with each chunk. It drops its spare copies, and cannot make
    # the last one again when that worker is lost. The chunks that are left then get a new copy.
    for resends in range(_MOST_RESENDS + 1):
        [copy] = client.scatter([job], broadcast=True, hash=False)
        try:
            with closing(_through_joblib(task, copy, dict(left), n_jobs, "processes")) as results:
                for position, result in results:
                    del left[position]
                    yield position, result
            return
        except Exception:
            if copy.status == "finished" or resends == _MOST_RESENDS:
                raise


class _SignallingParallel(joblib.Parallel):
    """Says when a result is ready, so that the caller need not ask for one before.

    joblib sleeps 10 ms whenever it is asked too early, which is longer than many calls take.
    """

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.ready = threading.Semaphore(0)

    def print_progress(self) -> None:
        """joblib calls this each time that it has stored a result."""
        super().print_progress()
        self.ready.release()


def _through_joblib(
    task: Task, job: Any, chunks: dict[int, Any], n_jobs: int, prefer: str
) -> Results:
    backend, _ = get_active_backend(prefer=prefer)
    streams = backend.supports_return_generator
    parallel = _SignallingParallel(
        n_jobs,
        prefer=prefer,
        batch_size=1,
        pre_dispatch="all",
        return_as="generator_unordered" if streams else "list",
    )
    call = joblib.delayed(_Call(task))
    results = parallel([call(job, position, chunk) for position, chunk in chunks.items()])
    if not streams:
        yield from results
        return
    try:
        signals_owed = 0
        for _ in chunks:
            # A failed task gives no signal, so after a while joblib is asked anyway. Beside such a
            # long task its 10 ms are little. A single job runs only once it is asked for.
            signals_owed += 1
            while n_jobs > 1 and signals_owed and parallel.ready.acquire(timeout=4 * _WAIT):
                signals_owed -= 1
            yield next(results)
        next(results, None)  # Lets joblib close its pool.
    finally:
        # joblib cancels what is left on an error. Merely closing its generator would also warn.
        with suppress(InterruptedError):
            results.throw(InterruptedError)
