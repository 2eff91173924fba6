"""What the displays share."""

from collections.abc import Sequence
from typing import Any

#: Okabe and Ito's palette for colour-blind readers, without its yellow and black.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
INK = "#222222"
#: What no clustering can reach.
SHADE = "#E3E3E3"
#: What data without clusters reaches.
CHANCE = "#FBF3C5"
#: Text properties under which a user's name is drawn as it is, not as mathematics.
LITERAL = {"parse_math": False, "usetex": False}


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
