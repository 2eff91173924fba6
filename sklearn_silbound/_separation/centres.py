"""The centres of clusters, and which of them are neighbours.

A point pulls the centre of its own cluster towards itself. In many dimensions that pull alone would
part any two halves of a cloud. So a point's squared distance to a centre is taken as its mean
squared distance to the *other* points of that cluster, less half the mean within the cluster.
That is the plain squared distance, less the centre's `bias`, plus the point's own
*leave-one-out correction*.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils.extmath import row_norms

from .._core.types import Floats, Ints, Matrix
from .cloud import Cloud

#: A cluster of fewer observations is not tested: a few outliers would pass for a peak.
FEWEST = 10
#: The Voronoi faces of a prism, and the points inside it, come from so many clusters around it.
SURROUNDING = 24
#: Each cluster is tested against so many of the nearest.
_NEAREST = 3
#: The points of all other clusters are represented by at most so many.
_SUBSAMPLE_SIZE = 10_000
#: A centre is between two others if its squared distances to them sum to less than this share of
#: theirs. That puts it well inside the ball of which they are the poles.
_BETWEEN = 0.8
#: A stray is so many times as far from the centre as is typical. A typo in one row makes one.
_STRAY = 5
#: Dropping the farthest strays may reveal others, so many times.
_MOST_TRIMS = 2
#: Smaller squares, as a share of the mean square, are raised to this before taking logarithms.
_AT_THE_CENTRE = 1e-3
#: Points are copied in chunks of so many.
_CHUNK = 2048


class Levels(NamedTuple):
    """The levels of the tests, which all follow from the user's `alpha`."""

    #: The level that each gap between groups earns.
    alpha: float
    #: No gap has a larger p-value than this, however many there are.
    loosest: float
    #: A p-value under this needs no closer look.
    sure: float

    @classmethod
    def of(cls, alpha: float) -> Levels:
        return cls(alpha, loosest=min(5 * alpha, 0.5), sure=alpha**2)


class Centre(NamedTuple):
    """The mean of some points of a cloud."""

    members: Ints
    mean: Floats
    bias: float
    #: The leave-one-out correction of each member.
    corrections: Floats
    #: The distance to the farthest member.
    radius: float


def dense(matrix: Matrix) -> Floats:
    """Return a few rows as an array."""
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def chunks_of(n: int) -> list[slice]:
    """Cut n points into chunks whose copies stay small."""
    return [slice(top, top + _CHUNK) for top in range(0, n, _CHUNK)]


def squares_to(points: Matrix, place: Floats) -> Floats:
    """Return the squared distance from each point to a place."""
    if sparse.issparse(points):
        squares = row_norms(points, squared=True) - 2 * (points @ place) + place @ place
        return np.maximum(squares, 0)
    return cdist(place[None], points, "sqeuclidean")[0]


def _lowest(values: Floats, count: int) -> Ints:
    """Return the positions of the lowest values, from the lowest on."""
    chosen = np.argpartition(values, min(count, len(values)) - 1)[:count]
    return chosen[np.argsort(values[chosen])]


def squares_of(points: Matrix, rows: Ints, place: Floats) -> Floats:
    """Return the squared distance from each of some points to a place."""
    return np.concatenate([squares_to(points[rows[part]], place) for part in chunks_of(len(rows))])


def centre_of_points(cloud: Cloud, members: Ints) -> Centre:
    """Return the centre of some points, without strays that would drag it away."""
    weights = cloud.weights[members]
    for _ in range(1 + _MOST_TRIMS):
        total = weights.sum()
        shares = weights / total
        mean = np.zeros(cloud.points.shape[1])
        for part in chunks_of(len(members)):
            mean += shares[part] @ cloud.points[members[part]]
        squares = squares_of(cloud.points, members, mean)
        spread = float(shares @ squares)
        strays = _strays(squares, shares, spread)
        if not strays.any():
            break
        weights = weights * ~strays

    # One observation that outweighs all the others cannot be left out, so its share is capped.
    own = np.minimum(cloud.own[members] / total, 0.5) * (shares > 0)
    overlap = shares @ own
    return Centre(
        members=members,
        mean=mean,
        bias=spread * overlap / (1 - overlap),
        corrections=(squares + spread) * own / (1 - own),
        radius=np.sqrt(squares.max()),
    )


def _strays(squares: Floats, shares: Floats, spread: float) -> np.ndarray:
    """Flag the points that are far beyond the rest, if they make up much of the spread."""
    if spread == 0:
        return np.zeros(len(squares), bool)
    # A geometric mean is robust enough, and unlike a weighted median it needs no sort.
    typical = spread * np.exp(shares @ np.log(np.maximum(squares / spread, _AT_THE_CENTRE)))
    strays = (squares > _STRAY**2 * typical) & (shares > 0)
    return strays & (shares[strays] @ squares[strays] > spread / 2)


class CellSample(NamedTuple):
    """A sample of all points, which stands for the cells that are too far away to be visited."""

    rows: Ints
    points: Matrix
    #: The cell of which each is a member or an unassigned point, and its squared distance to that
    #: centre.
    cells: Ints
    squares: Floats
    #: The squared lengths of the points, and of the centres of all cells.
    norms: Floats
    centre_norms: Floats
    #: The number of points that each stands for.
    stride: int


