"""Labels in any container become a `Clustering`.

Labels may be any values, but kernels need the numbers 0 to k - 1. A `Clustering` holds both: the
caller's names for the results, and codes for the rows that take part.
"""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..types import Floats, Ints
from .frames import is_missing, refuse_container, without_dictionaries
from .levels import Levels, is_blank, lookalikes, tidy
from .weights import Weights

#: It is over a half, so that a cluster has at most one member of such a share.
_MOST_OF_A_CLUSTER = 0.75
#: Labels with fewer letters in a row are codes, in which "a" and "A" may well be two clusters.
_WORD = re.compile(r"[^\W\d_]{3}")
_NEGATIVE = re.compile(r"-[1-9]\d*(\.0*)?")
_ONE_EACH = "labels must hold one label for each point"
_FROM_LISTS = (
    "If it lists the row numbers of each cluster, make labels = np.full(len(X), -1), and set "
    "labels[list(rows)] = k for the rows of each cluster k."
)


class UnscorableError(ValueError):
    """The labels are well formed, but this clustering has no score."""


@dataclass(frozen=True)
class Clustering:
    """A partition of the members: the rows that are not noise and have weight."""

    #: The label of every row.
    labels: NDArray[Any]
    #: The rows of the members. None stands for all rows.
    members: Ints | None
    #: The cluster of each member, from 0 on.
    codes: Ints
    #: The label of each cluster.
    names: NDArray[Any]
    #: The weights of the members.
    weights: Weights
    #: The weight of each cluster. They are integers unless the weights are relative.
    sizes: NDArray[Any]
    #: The members' share of the weight of all rows.
    coverage: float
    #: The levels of labels that came as an ordered categorical.
    order: tuple | None = None

    @property
    def n_clusters(self) -> int:
        return len(self.sizes)

    @property
    def smallest(self) -> float:
        """The weight of the lightest cluster."""
        return self.sizes.min().item()

    @property
    def rows(self) -> Ints:
        """The row numbers of the members."""
        return np.arange(len(self.labels)) if self.members is None else self.members

    def mates(self) -> Floats:
        """Return the weight of each member's cluster without the member."""
        sizes = self.sizes[self.codes]
        if not self.weights.relative:
            return sizes - 1.0
        # Subtracting a weight that is most of its cluster would lose the light members.
        weights = self.weights.values
        is_heavy = weights > _MOST_OF_A_CLUSTER * sizes
        light_sizes = np.bincount(self.codes, weights * ~is_heavy)[self.codes]
        return np.where(is_heavy, light_sizes, sizes - weights)

    def merged(self, rows: Ints, weights: Weights) -> Clustering:
        """Return the clustering of some members, which stand for all with these weights."""
        return replace(self, codes=self.codes[rows], weights=weights)

    def check_scorable(self) -> Clustering:
        """Return the clustering, unless it is one cluster or has every point alone."""
        n = self.weights.n_points
        if not 2 <= self.n_clusters < n:
            which = "" if self.coverage == 1 else " that are not noise"
            raise UnscorableError(
                f"Number of labels is {self.n_clusters}. Valid values are 2 to n_samples - 1 "
                f"(inclusive), and there are {n} points{which}."
            )
        return self


def members_by_cluster(codes: Ints, n_clusters: int) -> list[Ints]:
    """Return the positions that hold each code, in rising order."""
    # NumPy sorts integers of up to 16 bits in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(n_clusters)), kind="stable")
    ends = np.bincount(codes, minlength=n_clusters).cumsum().tolist()
    return [order[start:stop] for start, stop in pairwise([0, *ends])]


def check_labels(
    labels: Any, weights: Weights | None = None, *, noise: bool = True, order: tuple | None = None
) -> Clustering:
    """Check a label for each weight. With `noise`, negative numbers stand for no cluster.

    The clusters are sorted by their labels, unless those have an `order` of their own.
    """
    values = _as_vector(labels)
    weights = weights or Weights(len(values))
    if len(values) != weights.n:
        raise ValueError(
            f"X and labels have inconsistent numbers of samples: X has {weights.n} points, but "
            f"labels has length {len(values)}."
        )
    if values.dtype.kind == "O":
        values = _narrow(values)
    if values.dtype.kind in "fmM":
        _refuse_missing(values != values)
    if values.dtype.kind == "f":
        _refuse_fractions(values)

    clustered = ~is_noise(values) if noise else np.ones(len(values), bool)
    is_member = clustered & (weights.values > 0)
    members = None if is_member.all() else np.flatnonzero(is_member)
    names, codes = _encode(values if members is None else values[members])
    if order is not None:
        rank_of = {name: rank for rank, name in enumerate(order)}
        by_rank = np.argsort([rank_of[name] for name in names.tolist()])
        names, codes = names[by_rank], np.argsort(by_rank)[codes]
    member_weights = weights.take(members)
    return Clustering(
        labels=values,
        members=members,
        codes=codes,
        names=names,
        weights=member_weights,
        sizes=member_weights.by_group(codes),
        coverage=weights.mean(clustered),
        order=order,
    )


