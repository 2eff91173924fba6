"""The parameters of a search that made its candidates' scores incomparable.

Silhouettes compare only within one space and metric. Fewer principal components, for example,
nearly always score higher, whatever they do to the clusters.
"""

from typing import Any

from .._core.validation import check_metric
from .fitting import for_last_step
from .metrics import METRIC_PARAMETERS, metric_of
from .searches import candidates_of, search_in, silhouette_scorer_of
from .steps import passes_through, steps_of


def varied_space(estimator: Any) -> list[str]:
    """Return the parameters of a fitted search that changed the space or metric of its scores.

    The list is empty for any other estimator, and for a search whose scorer is not ours, since
    nothing is known of where that measures.
    """
    search = search_in(estimator)
    scorer = silhouette_scorer_of(estimator)
    if scorer is None or not hasattr(search, "cv_results_"):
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
