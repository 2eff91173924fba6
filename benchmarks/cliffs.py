"""Inputs that could be far slower than they need be, each beside an easy twin or a peer."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gower
import numba
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import metrics

import sklearn_silbound as sb

from .cases import Case, asw, blobs, tfidf


def twins(name: str, hard: tuple[Any, Any, dict], easy: tuple[Any, Any, dict]) -> Iterator[Case]:
    """Each side is X, labels and keywords. The hard one may take three times as long."""
    scores = [partial(sb.silhouette_score, X, y, n_jobs=-1, **more) for X, y, more in (hard, easy)]
    yield Case(f"ASW, {name}", scores[0], {"easy twin": scores[1]}, 1 / 3)
    if hard[0] is not easy[0] or hard[2] != easy[2]:
        bounds = [partial(sb.silhouette_bound, X, n_jobs=-1, **more) for X, _, more in (hard, easy)]
        yield Case(f"bound, {name}", bounds[0], {"easy twin": bounds[1]}, 1 / 3)


def cliffs(folder: Path | None) -> Iterator[Case]:
    rng, (X, y) = np.random.default_rng(0), blobs(6000)
    tied, whitened = X.copy(), {"metric": "mahalanobis"}
    tied[:, 1] = tied[:, 0] + 1e-4 * rng.normal(size=len(X))
    yield from twins("mahalanobis, correlated columns", (tied, y, whitened), (X, y, whitened))
    words, topics = tfidf(6000)
    hashed = rng.choice(2**27, words.shape[1], replace=False)[words.indices]
    wide = sparse.csr_array((words.data, hashed, words.indptr), (6000, 2**27)).sorted_indices()
    for metric in "euclidean", "cosine":
        named = {"metric": metric}
        yield from twins(f"2^27 columns, {metric}", (wide, topics, named), (words, topics, named))
    for metric in "chebyshev", "canberra", "braycurtis", "hamming", "jaccard":
        hard = wide > 0 if metric == "jaccard" else wide
        yield from twins(
            f"2^27 columns, {metric}",
            (hard, topics, {"metric": metric}),
            (words, topics, {"metric": "cityblock"}),
        )
    rows = rng.integers(4000, size=40_000)
    yield from twins("4,000 rows ten times each", (X[rows], y[rows], {}), (X[:4000], y[:4000], {}))
    counted = {"sample_weight": rng.integers(1, 20, len(X))}
    yield from twins("whole weights", (X, y, counted), (X, y, {}))
    cosine = {"metric": "cosine"}
    yield from twins("TF-IDF, cosine", (words, topics, cosine), (words, topics, {}))
    for metric in "euclidean", "cityblock":
        many, named = np.arange(len(X)) // 2, {"metric": metric}
        yield from twins(f"3,000 clusters, {metric}", (X, many, named), (X, y, named))
    yield from twins("3,000 clusters, cosine", (X, many, cosine), (X, y, {}))


def mixed_table(n: int) -> tuple[Any, Any]:
    (X, y), rng = blobs(n, 6, 5), np.random.default_rng(0)
    text = {
        f"text {j}": np.array(list("abcdefgh"), object)[(y + rng.integers(j + 1, size=n)) % 8]
        for j in range(4)
    }
    return pd.DataFrame({f"number {j}": X[:, j] for j in range(6)} | text), y


@numba.njit
def cityblock(x: Any, y: Any) -> float:
    total = 0.0
    for f in range(len(x)):
        total += abs(x[f] - y[f])
    return total


def other_data(folder: Path | None) -> Iterator[Case]:
    table, y = mixed_table(5000)

    def with_gower() -> float:
        D = gower.gower_matrix(table.to_numpy(), cat_features=np.arange(10) >= 6)
        return metrics.silhouette_score(D, y, metric="precomputed")

    ours = partial(sb.silhouette_score, table, y, metric="gower", n_jobs=-1)
    yield Case("ASW, Gower, 5,000 x 10", ours, {"gower": with_gower}, 20)
    yield asw("a Numba function, 3,000 x 8", *blobs(3000, 8), 50, cityblock)
