"""The few moments of each cluster, from which mean distances to it are bounded.

Let w be a member's offset from its cluster's centre, and let means run over the members, with their
weights. The cluster's *radius* is the mean of |w|, and its *variance* the mean of |w|^2. Its
*shape* is the matrix S = mean(w w' / |w|) / radius, whose trace is 1. For a direction u, u'Su is
the share of the radius that lies along u.

Seen from that direction, the members lie at a mean distance of at least radius * (1 - u'Su) from
the line of sight. That is the cluster's *transverse radius*.
"""

import math
from typing import NamedTuple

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


class Moments(NamedTuple):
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

    moments = Moments(
        points,
        shares=clustering.weights.values / clustering.sizes[codes],
        centres=np.zeros((n_clusters, points.shape[1])),
        radii=np.zeros(n_clusters),
        variances=np.zeros(n_clusters),
        allowances=allowances,
        transverse_radii=np.zeros(n_clusters),
        shapes=np.empty((0, 0, 0)),
        shape_places=np.full(n_clusters, -1),
    )
    drifts = np.zeros_like(moments.centres)
    _sum_moments(moments, codes, drifts)
    # The bounds take the centre for the mean, which it misses by its drift.
    allowances += np.linalg.norm(drifts, axis=1) + TOLERANCE * moments.radii + _UNDERFLOW
    return moments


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
def _sum_moments(moments: Moments, codes: Ints, drifts: Floats) -> None:
    """Add up the centres, radii and variances of `moments`, which begin at 0.

    codes : the cluster of each point
    drifts : gets each cluster's mean offset from its centre, which is 0 but for rounding
    """
    points, shares, centres, radii, variances = moments[:5]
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
        # S is A'A. AA' may be smaller, and has the same eigenvalues apart from 0.
        A = _factor_of(moments, cluster, members[cluster])
        shape = A.T @ A if len(A) >= n_features else A @ A.T
        largest_share = min(_bound_largest_eigenvalue(shape), 1.0)
        transverse_radii[cluster] = moments.radii[cluster] * (1 - largest_share)
        if is_large[cluster]:
            shapes[places[cluster]] = shape
    return moments._replace(transverse_radii=transverse_radii, shapes=shapes, shape_places=places)


@summing_kernel
def _factor_of(moments: Moments, cluster: int, rows: Ints) -> Floats:
    """Return the offsets of a cluster's `rows`, scaled so that their outer products sum to S."""
    points = moments.points
    shares = moments.shares
    centre = moments.centres[cluster]
    radius = moments.radii[cluster]
    factor = np.empty((len(rows), len(centre)))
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
    return factor


def _bound_largest_eigenvalue(matrix: Floats) -> float:
    """Bound it from above by the Frobenius norm of a power, which is far faster than finding it."""
    for _ in range(_SQUARINGS):
        matrix = matrix @ matrix
    norm = math.sqrt(np.einsum("ij,ij->", matrix, matrix))
    return norm ** (1 / 2**_SQUARINGS)
