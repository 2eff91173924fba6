"""The one input layer: every entry point checks its data, labels and constraints here."""

from .constraints import Constraints, check_choice, check_constraints, check_count
from .data import Data, as_matrix, check_data
from .features import check_features
from .labels import Clustering, UnscorableError, check_labels
from .matrix import ROUNDING, DiagonalError, count_points, describe, is_rounding, refuse_non_finite
from .metrics import check_metric, spec_of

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
    "check_features",
    "check_labels",
    "check_metric",
    "count_points",
    "describe",
    "is_rounding",
    "refuse_non_finite",
    "spec_of",
]
