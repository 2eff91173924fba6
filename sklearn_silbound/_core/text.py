"""The phrases and tables that printed results share."""

import html
import math
from collections.abc import Sequence
from typing import Any

#: A cluster under this share of the mean size is only a few points cut off.
_TINY = 0.1
_MOST_LISTED = 6
_METRICS = {
    "euclidean": "Euclidean distance",
    "sqeuclidean": "squared Euclidean distance",
    "gower": "Gower distance",
    "precomputed": "precomputed distances",
    None: "metric not recorded",
}


def count_text(size: float) -> str:
    """Spell a size, which may be a fractional weight."""
    return f"{size:,.0f}" if size == round(size) or size >= 1000 else f"{size:.4g}"


def points_text(size: float) -> str:
    return "1 point" if size == 1 else f"{count_text(size)} points"


def list_text(items: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def metric_text(metric: str | None) -> str:
    return _METRICS.get(metric, f"{metric} distance")


def sizes_text(sizes: Sequence[float], separator: str | None = None) -> str:
    """List a few sizes, from the largest down, or give the range of many."""
    ordered = [count_text(size) for size in sorted(sizes, reverse=True)]
    if len(ordered) > _MOST_LISTED:
        return " to ".join(dict.fromkeys([ordered[-1], ordered[0]]))
    return separator.join(ordered) if separator else list_text(ordered)


def clusters_text(sizes: Sequence[float]) -> str:
    return f"{len(sizes)} clusters of {sizes_text(sizes)} points"


def family_text(n_clusters: Sequence[int] | str | None, min_size: float) -> str:
    """Name the clusterings that a ceiling covers, as in "2 to 5 clusters of 9 points or more"."""
    if n_clusters is None or isinstance(n_clusters, str):
        counts = n_clusters or "any number of"
    elif len(n_clusters) > 2 and n_clusters[-1] - n_clusters[0] == len(n_clusters) - 1:
        counts = f"{n_clusters[0]} to {n_clusters[-1]}"
    else:
        counts = list_text([str(count) for count in n_clusters], "or")
    sizes = "" if min_size == 1 else f" of {count_text(min_size)} points or more"
    return f"{counts} clusters{sizes}"


def tiny_sizes(sizes: Sequence[float]) -> list[float]:
    """Return the sizes of the clusters that are under a tenth of the mean size."""
    return [size for size in sizes if size * len(sizes) < _TINY * sum(sizes)]


def outlier_text(sizes: Sequence[float]) -> str | None:
    """Say what is wrong with a clustering that has tiny clusters."""
    if not (tiny := tiny_sizes(sizes)):
        return None
    if len(tiny) == len(sizes) - 1:
        return f"only cuts off {points_text(sum(tiny))}"
    return f"has a cluster of only {points_text(min(tiny))}"


def figure_text(value: Any) -> str:
    if isinstance(value, float):
        return "NaN" if math.isnan(value) else f"{value:.3f}"
    return " ".join(str(value).split())


def html_table(rows: Sequence[Sequence[str]], headed: bool = True) -> str:
    lines = [
        "".join(html_element("th" if headed and row is rows[0] else "td", cell) for cell in row)
        for row in rows
    ]
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def html_element(tag: str, text: str) -> str:
    """Wrap text, which stays text. The classes stop a notebook from reading "$" as mathematics."""
    return f'<{tag} class="tex2jax_ignore mathjax_ignore">{html.escape(text)}</{tag}>'
