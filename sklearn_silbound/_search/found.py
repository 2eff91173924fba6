"""The result of a search."""

from typing import NamedTuple

from .._core.types import Ints
from .._core.validation import check_labels
from .._scores.widths import ClusterSums, mean_width
from .limits import least_weight
from .partition import Partition
from .ties import DECIMALS


class Found(NamedTuple):
    """The best clustering that was found for one number of clusters."""

    labels: Ints
    asw: float
    min_size: float
    #: The batches of moves that led to it.
    batches: int

    @classmethod
    def of(cls, partition: Partition, min_size: float) -> "Found":
        """Score a partition as every other silhouette is scored, and not from sums that moved."""
        space = partition.space
        # A matrix is read fastest in whole rows, which is how the sums are made.
        if space.is_looked_up or partition.is_exact:
            partition.refresh()
            clustering = check_labels(partition.labels, space.distances.weights)
            sums = ClusterSums(clustering.codes, clustering.sizes)
            sums.add(partition.sums)
            widths = sums.widths(clustering.mates(), space.distances.copy_sums)
        else:
            clustering, widths = space.score(partition.labels)
        asw = mean_width(widths.width, clustering)
        return cls(clustering.labels, asw, min_size, partition.batches)

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def least(self) -> float:
        """The weight that each cluster must reach."""
        return least_weight(self.min_size)

    def beats(self, other: "Found | None") -> bool:
        """Tell whether this ASW is higher by more than rounding."""
        return other is None or self.asw > other.asw + 10**-DECIMALS

    def for_rows(self, points: Ints) -> "Found":
        """Return the result for rows, each of which is one of the points that were searched."""
        return self._replace(labels=self.labels[points])


def best_count(found: dict[int, Found]) -> int:
    """Return the number of clusters with the highest ASW, and the lowest such number in a tie."""
    return max(sorted(found), key=lambda k: round(found[k].asw, DECIMALS))
