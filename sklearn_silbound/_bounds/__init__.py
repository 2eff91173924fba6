"""The quick ceilings, which come from each point's own row of distances.

In a cluster of a given size, a point can do no better than to have its nearest neighbours as mates
and all others in one far cluster. The silhouette that this would give is its *gain* at that size.
Its ceiling is its highest gain over the allowed sizes (H. Sträng and T. Dinh, "An upper bound on
the silhouette evaluation metric for clustering", Pattern Recognition 178:113402, 2026).
doc/proofs.rst proves every step.

=============== ====================================================================================
`gains`         all gains of a point, from its sorted row
`sort_free`     the highest gain alone, without a sort
`buckets`       upper bounds on all gains, without a sort
`points`        the allowed sizes, and the choice among those three
`multipliers`   the ceiling for at most K clusters, from all gains
`ceilings`      the sweep over all rows, and its result
=============== ====================================================================================
"""

from .ceilings import Ceilings, compute_ceilings
from .points import joining_ceilings
