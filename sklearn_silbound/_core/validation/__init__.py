"""The one input layer: every entry point makes its `Problem` here.

`problem.check_problem` is the door. It reads X (`containers`, with `table` for mixed
tables), the weights, the labels and the limits on clusters, and then asks what
the metric needs of the features. Nothing later checks an input again, apart from the entries of
given distances, which are screened block by block.
"""

from .containers import as_matrix, read_later_objects
from .frames import column_names, declared_order, refuse_container, row_names, take_rows
from .labels import Clustering, UnscorableError, check_labels, is_noise, members_by_cluster
from .matrix import DiagonalError, count_points, describe, judge_entries, refuse_non_finite
from .metrics import check_metric, spec_of
from .parameters import (
    Constraints,
    as_max_size,
    as_min_size,
    check_amount,
    check_choice,
    check_constraints,
    check_count,
    check_max_size,
    check_min_size,
    check_n_clusters,
    is_auto,
    seed_of,
)
from .problem import (
    Data,
    Problem,
    check_features,
    check_members,
    check_problem,
    name_of_metric,
    read_data,
    readable_rows,
)
from .table import readings_of
from .weights import Weights, check_weights
