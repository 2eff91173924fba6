"""The density of points along the line between two centres.

Counting only the members of two clusters finds a valley in plain noise, because two cells of a
partition meet at a narrow neck. So all points inside a prism along the line count, whatever their
labels. Seen along the line, the prism holds what is nearer to the line than to any other centre.

A prism is convex. A log-concave density, such as the normal or the uniform, that is restricted to a
convex set and projected on a line has one peak (Prékopa, 1973). A valley is thus evidence against
every such cloud.

A point's position on the line, and its side of each wall, are differences of squared distances to
centres. They are therefore linear in the point, apart from its pull on its own centre.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter1d

from .._core.jit import summing_helper, summing_kernel
from .._core.stopping import checkpoint
from .._core.types import Floats, Ints
from .centres import Centre, Layout, dense
from .cloud import Cloud

#: The line runs from 0 at one centre to 1 at the other, in so many bins. As many lie to each side.
BINS = 100
#: Only a centre that lies within this of the line's middle, measured along it, makes a wall.
_WALL_REACH = 1.0
#: Nor does one that is on the line, to within this share of its squared length.
_ON_THE_LINE = 1e-6
#: Sparse points are projected in chunks of so many.
_CHUNK = 4096


class Profile(NamedTuple):
    """Histograms from -1 to 2 along a line."""

    #: The weight inside the prism, and the variance of that weight.
    weights: Floats
    variances: Floats
    #: The weight of the members of each end, inside the prism or not.
    first: Floats
    second: Floats


class _Planes(NamedTuple):
    """Linear functions of a point. The first is its position, and a wall's is negative inside."""

    normals: Floats
    offsets: Floats
    #: The factor in each function of a point's pull on each centre: the ends, then the walls.
    pull_factors: Floats


@summing_helper
def _height(point: Floats, pull: float, owner: int, planes: _Planes, plane: int) -> float:
    """Evaluate one of the planes' functions for a point that pulls on the centre `owner`."""
    height = planes.offsets[plane] + pull * planes.pull_factors[plane, owner]
    for j in range(len(point)):
        height += point[j] * planes.normals[plane, j]
    return height


@summing_kernel
def _tally(
    points: Floats,
    rows: Ints,
    owners: Ints,
    pulls: Floats,
    weights: Floats,
    own: Floats,
    planes: _Planes,
    histograms: Floats,
) -> None:
    """Add some points to the histograms of a `Profile`.

    points, weights, own : as in the `Cloud`.
    rows : the points to add.
    owners, pulls : for each of those, the centre that it pulls on, and by how much.
    planes : the line and the walls.
    histograms : one row for each field of the profile.
    """
    for r in range(len(rows)):
        row = rows[r]
        point = points[row]
        owner = owners[r]
        # Most points of other clusters are behind the wall of their own centre.
        if owner >= 2 and _height(point, pulls[r], owner, planes, owner - 1) > 0:
            continue
        position = (_height(point, pulls[r], owner, planes, 0) + 1) * BINS
        if not 0 <= position < 3 * BINS:
            continue
        if 0 <= owner < 2:
            histograms[2 + owner, int(position)] += weights[row]
        inside = True
        for wall in range(1, len(planes.offsets)):
            if _height(point, pulls[r], owner, planes, wall) > 0:
                inside = False
                break
        if inside:
            histograms[0, int(position)] += weights[row]
            histograms[1, int(position)] += weights[row] * own[row]


