"""What a way of clustering reaches on single clouds that are shaped like the data.

`sample` picks the rows, `imitation` draws clouds after them from the `references`, and `trials`
runs the `procedures` on those. `baseline` sums up their scores, and `yardstick` does all that for
a verdict, in its time.
"""

from .baseline import LEVEL, Baseline

__all__ = ["LEVEL", "Baseline"]
