"""The density of points along the line between two centres.

Counting only the members of two clusters finds a valley in plain noise, because two cells of a
partition meet at a narrow neck. So all points inside a prism along the line count, whatever their
labels. Seen along the line, the prism holds what is nearer to the line than to any other centre.

A prism is convex. A log-concave density, such as the normal or the uniform, that is restricted to a
convex set and projected on a line has one peak (Prékopa, 1973). A valley is thus evidence against
every such cloud.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .._core.types import Floats, Ints, Matrix
from .centres import Cells, Centre, chunks_of, squares_to
from .cloud import Cloud
from .planes import BINS, Faces, Visits, faces_of, located

#: A narrow prism holds this share of the members of its ends.
_NARROW_SHARE = 0.9
#: A lattice whose axes are not known is blurred by this share of its step.
_BLUR_OF_QUANTUM = 0.6
#: A blur of fewer bins than this would change nothing.
_LEAST_BLUR = 0.5


class Profile(NamedTuple):
    """Histograms from -1 to 2 along a line."""

    #: The weight inside the prism, and the variance of that weight.
    weights: Floats
    variances: Floats
    #: The weight of the members of each end, inside the prism or not.
    first: Floats
    second: Floats


def profile_between(
    layout: Cells, first: Centre, second: Centre, cells: list[int], narrow: bool = False
) -> Profile:
    """Count the points along the line between two centres, whose members come from `cells`.

    A `narrow` prism is also no wider than those members are spread.
    """
    cloud = layout.cloud
    axis = second.mean - first.mean
    length = float(axis @ axis) - first.bias - second.bias  # Squared, like all distances here.
    if length <= 0:
        return Profile(*np.zeros((len(Profile._fields), 3 * BINS)))

    others = layout.around(first.mean + axis / 2)
    others = others[(others[:, None] != cells).all(axis=1)]
    faces = faces_of(layout, first, second, length, others)
    from_afar = _subsample_near_line(layout, first, axis, length, [*cells, *others])
    visits = _visits_of(layout, first, second, cells, others, faces, from_afar)
    bins, inside = located(cloud.points, visits, faces.planes)

    n_first = len(first.members)
    n_members = n_first + len(second.members)
    if narrow:
        spread = _off_line(cloud.points, visits.rows[:n_members], first.mean, axis)
        widest = np.sort(spread)[int(_NARROW_SHARE * n_members)]
        # Noise stays, since a bridge of it may curve around so narrow a prism.
        in_doubt = inside & (cloud.codes[visits.rows] < len(layout.counts))
        off_line = _off_line(cloud.points, visits.rows[in_doubt], first.mean, axis)
        inside[in_doubt] = off_line <= widest

    # The points of the subsample come last, and each stands for several points.
    counted = visits.rows[inside]
    factors = np.ones(len(counted))
    if layout.subsample is not None:
        n_sampled = np.count_nonzero(inside[len(inside) - len(from_afar) :])
        factors[len(counted) - n_sampled :] = layout.subsample.stride
    weights = factors * cloud.weights[counted]
    histograms = np.array(
        [
            _histogram(bins[inside], weights),
            _histogram(bins[inside], weights * factors * cloud.own[counted]),
            _histogram(bins[:n_first], cloud.weights[first.members]),
            _histogram(bins[n_first:n_members], cloud.weights[second.members]),
        ]
    )
    if layout.subsample is not None and len(from_afar):
        # A valley without any of them may hold what one stands for.
        unseen = (layout.subsample.stride - 1) * cloud.weights[from_afar].mean()
        histograms[0, BINS : 2 * BINS] += unseen / BINS
        histograms[1, BINS : 2 * BINS] += unseen**2 / BINS

    blur = _blur_of(cloud, axis) / length * BINS
    if blur > _LEAST_BLUR:
        histograms = gaussian_filter1d(histograms, min(blur, BINS), mode="constant")
    return Profile(*histograms)


def _histogram(bins: Ints, weights: Floats) -> Floats:
    return np.bincount(bins, weights, 3 * BINS + 1)[:-1].astype(np.float64)


def _subsample_near_line(
    layout: Cells, first: Centre, axis: Floats, length: float, visited: list[int]
) -> Ints:
    """Return the sampled points of unvisited cells that are nearer to the line than to their own.

    In many dimensions, hundreds of cells share the neck between two others.
    """
    subsample = layout.subsample
    if subsample is None:
        return np.empty(0, np.intp)

    def seen_from_first(points: Matrix) -> tuple[Floats, Floats]:
        positions = (points @ axis - first.mean @ axis - first.bias) / length
        return positions, squares_to(points, first.mean) - first.bias - positions**2 * length

    centre_positions, centres_off_line = seen_from_first(layout.means)
    may_enter = centres_off_line <= 4 * layout.radii**2
    may_enter[visited] = False
    chosen = np.flatnonzero(may_enter[subsample.cells])
    positions, off_line = seen_from_first(subsample.points[chosen])
    along = positions - centre_positions[subsample.cells[chosen]]
    return subsample.rows[chosen[off_line <= subsample.squares[chosen] - along**2 * length]]


def _visits_of(
    layout: Cells,
    first: Centre,
    second: Centre,
    cells: list[int],
    others: Ints,
    faces: Faces,
    from_afar: Ints,
) -> Visits:
    """List the members of the two ends, and then the other points that may be inside."""
    ends = np.concatenate([first.members, second.members])
    unowned = [layout.unassigned[cell] for cell in (*cells, *others)]
    for cell in cells:
        unowned.append(layout.members_outside(cell, ends))
    lists = [first.members, second.members, np.concatenate(unowned)]
    owners = [0, 1, -1]

    # A cluster that lies wholly behind its face is not visited.
    may_enter = layout.radii[others] >= faces.clearances
    lists += [layout.members(cell) for cell in others[may_enter]]
    owners += np.where(faces.is_face, 1 + faces.is_face.cumsum(), -1)[may_enter].tolist()

    lists.append(from_afar)
    owners.append(-1)

    lengths = [len(part) for part in lists]
    rows = np.concatenate(lists)
    corrections = layout.corrections[rows]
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


def _blur_of(cloud: Cloud, axis: Floats) -> float:
    """Return the blur that hides the gaps of a lattice, times the length of the axis.

    It is half of the two largest steps that single columns make along the line. A change of
    category is two such steps.
    """
    if cloud.quantum:
        return _BLUR_OF_QUANTUM * cloud.quantum * math.sqrt(axis @ axis)
    along_columns = axis if cloud.mixing is None else cloud.mixing @ axis
    steps = np.abs(along_columns) * cloud.steps
    return float(np.sort(steps[steps > 0])[-2:].sum() / 2)