def profile_between(layout: Layout, first: Centre, second: Centre, cells: list[int]) -> Profile:
    """Count the points along the line between two centres, whose members come from `cells`."""
    checkpoint()
    cloud = layout.cloud
    histograms = np.zeros((len(Profile._fields), 3 * BINS))
    axis = second.mean - first.mean
    length = axis @ axis - first.bias - second.bias  # Squared, like all distances here.
    if length <= 0:
        return Profile(*histograms)

    others = layout.around(first.mean + axis / 2)
    others = others[(others[:, None] != cells).all(axis=1)]
    planes, walls, clearances = _planes_of(layout, first, second, length, others)

    # Each list of points goes with the centre that it pulls on. -1 stands for none.
    owner_of = np.full(len(others), -1)
    owner_of[walls] = 2 + np.arange(len(walls))
    may_enter = np.ones(len(others), bool)
    may_enter[walls] = layout.radii[others[walls]] >= clearances
    rest = np.concatenate([layout.members(cell) for cell in cells])
    if len(rest) > len(first.members) + len(second.members):
        rest = rest[~np.isin(rest, np.r_[first.members, second.members], kind="table")]
    else:
        rest = rest[:0]
    guests = [layout.guests[cell] for cell in (*cells, *others)]
    lists = [first.members, second.members, np.concatenate([rest, *guests])]
    lists += [layout.members(cell) for cell in others[may_enter]]
    rows = np.concatenate(lists)
    owners = np.repeat([0, 1, -1, *owner_of[may_enter]], [len(part) for part in lists])
    pulls = layout.pulls[rows]
    pulls[: len(first.members) + len(second.members)] = np.r_[first.pulls, second.pulls]

    _add_points(cloud, rows, owners, pulls, planes, histograms)
    blur = _blur_of(cloud, axis) / length * BINS
    if blur > 0.5:
        histograms = gaussian_filter1d(histograms, min(blur, BINS), mode="constant")
    return Profile(*histograms)


def _planes_of(
    layout: Layout, first: Centre, second: Centre, length: float, others: Ints
) -> tuple[_Planes, Ints, Floats]:
    """Return the planes, which of the other cells make walls, and how far behind them they are."""
    axis = second.mean - first.mean
    offsets = dense(layout.means[others]) - first.mean
    squares = np.einsum("ij,ij->i", offsets, offsets) - layout.biases[others]
    positions = (offsets @ axis - first.bias) / length
    off_line = squares - first.bias - positions**2 * length
    walls = np.flatnonzero(
        (abs(positions - 0.5) < _WALL_REACH) & (off_line > _ON_THE_LINE * length)
    )
    positions = positions[walls]

    # With A, B and C for a point's squared distances to the two ends and to a wall's centre at
    # position p, the point is at (A - B + length) / (2 length), and it is inside that wall if
    # (1 - p) A + p B - C - p (1 - p) length is negative. The last column stands for no centre.
    factors = np.zeros((1 + len(walls), 3 + len(walls)))
    factors[0, :2] = 0.5 / length, -0.5 / length
    factors[1:, 0] = 1 - positions
    factors[1:, 1] = positions
    np.fill_diagonal(factors[1:, 2:], -1)
    constants = np.r_[0.5, -positions * (1 - positions) * length]

    # The factors of each function sum to 0, so the square of the point itself cancels.
    normals = -2 * (factors[:, 1, None] * axis)
    normals[1:] += 2 * offsets[walls]
    at_first = np.r_[-first.bias, axis @ axis - second.bias, squares[walls], 0]
    heights = factors @ at_first + constants
    behind = heights[1:] + np.einsum("ij,ij->i", normals[1:], offsets[walls])
    clearances = behind / np.sqrt(np.einsum("ij,ij->i", normals[1:], normals[1:]))
    return _Planes(normals, heights - normals @ first.mean, factors), walls, clearances


def _add_points(
    cloud: Cloud, rows: Ints, owners: Ints, pulls: Floats, planes: _Planes, histograms: Floats
) -> None:
    if not sparse.issparse(cloud.points):
        _tally(cloud.points, rows, owners, pulls, cloud.weights, cloud.own, planes, histograms)
        return
    # Sparse points are replaced by their products with the normals, which are then the axes.
    normals = np.ascontiguousarray(planes.normals.T)
    planes = planes._replace(normals=np.eye(len(planes.offsets)))
    for top in range(0, len(rows), _CHUNK):
        part = slice(top, top + _CHUNK)
        products = cloud.points[rows[part]] @ normals
        weights = cloud.weights[rows[part]]
        own = cloud.own[rows[part]]
        each = np.arange(len(products))
        _tally(products, each, owners[part], pulls[part], weights, own, planes, histograms)


def _blur_of(cloud: Cloud, axis: Floats) -> float:
    """Return the blur that hides the gaps of a lattice, times the length of the axis.

    It is half of the two largest steps that single columns make along the line. A change of
    category is two such steps.
    """
    if cloud.grain:
        return 0.6 * cloud.grain * np.sqrt(axis @ axis)
    steps = np.abs(axis) * cloud.steps
    return np.sort(steps[steps > 0])[-2:].sum() / 2
