"""The cross-validator for scores that need no held-out data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from .._core.types import Ints
from .._stored import Stored


class WholeData(Stored, BaseCrossValidator):
    """One split, in which both the training and the test rows are all rows.

    A silhouette describes a clustering of the data at hand, so a search should fit and score each
    candidate on all of it.

    See Also
    --------
    SilhouetteScorer : The scorers that it is for.

    Examples
    --------
    >>> from sklearn_silbound import WholeData
    >>> list(WholeData().split([[0], [1], [5]]))
    [(array([0, 1, 2]), array([0, 1, 2]))]
    """

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield the one split.

        Parameters
        ----------
        X : array-like or sparse matrix
            The data.
        y, groups : None
            Ignored.

        Yields
        ------
        train, test : ndarray
            All row numbers.
        """
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        yield np.arange(n_rows), np.arange(n_rows)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the splits.

        Parameters
        ----------
        X, y, groups : None
            Ignored.

        Returns
        -------
        int
            Always 1.
        """
        return 1
