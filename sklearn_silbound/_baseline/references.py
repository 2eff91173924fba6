"""References: sources of single clouds that are shaped like the data.

Each of the three alone raises false alarms on some shape, so a baseline takes the highest:

- The copula of the columns keeps their skew, but rounds off the corners of a turned box.
- The box of the principal axes has corners, but no skew. It is the reference of the gap statistic
  (Tibshirani, Walther and Hastie, 2001).
- The copula of the independent components keeps a skew that a rotation such as PCA has spread over
  all columns. FastICA (Hyvärinen, 1999) finds those components.
"""

from typing import NamedTuple, Protocol

import numpy as np
from sklearn.decomposition import FastICA

from .._core.stopping import checkpoint
from .._core.types import Floats
from .copula import Copula

#: Only so many leading axes are turned into independent components. The rest are drawn as normal.
_MOST_COMPONENTS = 10
#: FastICA never settles on normal data, where any rotation will do.
_ICA_ITERATIONS = 100
#: This share of a draw's rows lies at least as far out as that share of the data.
_TAIL = 0.05
#: An axis whose spread is under this share of the largest holds only rounding.
_ROUNDING = 1e-7


class Reference(Protocol):
    def draw(self, random: np.random.Generator) -> Floats:
        """Return the rows of one cloud."""


class PrincipalAxes(NamedTuple):
    """Points as ``centre + (scores * spreads) @ axes``, where the scores have variance 1."""

    centre: Floats
    axes: Floats
    spreads: Floats
    scores: Floats

    @classmethod
    def of(cls, points: Floats) -> "PrincipalAxes":
        checkpoint()
        centre = points.mean(axis=0)
        scores, singular_values, axes = np.linalg.svd(points - centre, full_matrices=False)
        rank = np.count_nonzero(singular_values > _ROUNDING * singular_values[0])
        root = np.sqrt(len(points))
        return cls(centre, axes[:rank], singular_values[:rank] / root, scores[:, :rank] * root)

    def rows_of(self, scores: Floats) -> Floats:
        return self.centre + (scores * self.spreads) @ self.axes

    def scores_of(self, rows: Floats) -> Floats:
        return (rows - self.centre) @ self.axes.T / self.spreads


class Box:
    """Draws `n_rows` uniformly in the box of the principal axes."""

    def __init__(self, principal: PrincipalAxes, n_rows: int) -> None:
        self.principal = principal
        self.low = principal.scores.min(axis=0)
        self.high = principal.scores.max(axis=0)
        self.n_rows = n_rows

    def draw(self, random: np.random.Generator) -> Floats:
        scores = random.uniform(self.low, self.high, (self.n_rows, len(self.low)))
        return self.principal.rows_of(scores)


class Components:
    """Draws a row for each weight from the copula of the leading independent components."""

    def __init__(self, principal: PrincipalAxes, weights: Floats) -> None:
        self.principal = principal
        self.weights = weights
        leading = principal.scores[:, :_MOST_COMPONENTS]
        ica = FastICA(whiten=False, max_iter=_ICA_ITERATIONS, random_state=0)
        self.rotation = ica.fit(leading).components_
        none_kept = np.zeros(len(self.rotation), bool)
        self.copula = Copula(leading @ self.rotation.T, none_kept, weights)

        points = principal.rows_of(principal.scores)
        self.middle = np.median(points, axis=0)
        # The points may outnumber the rows of a draw, so the tail is read at even ranks.
        ranks = np.arange(int(_TAIL * len(weights))) * len(points) // len(weights)
        self.tail = np.sort(self._radii(points - self.middle))[::-1][ranks]

    def draw(self, random: np.random.Generator) -> Floats:
        leading = self.copula.draw(random) @ self.rotation
        n_rows, n_leading = leading.shape
        rest = random.standard_normal((n_rows, len(self.principal.axes) - n_leading))
        drawn = self.principal.rows_of(np.hstack([leading, rest]))
        return self._with_tails(drawn)

    def restore(self, rows: Floats) -> Floats:
        """Give rows that were moved the data's centre and its spread along each axis again."""
        scores = self.principal.scores_of(rows)
        scores -= np.average(scores, axis=0, weights=self.weights)
        spreads = np.sqrt(np.average(scores**2, axis=0, weights=self.weights))
        return self.principal.rows_of(scores / np.where(spreads > 0, spreads, 1))

    def _with_tails(self, drawn: Floats) -> Floats:
        """Push the farthest rows out to where the farthest points lie, in all columns at once."""
        offsets = drawn - self.middle
        radii = self._radii(offsets)
        farthest = np.argsort(-radii)[: len(self.tail)]
        stretch = np.maximum(self.tail / radii[farthest], 1)
        drawn[farthest] = self.middle + offsets[farthest] * stretch[:, None]
        return drawn

    def _radii(self, offsets: Floats) -> Floats:
        return np.linalg.norm(offsets / self.principal.spreads[0], axis=1)
