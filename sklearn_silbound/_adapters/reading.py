"""The one way in for whatever takes labels or an estimator: its labels, space and metric."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._core.context import Context, make_context
from .._core.engine.workers import get_workers
from .._core.text import list_text
from .._core.types import Metric
from .._core.validation import (
    DiagonalError,
    check_choice,
    check_metric,
    check_problem,
    check_weights,
    column_names,
    refuse_container,
    row_names,
)
from .fitting import for_last_step, transformed
from .inputs import (
    METRIC_PARAMETERS,
    NamedMetric,
    as_measured,
    count_rows,
    input_of,
    lacks_matrix,
    metric_of,
    refuse_similarities,
    takes_distances,
)
from .labels import check_clusters, fit_counted_rows, is_fitted, labels_for, note_on_weights
from .steps import (
    candidates_of,
    is_search,
    lists_candidates,
    passes_through,
    planned_steps_of,
    search_in,
    silhouette_scorer_of,
    steps_of,
    unfitted_copy,
)


class ScoredSpace(NamedTuple):
    """Where an estimator's clustering is scored."""

    rows: Any
    metric: Metric
    params: dict[str, Any] | None
    #: The transformers that made `rows` out of X, and those between them and the clusterer.
    applied: list[Any]
    remaining: list[Any]
    #: What goes into the `remaining` steps, or the clusterer. `rows` may be another form of it.
    output: Any

    @property
    def name(self) -> str | None:
        """Describe it as in "StandardScaler and PCA (2 columns)". None stands for X itself."""
        names = [type(step).__name__ for step in self.applied if not passes_through(step)]
        if not names:
            return None
        shape: tuple[int, ...] = getattr(self.rows, "shape", ())
        if self.metric == "precomputed" or len(shape) != 2:
            return list_text(names)
        columns = "1 column" if shape[1] == 1 else f"{shape[1]:,} columns"
        return f"{list_text(names)} ({columns})"

    def context(self, X: Any, labels: Any, sample_weight: Any, **settings: Any) -> Context:
        """Return the context of these rows, under the names that they have in the caller's X."""
        context = make_context(
            self.rows,
            labels,
            metric=self.metric,
            metric_params=self.params,
            sample_weight=sample_weight,
            **settings,
        )
        columns = context.problem.columns or _names_after(self.applied, column_names(X))
        problem = replace(context.problem, space=self.name, columns=columns)
        if row_names(X) is not None:
            problem = replace(problem, row_names=row_names(X))
        return context.on(problem)


class Reading(NamedTuple):
    """A clustering in the space in which it is judged."""

    context: Context
    space: ScoredSpace
    #: The fitted estimator that gave the labels, if one did.
    estimator: Any = None


