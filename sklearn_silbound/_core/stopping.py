"""How a worker thread learns that its call was given up, as on Ctrl-C."""

import threading
from contextvars import ContextVar

#: Set by the engine in each of its threads.
given_up: ContextVar[threading.Event | None] = ContextVar("given_up", default=None)


def checkpoint() -> None:
    """Raise if the call that this thread works for was given up."""
    event = given_up.get()
    if event is not None and event.is_set():
        raise InterruptedError
