"""A column's values, smoothed so that their density has one peak.

The density between two neighbours is the inverse of their spacing. So it has one peak if the
spacings fall and then rise, and isotonic regression on either side of a mode gives the likeliest
such spacings. That is Grenander's estimator. Gaps are filled, while skew and tails stay.
"""

import numpy as np
from scipy.optimize import isotonic_regression

from .._core.types import Floats

#: The mode is sought at this many evenly spaced ranks.
_MODES_TRIED = 15
#: This share of the mean spacing is added to each, since ties would have an infinite density.
_LEAST_SPACING = 1e-3


def unimodal(ordered: Floats) -> Floats:
    """Return sorted values with the same ends as these, whose spacings fall and then rise."""
    spacings = np.diff(ordered)
    modes = np.unique(np.linspace(0, len(spacings), _MODES_TRIED).astype(np.intp))
    fits = np.array([_fit_around(mode, spacings) for mode in modes])
    log_likelihoods = -np.log(fits / spacings.mean() + _LEAST_SPACING).sum(axis=1)
    best = fits[log_likelihoods.argmax()]
    smoothed = ordered[0] + np.append(0, best.cumsum())
    return np.minimum(smoothed, ordered[-1])  # The sum may round past the end.


def _fit_around(mode: int, spacings: Floats) -> Floats:
    fit = np.empty_like(spacings)
    if mode > 0:
        fit[:mode] = isotonic_regression(spacings[:mode], increasing=False).x
    if mode < len(spacings):
        fit[mode:] = isotonic_regression(spacings[mode:], increasing=True).x
    return fit
