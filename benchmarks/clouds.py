"""Data for the benchmark of the separation. Each generator takes a NumPy generator and a size.

The method's constants were chosen on `TUNED_CLOUDS`, `TUNED_CURVES`, `WRAPPED`, shapes like those
of the baseline's benchmark, and the real and artificial sets. None was chosen on `NEW_CLOUDS` or
`NEW_CURVES`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize, scale

Cloud = Callable[[Any, int], Any]


def seed_from(rng: Any) -> int:
    return int(rng.integers(2**31))


def blurred(rng: Any, columns: list[Any], deviation: float) -> Any:
    points = np.column_stack(columns)
    return points + rng.normal(0, deviation, points.shape)


def circular(rng: Any, n: int, turns: float) -> Any:
    angles = 2 * np.pi * turns * rng.random(n)
    return blurred(rng, [np.cos(angles), np.sin(angles)], 0.1)


def parabola(rng: Any, n: int) -> Any:
    x = rng.normal(size=n)
    return scale(np.column_stack([x, rng.normal(x**2, 0.4)]))


def gradient(rng: Any, n: int) -> Any:
    """Twenty species, each of which thrives at its own place along a slope."""
    from_optimum = np.subtract.outer(rng.random(n), np.linspace(0, 1, 20))
    return rng.normal(np.exp(-0.5 * (from_optimum / 0.2) ** 2), 0.1)


def corner(rng: Any, n: int) -> Any:
    x = rng.uniform(-1, 1, n)
    return blurred(rng, [x, 1.5 * abs(x)], 0.08)


def branches(rng: Any, n: int) -> Any:
    directions = rng.normal(size=(3, 15))
    return rng.normal(directions[rng.integers(3, size=n)] * rng.random((n, 1)), 0.2)


TUNED_CLOUDS: dict[str, Cloud] = {
    "one uniform column": lambda rng, n: rng.random((n, 1)),
    "long strip": lambda rng, n: rng.random((n, 2)) * [20, 1],
}
TUNED_CURVES: dict[str, Cloud] = {
    "half circle": lambda rng, n: circular(rng, n, 0.5),
    "parabola": parabola,
    "gradient": gradient,
    "scaled walks": lambda rng, n: scale(np.cumsum(rng.normal(size=(n, 50)), axis=1), axis=1),
    "ring": lambda rng, n: circular(rng, n, 1),
    "corner": corner,
    "branches": branches,
    "S-shaped sheet": lambda rng, n: datasets.make_s_curve(
        n, noise=0.1, random_state=seed_from(rng)
    )[0],
}


def sequenced(rng: Any, log_means: Any) -> Any:
    """Draw counts of genes at varying depths, and prepare them as single-cell pipelines do."""
    counts = rng.poisson(np.exp(log_means) * rng.lognormal(0, 0.3, (len(log_means), 1)))
    return PCA(15, random_state=0).fit_transform(np.log1p(500 * normalize(counts, "l1")))


def maturing_cells(rng: Any, n: int) -> Any:
    """Each of 150 genes is switched on or off at some age."""
    switches = np.tanh(6 * np.subtract.outer(rng.random(n), rng.random(150)))
    return sequenced(rng, rng.normal(0.5, 0.7, 150) + switches * rng.normal(0, 0.8, 150))


def cycling_cells(rng: Any, n: int) -> Any:
    phases = 2 * np.pi * np.subtract.outer(rng.random(n), rng.random(150))
    return sequenced(rng, rng.normal(0.5, 0.7, 150) + np.cos(phases) * rng.random(150))


def helix(rng: Any, n: int) -> Any:
    angles = rng.uniform(0, 3 * np.pi, n)
    return blurred(rng, [np.cos(angles), np.sin(angles), angles / 3], 0.15)


def wave(rng: Any, n: int) -> Any:
    x = rng.uniform(0, 2 * np.pi, n)
    return blurred(rng, [x, np.sin(x)], 0.25)


def saddle(rng: Any, n: int) -> Any:
    x, y = rng.uniform(-1, 1, (2, n))
    return blurred(rng, [x, y, x**2 - y**2], 0.05)


def decays(rng: Any, n: int) -> Any:
    """Curves of decay at 25 times, each with its own rate."""
    return rng.normal(np.exp(-np.outer(rng.lognormal(0, 0.8, n), np.linspace(0, 4, 25))), 0.03)


NEW_CURVES: dict[str, Cloud] = {
    "maturing cells": maturing_cells,
    "cycling cells": cycling_cells,
    "helix": helix,
    "wave": wave,
    "saddle": saddle,
    "decays": decays,
    "dome": lambda rng, n: rng.normal(abs(normalize(rng.normal(size=(n, 4)))), 0.03),
    "Swiss roll": lambda rng, n: datasets.make_swiss_roll(
        n, noise=0.7, random_state=seed_from(rng)
    )[0],
}


def documents(rng: Any, n: int) -> Any:
    """Texts on one topic, whose words follow Zipf's law."""
    frequencies = 1 / np.arange(1, 201)
    counts = rng.multinomial(rng.integers(20, 200, n), frequencies / frequencies.sum())
    return TfidfTransformer().fit_transform(counts).toarray()


