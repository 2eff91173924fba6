"""How a worker thread learns that its call was given up, as on Ctrl-C."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_given_up: ContextVar[threading.Event | None] = ContextVar("given_up", default=None)


@contextmanager
def stoppable(given_up: threading.Event) -> Iterator[None]:
    """Make this thread's checkpoints raise once the event is set."""
    token = _given_up.set(given_up)
    try:
        yield
    finally:
        _given_up.reset(token)


def checkpoint() -> None:
    """Raise if the call that this thread works for was given up."""
    given_up = _given_up.get()
    if given_up is not None and given_up.is_set():
        raise InterruptedError
