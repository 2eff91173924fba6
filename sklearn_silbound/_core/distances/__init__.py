"""Checked data becomes one prepared object that fills blocks of distances.

`prepare` copies the points into the form and the scale that suit their metric, and picks a
`BlockMaker` for them. The resulting `Distances` is all that the rest of the package knows of a
metric. Start with `blocks`, which defines both, and `preparing`, which names each metric's module.
"""

from .angular import WithZeroRows, zero_rows
from .blocks import BlockMaker, Distances
from .distinct import Distinct, distinct
from .named import plain_maker
from .points import Scale, centre_of
from .precomputed import MatrixReader
from .preparing import have_equal_rows, join, prepare, stacked
