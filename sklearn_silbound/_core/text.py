"""The phrases and tables that printed results share.

Sizes are ints where they count points, and floats where they are relative weights. Each phrase
words them accordingly.
"""

import html
import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

#: A cluster under this share of the mean size is only a few points cut off.
_TINY = 0.1
#: More sizes than this are given as a range.
_MOST_LISTED = 6
#: Of more labels than this, only the first few are named.
_MOST_NAMED = 8
_WEIGHT_DIGITS = 4
_METRICS = {
    "euclidean": "Euclidean distance",
    "sqeuclidean": "squared Euclidean distance",
    "gower": "Gower distance",
    "precomputed": "precomputed distances",
    None: "metric not recorded",
}


def are_relative(sizes: Sequence[float]) -> bool:
    """Tell whether the sizes of clusters are relative weights, and not counts."""
    return any(isinstance(size, float) for size in sizes)


def count_text(size: float) -> str:
    """Spell a count or a weight."""
    if size == round(size) or size >= 1000:
        return f"{size:,.0f}"
    return f"{size:.{_WEIGHT_DIGITS}g}"


def points_text(size: float) -> str:
    """Spell a size with its unit, as in "12 points" or "weight 0.35"."""
    if are_relative([size]):
        return f"weight {count_text(size)}"
    return "1 point" if size == 1 else f"{count_text(size)} points"


def share_text(share: float, sizes: Sequence[float]) -> str:
    """Spell a share of the data that these clusters part, as in "4.5% of the points"."""
    return f"{share:.1%} of the {'weight' if are_relative(sizes) else 'points'}"


def ceiling_text(value: float) -> str:
    """Spell a ceiling or an "at most" to three decimals, rounded up so that it stays true."""
    if not math.isfinite(value):
        return figure_text(value)
    # The inner rounding keeps the last bit of a float from turning 0.25 into 0.251.
    return f"{math.ceil(round(value * 1000, 9)) / 1000:.3f}"


def figure_text(value: Any) -> str:
    """Spell a cell of a table on one line."""
    if isinstance(value, float):
        return "NaN" if math.isnan(value) else f"{value:.3f}"
    return " ".join(str(value).split())


def list_text(items: Sequence[str], last: str = "and") -> str:
    """Join items as in "a, b and c"."""
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} {last} {items[-1]}"


def space_text(metric: str | None, space: str | None = None) -> str:
    """Name where distances were measured, as in "cosine distance after PCA (2 columns)"."""
    distance = _METRICS.get(metric, f"{metric} distance")
    return distance if space is None else f"{distance} after {space}"


def sizes_text(sizes: Sequence[float], separator: str | None = None) -> str:
    """List a few sizes, from the largest down, or give the range of many."""
    ordered = [count_text(size) for size in sorted(sizes, reverse=True)]
    if len(ordered) > _MOST_LISTED:
        smallest, largest = ordered[-1], ordered[0]
        return smallest if smallest == largest else f"{smallest} to {largest}"
    if separator is None:
        return list_text(ordered)
    return separator.join(ordered)


def rows_text(sizes: Sequence[float], n_rows: int | None) -> str:
    """Say that weights counted the rows, as in " (1,000 points in 178 rows)", or say nothing."""
    if n_rows is None or are_relative(sizes) or n_rows == sum(sizes):
        return ""
    return f" ({points_text(sum(sizes))} in {n_rows:,} rows)"


def clusters_text(sizes: Sequence[float], n_rows: int | None = None) -> str:
    """Describe a clustering by its sizes. `n_rows` is the number of rows that it clusters."""
    clusters = "1 cluster" if len(sizes) == 1 else f"{len(sizes):,} clusters"
    if are_relative(sizes):
        return f"{clusters} of weight {sizes_text(sizes)}"
    return f"{clusters} of {sizes_text(sizes)} points{rows_text(sizes, n_rows)}"


