"""A distance matrix is refused only if it cannot fit, beside what its clusterer takes."""

import tracemalloc

import hdbscan
import numpy as np
import psutil
import pytest
from genieclust import Genie
from kmedoids import KMedoids
from scipy.spatial.distance import cdist
from sklearn.cluster import HDBSCAN, AgglomerativeClustering

import sklearn_silbound as sb
from sklearn_silbound._adapters import inputs
from sklearn_silbound._adapters.labels import fit_labels
from sklearn_silbound._core.engine import memory

AVERAGE = AgglomerativeClustering(metric="precomputed", linkage="average")


@pytest.fixture
def cgroups(monkeypatch, tmp_path):
    """Return a function that writes files into a mock of the cgroup hierarchies."""
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(memory, "_HIERARCHIES", tmp_path)

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    return write


def test_without_cgroups_the_machine_is_the_limit(cgroups):
    assert 10**7 < memory.available_memory() <= psutil.virtual_memory().total


def test_the_tightest_group_above_the_process_counts(cgroups):
    cgroups({"membership": "0::/jobs/17"})
    cgroups({"jobs/17/memory.max": "max", "jobs/memory.max": 9000, "jobs/memory.current": 2000})
    assert memory.available_memory() == 7000
    cgroups({"jobs/17/memory.max": 5000, "jobs/17/memory.current": 1000})
    assert memory.available_memory() == 4000


def test_the_pages_of_a_memory_map_are_not_in_use(cgroups):
    cgroups({"membership": "0::/", "memory.max": 9000, "memory.current": 8000})
    cgroups({"memory.stat": "anon 1000\nactive_file 3000\ninactive_file 4000"})
    assert memory.available_memory() == 8000


def test_a_container_of_version_1_sees_its_group_at_the_top(cgroups):
    cgroups({"membership": "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n0::/"})
    cgroups({"memory/memory.limit_in_bytes": 9000, "memory/memory.usage_in_bytes": 5000})
    cgroups({"memory/memory.stat": "inactive_file 1\ntotal_inactive_file 2000"})
    assert memory.available_memory() == 6000


@pytest.mark.filterwarnings("ignore:.*force_all_finite")
@pytest.mark.parametrize(
    "clusterer",
    [
        AVERAGE,
        HDBSCAN(metric="precomputed"),
        hdbscan.HDBSCAN(metric="precomputed"),
        Genie(metric="precomputed"),
    ],
    ids=lambda clusterer: type(clusterer).__module__,
)
def test_no_fit_is_charged_more_than_it_takes(clusterer, rng):
    X = rng.normal(size=(400, 2))
    matrix = cdist(X, X)
    tracemalloc.start()
    fit_labels(clusterer, matrix)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0 < inputs._matrices_in_fit(clusterer) <= peak / matrix.nbytes


def test_only_what_cannot_fit_is_refused(monkeypatch, iris):
    matrix = cdist(iris, iris)
    monkeypatch.setattr(inputs, "available_memory", lambda: 2 * matrix.nbytes)
    assert sb.compare_clusterings(iris, {"run": KMedoids(2, random_state=0)}).best.asw > 0.6
    assert sb.compare_clusterings(matrix, {"run": AVERAGE}, metric="precomputed").best.asw > 0.6
    with pytest.raises(ValueError, match=r"AgglomerativeClustering .* needs"):
        sb.compare_clusterings(iris, {"first": KMedoids(2), "second": AVERAGE})
    with pytest.raises(ValueError, match=r"AgglomerativeClustering .* needs"):
        sb.assess_clustering(iris, AVERAGE)
    with pytest.raises(ValueError, match=r"HDBSCAN .* needs"):
        sb.compare_clusterings(matrix, {"run": HDBSCAN(metric="precomputed")}, metric="precomputed")
    with pytest.raises(ValueError, match=r"KMedoids .* needs"):
        sb.compare_clusterings(np.vstack([iris, iris]), {"run": KMedoids(2)})
