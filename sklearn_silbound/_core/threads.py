"""The threads of BLAS and OpenMP.

BLAS's threads spin while they wait for each other, which on a busy machine makes small products
many times slower. So we run products on our own workers, and hold BLAS to one thread meanwhile.
"""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from .types import Floats

#: The thread that looks after joblib's idle processes. It runs nobody's code.
_LOKY_THREAD = "ExecutorManagerThread"
#: OpenBLAS starts no threads for a product of up to this many multiplications.
_SERIAL_MULTIPLICATIONS = 2**18


@cache
def _libraries(user_api: str) -> ThreadpoolController:
    return ThreadpoolController().select(user_api=user_api)


def blas_threads() -> int:
    """Return the threads that BLAS is allowed, by OMP_NUM_THREADS, threadpoolctl or joblib."""
    allowed = [library.num_threads for library in _libraries("blas").lib_controllers]
    if allowed:
        return min(allowed)
    # threadpoolctl does not see Apple's Accelerate. The variable may list several levels.
    return int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or joblib.cpu_count())


@contextmanager
def single_blas() -> Iterator[None]:
    """Hold BLAS to one thread, unless another thread is at work.

    The limit belongs to the whole process, and scikit-learn sets it too. A fit in another thread
    would note our limit as the original, and put it back for good after we have lifted it.
    """
    at_work = [one for one in threading.enumerate() if not one.daemon and one.name != _LOKY_THREAD]
    is_alone = at_work == [threading.current_thread()]
    with _libraries("blas").limit(limits=1) if is_alone else nullcontext():
        yield


def single_openmp() -> AbstractContextManager:
    """Hold OpenMP to one thread, for small fits. Its limit belongs to the calling thread alone."""
    return _libraries("openmp").limit(limits=1)


def product(left: Floats, right: Floats, out: Floats) -> None:
    """Set `out` to left @ right.T.

    Where `single_blas` cannot hold BLAS to one thread, the product is made of tiles that are too
    small for more. BLAS's threads would fight ours for the cores, and hang a fork.
    """
    n_features = left.shape[1]
    if out.size * n_features <= _SERIAL_MULTIPLICATIONS or blas_threads() == 1:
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
