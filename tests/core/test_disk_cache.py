"""Kernels work whatever state Numba's cache is in."""

import errno
import runpy

import pytest

SOURCE = """
from sklearn_silbound._core.jit import kernel

@kernel
def double(x):
    return 2 * x
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Call a kernel as a new process would, and tell whether it came from the cache."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "kernels.py").write_text(SOURCE)

    def run():
        double = runpy.run_path(str(tmp_path / "kernels.py"), run_name="builtins")["double"]
        assert double(21) == 42
        return bool(double.stats.cache_hits)

    return run


def refuse(code):
    def fail(*args, **kwargs):
        raise OSError(code, "refused")

    return fail


def test_a_read_only_cache_is_read(run, monkeypatch):
    assert not run()
    monkeypatch.setattr("tempfile.TemporaryFile", refuse(errno.EROFS))
    assert run()


def test_no_writable_folder(run, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", refuse(errno.EROFS))
    assert [run(), run()] == [False, False]


def test_a_full_disk(run, monkeypatch):
    with monkeypatch.context() as full:
        full.setattr("os.replace", refuse(errno.ENOSPC))
        assert not run()
    assert [run(), run()] == [False, True]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 20])
def test_a_file_that_was_cut_short_is_replaced(run, tmp_path, suffix, kept):
    run()
    [file] = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:kept])
    assert [run(), run()] == [False, True]
