"""What a way of clustering reaches on single clouds that are shaped like the data.

`subsample` picks the rows, `null_models` simulates clouds after them, and `trials` runs the
clusterer on those. `baseline` sums up their scores.
"""

from .baseline import Baseline
