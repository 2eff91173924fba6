"""An estimate of the ceiling of large data, from the ceilings of samples. It is no proof.

The best clustering of the whole keeps about its ASW in a sample, if each of its clusters is well
represented there. It then belongs to the sample's family, once the minimum size is lowered.
"""

import math

import numpy as np
from scipy.special import bdtr, stdtrit

from .._core.distances import Distances, stored_matrix
from .._core.engine.workers import Workers
from .._search import Effort, Search
from .proof.family import Family
from .whole import Best, Limits, lower_ceiling, most_points, written_out

_SAMPLES, _USUAL_SIZE = 6, 300
#: The points that the smallest allowed cluster must have in a sample, in the mean.
_LEAST_POINTS = 10
#: The chance that some cluster falls under the lowered minimum size.
_RISK = 0.002


def sample_size(share: float, seconds: float, workers: Workers) -> int | None:
    """Return the size of samples that show every cluster of this share, if there is time."""
    size = math.ceil(_LEAST_POINTS / share)
    most = most_points(seconds / _SAMPLES, workers)
    return None if size > most else max(size, int(min(most, _USUAL_SIZE, 100 * math.sqrt(seconds))))


def estimate_ceiling(
    distances: Distances,
    ks: list[int],
    share: float,
    size: int,
    limits: Limits,
    seed: int,
    workers: Workers,
) -> float:
    """Return a one-sided 95% bound on the mean ceiling of samples."""
    random, weights, ceilings = np.random.default_rng(seed), distances.weights, []
    chances = None if weights is None else weights / weights.sum()
    least = max(int(np.count_nonzero(bdtr(np.arange(size), size, share) <= _RISK / max(ks))), 1)
    family = Family(size, min(ks), max(ks), least)
    for left in range(_SAMPLES, 0, -1):
        repeats = weights is not None or size > distances.n
        D = written_out(distances, random.choice(distances.n, size, repeats, chances), workers)
        budget = limits.budget.share(1 / left)
        search = Search(least, seed, Effort(budget.share(1 / 8)), workers, n_init=4)
        found = max(search.fresh(stored_matrix(D), ks).values(), key=lambda one: one.asw)
        best = Best(found.asw, tuple(np.bincount(found.labels).tolist()))
        own = Limits(max(limits.tol, 0.02), limits.most_rounds, budget)
        ceilings.append(lower_ceiling(D, family, best, 1.0, own, workers)[0])
    margin = stdtrit(_SAMPLES - 1, 0.95) * np.std(ceilings, ddof=1) / math.sqrt(_SAMPLES)
    return float(np.mean(ceilings) + margin)
