"""L-BFGS in single precision, for millions of variables and a slightly noisy function."""

from collections.abc import Callable

import numpy as np

from ..._core.jit import summing_kernel
from ..._core.types import Singles

_FIRST_MOVE, _TRIALS = 0.02, 4


@summing_kernel
def _direction(
    gradient: Singles, moves: Singles, changes: Singles, order: Singles, out: Singles
) -> None:
    """The two-loop recursion. Each row of `order` is a pair's slot, s.y and y.y, newest first."""
    alphas, count = np.empty(len(order)), len(order)
    for j in range(len(out)):
        out[j] = -gradient[j]
    for step in range(2 * count):
        pair, total = step if step < count else 2 * count - 1 - step, np.float32(0)
        s, y = moves[int(order[pair, 0])], changes[int(order[pair, 0])]
        probe, added = (s, y) if step < count else (y, s)
        for j in range(len(out)):
            total += probe[j] * out[j]
        if step < count:
            alphas[pair] = total / order[pair, 1]
        factor = np.float32(
            -alphas[pair] if step < count else alphas[pair] - total / order[pair, 1]
        )
        scale = np.float32(order[0, 1] / order[0, 2] if step == count - 1 else 1)
        for j in range(len(out)):
            out[j] = scale * (out[j] + factor * added[j])


class Descent:
    """Moves x downhill in place, with the curvature of its last `memory` steps."""

    def __init__(
        self, function: Callable[[Singles], tuple[float, Singles]], x: Singles, memory: int
    ) -> None:
        self.function, self.x, self.direction = function, x, np.empty_like(x)
        self.moves, self.changes = np.empty((2, memory, len(x)), np.float32)
        self.pairs: list[tuple[int, float, float]] = []
        #: The share of the full step that is tried first.
        self.trust = 1.0
        self.refresh()
        self.length, self.trials = _FIRST_MOVE / max(np.abs(self.gradient).max(), 1e-9), 0

    def refresh(self) -> None:
        """Evaluate again at the same point."""
        self.value, self.gradient = self.function(self.x)
        self.trials = 0

    def step(self) -> None:
        """Evaluate once: try a step, or a shorter one if the last was too long."""
        direction = self.direction
        if self.trials == _TRIALS:  # The value was too low, from vectors that had not converged.
            self.pairs, self.length = [], self.length / 10
            return self.refresh()
        if self.trials:
            direction *= 0.3
            self.trust *= 0.6
        elif self.pairs:
            _direction(self.gradient, self.moves, self.changes, np.array(self.pairs), direction)
            self.trust = min(self.trust * 1.1, 1)
            direction *= np.float32(self.trust)
        else:
            np.multiply(self.gradient, -np.float32(self.length), out=direction)
        value, gradient = self.function(self.x + direction)
        self.trials += 1
        if value <= self.value + 1e-4 * float(self.gradient @ direction):
            self.x += direction
            self._remember(gradient)
            self.value, self.gradient, self.trials = value, gradient, 0

    def _remember(self, gradient: Singles) -> None:
        self.pairs = self.pairs[: len(self.moves) - 1]
        slot = min({*range(len(self.moves))} - {pair[0] for pair in self.pairs})
        self.moves[slot] = self.direction
        change = np.subtract(gradient, self.gradient, out=self.changes[slot])
        if (curvature := float(self.direction @ change)) > 1e-12:
            self.pairs.insert(0, (slot, curvature, float(change @ change)))
            self.length = curvature / self.pairs[0][2]
