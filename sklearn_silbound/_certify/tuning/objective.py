"""The smooth ceiling for one size of the largest cluster, as a function of one flat vector.

Its gradient is by how much the points and Z, choosing softly, break each fact about a clustering.
Values and gradients are times the number of rows, so that a row's variables have a scale near 1.
"""

from functools import partial

import numpy as np

from ..._core.engine.workers import Workers
from ..._core.types import Floats, Singles
from ..proof.family import Family, Intervals
from . import points
from .mates import Prices
from .points import Memory, Options
from .relaxation import THOROUGH, Job, Relaxation, Start, by_rows, smoothing_at
from .settings import SETTINGS, cooling_so_far
from .spectrum import soft_largest
from .variables import ANY_SIZE, Packing, Variables

#: Sizes are evenly spaced in this power, so that they are denser where terms in 1 / size bend most.
_SIZE_POWER = 0.4
#: The same for knots, near the delta of 0 at which the silhouette bends most.
_KNOT_POWER = 1.2
#: So many sizes are tried, however short their range.
_LEAST_SIZES = 4
#: The distance in log odds between sizes beyond half of the total.
_LARGE_SPACING = 0.7
#: Beyond this, more options slow a step more than they help.
_MOST_REFINEMENT = 2.2


class Objective:
    """The function that a job minimises. `x` is the vector of its start."""

    def __init__(self, relaxation: Relaxation, job: Job, workers: Workers) -> None:
        self.relaxation = relaxation
        self.family, self.summary, _ = relaxation.subject
        self.job = job
        self.by_rows = partial(by_rows, workers)
        self.smoothing = smoothing_at(job.temperature)
        self.options = options_of(relaxation, job.largest, job.temperature)
        self.packing = Packing(relaxation.subject, job.largest, job.start.variables)
        self.x = self.packing.vector(job.start.variables)

        # Thresholds and eigenvectors are carried from step to step, and need little correction.
        n_rows, n_sizes = self.options.lows.shape
        n_options = points.BELOW + len(self.options.knots)
        self.memory = Memory(
            values=np.zeros((n_rows, n_sizes, n_options), np.float32),
            thresholds=np.zeros((n_rows, n_sizes, n_options + 1), np.float32),
        )
        self.vectors = job.start.vectors
        self.rounds = THOROUGH
        self.is_crowded = False

    def reached(self) -> Start:
        """Return where `x` is now."""
        vectors = self.vectors
        if vectors is not None and self.is_crowded:
            vectors = self.relaxation.widened(vectors)
        return Start(self.packing.variables(self.x), vectors)

    def __call__(self, x: Singles) -> tuple[float, Singles]:
        """Return the value and its gradient."""
        variables = self.packing.variables(x)
        prices = self.relaxation.prices(variables)
        gradient = Prices(*(np.empty_like(part) for part in prices))
        value = self._points(prices, gradient)
        value += self._spectrum(prices, gradient)

        # The chain rule, from the prices back to the variables.
        if self.family.most > 2:
            gradient.U[:] *= 2 * variables.root_U
        return self.summary.n * value, self.packing.gradient(Variables(*gradient))

    def _points(self, prices: Prices, gradient: Prices) -> float:
        """Return the mean of the points' terms, and set the gradient to theirs."""
        n = self.summary.n
        shares = self.summary.rows.shares
        arguments = self.relaxation.cells, prices, self.options, self.smoothing, self.memory
        tops = np.empty((n, 2))
        self.by_rows(points.choose, *arguments, tops)

        if self.job.largest == ANY_SIZE:
            value = float(shares @ tops[:, 1])
            inside = np.zeros(n)
        else:
            value, inside = self._choose_sides(prices, tops)
        chances = np.column_stack([inside, 1 - inside])
        gradient.curves[:] = 0
        self.by_rows(points.differentiate, *arguments, tops, chances, gradient)
        if self.job.largest != ANY_SIZE:
            self._differentiate_columns(1 - inside, gradient)

        if not self.summary.rows.distances.weights.is_plain:
            for part in gradient:
                part.T[:] *= (n * shares).astype(np.float32)
        return value

    def _choose_sides(self, prices: Prices, tops: Floats) -> tuple[float, Floats]:
        """Return the mean term, and each point's chance of being inside."""
        summary = self.summary
        roots = self.relaxation.roots[:, 0]
        # A point inside pays for its row of N, and one outside is paid for its column.
        own = summary.rows.own_shares * prices.F[np.arange(summary.n), summary.cells]
        row_sums = prices.F @ summary.cell_shares.astype(np.float32) - own
        row_sums += prices.omega * (summary.farthest > 0)
        column_sums = (roots**2 @ prices.F)[summary.cells] - own
        column_sums += self.relaxation.matrix.transposed_times(roots * prices.omega) / roots
        without = tops[:, 1] + column_sums
        gains = tops[:, 0] - row_sums - without

        # The fewer are outside, the more hangs on each of them.
        share = self.job.largest / self.family.total
        temperature = self.job.temperature * max(1 / (3 * (1 - share)), 1)
        gain, inside = soft_largest(gains, summary.rows.shares, share, temperature)
        return summary.rows.shares @ without + gain, inside

    def _differentiate_columns(self, outside: Floats, gradient: Prices) -> None:
        """Add the gradient of the columns of N, for these chances of being outside."""
        summary = self.summary
        roots = self.relaxation.roots[:, 0]
        vector = roots * outside.astype(np.float32)
        gradient.F[:] += self.relaxation.cell_sums @ vector
        gradient.F[np.arange(summary.n), summary.cells] -= summary.rows.own_shares * outside
        gradient.omega[:] += self.relaxation.matrix.times(vector) / roots

    def _spectrum(self, prices: Prices, gradient: Prices) -> float:
        """Return the term in Z, and add its gradient."""
        relaxation = self.relaxation
        roots = relaxation.roots
        n = self.summary.n
        values, self.vectors = relaxation.eigenpairs(prices, self.vectors, self.rounds)
        self.rounds = 1
        total, chances, by_sigma = self._soft_eigenvalues(values, prices.sigma)
        self.is_crowded = chances[0] > SETTINGS.crowded
        constant = (roots * relaxation.times_M(prices)(roots)).sum(dtype=np.float64)

        # Z is the sum of the vectors' projectors, each times its chance.
        vectors = np.hstack([roots, self.vectors])
        weighted = vectors * (n * np.append(1, chances)).astype(np.float32)
        images = relaxation.matrix.times(weighted)
        by_cell = relaxation.cell_sums @ vectors
        u = np.einsum("ij,ij->i", images, vectors)
        gradient.gamma[:] -= u
        gradient.sigma[:] -= np.einsum("ij,ij->i", weighted, vectors) + n * by_sigma
        gradient.P[:] -= (roots * weighted) @ by_cell.T
        if self.family.most > 2:
            # The first column of `by_cell` holds the cells' shares.
            to_clusters = roots * images
            to_clusters[:, 0] -= u
            gradient.U[:] += to_clusters @ by_cell.T
        return float(total + constant)

    def _soft_eigenvalues(self, values: Singles, sigma: Singles) -> tuple[float, Floats, Floats]:
        """Return the smooth sum, the chance of each eigenvalue, and that of each row's copies."""
        fewest = self.family.fewest
        most = self.family.most
        if self.job.largest != ANY_SIZE:
            size = np.array([self.job.largest])
            [fewest], [most] = np.maximum(self.family.counts(Intervals(size, size)), 2)

        # The differences between a row's copies have the eigenvalue -sigma. Where the number of
        # clusters is open, an eigenvalue of 0 stands for one cluster fewer.
        copies = np.minimum(self.summary.rows.distances.weights.copies, most - 1)
        repeated = np.flatnonzero(copies)
        candidates = np.concatenate([values, -sigma[repeated], [0]])
        repeats = np.concatenate([np.ones(len(values)), copies[repeated], [max(most - fewest, 0)]])
        # The eigenvalues share the temperature. That of a small cluster moves the mean little.
        outside = 1 - self.job.largest / self.family.total
        temperature = self.job.temperature * min(1 / most, 4 * outside) / 2
        total, chances = soft_largest(candidates, repeats, most - 1, temperature)

        of_copies = np.zeros(self.summary.n)
        of_copies[repeated] = copies[repeated] * chances[len(values) : -1]
        return total, chances[: len(values)], of_copies


