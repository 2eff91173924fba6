"""The cluster of a new row."""

from functools import partial

import numpy as np

from .._core.distances import join
from .._core.engine.reducers import Block, EachRow
from .._core.engine.sweep import sweep_rows
from .._core.engine.workers import Workers
from .._core.types import Ints, Matrix
from .._core.validation import Clustering, Data
from .._scores.widths import sum_by_group


def nearest_clusters(
    fitted: Data, labels: Ints, clustering: Clustering, X: Matrix, workers: Workers
) -> Ints:
    """Return each row's label: that of its twin, or else of the least mean distance."""
    distances, twins = join(fitted, X)
    predicted, new = labels[twins], np.flatnonzero(twins < 0)
    if len(new):
        codes = sweep_rows(distances, EachRow(partial(_nearest, clustering)), workers, new)
        predicted[new] = clustering.names[codes]
    return predicted


def _nearest(clustering: Clustering, block: Block) -> Ints:
    values = block.values
    if clustering.members is not None:
        values = np.ascontiguousarray(values[:, clustering.members])
    sums = sum_by_group(values, clustering.codes, clustering.n_clusters, clustering.weights.given)
    return (sums / clustering.sizes[:, None]).argmin(axis=0)
