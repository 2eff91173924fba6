"""What the speed benchmark times: each of our calls with its peers, its floor and its target."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import kmedoids
import numpy as np
from scipy.spatial.distance import pdist, squareform
from silhouette_upper_bound import upper_bound
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer

import sklearn_silbound as sb
from sklearn_silbound._core.distances import prepare
from sklearn_silbound._core.engine.sweep import Reducer, sweep_rows
from sklearn_silbound._core.engine.workers import get_workers
from sklearn_silbound._core.validation import check_problem

from .datasets import fetch
from .timing import Call


@dataclass
class Case:
    name: str
    ours: Call
    peers: dict[str, Call]
    #: The least ratio of the fastest peer's time to ours that we aim for.
    target: float = 1
    floor: Call | None = None


def blobs(n: int = 10_000, d: int = 32, k: int = 20) -> tuple[Any, Any]:
    return make_blobs(n, d, centers=k, cluster_std=2, random_state=0)


def tfidf(n: int = 10_000) -> tuple[Any, Any]:
    """Generated documents of 60 words from Zipf's law, a third of them words of their topic."""
    rng = np.random.default_rng(0)
    topics = rng.integers(20, size=n)
    words = rng.zipf(1.2, (n, 60)) % 20_000 + (np.arange(60) < 20) * 997 * topics[:, None]
    return TfidfVectorizer(analyzer=list).fit_transform(words.tolist()), topics


def _floor(X: Any, metric: str, n_jobs: int | None, params: dict[str, Any]) -> None:
    """Only produce the blocks of all distances."""
    distances = prepare(check_problem(X, metric, params).data)
    sweep_rows(distances, Reducer(lambda block: block.rows), get_workers(n_jobs))


def _papers_bound(X: Any, metric: str = "euclidean", m: int = 1, **params: Any) -> float:
    return upper_bound(
        X if metric == "precomputed" else metrics.pairwise_distances(X, metric=metric, **params), m
    )


def bound(
    name: str,
    X: Any,
    target: float = 1,
    metric: str = "euclidean",
    n_jobs: int | None = -1,
    params: dict[str, Any] | None = None,
    **limits: int,
) -> Case:
    params = params or {}
    estimator = sb.SilhouetteBound(metric=metric, metric_params=params, n_jobs=n_jobs, **limits)
    paper = partial(_papers_bound, X, metric, limits.get("min_cluster_size", 1), **params)
    peers = {"paper": paper} if X.shape[0] <= 20_000 else {}  # It would need 20 GB and more.
    floor = partial(_floor, X, metric, n_jobs, params)
    return Case(f"bound, {name}", partial(estimator.fit, X), peers, target, floor)


def asw(
    name: str,
    X: Any,
    y: Any,
    target: float = 1,
    metric: Any = "euclidean",
    n_jobs: int | None = -1,
    **params: Any,
) -> Case:
    ours = partial(sb.silhouette_score, X, y, metric=metric, n_jobs=n_jobs, **params)
    peer = partial(metrics.silhouette_score, X, y, metric=metric, **params)
    return Case(f"ASW, {name}", ours, {"scikit-learn": peer}, target)


def headline(folder: Path | None) -> Iterator[Case]:
    X, y = blobs()
    sets = {"": X, "skewed, ": np.random.default_rng(0).lognormal(size=X.shape)}
    if letter := fetch(folder, "letter"):
        sets["letter, "] = letter["X"][:10_000].astype(float)
    for name, points in sets.items():
        yield bound(f"{name}Euclidean", points, 50)
        yield bound(f"{name}minimum size 50", points, 25, min_cluster_size=50)
        yield bound(f"{name}at most 20 clusters", points, 16, max_clusters=20)
        yield asw(f"{name}Euclidean", points, y, 14)
    yield bound("minimum size 2,000", X, 25, min_cluster_size=2000)
    yield bound("cosine", X, 25, "cosine")
    yield bound("cityblock", X, 12, "cityblock")
    yield bound("d = 384", blobs(d=384)[0], 10)
    yield bound("d = 384, float32", blobs(d=384)[0].astype(np.float32), 10)
    yield asw("Euclidean, default n_jobs", X, y, 4, n_jobs=None)
    yield asw("cityblock", X, y, 8, "cityblock")
    yield asw("cosine", X, y, 50, "cosine")
    yield asw("sqeuclidean", X, y, 50, "sqeuclidean")
    D = metrics.pairwise_distances(X)
    yield bound("precomputed", D, 25, "precomputed")
    case = asw("precomputed", D, y, 3, "precomputed")
    yield case
    yield Case(case.name, case.ours, {"kmedoids": partial(kmedoids.silhouette, D, y)})


