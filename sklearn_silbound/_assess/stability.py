"""How well each cluster comes back when the clusterer is fitted to half of the rows."""

import math
import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.parallel import Parallel, delayed

from .._adapters.inputs import select_rows
from .._adapters.labels import fit_counted_rows, is_fitted
from .._adapters.reading import Reader, read_clustering
from .._adapters.steps import seeded_copy, steps_of, unfitted_copy, winner_of
from .._core.context import Context
from .._core.distances import distinct, prepare
from .._core.engine.workers import progress
from .._core.types import Floats, Ints
from .._core.validation import Data, Weights, check_count, check_labels, readable_rows, seed_of

#: Hennig (2007) calls a cluster highly stable above this.
STABLE = 0.85
N_DRAWS = 10
#: The parameters that count rows, with the least value of each. A fit on half of the rows gets half
#: of them, or a clusterer that goes by density would find half the density and call it noise.
_COUNTS_OF_ROWS = {"min_samples": 2, "min_cluster_size": 2, "max_cluster_size": 1}


class _Draw(NamedTuple):
    """One half of the rows, with what its fit and its comparison need."""

    X: Any
    weights: Weights
    #: The cluster of each row in the whole, or -1 for noise.
    codes: Ints
    seed: int


def cluster_stability(
    X: Any,
    clusterer: Any,
    *,
    n_draws: int = N_DRAWS,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> dict[Any, float]:
    """Tell how well each cluster comes back when the clusterer sees only half of the rows.

    A cluster's stability is its Jaccard index with its best match in a refit, averaged over the
    draws. Above 0.85 it is stable. A stable cluster without a gap around it is a repeatable slice,
    and no more. See :doc:`/clusters`.

    Parameters
    ----------
    X : array-like or sparse matrix
        The clusterer's input: features, or distances if it has ``metric="precomputed"``.
    clusterer : clusterer, pipeline or search
        A clone is fitted if it is unfitted. Of a search, only the winner is refitted. A refit gets
        half of any ``min_samples``, ``min_cluster_size`` and ``max_cluster_size`` that count rows.
    n_draws : int, default=10
        The number of refits.
    sample_weight : array-like of shape (n_samples,), default=None
        Counts of rows, or relative weights. Copies of a row are drawn together. See :ref:`weights`.
    random_state : int, RandomState instance or None, default=0
        Picks the halves, and seeds each step that has no seed of its own.
    n_jobs : int, default=None
        The number of joblib workers for the refits. -1 uses all cores.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    dict
        Maps each cluster's label to its stability, from 0 to 1. Noise has none.

    See Also
    --------
    assess_clustering : Sets the stability beside the gaps.

    References
    ----------
    C. Hennig (2007). Cluster-wise assessment of cluster stability. Computational Statistics & Data
    Analysis 52(1), 258-271.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn_silbound import cluster_stability
    >>> X, _ = make_blobs(200, centers=[[0, 0], [9, 9]], random_state=0)
    >>> cluster_stability(X, KMeans(2, random_state=0))
    {0: 1.0, 1: 1.0}
    """
    n_draws = check_count("n_draws", n_draws, 1)
    if not hasattr(clusterer, "fit"):
        raise TypeError("Stability comes from refits, so pass the clusterer, and not its labels.")
    reading = read_clustering(
        X,
        clusterer if is_fitted(clusterer) else seeded_copy(clusterer, seed_of(random_state)),
        metric="auto",
        metric_params=None,
        sample_weight=sample_weight,
        random_state=random_state,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    X = Reader().input_of(reading.estimator, X, sample_weight, n_jobs)
    values = stability_of(reading.context, reading.estimator, X, n_draws, n_jobs)
    names = reading.context.problem.clustering.names
    return dict(zip(names.tolist(), values.tolist(), strict=True))


def stability_of(
    context: Context, estimator: Any, X: Any, n_draws: int, n_jobs: int | None
) -> Floats:
    """Return the stability of each of the context's clusters, which `estimator` found in X."""
    problem = context.problem
    n_clusters = problem.clustering.n_clusters
    if not n_clusters:
        return np.empty(0)
    codes = problem.spread(problem.clustering.codes, -1)
    rows, point_of_row = _distinct_rows(context.problem.data)
    n_points = point_of_row.max() + 1
    template = _for_half(winner_of(estimator))
    random = np.random.default_rng(context.seed)

    def draws() -> Iterator[_Draw]:
        # Each half is followed by the other half, so that two draws miss no cluster.
        is_drawn = np.zeros(n_points, bool)
        for number in progress(range(n_draws), context.workers.verbose, "Refitting"):
            is_drawn = ~is_drawn if number % 2 else random.permutation(n_points) % 2 == 0
            half = rows[is_drawn[point_of_row]]
            weights = problem.data.weights.take(half)
            seed = int(random.integers(2**31))
            yield _Draw(select_rows(template, X, half), weights, codes[half], seed)

    # The user has seen the warnings of their own fit. Those of ours are about other rows.
    with warnings.catch_warnings(action="ignore"):
        tasks = (delayed(_matches)(template, draw, n_clusters) for draw in draws())
        matches = np.array(Parallel(n_jobs)(tasks))
        return np.nanmean(matches, axis=0)


def _distinct_rows(data: Data) -> tuple[Ints, Ints]:
    """Return the rows that can be drawn, noise included, and a number that equal rows share."""
    rows = np.flatnonzero(data.weights.values > 0)
    if data.precomputed or callable(data.metric):
        return rows, np.arange(len(rows))
    rows = readable_rows(data, rows)
    distances = prepare(data.take(rows)).with_weights(Weights(len(rows)))
    return rows, np.arange(len(rows))[distinct(distances).inverse]


def _for_half(estimator: Any) -> Any:
    """Return a copy whose clusterer asks for half as many rows, wherever it counts them."""
    copy = unfitted_copy(estimator)
    clusterer = steps_of(copy)[-1]
    for name, least in _COUNTS_OF_ROWS.items():
        count = getattr(clusterer, name, None)
        if isinstance(count, Integral) and int(count) > least:
            setattr(clusterer, name, max(math.ceil(int(count) / 2), least))
    return copy


def _matches(template: Any, draw: _Draw, n_clusters: int) -> Floats:
    """Refit, and return each cluster's best Jaccard index. It is NaN if none of it was drawn."""
    try:
        labels = fit_counted_rows(seeded_copy(template, draw.seed), draw.X, draw.weights)
    except ValueError as error:
        raise ValueError(f"The clusterer cannot be fitted to half of the rows: {error}") from None
    refitted = check_labels(labels)
    weights = draw.weights.values.astype(np.float64)
    is_member = draw.codes >= 0
    own_sizes = np.bincount(draw.codes[is_member], weights[is_member], n_clusters)
    new_sizes = np.bincount(refitted.codes, weights[refitted.rows])

    # Noise is no cluster, on either side: it matches nothing, but counts against a match.
    own = draw.codes[refitted.rows]
    in_both = own >= 0
    entries = weights[refitted.rows][in_both], (own[in_both], refitted.codes[in_both])
    shared = sparse.coo_array(entries, (n_clusters, max(len(new_sizes), 1)))
    shared.sum_duplicates()
    jaccard = shared.data / (own_sizes[shared.row] + new_sizes[shared.col] - shared.data)
    best = np.where(own_sizes > 0, 0.0, np.nan)
    np.maximum.at(best, shared.row, np.minimum(jaccard, 1))
    return best
