"""Kernels come from Numba's cache, unless any source that is compiled into them has changed."""

import errno
import gc
import importlib
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from numba.core import event

import sklearn_silbound
from sklearn_silbound._core.engine.workers import progress
from sklearn_silbound._core.jit import WhileCompiling, uncached_kernel

SOURCES = {
    "numbers": "FACTOR = 2",
    "records": "from typing import NamedTuple\nclass Pair(NamedTuple):\n    first: int",
    "helpers": "from .jit import helper\n@helper\ndef offset():\n    return 10",
    "kernels": """
from .helpers import offset
from .jit import kernel
from .numbers import FACTOR
from .records import Pair

@kernel
def compute(pair):
    return FACTOR * pair[0] + offset()

def run():
    print(compute(Pair(1)), len(compute.stats.cache_hits))
""",
}


@pytest.fixture
def package(tmp_path):
    """A package of one kernel, which uses a constant, a record and a helper of other files."""
    folder = tmp_path / "sample"
    folder.mkdir()
    shutil.copy(Path(sklearn_silbound.__file__).parent / "_core" / "jit.py", folder)
    for name, source in SOURCES.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def run(package):
    """Return the kernel's result in a new process, and whether it came from the cache."""
    command = [sys.executable, "-B", "-c", "from sample.kernels import run; run()"]
    return [int(word) for word in subprocess.check_output(command, cwd=package.parent).split()]


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_an_upgrade_leaves_no_old_kernel_running(package):
    assert [run(package), run(package)] == [[12, 0], [12, 1]]
    edit(package / "numbers.py", "2", "3")
    assert run(package) == [13, 0]
    edit(package / "helpers.py", "10", "20")
    assert run(package) == [23, 0]
    for name in "records", "kernels":
        edit(package / f"{name}.py", "Pair", "Renamed")
    assert run(package) == [23, 0]


def test_a_kernel_is_named_after_the_lanes_that_it_uses(monkeypatch):
    from sklearn_silbound._core import jit, lanes

    def digest():
        jit._digest_of.cache_clear()
        return jit._digest_of("sklearn_silbound._core.distances.direct")

    before = digest()
    monkeypatch.setattr(lanes.__loader__, "get_data", lambda path: b"other lanes")
    assert digest() != before
    jit._digest_of.cache_clear()


def test_kernels_work_where_no_folder_is_writable(package, monkeypatch, capsys):
    def refuse(*args, **kwargs):
        raise OSError(errno.EROFS, "read-only")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    monkeypatch.syspath_prepend(package.parent)
    importlib.import_module("sample.kernels").run()
    assert capsys.readouterr().out.split() == ["12", "0"]
    assert not list(package.rglob("*.nbi"))


def new_kernel():
    def double(x):
        return 2 * x

    double.__module__ = "sklearn_silbound"
    return uncached_kernel(double)


def test_a_bar_says_when_one_of_our_kernels_compiles(capsys):
    ours = new_kernel()
    for kernel, says_so in (ours, True), (ours, False), (numba.njit(lambda x: 2 * x), False):
        assert [kernel(step) for step in progress([1, 2], verbose=True)] == [2, 4]
        printed = capsys.readouterr().err
        assert ("compiling" in printed) == says_so
        assert "compiling" not in printed.split("\r")[-1]


@pytest.mark.parametrize("is_enabled", [True, False])
def test_the_garbage_collector_pauses_for_the_compiler_and_is_left_as_it_was(is_enabled):
    seen = []
    (gc.enable if is_enabled else gc.disable)()
    try:
        with event.install_listener("numba:compile", WhileCompiling(gc.isenabled, seen.append)):
            new_kernel()(1)
        assert (seen, gc.isenabled()) == ([False], is_enabled)
    finally:
        gc.enable()


def test_a_function_without_a_module_still_compiles():
    names = {}
    exec("def double(x): return 2 * x", names)
    names["double"].__module__ = None
    assert numba.njit(names["double"])(2) == 4
