"""The density of points along the line between two centres.

Counting only the members of two clusters finds a valley in plain noise, because two cells of a
partition meet at a narrow neck. So all points inside a prism along the line count, whatever their
labels. Seen along the line, the prism holds what is nearer to the line than to any other centre.

A prism is convex. A log-concave density, such as the normal or the uniform, that is restricted to a
convex set and projected on a line has one peak (Prékopa, 1973). A valley is thus evidence against
every such cloud.

A point's position on the line, and its side of each face, are differences of squared distances to
centres. They are therefore linear in the point, apart from its leave-one-out correction.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter1d

from .._core.jit import summing_helper, summing_kernel
from .._core.types import Floats, Ints, Matrix
from .centres import Cells, Centre, chunks_of, dense, squares_to

#: A narrow prism holds this share of the members of its ends.
_NARROW_SHARE = 0.9
#: A blur of fewer bins than this would change nothing.
_LEAST_BLUR = 0.5

#: The line runs from 0 at one centre to 1 at the other, in so many bins. As many lie to each side.
BINS = 100
#: Only a centre that lies within this of the line's middle, measured along it, makes a face.
_FACE_REACH = 1.0
#: Nor does one that is on the line, to within this share of its squared length.
_ON_THE_LINE = 1e-6


class Profile(NamedTuple):
    """Histograms from -1 to 2 along a line."""

    #: The weight inside the prism, and the variance of that weight.
    weights: Floats
    variances: Floats
    #: The weight of the members of each end, inside the prism or not.
    first: Floats
    second: Floats


class _Planes(NamedTuple):
    """Linear functions of a point. The first is its position, and a face's is negative inside."""

    normals: Floats
    offsets: Floats
    #: The factor in each function of a point's correction for each centre: the ends, then the
    #: faces.
    correction_factors: Floats


class Faces(NamedTuple):
    """The planes of a prism. The other fields hold a value for each cell around it."""

    planes: _Planes
    is_face: np.ndarray
    #: How far its centre lies behind its face.
    clearances: Floats


class Visits(NamedTuple):
    """Points to locate."""

    rows: Ints
    #: The centre of each, as a column of `correction_factors`, and its leave-one-out correction.
    owners: np.ndarray
    corrections: Floats


def profile_between(
    cells: Cells,
    first: Centre,
    second: Centre,
    own_cells: list[int],
    narrow: bool = False,
    blurred: bool = True,
) -> Profile:
    """Count the points along the line between two centres, whose members come from `own_cells`.

    A `narrow` prism is also no wider than those members are spread.
    """
    cloud = cells.cloud
    axis = second.mean - first.mean
    length = float(axis @ axis) - first.bias - second.bias  # Squared, like all distances here.
    if length <= 0:
        return Profile(*np.zeros((len(Profile._fields), 3 * BINS)))

    others = cells.around(first.mean + axis / 2)
    others = others[(others[:, None] != own_cells).all(axis=1)]
    faces = faces_of(cells, first, second, length, others)
    from_afar = _subsample_near_line(cells, first, axis, length, own_cells + others.tolist())
    visits = _visits_of(cells, first, second, own_cells, others, faces, from_afar)
    bins, inside = located(cloud.points, visits, faces.planes)

    n_first = len(first.members)
    n_members = n_first + len(second.members)
    if narrow:
        spread = _off_line(cloud.points, visits.rows[:n_members], first.mean, axis)
        widest = np.sort(spread)[int(_NARROW_SHARE * n_members)]
        # Noise stays, since a bridge of it may curve around so narrow a prism.
        in_doubt = inside & (cloud.codes[visits.rows] < len(cells.counts))
        off_line = _off_line(cloud.points, visits.rows[in_doubt], first.mean, axis)
        inside[in_doubt] = off_line <= widest

    # The points of the subsample come last, and each stands for several points.
    counted = visits.rows[inside]
    factors = np.ones(len(counted))
    if cells.subsample is not None:
        n_sampled = np.count_nonzero(inside[len(inside) - len(from_afar) :])
        factors[len(counted) - n_sampled :] = cells.subsample.stride
    weights = factors * cloud.weights[counted]
    histograms = np.array(
        [
            _histogram(bins[inside], weights),
            _histogram(bins[inside], weights * factors * cloud.own[counted]),
            _histogram(bins[:n_first], cloud.weights[first.members]),
            _histogram(bins[n_first:n_members], cloud.weights[second.members]),
        ]
    )
    if cells.subsample is not None and len(from_afar):
        # A valley without any of them may hold what one stands for.
        unseen = (cells.subsample.stride - 1) * cloud.weights[from_afar].mean()
        histograms[0, BINS : 2 * BINS] += unseen / BINS
        histograms[1, BINS : 2 * BINS] += unseen**2 / BINS

    # A blur of half a step hides the gaps that one discrete variable has by nature.
    blur = cloud.largest_step(axis).share / 2 * (axis @ axis) / length * BINS
    if blurred and blur > _LEAST_BLUR:
        histograms = gaussian_filter1d(histograms, min(blur, BINS), mode="constant")
    return Profile(*histograms)


