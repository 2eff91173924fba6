"""The line and the Voronoi faces of a prism as linear functions, and where they put each point.

A point's position on the line, and its side of each face, are differences of squared distances to
centres. They are therefore linear in the point, apart from its leave-one-out correction.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._core.jit import summing_helper, summing_kernel
from .._core.types import Floats, Ints, Matrix
from .centres import Cells, Centre, chunks_of, dense

#: The line runs from 0 at one centre to 1 at the other, in so many bins. As many lie to each side.
BINS = 100
#: Only a centre that lies within this of the line's middle, measured along it, makes a face.
_FACE_REACH = 1.0
#: Nor does one that is on the line, to within this share of its squared length.
_ON_THE_LINE = 1e-6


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


def faces_of(layout: Cells, first: Centre, second: Centre, length: float, others: Ints) -> Faces:
    """Find which of the other cells make faces, and the planes of those and of the line."""
    axis = second.mean - first.mean
    offsets = dense(layout.means[others]) - first.mean
    squares = np.einsum("ij,ij->i", offsets, offsets) - layout.biases[others]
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
    for r in range(len(visits.rows)):
        point = points[visits.rows[r]]
        owner = visits.owners[r]
        correction = visits.corrections[r]
        # Most points of other clusters are behind the face of their own centre.
        if owner >= 2 and _height(point, correction, owner, planes, owner - 1) > 0:
            continue
        position = (_height(point, correction, owner, planes, 0) + 1) * BINS
        if not 0 <= position < 3 * BINS:
            continue
        bins[r] = int(position)
        inside[r] = True
        for face in range(1, len(planes.offsets)):
            if _height(point, correction, owner, planes, face) > 0:
                inside[r] = False
                break
