"""What the plots share: colours, axes and legends."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from .._core.types import Floats

#: Okabe and Ito's palette for colour-blind readers, without its yellow and black.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
INK = "#222222"
#: What no clustering can reach.
SHADE = "#E3E3E3"
#: What data without clusters reaches.
CHANCE = "#FBF3C5"
#: Text properties under which a user's name is drawn as it is, not as mathematics.
LITERAL = {"parse_math": False, "usetex": False}

#: A parameter whose values span this factor gets a logarithmic axis, with ticks at 1, 2 and 5 up to
#: the second factor.
_LOG_FROM = 30
_FINE_TICKS_UP_TO = 1000


def axes_for(ax: Any, size: tuple[float, float]) -> Any:
    """Return the caller's axes, or those of a new figure of this size in inches."""
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("Plots need matplotlib: install the 'plot' extra.") from error
    ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def add_legend(ax: Any, entries: Sequence[tuple[Any, str]], **placement: Any) -> None:
    """Add a legend outside the axes, with each text as it is given."""
    handles, texts = zip(*entries, strict=True)
    # The texts are set afterwards, since matplotlib drops a label that starts with "_".
    legend = ax.legend(handles, ["-"] * len(texts), frameon=False, fontsize="small", **placement)
    for artist, text in zip(legend.get_texts(), texts, strict=True):
        artist.set(text=text, **LITERAL)


def lay_out_x_axis(ax: Any, values: list[Any], is_scored: Any, param_name: str | None) -> Floats:
    """Set the axis up, and return each run's place on it. A run whose value is NaN has none."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

    are_numbers = all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
    places = np.array(values, np.float64) if are_numbers else _spaced_evenly(ax, values)
    shown = places[is_scored & np.isfinite(places)]
    low = shown.min()
    high = shown.max()
    if param_name and high > _LOG_FROM * low > 0:
        ax.set(xscale="log", xlim=(low / 1.2, high * 1.2))
        ticks = (1, 2, 5) if high < _FINE_TICKS_UP_TO * low else (1,)
        ax.xaxis.set_major_locator(LogLocator(subs=ticks))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        are_whole = (shown == shown.round()).all()
        margin = 0.03 * (high - low)
        if are_whole:
            margin = max(margin, 0.4)
        elif margin == 0:
            margin = 0.1 * abs(high)
        ax.set_xlim(low - margin, high + margin)
        if are_whole and are_numbers:
            ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set_xlabel(param_name or "Number of clusters, k", **LITERAL)
    return places


def _spaced_evenly(ax: Any, values: list[Any]) -> Floats:
    """Give each distinct value a tick, in the order of the runs."""
    texts = [str(value) if value == value else None for value in values]
    ticks = [text for text in dict.fromkeys(texts) if text is not None]
    ax.set_xticks(range(len(ticks)), ticks, **LITERAL)
    return np.array([np.nan if text is None else ticks.index(text) for text in texts], np.float64)
