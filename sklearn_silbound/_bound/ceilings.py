"""The reducer of the sweep for all ceilings, and its result."""

from dataclasses import dataclass

import numpy as np

from .._base.types import Floats, Ints
from .._distances import make_source
from .._engine.sweep import Blocks, all_rows, sweep
from .._engine.workers import Workers
from .._validation import Constraints, Data
from .gains import best_gains, to_gains
from .multipliers import add_hulls, best_price_bound, new_table
from .sort_free import search_ceilings


def point_ceilings(block: Floats, min_size: int) -> Floats:
    """Return the ceiling of each row of a block, whose own distances are zero."""
    ceilings = search_ceilings(block, min_size)
    stubborn = np.isnan(ceilings)
    if stubborn.any():
        rows = block[stubborn]
        to_gains(rows)
        ceilings[stubborn] = best_gains(rows, min_size)
    return ceilings


@dataclass(frozen=True)
class Request:
    """Which ceilings a sweep is to produce."""

    constraints: Constraints
    #: Whether to fill the table of prices, even without `constraints.max_clusters`.
    priced: bool = False
    #: Further minimum sizes, for each of which the paper's UB_m is wanted.
    more_min_sizes: tuple[int, ...] = ()

    @property
    def needs_table(self) -> bool:
        return self.priced or self.constraints.max_clusters is not None

    @property
    def needs_sort(self) -> bool:
        return self.needs_table or bool(self.more_min_sizes or self.constraints.sizes)

    @property
    def cost(self) -> float:
        return 12.0 if self.needs_sort else 1.0

    def __call__(self, blocks: Blocks) -> tuple[Floats, Floats | None]:
        """Reduce a chunk to a column of point ceilings for each minimum size, and a table."""
        m, fixed = self.constraints.min_size, self.constraints.sizes
        if not self.needs_sort:
            return np.concatenate([point_ceilings(block, m) for _, block in blocks])[:, None], None
        parts, table = [], None
        for _, block in blocks:
            n = block.shape[1]
            sizes = np.unique(fixed)[::-1].copy() if fixed else np.arange(n - m, m - 1, -1)
            to_gains(block)
            own = block[:, sizes - 1].max(axis=1) if fixed else best_gains(block, m)
            more = [best_gains(block, min_size) for min_size in self.more_min_sizes]
            parts.append(np.column_stack([own, *more]))
            if self.needs_table:
                table = new_table(n) if table is None else table
                add_hulls(block, sizes, table)
        return np.concatenate(parts), table


class Ceilings:
    """The ceilings of n points, gathered from the chunks of a sweep over all or some of them."""

    def __init__(self, request: Request, n: int) -> None:
        self._request, self._n = request, n
        self._parts: list[Floats] = []
        self._table = new_table(n) if request.needs_table else None

    def collect(self, chunk: tuple[Floats, Floats | None]) -> None:
        columns, table = chunk
        self._parts.append(columns)
        if self._table is not None and table is not None:
            self._table += table

    def _column(self, place: int) -> Floats:
        return np.concatenate([part[:, place] for part in self._parts])

    @property
    def samples(self) -> Floats:
        """A new array of each swept point's ceiling."""
        return self._column(0)

    def bound(self, max_clusters: int | None = None) -> float:
        """Return the ceiling on the ASW under the request's constraints, or at this K."""
        samples = self.samples
        max_clusters = max_clusters or self._request.constraints.max_clusters
        if max_clusters is None or self._table is None:
            return float(samples.mean())
        table = self._table * (self._n / len(samples))
        return min(float(samples.mean()), best_price_bound(table, self._n, max_clusters))

    def bound_at_min_size(self, min_size: int) -> float:
        """Return UB_m for one of the request's further minimum sizes."""
        return float(self._column(1 + self._request.more_min_sizes.index(min_size)).mean())


def compute_ceilings(
    data: Data, constraints: Constraints, workers: Workers, rows: Ints | None = None
) -> Ceilings:
    """Sweep all points, or those in `rows`, for their ceilings alone."""
    rows = all_rows(data.n) if rows is None else rows
    request = Request(constraints)
    ceilings = Ceilings(request, data.n)
    sweep(make_source(data), rows, request, ceilings.collect, workers, cost=request.cost)
    return ceilings
