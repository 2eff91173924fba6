"""The counts along a line and their test, against the slow oracle."""

import numpy as np
import pytest
import separation_oracle as oracle
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from sklearn_silbound._core.context import make_context
from sklearn_silbound._separation.centres import Cells, Levels
from sklearn_silbound._separation.cloud import cloud_of
from sklearn_silbound._separation.gaps import Finding
from sklearn_silbound._separation.pairs import join_clusters
from sklearn_silbound._separation.prism import Profile, profile_between
from sklearn_silbound._separation.valley import Valley, broad_valley

EDGES = np.linspace(-1, 2, 301)


def layout_of(X, labels, metric="euclidean", weights=None):
    context = make_context(X, labels, metric=metric, sample_weight=weights, random_state=0)
    return Cells(cloud_of(context), context.problem.clustering.n_clusters, Levels.of(0.01))


def profile_of(first, second):
    """Return the profile of two clusters at these positions, with all their points inside."""
    first, second = (np.histogram(t, EDGES)[0] * 1.0 for t in (first, second))
    return Profile(first + second, first + second, first, second)


@pytest.mark.parametrize("form", ["dense", "sparse", "distances"])
@pytest.mark.parametrize(("d", "spacing"), [(2, 1.5), (3, 20), (40, 0.3)])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_prism_holds_what_its_definition_says(rng, form, d, spacing, weighted):
    labels = np.arange(120) % 6 - 1
    X = rng.normal(size=(120, d)) + spacing * rng.normal(size=(6, d))[labels]
    weights = rng.uniform(0.5, 2, 120) if weighted else np.ones(120)
    if form == "distances":
        layout = layout_of(cdist(X, X), labels, "precomputed", weights)
    elif form == "sparse":
        padded = sparse.hstack([sparse.csr_array(X), sparse.csr_array((120, 20 * d))])
        layout = layout_of(padded, labels, weights=weights)
        # The blur of sparse columns is no part of the prism.
        layout.cloud.steps[:] = 0
    else:
        layout = layout_of(X, labels, weights=weights)

    for a, b in (0, 1), (4, 2):
        positions, inside = oracle.prism(X, labels, weights, a, b)
        found = profile_between(layout, layout.centre(a), layout.centre(b), [a, b])
        scaled = weights / weights.max()
        expected = (
            inside * scaled,
            inside * scaled**2,
            (labels == a) * scaled,
            (labels == b) * scaled,
        )
        for histogram, values in zip(found, expected, strict=True):
            assert_allclose(histogram, np.histogram(positions, EDGES, weights=values)[0], atol=1e-9)


def test_a_broad_valley_is_the_best_of_its_binomial_tests(rng):
    first, second = rng.normal(0, 0.27, 300), rng.normal(1, 0.27, 200)

    def reach(offsets):
        return np.ceil(100 * np.quantile(abs(offsets), 0.7, method="inverted_cdf")) / 100

    peaks = (-reach(first), 0.25), (0.75, 1 + reach(second - 1))
    valleys = [(0.25, 0.75), (0.35, 0.65), (0.25, 0.55), (0.45, 0.75), (0.42, 0.58)]
    expected = min(oracle.valley_test([*first, *second], peaks[0], v, peaks[1]) for v in valleys)
    assert_allclose(broad_valley(profile_of(first, second))[:2], expected)


def test_a_flat_profile_seldom_shows_a_valley(rng):
    profiles = [profile_of(*rng.uniform(0, 1, (2, 60)) + np.c_[[-0.5, 0.5]]) for _ in range(300)]
    assert np.mean([broad_valley(profile).p_value <= 0.01 for profile in profiles]) <= 0.03


def test_the_pairs_include_the_spanning_tree(rng):
    centres = rng.normal(size=(60, 2)) * 100 + 2000 * rng.integers(3, size=(60, 2))
    labels = np.arange(600) % 60
    layout = layout_of(centres[labels] + rng.normal(0, 1e-3, (600, 2)), labels)
    tree = np.argwhere(minimum_spanning_tree(cdist(centres, centres)).toarray())
    assert {tuple(sorted(edge)) for edge in tree.tolist()} <= layout.neighbours(np.arange(60))


def test_small_clusters_join_one_group_but_link_none():
    can_link = np.array([True, False, False, True, False, False])
    groups = join_clusters(can_link, [(1, 2), (2, 3), (0, 1), (4, 5)])
    assert groups.tolist() == [0, 1, 1, 1, 2, 2]


def test_a_stronger_valley_keeps_the_hint_of_an_earlier_look():
    weak = Finding(Valley(p_value=0.5, ratio=0.6), profile=None, has_hint=True)
    better = weak.or_better(Finding(Valley(p_value=0.004, ratio=0.6), profile=None), loosest=0.05)
    assert better.valley.p_value == pytest.approx(0.02)
    assert better.has_hint
