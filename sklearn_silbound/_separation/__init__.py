"""Which clusters are separated by a gap.

`cloud` turns any input into vectors, and `centres` finds the clusters' centres and neighbours.
`prism` counts the points along one line, and `valley` tests that count: they hold the argument.
`gaps` weighs the lines between two sets of points, of which `contact` finds the shorter ones.
`pairs` and `hidden` decide. `result` and `sentences` state what was found.
"""

from .function import cluster_separation, separate
from .pairs import DISCRETE, SEPARATED, TOO_FEW, TOUCHING
from .result import Separation
