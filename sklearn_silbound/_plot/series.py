"""Searches and comparisons become the arguments of a curve."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._adapters.fitting import for_last_step
from .._compare.recommendation import recommend
from .._compare.runs import UNNAMED
from .._core.text import tiny_sizes
from .._scores.report import SilhouetteReport
from .._sklearn.scorers import SilhouetteScorer, recommended_index

#: From this many on, labellings that were given one by one are joined in a line.
_JOINED = 3


def read_search(search: Any, param_name: str | None) -> dict[str, Any]:
    """Return the arguments of the curve of a fitted search."""
    check_is_fitted(search, "cv_results_")
    results = search.cv_results_
    asw = _recorded(search, "asw")
    bound = _recorded(search, "bound")
    score_name = "ASW"
    if asw is None:
        asw, bound, score_name = _recorded(search, "ratio"), None, "ASW / ceiling"
    if asw is None:
        raise ValueError(
            "The search recorded neither the ASW nor its ratio. Use one of our scorers, such as "
            "scoring=asw_scorer."
        )
    counts = for_last_step(search.estimator, dict.fromkeys(["n_clusters", "n_components"]))
    on_axis = _keys_on_axis(results["params"], param_name, counts)
    picked = getattr(search, "best_index_", None)
    is_recommended = search.refit is recommended_index
    return {
        "x": [_value_of(params, on_axis) for params in results["params"]],
        "param_name": None if on_axis[0] in counts else on_axis[0],
        "asw": asw,
        "score_name": score_name,
        "bound": np.nan if bound is None else bound,
        "names": [_settings_text(params, on_axis) or score_name for params in results["params"]],
        "best_index": None if is_recommended else picked,
        "recommended_index": picked if is_recommended else None,
        "n_groups": _recorded(search, "n_groups"),
    }


def _recorded(search: Any, score: str) -> Any:
    """Return each candidate's value of one of our scores, under whatever key it was recorded."""
    scorers = search.scoring if isinstance(search.scoring, dict) else {"score": search.scoring}
    keys = [
        key
        for key, scorer in scorers.items()
        if isinstance(scorer, SilhouetteScorer) and scorer.score == score
    ]
    return search.cv_results_.get(f"mean_test_{keys[0] if keys else score}")


def _keys_on_axis(candidates: list[dict], param_name: str | None, counts: Any) -> list[str]:
    """Return the parameters for the axis. There are several if the last step itself is varied."""
    keys = list(dict.fromkeys(key for params in candidates for key in params))
    if param_name:
        wanted = _matching(keys, param_name)
    elif len(keys) == 1:
        wanted = keys
    else:
        wanted = [key for key in keys if key in counts]
    if not wanted or any(len(params.keys() & wanted) > 1 for params in candidates):
        raise ValueError(f"Cannot tell which of {keys} to put on the axis. Name it in param_name.")
    return wanted


def _value_of(params: dict[str, Any], keys: list[str]) -> Any:
    """Return the value of the first of these parameters that a run has, or else NaN."""
    return next((params[key] for key in keys if key in params), np.nan)


def read_comparison(comparison: Iterable[SilhouetteReport], x: str | None) -> dict[str, Any]:
    """Return the arguments of the curve of a comparison, with the parameter `x` on the axis."""
    reports = [report for report in comparison if report.reason is None]
    if x is None or x in ("n_clusters", "k"):
        series = _by_k(reports)
    else:
        series = _by_parameter(reports, x)
    # The ceilings of a run with noise are those of other points than the rest's.
    is_whole = np.array([report.coverage == 1 for report in reports], bool)
    shows_bound = is_whole | ~is_whole.any()
    return series | {
        "names": _with_noise(series["names"], reports),
        "n_clusters": [report.n_clusters for report in reports],
        "asw": [report.asw for report in reports],
        "bound": np.where(shows_bound, [report.bound for report in reports], np.nan),
        "bound_k": np.where(is_whole, [report.bound_k for report in reports], np.nan),
        "bounds_by_k": reports[0]._bounds_by_k if reports else None,
        "chance": [report.baseline.high if report.baseline else np.nan for report in reports],
        "n_groups": [report.n_groups or np.nan for report in reports],
        "recommended_index": reports.index(recommend(reports).run) if reports else None,
        "tiny": [bool(tiny_sizes(report.cluster_sizes)) for report in reports],
    }


def _by_k(reports: list[SilhouetteReport]) -> dict[str, Any]:
    names = [_line_name(report, ["n_clusters"]) for report in reports]
    notes = [""] * len(reports)
    given = [
        i for i, report in enumerate(reports) if report.estimator is None and not report.params
    ]
    if len(given) >= _JOINED:
        for i in given:
            names[i] = "given labels"
            notes[i] = str(reports[i].name)
    return {"names": names, "notes": notes}


def _by_parameter(reports: list[SilhouetteReport], x: str) -> dict[str, Any]:
    keys = [_matching(report.params, x) or _matching(report.params, UNNAMED) for report in reports]
    if not any(keys):
        known = list(dict.fromkeys(key for report in reports for key in report.params))
        raise ValueError(f"No scored run has the parameter {x!r}. They have {known}.")
    runs = list(zip(reports, keys, strict=True))
    return {
        "names": [_line_name(report, own) for report, own in runs],
        "x": [_value_of(report.params, own) for report, own in runs],
        "param_name": x,
    }


def _line_name(report: SilhouetteReport, on_axis: list[str]) -> str:
    """Name a run's line by the run and its parameters, apart from those on the axis."""
    if report.params.keys().isdisjoint(on_axis):
        # A parameter that only moves k, such as eps, stays within its line. So do all those of a
        # run that has no place on the axis.
        return str(report.name)
    settings = _settings_text(report.params, on_axis)
    return f"{report.name}, {settings}" if settings else str(report.name)


def _with_noise(names: list[str], reports: list[SilhouetteReport]) -> list[str]:
    """Add to the name of each line the most noise that its runs have."""
    noise = defaultdict(list)
    for name, report in zip(names, reports, strict=True):
        noise[name].append(1 - report.coverage)
    renamed = {}
    for name, shares in noise.items():
        up_to = "up to " if len(shares) > 1 else ""
        renamed[name] = f"{name} ({up_to}{max(shares):.0%} noise)" if any(shares) else name
    return [renamed[name] for name in names]


def _matching(keys: Iterable[str], name: str) -> list[str]:
    """Return the keys that are this name, with or without the prefix of a pipeline's step."""
    return [key for key in keys if name in (key, key.rpartition("__")[2])]


def _settings_text(params: dict[str, Any], hidden: list[str]) -> str:
    return ", ".join(
        type(value).__name__ if hasattr(value, "fit") else f"{key.rpartition('__')[2]}={value}"
        for key, value in params.items()
        if key not in hidden
    )
