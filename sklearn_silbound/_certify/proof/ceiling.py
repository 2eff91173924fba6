"""The ceiling that given multipliers prove. It trusts nothing about them, and knows no tuning."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..._core.engine.workers import Workers
from ..._core.jit import kernel
from ..._core.stopping import checkpoint
from ..._core.types import Floats, Ints
from .family import Family
from .point_terms import Grid, point_terms
from .spectral import spectral_terms

#: What the distances themselves, and so any computed ASW, may be off by.
ACCURACY = 1e-9
#: The entries that are sorted at once.
_BLOCK = 2**17


class Multipliers(NamedTuple):
    """Those of doc/certificate_proof.rst, with a grid for each side of the largest cluster."""

    V: Floats
    U: Floats
    N: Floats
    inside: Grid
    outside: Grid


def prove(
    D: Floats, family: Family, largest: Ints, multipliers: Multipliers, workers: Workers
) -> Floats:
    """Return a ceiling on the ASW for each of these sizes of the largest cluster."""
    n, (lows, highs) = family.n, family.other_sizes(largest)
    multipliers = _admissible(multipliers)
    V, U, N, inside, outside = multipliers
    _check_cover(inside, largest.min(), largest.max())
    _check_cover(outside, max(lows.min(), 2), highs.max())
    with np.errstate(all="ignore"):
        sums = np.abs(V).sum() + D.max(axis=1) @ U.sum(axis=1) + 4 * np.abs(N).sum()
        sums += sum(D.sum(axis=1) @ np.abs(g.slopes).max(axis=(1, 2)) for g in (inside, outside))
    if not (sums < 1e100 and np.isfinite(inside.deltas.sum() + outside.deltas.sum())):
        return np.full(len(largest), np.inf)
    step = max(_BLOCK // (n * inside.deltas.shape[2]), 4)
    blocks = [np.arange(top, min(top + step, n)) for top in range(0, n, step)]
    task = partial(_terms, largest, lows, highs, N.sum(axis=0))
    within, without = np.hstack(workers.map(task, (D, multipliers), blocks))
    # Exactly L points are inside the largest cluster: those that gain most by it.
    gains = np.sort(within - without, axis=0)[::-1].cumsum(axis=0)
    points = without.sum(axis=0) + gains[largest - 1, np.arange(len(largest))]
    by_count, scale = spectral_terms(D, V, U, family.most)
    spectral = [by_count[a - 1 : b].max() for a, b in zip(*family.counts(largest), strict=True)]
    allowance = 64 * n * np.finfo(float).eps * (n + sums + family.most * scale)
    return (points + spectral + allowance) / n + ACCURACY


def _admissible(multipliers: Multipliers) -> Multipliers:
    V, U, N = (np.array(matrix, np.float64) for matrix in multipliers[:3])
    np.fill_diagonal(U, 0)
    np.fill_diagonal(N, 0)
    grids = (
        Grid(g.sizes, *(np.array(part, float, order="C") for part in g[1:]))
        for g in multipliers[3:]
    )
    return Multipliers(V, np.maximum(U, 0, out=U), N, *grids)


def _check_cover(grid: Grid, low: int, high: int) -> None:
    rising = grid.sizes[0] >= 2 and (np.diff(grid.sizes) > 0).all() and grid.deltas.shape[2] >= 2
    if not (rising and grid.sizes[0] <= low and high <= grid.sizes[-1]):
        raise RuntimeError(f"The grid {grid.sizes} does not cover the sizes {low} to {high}.")


def _terms(
    largest: Ints, lows: Ints, highs: Ints, column_sums: Floats, job: tuple, rows: Ints
) -> Floats:
    """Return these points' terms inside and outside the largest cluster, for each of its sizes."""
    checkpoint()
    D, (V, U, N, inside, outside) = job
    own, (D, V, U, N) = np.arange(len(rows)), (matrix[rows] for matrix in (D, V, U, N))
    within = point_terms(rows, D, V, U, N, inside)[:, largest - inside.sizes[0]]
    within -= N.sum(axis=1)[:, None]
    by_size = np.full((len(rows), outside.sizes[-1] + 1), np.inf)
    by_size[:, outside.sizes[0] :] = point_terms(rows, D, V, U, -N, outside)
    by_size[:, 1] = V[own, rows]
    N[own, rows] = np.inf
    cheapest = np.column_stack([np.zeros(len(rows)), np.sort(N, axis=1)[:, :-1].cumsum(axis=1)])
    without = _best_sizes(by_size, cheapest, D.shape[1] - largest, lows, highs)
    return np.stack([within, without + column_sums[rows, None]])


@kernel
def _best_sizes(by_size: Floats, cheapest: Floats, rest: Ints, lows: Ints, highs: Ints) -> Floats:
    """Of the `rest` outside the largest cluster, k are in the point's own. It picks the others."""
    out = np.empty((len(by_size), len(rest)))
    for i in range(len(by_size)):
        for a in range(len(rest)):
            best = -np.inf
            for k in range(lows[a], highs[a] + 1):
                best = max(best, by_size[i, k] - cheapest[i, rest[a] - k])
            out[i, a] = best
    return out