def _doors(X: Any, y: Any, n_jobs: int | None, target: float) -> Iterator[Case]:
    """Every other entry point, beside what a user would write without us."""
    models = [KMeans(k, n_init=1, random_state=0).fit(X) for k in range(2, 11)]
    scorer = sb.SilhouetteScorer(("asw", "bound", "ratio"), n_jobs=n_jobs)
    fitted, size = sb.SilhouetteBound(n_jobs=n_jobs).fit(X), f"n = {len(X):,}"
    paper, runs = partial(_papers_bound, X), {k: model.labels_ for k, model in enumerate(models)}

    def by_hand(labellings: Any) -> dict[str, Call]:
        return {"both": lambda: (paper(), [metrics.silhouette_score(X, z) for z in labellings()])}

    yield Case(
        f"scoring k = 2..10, {size}",
        lambda: [scorer(model, X.copy()) for model in models],
        by_hand(lambda: [model.predict(X) for model in models]),
        target,
    )
    compare = partial(sb.compare_clusterings, X, runs, n_jobs=n_jobs)
    yield Case(f"compare 9 labellings, {size}", compare, by_hand(runs.values), target)
    yield Case(f"evaluate, {size}", partial(fitted.evaluate, y), by_hand(lambda: [y]))
    estimate = partial(sb.estimate_silhouette, X, y, n_jobs=n_jobs)
    yield Case(f"estimate_silhouette, {size}", estimate, by_hand(lambda: [y]))
    yield Case(
        f"score_samples of new rows, {size}",
        partial(fitted.score_samples, X + 0.1),
        {"paper": paper},
    )
    ceilings = partial(sb.silhouette_bound_samples, X, n_jobs=n_jobs)
    yield Case(f"silhouette_bound_samples, {size}", ceilings, {"paper": paper})
    sizes = np.bincount(y)
    yield Case(
        f"silhouette_bound with sizes, {size}",
        partial(sb.silhouette_bound, X, cluster_sizes=sizes, n_jobs=n_jobs),
        {"paper": partial(_papers_bound, X, m=sizes.tolist())},
    )
    yield Case(
        f"silhouette_samples, {size}",
        partial(sb.silhouette_samples, X, y, n_jobs=n_jobs),
        {"scikit-learn": partial(metrics.silhouette_samples, X, y)},
    )


def doors(folder: Path | None) -> Iterator[Case]:
    yield from _doors(*blobs(), -1, 10)


def small(folder: Path | None) -> Iterator[Case]:
    X, y = blobs(200, k=4)
    yield from _doors(X, y, None, 1)
    for metric in ("euclidean", "cosine", "cityblock", "braycurtis"):
        yield bound(f"n = 200, {metric}", X, 1, metric, None)
        yield asw(f"n = 200, {metric}", X, y, 1, metric, None)
    yield asw("n = 200, n_jobs=-1", X, y)
    yield asw("n = 200, sparse cosine", *tfidf(200), 1, "cosine", None)
    yield bound("n = 200, at most 4 clusters", X, n_jobs=None, max_clusters=4)
    D = metrics.pairwise_distances(X)
    yield bound("n = 200, precomputed", D, 1, "precomputed", None)
    case = asw("n = 200, precomputed", D, y, 1, "precomputed", None)
    yield case
    yield Case(case.name, case.ours, {"kmedoids": partial(kmedoids.silhouette, D, y)})


def shapes(folder: Path | None) -> Iterator[Case]:
    rng, (X, y) = np.random.default_rng(0), blobs()
    sets = {
        "n = 2,000": blobs(2000),
        "n = 50,000": blobs(50_000),
        "d = 2": blobs(d=2),
        "d = 128": blobs(d=128),
        "float32": (X.astype(np.float32), y),
        "skewed": (rng.lognormal(0, 2, X.shape), y),
        "tied": (rng.integers(2, size=X.shape) * 1.0, y),
        "5 distinct points": (X[y % 5], y),
        "digits": load_digits(return_X_y=True),
    }
    if letter := fetch(folder, "letter"):
        sets["letter"] = letter["X"], letter["y"]
    for name, (points, labels) in sets.items():
        yield bound(name, points)
        yield asw(name, points, labels)
    yield bound("default n_jobs", X, n_jobs=None)
    for name in ("skewed", "tied"):
        yield bound(f"{name}, minimum size 500", sets[name][0], min_cluster_size=500)
    for metric in ("euclidean", "cosine", "cityblock"):
        yield asw(f"3,000 clusters, {metric}", *blobs(k=3000), 1, metric)
    words, topics = tfidf()
    for metric in ("euclidean", "cosine", "cityblock"):
        yield bound(f"TF-IDF, {metric}", words, 1, metric)
        yield asw(f"TF-IDF, {metric}", words, topics, 1, metric)
    single = metrics.pairwise_distances(X).astype(np.float32)
    yield asw("precomputed float32", single, y, 1, "precomputed")
    yield asw("precomputed, Fortran order", single.T, y, 1, "precomputed")
    condensed = pdist(X)
    yield Case(
        "bound, condensed",
        partial(sb.silhouette_bound, condensed, metric="precomputed", n_jobs=-1),
        {"paper": lambda: upper_bound(squareform(condensed))},
    )


def other_metrics(folder: Path | None) -> Iterator[Case]:
    X, y = blobs(4000)
    plain = "braycurtis canberra chebyshev correlation hamming mahalanobis nan_euclidean seuclidean"
    inputs = dict.fromkeys(plain.split(), X)
    boolean = ["dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
    inputs |= dict.fromkeys(boolean, X > 0) | {"haversine": X[:, :2] / 20}
    for metric, points in inputs.items():
        yield bound(f"n = 4,000, {metric}", points, 1, metric)
        yield asw(f"n = 4,000, {metric}", points, y, 1, metric)
    yield bound("n = 2,000, minkowski p = 3", X[:2000], 1, "minkowski", params={"p": 3})
    yield asw("n = 2,000, minkowski p = 3", X[:2000], y[:2000], 1, "minkowski", p=3)
    yield asw("n = 500, callable", X[:500], y[:500], 1, lambda a, b: np.abs(a - b).sum())


def sorted_columns(folder: Path | None) -> Iterator[Case]:
    from manhattan_silhouette import silhouette_score_manhattan

    for n, d, k in (
        (200, 32, 4),
        (10_000, 32, 20),
        (10_000, 32, 3000),
        (200_000, 32, 20),
        (10**6, 2, 5),
    ):
        X, y = blobs(n, d, k)
        ours = partial(sb.silhouette_score, X, y, metric="cityblock", n_jobs=-1)
        peer = partial(silhouette_score_manhattan, X, y)
        yield Case(f"ASW, cityblock, {n:,} x {d}, k = {k:,}", ours, {"manhattan": peer})
