"""Numba's disk cache, made to survive a folder that is read-only, full or damaged.

Numba has no setting for any of these, so this module extends its cache classes.
"""

import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache


def _also_read_only(locator: Any) -> type:
    """Make a way of finding the cache accept a folder that holds the kernel but takes no more."""

    def ensure_cache_path(self: Any) -> None:
        try:
            locator.ensure_cache_path(self)
        except OSError:
            if not any(Path(self.get_cache_path()).glob(f"*-{self.get_disambiguator()}.*.nbi")):
                raise

    return type(locator.__name__, (locator,), {"ensure_cache_path": ensure_cache_path})


class _Files(CompileResultCacheImpl):
    _locator_classes: Any = tuple(map(_also_read_only, CompileResultCacheImpl._locator_classes))


class _Cache(FunctionCache):
    _impl_class = _Files

    def load_overload(self, *args: Any) -> Any:
        try:
            return super().load_overload(*args)
        except (OSError, EOFError, pickle.UnpicklingError):
            return self._forget()

    def save_overload(self, *args: Any) -> None:
        try:
            super().save_overload(*args)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._forget()

    def _forget(self) -> None:
        """Empty the index, which may name a file that is damaged or was never written."""
        with suppress(OSError):
            self.flush()


def cache_on_disk(kernel: Any, function: Callable[..., Any]) -> None:
    """Do as Numba's ``cache=True`` does, unless there is no folder for it."""
    with suppress(RuntimeError):
        kernel._cache = _Cache(function)
