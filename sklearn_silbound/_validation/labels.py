"""Labels in any container become a `Clustering`."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.types import Ints


class UnscorableError(ValueError):
    """The labels are well formed, but this clustering has no score."""


@dataclass(frozen=True)
class Clustering:
    """A partition of the points that are not noise."""

    #: The label of every point, noise included.
    labels: NDArray[Any]
    #: The points that are not noise. None stands for all of them.
    members: Ints | None
    #: The cluster of each member, from 0 to k - 1.
    codes: Ints
    #: The size and the label of each cluster.
    sizes: Ints
    names: NDArray[Any]

    @property
    def coverage(self) -> float:
        return len(self.codes) / len(self.labels)

    def check_length(self, n: int) -> "Clustering":
        if len(self.labels) != n:
            raise ValueError(
                f"X and labels have inconsistent numbers of samples: X has {n} points, but labels "
                f"has length {len(self.labels)}."
            )
        return self

    def check_scorable(self) -> "Clustering":
        k, n = len(self.sizes), len(self.codes)
        if not 2 <= k < n:
            points = f"{n} points" if self.members is None else f"{n} points that are not noise"
            raise UnscorableError(
                f"Number of labels is {k}, for {points}. A silhouette needs at least 2 clusters, "
                "and fewer clusters than points."
            )
        return self


def check_labels(labels: Any, *, noise: bool = False) -> Clustering:
    """Check labels. With `noise`, negative numbers stand for no cluster."""
    values = _as_vector(labels)
    if values.dtype.kind == "O":
        values = _narrow(values)
    if values.dtype.kind in "fmM":
        _refuse_missing(values != values)
    if values.dtype.kind == "f":
        _refuse_fractions(values)
    members = None
    if noise and values.dtype.kind in "if" and (values < 0).any():
        members = np.flatnonzero(values >= 0)
    names, codes = _encode(values if members is None else values[members])
    return Clustering(values, members, codes, np.bincount(codes), names)


def _as_vector(labels: Any) -> NDArray[Any]:
    if np.ma.is_masked(labels):
        _refuse_missing(labels.mask)
    values = np.array(labels)
    if values.dtype.kind in "US" and not isinstance(labels, np.ndarray):
        values = np.array(labels, dtype=object)  # Or NaN among strings would become "nan".
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(
            f"labels must hold one label for each point, but has shape {values.shape}. If it "
            "holds probabilities or indicators, pass labels.argmax(axis=1)."
        )
    return values


def _narrow(values: NDArray[Any]) -> NDArray[Any]:
    """Refuse missing objects, and give numbers a numeric dtype."""
    distinct = set(values)
    if any(map(_is_missing, distinct)):
        _refuse_missing(np.array([_is_missing(value) for value in values]))
    return np.array(values.tolist()) if all(isinstance(v, Real) for v in distinct) else values


def _is_missing(value: Any) -> bool:
    same = value == value  # False for NaN, and not a boolean for pandas.NA.
    return value is None or not (isinstance(same, bool | np.bool_) and same)


def _refuse_missing(missing: NDArray[np.bool_]) -> None:
    if missing.any():
        raise ValueError(
            f"labels has a missing value (None or NaN) in row {missing.argmax()}. Give that point "
            "a label or drop it."
        )


def _refuse_fractions(values: NDArray[Any]) -> None:
    bad = np.isinf(values) | (values != np.floor(values))
    if bad.any():
        raise ValueError(
            f"labels holds {values[bad.argmax()]} in row {bad.argmax()}, which is not a whole "
            "number. Probabilities and other continuous values are not cluster labels."
        )


def _encode(values: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    if values.dtype.kind != "O":
        names = np.unique(values)
        return names, np.searchsorted(names, values)
    # Objects of mixed types have no order of their own.
    code_of = {name: code for code, name in enumerate(sorted(dict.fromkeys(values), key=str))}
    return np.fromiter(code_of, object), np.fromiter(map(code_of.get, values), np.intp)
