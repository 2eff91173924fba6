"""Matrix products that stay on the thread that asks for them."""

import math

import numpy as np

from .threads import blas_is_serial
from .types import Floats

#: OpenBLAS starts no threads for a product of up to this many multiplications.
_SERIAL_MULTIPLICATIONS = 2**18


def product(left: Floats, right: Floats, out: Floats) -> None:
    """Set `out` to left @ right.T.

    Where `blas_guard` cannot hold BLAS to one thread, the product is made of tiles that are too
    small for more. BLAS's threads would fight ours for the cores, and hang a fork.
    """
    n_features = left.shape[1]
    if out.size * n_features <= _SERIAL_MULTIPLICATIONS or blas_is_serial():
        np.matmul(left, right.T, out=out)
        return
    side = max(math.isqrt(_SERIAL_MULTIPLICATIONS // n_features), 2)
    n_tiles = len(right) // side
    tiled = n_tiles * side
    # One call multiplies a band of rows with a whole stack of tiles.
    stack = right[:tiled].reshape(n_tiles, side, n_features).swapaxes(1, 2)
    for top in range(0, len(left), side):
        band = left[top : top + side]
        results = out[top : top + side]
        stacked = results[:, :tiled].reshape(len(band), n_tiles, side).swapaxes(0, 1)
        np.matmul(band, stack, out=stacked)
        np.matmul(band, right[tiled:].T, out=results[:, tiled:])
