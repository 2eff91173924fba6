"""The runs of a comparison: what to fit, with which settings, and what came of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import narwhals as nw
from sklearn.model_selection import ParameterGrid

from .._adapters.copies import unfitted_copy
from .._adapters.fitting import for_last_step
from .._adapters.inputs import as_features, wants_matrix
from .._adapters.labels import fit_counted_rows
from .._adapters.metrics import refuse_similarities
from .._adapters.steps import is_frozen, planned_steps_of, steps_of
from .._core.budget import Stopwatch
from .._core.validation import Problem, column_names

#: What a dict of labellings calls its parameter, whose name it does not give.
UNNAMED = "value"


@dataclass
class Run:
    """One row of a comparison, on its way to a report."""

    name: str
    params: dict[str, Any] = field(default_factory=dict)
    estimator: Any = None
    fit_params: dict[str, Any] = field(default_factory=dict)
    problem: Problem | None = None
    fit_time: float = math.nan
    reason: str | None = None

    def fit(self, X: Any, matrix: Any, problem: Problem) -> None:
        """Fit the estimator on the caller's X, or on the matrix of its distances."""
        X = matrix if wants_matrix(self.estimator) else as_features(self.estimator, X, problem.data)
        stopwatch = Stopwatch()
        try:
            labels = fit_counted_rows(self.estimator, X, problem.data.weights, self.fit_params)
            self.problem = problem.labelled(labels)
        except ValueError as error:
            self.reason = str(error)
        self.fit_time = stopwatch.elapsed


def plan_runs(
    runs: Any, ks: list[int], param_grid: Any, fit_params: Any, problem: Problem
) -> list[Run]:
    """Check the arguments of `compare_clusterings`, and list a run for each row of its table."""
    if column_names(runs) is not None:
        columns = nw.from_native(runs, eager_only=True).iter_columns()
        runs = {column.name: column.to_native() for column in columns}
    if not (isinstance(runs, Mapping) and runs):
        raise TypeError(
            "runs must be a dict that maps at least one name to an estimator or labels, or a data "
            "frame with labels in each column."
        )
    grids, extras = _by_run("param_grid", param_grid, runs), _by_run("fit_params", fit_params, runs)
    planned = []
    for key, run in runs.items():
        try:
            if hasattr(run, "fit"):
                planned += _plan_fits(str(key), run, ks, grids.get(key, {}), extras.get(key, {}))
            else:
                given = run.items() if isinstance(run, Mapping) else [(None, run)]
                for value, labels in given:
                    params = {UNNAMED: value} if labels is not run else {}
                    planned.append(Run(str(key), params, problem=problem.labelled(labels)))
        except ValueError as error:
            raise ValueError(f"Run {str(key)!r}: {error}") from None
    for run in planned:
        if problem.data.precomputed and not (run.estimator is None or wants_matrix(run.estimator)):
            raise ValueError(
                f"Run {run.name!r} needs features, but X is a distance matrix. Give it "
                "metric='precomputed', or pass its labels instead."
            )
    return planned


def _by_run(name: str, settings: Any, runs: Mapping) -> Mapping:
    estimators = [key for key, run in runs.items() if hasattr(run, "fit")]
    if not isinstance(settings, Mapping | None) or any(
        key not in estimators for key in settings or ()
    ):
        raise ValueError(
            f"{name} must be a dict whose keys name runs with an estimator, here {estimators}. "
            f"Got {settings!r}."
        )
    return settings or {}


def _plan_fits(name: str, run: Any, ks: list[int], grid: Any, fit_params: Mapping) -> list[Run]:
    refuse_similarities(planned_steps_of(run)[-1])
    own = {key: value for key, value in fit_params.items() if "__" not in key}
    fit_params = {key: value for key, value in fit_params.items() if key not in own}
    fit_params |= for_last_step(run, own)
    planned = []
    for settings in ParameterGrid(grid):
        template = _with_settings(run, settings)
        params = steps_of(template)[-1].get_params(deep=False)
        knob = next((key for key in ("n_clusters", "n_components") if key in params), "")
        swept = not {knob, *for_last_step(run, {knob: None})}.isdisjoint(settings)
        if (
            not (ks and knob)
            or swept
            or is_frozen(run)
            or params.get("distance_threshold") is not None
        ):
            planned.append(Run(name, settings, template, fit_params))
            continue
        for k in ks:
            estimator = unfitted_copy(template)
            steps_of(estimator)[-1].set_params(**{knob: k})
            planned.append(Run(name, settings | {"n_clusters": k}, estimator, fit_params))
    return planned


def _with_settings(run: Any, settings: dict[str, Any]) -> Any:
    """Return a copy with these parameters. A bare name may be one of a pipeline's last step."""
    estimator = unfitted_copy(run)
    for key, value in settings.items():
        owner = estimator if key in estimator.get_params() else steps_of(estimator)[-1]
        owner.set_params(**{key: value})
    return unfitted_copy(estimator) if settings else estimator