def _histogram(bins: Ints, weights: Floats) -> Floats:
    return np.bincount(bins, weights, 3 * BINS + 1)[:-1].astype(np.float64)


def _subsample_near_line(
    cells: Cells, first: Centre, axis: Floats, length: float, visited: list[int]
) -> Ints:
    """Return the sampled points of unvisited cells that are nearer to the line than to their own.

    In many dimensions, hundreds of cells share the neck between two others.
    """
    subsample = cells.subsample
    if subsample is None:
        return np.empty(0, np.intp)

    def seen_from_first(points: Matrix, norms: Floats) -> tuple[Floats, Floats]:
        positions = (points @ axis - first.mean @ axis - first.bias) / length
        squares = norms - 2 * (points @ first.mean) + first.mean @ first.mean - first.bias
        return positions, squares - positions**2 * length

    centre_positions, centres_off_line = seen_from_first(cells.means, subsample.centre_norms)
    may_enter = centres_off_line <= 4 * cells.radii**2
    may_enter[visited] = False
    if not may_enter.any():
        return np.empty(0, np.intp)
    # Products with all sampled points are faster than a copy of some.
    positions, off_line = seen_from_first(subsample.points, subsample.norms)
    along = positions - centre_positions[subsample.cells]
    is_near = off_line <= subsample.squares - along**2 * length
    return subsample.rows[is_near & may_enter[subsample.cells]]


def _visits_of(
    cells: Cells,
    first: Centre,
    second: Centre,
    own_cells: list[int],
    others: Ints,
    faces: Faces,
    from_afar: Ints,
) -> Visits:
    """List the members of the two ends, and then the other points that may be inside."""
    ends = np.concatenate([first.members, second.members])
    unowned = [cells.unassigned[cell] for cell in own_cells + others.tolist()]
    if len(ends) < sum(len(cells.members[cell]) for cell in own_cells):
        unowned += [cells.members_outside(cell, ends) for cell in own_cells]
    lists = [first.members, second.members, np.concatenate(unowned)]
    owners = [0, 1, -1]

    # A cluster that lies wholly behind its face is not visited.
    may_enter = cells.radii[others] >= faces.clearances
    lists += [cells.members[cell] for cell in others[may_enter].tolist()]
    owners += np.where(faces.is_face, 1 + faces.is_face.cumsum(), -1)[may_enter].tolist()

    lists.append(from_afar)
    owners.append(-1)

    lengths = [len(part) for part in lists]
    rows = np.concatenate(lists)
    corrections = cells.corrections[rows]
    corrections[: len(ends)] = np.concatenate([first.corrections, second.corrections])
    return Visits(rows, np.array(owners, np.int8).repeat(lengths), corrections)


def _off_line(points: Matrix, rows: Ints, start: Floats, axis: Floats) -> Floats:
    """Return the squared distances of some points from a line."""
    direction = axis / np.sqrt(axis @ axis)
    squares = np.empty(len(rows))
    for part in chunks_of(len(rows)):
        chunk = points[rows[part]]
        squares[part] = squares_to(chunk, start) - (chunk @ direction - start @ direction) ** 2
    return squares


