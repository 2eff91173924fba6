"""The one input layer: every entry point makes its `Problem` here.

`problem.check_problem` is the door. It reads X (`containers`, with `table` for mixed tables and
`objects` for a callable's), the weights, the labels and the limits on clusters, and then asks what
the metric needs of the features. Nothing later checks an input again, apart from the entries of
given distances, which are screened block by block.
"""

from .constraints import (
    Constraints,
    as_min_size,
    check_constraints,
    check_min_size,
    check_n_clusters,
)
from .containers import as_matrix
from .data import Data, read_data
from .features import check_features
from .frames import column_names, refuse_container, row_names, take_rows
from .labels import Clustering, UnscorableError, check_labels, is_noise, members_by_cluster
from .matrix import DiagonalError, count_points, describe, judge_entries, refuse_non_finite
from .metrics import check_metric, spec_of
from .objects import read_later_objects
from .parameters import (
    check_amount,
    check_choice,
    check_count,
    is_auto,
    seed_of,
)
from .problem import Problem, check_problem, name_of_metric
from .table import readings_of
from .weights import Weights, check_weights
