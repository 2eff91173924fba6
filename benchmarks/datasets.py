"""The public data sets of the benchmarks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np


def sets_in(folder: Path, collection: str) -> Iterator[tuple[str, Any, Any]]:
    """Yield the name, the rows and the classes of each set in a collection. Noise is -1."""
    arrays = np.load(folder / f"{collection}.npz")
    for key in arrays:
        if key.endswith("/X"):
            name = key.removesuffix("/X")
            yield name, arrays[key].astype(float), arrays[f"{name}/y"]
