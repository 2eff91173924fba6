"""The few columns that most set each cluster apart, by name and direction."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .._core.text import label_text
from .._core.types import Floats, Matrix
from .._core.validation import Clustering, Problem, readings_of

#: A cluster gets at most so many features.
_MOST_NAMED = 3
#: A column counts if the cluster's mean is so many of its deviations from that of the other points.
_LEAST_EFFECT = 0.5
#: A column with more levels than this holds names or free text, and no categories.
_MOST_LEVELS = 100
#: Columns are read in blocks, of which no table has many more entries than this.
_BLOCK_ENTRIES = 2**21
#: A deviation under this share of the mean is rounding.
_ROUNDING = 1e-7


def features_of(problem: Problem) -> tuple[str, ...]:
    """Describe each cluster by the columns in which its distances were measured."""
    clustering = problem.clustering
    if problem.data.precomputed or callable(problem.data.metric):
        return ()
    found: list[list[tuple[float, str]]] = [[] for _ in clustering.names]
    for effects, above, below in _blocks_of(problem):
        strengths = np.abs(effects).round(9)
        strongest = np.argsort(-strengths, axis=1, kind="stable")[:, :_MOST_NAMED]
        for (cluster, _), column in np.ndenumerate(strongest):
            if strengths[cluster, column] >= _LEAST_EFFECT:
                texts = above if effects[cluster, column] > 0 else below
                found[cluster].append((strengths[cluster, column], texts[column]))
    ranked = (sorted(own, key=lambda one: -one[0])[:_MOST_NAMED] for own in found)
    return tuple(", ".join(text for _, text in own) for own in ranked)


def _blocks_of(problem: Problem) -> Iterator[tuple[Floats, list[str], list[str]]]:
    """Yield the effects of some columns, with what is said of each above and below the others."""
    data = problem.data
    clustering = problem.clustering
    names = problem.columns or range(data.X.shape[1])
    names = [name if isinstance(name, str) else f"column {name}" for name in names]
    levels_of = _categories_of(problem)
    for j, levels in levels_of.items():
        values = data.X[clustering.rows, j]
        codes = np.unique(values[~np.isnan(values)])
        if 1 < len(codes) <= _MOST_LEVELS:
            texts = [f"{names[j]} = {_level_text(code, levels)}" for code in codes.tolist()]
            # A category is described by the level that a cluster has, not by those that it lacks.
            effects = _effects(values[:, None] == codes, clustering)
            yield np.maximum(effects, 0), texts, texts

    numbers = [j for j in range(len(names)) if j not in levels_of]
    is_sparse = sparse.issparse(data.X)
    X = data.X.tocsc() if is_sparse else data.X
    size = _BLOCK_ENTRIES // (clustering.n_clusters if is_sparse else len(clustering.codes)) + 1
    for first in range(0, len(numbers), size):
        block = numbers[first : first + size]
        effects = _effects(X[:, block][clustering.rows], clustering)
        yield effects, [f"high {names[j]}" for j in block], [f"low {names[j]}" for j in block]


def _categories_of(problem: Problem) -> dict[int, Any]:
    """Return the columns whose numbers are only codes, with their levels if those are known."""
    data = problem.data
    if data.spec.takes_tables:
        readings = enumerate(readings_of(data.encoding))
        return {j: reading.detail for j, reading in readings if reading.is_category}
    if data.metric == "hamming" and not sparse.issparse(data.X):
        return dict.fromkeys(range(data.X.shape[1]))
    return {}


def _level_text(code: float, levels: Any) -> str:
    return label_text(levels[int(code)]) if isinstance(levels, tuple) else f"{code:g}"


def _effects(X: Matrix, clustering: Clustering) -> Floats:
    """Return each cluster's mean less that of the other points, in deviations of the column."""
    weights = clustering.weights.values / clustering.weights.total
    members = sparse.csr_array((weights, (clustering.codes, np.arange(len(weights)))))
    X = X.astype(np.float64)
    if not sparse.issparse(X):
        # A missing value counts as the mean, and no square of a scaled column overflows.
        is_known = ~np.isnan(X)
        X = np.where(is_known, X - X[is_known.argmax(axis=0), np.arange(X.shape[1])], 0)
        X /= np.maximum(np.abs(X).max(axis=0), np.finfo(float).tiny)
        X -= is_known * (weights @ X / np.maximum(weights @ is_known, np.finfo(float).tiny))
        sums = members @ X
    else:
        X = sparse.csr_array(X) / (abs(X).max() or 1)
        sums = (members @ X).toarray()
    means = sums.sum(axis=0)
    deviations = np.sqrt(np.maximum(weights @ (X * X) - means**2, 0))
    shares = members.sum(axis=1)[:, None]
    differences = sums / shares - (means - sums) / np.maximum(1 - shares, np.finfo(float).eps)
    is_varied = deviations > _ROUNDING * np.abs(means)
    return np.divide(differences, deviations, out=np.zeros_like(sums), where=is_varied)
