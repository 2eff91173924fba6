"""The deadline, on a clock that the tests move by hand."""

import numba
import pytest
from numba.core import event

from sklearn_silbound._core import clock as module
from sklearn_silbound._core.clock import Deadline


@pytest.fixture
def clock(monkeypatch):
    now = [100.0]
    monkeypatch.setattr("time.perf_counter", lambda: now[0])
    return now


def test_a_deadline_remembers_that_it_stopped_something(clock):
    deadline = Deadline(10)
    clock[0] += 9
    assert not deadline.has_passed()
    clock[0] += 2
    assert not deadline.was_hit
    assert deadline.has_passed()
    assert deadline.was_hit
    assert Deadline(0).has_passed()
    assert not Deadline().has_passed()


def test_compiling_is_not_charged(clock, monkeypatch):
    class SlowCompiler(event.Listener):
        def on_start(self, _):
            clock[0] += 60

        def on_end(self, _):
            pass

    monkeypatch.setattr("numba.core.event.timer", lambda: clock[0])
    monkeypatch.setattr(module, "_compiling", event.TimingListener())
    deadline = Deadline(10)
    with (
        event.install_listener("numba:compiler_lock", module._compiling),
        event.install_listener("numba:compile", SlowCompiler()),
    ):
        numba.njit(lambda x: x + 1)(1)
    assert clock[0] >= 160
    assert not deadline.has_passed()
