"""The rows of a problem as a cloud of distinct points, sorted by cluster.

Weights and copies shape the density, but add no evidence: ten copies of a row of measurements are
one observation. Only in a table of discrete columns are equal rows separate observations.
"""

from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._core.context import Context
from .._core.discrete import FEW_VALUES, count_levels, one_hot_blocks
from .._core.distances import centre_of
from .._core.types import Floats, Ints, Matrix
from .._core.validation import Data, readable_rows
from .embedding import embedded
from .vectors import Vectors, vectors_of

#: So many rows serve as landmarks, and as donors of missing values.
_LANDMARKS = 256
#: So many rows show which columns are discrete.
_INSPECTED = 1000
#: A step of over so many times a column's median step is a gap, and no part of its lattice.
_WIDEST_STEP = 2
#: Projections that agree to this share of their typical size come from equal rows.
_ROUNDING = 1e-13
#: A lattice whose axes are not known may step so many times its quantisation step along a line.
_QUANTUM_FACTOR = 1.2
#: The covariance within the clusters comes from up to so many rows. With fewer than the second
#: number for each column it is shrunk to a sphere, and with more it is shrunk in proportion.
_COVARIANCE_ROWS = 20_000
_ROWS_PER_COLUMN = 3
#: Whitening shows nothing new if no variance is over so many times another.
_NEARLY_ROUND = 2


class Step(NamedTuple):
    """How far one discrete variable moves a point along a line, as a share of the line."""

    share: float
    #: None if there is no discrete variable, or it is not known.
    variable: int | None


