"""How often silhouette_baseline raises a false alarm, and how often it finds known classes."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax
from scipy.stats import ortho_group
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize, scale

import sklearn_silbound as sb

from .datasets import fetch, paper_sets

LEVEL = 0.05
#: Takes a generator, a number of rows and a number of columns.
Shape = Callable[[Any, int, int], Any]


def correlated(rng: Any, n: int, d: int) -> Any:
    return rng.normal(size=(n, d)) + rng.normal(size=(n, 2)) @ rng.normal(size=(2, d))


#: Single clouds, as they are measured.
SHAPES: dict[str, Shape] = {
    "Gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "turned": lambda rng, n, d: (
        (rng.random((n, d)) * np.geomspace(1, 4, d)) @ ortho_group.rvs(d, random_state=rng)
    ),
    "skewed": lambda rng, n, d: rng.lognormal(size=(n, d)),
    "heavy-tailed": lambda rng, n, d: rng.standard_t(3, (n, d)),
    "jointly heavy-tailed": lambda rng, n, d: (
        rng.normal(size=(n, d)) / np.sqrt(rng.chisquare(4, (n, 1)))
    ),
    "correlated": correlated,
    "correlated, skewed": lambda rng, n, d: np.exp(correlated(rng, n, d) / 2),
    "counts": lambda rng, n, d: rng.poisson(rng.uniform(0.5, 20, d), (n, d)),
    "binary": lambda rng, n, d: rng.random((n, d)) < rng.uniform(0.1, 0.6, d),
    "correlated, binary": lambda rng, n, d: correlated(rng, n, d) > 0.5,
    "repeated rows": lambda rng, n, d: rng.normal(size=(n // 5, d)).repeat(5, axis=0),
}


def leading_components(X: Any) -> Any:
    return PCA(min(X.shape[1] // 2, 10), svd_solver="full").fit_transform(X)


def unit_embeddings(rng: Any, n: int, d: int) -> Any:
    spreads = np.arange(1, d + 1) ** -0.5
    cloud = rng.normal(0.3, 1, (n, d)) * spreads
    return normalize(cloud @ ortho_group.rvs(d, random_state=rng))


def components_of_counts(rng: Any, n: int, d: int) -> Any:
    """Cells of one type, sequenced to different depths."""
    depths = rng.lognormal(0, 0.5, (n, 1))
    counts = rng.poisson(depths * rng.lognormal(0.5, 1, 10 * d))
    return leading_components(np.log1p(normalize(counts, "l1") * counts.sum(axis=1).mean()))


def spending(rng: Any, n: int, d: int) -> Any:
    buys = correlated(rng, n, d) > 0
    return scale(buys * rng.lognormal(size=(n, d)))


def ratings(rng: Any, n: int, d: int) -> Any:
    attitudes = rng.normal(3, 0.8, (n, 1))
    return (attitudes + rng.normal(0, 0.7, (n, d))).round().clip(1, 5)


def one_hot(rng: Any, n: int, d: int) -> Any:
    n_levels = rng.integers(2, 8, max(d // 3, 2))
    return np.hstack([rng.multinomial(1, rng.dirichlet([5] * count), n) for count in n_levels])


#: Single clouds, as people prepare them for clustering.
PREPARED: dict[str, Shape] = {
    "unit embeddings": unit_embeddings,
    "PCA of log counts": components_of_counts,
    "PCA of skewed": lambda rng, n, d: leading_components(scale(SHAPES["skewed"](rng, n, d))),
    "PCA of correlated": lambda rng, n, d: leading_components(
        scale(SHAPES["correlated, skewed"](rng, n, d))
    ),
    "Dirichlet shares": lambda rng, n, d: rng.dirichlet(rng.uniform(1, 4, d), n),
    "skewed shares": lambda rng, n, d: softmax(rng.normal(size=(n, d)) + rng.random(d), axis=1),
    "spending with zeros": spending,
    "ratings": ratings,
    "one-hot": one_hot,
    "random walks": lambda rng, n, d: np.cumsum(rng.normal(size=(n, d)), axis=1),
}


class Setting(NamedTuple):
    n_rows: int
    #: The columns of `SHAPES`, and those that `PREPARED` starts from.
    n_columns: int
    n_raw_columns: int
    n_clusters: int


SETTINGS = [
    Setting(100, 2, 6, 2),
    Setting(100, 20, 20, 4),
    Setting(150, 5, 10, 3),
    Setting(150, 200, 64, 2),
    Setting(300, 2, 5, 5),
    Setting(300, 5, 8, 2),
    Setting(300, 50, 30, 3),
    Setting(500, 10, 12, 8),
    Setting(500, 3, 6, 20),
    Setting(1000, 20, 20, 2),
    Setting(1000, 5, 8, 4),
    Setting(5000, 10, 16, 10),
]


def count_false_alarms(shapes: dict[str, Shape], repeats: int, are_prepared: bool) -> list[bool]:
    """Print each shape's false alarms, and return whether each set raised one."""
    all_alarms = []
    for name, shape in shapes.items():
        alarms = []
        for seed, setting in enumerate(SETTINGS * repeats):
            n_columns = setting.n_raw_columns if are_prepared else setting.n_columns
            X = shape(np.random.default_rng(seed), setting.n_rows, n_columns) * 1.0
            found = sb.silhouette_baseline(X, setting.n_clusters, random_state=seed)
            alarms.append(found.p_value <= LEVEL)
        print(f"{name:<22}{sum(alarms):>3} of {len(alarms)}", flush=True)
        all_alarms += alarms
    return all_alarms


def print_false_alarms(repeats: int) -> None:
    measured = count_false_alarms(SHAPES, repeats, are_prepared=False)
    prepared = count_false_alarms(PREPARED, repeats, are_prepared=True)
    totals = {"as measured": measured, "as prepared": prepared, "in all": measured + prepared}
    for name, alarms in totals.items():
        print(f"False alarms {name}: {sum(alarms)} of {len(alarms)}, or {np.mean(alarms):.1%}")


class RealSet(NamedTuple):
    name: str
    X: Any
    n_classes: int
    metric: str = "euclidean"


def real_sets(folder: Path | None) -> Iterator[RealSet]:
    for name in ("iris", "wine", "breast_cancer", "digits"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        yield RealSet(name, X, len(set(y)))
        yield RealSet(f"scaled {name}", scale(X), len(set(y)))
    for name, published, arrays in paper_sets(folder):
        yield RealSet(name, arrays["X"], published.n_clusters, published.metric)
    for name, n_classes, metric in ("zoo", 7, "hamming"), ("letter", 26, "euclidean"):
        if arrays := fetch(folder, name):
            yield RealSet(name, arrays["X"], n_classes, metric)


def print_finds(folder: Path | None) -> None:
    finds = []
    for name, X, n_classes, metric in real_sets(folder):
        found = sb.silhouette_baseline(X, n_classes, metric=metric)
        finds.append(found.p_value <= LEVEL)
        print(
            f"{name:<22}k = {n_classes:<3}ASW {found.observed:.3f}  chance {found.high:.3f}  "
            f"p = {found.p_value:.3f}",
            flush=True,
        )
    print(f"Above the baseline: {sum(finds)} of {len(finds)} real sets")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of the data sets")
    parser.add_argument("--repeats", type=int, default=1, help="sets for each shape and setting")
    arguments = parser.parse_args()
    print_finds(arguments.folder)
    print_false_alarms(arguments.repeats)


if __name__ == "__main__":
    main()
