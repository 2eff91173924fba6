"""Bray-Curtis distance, from any maker of cityblock distances."""

import numpy as np

from ..types import Floats, Ints, Matrix
from .blocks import BlockMaker
from .screening import Screen


class BrayCurtis(BlockMaker):
    """The cityblock distance to a row, over that to its negative."""

    zero_diagonal = False
    screen = Screen()

    def __init__(self, cityblock: BlockMaker) -> None:
        self.cityblock = cityblock
        self.cost = 2 * cityblock.cost
        self.block_rows = cityblock.block_rows
        self.tile = cityblock.tile

    def arrange(self, targets: Matrix) -> tuple:
        return self.cityblock.arrange(targets), self.cityblock.arrange(-targets)

    def fill(self, points: Matrix, rows: Ints, targets: tuple, start: int, out: Floats) -> None:
        as_they_are, negated = targets
        sums = np.empty_like(out)
        self.cityblock.fill(points, rows, as_they_are, start, out)
        self.cityblock.fill(points, rows, negated, start, sums)
        with np.errstate(invalid="ignore", divide="ignore"):
            out /= sums
