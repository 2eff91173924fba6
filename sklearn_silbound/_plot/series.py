"""Searches and comparisons become the arguments of a curve."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._adapters.fitting import for_last_step
from .._compare.runs import UNNAMED
from .._core.text import tiny_sizes
from .._scores.report import SilhouetteReport

#: From this many on, labellings that were given one by one are joined in a line.
_JOINED = 3


def read_search(search: Any, param_name: str | None) -> dict[str, Any]:
    check_is_fitted(search, "cv_results_")
    results = search.cv_results_
    if not {"mean_test_asw", "mean_test_bound"} <= results.keys():
        raise ValueError(
            "The search did not record 'asw' and 'bound'. Use scoring=asw_and_ratio_scorer."
        )
    counts = for_last_step(search.estimator, dict.fromkeys(["n_clusters", "n_components"]))
    keys = list(dict.fromkeys(key for params in results["params"] for key in params))
    wanted = _matching(keys, param_name) if param_name else [key for key in keys if key in counts]
    if not (wanted or param_name) and len(keys) == 1:
        wanted = keys
    if not wanted or any(len(params.keys() & wanted) > 1 for params in results["params"]):
        raise ValueError(f"Cannot tell which of {keys} to put on the axis. Name it in param_name.")
    return {
        "x": [next((p[key] for key in wanted if key in p), np.nan) for p in results["params"]],
        "param_name": None if wanted[0] in counts else wanted[0],
        "asw": results["mean_test_asw"],
        "bound": results["mean_test_bound"],
        "names": [_settings_text(params, wanted) or "ASW" for params in results["params"]],
        "best_index": getattr(search, "best_index_", None),
    }


def read_comparison(comparison: Iterable[SilhouetteReport], x: str | None) -> dict[str, Any]:
    reports = [report for report in comparison if report.reason is None]
    by_k = x in (None, "n_clusters", "k")
    keys = [_matching(r.params, str(x)) or _matching(r.params, UNNAMED) for r in reports]
    if not by_k and not any(keys):
        known = list(dict.fromkeys(key for report in reports for key in report.params))
        raise ValueError(f"No scored run has the parameter {x!r}. They have {known}.")
    loose = [report.estimator is None and not report.params for report in reports]
    joined = [is_loose and by_k and sum(loose) >= _JOINED for is_loose in loose]
    names = []
    for report, own, is_joined in zip(reports, keys, joined, strict=True):
        # A parameter that only moves k, such as eps, stays within its line. So do all those of a
        # run that has no place on the axis.
        hidden = ["n_clusters"] if by_k else own
        if not set(hidden) & set(report.params):
            hidden = list(report.params)
        label = ", ".join(filter(None, [report.name, _settings_text(report.params, hidden)]))
        names.append("given labels" if is_joined else label)
    whole = np.array([report.coverage == 1 for report in reports], bool)
    chance = [report.baseline.high if report.baseline else np.nan for report in reports]
    return {
        "n_clusters": [report.n_clusters for report in reports],
        "x": None
        if by_k
        else [r.params[own[0]] if own else np.nan for r, own in zip(reports, keys, strict=True)],
        "param_name": None if by_k else x,
        "asw": [report.asw for report in reports],
        "bound": np.where(whole | ~whole.any(), [report.bound for report in reports], np.nan),
        "bound_k": np.where(whole, [report.bound_k for report in reports], np.nan),
        "bounds_by_k": reports[0]._bounds_by_k if reports else None,
        "chance": chance,
        "tiny": [bool(tiny_sizes(report.cluster_sizes)) for report in reports],
        "names": _with_noise(names, reports),
        "notes": [
            r.name if is_joined else "" for r, is_joined in zip(reports, joined, strict=True)
        ],
    }


def _with_noise(names: list[str], reports: list[SilhouetteReport]) -> list[str]:
    counts, noise = Counter(names), dict.fromkeys(names, 0.0)
    for name, report in zip(names, reports, strict=True):
        noise[name] = max(noise[name], 1 - report.coverage)
    return [
        f"{name} ({'up to ' * (counts[name] > 1)}{noise[name]:.0%} noise)" if noise[name] else name
        for name in names
    ]


def _matching(keys: Iterable[str], name: str) -> list[str]:
    return [key for key in keys if name in (key, key.rpartition("__")[2])]


def _settings_text(params: dict[str, Any], hidden: list[str]) -> str:
    return ", ".join(
        type(value).__name__ if hasattr(value, "fit") else f"{key.rpartition('__')[2]}={value}"
        for key, value in params.items()
        if key not in hidden
    )
