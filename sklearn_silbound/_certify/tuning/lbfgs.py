"""L-BFGS (Liu and Nocedal, Mathematical Programming 45, 1989), for a slightly noisy function.

SciPy's L-BFGS-B works in double precision, in which its history for 20,000 rows alone takes more
than the default working memory. This one backtracks where a line search would give up on noise,
and returns after each evaluation, so that the caller can watch the deadline.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import saxpy

from ..._core.types import Singles

#: The largest change of a variable in the first step.
_FIRST_MOVE = 0.02
#: The same for any step. Where the function is nearly linear, a step could overflow.
_LONGEST_MOVE = 10.0
#: The share of the predicted fall that a step must reach (Armijo's condition).
_SUFFICIENT_FALL = 1e-4
#: A step that fails is tried again at this share of its length, up to so many times.
_BACKTRACK = 0.3
_MOST_TRIALS = 4
#: How the share of the full step that is tried first falls with a failure, and recovers.
_DISTRUST = 0.6
_RECOVERY = 1.1


class _Pair(NamedTuple):
    """A step, the change of the gradient over it, and their product."""

    move: Singles
    change: Singles
    curvature: float


class Descent:
    """Moves x downhill in place, with the curvature of its last `history` steps."""

    def __init__(
        self, function: Callable[[Singles], tuple[float, Singles]], x: Singles, history: int
    ) -> None:
        self.function = function
        self.x = x
        self.history = history
        self.value, self.gradient = function(x)
        #: The newest comes first.
        self.pairs: list[_Pair] = []
        #: The inverse of the curvature in directions that no pair knows.
        self.length = _FIRST_MOVE / max(float(np.abs(self.gradient).max()), 1e-9)
        self.trust = 1.0
        self.failures = 0
        self.move = np.empty(0, np.float32)

    def step(self) -> None:
        """Evaluate once: try a step, or a shorter one if the last was too long."""
        if self.failures == _MOST_TRIALS:
            # The present value was too low, as eigenvectors that lag behind make it.
            self.value, self.gradient = self.function(self.x)
            self.pairs = []
            self.length /= 10
            self.failures = 0
            return
        if self.failures:
            self.move *= _BACKTRACK
            self.trust *= _DISTRUST
        else:
            self.trust = min(self.trust * _RECOVERY, 1)
            self.move = self._direction()
            longest = max(self.move.max(), -self.move.min())
            if longest > _LONGEST_MOVE:
                self.move *= _LONGEST_MOVE / longest

        value, gradient = self.function(self.x + self.move)
        if not value <= self.value + _SUFFICIENT_FALL * float(self.gradient @ self.move):
            self.failures += 1
            return
        self.x += self.move
        self._remember(gradient - self.gradient)
        self.value = value
        self.gradient = gradient
        self.failures = 0

    def _direction(self) -> Singles:
        """Return the next step, by the two-loop recursion."""
        if not self.pairs:
            return self.gradient * np.float32(-self.length)
        direction = self.gradient * np.float32(-self.trust)
        alphas = []
        for pair in self.pairs:
            alphas.append(float(pair.move @ direction) / pair.curvature)
            direction = saxpy(pair.change, direction, a=-alphas[-1])
        direction *= np.float32(self.length)
        for pair, alpha in zip(self.pairs[::-1], alphas[::-1], strict=True):
            beta = float(pair.change @ direction) / pair.curvature
            direction = saxpy(pair.move, direction, a=alpha - beta)
        return direction

    def _remember(self, change: Singles) -> None:
        curvature = float(self.move @ change)
        if curvature > 1e-12:
            self.pairs = [_Pair(self.move, change, curvature), *self.pairs[: self.history - 1]]
            self.length = curvature / float(change @ change)
