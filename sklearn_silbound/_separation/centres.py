"""The centres of clusters, and which of them are neighbours.

A point pulls the centre of its own cluster towards itself. In many dimensions that pull alone would
part any two halves of a cloud. So a point's squared distance to a centre is taken as its mean
squared distance to the *other* points of that cluster, less half the mean within the cluster.
That is the plain squared distance, less the centre's `bias`, plus the point's own `pull`.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils.extmath import row_norms

from .._core.types import Floats, Ints, Matrix
from .cloud import Cloud

#: A cluster of fewer observations is not tested: a few outliers would pass for a peak.
FEWEST = 10
#: The walls of a prism, and the points inside it, come from so many clusters around it.
_SURROUNDING = 24
#: Each cluster is tested against so many of the nearest.
_NEAREST = 3


class Centre(NamedTuple):
    """The mean of some points of a cloud."""

    members: Ints
    mean: Floats
    bias: float
    #: For each member.
    pulls: Floats
    #: The distance to the farthest member.
    radius: float


def dense(matrix: Matrix) -> Floats:
    """Return a few rows as an array."""
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def centre_of_points(cloud: Cloud, members: Ints) -> Centre:
    """Return the centre of some points."""
    points = cloud.points[members]
    total = cloud.weights[members].sum()
    shares = cloud.weights[members] / total
    mean = shares @ points
    if sparse.issparse(points):
        squares = np.maximum(row_norms(points, squared=True) - 2 * (points @ mean) + mean @ mean, 0)
    else:
        points -= mean
        squares = np.einsum("ij,ij->i", points, points)
    spread = shares @ squares
    # One observation that outweighs all the others cannot be left out, so its share is capped.
    own = np.minimum(cloud.own[members] / total, 0.5)
    overlap = shares @ own
    return Centre(
        members=members,
        mean=mean,
        bias=spread * overlap / (1 - overlap),
        pulls=(squares + spread) * own / (1 - own),
        radius=np.sqrt(squares.max()),
    )


class Layout:
    """The clusters that are large enough to be tested, which are numbered from 0 as cells.

    Each point of noise or of a smaller cluster is a guest of the nearest cell.
    """

    def __init__(self, cloud: Cloud, n_clusters: int) -> None:
        self.cloud = cloud
        self._bounds = np.searchsorted(cloud.codes, np.arange(n_clusters + 1))
        counts = np.bincount(cloud.codes, cloud.weights / cloud.own, n_clusters + 1)
        #: The number of observations in each cluster, and the cluster of each cell.
        self.counts = counts[:n_clusters].round()
        self.clusters = np.flatnonzero(self.counts >= FEWEST)
        self.n_cells = len(self.clusters)

        shares = cloud.weights / np.bincount(cloud.codes, cloud.weights)[cloud.codes]
        n_members = self._bounds[-1]
        averaging = sparse.csr_array(
            (shares[:n_members], np.arange(n_members), self._bounds), (n_clusters, len(shares))
        )
        #: Those of sparse points are sparse.
        self.cluster_means = averaging @ cloud.points
        self.means = self.cluster_means[self.clusters]
        self._norms = row_norms(self.means, squared=True) if self.n_cells else np.empty(0)

        self.biases = np.empty(self.n_cells)
        self.radii = np.empty(self.n_cells)
        self.pulls = np.zeros(len(shares))
        for cell in range(self.n_cells):
            centre = centre_of_points(cloud, self.members(cell))
            self.biases[cell] = centre.bias
            self.radii[cell] = centre.radius
            self.pulls[centre.members] = centre.pulls
        self.guests = self._find_guests()

    def members(self, cell: int) -> Ints:
        """Return the points of a cell's cluster."""
        cluster = self.clusters[cell]
        return np.arange(self._bounds[cluster], self._bounds[cluster + 1])

    def centre(self, cell: int) -> Centre:
        """Return the centre of a cell's cluster."""
        members = self.members(cell)
        mean = dense(self.means[[cell]])[0]
        return Centre(members, mean, self.biases[cell], self.pulls[members], self.radii[cell])

    def squares_from(self, place: Floats) -> Floats:
        """Return the squared distance from a place to each cell's centre."""
        if sparse.issparse(self.means):
            return self._norms - 2 * (self.means @ place) + place @ place
        offsets = self.means - place
        return np.einsum("ij,ij->i", offsets, offsets)

    def around(self, place: Floats) -> Ints:
        """Return the cells around a place, from the nearest on."""
        return np.argsort(self.squares_from(place))[:_SURROUNDING]

    def nearest_cells(self, places: Matrix) -> Ints:
        """Return the cell whose centre is nearest to each place."""
        return pairwise_distances_argmin(places, self.means)

    def neighbours(self, among: Ints) -> set[tuple[int, int]]:
        """Pair each of these cells with its nearest, and add their minimum spanning tree.

        This is Prim's algorithm, since SciPy's needs the distances between all centres at once.
        """
        pairs = []
        to_tree = np.full(len(among), np.inf)
        parents = np.zeros(len(among), np.intp)
        outside = np.ones(len(among), bool)
        newest = 0
        for _ in among:
            squares = self.squares_from(dense(self.means[among[[newest]]])[0])[among]
            squares[newest] = np.inf
            pairs += [(newest, other) for other in np.argsort(squares)[:_NEAREST]]
            outside[newest] = False
            closer = squares < to_tree
            to_tree[closer] = squares[closer]
            parents[closer] = newest
            if outside.any():
                newest = int(np.where(outside, to_tree, np.inf).argmin())
                pairs.append((newest, parents[newest]))
        return {(int(among[min(a, b)]), int(among[max(a, b)])) for a, b in pairs if a != b}

    def _find_guests(self) -> list[Ints]:
        strays = np.flatnonzero(~np.isin(self.cloud.codes, self.clusters))
        if not len(strays) or not self.n_cells:
            return [strays] * self.n_cells
        hosts = self.nearest_cells(self.cloud.points[strays])
        ends = np.cumsum(np.bincount(hosts, minlength=self.n_cells))
        return np.split(strays[np.argsort(hosts, kind="stable")], ends[:-1])
