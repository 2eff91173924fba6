"""The time budget, on a clock that the tests move by hand."""

import math

import numba
import pytest
from numba.core import event

from sklearn_silbound._core import budget as module
from sklearn_silbound._core.budget import Budget


@pytest.fixture
def clock(monkeypatch):
    now = [100.0]
    monkeypatch.setattr("time.perf_counter", lambda: now[0])
    monkeypatch.setattr(module, "_pauses", module._Pauses())
    return now


def test_shares_come_from_what_is_left(clock):
    budget = Budget(10)
    clock[0] += 2
    assert (budget.left, budget.share(0.25).left, budget.saving(3).left) == (8, 2, 5)
    assert budget.allows(7)
    assert not budget.allows(9)
    clock[0] += 9
    assert budget.over
    assert budget.share(0.5).over


def test_no_limit_and_no_time():
    assert Budget().share(0.1).saving(5).left == math.inf
    assert Budget(0).over


def test_a_step_that_cannot_be_left_out_is_charged_in_part(clock):
    budget = Budget(10)
    with budget.uncharged(beyond=1):
        clock[0] += 30
    assert budget.left == 9


def test_compiling_is_not_charged(clock):
    class SlowCompiler(event.Listener):
        def on_start(self, _):
            clock[0] += 60

        def on_end(self, _):
            pass

    budget = Budget(10)
    with event.install_listener("numba:compile", SlowCompiler()):
        numba.njit(lambda x: x + 1)(1)
    clock[0] += 1
    assert clock[0] > 160
    assert budget.left == 9
