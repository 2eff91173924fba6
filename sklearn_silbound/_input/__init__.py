"""The one input layer: every entry point checks its data, labels and constraints here."""

from .constraints import Constraints, check_choice, check_constraints, check_count
from .data import Data, as_matrix, check_data, check_new_rows, takes_sparse
from .labels import Clustering, UnscorableError, check_labels
from .matrix import ROUNDING, DiagonalError, count_points, describe, diagonal_of, is_rounding
from .metrics import check_metric

__all__ = [
    "ROUNDING",
    "Clustering",
    "Constraints",
    "Data",
    "DiagonalError",
    "UnscorableError",
    "as_matrix",
    "check_choice",
    "check_constraints",
    "check_count",
    "check_data",
    "check_labels",
    "check_metric",
    "check_new_rows",
    "count_points",
    "describe",
    "diagonal_of",
    "is_rounding",
    "takes_sparse",
]
