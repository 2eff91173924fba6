"""The variables that the multipliers are made of, their first guess, and their scales.

L-BFGS converges well only if a step of 1 bends the ceiling about equally in every variable. So it
sees one flat vector, in which each variable is divided by its scale.
"""

from typing import NamedTuple

import numpy as np

from ..._core.types import Singles
from ..proof.ceiling import Subject
from ..proof.family import Multipliers
from .points import N_CURVES

#: The size of the largest cluster, for multipliers that are to serve every size.
ANY_SIZE = 0.0
#: About how fast a typical silhouette falls with a, and rises with b, for rows with a mean of 1.
_TYPICAL_SLOPE = 0.7
#: The part of that rise which U takes at first.
_FIRST_U = 0.3
#: Rows and cells under these shares of the mean weight get the scale of that weight.
_LIGHTEST_ROW = 1e-4
_LIGHTEST_CELL = 0.2


class Variables(NamedTuple):
    """The proof's multipliers, with U as a square so that it stays at 0 or more."""

    gamma: Singles
    sigma: Singles
    omega: Singles
    #: By row, side and curve: the weights of the curves in delta that make up the slope.
    curves: Singles
    P: Singles
    root_U: Singles
    F: Singles

    def multipliers(self) -> Multipliers:
        # A constant in a row of N changes nothing at any one size. Within an interval of sizes,
        # least is lost if the row's mean is near 0.
        F = self.F - self.omega[:, None]
        return Multipliers(self.gamma, self.sigma, self.omega, self.P, self.root_U**2, F)


def first_variables(subject: Subject, largest: float) -> Variables:
    """Guess from the tangent of the silhouette at a typical point."""
    family, summary, _ = subject
    share = largest / family.total
    slope = _TYPICAL_SLOPE
    if family.most == 2 and largest != ANY_SIZE:
        slope /= share  # b falls as u rises.
    # The more points are inside the largest cluster, the more N takes care of their b.
    tilt = _TYPICAL_SLOPE * (2 - 1 / share) if share > 0.5 else 0.0

    def filled(value: Singles, *shape: int) -> Singles:
        return np.broadcast_to(np.float32(value), (summary.n, *shape))

    return Variables(
        gamma=filled(slope + tilt),
        sigma=filled(0),
        omega=filled(tilt / (1 - share)),
        curves=filled(0, 2, N_CURVES),
        P=filled(0, summary.n_cells),
        root_U=filled(_FIRST_U**0.5 if family.most > 2 else 0, summary.n_cells),
        F=filled(0, summary.n_cells),
    )


def _scales_of(subject: Subject, largest: float) -> dict[str, Singles]:
    """Return the scales of the variables that move, for a row of the mean weight.

    The powers follow from how the curvature grows. The factors were found by trial.
    """
    family, summary, _ = subject
    outside = 1 - largest / family.total
    # The share of a typical small cluster, which is no less than that of a few points.
    typical = min(outside, largest / family.total or 1, 1.5 / family.most)
    typical = max(typical, 3 * summary.rows.own_shares.mean())
    by_cell = np.maximum(summary.cell_shares, _LIGHTEST_CELL / summary.n_cells) ** -0.5

    scales = {"gamma": 1.0, "sigma": typical / 3, "P": 1.15 * typical**0.5 * by_cell}
    if family.most > 2:
        scales["sigma"] = typical / 30
        scales["P"] = 0.7 * typical**0.5 * by_cell
        scales["root_U"] = 0.9 * by_cell
        scales["curves"] = 2.5
    if largest != ANY_SIZE:
        scales["omega"] = 1 / outside
        scales["F"] = 0.4 * by_cell / outside**0.5
    return scales


class Packing:
    """Turns the variables that move into one scaled vector, and back."""

    def __init__(self, subject: Subject, largest: float, start: Variables) -> None:
        # A heavy row bends the ceiling more, so its variables take shorter steps.
        weights = subject.summary.n * subject.summary.rows.shares
        by_row = np.maximum(weights, _LIGHTEST_ROW).astype(np.float32) ** -0.5
        self.start = start
        #: Where each variable that moves lies in the vector.
        self.spans: dict[str, slice] = {}
        parts = []
        end = 0
        for name, scale in _scales_of(subject, largest).items():
            spread = np.broadcast_to(np.float32(scale), getattr(start, name).shape)
            parts.append((spread.T * by_row).T.ravel())
            self.spans[name] = slice(end, end + spread.size)
            end += spread.size
        self.scales = np.concatenate(parts)

    def vector(self, variables: Variables) -> Singles:
        return self._joined(variables) / self.scales

    def gradient(self, by_variables: Variables) -> Singles:
        joined = self._joined(by_variables)
        joined *= self.scales
        return joined

    def variables(self, vector: Singles) -> Variables:
        scaled = vector * self.scales
        moving = {
            name: scaled[span].reshape(getattr(self.start, name).shape)
            for name, span in self.spans.items()
        }
        return self.start._replace(**moving)

    def _joined(self, variables: Variables) -> Singles:
        return np.concatenate([getattr(variables, name).ravel() for name in self.spans])
