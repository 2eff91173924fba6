"""The correlations of normal variables behind columns that have ties or gaps.

A column with few values, such as yes and no, is taken as a step function of a normal variable.
The steps weaken correlations, so the draws need stronger ones than the data shows. Expand two such
functions in Hermite polynomials, with coefficients a and b. By Mehler's formula, normal variables
with the correlation rho then give the columns the correlation

    a[1] b[1] rho + a[2] b[2] rho^2 + a[3] b[3] rho^3 + ...

The first term alone gives a good rho where it is weak, and overshoots where it is strong.
"""

import math

import numpy as np
from numpy.polynomial.hermite_e import hermevander
from scipy.special import factorial, ndtri

from .._core.types import Floats

#: The terms of the series. What they leave of a column's variance is put into one more.
_TERMS = 20
#: Up to this correlation, the first term is enough.
_WEAK = 0.2
#: Finds a correlation to 0.001.
_BISECTIONS = 10


def hermite_coefficients(scores: Floats) -> Floats:
    """Expand a column's scores, of mean 0 and variance 1, as a function of a normal variable."""
    jumps = np.diff(np.sort(scores))
    steps = np.flatnonzero(jumps)
    thresholds = ndtri((steps + 1) / len(scores))
    densities = np.exp(-(thresholds**2) / 2) / math.sqrt(2 * math.pi)
    # Integration by parts turns each coefficient into a sum over the steps.
    sums = (jumps[steps] * densities) @ hermevander(thresholds, _TERMS - 1)
    coefficients = sums / np.sqrt(factorial(np.arange(1, _TERMS + 1)))
    rest = max(1 - coefficients @ coefficients, 0)
    return np.append(coefficients, math.sqrt(rest))


def latent_correlations(observed: Floats, coefficients: Floats) -> Floats:
    """Return the correlations that become the `observed` ones. A column has a row of coefficients.

    They need not be those of any normal variables: see `factors_of`.
    """
    first = coefficients[:, 0]
    latent = (observed / np.outer(first, first)).clip(-1, 1)
    np.fill_diagonal(latent, 1)

    # Each strong one lies between 0 and the value that the first term gives.
    i, j = np.nonzero(np.triu(np.abs(latent) > _WEAK, 1))
    terms = (coefficients[i] * coefficients[j]).T
    wanted = np.abs(observed[i, j])
    near = np.zeros(len(i))
    far = latent[i, j]
    for _ in range(_BISECTIONS):
        middle = (near + far) / 2
        reached = middle * np.polynomial.polynomial.polyval(middle, terms, tensor=False)
        is_too_strong = np.abs(reached) > wanted
        far = np.where(is_too_strong, middle, far)
        near = np.where(is_too_strong, near, middle)
    latent[i, j] = far
    latent[j, i] = far
    return latent


def factors_of(correlations: Floats) -> Floats:
    """Return F such that F.T @ F is the nearest covariance matrix with the same trace."""
    variances, axes = np.linalg.eigh(correlations)
    # Lower all variances alike, by so much that those that stay positive add up to the trace.
    n = len(variances)
    excess = (variances[::-1].cumsum() - n) / np.arange(1, n + 1)
    variances = (variances - excess.max()).clip(min=0)
    return np.sqrt(variances)[:, None] * axes.T