def customers(rng: Any, n: int) -> Any:
    """Recency, frequency and spend, with a yes/no column and a region."""
    visits = 1 + rng.negative_binomial(2, 0.3, n)
    amounts = [rng.exponential(100 / visits), visits, visits * rng.lognormal(3, 0.5, n)]
    categories = [rng.random(n) < 0.3, np.eye(4)[rng.integers(4, size=n)]]
    return np.column_stack([scale(np.log1p(amounts).T), *categories])


NEW_CLOUDS: dict[str, Cloud] = {
    "one type of cell": lambda rng, n: sequenced(rng, np.tile(rng.normal(0.5, 1, 150), (n, 1))),
    "tf-idf": documents,
    "customers": customers,
    "one skewed column": lambda rng, n: rng.gamma(2, size=(n, 1)),
    "needle": lambda rng, n: rng.normal(np.outer(rng.beta(1.5, 1.5, n), np.ones(6)), 0.02),
    "triangle": lambda rng, n: np.sort(rng.random((n, 2)), axis=1),
    "clipped": lambda rng, n: np.clip(rng.normal(size=(n, 3)), -1.5, 1.5),
    "rounded": lambda rng, n: np.round(rng.normal(0, 4, (n, 2))),
    "Cauchy": lambda rng, n: rng.standard_cauchy((n, 3)),
    "ranks": lambda rng, n: np.argsort(rng.random((n, 7)), axis=1),
    "ReLU features": lambda rng, n: np.maximum(
        rng.normal(size=(n, 8)) @ rng.normal(size=(8, 60)), 0
    ),
}


def spirals(rng: Any, n: int) -> tuple[Any, Any]:
    labels = np.arange(n) % 2
    angles = 3 * np.pi * np.sqrt(rng.uniform(0.1, 1, n))
    radii = np.where(labels, angles, -angles)
    return blurred(rng, [radii * np.cos(angles), radii * np.sin(angles)], 0.3), labels


def stripes(rng: Any, n: int) -> tuple[Any, Any]:
    labels = np.arange(n) % 2
    return rng.normal(np.outer(labels, [8, 4]), [10, 0.5]), labels


#: Two classes with a gap between them that the line between their centres does not show.
WRAPPED: dict[str, Cloud] = {
    "moons": lambda rng, n: datasets.make_moons(n, noise=0.07, random_state=seed_from(rng)),
    "rings": lambda rng, n: datasets.make_circles(
        n, noise=0.05, factor=0.5, random_state=seed_from(rng)
    ),
    "spirals": spirals,
    "stripes": stripes,
}