class Cells:
    """The clusters that are large enough to be tested, which are numbered from 0 as cells.

    Points of noise and of smaller clusters are *unassigned*, and are kept with the nearest cell.
    """

    def __init__(self, cloud: Cloud, n_clusters: int, levels: Levels) -> None:
        self.cloud = cloud
        self.levels = levels
        self._bounds = np.searchsorted(cloud.codes, np.arange(n_clusters + 1))
        counts = np.bincount(cloud.codes, cloud.weights / cloud.own, n_clusters + 1)
        #: The number of observations in each cluster, and the cluster of each cell.
        self.counts = counts[:n_clusters].round()
        self.clusters = np.flatnonzero(self.counts >= FEWEST)
        self.n_cells = len(self.clusters)
        #: The points of each cell's cluster.
        self.members = [self.points_of(cluster) for cluster in self.clusters.tolist()]

        shares = cloud.weights / np.bincount(cloud.codes, cloud.weights)[cloud.codes]
        n_members = self._bounds[-1]
        averaging = sparse.csr_array(
            (shares[:n_members], np.arange(n_members), self._bounds), (n_clusters, len(shares))
        )
        #: Those of sparse points are sparse.
        self.cluster_means = averaging @ cloud.points

        self.biases = np.empty(self.n_cells)
        self.radii = np.empty(self.n_cells)
        self.corrections = np.zeros(len(shares))
        is_sparse = sparse.issparse(cloud.points)
        means = [self.cluster_means[:0]]
        for cell in range(self.n_cells):
            centre = centre_of_points(cloud, self.members[cell])
            means.append(sparse.csr_array(centre.mean[None]) if is_sparse else centre.mean)
            self.biases[cell] = centre.bias
            self.radii[cell] = centre.radius
            self.corrections[centre.members] = centre.corrections
        self.means = sparse.vstack(means, "csr") if is_sparse else np.vstack(means)

        hosts = self._find_hosts()
        self.unassigned = self._unassigned_by_cell(hosts)
        self.subsample = self._draw_subsample(hosts) if self.n_cells > SURROUNDING else None

    def in_space(self, cloud: Cloud) -> Cells:
        """Return the same cells for the same points in another space."""
        return Cells(cloud, len(self.counts), self.levels)

    def points_of(self, cluster: int) -> Ints:
        """Return the points of a cluster."""
        return np.arange(self._bounds[cluster], self._bounds[cluster + 1])

    def members_outside(self, cell: int, points: Ints) -> Ints:
        """Return the points of a cell's cluster that are not among these."""
        start, stop = self._bounds[self.clusters[cell] :][:2]
        outside = np.ones(stop - start, bool)
        outside[points[(start <= points) & (points < stop)] - start] = False
        return start + np.flatnonzero(outside)

    def centre(self, cell: int) -> Centre:
        """Return the centre of a cell's cluster."""
        members = self.members[cell]
        mean = dense(self.means[[cell]])[0]
        return Centre(members, mean, self.biases[cell], self.corrections[members], self.radii[cell])

    def around(self, place: Floats) -> Ints:
        """Return the cells around a place, from the nearest on."""
        return _lowest(squares_to(self.means, place), SURROUNDING)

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
            squares = squares_to(self.means, dense(self.means[among[[newest]]])[0])[among]
            squares[newest] = np.inf
            pairs += [(newest, other) for other in _lowest(squares, _NEAREST)]
            outside[newest] = False
            closer = squares < to_tree
            to_tree[closer] = squares[closer]
            parents[closer] = newest
            if outside.any():
                newest = int(np.where(outside, to_tree, np.inf).argmin())
                pairs.append((newest, parents[newest]))
        cells = {(int(among[min(a, b)]), int(among[max(a, b)])) for a, b in pairs if a != b}
        return {pair for pair in cells if not self._has_one_between(pair, among)}

    def _has_one_between(self, pair: tuple[int, int], among: Ints) -> bool:
        """Tell whether a third centre lies between two, where its points would fill their valley.

        That never holds for an edge of the spanning tree.
        """
        first, second = dense(self.means[list(pair)])
        length = (second - first) @ (second - first)
        # By the parallelogram law, that sum needs only the distance to their middle.
        detours = 2 * squares_to(self.means, (first + second) / 2) + length / 2
        return bool((detours[among] < _BETWEEN * length).any())

    def _find_hosts(self) -> Ints:
        """Return the cell of each point."""
        cell_of_cluster = np.full(len(self.counts) + 1, -1)
        cell_of_cluster[self.clusters] = np.arange(self.n_cells)
        hosts = cell_of_cluster[self.cloud.codes]
        strays = np.flatnonzero(hosts < 0)
        if len(strays) and self.n_cells:
            hosts[strays] = self.nearest_cells(self.cloud.points[strays])
        return hosts

    def _unassigned_by_cell(self, hosts: Ints) -> list[Ints]:
        strays = np.flatnonzero(~np.isin(self.cloud.codes, self.clusters))
        strays = strays[np.argsort(hosts[strays], kind="stable")]
        return np.split(strays, np.searchsorted(hosts[strays], np.arange(1, self.n_cells)))

    def _draw_subsample(self, hosts: Ints) -> CellSample:
        stride = -(-len(hosts) // _SUBSAMPLE_SIZE)
        rows = np.arange(0, len(hosts), stride)
        points = self.cloud.points[rows]
        cells = hosts[rows]
        squares = self.corrections[rows] - self.biases[cells]
        for cell in np.unique(cells):
            own = np.flatnonzero(cells == cell)
            squares[own] += squares_to(points[own], dense(self.means[[cell]])[0])
        norms = row_norms(points, squared=True)
        return CellSample(
            rows, points, cells, squares, norms, row_norms(self.means, squared=True), stride
        )
