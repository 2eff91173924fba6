"""Interruption, cores, BLAS and memory."""

import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from entry_points import everything
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_info, threadpool_limits

import sklearn_silbound as sb
from sklearn_silbound._core.distances import Distances, prepare
from sklearn_silbound._core.distances.direct import Direct
from sklearn_silbound._core.engine.sweep import tile_shape
from sklearn_silbound._core.engine.workers import get_workers
from sklearn_silbound._core.threads import single_blas
from sklearn_silbound._core.validation import Data, Weights

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
needs_signals = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


@pytest.fixture(autouse=True)
def two_blas_threads():
    """Under OMP_NUM_THREADS=1, a limit that was never lifted would look like one that was."""
    with threadpool_limits(2, user_api="blas"):
        assert set(blas_threads()) == {2}
        yield


@pytest.fixture
def data():
    return make_blobs(2000, 80, centers=4, random_state=0)


@needs_signals
@pytest.mark.parametrize("n_jobs", [None, 1, 2])
def test_ctrl_c_leaves_nothing_behind(rng, n_jobs):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    X = rng.random((400_000, 40))  # Minutes of work, if the signal were lost.
    sb.silhouette_bound(X[:99])
    threads, blas = set(threading.enumerate()), blas_threads()
    timer = threading.Timer(0.7, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        sb.silhouette_bound(X, n_jobs=n_jobs, verbose=True)
    timer.join()
    assert blas_threads() == blas
    for thread in set(threading.enumerate()) - threads:
        thread.join(60)  # It ends with its chunk.
        assert not thread.is_alive()


def test_calls_from_many_threads_are_right_and_restore_blas(data):
    blas, expected = blas_threads(), everything(*data)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda n_jobs: everything(*data, n_jobs=n_jobs), [-1, 2, None, -1]):
            assert_allclose(found, expected, rtol=0, atol=1e-12)
    assert blas_threads() == blas


