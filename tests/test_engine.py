"""Backends, interruption, cores and memory."""

import os
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster, get_task_stream
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info, threadpool_limits

import sklearn_silbound as sb
from sklearn_silbound._core.blas import product
from sklearn_silbound._core.distances import prepare
from sklearn_silbound._core.engine import memory
from sklearn_silbound._core.engine.workers import get_workers
from sklearn_silbound._core.threads import blas_guard
from sklearn_silbound._core.validation import Data, Weights


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def everything(X, y, **settings):
    return [
        *sb.silhouette_samples(X, y, **settings),
        *sb.silhouette_bound_samples(X, **settings),
        sb.silhouette_bound(X, max_clusters=4, **settings),
        sb.silhouette_score(X, y, metric="cosine", **settings),
        sb.silhouette_score(X, y, metric="cityblock", **settings),
        sb.estimate_silhouette(X, y, sample_size=99, random_state=0, **settings).ratio.value,
    ]


@pytest.fixture(autouse=True)
def two_blas_threads():
    """Under OMP_NUM_THREADS=1, a limit that was never lifted would look like one that was."""
    with threadpool_limits(2, user_api="blas"):
        assert set(blas_threads()) == {2}
        yield


@pytest.fixture
def data():
    return make_blobs(2000, 80, centers=4, random_state=0)


@pytest.fixture
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster) as client:
        yield client


def test_loky(data):
    with joblib.parallel_config(backend="loky", n_jobs=2):
        found = everything(*data)
    assert_allclose(found, everything(*data), rtol=0, atol=1e-12)


def test_dask_shares_the_work_and_gets_the_data_once(client, data):
    with joblib.parallel_config(backend="dask"):
        found = everything(*data)
        with get_task_stream(client) as stream:
            sb.silhouette_samples(*data)
    assert_allclose(found, everything(*data), rtol=0, atol=1e-12)
    assert len({task["worker"] for task in stream.data}) == 2
    assert not [s for task in stream.data for s in task["startstops"] if s["action"] == "transfer"]
    assert sum(task["nbytes"] for task in stream.data) < 20 * len(data[0])


def test_dask_survives_the_loss_of_a_worker(client, tmp_path):
    X, marker = np.arange(60.0)[:, None] ** 2, tmp_path / "killed"

    def metric(x, y):
        if x[0] == 30**2 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return abs(x[0] - y[0])

    with joblib.parallel_config(backend="dask"):
        found = sb.silhouette_bound_samples(X, metric=metric)
    assert marker.exists()
    assert_allclose(found, sb.silhouette_bound_samples(X), rtol=0, atol=1e-12)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_leaves_nothing_behind(rng, n_jobs):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    X = rng.random((400_000, 12))  # Minutes of work, if the signal were lost.
    sb.silhouette_bound(X[:99])
    threads, blas = set(threading.enumerate()), blas_threads()
    timer = threading.Timer(0.7, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        sb.silhouette_bound(X, n_jobs=n_jobs, verbose=True)
    timer.join()
    assert set(threading.enumerate()) <= threads
    assert blas_threads() == blas


def test_calls_from_many_threads_are_right_and_restore_blas(data):
    blas, expected = blas_threads(), everything(*data)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda n_jobs: everything(*data, n_jobs=n_jobs), [-1, 2, None, -1]):
            assert_allclose(found, expected, rtol=0, atol=1e-12)
    assert blas_threads() == blas


@pytest.mark.usefixtures("always_parallel")
def test_concurrent_calls_share_the_cores():
    running, peaks = [], []

    def metric(x, y):
        running.append(1)
        peaks.append(len(running))
        time.sleep(0.001)
        return running.pop()

    with ThreadPoolExecutor(3) as pool:
        list(
            pool.map(
                lambda X: sb.silhouette_bound(X, metric=metric, n_jobs=-1), np.ones((3, 12, 1))
            )
        )
    # The first call may take every core. The others then run in their own thread alone.
    assert min(2, joblib.cpu_count()) <= max(peaks) <= joblib.cpu_count() + 2


