"""Rows drawn at random, each of which is then computed against all points."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from .types import Floats, Ints
from .validation import Problem


class Sample(NamedTuple):
    #: The distinct positions among the members that were drawn.
    rows: Ints
    #: Each draw, in its random order, as a position in `rows`.
    draws: Ints
    #: How often each member was drawn.
    counts: Floats


def draw_sample(problem: Problem, size: int | None, random_state: Any) -> Sample | None:
    """Draw from the members, or return None if `size` would cover them all.

    Weighted rows are drawn by weight, with replacement. One seed picks the same rows, as far as
    possible, whatever else is noise.
    """
    n, weights = problem.data.n, problem.data.weights
    members = np.arange(n) if problem.members is None else problem.members
    if size is None or size >= len(members):
        return None
    random = check_random_state(random_state)
    if weights is None:
        order = random.permutation(n)
        drawn = order[:size]
        if len(members) < n:
            drawn = np.searchsorted(members, order[np.isin(order, members)][:size])
    else:
        drawn = random.choice(len(members), size, p=weights[members] / weights[members].sum())
    rows, draws = np.unique(drawn.astype(np.intp), return_inverse=True)
    return Sample(rows, draws, np.bincount(drawn, minlength=len(members)).astype(np.float64))
