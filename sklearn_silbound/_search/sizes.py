"""The numbers of rows at which the search changes its method.

Tests lower them, and so send a few points down every path. Read them when they are needed, as
``SIZES.small``.
"""

from dataclasses import dataclass


@dataclass
class Sizes:
    """Each is the most rows for which something is done. Timings set them."""

    #: Every move of one point is scored exactly, and there are many starts.
    tiny: int = 32
    #: All points move at once, on their matrix. Larger data is searched on a sample of this size.
    small: int = 640
    #: The sums of all pairs are made. Larger data is searched on a sample of half of this size.
    medium: int = 5000


SIZES = Sizes()
