"""Islands: groups of 10 points or more that a gap separates from all others.

An automatic minimum size keeps the search from cutting a few outliers off as a cluster. It must not
hide or pad a small cluster that is real. So those are found before the search:

1. The data is cut into cells around farthest-first pivots. Even a very small group gets a pivot if
   it is far from the rest.
2. Cells that plainly touch are joined, since a gap shows better beside a whole cloud than beside
   one of its cells.
3. The separation test says which of the joined cells stand apart.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components

from .._core.context import Context
from .._core.distances import distinct
from .._core.threads import blas_guard
from .._core.types import Floats, Ints
from .._separation import FEWEST, separate
from .repair import dissolved
from .sample import farthest_first
from .space import Space
from .starts import add_columns
from .ties import lowest_rows

_PIVOTS = 32
#: Pivots lie at the edges, so the cells are redrawn around their centres this often.
_STEPS = 2
#: So many members stand for a cell.
_MEMBERS = 16
#: A point at over so many times its cell's median squared distance from the centre is a stray. It
#: is in no cell, whose centre it would drag away.
_STRAY_SQUARE = 25
#: Along the line to another cell, a cell reaches from its median to this quantile.
_REACH_QUANTILE = 0.85
#: Two cells touch if both reach this share of the way. Slices of an even cloud reach 0.35, and
#: normal clouds that are five standard deviations apart 0.21.
_TOUCHING_REACH = 0.22


@blas_guard()
def find_islands(context: Context, largest_minimum: float) -> Ints | None:
    """Return each member's island, or -1 for the heaviest group and for strays.

    Return None if there are none, or none that a minimum size up to `largest_minimum` could hurt.
    """
    merged = distinct(context.distances)
    distances = context.distances if merged is None else merged.distances
    space = Space.unstored(distances, context.workers)
    clouds = _clouds(space, np.random.default_rng(context.seed))
    cloud_sizes = np.bincount(clouds + 1, space.weights)[1:]
    if cloud_sizes.min() > largest_minimum:
        return None
    if merged is not None:
        clouds = clouds[merged.inverse]

    groups = _separated_groups(context, clouds)
    if groups.max() < 1:
        return None
    is_placed = groups >= 0
    sizes = np.bincount(groups[is_placed], context.distances.weights.values[is_placed])
    return np.where(groups == sizes.argmax(), -1, groups)


def _separated_groups(context: Context, clouds: Ints) -> Ints:
    """Return each member's group of clouds by the separation test, or -1 for a stray."""
    # Strays form clusters that are too small to be tested. As noise they would be no members,
    # and the stored results of a user's function would not serve.
    strays = np.flatnonzero(clouds < 0)
    labels = clouds.copy()
    labels[strays] = clouds.max() + 1 + np.arange(len(strays)) // (FEWEST - 1)

    problem = context.problem
    of_clouds = context.on(problem.labelled(problem.spread(labels, fill=-1)))
    of_clouds.distances = context.distances
    of_clouds.seed = context.seed
    of_clouds.workers = context.workers.quiet
    groups = separate(of_clouds, hidden_gaps=False).labels
    if problem.members is not None:
        groups = groups[problem.members]
    return np.where(clouds < 0, -1, groups)


def _clouds(space: Space, random: np.random.Generator) -> Ints:
    """Return each point's set of touching cells, or -1 for a stray."""
    counts = space.weights / space.selves
    cells = farthest_first(space, _PIVOTS).labels
    squares = _squares_to_centers(space, cells, random)
    for _ in range(_STEPS):
        # A small group may have several pivots, so small cells join their neighbours.
        cells = dissolved(lowest_rows(squares), squares, counts, FEWEST, fewest=1)
        cells = _without_strays(cells, squares)
        squares = _squares_to_centers(space, cells, random)
    _, cloud_of_cell = connected_components(_are_touching(cells, squares), directed=False)
    return np.where(cells < 0, -1, cloud_of_cell[cells])


def _squares_to_centers(space: Space, cells: Ints, random: np.random.Generator) -> Floats:
    """Estimate each point's squared distance to each cell's centre, as squares[cell, point].

    That is its mean squared distance to the members, less half of the mean among those.
    """
    few = space.few_of_each(cells, _MEMBERS, random)
    sizes = np.bincount(cells[few])
    shares = 1 / sizes[cells[few]]
    # In this unit, no square overflows.
    unit = space.columns(few[:1]).max() or 1
    squares = np.zeros((len(sizes), space.n))
    for start in range(0, len(few), space.block_size):
        part = slice(start, start + space.block_size)
        columns = space.columns(few[part])
        columns /= unit
        add_columns(np.square(columns, out=columns), cells[few[part]], shares[part], squares)
    among_members = np.bincount(cells[few], shares * squares[cells[few], few])
    squares -= among_members[:, None] / 2
    return squares


def _without_strays(cells: Ints, squares: Floats) -> Ints:
    """Number the cells from 0 on, and give -1 to points that are far from their own."""
    numbered = np.full(len(cells), -1)
    for number, cell in enumerate(np.flatnonzero(np.bincount(cells))):
        members = np.flatnonzero(cells == cell)
        to_center = np.abs(squares[cell, members])
        median = np.sort(to_center)[len(members) // 2]
        numbered[members[to_center <= _STRAY_SQUARE * median]] = number
    return numbered


def _are_touching(cells: Ints, squares: Floats) -> np.ndarray:
    """Return a matrix that flags the pairs of cells with no sign of a gap between them."""
    n_cells = len(squares)
    medians = np.empty((n_cells, n_cells))
    edges = np.empty((n_cells, n_cells))
    for cell in range(n_cells):
        # A difference of two squared distances is a position on the line between the centres.
        of_members = squares[:, cells == cell]
        positions = np.sort(of_members[cell] - of_members, axis=1)
        count = positions.shape[1]
        medians[cell] = positions[:, count // 2]
        edges[cell] = positions[:, int(_REACH_QUANTILE * count)]
    lengths = -(medians + medians.T)
    reaches = edges - medians >= _TOUCHING_REACH * lengths
    return reaches & reaches.T
