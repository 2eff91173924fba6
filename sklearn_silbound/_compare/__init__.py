"""Which of many runs is best?"""

from .comparison import Comparison
from .function import compare_clusterings

__all__ = ["Comparison", "compare_clusterings"]
