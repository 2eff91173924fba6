"""Bands of sorted silhouettes, one for each cluster, stacked from the top down."""

from typing import Any, NamedTuple

import numpy as np

from .._core.types import Floats, Ints
from .style import LITERAL

#: More bars than this cannot be told apart on paper, so evenly spaced ones stand for the rest.
_MOST_BARS = 2000
_FEWEST_BARS = 20
#: So many names fit on an inch of the axis.
_TICKS_PER_INCH = 7
#: With more clusters than this, they are sorted by their means, and only the ends are named.
MANY_CLUSTERS = 25
_NAMED_AT_EACH_END = 5


class Slots(NamedTuple):
    """Where the bands lie on the vertical axis, which runs from 0 at the top to `end`."""

    middles: Floats
    heights: Floats
    end: float


def stack(heights: Floats, gap: float) -> Slots:
    """Lay bands of these heights under each other."""
    room = heights + gap
    return Slots(np.cumsum(room) - room / 2, heights, float(room.sum()))


def stack_by_size(sizes: Floats) -> Slots:
    """Make each band as high as its size, but a very small one high enough to show."""
    total = sizes.sum()
    least = 0.6 * total / max(len(sizes), MANY_CLUSTERS)
    return stack(np.maximum(sizes, least), gap=total / (6 * max(len(sizes), 10)))


def pick_bars(points: Ints, weights: Floats, n_points: int) -> tuple[Ints, Floats]:
    """Return those of a band's sorted points that get a bar, and the bars' edges from 0 to 1.

    `n_points` is the number in all bands, which share the bars.
    """
    ends = weights.cumsum()
    n_bars = max(_FEWEST_BARS, _MOST_BARS * len(points) // n_points)
    if len(points) <= n_bars:
        return points, np.append(0, ends / ends[-1])
    shown = np.searchsorted(ends, np.linspace(0, ends[-1], n_bars))
    return points[shown], np.linspace(0, 1, n_bars + 1)


def draw_band(ax: Any, values: Floats, edges: Floats, slots: Slots, slot: int, colour: Any) -> Any:
    """Draw the bars of `pick_bars` as one patch."""
    from matplotlib.patches import StepPatch

    places = slots.middles[slot] + slots.heights[slot] * (edges - 0.5)
    patch = StepPatch(values, places, orientation="horizontal", facecolor=colour, linewidth=0)
    return ax.add_artist(patch)


def name_bands(ax: Any, axis: Any, slots: Slots, texts: list[str], only_ends: bool) -> None:
    """Name the bands on an axis: all, or the first and the last few."""
    named = list(range(len(texts)))
    if only_ends:
        named = named[:_NAMED_AT_EACH_END] + named[-_NAMED_AT_EACH_END:]
    places = slots.middles[named]
    # Names of thin bands would cover each other, so they are pushed apart, in their order.
    inches = ax.get_position().height * ax.get_figure().bbox.height / ax.figure.dpi
    step = min(slots.end / (_TICKS_PER_INCH * inches), slots.end / len(places))
    offsets = step * np.arange(len(places))
    pushed_down = np.maximum.accumulate(places - offsets)
    places = np.minimum(pushed_down, slots.end - offsets[-1] - step / 2) + offsets
    axis.set_ticks(places, [texts[slot] for slot in named], fontsize="small", **LITERAL)
    axis.set_tick_params(length=0)
