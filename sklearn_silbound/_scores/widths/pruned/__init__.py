"""Exact Euclidean silhouettes from a part of the pairs.

A point needs its mean distance only to its own cluster and to the nearest other one. A few moments
of each cluster bound the mean distance to it from both sides, without any pair. A cluster whose
lower bound is above another's upper bound cannot be the nearest. The clusters that are left, most
often one or two, are the point's *candidates*, and only the pairs with them are computed.

`moments` measures the clusters, `plan` applies the bounds and estimates whether that
pays, and `pairs` computes what is left. doc/proofs.rst proves the bounds, with their rounding.
"""

from .pairs import pruned_widths
from .plan import plan_pruning
