"""Euclidean distance and its family: each set of points gets the fastest exact block maker."""

import numpy as np
from scipy import sparse

from ..types import Matrix
from ..validation import Data
from .blocks import BlockMaker, Distances
from .direct import Direct
from .external import Named
from .points import as_floats, centre_of, compacted, selected
from .products import DenseProducts
from .scaling import to_safe_scale
from .sparse_makers import sparse_minkowski_maker

#: Up to this many features, direct differences are faster than a matrix product.
_FEW_FEATURES = 8


def prepare(data: Data) -> Distances:
    """Prepare one of the metrics that sum or compare powers of differences."""
    metric, (points, columns) = str(data.metric), compacted(as_floats(selected(data)))
    scale, w = to_safe_scale(points, data.spec.degree or 1), data.params.get("w")
    if not sparse.issparse(points):
        maker = (
            Named(metric, data.params, points.shape[1])
            if data.params
            else plain_maker(points, metric)
        )
        return Distances.of(points, maker, scale)
    p = {"cityblock": 1, "chebyshev": np.inf}.get(metric, data.params.get("p", 2))
    if w is not None:
        w = np.asarray(w, np.float64)[columns]
        factors = np.where(w > 0, w ** (1 / p), 0)
        exponent = int(np.frexp(factors.max())[1])
        points.data *= np.ldexp(factors, -exponent)[points.indices]
        points.eliminate_zeros()
        scale = scale.times(exponent * (data.spec.degree or 1))
    if metric in ("chebyshev", "minkowski"):
        return Distances.of(points, sparse_minkowski_maker(points, metric, p), scale)
    return Distances.of(points, plain_maker(points, metric), scale)


def plain_maker(points: Matrix, metric: str) -> BlockMaker:
    """Return a maker for a metric without parameters, on points at a safe scale."""
    maker: BlockMaker
    if sparse.issparse(points):
        maker = sparse_minkowski_maker(points, metric)
    elif metric.endswith("euclidean") and points.shape[1] > _FEW_FEATURES:
        maker = DenseProducts(centre_of(points), root=metric == "euclidean")
    else:
        maker = Direct(metric, points.shape[1])
    maker.plain = metric
    return maker
