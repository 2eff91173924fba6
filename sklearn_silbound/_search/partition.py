"""One partition of a space, and its climb to a local optimum.

In a small space all points move at once. In a large one they move in blocks, the most promising
first, so that only one block's distances are held at a time.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._core.clock import Deadline
from .._core.types import Floats, Ints
from .._core.validation import check_labels
from .._scores.widths import ClusterSums, Widths, mean_width
from .limits import SIZES, least_weight
from .minimum import minimum_of, repaired
from .moves import LEAST_GAIN, Movers, Rules, climb
from .space import Space
from .starts import DECIMALS
from .state import State, asw_of, stale_scores

#: In a large space, a round of blocks that raises the ASW by less than this ends the climb.
SETTLED = 2e-5
#: Later batches of a block gain less than the first of the next block.
_BATCHES_PER_BLOCK = 5
#: How many moves are scored one by one when no batch gains: in a small space, and in a block.
#: Estimates are better where one point matters less.
_SINGLES = 12
_SINGLES_PER_BLOCK = 2
#: More batches than any climb makes, yet an integer that a kernel can take.
UNLIMITED = 2**62


class Effort(NamedTuple):
    """When a search must stop, and where it tells of its progress."""

    deadline: Deadline
    #: The most batches of moves for one start.
    most_batches: int = UNLIMITED
    show: Callable[[float], None] = lambda asw: None

    @property
    def over(self) -> bool:
        """Whether the time is up. Ask only where there is work left to skip."""
        return self.deadline.has_passed()


class Partition:
    """Labels with their sums of distances, which `moves` describes."""

    def __init__(
        self, space: Space, labels: Ints, n_clusters: int, sums: Floats | None = None
    ) -> None:
        self.space = space
        self.labels = labels.copy()
        self.n_clusters = n_clusters
        #: The batches of moves that led here.
        self.batches = 0
        #: Whether the sums are new, so that no rounding has built up in them.
        self.is_exact = sums is None
        self.sums = space.sums(labels, n_clusters) if sums is None else sums
        self.sizes = space.sizes(labels, n_clusters)
        self._score_anew()

    def _score_anew(self) -> None:
        self._scores = stale_scores(self._state)
        self.asw = asw_of(self._state, self._scores)

    @property
    def widths(self) -> Widths:
        """The silhouettes, which a climb changes in place."""
        return self._scores.widths

    @property
    def _state(self) -> State:
        return State(self.sums, self.sizes, self.labels, self.space.masses)

    @property
    def means(self) -> Floats:
        """Each point's mean distance to each cluster, as means[cluster, point]."""
        return self.sums / self.sizes[:, None]

    def beats(self, other: Partition | None) -> bool:
        """Tell whether this ASW is higher by more than rounding."""
        return other is None or self.asw > other.asw + 10 * LEAST_GAIN

    def refresh(self) -> None:
        """Make the sums anew, unless they are new."""
        if self.is_exact:
            return
        del self.sums  # Two tables may not fit.
        self.sums = self.space.sums(self.labels, self.n_clusters)
        self.sizes = self.space.sizes(self.labels, self.n_clusters)
        self.is_exact = True
        self._score_anew()

    def relabelled(self, labels: Ints) -> Partition:
        """Return the partition with other labels, reusing the sums of clusters that stay whole."""
        space = self.space
        if space.is_small:
            return Partition(space, labels, self.n_clusters)

        sums = np.zeros_like(self.sums)
        is_summed = np.zeros(space.n, bool)
        for cluster in range(self.n_clusters):
            inside = self.labels == cluster
            targets = labels[inside]
            if (targets == targets[0]).all():
                sums[targets[0]] += self.sums[cluster]
                is_summed |= inside

        rest = np.flatnonzero(~is_summed)
        if len(rest) > space.n / 2:  # A sweep of all pairs is then faster.
            return Partition(space, labels, self.n_clusters)
        if len(rest):
            clusters, codes = np.unique(labels[rest], return_inverse=True)
            sums[clusters] += space.sums_to(rest, codes, len(clusters), space.weights[rest])
        return Partition(space, labels, self.n_clusters, sums)

    def climb(
        self, least: float, effort: Effort, most_rounds: float = math.inf, is_quick: bool = False
    ) -> Partition:
        """Move points while that gains, and keep every cluster's weight at `least` or more.

        In a large space, `most_rounds` limits the rounds of blocks, and a climb that `is_quick`
        makes no round over all points.
        """
        minima, free = minimum_of(self.space, self.labels, self.sizes, least)
        if self.space.is_small:
            self._climb_at_once(free, minima, effort)
        else:
            self._climb_in_blocks(free, minima, effort, most_rounds, is_quick)
        return self

    def _climb_at_once(self, free: Ints, minima: Floats, effort: Effort) -> None:
        space = self.space
        is_tiny = space.n <= SIZES.tiny
        n_singles = space.n if is_tiny else _SINGLES
        movers = Movers(free, space.matrix if len(free) == space.n else space.columns(free))
        broke_off = True
        while broke_off and self.batches < effort.most_batches and not effort.over:
            rules = Rules(
                minima, space.most, effort.most_batches - self.batches, n_singles, is_tiny
            )
            _, broke_off = self._move(movers, rules)

    def _climb_in_blocks(
        self, free: Ints, minima: Floats, effort: Effort, most_rounds: float, is_quick: bool
    ) -> None:
        # What each point's move would do to the others, per unit of weight, when last estimated.
        effects = np.zeros(self.space.n)
        # Quick rounds go on until they gain little. A thorough round then looks for what is left.
        is_thorough = False
        rounds = 0
        while rounds < most_rounds:
            rounds += 1
            before = self.asw
            if not self._visit_blocks(free, effects, is_thorough, minima, effort):
                return
            has_settled = self.asw - before < SETTLED
            if has_settled and (is_thorough or is_quick):
                return
            is_thorough = has_settled

    def _visit_blocks(
        self, free: Ints, effects: Floats, is_thorough: bool, minima: Floats, effort: Effort
    ) -> bool:
        """Make one round, and return whether the effort allows another.

        A thorough round visits all `free` points. A quick one ends at a block that gains nothing.
        """
        space = self.space
        waiting = free
        while len(waiting):
            batches = min(effort.most_batches - self.batches, _BATCHES_PER_BLOCK)
            if batches <= 0 or effort.over:
                return False

            # A move turns the point's own silhouette s into about -s. Its effect on the others
            # changes slowly, so the last estimate of that still tells whom to look at first.
            priority = (effects - 2 * self.widths.width)[waiting].round(DECIMALS)
            waiting = waiting[np.argsort(-priority, kind="stable")]
            block, waiting = self._next_block(waiting, minima)

            before = self.asw
            rules = Rules(minima, space.most, batches, _SINGLES_PER_BLOCK, every_target=False)
            promises, _ = self._move(Movers(block, space.columns(block)), rules)
            effects[block] = promises / space.weights[block] + 2 * self.widths.width[block]
            effort.show(self.asw)
            if self.asw <= before and not is_thorough:
                break
        return True

    def _next_block(self, waiting: Ints, minima: Floats) -> tuple[Ints, Ints]:
        """Split the first block off some points in order. Return it, and the points that remain."""
        size = self.space.block_size
        # A point leaves a cluster at its minimum only by a swap, with a partner in the same block.
        # So such points get at most half of the block, as long as there are others.
        room = (self.sizes - minima)[self.labels[waiting]]
        needs_partner = room < self.space.weights[waiting]
        is_put_off = needs_partner & (np.cumsum(needs_partner) > size // 2)
        waiting = np.concatenate([waiting[~is_put_off], waiting[is_put_off]])
        return waiting[:size], waiting[size:]

    def _move(self, movers: Movers, rules: Rules) -> tuple[Floats, bool]:
        """Run the kernel. Return the movers' estimated gains, and whether it broke off early."""
        old_labels = self.labels.copy()
        old_asw = self.asw
        batches, lost_digits, promises = climb(movers, self._state, self._scores, rules)
        # Even a climb that gained nothing leaves stale scores, from the batches that it undid.
        asw = asw_of(self._state, self._scores)
        if batches:
            self.batches += batches
            self.is_exact = False
            self.asw = asw
        if not lost_digits:
            return promises, False

        self.refresh()
        if self.asw > old_asw:
            return promises, True
        # The gain was rounding, and would be found again.
        self.labels = old_labels
        self.batches -= batches
        self.is_exact = False
        self.refresh()
        return promises, False


def within_limits(partition: Partition, least: float) -> Partition | None:
    """Return the partition, repaired if its sizes break a limit, or None if that fails."""
    sizes = partition.sizes
    minima, _ = minimum_of(partition.space, partition.labels, sizes, least)
    if (minima <= sizes).all() and sizes.max() <= partition.space.most:
        return partition
    labels = repaired(partition.space, partition.labels, partition.means, least)
    if labels is None:
        return None
    return partition.relabelled(labels)


class Found(NamedTuple):
    """The best clustering that was found for one number of clusters."""

    labels: Ints
    asw: float
    min_size: float
    #: The batches of moves that led to it.
    batches: int

    @classmethod
    def of(cls, partition: Partition, min_size: float) -> Found:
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

    def beats(self, other: Found | None) -> bool:
        """Tell whether this ASW is higher by more than rounding."""
        return other is None or self.asw > other.asw + 10**-DECIMALS

    def for_rows(self, points: Ints) -> Found:
        """Return the result for rows, each of which is one of the points that were searched."""
        return self._replace(labels=self.labels[points])


def best_count(found: dict[int, Found]) -> int:
    """Return the number of clusters with the highest ASW, and the lowest such number in a tie."""
    return max(sorted(found), key=lambda k: round(found[k].asw, DECIMALS))
