"""How often silhouette_baseline raises a false alarm, and how often it finds known classes."""

import argparse
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import ortho_group
from sklearn import datasets
from sklearn.preprocessing import scale

import sklearn_silbound as sb

from .paper import references


def correlated(rng: Any, n: int, d: int) -> Any:
    return rng.normal(size=(n, d)) + rng.normal(size=(n, 2)) @ rng.normal(size=(2, d))


SHAPES: dict[str, Callable[[Any, int, int], Any]] = {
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


def print_false_alarms(repeats: int) -> None:
    total = []
    for name, shape in SHAPES.items():
        alarms = []
        for seed, (d, _) in enumerate(product((2, 5, 20, 200), range(repeats))):
            X = shape(np.random.default_rng(seed), (150, 300)[seed // 3 % 2], d) * 1.0
            alarms.append(
                sb.silhouette_baseline(X, 2 + seed % 3, random_state=seed).p_value <= 0.05
            )
        by_width = np.reshape(alarms, (4, -1)).sum(axis=1)
        print(
            f"{name:<22}{sum(alarms):>3} of {len(alarms)}  at 2, 5, 20, 200 columns: {by_width}",
            flush=True,
        )
        total += alarms
    print(f"False alarms: {sum(total)} of {len(total)}, or {np.mean(total):.1%}")


def real_sets(folder: Path | None) -> Iterator[tuple[str, Any, int, str]]:
    for load in (
        datasets.load_iris,
        datasets.load_wine,
        datasets.load_breast_cancer,
        datasets.load_digits,
    ):
        X, y = load(return_X_y=True)
        yield load.__name__[5:], X, len(set(y)), "euclidean"
        yield f"scaled {load.__name__[5:]}", scale(X), len(set(y)), "euclidean"
    for row, arrays in references(folder) if folder else []:
        yield row["name"], arrays["X"], int(row["n_clusters"]), row["metric"]
    if folder:
        yield "zoo", np.load(folder / "zoo.npz")["X"], 7, "hamming"
        yield "letter", np.load(folder / "letter.npz")["X"], 26, "euclidean"


def print_power(folder: Path | None) -> None:
    for name, X, k, metric in real_sets(folder):
        found = sb.silhouette_baseline(X, k, metric=metric)
        print(
            f"{name:<22}k = {k:<3}ASW {found.observed:.3f}  chance {found.high:.3f}  "
            f"p = {found.p_value:.3f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="holds paper.csv and its .npz files")
    parser.add_argument("--repeats", type=int, default=12, help="sets for each shape and width")
    arguments = parser.parse_args()
    print_power(arguments.folder)
    print_false_alarms(arguments.repeats)


if __name__ == "__main__":
    main()
