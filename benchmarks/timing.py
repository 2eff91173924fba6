"""Clocks and memory gauges."""

import os
import platform
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from sklearn_silbound._bounds.ceilings import clear_cache

Call = Callable[[], Any]


def seconds(call: Call) -> float:
    """Time one call, with no ceiling cached."""
    clear_cache()
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def best_times(calls: list[Call], rounds: int, patience: float = 0.4) -> list[float]:
    """Return each call's best time. Calls take turns, so that a noisy spell hits them all."""
    best = [float("inf")] * len(calls)
    for _ in range(rounds):
        for place, call in enumerate(calls):
            time.sleep(0.1)  # BLAS and OpenMP threads spin for a while after the last call.
            spent = 0.0
            while spent < patience:
                taken = seconds(call)
                best[place], spent = min(best[place], taken), spent + taken
    return best


def peak_megabytes(call: Call) -> float:
    """Return the most memory that Python, NumPy and Numba held for a call."""
    tracemalloc.start()
    seconds(call)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def in_new_process(arguments: list[str], **environment: str) -> list[float]:
    """Run Python, and return the numbers that it prints."""
    output = subprocess.check_output([sys.executable, *arguments], env=os.environ | environment)
    return [float(word) for word in output.split()]


def describe_machine() -> str:
    """Name the cores and the versions."""
    packages = ", ".join(f"{name} {version(name)}" for name in ("scikit-learn", "numpy", "numba"))
    cores = f"{os.cpu_count()} {platform.machine()} cores"
    return f"{cores}, Python {platform.python_version()}, {packages}"
