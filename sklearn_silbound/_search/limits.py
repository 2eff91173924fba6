"""The numbers of clusters that a data set and a minimum size allow."""

from .._core.validation import Constraints, Data


def allowed_counts(data: Data, ks: list[int], min_size: float, strict: bool) -> list[int]:
    """Return those of `ks` that can be met. Refuse if that is none, or not all when `strict`."""
    rows = data.weights.n_points
    most, least = min(data.n, int(rows) - 1), Constraints(min_size).least_weight
    if least:
        most = min(most, int(data.weights.total / least))
    allowed = sorted(k for k in ks if k <= max(most, 1))
    if not allowed or (strict and len(allowed) < len(ks)):
        k, ways = max(ks) if allowed else min(ks), []
        if most >= 2:
            ways.append(f"n_clusters must be from 2 to {most}")
        if least:
            largest = (
                data.weights.total // k
                if isinstance(data.weights.total, int)
                else data.weights.total / k
            )
            ways.append(f"min_cluster_size must be from 1 to {max(largest, 1):g}")
        raise ValueError(
            f"n_clusters={k} cannot be met with n_samples={data.weights.total:g}"
            + (f" and min_cluster_size={min_size:g}. " if least else ". ")
            + (", or ".join(ways) or "A silhouette needs 3 samples or more")
            + "."
        )
    return allowed


def no_way(min_size: float | None) -> ValueError:
    """Explain why a search has no result, though its limits add up."""
    size = (
        "the automatic min_cluster_size" if min_size is None else f"min_cluster_size={min_size:g}"
    )
    return ValueError(
        f"No clustering was found that meets {size}. A row's weight cannot be split between "
        "clusters, so lower min_cluster_size or n_clusters."
    )
