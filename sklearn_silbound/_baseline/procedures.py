"""Ways of clustering that can be run again on other data."""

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
from .._adapters.steps import planned_steps_of, steps_of
from .._core.distances import Distances, prepare
from .._core.engine.memory import full_matrix, kept_if_slow
from .._core.engine.workers import Workers
from .._core.stopping import checkpoint
from .._core.threads import single_openmp
from .._core.types import Floats, Ints
from .._core.validation import Data, check_labels
from .._scores.widths import compute_widths, mean_width
from .._search import means_like
from .sample import Sample

#: The starts of the k-means that a number of clusters stands for.
_STARTS = 4


@dataclass(frozen=True)
class Procedure:
    """Runs each candidate, an estimator or a number of clusters, and keeps the highest ASW."""

    candidates: list[Any]
    fit_params: dict[str, Any] = field(default_factory=dict)

    def describe(self, data: Data) -> str:
        names = dict.fromkeys(_name_of(candidate, data) for candidate in self.candidates)
        text = " or ".join(names)
        if len(self.candidates) > 1:
            text += f", best of {len(self.candidates)} settings"
        return text


def _name_of(candidate: Any, data: Data) -> str:
    if not isinstance(candidate, int):
        return type(planned_steps_of(candidate)[-1]).__name__
    return "k-means" if _is_euclidean(data) else "a k-means-like partition"


def _is_euclidean(data: Data) -> bool:
    return data.metric in ("euclidean", "sqeuclidean") and not data.params


def procedure_of(reading: Reading) -> Procedure:
    """Return what the reading's estimator does to the rows of the space in which it is scored."""
    if reading.is_input:
        return Procedure(candidates_of(search_in(reading.estimator) or reading.estimator))
    # Settings that differ only in the steps before the clusterer are one candidate here.
    clusterers = {}
    for candidate in candidates_of(reading.estimator):
        clusterer = _last_step(candidate)
        refuse_similarities(clusterer)
        clusterers[type(clusterer), repr(clusterer.get_params())] = clusterer
    return Procedure(list(clusterers.values()))


def _last_step(estimator: Any) -> Any:
    clusterer = steps_of(estimator)[-1]
    if not getattr(clusterer, "init_steps_", None):
        return clusterer
    # It refines a pipeline, whose transformers have already made the rows.
    return unfitted_copy(clusterer).set_params(
        init=steps_of(clusterer.init)[-1],
        metric=clusterer.effective_metric_,
        metric_params=clusterer.effective_metric_params_,
    )


@dataclass
class Trial:
    """A sample's own data or one of its draws, on which procedures share the distances."""

    sample: Sample
    data: Data
    workers: Workers

    @cached_property
    def distances(self) -> Distances:
        return kept_if_slow(prepare(self.data), self.workers)

    def score(self, procedure: Procedure) -> float:
        """Return the highest ASW of its candidates. If none has one, raise the last one's error."""
        scores = []
        errors = []
        for candidate in procedure.candidates:
            checkpoint()
            try:
                scores.append(self.score_labels(self._labels(candidate, procedure.fit_params)))
            except ValueError as error:
                errors.append(error)
        if not scores:
            raise errors[-1]
        return max(scores)

    def score_labels(self, labels: Any) -> float:
        """Return the ASW, with noise at 0."""
        clustering = check_labels(labels, self.data.weights).check_scorable()
        distances = self.distances
        if clustering.members is not None:
            distances = distances.take(clustering.members)
        widths = compute_widths(distances, clustering, self.workers)
        return mean_width(widths.width, clustering) * clustering.coverage

    def _labels(self, candidate: Any, fit_params: dict[str, Any]) -> Any:
        with single_openmp():
            if isinstance(candidate, int):
                return self._partition(candidate)[self.sample.repeats.pattern]
            return self._fit(candidate, fit_params)

    def _fit(self, candidate: Any, fit_params: dict[str, Any]) -> Any:
        estimator = unfitted_copy(candidate)
        for step in steps_of(estimator):
            if getattr(step, "random_state", 0) is None:
                step.random_state = self.sample.seed
        if wants_matrix(estimator):
            X = self._matrix
        else:
            X = as_features(estimator, self.sample.as_native(self.data), self.data)
        return fit_labels(estimator, X, self.data.weights.given, fit_params)

    def _partition(self, n_clusters: int) -> Ints:
        """Run k-means or its like on one row of each set of copies, with their weight."""
        firsts, _, weights = self.sample.repeats
        seed = self.sample.seed
        n_clusters = min(n_clusters, len(firsts))
        if _is_euclidean(self.data):
            kmeans = KMeans(n_clusters, n_init=_STARTS, random_state=seed)
            return fit_labels(kmeans, self.distances.points[firsts], weights)
        draws = np.random.default_rng(seed).random((_STARTS, n_clusters))
        found = [means_like(self._columns, weights, row) for row in draws]
        labels, _ = min(found, key=lambda labels_and_scatter: labels_and_scatter[1])
        return labels

    @cached_property
    def _matrix(self) -> Floats:
        """The distance matrix, for other people's clusterers."""
        _, matrix = with_matrix(self.data, self.workers)
        return matrix

    @cached_property
    def _columns(self) -> Floats:
        """Row p holds the distances to p, among one row of each set of copies."""
        matrix = full_matrix(self.distances.take(self.sample.repeats.firsts), self.workers)
        return matrix if self.distances.symmetric else np.ascontiguousarray(matrix.T)
