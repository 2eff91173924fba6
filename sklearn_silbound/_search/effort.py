"""How long a search may go on."""

from collections.abc import Callable
from dataclasses import dataclass

from .._core.budget import Budget

#: More batches than any climb makes, yet an integer that a kernel can take.
UNLIMITED = 2**62


@dataclass
class Effort:
    """When a search must stop, and where it tells of its progress."""

    budget: Budget
    #: The most batches of moves for one start.
    most_batches: int = UNLIMITED
    show: Callable[[float], None] = lambda asw: None
    #: Whether the clock has cut any work short.
    interrupted: bool = False

    @property
    def over(self) -> bool:
        """Whether the time is up. Ask only where there is work left to skip."""
        return not self.allows(0.0)

    def allows(self, seconds: float) -> bool:
        """Tell whether a step this long would end in time. If not, it counts as cut short."""
        in_time = self.budget.allows(seconds)
        if not in_time:
            self.interrupted = True
        return in_time