def test_a_parallel_search_leaves_each_worker_its_share(monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    cores = joblib.cpu_count()
    for outer, most in ((1, cores), (2, max(1, cores // 2))):
        [inner] = joblib.Parallel(outer, backend="loky")([joblib.delayed(get_workers)(-1)])
        assert inner.n_jobs == most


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


def test_it_works_where_no_cache_can_be_written(tmp_path):
    script = (
        "import sys, sklearn_silbound as sb;"
        "score = sb.silhouette_score([[0], [1], [5]], [0, 0, 1]);"
        "print(round(score, 4), 'matplotlib' in sys.modules)"
    )
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
    }
    output = subprocess.check_output([sys.executable, "-c", script], env=os.environ | nowhere)
    assert output.split() == [b"0.5167", b"False"]


def test_a_parallel_search_with_parallel_scorers_finishes_on_few_dask_threads(data):
    settings = {"host": "127.0.0.1", "dashboard_address": None}
    scorer, grid = sb.SilhouetteScorer(n_jobs=-1), {"n_clusters": range(2, 8)}
    search = GridSearchCV(
        KMeans(n_init=3, random_state=0), grid, scoring=scorer, cv=sb.WholeData(), n_jobs=-1
    )
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **settings) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        assert search.fit(data[0]).best_params_ == {"n_clusters": 4}


def test_dask_survives_the_loss_of_the_last_copy_of_the_data(client, tmp_path):
    X = np.arange(60.0)[:, None] ** 2

    def metric(x, y):
        marker = tmp_path / str(os.getpid())
        if x[0] >= 30**2 and len(list(tmp_path.iterdir())) < 2:  # Both first workers die.
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return abs(x[0] - y[0])

    with joblib.parallel_config(backend="dask"):
        found = sb.silhouette_bound_samples(X, metric=metric)
    assert len(list(tmp_path.iterdir())) == 2
    assert_allclose(found, sb.silhouette_bound_samples(X), rtol=0, atol=1e-12)


def test_a_child_that_is_forked_during_a_call_can_make_its_own():
    script = """
import os, threading, numpy as np, sklearn_silbound as sb
from threadpoolctl import threadpool_info, threadpool_limits
threadpool_limits(2, user_api="blas")
X, before = np.random.default_rng(0).random((3000, 20)), threadpool_info()
def work():
    return [sb.SilhouetteBound(n_jobs=2).fit(X + i).upper_bound_ for i in range(5)]
expected, stop = work(), threading.Event()
def keep_busy():
    while not stop.is_set():
        sb.SilhouetteBound(n_jobs=2).fit(np.random.default_rng().random((3000, 20)))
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


def test_ctrl_c_stops_a_slow_metric_at_its_next_call():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    calls = []

    def metric(x, y):
        if x[0]:  # The first row is computed before the threads start.
            calls.append(1)
            time.sleep(0.02)
        if len(calls) == 5:
            signal.raise_signal(signal.SIGINT)
        return 1.0

    with pytest.raises(KeyboardInterrupt):
        sb.silhouette_bound(np.arange(500)[:, None], metric=metric, n_jobs=2)
    assert len(calls) < 100


def test_limits_that_overlap_leave_blas_as_it_was():
    before, first, second = blas_threads(), blas_guard(), blas_guard()
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert set(blas_threads()) == {1}
    second.__exit__(None, None, None)
    assert blas_threads() == before


def test_a_call_beside_other_threads_does_not_touch_the_limit():
    before = blas_threads()

    def inside_a_call():
        with blas_guard():
            return blas_threads()

    with ThreadPoolExecutor(1) as other:
        assert other.submit(inside_a_call).result() == before
        assert inside_a_call() == before


@pytest.mark.parametrize("scores_in_thread", [True, False])
def test_fits_in_another_thread_find_blas_as_it_was(rng, scores_in_thread):
    X, labels, before = rng.random((4000, 32)), np.arange(4000) % 3, blas_threads()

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


@pytest.mark.parametrize("shape", [(70, 300, 40), (3, 5000, 30), (200, 9, 700), (5, 4, 200_000)])
def test_a_product_of_tiles_is_the_whole_product(rng, shape):
    height, width, n_features = shape
    left, right = rng.random((height, n_features)), rng.random((width, n_features))
    buffer = np.zeros((height, width + 3))
    product(left, right, buffer[:, :width])
    assert_allclose(buffer[:, :width], left @ right.T, rtol=1e-12)
    assert not buffer[:, width:].any()


def test_available_memory_respects_a_container(monkeypatch, tmp_path):
    limit = tmp_path / "memory.max"
    monkeypatch.setattr(memory, "_LIMIT_FILES", [limit, tmp_path / "absent"])
    limit.write_text("max\n")
    assert memory.available_memory() > 10**7
    limit.write_text(f"{psutil.Process().memory_info().rss + 10**6}\n")
    assert memory.available_memory() < 10**7
