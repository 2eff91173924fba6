"""The few moments of each cluster, from which mean distances to it are bounded.

Let w be a member's offset from its cluster's centre, and let means run over the members, with their
weights. The cluster's *radius* is the mean of |w|, and its *variance* the mean of |w|^2. Its
*shape* is the matrix S = mean(w w' / |w|) / radius, whose trace is 1. For a direction u, u'Su is
the share of the radius that lies along u.

Seen from that direction, the members lie at a mean distance of at least radius * (1 - u'Su) from
the line of sight. That is the cluster's *transverse radius*.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...._core.distances import Distances, centre_of
from ...._core.distances.products import DenseProducts
from ...._core.jit import summing_kernel
from ...._core.threads import single_blas
from ...._core.types import Floats, Ints
from ...._core.validation import Clustering

#: Bounds are widened by this share. Sums over ten million members round by a hundredth of it.
TOLERANCE = 1e-6
#: They are also widened by this distance, which is more than squares lose by underflow.
_UNDERFLOW = 2.0**-500
#: For each feature, this is well over what whitening rounds, as a share of the terms that it sums.
_WHITENING_ROUNDING = 2.0**-48
#: With fewer members for each feature, u'Su takes longer to compute than the pairs that it saves.
_MEMBERS_PER_FEATURE = 8
#: The largest eigenvalue of S is bounded by the norm of S squared this many times.
_SQUARINGS = 2


@dataclass(frozen=True)
class Moments:
    """The moments of all clusters. Until `with_shapes`, their transverse radii count as 0."""

    #: The coordinates of the points, in which their distance is plain Euclidean.
    points: Floats
    #: The share of its cluster's weight that each point has.
    shares: Floats
    centres: Floats
    radii: Floats
    variances: Floats
    #: The distance by which rounding may have moved each cluster's bounds.
    allowances: Floats
    #: The least transverse radius of each cluster, seen from any direction.
    transverse_radii: Floats
    #: The shapes of the large clusters, and each cluster's place among them, or -1.
    shapes: Floats
    shape_places: Ints


def is_euclidean(distances: Distances) -> bool:
    """Tell whether these are Euclidean distances between dense points, perhaps after whitening."""
    maker = distances.maker
    if isinstance(maker, DenseProducts):
        return maker.root
    return maker.plain == "euclidean" and isinstance(distances.points, np.ndarray)


def cluster_moments(distances: Distances, clustering: Clustering) -> Moments:
    """Measure all but the shapes, in two passes over the points."""
    codes = clustering.codes
    n_clusters = clustering.n_clusters
    points = distances.points
    allowances = np.zeros(n_clusters)
    maker = distances.maker
    if isinstance(maker, DenseProducts) and maker.factor is not None:
        points, errors = _whiten(points, maker.factor)
        np.maximum.at(allowances, codes, errors)

    shares = clustering.weights.values / clustering.sizes[codes]
    centres, drifts = np.zeros((2, n_clusters, points.shape[1]))
    radii, variances = np.zeros((2, n_clusters))
    _sum_moments(points, codes, shares, centres, drifts, radii, variances)
    # The bounds take the centre for the mean, which it misses by its drift.
    allowances += np.linalg.norm(drifts, axis=1) + TOLERANCE * radii + _UNDERFLOW
    return Moments(
        points,
        shares,
        centres,
        radii,
        variances,
        allowances,
        transverse_radii=np.zeros(n_clusters),
        shapes=np.empty((0, 0, 0)),
        shape_places=np.full(n_clusters, -1),
    )


def _whiten(points: Floats, factor: Floats) -> tuple[Floats, Floats]:
    """Return the whitened points, and the distance by which rounding may have moved each."""
    centred = points - centre_of(points)
    if factor.ndim == 1:
        whitened = centred * factor
        stretches = np.abs(factor)
    else:
        whitened = centred @ factor
        stretches = np.linalg.norm(factor, axis=1)
    # Terms may cancel in the product, so its error goes with their size and not with its own.
    terms = np.einsum("ij,j->i", np.abs(centred, out=centred), stretches)
    return whitened, _WHITENING_ROUNDING * len(stretches) * terms


@summing_kernel
def _sum_moments(
    points: Floats,
    codes: Ints,
    shares: Floats,
    centres: Floats,
    drifts: Floats,
    radii: Floats,
    variances: Floats,
) -> None:
    """Add up the moments of the clusters, in arrays that begin at 0.

    points, shares : as in `Moments`
    codes : the cluster of each point
    centres, radii, variances : get the moments of `Moments`
    drifts : gets each cluster's mean offset from its centre, which is 0 but for rounding
    """
    for i in range(len(points)):
        point = points[i]
        share = shares[i]
        centre = centres[codes[i]]
        for f in range(len(point)):
            centre[f] += share * point[f]
    for i in range(len(points)):
        point = points[i]
        share = shares[i]
        centre = centres[codes[i]]
        drift = drifts[codes[i]]
        square = 0.0
        for f in range(len(point)):
            offset = point[f] - centre[f]
            drift[f] += share * offset
            square += offset * offset
        radii[codes[i]] += share * math.sqrt(square)
        variances[codes[i]] += share * square


def shape_multiplications(counts: Ints, n_features: int) -> float:
    """Return the multiplications that `with_shapes` takes, for clusters of so many rows."""
    sides = np.minimum(counts, n_features).astype(float)
    return float((sides**2 * (np.maximum(counts, n_features) + _SQUARINGS * sides)).sum())


@single_blas()
def with_shapes(moments: Moments, members: list[Ints]) -> Moments:
    """Measure the shapes too, and the least transverse radii that follow."""
    n_clusters, n_features = moments.centres.shape
    is_large = np.array([len(rows) for rows in members]) >= _MEMBERS_PER_FEATURE * n_features
    places = np.where(is_large, is_large.cumsum() - 1, -1)
    shapes = np.empty((is_large.sum(), n_features, n_features))
    transverse_radii = np.empty(n_clusters)
    for cluster in range(n_clusters):
        shape = _shape_or_gram(moments, cluster, members[cluster])
        largest_share = min(_bound_largest_eigenvalue(shape), 1.0)
        transverse_radii[cluster] = moments.radii[cluster] * (1 - largest_share)
        if is_large[cluster]:
            shapes[places[cluster]] = shape
    return replace(moments, transverse_radii=transverse_radii, shapes=shapes, shape_places=places)


def _shape_or_gram(moments: Moments, cluster: int, rows: Ints) -> Floats:
    """Return S = A'A, or AA' if that is smaller. Both have the same eigenvalues, apart from 0."""
    factor = np.empty((len(rows), moments.points.shape[1]))
    centre = moments.centres[cluster]
    _fill_factor(moments.points, rows, moments.shares, centre, moments.radii[cluster], factor)
    if factor.shape[0] >= factor.shape[1]:
        factor = factor.T
    return factor @ factor.T


@summing_kernel
def _fill_factor(
    points: Floats, rows: Ints, shares: Floats, centre: Floats, radius: float, factor: Floats
) -> None:
    """Scale each member's offset so that their outer products sum to the shape.

    points, shares : as in `Moments`
    rows, centre, radius : one cluster's members and moments
    factor : gets a row for each member
    """
    for r in range(len(rows)):
        point = points[rows[r]]
        offset = factor[r]
        square = 0.0
        for f in range(len(point)):
            offset[f] = point[f] - centre[f]
            square += offset[f] * offset[f]
        length = math.sqrt(square)
        scale = 0.0
        if length > 0 and radius > 0:
            scale = math.sqrt(shares[rows[r]] * length / radius) / length
        for f in range(len(point)):
            offset[f] *= scale


def _bound_largest_eigenvalue(matrix: Floats) -> float:
    """Bound it from above by the Frobenius norm of a power, which is far faster than finding it."""
    for _ in range(_SQUARINGS):
        matrix = matrix @ matrix
    norm = math.sqrt(np.einsum("ij,ij->", matrix, matrix))
    return norm ** (1 / 2**_SQUARINGS)
