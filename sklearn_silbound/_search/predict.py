"""The cluster and the silhouette of a new row.

A row that equals a training row, its twin, is taken for that row. Any other row joins the cluster
at the least mean distance, which is where its own silhouette is highest.
"""

from functools import partial

import numpy as np

from .._core.context import Context
from .._core.distances import join
from .._core.engine.sweep import Block, Reducer, sweep_rows
from .._core.types import Floats, Ints, Matrix
from .._core.validation import Clustering, check_labels
from .._scores.widths import compute_widths, sum_by_group


class FittedClusters:
    """The training rows of a `context` with their `labels`, against which new rows are measured."""

    def __init__(self, context: Context, labels: Ints) -> None:
        self.context = context
        self.data = context.problem.used
        with_weight = context.problem.members
        #: The labels of the rows that have weight. Only those can be twins.
        self.labels = labels if with_weight is None else labels[with_weight]
        self.clustering = check_labels(self.labels, self.data.weights)

    def nearest(self, X: Matrix) -> Ints:
        """Return each row's label."""
        distances, twins = join(self.data, X)
        labels = self.labels[twins]
        new = np.flatnonzero(twins < 0)
        if len(new):
            reducer = Reducer(partial(_nearest_clusters, self.clustering))
            codes = sweep_rows(distances, reducer, self.context.workers, new)
            labels[new] = self.clustering.names[codes]
        return labels

    def silhouettes(self, X: Matrix) -> Floats:
        """Return each row's silhouette under the label that `nearest` gives it."""
        distances, twins = join(self.data, X)
        if self.clustering.n_clusters == 1:
            return np.full(len(twins), np.nan)
        widths = np.zeros(len(twins))
        new = np.flatnonzero(twins < 0)
        if len(new):
            reducer = Reducer(partial(_new_widths, self.clustering))
            widths[new] = sweep_rows(distances, reducer, self.context.workers, new)
        known = np.flatnonzero((twins >= 0) & (self.labels[twins] >= 0))
        if len(known):
            widths[known] = self._training_widths(twins[known])
        return widths

    def _training_widths(self, rows: Ints) -> Floats:
        """Return the silhouettes of training rows that are not noise."""
        members = self.clustering.members
        distances = self.context.distances
        if members is not None:
            distances = distances.take(members)
            rows = np.searchsorted(members, rows)
        wanted, positions = np.unique(rows, return_inverse=True)
        # All points at once take faster ways than some do.
        some = wanted if len(wanted) < distances.n else None
        widths = compute_widths(distances, self.clustering, self.context.workers, some)
        return widths.width[positions]


def _means(clustering: Clustering, block: Block) -> Floats:
    """Return the mean distances from a block's rows to the clusters, as means[cluster, row]."""
    values = block.values
    if clustering.members is not None:
        values = np.ascontiguousarray(values[:, clustering.members])
    sums = sum_by_group(values, clustering.codes, clustering.n_clusters, clustering.weights.given)
    return sums / clustering.sizes[:, None]


def _nearest_clusters(clustering: Clustering, block: Block) -> Ints:
    return _means(clustering, block).argmin(axis=0)


def _new_widths(clustering: Clustering, block: Block) -> Floats:
    a, b = np.partition(_means(clustering, block), 1, axis=0)[:2]
    return np.divide(b - a, b, out=np.zeros(len(b)), where=b > 0)
