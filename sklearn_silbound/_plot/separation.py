"""The density of points along the lines between neighbouring clusters."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._separation import DISCRETE, SEPARATED, TOO_FEW, TOUCHING
from .._stored import Stored
from .style import COLOURS, INK, LITERAL, SHADE, axes_for

if TYPE_CHECKING:
    from .._separation.result import Pair, Separation

#: So many of the closest pairs are drawn.
_MOST_PAIRS = 6
#: The highest bar takes this share of a pair's row, and leaves the rest to its caption.
_HEIGHT = 0.7
STATUS_COLOURS = dict(zip((SEPARATED, TOUCHING, DISCRETE, TOO_FEW), COLOURS, strict=False))


class SeparationDisplay(Stored):
    """A histogram for each of some pairs of clusters. :meth:`Separation.plot` makes one.

    Parameters
    ----------
    separation : Separation
        The result of :func:`cluster_separation`.

    Attributes
    ----------
    densities_ : dict of ndarray
        For each pair of labels, the share of the counted points in each bin.
    edges_ : ndarray
        The edges of the bins. The first cluster of a pair is at 0, and the second at 1.
    histograms_ : dict of matplotlib StepPatch
        The histogram of each pair.
    ax_ : matplotlib Axes
        The axes.
    figure_ : matplotlib Figure
        The figure.

    See Also
    --------
    SilhouetteDisplay : The silhouettes of the single points.
    """

    def __init__(self, separation: "Separation") -> None:
        self.separation = separation

    def plot(self, pair: tuple[Any, Any] | None = None, *, ax: Any = None) -> Self:
        """Draw the plot.

        Parameters
        ----------
        pair : tuple of two labels, default=None
            One of the pairs that were tested. None draws the six closest.
        ax : matplotlib Axes, default=None
            Where to draw. None makes a new figure.

        Returns
        -------
        SeparationDisplay
            The display.
        """
        pairs = self._choose(pair)
        ax = axes_for(ax, (7.4, 1.5 + 0.9 * len(pairs)))
        self.ax_ = ax
        self.figure_ = ax.figure
        self.densities_: dict[tuple, Any] = {}
        self.histograms_: dict[tuple, Any] = {}
        for row, chosen in enumerate(pairs):
            self._draw(chosen, floor=len(pairs) - 1 - row)
        ax.set(
            xlim=(-0.5, 1.5),
            ylim=(0, len(pairs)),
            yticks=[],
            ylabel="Density of points",
            xlabel="Position on the line between the two (the tested valley is shaded)",
        )
        ax.set_xticks([0, 1], ["first cluster", "second cluster"])
        ax.set_title(self.separation._title(), loc="left", fontsize="medium", wrap=False, **LITERAL)
        return self

    def _choose(self, named: tuple[Any, Any] | None) -> list["Pair"]:
        tested = [pair for pair in self.separation._pairs if pair.density is not None]
        if not tested:
            raise ValueError(f"No pair was tested. {self.separation._sentences()[0]}")
        if named is None:
            return tested[:_MOST_PAIRS]
        for pair in tested:
            if tuple(named) == (pair.cluster, pair.neighbor):
                return [pair]
            if tuple(named) == (pair.neighbor, pair.cluster):
                return [pair.reversed()]
        raise ValueError(
            f"The pair {named!r} was not tested. Only neighbours with enough points are: see "
            ".pairs()."
        )

    def _draw(self, pair: "Pair", floor: int) -> None:
        assert pair.density is not None
        assert pair.window is not None
        key = pair.cluster, pair.neighbor
        self.densities_[key] = pair.density
        self.edges_ = np.linspace(-0.5, 1.5, len(pair.density) + 1)
        self.ax_.fill_between(pair.window, floor, floor + _HEIGHT, color=SHADE, linewidth=0)
        self.histograms_[key] = self.ax_.stairs(
            floor + _HEIGHT * pair.density / (pair.density.max() or 1),
            self.edges_,
            baseline=floor,
            fill=True,
            color=STATUS_COLOURS[pair.status],
        )
        caption = f" {pair.cluster} and {pair.neighbor}: {pair.status}"
        if np.isfinite(pair.valley):
            caption += f" (valley {pair.valley:.2f}, p = {pair.p_value:.2g})"
        self.ax_.text(-0.5, floor + _HEIGHT + 0.05, caption, fontsize="small", color=INK, **LITERAL)
