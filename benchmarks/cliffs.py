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

#: The width that a hashing vectorizer might give to the same words.
HASHED_WIDTH = 2**27
#: A hard input may take so many times as long as its easy twin.
SLOWDOWN = 3


class Input:
    """Data with its labels, and the keywords of the call."""

    def __init__(self, X: Any, labels: Any, **keywords: Any) -> None:
        self.X = X
        self.keywords = keywords
        self.score = partial(sb.silhouette_score, X, labels, n_jobs=-1, **keywords)
        self.bound = partial(sb.silhouette_bound, X, n_jobs=-1, **keywords)


def twins(name: str, hard: Input, easy: Input) -> Iterator[Case]:
    """Set the score and the ceiling of a hard input beside those of an easy one."""
    yield Case(f"ASW, {name}", hard.score, {"easy twin": easy.score}, 1 / SLOWDOWN)
    only_labels_differ = hard.X is easy.X and hard.keywords == easy.keywords
    if not only_labels_differ:
        yield Case(f"bound, {name}", hard.bound, {"easy twin": easy.bound}, 1 / SLOWDOWN)


def cliffs(folder: Path | None) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    X, y = blobs(6000)
    plain = Input(X, y)

    correlated = X.copy()
    correlated[:, 1] = X[:, 0] + 1e-4 * rng.normal(size=len(X))
    yield from twins(
        "mahalanobis, correlated columns",
        Input(correlated, y, metric="mahalanobis"),
        Input(X, y, metric="mahalanobis"),
    )

    words, topics = tfidf(6000)
    hashes = rng.choice(HASHED_WIDTH, words.shape[1], replace=False)
    entries = (words.data, hashes[words.indices], words.indptr)
    wide = sparse.csr_array(entries, (len(topics), HASHED_WIDTH)).sorted_indices()
    for metric in "euclidean", "cosine":
        easy = Input(words, topics, metric=metric)
        yield from twins(f"2^27 columns, {metric}", Input(wide, topics, metric=metric), easy)
    easy = Input(words, topics, metric="cityblock")
    for metric in "chebyshev", "canberra", "braycurtis", "hamming", "jaccard":
        hard = Input(wide > 0 if metric == "jaccard" else wide, topics, metric=metric)
        yield from twins(f"2^27 columns, {metric}", hard, easy)
    tied = Input((wide > 0).astype(float), topics, metric="chebyshev")
    yield from twins("2^27 columns of 0 and 1, chebyshev", tied, easy)

    rows = rng.integers(4000, size=40_000)
    yield from twins(
        "4,000 rows ten times each", Input(X[rows], y[rows]), Input(X[:4000], y[:4000])
    )
    counts = rng.integers(1, 20, len(X))
    yield from twins("whole weights", Input(X, y, sample_weight=counts), plain)
    yield from twins("TF-IDF, cosine", Input(words, topics, metric="cosine"), Input(words, topics))

    pairs = np.arange(len(X)) // 2
    for metric in "euclidean", "cityblock":
        easy = Input(X, y, metric=metric)
        yield from twins(f"3,000 clusters, {metric}", Input(X, pairs, metric=metric), easy)
    yield from twins("3,000 clusters, cosine", Input(X, pairs, metric="cosine"), plain)


def mixed_table(n: int) -> tuple[Any, Any]:
    """Six columns of numbers, and four of text that follow the clusters ever more loosely."""
    rng = np.random.default_rng(0)
    X, y = blobs(n, 6, 5)
    letters = np.array(list("abcdefgh"), object)
    numbers = {f"number {j}": X[:, j] for j in range(6)}
    text = {f"text {j}": letters[(y + rng.integers(j + 1, size=n)) % 8] for j in range(4)}
    return pd.DataFrame(numbers | text), y


@numba.njit
def cityblock(x: Any, y: Any) -> float:
    total = 0.0
    for f in range(len(x)):
        total += abs(x[f] - y[f])
    return total


def other_data(folder: Path | None) -> Iterator[Case]:
    table, y = mixed_table(5000)

    def their_matrix() -> Any:
        return gower.gower_matrix(table.to_numpy(), cat_features=np.arange(10) >= 6)

    def their_score() -> float:
        return metrics.silhouette_score(their_matrix(), y, metric="precomputed")

    our_score = Input(table, y, metric="gower").score
    yield Case("ASW, Gower, 5,000 x 10", our_score, {"gower": their_score}, 20)
    our_matrix = partial(sb.gower_distances, table, n_jobs=-1)
    yield Case("Gower matrix, 5,000 x 10", our_matrix, {"gower": their_matrix}, 100)
    yield asw("a Numba function, 3,000 x 8", *blobs(3000, 8), 50, cityblock)