def test_a_parallel_search_leaves_each_worker_its_share(monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    cores = joblib.cpu_count()
    for outer, most in ((1, cores), (2, max(1, cores // 2))):
        [inner] = joblib.Parallel(outer, backend="loky")([joblib.delayed(get_workers)(-1)])
        assert inner.n_jobs == most


def test_a_tile_of_very_wide_rows_is_narrow_enough_for_ctrl_c():
    def width_for(n_features):
        distances = Distances.of(np.zeros((5000, 1)), Direct("canberra", n_features))
        return tile_shape(distances, get_workers(1))[1]

    assert 4 * width_for(50_000) < width_for(50)


def test_the_job_count_follows_joblibs_configuration():
    with joblib.parallel_config(n_jobs=2):
        assert get_workers(None).n_jobs == 2
    assert get_workers(None).n_jobs == 1


def test_the_bar_shows_the_time_left(capsys, blobs):
    sb.SilhouetteBound().fit(blobs[0])
    assert not capsys.readouterr().err
    sb.SilhouetteBound(verbose=True).fit(blobs[0])
    assert "<00:00" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_all_workers_together_respect_working_memory(rng, kind):
    X, labels = rng.random((12_000, 10)), rng.integers(1500, size=12_000)
    if kind == "sparse":
        X = sparse.random_array((12_000, 3000), density=0.001, format="csr", random_state=0)
    for call in (
        lambda: sb.silhouette_bound(X, n_jobs=2),
        lambda: sb.silhouette_bound(X, max_clusters=9, n_jobs=2),
        lambda: sb.silhouette_score(X, labels, n_jobs=2),
        lambda: sb.silhouette_score(X, labels % 500, metric="cosine", n_jobs=2),
        lambda: sb.silhouette_score(X, labels % 100, metric="cityblock", n_jobs=2),
        lambda: sb.estimate_silhouette(X, labels, n_jobs=2),
    ):
        with config_context(working_memory=2):
            call()
            tracemalloc.start()
            call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < (2 + 7) * 2**20  # 7 MiB for the copies of X and the results that wait


def test_too_many_points_are_refused():
    X = np.arange(10_000_001, dtype=np.float32)[:, None]
    for call in (sb.silhouette_bound, sb.SilhouetteBound().fit):
        with pytest.raises(ValueError, match="estimate_silhouette"):
            call(X)
    with pytest.raises(ValueError, match="estimate_silhouette"):
        sb.silhouette_score(X, np.arange(len(X)) % 2)


@pytest.mark.skipif(os.name != "posix", reason="needs sparse files")
def test_a_memory_map_past_two_to_the_31_entries(tmp_path):
    n = 46_400  # The file is sparse: only the rows that are written take up space.
    matrix = np.memmap(tmp_path / "D", np.float32, "w+", shape=(n, n))
    matrix[-3:] = np.arange(n)
    found = np.empty((2, n))
    distances = prepare(Data(matrix, "precomputed", {}, Weights(n)))
    distances.fill(np.array([n - 2, n - 1]), 0, found)
    assert distances.scale.to_data_units(found)[:, -3:].tolist() == [
        [n - 3, 0, n - 1],
        [n - 3, n - 2, 0],
    ]


@pytest.mark.parametrize("d", [3, 40])
def test_a_default_call_leaves_the_process_as_it_found_it(d):
    script = f"""
import multiprocessing, multiprocessing.synchronize, sys, threading
import numpy as np, sklearn_silbound as sb
from threadpoolctl import threadpool_limits
def no_semaphores(*args, **kwargs):
    raise OSError(38, "Function not implemented")
multiprocessing.synchronize.SemLock.__init__ = no_semaphores
threadpool_limits(2, user_api="blas")
started = set()
threading.setprofile(lambda *_: started.add(threading.get_ident()))
sb.silhouette_score(np.random.default_rng(0).random((6000, {d})), np.arange(6000) % 3)
multiprocessing.set_start_method("spawn")
print(len(started), threading.active_count(), "matplotlib" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], timeout=120).split()
    assert output == [b"%d" % min(joblib.cpu_count(), 2), b"1", b"False"]


@needs_fork
def test_a_child_that_is_forked_during_a_call_can_make_its_own():
    script = """
import os, threading, numpy as np, sklearn_silbound as sb
from threadpoolctl import threadpool_info, threadpool_limits
threadpool_limits(2, user_api="blas")
X, before = np.random.default_rng(0).random((3000, 40)), threadpool_info()
def work():
    return [sb.SilhouetteBound(n_jobs=2).fit(X + i).upper_bound_ for i in range(5)]
expected, stop = work(), threading.Event()
def keep_busy():
    while not stop.is_set():
        sb.SilhouetteBound(n_jobs=2).fit(np.random.default_rng().random((3000, 40)))
threading.Thread(target=keep_busy).start()
for _ in range(4):
    stop.wait(0.05)
    if not os.fork():
        os._exit(0 if threadpool_info() == before and np.allclose(work(), expected) else 1)
    print(os.wait()[1])
stop.set()
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], timeout=120).split() == [b"0"] * 4
    )


def test_a_call_beside_other_threads_does_not_touch_the_limit():
    before = blas_threads()

    def inside_a_call():
        with single_blas():
            return blas_threads()

    with ThreadPoolExecutor(1) as other:
        assert other.submit(inside_a_call).result() == before
        assert inside_a_call() == before


@pytest.mark.parametrize("scores_in_thread", [True, False])
def test_fits_in_another_thread_find_blas_as_it_was(rng, scores_in_thread):
    X, labels, before = rng.random((4000, 40)), np.arange(4000) % 3, blas_threads()

    def score():
        return [sb.silhouette_score(X, labels) for _ in range(4)]

    def fit():
        return [KMeans(8, n_init=1, random_state=0).fit(X) for _ in range(4)]

    here, there = (fit, score) if scores_in_thread else (score, fit)
    with ThreadPoolExecutor(1) as other:
        running = other.submit(there)
        here()
        running.result()
    assert blas_threads() == before
