"""The Numba options of every kernel.

Numba's disk cache tracks only the file that defines a kernel, so a kernel calls no kernel of
another file.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba

from .compiling import watch_compiler
from .disk_cache import cache_on_disk

watch_compiler()

Kernel = Callable[..., Any]
_REORDER = {"reassoc", "contract"}


def _jit(function: Kernel, **options: Any) -> Kernel:
    # A division by zero gives inf or NaN, as in NumPy. No kernel is called from C.
    options |= {"error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(**options)(function)


def _cached_jit(function: Kernel, **options: Any) -> Kernel:
    compiled = _jit(function, nogil=True, **options)
    cache_on_disk(compiled, function)
    return compiled


#: Strict IEEE arithmetic.
kernel = partial(_cached_jit)
#: Sums may be reordered, so that they vectorise. NaN and inf keep their meaning.
summing_kernel = partial(_cached_jit, fastmath=_REORDER)
#: For a kernel that holds a function of the user's, which no cache can track.
uncached_kernel = partial(_jit, nogil=True)
#: Called only by kernels, which are cached with it inside. It skips the slow-to-compile wrapper
#: through which Python would call it.
helper = partial(_jit, no_cpython_wrapper=True)
summing_helper = partial(helper, fastmath=_REORDER)
#: Pasted into its caller, where constant arguments select one branch.
inlined = partial(helper, inline="always")
