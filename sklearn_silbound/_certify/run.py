"""One certification: the search from below, the exact sweep, and the ceiling from above."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from .._bounds import CeilingReducer, Ceilings
from .._core.budget import Budget
from .._core.distances import Distances
from .._core.engine.reducers import Together
from .._core.engine.shortcuts import sweep_once
from .._core.engine.workers import Workers
from .._core.types import Floats, Ints
from .._core.validation import Clustering, Constraints, Weights, as_min_size, check_labels
from .._scores.widths import RowWidths, mean_width
from .._search import Effort, Search, no_way
from .proof.family import Family
from .whole import (
    Best,
    Limits,
    has_converged,
    lower_ceiling,
    most_points,
    written_out,
)

#: The search's share of the time, where the tuning gets the rest.
_SEARCH_SHARE = 0.3
#: The exact sweep cannot be left out, so it is charged for no more than this share.
_SWEEP_SHARE = 0.1


def probe_clustering(weights: Weights) -> Clustering:
    """Return a fixed split. Every distance enters its silhouettes, so they identify the data."""
    return check_labels(np.random.RandomState(0).permutation(weights.n) % 2, weights)


@dataclass
class Certification:
    """Certifies clusterings of all points into `ks` clusters. `run` fills in the results."""

    distances: Distances
    ks: list[int]
    min_size: float
    tol: float
    most_rounds: float
    budget: Budget
    seed: int
    workers: Workers
    show: Callable[[str], None]
    #: The ceilings under these limits, if the caller has swept for them.
    swept: Ceilings | None = None

    best: Clustering = field(init=False)
    asw: float = field(init=False)
    ceilings: Ceilings = field(init=False)
    probe: Floats = field(init=False)
    status: str = field(init=False)
    history: list[tuple[float, float]] = field(init=False, default_factory=list)

    def run(self, init: Ints | None) -> None:
        """`init` holds cluster codes, and -1 for points that are in none."""
        distances, weights, workers = self.distances, self.distances.weights, self.workers
        total, values = weights.total, weights.values
        # Equal relative weights give the unweighted result.
        are_equal = values.min() == values.max()
        unit = values[0] if weights.relative and are_equal else 1
        counts = values / unit
        countable = are_equal or not weights.relative
        whole = countable and counts.sum() <= most_points(self.budget.left, workers)
        share = Constraints(self.min_size).least_weight / total
        candidates = self._search(init, self.budget.share(_SEARCH_SHARE if whole else 1))
        with self.budget.uncharged(beyond=_SWEEP_SHARE * self.budget.seconds):
            self._sweep(candidates)
        limits = Limits(self.tol, self.most_rounds, self.budget)
        self._record(bound := self.ceilings.bound(max(self.ks)))
        if has_converged(self.asw, bound, self.tol):
            self.status = "converged"
        elif whole:
            rows = np.arange(distances.n).repeat(counts.astype(np.intp))
            family = Family(
                len(rows),
                min(self.ks),
                max(self.ks),
                int(as_min_size(share * len(rows), relative=False)) or 1,
            )
            best = Best(self.asw, tuple(round(size / unit) for size in self.best.sizes.tolist()))
            D = written_out(distances, rows, workers)
            self.status = lower_ceiling(D, family, best, bound, limits, workers, self._record)[1]
        else:
            self.status = "too large"

    def _record(self, bound: float) -> None:
        self.history.append((self.budget.elapsed, bound))
        self.show(f"found {self.asw:.4f}, proved {bound:.4f}")

    def _search(self, init: Ints | None, budget: Budget) -> list[Ints]:
        """Return labellings in the family. Where a pass over all pairs is slow, none is made."""
        distances, one_pass = self.distances, self.distances.n**2 * self.distances.maker.cost * 1e-9
        effort = Effort(budget.saving(one_pass), show=lambda asw: self.show(f"found {asw:.4f}"))
        first_half = budget.share(0.5)
        search = Search(self.min_size, self.seed, effort, self.workers.quiet)
        starts = [] if init is None else search.completed(distances, init)
        if 3 * one_pass > max(budget.seconds, 0.5):
            return starts + replace(search, effort=Effort(first_half)).sketch(distances, self.ks)
        hurried = replace(search, effort=replace(effort, budget=first_half.saving(one_pass)))
        found = [hurried.refine(distances, labels) for labels in starts]
        if not (found and effort.over):
            found += search.fresh(distances, self.ks).values()
        best = max(filter(None, found), key=lambda one: round(one.asw, 10), default=None)
        return [best.labels] if best else []

    def _sweep(self, candidates: list[Ints]) -> None:
        if not candidates:
            raise no_way(self.min_size)
        weights = self.distances.weights
        clusterings = [check_labels(labels, weights) for labels in candidates]
        all_widths = RowWidths(self.distances, [*clusterings, probe_clustering(weights)])
        workers = self.workers.quiet
        if self.swept is None:
            reducer = CeilingReducer(self.distances, Constraints(self.min_size, max(self.ks)))
            [*widths, probe], self.ceilings = sweep_once(
                self.distances, Together(all_widths, reducer), workers
            )
        else:
            [*widths, probe] = sweep_once(self.distances, all_widths, workers)
            self.ceilings = self.swept
        scores = [mean_width(w.width, c) for w, c in zip(widths, clusterings, strict=True)]
        self.asw, self.best, self.probe = max(scores), clusterings[np.argmax(scores)], probe.width
