"""Euclidean distance and its family: each set of points gets the fastest exact block maker."""

import numpy as np
from scipy import sparse

from ..types import Floats, Matrix
from ..validation import Data
from .blocks import BlockMaker, Distances
from .direct import Direct
from .external import Named
from .points import as_floats, centre_of, compacted, selected
from .products import DenseProducts
from .scaling import to_safe_scale
from .sparse_makers import sparse_minkowski_maker

#: Up to this many features, direct differences are faster than a matrix product. On an AMD EPYC
#: they win up to about 64, but its units for subtracting are not those for multiplying. Processors
#: that share them were not measured, and are expected to break even at about half of that.
_FEW_FEATURES = 32
#: The power of the differences that each metric sums. That of "minkowski" is its parameter.
_POWERS = {"cityblock": 1, "euclidean": 2, "sqeuclidean": 2, "chebyshev": np.inf}


def prepare(data: Data) -> Distances:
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
