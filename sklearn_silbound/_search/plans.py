"""The searches that `SilhouetteClustering` runs for its settings.

Throughout, `ks` holds the numbers of clusters that the caller allows, or is None for "auto".
"""

import math
from typing import NamedTuple

import numpy as np

from .._core.context import Context
from .._core.threads import single_blas
from .._core.types import Ints
from .limits import allowed_counts, check_memory, least_weight, most_clusters
from .partition import Found
from .rare import find_rare_clusters
from .search import Search

#: The numbers of clusters that "auto" stands for in a fresh search.
_AUTOMATIC_COUNTS = range(2, 11)


class Results(NamedTuple):
    """The result for each number of clusters, and the clusters that were exempt."""

    found: dict[int, Found]
    rare: Ints | None = None


def search_afresh(context: Context, search: Search, ks: list[int] | None) -> Results:
    """Search from fresh starts."""
    data = context.problem.used
    min_size = context.problem.constraints.min_size
    ks = allowed_counts(data, ks or list(_AUTOMATIC_COUNTS), min_size, strict=ks is not None)
    if ks == [1]:
        return Results({1: Found(np.zeros(data.n, np.intp), math.nan, min_size, batches=0)})
    ks = [k for k in ks if k > 1]
    _prepare(context, max(ks), is_fresh=True)
    rare = _exempt(context, search, smallest_cluster=data.weights.total / min(ks))
    return Results(search.fresh(context.distances, ks, rare), rare)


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
    most = most_clusters(problem.used, min_size)
    allowed = [count for count in starts if count <= most and (ks is None or count in ks)]
    if not allowed:
        _check_count_of_start(context, ks)

    rare = _exempt(context, search, given.smallest)
    found: dict[int, Found] = {}
    for count in allowed:
        if found and search.effort.over:
            break
        kept, codes = np.unique(starts[count], return_inverse=True)
        result = search.refine(context.distances, codes, rare)
        if result is not None:
            found[count] = result._replace(labels=kept[result.labels])
    return Results(found, rare)


def _check_count_of_start(context: Context, ks: list[int] | None) -> None:
    """Refuse to keep the start's number of clusters, if the other settings rule that out."""
    problem = context.problem
    k = problem.clustering.n_clusters
    if ks is not None and k not in ks:
        raise ValueError(
            f"init has {k} clusters, which n_clusters does not allow. Refining keeps their number, "
            "except that it may dissolve those under min_cluster_size. Leave n_clusters at 'auto'."
        )
    allowed_counts(problem.used, [k], problem.constraints.min_size, strict=True)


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
