"""Type aliases."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Metric = str | Callable[..., float]
#: A NumPy array or a SciPy CSR array.
Matrix = Any
#: Single precision, in arrays and in kernels' numbers, which NumPy's types cannot follow.
Singles = Any