@dataclass(frozen=True)
class Reader:
    """How to read estimators. The fields are those of `SilhouetteScorer`.

    By default, the metric and the space of a search's scorer are inherited.
    """

    metric: Metric = "auto"
    params: dict[str, Any] | None = None
    labels: str = "auto"
    space: str = "clusterer"

    def __post_init__(self) -> None:
        if self.metric != "auto":
            check_metric(self.metric, self.params)
        check_choice("labels", self.labels, ("auto", "fitted"))
        check_choice("space", self.space, ("clusterer", "input", "rescaled"))

    def read(self, estimator: Any, X: Any, sample_weight: Any = None, **settings: Any) -> Reading:
        """Read a fitted estimator's clustering of all rows. The settings are `make_context`'s."""
        refuse_container(X)
        clusterer = steps_of(estimator)[-1]
        check_clusters(clusterer)
        space = self.find_space(estimator, X)
        if self._lacks_matrix(estimator, X):
            matrix = self.input_of(estimator, X, sample_weight, settings.get("n_jobs"))
            seen = transformed(space.remaining, matrix)
        else:
            seen = transformed(space.remaining, space.output)
            _check_matrices(space, clusterer, seen)
        labels = labels_for(clusterer, seen, self.labels == "fitted", sample_weight)
        return Reading(space.context(X, labels, sample_weight, **settings), space, estimator)

    def input_of(self, estimator: Any, X: Any, sample_weight: Any, n_jobs: Any) -> Any:
        """Return X, or for a clusterer of distances that is given features, their matrix."""
        metric, params = self._asked_metric(estimator)
        return input_of(estimator, X, metric, params, sample_weight, get_workers(n_jobs))

    def find_space(self, estimator: Any, X: Any) -> ScoredSpace:
        """Return the space in which to score an estimator whose transformers are fitted."""
        steps = steps_of(estimator)
        *transformers, clusterer = steps
        metric, params = self._asked_metric(estimator)
        if self._lacks_matrix(estimator, X):
            return _space_of_input(X, metric, params)._replace(remaining=transformers)

        n_applied = self._count_applied(estimator)
        applied = transformers[:n_applied]
        remaining = transformers[n_applied:]
        if not remaining or metric == "auto":
            refuse_similarities(clusterer)
        output = transformed(applied, X)
        rows = output
        if self.space == "rescaled":
            rows = _rescaled(clusterer, output)
        elif self.space == "clusterer" and not remaining:
            # A SilhouetteClustering that refines a pipeline measures after that pipeline's steps.
            inner = list(getattr(clusterer, "init_steps_", ()))
            rows = transformed(inner, output)
            applied = applied + inner
        if metric == "auto":
            rows, own = as_measured(clusterer, rows, metric_of(steps, is_input=bool(remaining)))
            metric = own.metric
            params = own.params | params
        return ScoredSpace(rows, metric, params, applied, remaining, output)

    def _lacks_matrix(self, estimator: Any, X: Any) -> bool:
        return lacks_matrix(estimator, X, self._asked_metric(estimator).metric)

    def _asked_metric(self, estimator: Any) -> NamedMetric:
        """Return our own metric, or else that of a search's scorer. It may still be "auto"."""
        params = self.params or {}
        scorer = silhouette_scorer_of(estimator)
        # "precomputed" describes the X of the search. Whether ours is a matrix too is seen later.
        if self.metric != "auto" or scorer is None or scorer.metric == "precomputed":
            return NamedMetric(self.metric, params)
        return NamedMetric(scorer.metric, (scorer.metric_params or {}) | params)

    def _count_applied(self, estimator: Any) -> int:
        """Return the number of transformers that come before the space to score."""
        if self.space == "input":
            return 0
        n_steps = len(steps_of(estimator))
        scorer = silhouette_scorer_of(estimator)
        # A rescaled space is never inherited. It has gaps of its own making.
        if self.space == "clusterer" and scorer is not None and scorer.space == "input":
            return n_steps - len(steps_of(search_in(estimator)))
        return n_steps - 1


def _space_of_input(X: Any, metric: Metric, params: dict[str, Any] | None) -> ScoredSpace:
    metric = "euclidean" if metric == "auto" else metric
    return ScoredSpace(X, metric, params, applied=[], remaining=[], output=X)


def _names_after(transformers: list[Any], names: Any) -> list[Any] | None:
    """Return the names of the columns that these fitted steps put out, if they tell them."""
    for step in transformers:
        try:
            names = step.get_feature_names_out(names).tolist()
        except AttributeError, ValueError:
            if not passes_through(step):
                return None
    is_numbered = names == [f"x{column}" for column in range(len(names or ()))]
    return None if is_numbered else names


def _rescaled(clusterer: Any, rows: Any) -> Any:
    if not hasattr(clusterer, "rescale"):
        raise ValueError(
            "space='rescaled' needs a clusterer with feature weights, such as "
            f"FeatureWeightedKMeans, but {type(clusterer).__name__} has no method rescale."
        )
    return np.asarray(clusterer.rescale(rows))


def _check_matrices(space: ScoredSpace, clusterer: Any, seen: Any) -> None:
    """Refuse what is no distance matrix before a fit does, with advice for a scorer."""
    if space.metric == "precomputed":
        matrix = space.rows
    elif takes_distances(clusterer) and not sparse.issparse(seen):
        matrix = seen
    else:
        return
    try:
        check_problem(matrix, "precomputed", None)
    except DiagonalError as error:
        advice = "Ordinary folds cut a test x train slice out of the matrix: use cv=WholeData()."
        if space.remaining and space.metric == "precomputed":
            advice += " If the pipeline itself makes the distances, name the input's metric."
        raise ValueError(f"{error} {advice}") from None
    except ValueError as error:
        if space.applied and sparse.issparse(matrix):
            raise ValueError(f"{error} To score a pipeline's input, use space='input'.") from None
        raise


