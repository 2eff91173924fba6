"""The one way in which rows are drawn at random."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from .types import Ints
from .validation import Problem, Weights, seed_of

#: Among more points than this none is drawn twice anyway, and their numbers would round.
_MOST_NUMBERED = 2**53


class Sample(NamedTuple):
    """Points that were drawn at random. A plain mean over the draws estimates a weighted mean."""

    #: The distinct rows that were drawn, in rising order.
    rows: Ints
    #: Each draw, in its random order, as a position in `rows`.
    draws: Ints
    #: How often each of `rows` was drawn. As a data set of their own, they have these weights.
    weights: Weights
    #: The number of points that were drawn from. Drawing with replacement has no limit.
    population: int


def sample_rows(
    weights: Weights, size: int, random_state: Any, among: Ints | None = None
) -> Sample:
    """Draw `size` points, or all if there are fewer, each with a chance in step with its weight.

    Counted points are drawn without replacement, as if the rows were written out. Rows with
    relative weights are drawn with replacement.

    With `among`, only those rows are drawn, and the sample holds positions among them. Without
    weights, one seed then picks the same rows as far as possible, whichever are left out.
    """
    random = check_random_state(random_state)
    eligible = weights.take(among)
    population = eligible.n_points
    if weights.is_plain:
        order = random.permutation(weights.n)
        if among is not None:
            order = np.searchsorted(among, order[np.isin(order, among)][:size])
        drawn = order[:size]
    elif weights.relative or population > _MOST_NUMBERED:
        population = _MOST_NUMBERED
        drawn = random.choice(eligible.n, size, p=eligible.values / eligible.total)
    else:
        # Unlike RandomState, a Generator needs no list of all points to choose among them.
        generator = np.random.default_rng(seed_of(random))
        points = generator.choice(population, min(size, population), replace=False)
        drawn = np.searchsorted(eligible.values.cumsum(), points, side="right")
    rows, draws, counts = np.unique(drawn.astype(np.intp), return_inverse=True, return_counts=True)
    given = None if len(rows) == len(drawn) else counts.astype(np.float64)
    return Sample(rows, draws, Weights(len(rows), given, weights.relative), population)


def sample_if_fewer(problem: Problem, size: int | None, random_state: Any) -> Sample | None:
    """Draw from the problem's members, or return None if `size` would cover them all."""
    if size is None or size >= problem.used.n:
        return None
    return sample_rows(problem.data.weights, size, random_state, among=problem.members)