@dataclass(frozen=True)
class Cloud:
    """Distinct points. Those of a cluster are adjacent and in random order, and noise is last."""

    points: Matrix
    #: The cluster of each point. Noise has the number of clusters.
    codes: Ints
    weights: Floats
    #: The part of each point's weight that is one observation.
    own: Floats
    #: The natural step of each column, which is 0 where it is continuous.
    steps: Floats
    #: The variable of each column. The columns of a one-hot block share one.
    variables: Ints
    #: As in `Vectors`.
    sources: Ints | None
    quantum: float
    mixing: Floats | None
    #: The rows of X that were placed, and the point that stands for each.
    rows: Ints
    point_of_row: Ints

    @property
    def is_one_point(self) -> bool:
        """Whether all rows are equal."""
        if len(self.codes) > self.codes[-1] + 1:  # Some cluster has two distinct points.
            return False
        return (self.points[np.zeros_like(self.codes)] != self.points).sum() == 0

    def n_observations(self, points: Ints | slice) -> float:
        """Return the number of separate observations among some points."""
        return float((self.weights[points] / self.own[points]).sum())

    def largest_step(self, axis: Floats) -> Step:
        """Return the largest step that one variable makes along a line."""
        along = self.steps * (axis if self.mixing is None else self.mixing @ axis)
        if self.quantum or not along.any():
            return Step(_QUANTUM_FACTOR * self.quantum / float(np.sqrt(axis @ axis) or 1), None)
        # A change of category takes one column of its block down, and another up.
        highest, lowest = np.zeros((2, self.variables.max() + 1))
        np.maximum.at(highest, self.variables, along)
        np.minimum.at(lowest, self.variables, along)
        variable = int((highest - lowest).argmax())
        return Step(float((highest - lowest)[variable] / (axis @ axis)), variable)

    def without(self, variable: int) -> Cloud:
        """Return the same points with one variable left out."""
        is_kept = self.variables != variable
        if sparse.issparse(self.points):
            points = copy(self.points)  # It shares the indices.
            points.data = points.data * is_kept[points.indices]
        elif self.mixing is None:
            points = self.points * is_kept
        else:
            points = self.points @ (np.linalg.pinv(self.mixing) * is_kept @ self.mixing)
        return replace(self, points=points, steps=self.steps * is_kept)

    def whitened(self, cluster_means: Matrix) -> Cloud | None:
        """Return the points in the space where clusters are round, unless they nearly are."""
        members = np.flatnonzero(self.codes < cluster_means.shape[0])
        members = members[:: len(members) // _COVARIANCE_ROWS + 1]
        n_columns = self.points.shape[1]
        # With many columns, a covariance that is fitted to the labels could make a valley by
        # itself.
        shrinkage = _ROWS_PER_COLUMN * n_columns / len(members)
        if sparse.issparse(self.points) or shrinkage >= 1:
            return None
        offsets = self.points[members] - cluster_means[self.codes[members]]
        weights = self.weights[members] / self.weights[members].sum()
        variances, axes = np.linalg.eigh((offsets.T * weights) @ offsets)
        variances = (1 - shrinkage) * variances + shrinkage * variances.mean()
        if variances[-1] <= _NEARLY_ROUND * variances[0]:
            return None
        mixing = axes * np.sqrt(variances[0] / variances)
        both = mixing if self.mixing is None else self.mixing @ mixing
        return replace(self, points=self.points @ mixing, mixing=both)


class _Lattice(NamedTuple):
    steps: Floats
    variables: Ints
    #: Whether every column is discrete.
    is_whole: bool


def cloud_of(context: Context) -> Cloud:
    """Place every row that has weight and can be placed, noise included."""
    data = context.problem.data
    random = np.random.default_rng(context.seed)
    rows, codes = _sorted_rows(context, random)
    n_members = context.problem.used.n

    landmarks = _spread_over_clusters(codes[:n_members], _LANDMARKS, random)
    if _has_only_distances(data):
        vectors = embedded(context, rows, landmarks)
        placed = np.isfinite(vectors.values).all(axis=1)
        vectors = vectors._replace(values=vectors.values[placed])
        rows = rows[placed]
        codes = codes[placed]
    else:
        vectors = vectors_of(data, rows, landmarks)

    points = vectors.values
    lattice = _lattice_of(vectors, _spread_over_clusters(codes, _INSPECTED, random))
    if not sparse.issparse(points):
        points -= centre_of(points)
    if vectors.mixing is not None:
        points = points @ vectors.mixing

    firsts, point_of_row = _distinct(points, codes, random)
    row_weights = data.weights.take(rows)
    weights = np.bincount(point_of_row, row_weights.values).astype(np.float64)
    own = weights
    if lattice.is_whole:
        own = np.bincount(point_of_row, row_weights.values * row_weights.own) / weights
    return Cloud(
        points=points if len(firsts) == len(rows) else points[firsts],
        codes=codes[firsts],
        weights=weights / weights.max(),
        own=own / weights.max(),
        steps=lattice.steps,
        variables=lattice.variables,
        sources=vectors.sources,
        quantum=vectors.quantum,
        mixing=vectors.mixing,
        rows=rows,
        point_of_row=point_of_row,
    )


def _has_only_distances(data: Data) -> bool:
    return data.precomputed or callable(data.metric)


def _sorted_rows(context: Context, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Return the rows that count, by cluster and then at random, and their clusters."""
    problem = context.problem
    n_clusters = problem.clustering.n_clusters
    codes = problem.spread(problem.clustering.codes, fill=n_clusters)
    counts = codes < n_clusters
    noise = np.flatnonzero(~counts & (problem.data.weights.values > 0))
    if len(noise) and not _has_only_distances(problem.data):
        noise = readable_rows(problem.data, noise)
    counts[noise] = True
    rows = random.permutation(np.flatnonzero(counts))
    # NumPy sorts short integers in linear time.
    rows = rows[np.argsort(codes[rows].astype(np.min_scalar_type(n_clusters)), kind="stable")]
    return rows, codes[rows]


def _spread_over_clusters(codes: Ints, size: int, random: np.random.Generator) -> Ints:
    """Pick positions among sorted codes, equally many from each cluster as far as they last."""
    if len(codes) <= size:
        return np.arange(len(codes))
    sizes = np.bincount(codes)
    ranks = np.arange(len(codes)) - (np.cumsum(sizes) - sizes)[codes]
    turns = ranks + random.random(len(sizes))[codes]
    return np.sort(np.argpartition(turns, size)[:size])


def _lattice_of(vectors: Vectors, sample: Ints) -> _Lattice:
    """Find the step that each discrete column makes by nature."""
    points = vectors.values
    if sparse.issparse(points):
        # The step that matters in a sparse column is that from zero to its smallest entry.
        steps = np.full(points.shape[1], np.inf)
        np.minimum.at(steps, points.indices, np.abs(points.data))
        steps[np.isinf(steps)] = 0
        assert vectors.sources is not None
        variables = np.unique(vectors.sources, return_inverse=True)[1]
        if variables[-1] == len(steps) - 1:  # Blocks are not known, so each may step twice.
            steps *= 2
        return _Lattice(steps, variables, len(np.unique(points[sample].data)) <= FEW_VALUES)
    if vectors.sources is None:
        return _Lattice(np.zeros(points.shape[1]), np.arange(points.shape[1]), vectors.quantum > 0)

    columns = np.sort(points[sample].T, axis=1)
    rises = np.sort(np.diff(columns, axis=1), axis=1)
    n_steps = np.count_nonzero(rises, axis=1)
    last = rises.shape[1] - 1
    each = np.arange(len(rises))
    smallest = rises[each, last - np.maximum(n_steps - 1, 0)]
    median = rises[each, last - n_steps // 2]

    has_few = n_steps < FEW_VALUES
    is_even = median <= 1.001 * smallest
    steps = np.where(is_even, median, 0.0)
    steps[has_few] = np.minimum(rises[:, last], _WIDEST_STEP * median)[has_few]
    variables = vectors.sources.copy()
    is_alone = np.bincount(variables)[variables] == 1
    for block in one_hot_blocks(points[sample], is_alone & (count_levels(points[sample]) == 2)):
        variables[block] = variables[block[0]]
    return _Lattice(steps, variables, bool((has_few | is_even).all()))


def _distinct(points: Matrix, codes: Ints, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Return the first of each set of equal rows in a cluster, and each row's set."""
    heights = points @ random.normal(size=points.shape[1])
    rounding = _ROUNDING * np.median(np.abs(heights[:: len(heights) // _INSPECTED + 1]))
    everyone = np.arange(len(codes))
    if np.diff(np.sort(heights)).min(initial=np.inf) > rounding:
        return everyone, everyone
    order = np.lexsort((heights, codes))
    is_new = np.r_[True, (np.diff(heights[order]) > rounding) | (np.diff(codes[order]) != 0)]
    first_of_set = np.minimum.reduceat(order, np.flatnonzero(is_new))
    first_of_row = np.empty_like(order)
    first_of_row[order] = first_of_set[np.cumsum(is_new) - 1]
    is_first = first_of_row == everyone
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first_of_row]
