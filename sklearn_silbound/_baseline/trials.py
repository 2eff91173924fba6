"""Running a way of clustering on a subsample of the data, and on its null samples."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from .._adapters.fitting import FitError
from .._adapters.inputs import as_features, refuse_similarities, wants_matrix, with_matrix
from .._adapters.labels import fit_counted_rows, fit_labels
from .._adapters.reading import Reading
from .._adapters.steps import (
    candidates_of,
    planned_steps_of,
    search_in,
    seeded_copy,
    steps_of,
    unfitted_copy,
)
from .._core.distances import Distances, prepare
from .._core.engine.shortcuts import full_matrix, kept_if_slow
from .._core.engine.workers import Workers
from .._core.threads import single_blas, single_openmp
from .._core.types import Floats
from .._core.validation import Data, UnscorableError, check_labels
from .._scores.widths import compute_widths, mean_width
from .._search import means_like
from .subsample import Subsample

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
    if reading.space.remaining:  # Those rows still go through its transformers.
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
    """A subsample's own data or a null sample, on which procedures share the distances."""

    subsample: Subsample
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
            try:
                with single_openmp():
                    labels = self._fit(candidate, procedure.fit_params)
                scores.append(self.score_labels(labels))
            except ValueError as error:
                errors.append(error)
        if not scores:
            raise errors[-1]
        return max(scores)

    def score_labels(self, labels: Any) -> float:
        """Return the ASW, with noise at 0."""
        clustering = check_labels(labels, self.data.weights).check_scorable()
        widths = compute_widths(self.distances.among(clustering.members), clustering, self.workers)
        return mean_width(widths.width, clustering) * clustering.coverage

    def _fit(self, candidate: Any, fit_params: dict[str, Any]) -> Any:
        if isinstance(candidate, int):
            return self._partition(candidate)[self.subsample.pattern]
        estimator = seeded_copy(candidate, self.subsample.seed)
        if wants_matrix(estimator):
            _, X = with_matrix(self.data, self.workers)
        else:
            X = as_features(estimator, self.subsample.as_native(self.data), self.data)
        return fit_counted_rows(estimator, X, self.data.weights, fit_params)

    def _partition(self, n_clusters: int) -> Any:
        """Run k-means, or its like on the distances, on one row of each set of copies."""
        distances = self.distances.take(self.subsample.firsts)
        weights = self.subsample.totals
        seed = self.subsample.seed
        n_clusters = min(n_clusters, distances.n)
        if _is_euclidean(self.data):
            kmeans = KMeans(n_clusters, n_init=_STARTS, random_state=seed)
            return fit_labels(kmeans, distances.points, weights)
        columns = np.ascontiguousarray(full_matrix(distances, self.workers).T)
        draws = np.random.default_rng(seed).random((_STARTS, n_clusters))
        return means_like(columns, weights, draws)[0]


@contextmanager
def small_fits() -> Iterator[None]:
    """Run many fits on one BLAS thread each. Their warnings would be about data that nobody has."""
    with single_blas(), warnings.catch_warnings(action="ignore"):
        yield


def null_scores(
    subsample: Subsample, procedures: list[Procedure], n_draws: int, workers: Workers
) -> Floats:
    """Return the ASWs as [procedure, null model, draw], with NaN where a fit or a metric failed."""

    def score_all(_: None, which: tuple[int, int]) -> list[float]:
        trial = Trial(subsample, subsample.null_sample(*which), workers.serial)
        return [_null_score(trial, procedure) for procedure in procedures]

    draws = list(product(range(n_draws), range(len(subsample.null_models))))
    scores = workers.here.map(score_all, None, [(model, number) for number, model in draws])
    return np.reshape(scores, (n_draws, -1, len(procedures))).T


def _null_score(trial: Trial, procedure: Procedure) -> float:
    """Return the ASW, 0 if the procedure finds no clusters, or NaN if it fails."""
    try:
        return trial.score(procedure)
    except FitError:
        return math.nan
    except UnscorableError:
        return 0.0
    except Exception as error:
        # The caller's own metric may fail in any way on rows that it was not written for.
        if isinstance(error, ValueError) or callable(trial.data.metric):
            return math.nan
        raise
