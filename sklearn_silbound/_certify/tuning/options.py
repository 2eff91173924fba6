"""What each point may choose from while the multipliers are tuned."""

import numpy as np

from ..._core.types import Floats
from ..proof.family import Family, Intervals
from .points import Options
from .relaxation import Relaxation
from .settings import SETTINGS, cooling_so_far
from .variables import ANY_SIZE

#: Sizes are evenly spaced in this power, so that they are denser where terms in 1 / size bend most.
_SIZE_POWER = 0.4
#: The same for knots, near the delta of 0 at which the silhouette bends most.
_KNOT_POWER = 1.2
#: So many sizes are tried, however short their range.
_LEAST_SIZES = 4
#: The distance in log odds between sizes beyond half of the total.
_LARGE_SPACING = 0.7
#: Beyond this, more options slow a step more than they help.
_MOST_REFINEMENT = 2.2


def knot_parts(count: int) -> Floats:
    """Return knots from 0 to 1."""
    return np.linspace(0, 1, count) ** _KNOT_POWER


def options_of(relaxation: Relaxation, largest: float, temperature: float) -> Options:
    """Return the options for this size of the largest cluster, which comes first among them."""
    family, summary, _ = relaxation.subject
    refinement = cooling_so_far(temperature) ** SETTINGS.refinement
    refinement = min(refinement, _MOST_REFINEMENT, relaxation.plan.refinement)
    if largest == ANY_SIZE:
        inside = np.empty(0)
        outside = _any_sizes(relaxation, refinement)
        others = np.zeros(len(outside))
    else:
        inside = np.array([largest])
        [low], [high] = family.other_sizes(Intervals(inside, inside))
        outside = _sizes_between(relaxation, low, max(low, high), refinement)
        others = family.total - largest - outside
        others[others < family.min_size / 2] = 0

    sizes = np.append(inside, outside)
    lows, highs = summary.limits_of_u(slice(None), Intervals(sizes, sizes))
    # With two clusters U is 0, so the best mates do not depend on delta.
    n_knots = round(refinement * SETTINGS.knots) if family.most > 2 else 1
    return Options(
        shares=sizes / family.total,
        sides=np.repeat([0, 1], [len(inside), len(outside)]).astype(np.intp),
        others=np.append(0 * inside, others) / family.total,
        knots=knot_parts(n_knots),
        lows=np.ascontiguousarray(lows, np.float32),
        highs=np.ascontiguousarray(highs, np.float32),
        least_b=summary.least_b(slice(None), family).astype(np.float32),
    )


def _any_sizes(relaxation: Relaxation, refinement: float) -> Floats:
    """Return sizes for a cluster that may be the largest."""
    family = relaxation.subject.family
    high = family.largest_range()[1]
    sizes = _sizes_between(relaxation, family.min_size, high, refinement)
    half = np.ceil(family.total / 2) if family.whole else family.total / 2
    if high <= half:
        return sizes
    count = 2 + int(family.log_odds(high) / _LARGE_SPACING)
    return np.union1d(sizes, family.spaced(half, high, count))


def _sizes_between(relaxation: Relaxation, low: float, high: float, refinement: float) -> Floats:
    """Return sizes in this range. Points look for loopholes near those of a good clustering."""
    spread = _spread(relaxation.subject.family, low, high, refinement * SETTINGS.sizes)
    return np.union1d(spread, relaxation.natural_sizes.clip(low, high))


def _spread(family: Family, low: float, high: float, density: float) -> Floats:
    if high - low <= 4 * family.slack:
        return np.array([high])
    first, last = (np.array([low, high]) / family.total) ** _SIZE_POWER
    count = _LEAST_SIZES + int(density * (last - first))
    sizes = family.total * np.linspace(first, last, count) ** (1 / _SIZE_POWER)
    if family.whole:  # No whole size is taken twice.
        sizes = np.maximum(sizes.round(), low + np.arange(count))
    return np.unique(sizes.clip(low, high))
