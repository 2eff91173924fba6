"""Random containers, dtypes, gaps and scales: the clean result, or a message with the cause."""

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import sklearn_silbound as sb

CONTAINERS = [
    np.array,
    np.asfortranarray,
    np.ndarray.tolist,
    np.ma.masked_invalid,
    lambda X: X.astype(object),
    pd.DataFrame,
    lambda X: pd.DataFrame(X).astype(object),
    lambda X: pd.DataFrame(X) if X.dtype.kind == "f" else pd.DataFrame(X).convert_dtypes(),
    lambda X: pd.DataFrame(X).astype({0: "category"}),
    lambda X: pd.DataFrame(X).astype(pd.SparseDtype(X.dtype, 0)),
    lambda X: pl.DataFrame(X, orient="row"),
    lambda X: pl.DataFrame(X, orient="row").fill_nan(None),
    sparse.csr_array,
    sparse.coo_matrix,
]
METRICS = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "seuclidean", "hamming"]


def disguise(rng, clean):
    """Shift and scale small integers exactly, within some dtype."""
    dtype = np.dtype(rng.choice([*"bBhiIlLfd", "d", "d"]))
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        shifted = clean + rng.integers(2, size=clean.shape[1]) * 2.0 ** (limits.nmant - 1)
        return np.ldexp(shifted, rng.integers(limits.minexp, limits.maxexp - 60)).astype(dtype)
    ends = np.array([np.iinfo(dtype).min, 0, np.iinfo(dtype).max - 9], dtype)
    return clean.astype(dtype) + rng.choice(ends, clean.shape[1])


@pytest.mark.parametrize("seed", range(8))
def test_every_input_gives_the_clean_result_or_names_its_flaw(seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        n, d = rng.integers(12, 20), rng.choice([1, 3, 33])
        clean, labels = rng.integers(9, size=(n, d)), rng.permutation(n) % 3
        X, metric, wrap = disguise(rng, clean), str(rng.choice(METRICS)), rng.choice(CONTAINERS)
        flaw = rng.choice([None, None, np.nan, np.inf]) if X.dtype.kind == "f" else None
        if flaw is not None:
            X[5, 0] = flaw
        given, refusal = wrap(X), None
        if flaw is not None:
            refusal = r"(NaN|infinity) in row 5, column|masked entry at \(5, 0\)"
        if sparse.issparse(given) and metric == "seuclidean":
            refusal = "does not take sparse"
        if refusal:
            with pytest.raises((ValueError, TypeError), match=refusal):
                sb.SilhouetteBound(metric=metric).fit(given)
            continue
        matrix = cdist(
            clean, clean, metric, **{"V": clean.var(axis=0)} if metric == "seuclidean" else {}
        )
        fitted = sb.SilhouetteBound(metric=metric).fit(given)
        found = [*sb.silhouette_samples(given, labels, metric=metric), *fitted.score_samples(given)]
        expected = [*oracle.silhouettes(matrix, labels), *oracle.ceilings(matrix)]
        assert found == pytest.approx(expected, abs=1e-9), (metric, X.dtype, type(given))
