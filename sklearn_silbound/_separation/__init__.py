"""Which clusters are separated by a gap. `prism` and `valley` hold the test, and its argument."""

from .function import cluster_separation, separate
from .result import Separation
from .valley import SEPARATED, TOO_FEW, TOUCHING

__all__ = ["SEPARATED", "TOO_FEW", "TOUCHING", "Separation", "cluster_separation", "separate"]
