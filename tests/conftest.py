import os
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import settings
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.preprocessing import StandardScaler

from sklearn_silbound._bounds import ceilings as _cache
from sklearn_silbound._core.thresholds import THRESHOLDS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """The test processes fill the cores, so they start with one thread each.

    Tests of threads set the limits that they need.
    """
    if config.getoption("numprocesses", None):
        os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(autouse=True)
def empty_cache():
    _cache.clear_cache()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def iris():
    return load_iris().data


@pytest.fixture
def wine():
    return StandardScaler().fit_transform(load_wine().data)


@pytest.fixture
def blobs():
    return make_blobs(90, 4, centers=3, cluster_std=0.6, random_state=1)


@pytest.fixture
def always_parallel(monkeypatch):
    """Send even tiny jobs to the threads."""
    monkeypatch.setattr("sklearn_silbound._core.engine.workers._INLINE_SECONDS", 0)


@pytest.fixture(scope="module")
def sort_free():
    """Search even short rows for their ceilings. The oracles sort them."""
    with patch.object(THRESHOLDS, "sort_free", 0):
        yield


@pytest.fixture(scope="module")
def triangle():
    """Score even a few rows from each pair once. Other modules leave them to whole rows."""
    with patch.multiple(THRESHOLDS, triangle=0, triangle_per_cluster=0):
        yield


@pytest.fixture
def ceiling_sweeps(monkeypatch):
    """A list that grows by one for each sweep that computes ceilings."""
    calls, sweep = [], _cache.sweep_chunks
    monkeypatch.setattr(_cache, "sweep_chunks", lambda *a: calls.append(1) or sweep(*a))
    return calls