def read_clustering(
    X: Any,
    labels: Any,
    *,
    metric: Metric,
    metric_params: dict[str, Any] | None,
    sample_weight: Any,
    **settings: Any,
) -> Reading:
    """Read labels, or an estimator, of which a clone is fitted if it is unfitted.

    The settings are those of `make_context`.
    """
    if not hasattr(labels, "fit"):
        space = _space_of_input(X, metric, metric_params)
        return Reading(space.context(X, labels, sample_weight, **settings), space)
    refuse_container(X)
    estimator = labels
    reader = Reader(metric, metric_params)
    if is_fitted(estimator):
        return reader.read(estimator, X, sample_weight, **settings)

    estimator, labels = _fit_copy(reader, estimator, X, sample_weight, settings.get("n_jobs"))
    space = reader.find_space(estimator, X)
    context = space.context(X, labels, sample_weight, **settings)
    note = note_on_weights(estimator, context.problem.data.weights)
    return Reading(context.on(replace(context.problem, note=note)), space, estimator)


def read_space(
    X: Any,
    estimator: Any,
    *,
    metric: Metric,
    metric_params: dict[str, Any] | None,
    sample_weight: Any,
    **settings: Any,
) -> Reading:
    """Do as `read_clustering` does, but without labels, so that a bare clusterer needs no fit."""
    refuse_container(X)
    reader = Reader(metric, metric_params)
    *transformers, clusterer = steps_of(estimator)
    refines_estimator = hasattr(getattr(clusterer, "init", None), "fit")
    fit_settles_space = transformers or is_search(clusterer) or refines_estimator
    if fit_settles_space and not is_fitted(estimator):
        estimator, _ = _fit_copy(reader, estimator, X, sample_weight, settings.get("n_jobs"))
    space = reader.find_space(estimator, X)
    return Reading(space.context(X, None, sample_weight, **settings), space, estimator)


def _fit_copy(
    reader: Reader, estimator: Any, X: Any, sample_weight: Any, n_jobs: Any
) -> tuple[Any, Any]:
    """Return a fitted copy of an estimator, and its labels."""
    *transformers, clusterer = planned_steps_of(estimator)
    if search_in(estimator) is None:  # A search's grid may put another clusterer in its place.
        check_clusters(clusterer)
    if not transformers:
        refuse_similarities(clusterer)
    X = reader.input_of(estimator, X, sample_weight, n_jobs)
    weights = check_weights(sample_weight, count_rows(estimator, X))
    copy = unfitted_copy(estimator)
    return copy, fit_counted_rows(copy, X, weights)


def varied_space(estimator: Any) -> list[str]:
    """Return the parameters of a fitted search that changed the space or metric of its scores.

    The list is empty for any other estimator, and for a search whose scorer is not ours, since
    nothing is known of where that measures. Silhouettes compare only within one space and metric:
    fewer principal components nearly always score higher, whatever they do to the clusters.
    """
    search = search_in(estimator)
    scorer = silhouette_scorer_of(estimator)
    if scorer is None or not lists_candidates(search):
        return []
    is_input = scorer.space == "input"
    all_steps = [steps_of(candidate) for candidate in candidates_of(search)]
    spaces_vary = not is_input and len({_space_key(steps) for steps in all_steps}) > 1
    metrics_vary = scorer.metric == "auto" and (
        len({_metric_key(steps, is_input) for steps in all_steps}) > 1
    )

    # The clusterer's parameters begin with a prefix such as "kmeans__", or with none.
    [prefix] = for_last_step(search.estimator, {"": None})
    varied = []
    for name in _varied_names(search.cv_results_["params"]):
        replaces_clusterer = f"{name}__" == prefix
        sets_metric = replaces_clusterer or name.rpartition("__")[-1] in METRIC_PARAMETERS
        sets_space = not (replaces_clusterer or name.startswith(prefix))
        if (sets_metric and metrics_vary) or (sets_space and spaces_vary):
            varied.append(name)
    return varied


def _varied_names(settings: list[dict[str, Any]]) -> list[str]:
    """Return the parameters that do not have one value in all settings."""
    names = dict.fromkeys(name for params in settings for name in params)
    return [name for name in names if len({repr(params.get(name)) for params in settings}) > 1]


def _space_key(steps: list[Any]) -> str:
    """Return text that is equal for equal transformers."""
    transformers = [step for step in steps[:-1] if not passes_through(step)]
    return repr([(type(step), step.get_params()) for step in transformers])


def _metric_key(steps: list[Any], is_input: bool) -> str:
    """Return text that is equal for equal metrics, under whatever names."""
    try:
        return repr(check_metric(*metric_of(steps, is_input and len(steps) > 1)))
    except (TypeError, ValueError) as error:  # The candidate had no score.
        return str(error)