def faces_of(cells: Cells, first: Centre, second: Centre, length: float, others: Ints) -> Faces:
    """Find which of the other cells make faces, and the planes of those and of the line."""
    axis = second.mean - first.mean
    offsets = dense(cells.means[others]) - first.mean
    squares = np.einsum("ij,ij->i", offsets, offsets) - cells.biases[others]
    positions = (offsets @ axis - first.bias) / length
    off_line = squares - first.bias - positions**2 * length
    is_face = (abs(positions - 0.5) < _FACE_REACH) & (off_line > _ON_THE_LINE * length)
    offsets = offsets[is_face]
    positions = positions[is_face]

    # With A, B and C for a point's squared distances to the two ends and to a face's centre at
    # position p, the point is at (A - B + length) / (2 length), and it is inside that face if
    # (1 - p) A + p B - C - p (1 - p) length is negative. The last column stands for no centre.
    factors = np.zeros((1 + len(offsets), 3 + len(offsets)))
    factors[0, :2] = 0.5 / length, -0.5 / length
    factors[1:, 0] = 1 - positions
    factors[1:, 1] = positions
    np.fill_diagonal(factors[1:, 2:], -1)
    constants = np.concatenate([[0.5], -positions * (1 - positions) * length])

    # The factors of each function sum to 0, so the square of the point itself cancels.
    normals = -2 * (factors[:, 1, None] * axis)
    normals[1:] += 2 * offsets
    at_first = np.concatenate([[-first.bias, axis @ axis - second.bias], squares[is_face], [0]])
    heights = factors @ at_first + constants
    planes = _Planes(normals, heights - normals @ first.mean, factors)

    behind = heights[1:] + np.einsum("ij,ij->i", normals[1:], offsets)
    clearances = np.zeros(len(others))
    clearances[is_face] = behind / np.sqrt(np.einsum("ij,ij->i", normals[1:], normals[1:]))
    return Faces(planes, is_face, clearances)


def located(points: Matrix, visits: Visits, planes: _Planes) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's bin, or the one after the last, and whether it is inside the prism."""
    bins = np.full(len(visits.rows), 3 * BINS, np.int16)
    inside = np.zeros(len(visits.rows), bool)
    if not sparse.issparse(points):
        _locate(points, visits, planes, bins, inside)
        return bins, inside
    # Sparse points are replaced by their products with the normals, which are then the axes.
    normals = np.ascontiguousarray(planes.normals.T)
    planes = planes._replace(normals=np.eye(len(planes.offsets)))
    for part in chunks_of(len(visits.rows)):
        products = points[visits.rows[part]] @ normals
        chunk = Visits(np.arange(len(products)), visits.owners[part], visits.corrections[part])
        _locate(products, chunk, planes, bins[part], inside[part])
    return bins, inside


@summing_helper
def _height(point: Floats, correction: float, owner: int, planes: _Planes, plane: int) -> float:
    """Evaluate one of the planes' functions for a point of the centre `owner`."""
    height = planes.offsets[plane] + correction * planes.correction_factors[plane, owner]
    for j in range(len(point)):
        height += point[j] * planes.normals[plane, j]
    return height


@summing_kernel
def _locate(
    points: Floats, visits: Visits, planes: _Planes, bins: Ints, inside: np.ndarray
) -> None:
    """Find where some points are on the line, and whether they are inside the prism.

    points : all dense points.
    visits : those to locate.
    planes : the line and the faces.
    bins : gets the bin of each. It keeps its value for a point beyond the histograms, and may do
        so for one outside the prism that belongs to neither end.
    inside : is set for those inside.
    """
    line = np.intp(0)  # For a literal, Numba would compile `_height` twice.
    for r in range(len(visits.rows)):
        point = points[visits.rows[r]]
        owner = visits.owners[r]
        correction = visits.corrections[r]
        # Most points of other clusters are behind the face of their own centre.
        if owner >= 2 and _height(point, correction, owner, planes, owner - 1) > 0:
            continue
        position = (_height(point, correction, owner, planes, line) + 1) * BINS
        if not 0 <= position < 3 * BINS:
            continue
        bins[r] = int(position)
        inside[r] = True
        for face in range(1, len(planes.offsets)):
            if _height(point, correction, owner, planes, face) > 0:
                inside[r] = False
                break
