"""Which of many runs is best?"""

from .comparison import Comparison
from .function import compare_clusterings
