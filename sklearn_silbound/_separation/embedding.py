"""Distances alone become vectors, by landmark scaling (de Silva and Tenenbaum, 2004).

Classical scaling places a few landmark rows. Each row's place is then a linear function of its
squared distances to them. For Euclidean distances that is an orthogonal projection of the rows, so
the argument of the test holds as it does for features. It reads a few rows of a matrix, and calls
a user's function a few times for each row, where a sweep would visit all pairs.

scikit-learn's `Nystroem` takes neither a condensed matrix nor objects, and mirrors the negative
eigenvalues of a distance that is not Euclidean.
"""

from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from .._core.context import Context
from .._core.distances import Distances, Stored, prepare
from .._core.types import Floats, Ints
from .vectors import Vectors

#: Directions with less than this share of the largest variance may be rounding in float32.
_ROUNDING = 1e-10
#: Rows are placed in chunks of at most so many.
_CHUNK = 4096
#: Distances that agree to so many decimals of the largest are tied.
_DECIMALS = 6


class _Placing(NamedTuple):
    """What places rows, from their distances to the landmarks."""

    distances: Distances
    landmarks: Ints
    #: The largest distance between landmarks, in units of which no square overflows.
    unit: float
    mean_squares: Floats
    axes: Floats


def embedded(context: Context, rows: Ints, landmarks: Ints) -> Vectors:
    """Return vectors for these rows of X, of which some positions are landmarks.

    A noise row whose distances are not finite gets NaN.
    """
    distances, positions = _distances_of(context, rows)
    landmarks = positions[landmarks]
    among = distances.between(landmarks, landmarks)
    unit = among.max() or 1.0
    among = among / unit

    squares = (among**2 + among.T**2) / 2
    mean_squares = squares.mean(axis=0)
    products = (mean_squares + mean_squares[:, None] - squares - mean_squares.mean()) / 2
    values, vectors = np.linalg.eigh(products)
    # An axis that is smaller than the most negative one says more of the metric than of the rows.
    kept = values > max(_ROUNDING * values[-1], -values[0] / 10, 0)
    axes = vectors[:, kept] / np.sqrt(values[kept]) / -2
    if not kept.any():
        axes = np.zeros((len(landmarks), 1))

    placing = _Placing(distances, landmarks, unit, mean_squares, axes)
    row_bytes = 32 * len(landmarks)
    seconds = distances.maker.cost * len(rows) * len(landmarks) * 1e-9
    workers = context.workers.for_job(seconds, row_bytes, uses_blas=True)
    height = max(1, min(_CHUNK, workers.share // row_bytes, -(-len(rows) // workers.n_jobs)))
    chunks = [positions[batch] for batch in gen_batches(len(rows), height)]
    places = workers.map(_place, placing, chunks, uses_blas=True)
    return Vectors(np.concatenate(places), sources=None, grain=_grain_of(among))


def _distances_of(context: Context, rows: Ints) -> tuple[Distances, Ints]:
    """Return distances that cover these rows, and the position of each row among their points."""
    problem = context.problem
    if len(rows) == problem.used.n:
        return context.distances, np.searchsorted(np.sort(rows), rows)
    if problem.data.precomputed:
        # Without a screen, since the distances of noise rows may be NaN or inf.
        return Distances.of(rows, Stored(problem.data.X, None)), np.arange(len(rows))
    return prepare(problem.data.take(rows)), np.arange(len(rows))


def _place(placing: _Placing, rows: Ints) -> Floats:
    block = placing.distances.between(placing.landmarks, np.array(rows)).T
    with np.errstate(over="ignore", invalid="ignore"):
        return ((block / placing.unit) ** 2 - placing.mean_squares) @ placing.axes


def _grain_of(among: Floats) -> float:
    """Return the step of a lattice, if the distances between distinct rows take few values."""
    rounded = among.round(_DECIMALS)
    values = np.unique(rounded)
    n_distinct = np.count_nonzero(~np.tril(rounded == 0, -1).any(axis=1))
    if not 1 < len(values) <= n_distinct:
        return 0.0
    # Where rows repeat, the lattice is full enough to show its shortest step.
    if n_distinct < len(among):
        return float(values[1])
    return float(np.diff(values).min())
