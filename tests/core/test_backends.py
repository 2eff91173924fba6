"""joblib's backends and settings govern the chunks."""

import os
import signal
import threading

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream
from entry_points import everything
from joblib.parallel import ThreadingBackend
from numpy.testing import assert_allclose
from sklearn import config_context, get_config
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits

import sklearn_silbound as sb
from sklearn_silbound._core.engine.workers import get_workers

needs_kill = pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")


@pytest.fixture
def data():
    return make_blobs(2000, 80, centers=4, random_state=0)


class Counting(ThreadingBackend):
    """Counts the results that pass through it."""

    results = 0

    def batch_completed(self, batch_size, duration):
        self.results += batch_size


def threads_of_tasks(n_jobs=None):
    workers = get_workers(n_jobs).for_job(seconds=1, least_bytes=1, threaded=True)
    return set(workers.map(lambda *_: threading.get_ident(), None, range(50), uses_blas=True))


@pytest.mark.parametrize("n", [40, 2000])
@pytest.mark.parametrize(("configured", "passed"), [(2, None), (None, 2)])
def test_a_thread_backend_gets_the_chunks(data, n, configured, passed):
    X, labels = (part[:n] for part in data)
    backend = Counting()
    with joblib.parallel_config(backend=backend, n_jobs=configured):
        found = sb.silhouette_samples(X, labels, n_jobs=passed)
    assert backend.results >= 2
    assert_allclose(found, sb.silhouette_samples(X, labels), rtol=0, atol=1e-12)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_joblib_prints_its_progress_when_asked(data, capsys, n_jobs):
    with joblib.parallel_config(verbose=50):
        sb.silhouette_score(*data, n_jobs=n_jobs)
    assert "Done" in "".join(capsys.readouterr())


@pytest.mark.parametrize("settings", [{"n_jobs": 1}, {"backend": "sequential"}])
def test_one_job_is_the_calling_thread(settings):
    with threadpool_limits(2, user_api="blas"):
        assert threading.get_ident() not in threads_of_tasks() or joblib.cpu_count() == 1
        with joblib.parallel_config(**settings):
            assert threads_of_tasks() == {threading.get_ident()}


def test_a_count_of_jobs_is_taken_at_its_word():
    count = joblib.cpu_count() + 1
    barrier = threading.Barrier(count, timeout=60)
    workers = get_workers(count).for_job(seconds=1, least_bytes=1)
    assert sorted(workers.map(lambda *_: barrier.wait(), None, range(count))) == [*range(count)]


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_an_error_in_a_task_reaches_the_caller(n_jobs):
    with threadpool_limits(2, user_api="blas"), pytest.raises(ZeroDivisionError):
        get_workers(n_jobs).for_job(1, 1, threaded=True).map(lambda _, x: 1 / x, None, range(-5, 5))


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_tasks_see_the_callers_scikit_learn_settings(backend):
    with joblib.parallel_config(backend=backend, n_jobs=2), config_context(working_memory=7):
        seen = get_workers(None).map(lambda *_: get_config()["working_memory"], None, range(4))
    assert seen == [7] * 4


@pytest.fixture
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster) as client:
        yield client


def test_loky(data):
    with joblib.parallel_config(backend="loky", n_jobs=2):
        found = everything(*data)
    assert_allclose(found, everything(*data), rtol=0, atol=1e-12)


def test_dask_shares_the_work(client, data):
    with joblib.parallel_config(backend="dask"):
        found = everything(*data)
        with get_task_stream(client) as stream:
            sb.silhouette_samples(*data)
    assert_allclose(found, everything(*data), rtol=0, atol=1e-12)
    assert len({task["worker"] for task in stream.data}) == 2
    assert not [s for task in stream.data for s in task["startstops"] if s["action"] == "transfer"]
    # The results are sums for each cluster. A row of distances alone has 16,000 bytes.
    assert sum(task["nbytes"] for task in stream.data) < 100 * len(data[0])


@needs_kill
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


@needs_kill
def test_dask_survives_the_loss_of_all_first_workers(client, tmp_path):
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
