"""Checked data becomes one prepared object that fills blocks of distances."""

from .angular import WithZeroRows, zero_rows
from .blocks import BlockMaker, Distances
from .distinct import Distinct, distinct
from .joining import have_equal_rows, join
from .makers import prepare
from .minkowski import plain_maker
from .points import centre_of
from .precomputed import Stored, stored_matrix
from .scaling import Scale

__all__ = [
    "BlockMaker",
    "Distances",
    "Distinct",
    "Scale",
    "Stored",
    "WithZeroRows",
    "centre_of",
    "distinct",
    "have_equal_rows",
    "join",
    "plain_maker",
    "prepare",
    "stored_matrix",
    "zero_rows",
]
