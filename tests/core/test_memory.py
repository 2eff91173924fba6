"""A distance matrix is refused only if it cannot fit, beside what its clusterer takes."""

import tracemalloc

import numpy as np
import pytest
from kmedoids import KMedoids
from scipy.spatial.distance import cdist
from sklearn.cluster import HDBSCAN, AgglomerativeClustering

import sklearn_silbound as sb
from sklearn_silbound._adapters import inputs
from sklearn_silbound._adapters.labels import fit_labels

AVERAGE = AgglomerativeClustering(metric="precomputed", linkage="average")


@pytest.mark.parametrize(
    ("package", "name", "params"),
    [
        ("sklearn.cluster", "AgglomerativeClustering", {"linkage": "average"}),
        ("sklearn.cluster", "HDBSCAN", {}),
        ("hdbscan", "HDBSCAN", {}),
        ("genieclust", "Genie", {}),
    ],
)
def test_no_fit_is_charged_more_than_it_takes(package, name, params, rng):
    clusterer = getattr(pytest.importorskip(package), name)(metric="precomputed", **params)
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
