"""The stored formats: whatever a release pickled opens in every later one.

====== ======= =================================================================================
Format Release What sets it apart
====== ======= =================================================================================
1      0.1.0   Estimators keep no weights, and reports know nothing of their clustered points.
2      0.2.0   Like format 1, it names each class by the private module that defined it.
3      0.3.0   It names each class as ``sklearn_silbound.Name``, and records its number.
====== ======= =================================================================================

A pickle holds public classes and plain values only. To change what a class stores, add a function
to `_MIGRATIONS`, or give the new field of a `Result` a default that is right for old pickles.
"""

import math
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from ._core.validation import as_matrix, check_labels, check_weights, name_of_metric

State = dict[str, Any]

FORMAT = 3
#: Formats 1 and 2 name these modules, which are gone. They also name `_baseline` and `_compare`,
#: which are packages now and still hold the same public names.
_OLD_MODULES = (
    "_assessment",
    "_bound",
    "_bound.functions",
    "_certificate",
    "_clusterer",
    "_comparison",
    "_displays",
    "_displays.assessment",
    "_displays.curve",
    "_displays.silhouette",
    "_estimate",
    "_estimator",
    "_report",
    "_scorers",
    "_silhouette",
    "_silhouette.functions",
    "_splitter",
)


def publish(package: ModuleType) -> None:
    """Make new pickles name the package itself, and let old ones find their classes in it."""
    for name in package.__all__:
        public = getattr(package, name)
        if hasattr(public, "__qualname__"):  # A ready scorer is neither a class nor a function.
            public.__module__ = package.__name__
    for path in _OLD_MODULES:
        sys.modules[f"{package.__name__}.{path}"] = package


class Stored:
    """A public object whose pickle records its format, and is migrated as it is opened."""

    def __getstate__(self) -> State:
        return vars(self) | {"_format": FORMAT}

    def __setstate__(self, state: State) -> None:
        vars(self).update(_migrated(type(self), state))
        if "_format" not in state:
            _renew_ceilings_of_relative_weights(self)


class Result(Stored):
    """A frozen dataclass whose arrays are read-only."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def __setstate__(self, state: State) -> None:
        # The constructor fills in the defaults of newer fields, and locks the arrays again.
        fields = _migrated(type(self), state)
        vars(self).update(vars(type(self)(**fields)))


def _migrated(kind: type, state: State) -> State:
    """Return the state of an object of this class in today's format."""
    state = dict(state)
    stored_format = state.pop("_format", None)
    if stored_format is None:
        # Formats 1 and 2 recorded no number, so each migration tells them by their fields.
        for ancestor in kind.__mro__:
            for migrate in _MIGRATIONS.get(ancestor.__name__, ()):
                state = migrate(state)
    return state


def _bound_from_format_1(state: State) -> State:
    state = {"max_time": 0, "random_state": 0} | state
    if "_fit_X" not in state or "_fit_weights" in state:
        return state
    metric, params = state["_fit_metric"]
    X, encoding = as_matrix(state["_fit_X"], metric)
    return state | {
        "_fit_X": X,
        "_fit_weights": None,
        "_fit_encoding": encoding,
        "_fit_names": (name_of_metric(metric, params), None),
        "certificate_": None,
    }


def _table_from_format_2(state: State) -> State:
    """Format 2 kept the columns of weight 0, and read categories that are numbers as numbers."""
    metric, params = state.get("_fit_metric", (None, {}))
    if metric != "gower":
        return state
    X = state["_fit_X"].copy()
    encoding = dict(state["_fit_encoding"])
    for position, (name, kind, origin) in encoding.items():
        column = X[:, position]
        if params["weights"][position] == 0:
            column[:] = 0
            encoding[position] = (name, "ignored", None)
        elif kind == "codes":
            present = ~np.isnan(column)
            offsets, column[present] = np.unique(column[present], return_inverse=True)
            levels = offsets.tolist()
            if origin:  # It is that of integers which a float would round.
                levels = [origin + int(offset) for offset in levels]
            encoding[position] = (name, "levels", tuple(levels))
    return state | {"_fit_X": X, "_fit_encoding": encoding}


def _renew_ceilings_of_relative_weights(estimator: Any) -> None:
    """In format 2, a weight such as 2.5 gave its row copies. Today's scores need other ceilings."""
    weights = vars(estimator).get("_fit_weights")
    if weights is None or not hasattr(estimator, "sample_bounds_"):
        return
    if check_weights(weights, len(weights)).relative and weights.max() > 1:
        estimator._renew_ceilings()


def _scorer_from_format_1(state: State) -> State:
    return {"certificate": None} | state


def _report_from_format_1(state: State) -> State:
    if "clustered_asw" in state:
        return state
    clustered_asw = state["asw"] / state["coverage"]
    gap = math.nan
    if state["bound_k"] > 0:
        gap = max(1 - clustered_asw / state["bound_k"], 0.0)
    sizes = tuple(check_labels(state["labels"]).sizes.tolist())
    return state | {"clustered_asw": clustered_asw, "gap": gap, "cluster_sizes": sizes}


def _assessment_from_format_2(state: State) -> State:
    """It recommended no labels, and its report was for the rows of its certificate."""
    del state["_unshrunk"]
    report = state["report"]
    return state | {"labels": report.labels, "_searched_asw": report.clustered_asw}


#: For each class, the steps from format 1 to today's, in order.
_MIGRATIONS: dict[str, list[Callable[[State], State]]] = {
    "KeepsRows": [_table_from_format_2],
    "Assessment": [_assessment_from_format_2],
    "SilhouetteBound": [_bound_from_format_1],
    "SilhouetteReport": [_report_from_format_1],
    "SilhouetteScorer": [_scorer_from_format_1],
}