def knot_parts(count: int) -> Floats:
    """Return knots from 0 to 1."""
    return np.linspace(0, 1, count) ** _KNOT_POWER


def options_of(relaxation: Relaxation, largest: float, temperature: float) -> Options:
    """Return the options for this size of the largest cluster, which comes first among them."""
    family, summary, _ = relaxation.subject
    refinement = cooling_so_far(temperature) ** SETTINGS.refinement
    refinement = min(refinement, _MOST_REFINEMENT, relaxation.plan.refinement)
    if largest == ANY_SIZE:
        inside = np.empty(0)
        outside = _any_sizes(relaxation, refinement)
        others = np.zeros(len(outside))
    else:
        inside = np.array([largest])
        [low], [high] = family.other_sizes(Intervals(inside, inside))
        outside = _sizes_between(relaxation, low, max(low, high), refinement)
        others = family.total - largest - outside
        others[others < family.min_size / 2] = 0

    sizes = np.append(inside, outside)
    lows, highs = summary.limits_of_u(slice(None), Intervals(sizes, sizes))
    # With two clusters U is 0, so the best mates do not depend on delta.
    n_knots = round(refinement * SETTINGS.knots) if family.most > 2 else 1
    return Options(
        shares=sizes / family.total,
        sides=np.repeat([0, 1], [len(inside), len(outside)]).astype(np.intp),
        others=np.append(0 * inside, others) / family.total,
        knots=knot_parts(n_knots),
        lows=np.ascontiguousarray(lows, np.float32),
        highs=np.ascontiguousarray(highs, np.float32),
        least_b=summary.least_b(slice(None), family).astype(np.float32),
    )


def _any_sizes(relaxation: Relaxation, refinement: float) -> Floats:
    """Return sizes for a cluster that may be the largest."""
    family = relaxation.subject.family
    high = family.largest_range()[1]
    sizes = _sizes_between(relaxation, family.min_size, high, refinement)
    half = np.ceil(family.total / 2) if family.whole else family.total / 2
    if high <= half:
        return sizes
    count = 2 + int(family.log_odds(high) / _LARGE_SPACING)
    return np.union1d(sizes, family.spaced(half, high, count))


def _sizes_between(relaxation: Relaxation, low: float, high: float, refinement: float) -> Floats:
    """Return sizes in this range. Points look for loopholes near those of a good clustering."""
    spread = _spread(relaxation.subject.family, low, high, refinement * SETTINGS.sizes)
    return np.union1d(spread, relaxation.natural_sizes.clip(low, high))


def _spread(family: Family, low: float, high: float, density: float) -> Floats:
    if high - low <= 4 * family.slack:
        return np.array([high])
    first, last = (np.array([low, high]) / family.total) ** _SIZE_POWER
    count = _LEAST_SIZES + int(density * (last - first))
    sizes = family.total * np.linspace(first, last, count) ** (1 / _SIZE_POWER)
    if family.whole:  # No whole size is taken twice.
        sizes = np.maximum(sizes.round(), low + np.arange(count))
    return np.unique(sizes.clip(low, high))
