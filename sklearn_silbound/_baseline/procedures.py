"""Ways of clustering that can be run again on other data."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from .._adapters.copies import unfitted_copy
from .._adapters.inputs import as_features, wants_matrix, with_matrix
from .._adapters.labels import fit_labels
from .._adapters.metrics import refuse_similarities
from .._adapters.reading import Reading
from .._adapters.searches import candidates_of, search_in
from .._adapters.steps import steps_of
from .._core.distances import Distances, prepare
from .._core.engine.memory import kept_if_slow
from .._core.engine.workers import Workers
from .._core.stopping import checkpoint
from .._core.validation import Data, check_labels
from .._scores.widths import compute_widths, mean_width
from .._search import Space, means_like
from .sample import Sample

_STARTS = 4


@dataclass(frozen=True)
class Procedure:
    """Runs each candidate, an estimator or a number of clusters, and keeps the highest ASW."""

    candidates: list[Any]
    fit_params: dict[str, Any] = field(default_factory=dict)

    def describe(self, data: Data) -> str:
        plain = "k-means" if _is_euclidean(data) else "a k-means-like partition"
        names = (
            plain if isinstance(one, int) else type(steps_of(one)[-1]).__name__
            for one in self.candidates
        )
        count = len(self.candidates)
        return " or ".join(dict.fromkeys(names)) + (
            f", best of {count} settings" if count > 1 else ""
        )


def procedure_of(reading: Reading) -> Procedure:
    """Return what the reading's estimator does to the rows of the space in which it is scored."""
    if reading.is_input:
        return Procedure(candidates_of(search_in(reading.estimator) or reading.estimator))
    # Settings that differ only in the steps before the clusterer are one candidate here.
    clusterers = {}
    for candidate in candidates_of(reading.estimator):
        clusterer = steps_of(candidate)[-1]
        refuse_similarities(clusterer)
        clusterers[type(clusterer), repr(clusterer.get_params())] = clusterer
    return Procedure(list(clusterers.values()))


def _is_euclidean(data: Data) -> bool:
    return data.metric in ("euclidean", "sqeuclidean") and not data.params


@dataclass
class Trial:
    """One data set, on which procedures share the distances."""

    sample: Sample
    data: Data
    seed: int
    workers: Workers

    @cached_property
    def distances(self) -> Distances:
        return kept_if_slow(prepare(self.data), self.workers)

    @cached_property
    def _matrix(self) -> Any:
        return with_matrix(self.data, self.workers)[1]

    @cached_property
    def _space(self) -> Space:
        return Space.of(self.distances, self.workers, self.data.n)

    def score(self, procedure: Procedure) -> float:
        """Return the highest ASW, with noise at 0. Raise the last error if no candidate has one."""
        scores = []
        for candidate in procedure.candidates[:-1]:
            with suppress(ValueError):
                scores.append(self._score(candidate, procedure.fit_params))
        with suppress(*([ValueError] if scores else [])):
            scores.append(self._score(procedure.candidates[-1], procedure.fit_params))
        return max(scores)

    def _score(self, candidate: Any, fit_params: dict[str, Any]) -> float:
        checkpoint()
        clustering = check_labels(
            self._labels(candidate, fit_params), self.data.weights
        ).check_scorable()
        members, distances = clustering.members, self.distances
        part = distances if members is None else distances.take(members)
        return (
            mean_width(compute_widths(part, clustering, self.workers).width, clustering)
            * clustering.coverage
        )

    def _labels(self, candidate: Any, fit_params: dict[str, Any]) -> Any:
        if not isinstance(candidate, int):
            estimator = unfitted_copy(candidate)
            for step in steps_of(estimator):
                if getattr(step, "random_state", 0) is None:
                    step.random_state = self.seed
            if wants_matrix(estimator):
                X = self._matrix
            else:
                X = as_features(estimator, self.sample.as_native(self.data), self.data)
            return fit_labels(estimator, X, self.data.weights.given, fit_params)
        if _is_euclidean(self.data):
            kmeans = KMeans(candidate, n_init=_STARTS, random_state=self.seed)
            return fit_labels(kmeans, self.distances.points, self.data.weights.given)
        draws = np.random.default_rng(self.seed).random((_STARTS, min(candidate, self.data.n)))
        found = [means_like(self._space.all_columns, self._space.weights, row) for row in draws]
        return min(found, key=lambda one: one[1])[0]
