"""The runs of a comparison: what to fit, with which settings, and what came of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import narwhals as nw
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from .._adapters.fitting import for_last_step
from .._adapters.inputs import as_features, refuse_similarities, wants_matrix
from .._adapters.labels import fit_counted_rows, note_on_weights
from .._adapters.steps import is_frozen, planned_steps_of, steps_of, unfitted_copy
from .._core.clock import now
from .._core.validation import Problem, check_members, column_names, row_names

#: What a dict of labellings calls its parameter, whose name it does not give.
UNNAMED = "value"


@dataclass
class Run:
    """One row of a comparison, on its way to a report."""

    name: str
    #: The settings that tell it from the other rows of its name.
    params: dict[str, Any] = field(default_factory=dict)
    #: A copy of our own, or None for labels that were given.
    estimator: Any = None
    fit_params: dict[str, Any] = field(default_factory=dict)
    #: The problem with its labels, once there are any.
    problem: Problem | None = None
    fit_time: float = math.nan
    #: Why it has no score.
    reason: str | None = None

    def fit(self, X: Any, matrix: Any, problem: Problem) -> None:
        """Fit the estimator on the caller's X, or on the matrix of its distances."""
        if wants_matrix(self.estimator):
            given = matrix
        else:
            given = as_features(self.estimator, X, problem.data)
        start = now()
        try:
            labels = fit_counted_rows(self.estimator, given, problem.data.weights, self.fit_params)
            note = note_on_weights(self.estimator, problem.data.weights)
            self.problem = replace(_labelled(problem, labels), note=note)
        except ValueError as error:
            self.reason = str(error)
        self.fit_time = now() - start


def plan_runs(
    runs: Any, counts: list[int], param_grid: Any, fit_params: Any, problem: Problem
) -> list[Run]:
    """Check the arguments of `compare_clusterings`, and list a run for each row of its table."""
    runs = _as_mapping(runs)
    grids = _check_by_run("param_grid", param_grid, runs)
    all_fit_params = _check_by_run("fit_params", fit_params, runs)
    planned = []
    for key, run in runs.items():
        name = str(key)
        try:
            if hasattr(run, "fit"):
                grid = grids.get(key, {})
                planned += _plan_fits(name, run, counts, grid, all_fit_params.get(key, {}))
            else:
                planned += _plan_given(name, run, problem)
        except ValueError as error:
            raise ValueError(f"Run {name!r}: {error}") from None

    for run in planned:
        needs_features = run.estimator is not None and not wants_matrix(run.estimator)
        if needs_features and problem.data.precomputed:
            raise ValueError(
                f"Run {run.name!r} needs features, but X is a distance matrix. Give it "
                "metric='precomputed', or pass its labels instead."
            )
    return planned


def _as_mapping(runs: Any) -> Mapping:
    if column_names(runs) is not None:
        columns = nw.from_native(runs, eager_only=True).iter_columns()
        runs = {column.name: column.to_native() for column in columns}
    if not (isinstance(runs, Mapping) and runs):
        raise TypeError(
            "runs must be a dict that maps at least one name to an estimator or labels, or a data "
            "frame with labels in each column."
        )
    return runs


def _check_by_run(argument: str, settings: Any, runs: Mapping) -> Mapping:
    """Return an argument that holds settings for some of the estimators, by their runs' names."""
    if settings is None:
        return {}
    estimators = [key for key, run in runs.items() if hasattr(run, "fit")]
    if not isinstance(settings, Mapping) or not set(settings) <= set(estimators):
        raise ValueError(
            f"{argument} must be a dict whose keys name runs with an estimator, here "
            f"{estimators}. Got {settings!r}."
        )
    return settings


def _plan_given(name: str, given: Any, problem: Problem) -> list[Run]:
    """List the runs of one labelling, or of a dict from a parameter's values to labellings."""
    if not isinstance(given, Mapping):
        return [Run(name, problem=_labelled(problem, given))]
    return [
        Run(name, {UNNAMED: value}, problem=_labelled(problem, labels))
        for value, labels in given.items()
    ]


def _labelled(problem: Problem, labels: Any) -> Problem:
    if problem.row_names is None:
        problem = replace(problem, row_names=row_names(labels))
    labelled = problem.labelled(labels)
    check_members(problem, labelled.members)
    return labelled


def _plan_fits(
    name: str, estimator: Any, counts: list[int], grid: Any, fit_params: Mapping
) -> list[Run]:
    """List a run for each setting in the grid, and each number of clusters that it takes."""
    refuse_similarities(planned_steps_of(estimator)[-1])
    # A bare name is a parameter of the last step's fit.
    prefixed = {key: value for key, value in fit_params.items() if "__" in key}
    bare = {key: value for key, value in fit_params.items() if "__" not in key}
    fit_params = prefixed | for_last_step(estimator, bare)

    planned = []
    for settings in ParameterGrid(grid):
        template = _with_settings(estimator, settings)
        parameter = _free_count_parameter(template, settings)
        if not counts or parameter is None:
            planned.append(Run(name, settings, template, fit_params))
            continue
        for count in counts:
            copy = unfitted_copy(template)
            steps_of(copy)[-1].set_params(**{parameter: count})
            planned.append(Run(name, settings | {"n_clusters": count}, copy, fit_params))
    return planned


def _free_count_parameter(estimator: Any, settings: dict[str, Any]) -> str | None:
    """Return the parameter for the number of clusters, unless something else decides that."""
    params = steps_of(estimator)[-1].get_params(deep=False)
    if is_frozen(estimator) or params.get("distance_threshold") is not None:
        return None
    for parameter in ("n_clusters", "n_components"):
        if parameter in params:
            spellings = {parameter, *for_last_step(estimator, {parameter: None})}
            return parameter if spellings.isdisjoint(settings) else None
    return None


def _with_settings(estimator: Any, settings: dict[str, Any]) -> Any:
    """Return a copy with these parameters. A bare name may be one of a pipeline's last step."""
    copy = unfitted_copy(estimator)
    # A setting may hold an estimator of the caller's, which the fit would change.
    for key, value in clone(settings, safe=False).items():
        owner = copy if key in copy.get_params() else steps_of(copy)[-1]
        owner.set_params(**{key: value})
    return copy
