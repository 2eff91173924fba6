"""Simulated annealing of a very small cluster.

Where the data has fewer groups than were asked for, the spare cluster collects a few doubtful
points. Each of them moves its means a long way, so that a climb stops at one of many poor optima.
"""

import numpy as np

from .moves import anneal
from .partition import Effort, Partition

#: A cluster is annealed if it has this many points or fewer, and this share of the mean size.
_MOST_POINTS, _SHARE = 16, 0.25
#: How many of the best partitions are annealed, and with how many of their doubtful points.
_RUNS, _DOUBTFUL = 8, 28
#: At each step, the mean loss that is accepted, in silhouettes of one point.
_TEMPERATURES = np.geomspace(0.1, 0.02, 1200)


def annealed(
    ranked: list[Partition], least: float, effort: Effort, random: np.random.Generator
) -> Partition:
    """Return the best partition that annealing finds from these, in a small space."""
    best, space = ranked[0], ranked[0].space
    starts = [one for one in ranked[:_RUNS] if _has_small_cluster(one)]
    if not starts or starts[0] is not best or best.n_clusters < 3:
        return best
    least = max(least, float(space.weights.min()) / 2)
    for run in range(_RUNS):
        start = starts[run % len(starts)]
        if effort.over or start.batches >= effort.most_batches:
            break
        cluster, steps = int(start.sizes.argmin()), len(_TEMPERATURES)
        doubt = 2 * (start.labels == cluster) - start.parts[3].round(9)
        active = np.argsort(-doubt, kind="stable")[:_DOUBTFUL]
        losses = random.exponential(_TEMPERATURES * np.median(space.weights[active]))
        state = start.sums.copy(), start.sizes.copy(), start.labels.copy(), space.weights
        draws = np.column_stack([random.random(steps), losses])
        trial = start.relabelled(
            anneal(space.columns(active), active, state, least, cluster, draws)
        )
        trial.batches = start.batches + 1
        best = trial if trial.climb(least, effort).beats(best) else best
    return best


def _has_small_cluster(partition: Partition) -> bool:
    cluster = partition.sizes.argmin()
    points = np.count_nonzero(partition.labels == cluster)
    return bool(
        points <= _MOST_POINTS and partition.sizes[cluster] <= _SHARE * partition.sizes.mean()
    )
