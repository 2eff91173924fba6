"""The Euclidean family and SciPy's other metrics: each gets the fastest exact block maker.

`cdist` serves where the features have weights, but not for Minkowski's distance. SciPy sums the
plain powers of the differences, and for a large p those overflow, or vanish.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

from ..jit import kernel
from ..types import Floats, Ints, Matrix
from ..validation import Data
from .blocks import BlockMaker, BrayCurtis, Distances, Screen
from .boolean import DenseBoolean
from .direct import Direct
from .points import as_floats, centre_of, compacted, selected, to_safe_scale
from .products import DenseProducts
from .sparse import add_to_norm, sparse_minkowski_maker, sparse_named_maker

#: Up to this many features, direct differences are faster than a matrix product. On an AMD EPYC
#: they win up to about 64, but its units for subtracting are not those for multiplying. Processors
#: that share them were not measured, and are expected to break even at about half of that.
_FEW_FEATURES = 32
#: The power of the differences that each metric sums. That of "minkowski" is its parameter.
_POWERS = {"cityblock": 1, "euclidean": 2, "sqeuclidean": 2, "chebyshev": np.inf}

#: Sums of values over this size could overflow. Such data is multiplied by `_SHRINK`.
_HUGE = 2.0**960
_SHRINK = 2.0**-60


def prepare_minkowski(data: Data) -> Distances:
    """Prepare one of the metrics that sum or compare powers of differences."""
    metric = str(data.metric)
    degree = data.spec.degree or 1
    points, columns = compacted(as_floats(selected(data)))
    scale = to_safe_scale(points, degree)
    if not sparse.issparse(points):
        if data.params:
            return Distances.of(points, Named(metric, data.params, points.shape[1]), scale)
        return Distances.of(points, plain_maker(points, metric), scale)

    p = _POWERS.get(metric) or data.params["p"]
    if "w" in data.params:
        weights = np.asarray(data.params["w"], np.float64)[columns]
        exponent = _absorb_weights(points, weights, p)
        scale = scale.times(exponent * degree)
    if metric in ("chebyshev", "minkowski"):
        return Distances.of(points, sparse_minkowski_maker(points, metric, p), scale)
    return Distances.of(points, plain_maker(points, metric), scale)


def _absorb_weights(points: Matrix, weights: Floats, p: float) -> int:
    """Stretch each column of sparse points so that its weight can be left out of the metric.

    All are also divided by a power of two, so that none grows. Return its exponent.
    """
    factors = np.where(weights > 0, weights ** (1 / p), 0)
    _, exponent = np.frexp(factors.max())
    points.data *= np.ldexp(factors, -exponent)[points.indices]
    points.eliminate_zeros()
    return int(exponent)


def plain_maker(points: Matrix, metric: str) -> BlockMaker:
    """Return a maker for a metric without parameters, on points at a safe scale."""
    maker: BlockMaker
    if sparse.issparse(points):
        maker = sparse_minkowski_maker(points, metric)
    elif metric in ("euclidean", "sqeuclidean") and points.shape[1] > _FEW_FEATURES:
        maker = DenseProducts(centre_of(points), root=metric == "euclidean")
    else:
        maker = Direct(metric, points.shape[1])
    maker.plain = metric
    return maker


@kernel
def _minkowski(points: Floats, targets: Floats, p: float, scales: Floats) -> Floats:
    """Return the p-norm of each point's difference from each target, times the features' scales."""
    out = np.empty((len(points), len(targets)))
    for r in range(len(points)):
        for j in range(len(targets)):
            largest = total = 0.0
            for f in range(len(scales)):
                difference = abs(points[r, f] - targets[j, f]) * scales[f]
                largest, total = add_to_norm(largest, total, difference, p)
            out[r, j] = largest * total ** (1 / p)
    return out


class Named(BlockMaker):
    """Haversine distance or any metric of `cdist`, on dense points."""

    tile = (64, 1024)
    zero_diagonal = False
    screen = Screen()

    def __init__(self, metric: str, params: dict[str, Any], n_features: int) -> None:
        self.metric = metric
        self.params = params
        feature_cost = 15 if metric == "minkowski" else 1.5
        self.cost = 30.0 + n_features * feature_cost

    def fill(self, points: Matrix, rows: Ints, targets: Matrix, start: int, out: Floats) -> None:
        out[:] = self._between(points[rows], targets[start : start + out.shape[1]])

    def _between(self, points: Matrix, targets: Matrix) -> Floats:
        if self.metric == "haversine":
            return haversine_distances(points, targets)
        if self.metric == "jensenshannon":  # Between equal shares, rounding gives the root of -0.
            return np.nan_to_num(cdist(points, targets, self.metric), posinf=np.inf)
        if self.metric != "minkowski":
            return cdist(points, targets, self.metric, **self.params)
        p = float(self.params["p"])
        scales = np.ones(points.shape[1]) * np.power(self.params.get("w", 1), 1 / p)
        return _minkowski(points, targets, p, scales)


def _dense_maker(points: Matrix, metric: str, params: dict[str, Any]) -> BlockMaker:
    """Return one of our own makers, unless the features have weights."""
    n_features = points.shape[1]
    if params or metric in ("haversine", "jensenshannon"):
        return Named(metric, params, n_features)
    if points.dtype == bool:
        return DenseBoolean(metric, n_features)
    if metric == "braycurtis":
        return BrayCurtis(Direct("cityblock", n_features))
    return Direct(metric, n_features)


def prepare_named(data: Data) -> Distances:
    """Prepare one of SciPy's metrics that no scaling of X changes."""
    metric = str(data.metric)
    points, columns = compacted(selected(data))
    stays_boolean = points.dtype == bool and (data.spec.boolean or metric == "hamming")
    if sparse.issparse(points) or not stays_boolean:
        points = as_floats(points)
        if abs(points).max() > _HUGE:
            points *= _SHRINK
    if not sparse.issparse(points):
        return Distances.of(points, _dense_maker(points, metric, data.params))

    weights = np.ones(points.shape[1])
    total_weight = float(data.X.shape[1])
    if "w" in data.params:
        weights = np.array(data.params["w"], np.float64)[columns]
        total_weight = float(np.sum(data.params["w"]))
    return Distances.of(points, sparse_named_maker(points, metric, weights, total_weight))
