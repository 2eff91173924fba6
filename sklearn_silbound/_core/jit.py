"""The Numba options of every kernel, and the names under which they are cached.

Numba stamps a cached kernel with its own file only, and pip leaves the cache in place during an
upgrade. So each kernel's name gets a digest of all the sources that are compiled into it.
"""

import gc
import hashlib
import sys
from collections.abc import Callable
from enum import Enum
from functools import cache, partial
from types import ModuleType
from typing import Any

import numba
from numba.core import event
from numba.extending import is_jitted

Kernel = Callable[..., Any]
_PACKAGE = __name__.partition(".")[0]
_REORDER = {"reassoc", "contract"}


@cache
def _digest_of(module_name: str) -> str:
    """Hash a module's source, with whatever it imports that a kernel can hold."""
    module: Any = sys.modules[module_name]
    digest = hashlib.sha256(module.__loader__.get_data(module.__file__))
    # The first kernel of a module is defined after its imports, so these are all here.
    for value in list(vars(module).values()):
        origin = _origin_of(value)
        if isinstance(value, int | float):
            digest.update(repr(value).encode())
        elif origin.partition(".")[0] == _PACKAGE and origin != module_name:
            digest.update(_digest_of(origin).encode())
    return digest.hexdigest()[:12]


def _origin_of(value: Any) -> str:
    """Name the module of something that a kernel can use, and return "" for anything else."""
    if isinstance(value, ModuleType):
        return value.__name__
    is_record = isinstance(value, type) and issubclass(value, tuple | Enum)
    return value.__module__ if is_record or is_jitted(value) else ""


def _jit(function: Kernel, **options: Any) -> Kernel:
    # A division by zero gives inf or NaN, as in NumPy. No kernel is called from C.
    options |= {"error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(**options)(function)


def _refuse_to_interpret(*_: Any) -> None:
    raise RuntimeError("sklearn_silbound's kernels only run compiled. Unset NUMBA_DISABLE_JIT.")


def _cached_jit(function: Kernel, **options: Any) -> Kernel:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return _refuse_to_interpret
    # Numba names the cache's files after `__qualname__`. This file holds the options.
    function.__qualname__ += f"_{_digest_of(function.__module__)}{_digest_of(__name__)[:4]}"
    try:
        return _jit(function, nogil=True, cache=True, **options)
    except RuntimeError:  # No folder is writable, as in a read-only install without a home.
        return _jit(function, nogil=True, **options)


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


@helper
def bisect(values: Any, low: int, high: int, value: float) -> int:
    """Do as `bisect.bisect_left` does. NumPy's `searchsorted` takes Numba far longer to compile."""
    while low < high:
        middle = (low + high) // 2
        if values[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


class WhileCompiling(event.Listener):
    """Calls `begin` when Numba starts on one of our kernels, and `end` with its result after."""

    def __init__(self, begin: Callable[[], Any], end: Callable[[Any], Any]) -> None:
        self.begin = begin
        self.end = end
        #: A stack, since a kernel's helpers are compiled in the middle of it.
        self.results: list[Any] = []

    def on_start(self, compiling: event.Event) -> None:
        if _is_ours(compiling):
            self.results.append(self.begin())

    def on_end(self, compiling: event.Event) -> None:
        if _is_ours(compiling) and self.results:
            self.end(self.results.pop())


def _is_ours(compiling: event.Event) -> bool:
    # A function that was made by `exec` may have None as its module.
    return str(compiling.data["dispatcher"].__module__).partition(".")[0] == _PACKAGE


def _pause_collector() -> bool:
    """Python's garbage collector would take an eighth of the compiler's time, and free little."""
    was_enabled = gc.isenabled()
    gc.disable()
    return was_enabled


def _resume_collector(was_enabled: bool) -> None:
    if was_enabled:
        gc.enable()


event.register("numba:compile", WhileCompiling(_pause_collector, _resume_collector))
