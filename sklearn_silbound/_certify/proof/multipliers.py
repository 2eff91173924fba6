"""What the proof is given. Any values prove a ceiling, and good ones prove a low one."""

from typing import Any, NamedTuple

from ..._core.types import Floats
from .family import Intervals


class Multipliers(NamedTuple):
    """The multipliers of the three facts. For a point i and a point j in cell c, they are

    V_ij = gamma_i D_ij + P_ic, with sigma_i on the diagonal
    U_ij = U_ic
    N_ij = omega_i D_ij + F_ic
    """

    #: By row.
    gamma: Any
    sigma: Any
    omega: Any
    #: By row and cell.
    P: Any
    U: Any
    F: Any


class Grid(NamedTuple):
    """Where the worth of the best mates is bounded, on one side of the largest cluster."""

    #: The sizes that get a bound. Each interval lies between two neighbours in `sizes`.
    intervals: Intervals
    sizes: Floats
    #: By row and knot: values of delta that rise from 0.
    knots: Any
    #: By row, size and knot: the multiplier that ties u to the mates, and the value of the last
    #: mate that is chosen.
    slopes: Any
    thresholds: Any


class Hints(NamedTuple):
    """Guesses at the maxima that the proof must bound. A poor guess only loosens the ceiling."""

    inside: Grid
    outside: Grid
    #: Rising weights of the other points outside the largest cluster, and by row and weight, the
    #: value of the last of them that is chosen.
    other_weights: Floats
    other_thresholds: Any
    #: The least eigenvalue that counts, and the eigenvectors above it, each with a squared length
    #: of its eigenvalue's excess.
    level: float
    excess: Any
