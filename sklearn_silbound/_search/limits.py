"""The sizes at which the search changes its method, and those that it refuses.

Tests lower the former, and so send a few points down every path. Read them when they are needed, as
``SIZES.small``.
"""

import math
from dataclasses import dataclass

from .._core.context import Context
from .._core.engine.workers import MEBIBYTE
from .._core.text import count_text
from .._core.validation import Constraints, Data, Weights, as_min_size

#: A sample has at least this many points for each cluster.
POINTS_PER_CLUSTER = 3
#: A search holds up to this many tables with a number for each cluster and point: the sums of the
#: best partition, those of a trial and their update, and the climb's copy for undoing.
_TABLES = 4
#: Fresh starts on large data climb only one partition.
_TABLES_IF_LARGE = 2
#: A sample's matrix is held this often while its trees grow.
_SAMPLE_MATRICES = 3
#: So little memory is never refused, whatever `working_memory` says.
_ALWAYS_GRANTED = 16 * MEBIBYTE


@dataclass
class Sizes:
    """Each is the most rows for which something is done. Timings set them."""

    #: Every move of one point is scored exactly, and there are many starts.
    tiny: int = 32
    #: All points move at once, on their matrix. Larger data is searched on a sample of this size.
    small: int = 640
    #: The sums of all pairs are made. Larger data is searched on a sample of half of this size.
    medium: int = 5000


SIZES = Sizes()


def least_weight(min_size: float | None) -> float:
    """Return the weight that a cluster must reach. A minimum of 1 or None stands for no limit."""
    return Constraints(min_size or 1).least_weight


def half_of(size: float, weights: Weights) -> float:
    """Return the minimum size that lets a cluster of this size shrink by half."""
    if weights.relative:
        return as_min_size(float(size) / 2, relative=True)
    return max(round(size) // 2, 1)


def most_clusters(data: Data, min_size: float) -> int:
    """Return the most clusters that have a silhouette and could all reach the minimum size."""
    most = min(data.n, data.weights.n_points - 1)
    least = least_weight(min_size)
    if least:
        most = min(most, int(data.weights.total / least))
    return most


def possible_counts(data: Data, constraints: Constraints) -> range:
    """Return the numbers of clusters whose sizes could all be within the limits."""
    fewest = max(math.ceil(data.weights.total / constraints.most_weight), 1)
    return range(fewest, max(most_clusters(data, constraints.min_size), 1) + 1)


def allowed_counts(data: Data, ks: list[int], constraints: Constraints, strict: bool) -> list[int]:
    """Return those of `ks` that can be met. Refuse if that is none, or not all when `strict`."""
    if constraints.most_weight < max(constraints.least_weight, data.weights.own.max()):
        raise ValueError(
            f"max_cluster_size asks for {constraints.max_size:g}, which is under min_cluster_size "
            "or under the weight of one point."
        )
    possible = possible_counts(data, constraints)
    allowed = sorted(k for k in ks if k in possible)
    if allowed and not (strict and len(allowed) < len(ks)):
        return allowed
    if min(ks) < possible.start:
        raise ValueError(
            f"n_clusters={min(ks)} cannot hold {count_text(data.weights.total)} points with "
            f"max_cluster_size={constraints.max_size:g}. That takes {possible.start:,} clusters."
        )
    raise _too_many(data, max(ks) if allowed else min(ks), constraints.min_size)


def _too_many(data: Data, k: int, min_size: float) -> ValueError:
    weights = data.weights
    most = most_clusters(data, min_size)
    cause = f"n_clusters={k} cannot be met with n_samples={weights.n_points}"
    ways = []
    if most >= 2:
        ways.append(f"n_clusters must be from 2 to {most}")
    if min_size != 1 and weights.relative:
        cause += (
            f" of total weight {count_text(weights.total)} and a min_cluster_size of weight "
            f"{count_text(min_size)}"
        )
        ways.append(f"min_cluster_size must be a share of at most 1/{k}")
    elif min_size != 1:
        cause += f" and min_cluster_size={min_size}"
        ways.append(f"min_cluster_size must be from 1 to {max(weights.total // k, 1)}")
    advice = ", or ".join(ways) or "A silhouette needs 3 samples or more"
    return ValueError(f"{cause}. {advice}.")


def no_way(min_size: float | None, max_size: float | None) -> ValueError:
    """Explain why a search has no result, though its limits add up."""
    size = "the automatic min_cluster_size"
    if min_size is not None:
        size = f"min_cluster_size={min_size:g}"
    way = "lower min_cluster_size or n_clusters"
    if max_size is not None:
        size += f" and max_cluster_size={max_size:g}"
        way = "widen these limits"
    return ValueError(
        f"No clustering was found that meets {size}. A row's weight cannot be split between "
        f"clusters, so {way}."
    )


def bytes_of_sums(n: int, n_clusters: int) -> int:
    """Return the memory that a search of n points needs for this many clusters."""
    return 8 * _TABLES * n_clusters * n


def _bytes_needed(n: int, n_clusters: int, is_fresh: bool) -> int:
    if not is_fresh:
        return bytes_of_sums(n, n_clusters)
    of_sample = 8 * _SAMPLE_MATRICES * min(POINTS_PER_CLUSTER * n_clusters, n) ** 2
    of_large = 8 * _TABLES_IF_LARGE * n_clusters * n
    return max(of_sample, bytes_of_sums(min(n, SIZES.medium), n_clusters), of_large)


def fits_memory(context: Context, n_clusters: int, is_fresh: bool) -> bool:
    """Tell whether a search's sums and its sample fit into `working_memory`."""
    needed = _bytes_needed(context.problem.used.n, n_clusters, is_fresh)
    return needed <= max(context.workers.memory, _ALWAYS_GRANTED)


def check_memory(context: Context, n_clusters: int, is_fresh: bool) -> None:
    """Refuse a search that does not fit into `working_memory`."""
    if not fits_memory(context, n_clusters, is_fresh):
        n = context.problem.used.n
        needed = _bytes_needed(n, n_clusters, is_fresh)
        mebibytes = math.ceil(needed / MEBIBYTE)
        raise ValueError(
            f"A search for {n_clusters:,} clusters of {n:,} rows needs {mebibytes:,} MiB, but "
            f"scikit-learn's working_memory is {context.workers.memory / MEBIBYTE:g}. Ask for "
            "fewer clusters, fit on a sample and predict the rest, or allow the memory with "
            f"sklearn.config_context(working_memory={mebibytes})."
        )
