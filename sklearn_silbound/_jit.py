"""The Numba options of every kernel.

Numba's disk cache tracks only the file that defines a kernel, so a kernel calls no kernel of
another file.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba

Kernel = Callable[..., Any]
_REORDER = {"reassoc", "contract"}


def _compile_lazily(function: Kernel, **options: Any) -> Kernel:
    jit = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    try:
        return jit(cache=True)(function)
    except RuntimeError:  # No cache folder is writable.
        return jit()(function)


#: Strict IEEE arithmetic.
kernel = partial(_compile_lazily)
#: Sums may be reordered, so that they vectorise. NaN and inf keep their meaning.
summing_kernel = partial(_compile_lazily, fastmath=_REORDER)
#: Called only by other kernels, which are cached with it inside. It skips the slow-to-compile
#: wrapper through which Python would call it.
helper = partial(numba.njit, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
summing_helper = partial(helper, fastmath=_REORDER)
#: Pasted into its caller, where constant arguments select one branch.
inlined = partial(helper, inline="always")
