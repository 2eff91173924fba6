"""The stored formats: whatever a release pickled opens in every later one.

====== ======= =================================================================================
Format Release What sets it apart
====== ======= =================================================================================
1      0.1.0   Estimators keep no weights, and reports know nothing of their clustered points.
2      0.2.0   Like format 1, it names each class by the private module that defined it.
3      0.3.0   It names each class as ``sklearn_silbound.Name``, and records its number.
4      0.4.0   It gives each class's name to `_restore`. Parts of results are classes too.
====== ======= =================================================================================

A pickle holds plain values and subclasses of `Stored`, whose names must therefore stay. To change
what a class stores, add a function to `_MIGRATIONS`, or give the new field of a `Result` a default
that is right for old pickles.
"""

import inspect
import math
import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import starmap
from types import ModuleType
from typing import Any

import numpy as np

from ._core.validation import as_matrix, check_labels, check_weights, name_of_metric

State = dict[str, Any]

FORMAT = 4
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


#: Each subclass of `Stored` in this package, by its name.
_CLASSES: dict[str, Any] = {}


def _restore(name: str) -> Any:
    """Return an empty object of a stored class, wherever that is defined now."""
    return object.__new__(_CLASSES[name])


def publish(package: ModuleType) -> None:
    """Make new pickles name the package itself, and let old ones find their classes in it."""
    vars(package)[_restore.__name__] = _restore
    for function in filter(inspect.isfunction, vars(package).values()):
        function.__module__ = package.__name__
    for path in _OLD_MODULES:
        sys.modules[f"{package.__name__}.{path}"] = package


class Stored:
    """An object whose pickle records its format, and is migrated as it is opened."""

    def __init_subclass__(cls, **settings: Any) -> None:
        super().__init_subclass__(**settings)
        if cls.__module__.startswith(f"{__package__}."):
            _CLASSES[cls.__name__] = cls

    def __reduce_ex__(self, protocol: Any) -> Any:
        name = type(self).__name__
        if _CLASSES.get(name) is not type(self):  # A user's subclass.
            return super().__reduce_ex__(protocol)
        return _restore, (name,), self.__getstate__()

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
    # Formats 1 and 2 recorded no number, so each migration tells them by their fields.
    stored_format = state.pop("_format", 2)
    for last_format, name, migrate in _MIGRATIONS:
        if stored_format <= last_format and name in (one.__name__ for one in kind.__mro__):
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


def _report_from_format_3(state: State) -> State:
    names = "a", "b", "neighbors", "weights", "index", "stand_for"
    details = _CLASSES["PointDetails"](**{name: state.pop(f"_{name}", None) for name in names})
    return state | {"_points": details}


def _assessment_from_format_3(state: State) -> State:
    """It kept why it had no baseline, and its changes were bare tuples."""
    del state["_no_baseline"], state["_baseline_coverage"]
    if state["rows"] is not None:
        state["certificate"] = replace(state["certificate"], _sample_of=state["n_rows"])
    return state | {"_changes": tuple(starmap(_CLASSES["Change"], state.get("_changes", ())))}


def _separation_from_format_3(state: State) -> State:
    return state | {"_pairs": tuple(starmap(_CLASSES["Pair"], state["_pairs"]))}


def _clusterer_from_format_3(state: State) -> State:
    return {"max_cluster_size": None} | state


def _estimate_from_format_3(state: State) -> State:
    return state | {"_strata": tuple(starmap(_CLASSES["ScoredCluster"], state.get("_strata", ())))}


#: In order: the last format that needs a step, the class that it is for, and the step.
_MIGRATIONS: list[tuple[int, str, Callable[[State], State]]] = [
    (2, "SilhouetteBound", _bound_from_format_1),
    (2, "SilhouetteReport", _report_from_format_1),
    (2, "SilhouetteScorer", _scorer_from_format_1),
    (2, "KeepsRows", _table_from_format_2),
    (2, "Assessment", _assessment_from_format_2),
    (3, "SilhouetteReport", _report_from_format_3),
    (3, "Assessment", _assessment_from_format_3),
    (3, "Separation", _separation_from_format_3),
    (3, "SilhouetteClustering", _clusterer_from_format_3),
    (3, "SilhouetteEstimate", _estimate_from_format_3),
]
