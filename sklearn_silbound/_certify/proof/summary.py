"""All that the points' terms need to know of the distances, from one pass over them.

The rows are grouped into cells, and any grouping is valid. Each point keeps the mean and the spread
of its distances to each cell. It also keeps tangents of the sum of its smallest distances, as a
function of their weight. That function is convex, so each tangent lies under it everywhere.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..._core.jit import kernel
from ..._core.types import Floats, Ints
from .family import EPSILON, Family, Intervals
from .matrix import Rows

#: A mean distance under this counts as 0. So no product of two distances underflows.
NEGLIGIBLE = 1e-100


@dataclass(frozen=True)
class Summary:
    """Arrays by row, and then by cell or by tangent. Weights are shares of the total."""

    rows: Rows
    #: The cell of each row.
    cells: Ints
    #: The mean and the standard deviation of the distances to the other points of each cell.
    means: Floats
    spreads: Floats
    #: The weights of mates at which the tangents touch.
    positions: Floats
    #: The nearest points of any weight z have a sum of at least z * quantile - deficit.
    quantiles: Floats
    deficits: Floats
    #: The largest distance, and that to the row's copies.
    farthest: Floats
    to_copies: Floats

    @property
    def n(self) -> int:
        return len(self.cells)

    @property
    def n_cells(self) -> int:
        return self.means.shape[1]

    @property
    def rounding(self) -> float:
        """More than the relative error of a sum of one term for each row."""
        return 4 * (self.n + 16) * EPSILON

    @property
    def allowance(self) -> float:
        """The same for a result that is made of several such sums."""
        return 16 * self.rounding

    @cached_property
    def cell_shares(self) -> Floats:
        return np.asarray(np.bincount(self.cells, self.rows.shares, self.n_cells), np.float64)

    @cached_property
    def roots(self) -> Floats:
        """The constant vector of length 1, among vectors with one entry for each row."""
        return np.sqrt(self.rows.shares)

    @cached_property
    def indicators(self) -> Any:
        """The sparse matrix whose columns are the parts of `roots` in each cell."""
        entries = self.roots, (np.arange(self.n), self.cells)
        return sparse.csr_array(entries, shape=(self.n, self.n_cells))

    def masses(self, rows: Any) -> Floats:
        """Return the weight of each cell without the point itself, for these rows."""
        is_own = self.cells[rows, None] == np.arange(self.n_cells)
        return np.maximum(self.cell_shares - is_own * self.rows.own_shares[rows, None], 0)

    def limits_of_u(self, rows: Any, sizes: Intervals) -> tuple[Floats, Floats]:
        """Return the least and the greatest u in each interval of sizes, rounded outwards."""
        own = self.rows.distances.weights.own[rows, None]
        smallest = sizes.lows / self.rows.total
        lows = self._near_sums(rows, (sizes.lows - own) / self.rows.total) / smallest

        # The farthest mates leave the nearest points of all that is outside the cluster.
        highs = np.ones_like(lows)
        quantiles, deficits = self._tangents(rows, 1 - smallest, offset=0)
        for end in sizes:
            share = end / self.rows.total
            left_out = (1 - share) * quantiles - deficits - self.rounding * (1 + quantiles)
            highs = np.maximum(highs, (1 - left_out) / share)
        highs = np.minimum(highs, np.maximum(self.farthest[rows, None], 1))
        return _rounded_down(lows), highs * (1 + self.rounding)

    def least_b(self, rows: Any, family: Family) -> Floats:
        """Return the least mean distance from each of these rows to a cluster of other points."""
        share = np.array([family.min_size / family.total])
        return _rounded_down(self._near_sums(rows, share[None]) / share)[:, 0]

    def _near_sums(self, rows: Any, weights: Floats) -> Floats:
        """Bound the sums of the nearest points of these weights, by the tangents on each side."""
        sums = np.zeros(1)
        for offset in (-1, 0):
            quantiles, deficits = self._tangents(rows, weights.max(axis=0), offset)
            sums = np.maximum(sums, weights * quantiles * (1 - self.rounding) - deficits)
        return sums

    def _tangents(self, rows: Any, weights: Floats, offset: int) -> tuple[Floats, Floats]:
        index = np.searchsorted(self.positions, weights) + offset
        index = index.clip(0, len(self.positions) - 1)
        return self.quantiles[rows][:, index], self.deficits[rows][:, index]


def _rounded_down(means: Floats) -> Floats:
    return np.where(means < NEGLIGIBLE, 0.0, means)


def summarise(rows: Rows, cells: Ints, sizes: Floats) -> Summary:
    """Make the summary, with tangents that touch at the mates of clusters of these sizes."""
    n_cells = int(cells.max()) + 1
    # Half of a point less, so that rounding cannot pick the next distance.
    lightest = rows.own_shares.min()
    positions = sizes / rows.total - 1.5 * lightest
    summary = Summary(
        rows=rows,
        cells=cells,
        means=np.empty((rows.n, n_cells)),
        spreads=np.empty((rows.n, n_cells)),
        positions=positions,
        quantiles=np.empty((rows.n, len(positions))),
        deficits=np.empty((rows.n, len(positions))),
        farthest=np.empty(rows.n),
        to_copies=np.empty(rows.n),
    )
    _ = rows.units  # Once, before the threads would each make that pass.
    rows.sweep(lambda chunk: _summarise_block(summary, chunk), lambda chunk, _: None)
    return summary


def _summarise_block(summary: Summary, chunk: Ints) -> None:
    rows = summary.rows
    block = rows.block(chunk)
    span = slice(chunk[0], chunk[-1] + 1)
    own_entries = np.arange(len(chunk)), chunk
    summary.to_copies[span] = block[own_entries]
    summary.farthest[span] = block.max(axis=1)

    # The weight of each distance. A point's own row counts with its copies alone.
    weights = np.tile(rows.shares, (len(chunk), 1))
    weights[own_entries] = rows.copy_shares[chunk]
    moments = np.zeros((3, len(chunk), summary.n_cells))
    _cell_moments(block, weights, summary.cells, *moments)
    _, summary.means[span], summary.spreads[span] = moments

    if rows.distances.weights.is_plain:
        # The own entry is a 0, which comes first.
        block.sort(axis=1)
        weights[own_entries] = rows.shares[chunk]
        weights[:, 0] = 0
    else:
        order = block.argsort(axis=1)
        block = np.take_along_axis(block, order, axis=1)
        weights = np.take_along_axis(weights, order, axis=1)
    tangents = summary.quantiles[span], summary.deficits[span]
    _touch(block, weights, summary.positions, summary.rounding, *tangents)


@kernel
def _cell_moments(
    block: Floats, weights: Floats, cells: Ints, masses: Floats, means: Floats, spreads: Floats
) -> None:
    """Set the weighted mean and standard deviation of each row's distances to each cell.

    block, weights : the distances from some rows to all, and the weight of each.
    cells : the cell of each column.
    masses, means, spreads : the results, by row and cell. They start at 0, and stay there for a
        cell without weight.
    """
    for r in range(len(block)):
        for j in range(len(cells)):
            cell = np.uint64(cells[j])
            masses[r, cell] += weights[r, j]
            means[r, cell] += weights[r, j] * block[r, j]
        for c in range(masses.shape[1]):
            means[r, c] = means[r, c] / masses[r, c] if masses[r, c] > 0 else 0.0
        for j in range(len(cells)):
            cell = np.uint64(cells[j])
            spreads[r, cell] += weights[r, j] * (block[r, j] - means[r, cell]) ** 2
        for c in range(masses.shape[1]):
            spreads[r, c] = np.sqrt(spreads[r, c] / masses[r, c]) if masses[r, c] > 0 else 0.0


@kernel
def _touch(
    ordered: Floats,
    weights: Floats,
    positions: Floats,
    rounding: float,
    quantiles: Floats,
    deficits: Floats,
) -> None:
    """Set the tangents of each row's sum of smallest distances.

    ordered, weights : each row's distances in rising order, and the weight of each.
    positions : the rising weights at which the tangents touch.
    rounding : the relative error of a sum.
    quantiles : the result for the distance at each position.
    deficits : the result for the weighted sum by which nearer points fall short of it, rounded up.
    """
    for r in range(len(ordered)):
        j = 0
        weight_below = 0.0
        sum_below = 0.0
        for p in range(len(positions)):
            while j < ordered.shape[1] - 1 and weight_below + weights[r, j] <= positions[p]:
                weight_below += weights[r, j]
                sum_below += weights[r, j] * ordered[r, j]
                j += 1
            quantiles[r, p] = ordered[r, j]
            deficits[r, p] = ordered[r, j] * weight_below * (1 + rounding) - sum_below


def random_for_proof(summary: Summary, seed: int) -> np.random.Generator:
    """Return random numbers that neither the factors nor the data can have been made to suit.

    They depend on a hash of moments that every distance enters. Single precision keeps the last
    bits of a distance, which may differ between machines, out of it.
    """
    moments = np.hstack([summary.means, summary.spreads]).astype(np.float32)
    return np.random.default_rng([seed, *hashlib.sha256(moments.tobytes()).digest()])
