"""The context of a call: what every entry point makes of its arguments before any work."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from .clock import Deadline
from .distances import Distances, prepare
from .engine.shortcuts import kept_if_slow
from .engine.workers import Workers, get_workers
from .types import Metric
from .validation import (
    Constraints,
    Problem,
    check_amount,
    check_max_size,
    check_problem,
    row_names,
    seed_of,
)


@dataclass
class Context:
    """The checked problem, its distances, the workers, the seed and the deadline."""

    problem: Problem
    workers: Workers
    deadline: Deadline
    random_state: Any = None
    #: The distances between the noise rows too, where the runs of a comparison share them.
    with_noise: Distances | None = None

    @cached_property
    def distances(self) -> Distances:
        """The distances between the problem's members."""
        if self.with_noise is not None:
            return self.with_noise.among(self.problem.members)
        return prepare(self.problem.used)

    @cached_property
    def seed(self) -> int:
        """The seed of all random numbers. A call that needs none leaves `random_state` alone."""
        return seed_of(self.random_state)

    def keep_slow_distances(self) -> None:
        """Before several passes over all pairs: store the results of a user's function."""
        self.distances = kept_if_slow(self.distances, self.workers)

    def on(self, problem: Problem) -> Context:
        """Return the same call's context for another problem, such as a sample of this one."""
        return replace(self, problem=problem)

    def with_max_size(self, max_cluster_size: Any) -> Context:
        """Check a caller's upper limit on the clusters of the members, and add it."""
        problem = self.problem
        max_size = check_max_size(max_cluster_size, problem.used.weights.total)
        return self.limited_to(replace(problem.constraints, max_size=max_size))

    def limited_to(self, constraints: Constraints) -> Context:
        """Return the context for another family of clusterings of the same points."""
        limited = self.on(replace(self.problem, constraints=constraints))
        limited.distances = self.distances
        limited.seed = self.seed
        return limited


def make_context(
    X: Any,
    labels: Any = None,
    *,
    metric: Metric,
    metric_params: dict[str, Any] | None = None,
    keywords: dict[str, Any] | None = None,
    max_time: Any = None,
    random_state: Any = None,
    n_jobs: Any = None,
    verbose: Any = False,
    **settings: Any,
) -> Context:
    """Check an entry point's arguments, and start its clock.

    `keywords` are its ``**kwds``: more parameters of the metric, and perhaps `working_memory`.
    The other settings are those of `check_problem`.
    """
    deadline = Deadline(check_amount("max_time", max_time))
    keywords = dict(keywords or {})
    workers = get_workers(n_jobs, verbose, keywords.pop("working_memory", None))
    problem = check_problem(X, metric, _joined(metric_params, keywords), labels=labels, **settings)
    if problem.row_names is None and row_names(labels) is not None:
        problem = replace(problem, row_names=row_names(labels))
    return Context(problem, workers, deadline, random_state)


def _joined(metric_params: Any, keywords: dict[str, Any]) -> Any:
    if not keywords:
        return metric_params
    metric_params = metric_params or {}
    if twice := keywords.keys() & metric_params:
        raise TypeError(f"{min(twice)!r} is given both as a keyword and in metric_params.")
    return {**metric_params, **keywords}