def limit_to_print(weight: float, rounding: str) -> float:
    """Round a limit on sizes to the digits that are printed, towards what a ceiling covers."""
    # The inner rounding drops the last bits of a float, which the limits' own slack covers.
    digits = max(_WEIGHT_DIGITS, len(f"{weight:.0f}"))
    return float(Context(digits, rounding).create_decimal(f"{weight:.13g}"))


def family_text(
    n_clusters: Sequence[int] | str | None,
    min_size: float,
    sizes: Sequence[float] = (),
    max_size: float | None = None,
) -> str:
    """Name the clusterings that a ceiling covers, as in "2 to 5 clusters of 9 points or more".

    `sizes` are those of any clustering of the data. They tell whether its weights are relative.
    """
    if n_clusters is None:
        counts = "any number of"
    elif isinstance(n_clusters, str):
        counts = n_clusters
    elif len(n_clusters) > 2 and n_clusters[-1] - n_clusters[0] == len(n_clusters) - 1:
        counts = f"{n_clusters[0]} to {n_clusters[-1]}"
    else:
        counts = list_text([str(count) for count in n_clusters], "or")
    least, most = min_size, max_size
    if are_relative(sizes):
        least = limit_to_print(min_size, ROUND_CEILING)
        most = max_size and limit_to_print(max_size, ROUND_FLOOR)
    if most is None:
        limits = "" if min_size == 1 else f" of {points_text(least)} or more"
    elif min_size == 1:
        limits = f" of {points_text(most)} or less"
    elif are_relative(sizes):
        limits = f" of {points_text(least)} to {count_text(most)}"
    else:
        limits = f" of {count_text(least)} to {points_text(most)}"
    return f"{counts} clusters{limits}"


def tiny_sizes(sizes: Sequence[float]) -> list[float]:
    """Return the sizes of the clusters that are under a tenth of the mean size."""
    total = sum(sizes)
    return [size for size in sizes if size * len(sizes) < _TINY * total]


def cuts_off_outliers(sizes: Sequence[float]) -> bool:
    """Tell whether all clusters but one are tiny. That gives a high ASW in almost any data."""
    return len(tiny_sizes(sizes)) == len(sizes) - 1


def outlier_text(sizes: Sequence[float]) -> str | None:
    """Say what is wrong with a clustering that has tiny clusters."""
    tiny = tiny_sizes(sizes)
    if not tiny:
        return None
    if cuts_off_outliers(sizes):
        return f"only cuts off {points_text(sum(tiny))}"
    return f"has a cluster of only {points_text(min(tiny))}"


def html_table(rows: Sequence[Sequence[str]], headed: bool = True) -> str:
    """Lay out rows of text, of which the first holds the headings if `headed`."""
    lines = []
    for position, row in enumerate(rows):
        tag = "th" if headed and position == 0 else "td"
        cells = "".join(html_element(tag, cell) for cell in row)
        lines.append(f"<tr>{cells}</tr>")
    return f"<table>{''.join(lines)}</table>"


def html_element(tag: str, text: str) -> str:
    """Wrap text, which stays text. The classes stop a notebook from reading "$" as mathematics."""
    return f'<{tag} class="tex2jax_ignore mathjax_ignore">{html.escape(text)}</{tag}>'


def label_text(label: Any) -> str:
    """Write a label or a column's name, in quotes if it is text."""
    return repr(str(label)) if isinstance(label, str) else str(label)


def labels_text(noun: str, labels: Sequence[Any]) -> str:
    """Name the first few of some labels after a singular noun, or none, and count the rest."""
    named = [label_text(label) for label in labels]
    if len(labels) > _MOST_NAMED:
        named[_MOST_NAMED - 2 :] = [f"{len(labels) - _MOST_NAMED + 2:,} more"]
    plural = "s" if noun and len(labels) > 1 else ""
    return f"{noun}{plural} {list_text(named)}".lstrip()
