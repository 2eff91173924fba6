"""Copies that keep other people's code from changing the caller's data and estimators."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import clone

from .steps import is_kind, planned_steps_of


def protected_call(method: Callable[..., Any], X: Any, *args: Any, **params: Any) -> Any:
    """Call a method on X in a form through which it cannot change X."""
    # What may be a distance matrix is large. It is copied only if a read-only view is refused.
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[0] == X.shape[1]:
        view = X.view()
        view.flags.writeable = False
        with suppress(ValueError, TypeError):
            return method(view, *args, **params)
    return method(deepcopy(X), *args, **params)


def unfitted_copy(estimator: Any) -> Any:
    """Clone an estimator. hdbscan's is copied whole, since `clone` drops its metric's keywords."""
    copy = clone(estimator)
    original = planned_steps_of(estimator)[-1:]
    cloned = planned_steps_of(copy)[-1:]
    for source, target in zip(original, cloned, strict=False):
        if is_kind(source, "hdbscan", "HDBSCAN") and is_kind(target, "hdbscan", "HDBSCAN"):
            vars(target).update(vars(source))
    return copy
