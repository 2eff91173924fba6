"""Euclidean distance and its family: each set of points gets the fastest exact block maker."""

from scipy import sparse

from .._base.types import Matrix
from .._validation import Data
from .blocks import BlockMaker, Distances
from .direct import Direct
from .external import Named
from .points import as_floats, centre_of, selected
from .products import DenseProducts, SparseProducts
from .scaling import to_safe_scale

#: Up to this many features, direct differences are faster than a matrix product.
_FEW_FEATURES = 8


def prepare(data: Data) -> Distances:
    """Prepare one of the metrics that sum or compare powers of differences."""
    metric, points = str(data.metric), as_floats(selected(data))
    scale = to_safe_scale(points, data.spec.degree or 1)
    if data.params or (metric == "chebyshev" and sparse.issparse(points)):
        return Distances(points, Named(metric, data.params, points.shape[1]), scale)
    return Distances(points, plain_maker(points, metric), scale)


def plain_maker(points: Matrix, metric: str) -> BlockMaker:
    """Return a maker for a metric without parameters, on points at a safe scale."""
    maker: BlockMaker
    if sparse.issparse(points):
        maker = SparseProducts(points, metric)
    elif metric.endswith("euclidean") and points.shape[1] > _FEW_FEATURES:
        maker = DenseProducts(centre_of(points), root=metric == "euclidean")
    else:
        maker = Direct(metric, points.shape[1])
    maker.plain = metric
    return maker
