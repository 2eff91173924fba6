"""A fitted estimator and an X become the problem to score."""

from dataclasses import dataclass, replace
from typing import Any

from scipy import sparse

from .._core.context import Context, make_context
from .._core.types import Metric
from .._core.validation import (
    DiagonalError,
    check_choice,
    check_metric,
    check_problem,
    row_names,
)
from .fitting import transformed
from .labels import labels_for
from .metrics import own_space, refuse_similarities, takes_distances
from .steps import steps_of


@dataclass(frozen=True)
class Reader:
    """How to read estimators. The fields are those of `SilhouetteScorer`."""

    metric: Metric = "auto"
    params: dict[str, Any] | None = None
    labels: str = "auto"
    space: str = "clusterer"

    def __post_init__(self) -> None:
        if self.metric != "auto":
            check_metric(self.metric, self.params)
        check_choice("labels", self.labels, ("auto", "fitted"))
        check_choice("space", self.space, ("clusterer", "input"))

    def read(self, estimator: Any, X: Any, sample_weight: Any = None, **settings: Any) -> Context:
        """Return the context of all rows in the space to score, with the estimator's clustering.

        The settings are those of `make_context`.
        """
        return self.read_with_rows(estimator, X, sample_weight, **settings)[0]

    def read_with_rows(
        self, estimator: Any, X: Any, sample_weight: Any = None, **settings: Any
    ) -> tuple[Context, Any]:
        """Also return those rows in the form in which the estimator's steps left them."""
        steps = *transformers, clusterer = steps_of(estimator)
        if not any(hasattr(clusterer, name) for name in ("predict", "fit_predict", "labels_")):
            raise TypeError(f"{type(clusterer).__name__} does not cluster: it gives no labels.")
        is_input = self.space == "input" and bool(transformers)
        if not is_input or self.metric == "auto":
            refuse_similarities(clusterer)
        seen = transformed(transformers, X)
        scored, metric, params = X if is_input else seen, self.metric, self.params
        if metric == "auto":
            scored, metric, own = own_space(steps, scored, is_input)
            params = own | (params or {})
        if metric == "precomputed":
            _check_matrix(scored, bool(transformers), is_input)
        elif takes_distances(clusterer) and not sparse.issparse(seen):
            _check_matrix(seen, False, False)
        labels = labels_for(clusterer, seen, self.labels == "fitted", sample_weight)
        context = make_context(
            scored,
            labels,
            metric=metric,
            metric_params=params,
            sample_weight=sample_weight,
            **settings,
        )
        return context.on(replace(context.problem, row_names=row_names(X))), scored


def _check_matrix(D: Any, in_pipeline: bool, is_input: bool) -> None:
    """Refuse what is no distance matrix before a fit does, with advice for a scorer."""
    try:
        check_problem(D, "precomputed", None)
    except DiagonalError as error:
        advice = "Ordinary folds cut a test x train slice out of the matrix: use cv=WholeData()."
        if is_input:
            advice += " If the pipeline itself makes the distances, name the input's metric."
        raise ValueError(f"{error} {advice}") from None
    except ValueError as error:
        if in_pipeline and sparse.issparse(D):
            raise ValueError(f"{error} To score a pipeline's input, use space='input'.") from None
        raise
