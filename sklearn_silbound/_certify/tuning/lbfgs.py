"""L-BFGS (Liu and Nocedal, Mathematical Programming 45, 1989), for a slightly noisy function.

SciPy's L-BFGS-B works in double precision, which doubles the memory for millions of variables, and
its line search gives up on noise. This one backtracks, and returns after each evaluation, so that
the caller can watch the clock.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._core.jit import summing_kernel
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


@summing_kernel
def _add_and_project(vector: Singles, factor: float, added: Singles, probe: Singles) -> Singles:
    """Add `factor` times `added` to `vector`, and return its product with `probe`, in one pass."""
    single = np.float32(factor)
    product = np.float32(0)
    for j in range(len(vector)):
        vector[j] += single * added[j]
        product += vector[j] * probe[j]
    return product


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
        # Each update of the direction waits for the next product, with which it shares a pass.
        factor = 0.0
        added = self.gradient
        alphas = []
        for pair in self.pairs:
            alphas.append(_add_and_project(direction, factor, added, pair.move) / pair.curvature)
            factor = -alphas[-1]
            added = pair.change
        _add_and_project(direction, factor, added, added)

        direction *= np.float32(self.length)
        factor = 0.0
        for pair, alpha in zip(self.pairs[::-1], alphas[::-1], strict=True):
            beta = _add_and_project(direction, factor, added, pair.change) / pair.curvature
            factor = alpha - beta
            added = pair.move
        _add_and_project(direction, factor, added, added)
        return direction

    def _remember(self, change: Singles) -> None:
        curvature = float(self.move @ change)
        if curvature > 1e-12:
            self.pairs = [_Pair(self.move, change, curvature), *self.pairs[: self.history - 1]]
            self.length = curvature / float(change @ change)