def respelled(labels: Any) -> NDArray[Any]:
    """Return a vector of the labels, in which each cluster has the first of its spellings."""
    values = _as_vector(labels)
    if values.dtype.kind not in "OUT":
        return values
    objects = values.tolist()
    levels = Levels("labels")
    spelling_of = {}
    for label in dict.fromkeys(objects):
        if is_missing(label):
            return values  # It is refused later, with its row.
        if is_blank(label):
            raise ValueError(
                f"labels has a missing value (blank text) in row {objects.index(label)}. Give "
                "that point a label or drop it."
            )
        spelling_of[label] = levels.values[levels.code(label)]
    _refuse_lookalikes(levels.values)
    if len(levels.values) == len(spelling_of):
        return values
    return np.fromiter(map(spelling_of.get, objects), object)


def _refuse_lookalikes(names: list[Any]) -> None:
    words = [name for name in names if isinstance(name, str) and _WORD.search(tidy(name))]
    pair = lookalikes(words)
    if pair:
        raise ValueError(
            f"labels holds {pair[0]!r} and {pair[1]!r}, which differ only in case or a final "
            "period. If they are one cluster, spell them alike. If they are two, rename one."
        )


def is_noise(labels: NDArray[Any]) -> Any:
    """Flag negative numbers, also as the "-1" or "-1.0" that they become in a column of text."""
    if labels.dtype.kind in "OUT":
        objects = labels.tolist()
        noise = set(filter(_means_noise, set(objects)))
        return np.fromiter(map(noise.__contains__, objects), bool, len(labels))
    if labels.dtype.kind in "if":
        return labels < 0
    return np.zeros(len(labels), bool)


def _means_noise(label: Any) -> bool:
    if isinstance(label, Real):
        return float(label) < 0
    return isinstance(label, str) and bool(_NEGATIVE.fullmatch(tidy(label)))


def _as_vector(labels: Any) -> NDArray[Any]:
    """Return a copy with one label for each row."""
    refuse_container(labels, "labels")
    if isinstance(labels, np.ma.MaskedArray) and np.ma.is_masked(labels):
        _refuse_missing(np.ma.getmaskarray(labels))
    labels = without_dictionaries(labels)
    try:
        values = np.array(labels)
    except ValueError:  # Lists that differ in length.
        raise ValueError(f"{_ONE_EACH}, but holds lists. {_FROM_LISTS}") from None
    if values.dtype.kind in "US" and not isinstance(labels, np.ndarray):
        values = np.array(labels, dtype=object)  # Or NaN among strings would become "nan".
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if isinstance(labels, Mapping):
        raise ValueError(f"{_ONE_EACH}, in the order of the rows, but is a dict. {_FROM_LISTS}")
    if values.ndim != 1:
        raise ValueError(
            f"{_ONE_EACH}, but has shape {values.shape}. If it holds probabilities or indicators, "
            f"pass labels.argmax(axis=1). {_FROM_LISTS}"
        )
    if values.dtype.kind == "O":
        for kind in set(map(type, values)):
            if not issubclass(kind, Hashable):
                raise ValueError(f"{_ONE_EACH}, but holds a {kind.__name__}. {_FROM_LISTS}")
    return values


def _narrow(values: NDArray[Any]) -> NDArray[Any]:
    """Refuse missing objects, and give numbers a numeric dtype."""
    distinct = set(values)
    if any(map(is_missing, distinct)):
        _refuse_missing(np.array([is_missing(value) for value in values]))
    if all(isinstance(value, Real) for value in distinct):
        return np.array(values.tolist())
    return values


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
    """Return the distinct labels in order, and the position of each value among them."""
    if values.dtype.kind not in "OUT":
        return np.unique(values, return_inverse=True)
    objects = values.tolist()
    ordered = sorted(dict.fromkeys(objects), key=_reading_order)
    code_of = {name: code for code, name in enumerate(ordered)}
    return np.fromiter(ordered, object), np.fromiter(map(code_of.get, objects), np.intp)


def _reading_order(name: Any) -> list[Any]:
    """Sort any objects by their text, with "2" before "10"."""
    parts: list[Any] = re.split(r"(\d{1,18})", str(name))
    parts[1::2] = map(int, parts[1::2])  # Text and runs of digits take turns.
    return parts
