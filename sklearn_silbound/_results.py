"""What the frozen result classes share."""

from typing import Any

import numpy as np


class Result:
    """A dataclass whose arrays are read-only, and whose pickles open after it has gained fields."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @staticmethod
    def _migrate(state: dict[str, Any]) -> dict[str, Any]:
        """Derive the fields that an older format lacks, where their defaults would be wrong."""
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(type(self)(**self._migrate(state))))
