"""Tuning: the variables that the multipliers are made of.

V is `plain` + gamma D with sigma on its diagonal, N is `free` + w D, and U is `root` squared. The
parts in D add nothing to the proof, but are the optimiser's most useful directions. With two
clusters, nu cancels them in the choice of mates. With more, nu is the slope of the silhouette's
chord in u, with the part of w and a curve in delta, `bends`.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..._core.types import Floats, Ints, Singles
from ..proof.ceiling import Multipliers
from ..proof.family import Family
from ..proof.point_terms import Grid, limits_of_u

#: The knots of the proof, and the distance between its sizes in log odds.
_KNOTS, _SPACING = 20, 0.4


class Variables(NamedTuple):
    gamma: Singles
    w: Singles
    sigma: Singles
    #: By point, side (inside, then outside the largest cluster) and power.
    bends: Singles
    plain: Singles
    free: Singles
    root: Singles


def first_variables(family: Family, largest: int) -> Variables:
    """Guess from the silhouette's tangent at a typical point, for rows with a mean of 1."""
    n = family.n
    w = 0.7 * max(2 * largest - n, 0) / max(largest, 1)
    gamma = 0.7 * (n / largest if family.most == 2 and largest else 1) + w
    return constant_variables(n, gamma, w / (n - largest), (0.3 / n) ** 0.5 * (family.most > 2))


def constant_variables(n: int, gamma: float, w: float, root: float) -> Variables:
    values, shapes = (gamma, w, 0, 0, 0, 0, root), [(n,)] * 3 + [(n, 2, 3)] + [(n, n)] * 3
    return Variables(*map(np.broadcast_to, np.array(values, np.float32), shapes))


def knot_shares(count: int) -> Floats:
    """Return the knots of delta, as shares of the most that it can be."""
    return np.linspace(0, 1, count) ** 1.2


def powers(knots: Floats) -> Floats:
    """Return the three curves that `bends` weighs, at these knots."""
    return np.array([knots**0, knots, knots**4])


def largest_deltas(n: int, sizes: Ints, lows: Floats, totals: Floats) -> Floats:
    return np.maximum((totals[:, None] - n * lows) / (n - sizes), 0)


def chord_slopes(n: int, sizes: Ints, lows: Floats, totals: Floats, deltas: Floats) -> Floats:
    """Return the nu at which both ends of u are worth the same, for deltas by knot, point, size."""
    right = np.maximum((totals[:, None] - (n - sizes) * deltas) / n, lows)
    return sizes / (sizes - 1) * deltas / ((lows + deltas) * (right + deltas) + 1e-6)


def multipliers_of(
    variables: Variables,
    D: Floats,
    family: Family,
    largest: Ints,
    tuned: int = 0,
    knots: int = _KNOTS,
) -> Multipliers:
    """Return the multipliers for these sizes of the largest cluster, finest around `tuned`."""
    (gamma, w, sigma, bends, plain, free, root), n = variables, family.n
    V = plain + gamma[:, None] * D
    np.fill_diagonal(V, sigma)
    (lows, highs), grids, two = family.other_sizes(largest), [], family.most == 2
    # The proof moves the last knot outwards. With two clusters, no mate depends on delta.
    shares = np.append(knot_shares(1 if two else knots), 1)
    for side, ends in enumerate([(largest.min(), largest.max()), (lows.min(), highs.max())]):
        first, last = (np.log(max(size, 2) / (n - max(size, 2))) for size in ends)
        spacing = _SPACING / 10 if two and tuned else _SPACING
        places = np.linspace(first, last, 2 + int((last - first) / spacing))
        if tuned and (two or not side):
            around = np.log(tuned / (n - tuned)) * (1 - 2 * side) + np.array([-0.12, 0, 0.12])
            places = np.append(places, around.clip(first, last))
        sizes = np.unique((n * expit(places)).round()).astype(np.intp)
        least, _, totals = limits_of_u(D, sizes)
        deltas = largest_deltas(n, sizes, least, totals) * shares[:, None, None]
        slopes = (bends[:, side] @ powers(shares)).T[..., None] + w[:, None] * (
            -sizes if side else sizes
        )
        slopes += gamma[:, None] if two else chord_slopes(n, sizes, least, totals, deltas)
        grids.append(Grid(sizes, *(np.moveaxis(part, 0, 2) for part in (deltas, slopes))))
    return Multipliers(V, root**2, free + w[:, None] * D, *grids)
