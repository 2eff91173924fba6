"""The climb's scores stay right when they are updated from the clusters that changed."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_silbound._search.state import Masses, State, rescore, stale_scores

N_CLUSTERS = 9


def state_of(D, labels, weights):
    members = (labels == np.arange(N_CLUSTERS)[:, None]) * weights
    masses = Masses(weights, np.ones(len(D)), np.zeros(len(D)))
    return State(members @ D.T, members.sum(axis=1), labels, masses)


@pytest.mark.parametrize("kind", ["ties", "asymmetric"])
@pytest.mark.parametrize("n", [25, 600])
def test_updated_scores_are_the_oracles(n, kind, rng):
    D = oracle.euclidean(rng.integers(3, size=(n, 1))) if kind == "ties" else rng.random((n, n))
    np.fill_diagonal(D, 0)
    weights = rng.integers(1, 3, n).astype(float)
    labels = np.arange(n) % N_CLUSTERS
    scores = stale_scores(state_of(D, labels, weights))
    for _ in range(60):
        total = rescore(state_of(D, labels, weights), scores)
        expected = oracle.silhouettes(D, labels, weights)
        assert_allclose(scores.widths.width, expected, atol=1e-12)
        assert total == pytest.approx(expected @ weights)
        means = oracle.means(D, labels, weights)
        means[np.arange(n), labels] = np.inf
        assert_array_equal(scores.widths.neighbor, means.round(11).argmin(axis=1))

        # The first points stay, so that no cluster empties.
        for point in rng.integers(N_CLUSTERS, n, size=rng.integers(4)):
            target = rng.integers(N_CLUSTERS)
            scores.is_stale[[labels[point], target]] = True
            labels[point] = target
