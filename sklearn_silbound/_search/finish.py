"""Finishing a sample's result on large data, without the sums of all pairs.

A climb needs each point's sum of distances to every cluster, but only two of them decide its
silhouette. One exact score gives those two, and can skip most pairs. The sample's estimates serve
for the farther clusters. Moves update all sums exactly, and a second score checks the result.
"""

import numpy as np

from .._core.types import Floats
from .._core.validation import Clustering
from .._scores.widths import Widths, mean_width
from .effort import Effort
from .found import Found
from .partition import SETTLED, Partition
from .sample import Sample

#: An estimated mean is kept this much above the neighbour's, which is known to be the least.
_BEYOND_NEIGHBOR = 1 + 1e-6


def finished(sample: Sample, start: Found, effort: Effort) -> Found | None:
    """Extend a result to the whole and climb. Return None if the minimum size cannot be met."""
    space = sample.whole
    means = sample.means(start.labels)
    labels = sample.extended(start.labels, means, start.least)
    if labels is None:
        return None
    clustering, widths = space.score(labels)
    extended = Found(labels, mean_width(widths.width, clustering), start.min_size, batches=0)
    effort.show(extended.asw)
    if not effort.allows(space.seconds_per_pass):
        return extended

    _turn_into_sums(means, clustering, widths, space.masses.copy_sums)
    partition = Partition(space, labels, start.n_clusters, sums=means)
    partition.climb(start.least, effort, is_quick=True)
    if partition.asw < extended.asw + SETTLED:  # That is not worth a second score.
        return extended
    climbed = Found.of(partition, start.min_size)
    return climbed if climbed.beats(extended) else extended


def _turn_into_sums(
    means: Floats, clustering: Clustering, widths: Widths, copy_sums: Floats
) -> None:
    """Overwrite estimated means with sums that are exact for each point's two clusters."""
    points = np.arange(len(widths.b))
    np.maximum(means, widths.b * _BEYOND_NEIGHBOR, out=means)
    means[widths.neighbor, points] = widths.b
    means *= clustering.sizes[:, None]
    means[clustering.codes, points] = np.maximum(widths.a * clustering.mates() - copy_sums, 0)
