"""What must hold for any data and any labels."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

import sklearn_silbound as sb

pytestmark = pytest.mark.usefixtures("sort_free", "triangle")


@st.composite
def clusterings(draw):
    n, d = draw(st.integers(3, 30)), draw(st.sampled_from([1, 2, 31]))
    X = draw(arrays(np.int16, (n, d), elements=st.integers(-20, 20))) / 4
    labels = draw(arrays(int, n, elements=st.integers(0, 4), fill=st.nothing()))
    assume(1 < len(set(labels)) < n)
    return X, labels


def measure(X, labels):
    return np.array([sb.silhouette_samples(X, labels), sb.silhouette_bound_samples(X)])


@given(clusterings(), st.sampled_from(["euclidean", "cityblock", "cosine", "sqeuclidean"]))
def test_no_labelling_beats_the_ceilings(clustering, metric):
    X, labels = clustering
    sizes = np.unique(labels, return_counts=True)[1]
    asw = sb.silhouette_score(X, labels, metric=metric)
    tight = sb.silhouette_bound(
        X, metric=metric, min_cluster_size=sizes.min(), max_clusters=len(sizes)
    )
    assert asw - 1e-12 <= tight <= sb.silhouette_bound(X, metric=metric) + 1e-12


@given(clusterings(), st.integers(0, 999))
def test_row_order_and_label_names_do_not_matter(clustering, seed):
    (X, labels), rng = clustering, np.random.default_rng(seed)
    order, names = rng.permutation(len(X)), rng.permutation(list("abcde"))
    assert_allclose(
        measure(X[order], names[labels[order]]), measure(X, labels)[:, order], atol=1e-12
    )


@given(clusterings(), st.integers(-(2**45), 2**45), st.floats(1e-250, 1e250))
def test_shift_and_scale_do_not_matter(clustering, shift, scale):
    X, labels = clustering
    assert_allclose(measure(X + shift, labels), measure(X, labels), atol=1e-12)
    assert_allclose(measure(X * scale, labels), measure(X, labels), atol=1e-11)
