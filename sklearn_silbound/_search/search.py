"""The ways into the search: from fresh starts, or from given labels.

Equal rows move as one point with their total weight. The result then depends neither on the order
of the rows nor on whether copies came as rows or as weights.

Throughout, `ks` holds the numbers of clusters that the caller allows, or is None for "auto".
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core.context import Context
from .._core.distances import Distances, distinct
from .._core.engine.workers import Workers
from .._core.threads import single_blas
from .._core.types import Floats, Ints
from .._core.validation import Weights
from .fresh import FreshSearch
from .limits import (
    SIZES,
    allowed_counts,
    bytes_of_sums,
    check_memory,
    half_of,
    least_weight,
    possible_counts,
)
from .minimum import dissolved
from .partition import Effort, Found, Partition, within_limits
from .regroup import regrouped
from .sample import are_mostly_rare, find_rare_clusters
from .space import Space
from .starts import lowest_rows

#: The numbers of clusters that "auto" stands for in a fresh search.
_AUTOMATIC_COUNTS = range(2, 11)


@dataclass(frozen=True)
class Search:
    """The settings of a search. All labels that it takes and gives are codes from 0 on."""

    #: The least weight of a cluster, where 1 stands for no limit. None takes it from the start.
    min_size: float | None
    seed: int
    effort: Effort
    workers: Workers
    #: The number of fresh starts. None suits it to the data.
    n_init: int | None = None
    #: The weight that no cluster may pass.
    most: float = math.inf

    @single_blas()
    def fresh(
        self, distances: Distances, ks: list[int], rare: Ints | None = None
    ) -> dict[int, Found]:
        """Search for each number of clusters in `ks` that the time and the minimum size allow.

        `rare` comes from `find_rare_clusters`. Those clusters are exempt from the minimum size.
        """
        merged = distinct(distances)
        n_distinct = merged.distances.n
        possible = [k for k in ks if k <= n_distinct]
        found = self._fresh(merged.distances, possible, _of_rows(rare, merged.rows))
        found = {k: one.for_rows(merged.inverse) for k, one in found.items()}

        # Parting equal rows may be the only way to a result, and among a few rows it may gain.
        again = [k for k in ks if k not in found or distances.n <= SIZES.tiny]
        if n_distinct == distances.n or not again or (found and self.effort.over):
            return found
        for k, parted in self._fresh(distances, again, rare).items():
            if parted.beats(found.get(k)):
                found[k] = parted
        return found

    @single_blas()
    def refine(self, distances: Distances, labels: Ints, rare: Ints | None = None) -> Found | None:
        """Climb from given labels. Return None if the limits on sizes cannot be met."""
        merged = distinct(distances, labels)
        found = self._refine(merged.distances, labels[merged.rows], _of_rows(rare, merged.rows))
        if found is None:  # Parting equal rows may be the only way.
            return self._refine(distances, labels, rare)
        return found.for_rows(merged.inverse)

    @single_blas()
    def completed(self, distances: Distances, codes: Ints) -> Ints:
        """Give the points with code -1 their nearest cluster."""
        if codes.min() >= 0:
            return codes
        means = self._rough_means(Space.unstored(distances, self.workers), codes)
        return np.where(codes < 0, lowest_rows(means), codes)

    @single_blas()
    def without_light_clusters(self, distances: Distances, labels: Ints, fewest: int) -> Ints:
        """Dissolve clusters under the minimum size while over `fewest` remain. Some codes go."""
        space = Space.unstored(distances, self.workers)
        means = self._rough_means(space, labels)
        return dissolved(labels, means, space.weights, least_weight(self.min_size), fewest)

    def _rough_means(self, space: Space, codes: Ints) -> Floats:
        """Estimate the mean distances to each cluster from a few members, in time linear in n."""
        k = int(codes.max()) + 1
        few = space.few_of_each(codes, SIZES.small // k + 1, np.random.default_rng(self.seed))
        return space.means(few, codes[few], k)

    def _fresh(self, distances: Distances, ks: list[int], rare: Ints | None) -> dict[int, Found]:
        if not ks:
            return {}
        space = Space.unstored(distances, self.workers, rare, self.most)
        if space.n <= SIZES.medium:  # In larger data, most pairs are never needed.
            space = _with_matrix(space, max(ks))
        settings = self.min_size, self.seed, self.effort, self.n_init
        return FreshSearch(space, distances.weights, *settings).run(ks)

    def _refine(self, distances: Distances, labels: Ints, rare: Ints | None) -> Found | None:
        sizes = distances.weights.by_group(labels)
        smallest = sizes.min()
        min_size = self.min_size or half_of(smallest, distances.weights)
        least = least_weight(min_size)
        is_allowed = smallest >= least and sizes.max() <= self.most
        k = int(labels.max()) + 1
        space = Space.unstored(distances, self.workers, rare, self.most)
        start = Partition(_with_matrix(space, k), labels, k)
        given = Found.of(start, min_size)
        best = start if is_allowed else within_limits(start, least)
        if best is None:
            return None
        best.climb(least, self.effort)
        # To merge two clusters and split them again is to start afresh.
        if k > 2:
            best = regrouped(best, least, self.effort, np.random.default_rng(self.seed))
        found = Found.of(best, min_size)
        return given if is_allowed and found.asw <= given.asw else found


def _with_matrix(space: Space, most_clusters: int) -> Space:
    """Return the space with its matrix, if that fits beside the sums."""
    return space.with_matrix(space.n <= SIZES.small, bytes_of_sums(space.n, most_clusters))


def _of_rows(rare: Ints | None, rows: Ints) -> Ints | None:
    return None if rare is None else rare[rows]


class Results(NamedTuple):
    """The result for each number of clusters, and the clusters that were exempt."""

    found: dict[int, Found]
    rare: Ints | None = None


def search_afresh(context: Context, search: Search, ks: list[int] | None) -> Results:
    """Search from fresh starts."""
    data = context.problem.used
    min_size = context.problem.constraints.min_size
    ks = allowed_counts(
        data, ks or list(_AUTOMATIC_COUNTS), context.problem.constraints, strict=ks is not None
    )
    if ks == [1]:
        return Results({1: Found(np.zeros(data.n, np.intp), math.nan, min_size, batches=0)})
    ks = [k for k in ks if k > 1]
    _prepare(context, max(ks), is_fresh=True)
    rare = _exempt(context, search, smallest_cluster=data.weights.total / min(ks))

    def again(k: int, rare: Ints) -> Found | None:
        return search.fresh(context.distances, [k], rare).get(k)

    return _without_padding(search.fresh(context.distances, ks, rare), rare, data.weights, again)


def refine_given(context: Context, search: Search, ks: list[int] | None) -> Results:
    """Climb from the context's clustering. The results keep its codes.

    Clusters under the minimum size are filled up. If `ks` allows fewer, they are also dissolved.
    """
    problem = context.problem
    given = problem.clustering.check_scorable()
    min_size = problem.constraints.min_size
    k = given.n_clusters
    fewer = [count for count in ks or range(k) if 2 <= count < k]
    may_dissolve = bool(fewer) and given.smallest < least_weight(min_size)
    if not may_dissolve:
        _check_count_of_start(context, ks)
    _prepare(context, k, is_fresh=False)

    starts = {}
    if may_dissolve:
        codes = search.without_light_clusters(context.distances, given.codes, min(fewer))
        starts[len(np.unique(codes))] = codes
    starts[k] = given.codes
    counts = possible_counts(problem.used, problem.constraints)
    allowed = [count for count in starts if count in counts and (ks is None or count in ks)]
    if not allowed:
        _check_count_of_start(context, ks)

    rare = _exempt(context, search, given.smallest)

    def refine(count: int, rare: Ints | None) -> Found | None:
        kept, codes = np.unique(starts[count], return_inverse=True)
        result = search.refine(context.distances, codes, rare)
        return result and result._replace(labels=kept[result.labels])

    found: dict[int, Found] = {}
    for count in allowed:
        if not (found and search.effort.over) and (result := refine(count, rare)):
            found[count] = result
    return _without_padding(found, rare, problem.used.weights, refine)


def _without_padding(
    found: dict[int, Found],
    rare: Ints | None,
    weights: Weights,
    again: Callable[[int, Ints], Found | None],
) -> Results:
    """Search `again` where a cluster is under the minimum, but is mostly not a rare one.

    The rare cluster in it then only served to cut off outliers, and loses its exemption.
    """
    checked = {}
    result: Found | None
    for k, result in found.items():
        exempt = rare
        while result and exempt is not None:
            is_short = weights.by_group(result.labels) < result.least
            is_padded = (is_short & ~are_mostly_rare(result.labels, exempt, weights))[result.labels]
            if not (exempt[is_padded] >= 0).any():
                break
            exempt = np.where(np.isin(exempt, exempt[is_padded]), -1, exempt)
            result = again(k, exempt)
        if result:
            checked[k] = result
    return Results(checked, rare)


def _check_count_of_start(context: Context, ks: list[int] | None) -> None:
    """Refuse to keep the start's number of clusters, if the other settings rule that out."""
    problem = context.problem
    k = problem.clustering.n_clusters
    if ks is not None and k not in ks:
        raise ValueError(
            f"init has {k} clusters, which n_clusters does not allow. Refining keeps their number, "
            "except that it may dissolve those under min_cluster_size. Leave n_clusters at 'auto'."
        )
    allowed_counts(problem.used, [k], problem.constraints, strict=True)


def _prepare(context: Context, most_clusters: int, is_fresh: bool) -> None:
    """Refuse what would break a limit, and then call a user's function once for each pair."""
    check_memory(context, most_clusters, is_fresh)
    context.keep_slow_distances()


def _exempt(context: Context, search: Search, smallest_cluster: float) -> Ints | None:
    """Find the rare clusters that an automatic minimum of half of this weight could hurt."""
    if search.min_size is not None:
        return None
    with single_blas():
        return find_rare_clusters(context, smallest_cluster / 2)
